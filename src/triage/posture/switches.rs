//! Settings that a change loosens.

use serde::Deserialize;
use serde_json::Value;

use super::{CATALOG, widened};
use crate::decide::clip;
use crate::rules::Finding;
use crate::settings::Settings;
use crate::source::Loc;
use crate::triage::lines::Lines;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setting {
    key: String,
    becomes: Option<Value>,
    leaves: Option<Value>,
    gains: bool,
    drops: bool,
    changes: bool,
    needs: Option<String>,
    /// Completes "this change…". `{}` is the item or value.
    says: String,
}

pub fn loosened(old: &Settings, new: &Settings, lines: &Lines) -> Vec<Finding> {
    let is_on = |settings: &Settings, key: &str| settings.flag(key).is_some_and(|(on, _)| on);
    // To turn the sandbox on, with whatever exceptions, takes no protection away. It can take prompts away.
    let counts = |setting: &&Setting| {
        let approves = setting.key.ends_with("autoAllowBashIfSandboxed");
        setting.needs.as_ref().is_none_or(|switch| is_on(new, switch) && (approves || is_on(old, switch)))
    };
    let found = CATALOG.setting.iter().filter(counts).flat_map(|setting| setting.findings(old, new, lines));
    found.chain(mode(old, new, lines)).collect()
}

/// The value that wins.
fn value(settings: &Settings, key: &str) -> Option<(Value, Loc)> {
    settings.values(key).next().map(|(_, value)| (value.node.to_value(), value.loc()))
}

/// The lists of all layers count together.
fn items(settings: &Settings, key: &str) -> Vec<(Value, Loc)> {
    let of = |(_, list): (_, crate::settings::Object)| -> Vec<_> {
        list.node.items().iter().map(|item| (item.to_value(), list.file.loc(item.span))).collect()
    };
    settings.values(key).flat_map(of).collect()
}

impl Setting {
    fn findings(&self, old: &Settings, new: &Settings, lines: &Lines) -> Vec<Finding> {
        let lacking = |ours: &Settings, theirs: &Settings| {
            let others = items(theirs, &self.key);
            items(ours, &self.key)
                .into_iter()
                .filter(move |(item, _)| others.iter().all(|(other, _)| other != item))
        };
        let (was, now) = (value(old, &self.key), value(new, &self.key));
        let is = |value: &Option<(Value, Loc)>, wanted: &Value| {
            value.as_ref().is_some_and(|(own, _)| own == wanted)
        };
        let found: Vec<(Value, Loc)> = match (&self.becomes, &self.leaves) {
            _ if self.gains => lacking(new, old).collect(),
            _ if self.drops => lacking(old, new).map(|(item, loc)| (item, lines.carried(&loc))).collect(),
            _ if self.changes => {
                now.into_iter().filter(|(value, _)| !is(&was, value) && value != "").collect()
            }
            (Some(wanted), _) if is(&now, wanted) && !is(&was, wanted) => now.into_iter().collect(),
            (_, Some(had)) if is(&was, had) && !is(&now, had) => {
                now.or_else(|| was.map(|(value, loc)| (value, lines.carried(&loc)))).into_iter().collect()
            }
            _ => Vec::new(),
        };
        let finding = |(value, loc): (Value, Loc)| {
            let text = value.as_str().unwrap_or("");
            // The rest of an address in `env` may be a secret.
            let shown = if self.changes { super::egress::host_of(text) } else { text };
            let key = self.key.trim_start_matches("env.");
            widened(
                &loc,
                &format!("{} (`{key}`)", self.says.replace("{}", &format!("`{}`", clip(shown, 60)))),
            )
        };
        found.into_iter().map(finding).collect()
    }
}

/// By what the files say, since a reviewer should see a wish for `bypassPermissions` even where the host ignores it.
fn mode(old: &Settings, new: &Settings, lines: &Lines) -> Option<Finding> {
    let [was, now] = [old, new].map(|settings| value(settings, "permissions.defaultMode"));
    let name = |value: &Option<(Value, Loc)>| {
        value.as_ref().and_then(|(mode, _)| mode.as_str()).unwrap_or("default").to_owned()
    };
    let rank = |mode: &String| CATALOG.modes.iter().position(|same| same.contains(mode));
    let (from, to) = (name(&was), name(&now));
    if rank(&to)? <= rank(&from)? {
        return None;
    }
    let place = now.map(|(_, loc)| loc).or_else(|| Some(lines.carried(&was?.1)))?;
    let ignored = if new.default_mode() == to {
        ""
    } else {
        ", though the host takes that mode only from user and managed settings"
    };
    Some(widened(&place, &format!("loosens the permission mode from `{from}` to `{to}`{ignored}")))
}
