//! The rules that other code treats apart from the rest. A rule that is renamed or removed fails the build here.

use super::{Finding, Rule, STAGES, order};

pub const ESCAPE_HATCH: &Rule = listed("escape-hatch");
pub const FAIL_OPEN: &Rule = listed("fail-open");
pub const FRAGILE_PATH: &Rule = listed("fragile-path");
pub const LATENCY_TAX: &Rule = listed("latency-tax");
pub const LOST_MESSAGE: &Rule = listed("lost-message");
pub const OVER_BLOCKING: &Rule = listed("over-blocking");
pub const STOP_LOOP: &Rule = listed("stop-loop");
pub const TIMEOUT_UNIT: &Rule = listed("timeout-unit");
pub const TIMESTAMP_TIE: &Rule = listed("timestamp-tie");
pub const UNCOVERED_EQUIVALENT: &Rule = listed("uncovered-equivalent");
pub const UNCOVERED_SPELLING: &Rule = listed("uncovered-spelling");
pub const UNCOVERED_TOOL: &Rule = listed("uncovered-tool");
pub const UNCOVERED_WRAPPER: &Rule = listed("uncovered-wrapper");
pub const UNENFORCED_RULE: &Rule = listed("unenforced-rule");
pub const UNHOOKED_LAUNCH: &Rule = listed("unhooked-launch");

const fn listed(id: &str) -> &'static Rule {
    let (mut stage, mut index) = (0, 0);
    loop {
        let rules = STAGES[stage].1;
        if index == rules.len() {
            (stage, index) = (stage + 1, 0);
        } else if rules[index].id.as_bytes().eq_ignore_ascii_case(id.as_bytes()) {
            return &rules[index];
        } else {
            index += 1;
        }
    }
}

impl Finding {
    pub fn is(&self, rule: &Rule) -> bool {
        self.rule == rule.id
    }

    /// It is about hooks that run beside or after one another.
    pub fn is_about_order(&self) -> bool {
        order::RULES.iter().any(|rule| self.is(rule))
    }
}
