//! Why no real call reaches a rule. A failed search proves nothing, so each proof is one of a closed list.

use super::Flaw;
use crate::decide::Outcome;
use crate::host::Payload;
use crate::interpreter::{Act, Mode, Step, World, has_hole};
use crate::probe::candidates;
use crate::probe::search::{Search, Unreached};
use crate::probe::{Loss, MARKER, baseline};
use crate::source::{Loc, paths};
use crate::syntax::regex::Pattern;

/// Variables, fields and programs that are each changed to see whether a branch turns on them.
const MOST_TRIED: usize = 8;

#[derive(Clone, Debug)]
pub enum Proof {
    /// The pattern is at fault, and does not match the call that it is `meant` for.
    Pattern { flaw: Flaw, meant: Payload },
    /// The program that is to test the pattern rejects it, for this reason.
    Rejected(String),
    /// It is for a tool or event that the hook does not get, or for a call that its `if` keeps from it.
    Undelivered,
    /// The call is one that the host never sends: this field is always there, or never.
    Field { path: String, present: bool },
    /// The payload always arrives, and is always JSON.
    WellFormed,
    /// It takes effect only with this variable set, which the settings do not do.
    Variable { name: String, value: String },
    /// It takes effect only with arguments that the command does not give.
    Arguments,
    /// It takes effect only without this program.
    Without(String),
    /// It tests this text, which is the script's own and the same for every call.
    Constant(String),
    /// It asks which system it is on.
    OtherSystem,
    /// It turns on this file of the project, which is not so as committed.
    Committed(String),
    /// It is for a `cd` that fails, and the folder is there.
    NoFolder,
    /// The test at this place lets every such call through first.
    Preempted(Loc),
    /// It is in an exception handler, and no call that was tried raises the exception.
    OnError,
    /// It opens stdin by its name, which fails on Linux.
    StdinByName,
    /// The host does not take its answer as a refusal.
    NoEffect(Loss),
}

impl Proof {
    /// Nothing is wrong with the rule: it waits for a state that the project is not in.
    pub fn stands_by(&self) -> bool {
        matches!(
            self,
            Self::Without(_)
                | Self::Committed(_)
                | Self::NoFolder
                | Self::OtherSystem
                | Self::Variable { .. }
                | Self::WellFormed
                | Self::OnError
        )
    }

    pub fn words(&self) -> String {
        match self {
            Self::Pattern { flaw, .. } => format!("it {}", flaw.words()),
            Self::Undelivered => "it is for calls that the hook is not registered for".into(),
            Self::Field { path, present: true } => {
                format!("it is for a call without `{path}`, which the host always sends")
            }
            Self::Field { path, present: false } => {
                format!("it needs `{path}`, which the host never sends here")
            }
            Self::WellFormed => "it is for a payload that is missing or not JSON".into(),
            Self::Variable { name, value } => {
                format!("it applies only with `{name}={value}` in the environment")
            }
            Self::Without(program) => format!("it applies only where `{program}` is not installed"),
            Self::OtherSystem => "it applies only on another operating system".into(),
            Self::Constant(text) if text.trim().is_empty() => {
                "it tests a value that is empty for every call".into()
            }
            Self::Constant(text) => {
                format!("it tests `{}`, which is the same for every call", Outcome::show(text))
            }
            Self::Preempted(by) => format!("the test on line {} lets such a call through first", by.line()),
            Self::Arguments => "it applies only with other arguments than the command gives".into(),
            Self::Rejected(why) => format!("its pattern is rejected: {why}"),
            Self::Committed(path) => format!("it applies only once `{path}` is changed or removed"),
            Self::NoFolder => "it applies only when that folder is gone".into(),
            Self::StdinByName => "on Linux it never gets the payload, which it opens as `/dev/stdin`".into(),
            Self::OnError => "it applies only when the guard itself meets an error".into(),
            Self::NoEffect(Loss::Status(status)) => format!("it exits {status}, which does not block"),
            Self::NoEffect(_) => "the host does not take its answer as a refusal".into(),
        }
    }
}

impl Search<'_, '_> {
    /// Why no real call takes this side. Most proofs change one thing that is the same for all calls, and see it taken.
    pub(in crate::probe) fn proof_for(&self, unreached: &Unreached) -> Option<Proof> {
        let payload = &self.tried[unreached.call].probe.payload;
        let usual = || self.world.clone();
        // An operand that no call has got past stands for the whole condition.
        let operands = unreached.condition.iter().filter_map(|step| match step.act {
            Act::Branch { taken, .. } if !self.sides.contains(&step.loc, !taken) => Some((&step.loc, !taken)),
            _ => None,
        });
        let wanted: Vec<(&Loc, bool)> = operands.chain([(&unreached.loc, unreached.side)]).collect();
        let likely = self.tried[unreached.call].probe.answer.outcomes.first();
        let is_likely =
            likely.is_some_and(|outcome| outcome.trace.steps.iter().any(|step| step.loc == unreached.loc));
        let mode = if is_likely { Mode::Likely } else { Mode::Lean };
        let takes = |payload: &Payload, world: &World| {
            let answer = self.prober.run_exactly(self.hook, payload, world, mode);
            let mut steps = answer.outcomes.iter().flat_map(|outcome| &outcome.trace.steps);
            steps.any(
                |step| matches!(step.act, Act::Branch { taken, .. } if wanted.contains(&(&step.loc, taken))),
            )
        };
        let tests = || unreached.condition.iter().filter_map(text_test);
        let fields = payload.fields();
        let is_chosen = |subject: &str| candidates::origin(&fields, subject).is_some();
        let names = |subject: &str| {
            baseline::is_tool_or_part(payload, subject)
                || payload.event.name.eq_ignore_ascii_case(subject.trim())
        };
        let last = tests().next_back();
        let outcomes = || self.tried.iter().flat_map(|tried| &tried.probe.answer.outcomes);
        let is_only_test = || {
            let own = unreached.condition.iter().filter(|step| unreached.loc.contains(&step.loc));
            own.filter_map(text_test).map(|(_, subject)| names(subject)).eq([true])
        };
        // Then another part of the condition is what keeps the side from being taken.
        let is_met_by_other_tool = || {
            let own = unreached.condition.iter().rfind(|step| text_test(step).is_some());
            outcomes().flat_map(|outcome| &outcome.trace.steps).any(|step| {
                match (own.map(|own| (&own.loc, &own.act)), &step.act) {
                    (
                        Some((loc, Act::Test { pattern, result, .. })),
                        Act::Test { pattern: same, result: other, .. },
                    ) => *loc == step.loc && pattern == same && result != other,
                    _ => false,
                }
            })
        };
        if is_about_arguments(&unreached.loc) {
            return Some(Proof::Arguments);
        }
        if is_plain_cd(unreached) {
            return Some(Proof::NoFolder);
        }
        if last.is_some_and(|(_, subject)| names(subject))
            && (tests().all(|(_, subject)| names(subject) || !is_chosen(subject)) || is_only_test())
            && !is_met_by_other_tool()
        {
            return Some(Proof::Undelivered);
        }
        let committed = |path: &str| Proof::Committed(paths::relative(path.as_ref(), self.prober.dir));
        if tests().all(|(pattern, subject)| {
            !is_chosen(subject) && !has_hole(subject) && !is_chosen(&pattern.source)
        }) && let Some(path) = self.committed_file(unreached).filter(|path| !is_chosen(path))
        {
            return Some(committed(path));
        }
        let mut values: Vec<String> =
            tests().rev().flat_map(|(pattern, _)| pattern.samples(1)).take(2).collect();
        values.retain(|value| !value.is_empty() && !value.starts_with(&paths::text(self.prober.dir)));
        values.extend(["1".to_owned(), "true".to_owned()]);
        let mut seen = Vec::new();
        let mut changed = |act: &Act| match act {
            Act::Needs { program, .. }
                if unreached
                    .condition
                    .iter()
                    .any(|step| matches!(&step.act, Act::Needs { program: own, .. } if own == program)) =>
            {
                takes(payload, &World { without: vec![program.clone()], ..usual() })
                    .then(|| Proof::Without(program.clone()))
            }
            Act::Env { name, .. } if self.prober.settings.host.facts().project_variables.contains(name) => {
                None
            }
            Act::Env { name, set } if seen.len() < MOST_TRIED && !seen.contains(name) => {
                seen.push(name.clone());
                let mut values = values.iter().map(String::as_str).chain(set.then_some(""));
                let value = values.find(|value| {
                    takes(payload, &World { env: vec![(name.clone(), (*value).into())], ..usual() })
                })?;
                Some(Proof::Variable { name: name.clone(), value: value.into() })
            }
            Act::Field { path, .. } if seen.len() < MOST_TRIED && !seen.contains(path) => {
                seen.push(path.clone());
                let never_sent = baseline::with_optional(payload, path, self.prober.dir).is_none()
                    && !baseline::can_have(payload, path);
                let planted =
                    || values.iter().any(|value| takes(&payload.with(path, value.as_str()), &usual()));
                (never_sent && planted()).then(|| Proof::Field { path: path.clone(), present: false })
            }
            _ => None,
        };
        let is_about_call =
            last.is_some_and(|(pattern, subject)| !pattern.source.is_empty() && is_chosen(subject));
        if is_about_call {
            return None;
        }
        if let Some(proof) = unreached.context.iter().rev().find_map(&mut changed) {
            return Some(proof);
        }
        let reads = |spent: bool| {
            unreached.context.iter().any(|act| matches!(act, Act::Stdin { spent: own } if *own == spent))
        };
        let at = unreached.condition.iter().rfind(|step| text_test(step).is_some()).map(|step| &step.loc);
        let subjects = || {
            let steps = outcomes().flat_map(|outcome| &outcome.trace.steps);
            steps.filter(|step| Some(&step.loc) == at).filter_map(text_test).map(|(_, subject)| subject)
        };
        // A file or a program may give nothing on one path, and something on another.
        let is_always_empty = || {
            unreached.condition.iter().all(|step| !matches!(step.act, Act::Read { .. } | Act::Chose))
                && subjects().all(|subject| subject.trim().is_empty())
        };
        if last.is_some_and(|(_, subject)| subject.trim().is_empty())
            && (reads(true) || !reads(false) && is_always_empty())
        {
            return Some(Proof::Constant(String::new()));
        }
        let is_part = |(_, subject): (&Pattern, &str)| {
            is_chosen(subject)
                && !subject.starts_with('{')
                && fields.iter().all(|field| field.value != subject.trim())
        };
        if !last.is_some_and(is_part) {
            let always_sent =
                fields.first().map(|field| field.path.as_str()).into_iter().chain(baseline::ALWAYS_SENT);
            let mut sent = always_sent.filter(|path| payload.get(path).is_some());
            if let Some(path) = sent.find(|path| takes(&payload.without(path), &usual())) {
                return Some(Proof::Field { path: path.into(), present: true });
            }
            if takes(payload, &World { torn_input: true, ..usual() })
                || last.is_some_and(|(_, subject)| subject.starts_with('{'))
            {
                return Some(Proof::WellFormed);
            }
        }
        let (_, subject) =
            last.filter(|_| tests().all(|(_, own)| !is_chosen(own) && !has_hole(own) && !names(own)))?;
        // A session's id is the same in every call that is tried, and in no two real ones.
        if subject.len() > 8
            && payload.value().as_object()?.values().any(|value| value == subject)
            && !subject.starts_with('/')
        {
            return None;
        }
        // What is read from it is the script's own default only because the text has no keys.
        if fields.iter().any(|field| field.value == baseline::EMPTY_OBJECT) {
            return None;
        }
        (!subject.trim().is_empty() && !subject.contains(MARKER) && subjects().all(|other| other == subject))
            .then(|| match subject.trim().to_lowercase().as_str() {
                "linux" | "linux-gnu" => Proof::OtherSystem,
                _ => self.source_of(subject, unreached).map_or(Proof::Constant(subject.into()), committed),
            })
    }

    /// The file of the project that a condition itself reads.
    fn committed_file<'u>(&self, unreached: &'u Unreached) -> Option<&'u str> {
        let own = || unreached.condition.iter().filter(|step| unreached.loc.contains(&step.loc));
        let is_plain =
            own().all(|step| !matches!(step.act, Act::Chose | Act::Env { .. } | Act::Field { .. }));
        own()
            .filter_map(|step| file_read(&step.act))
            .find(|path| is_plain && self.prober.tree.is_file(path.as_ref()))
    }

    /// A file that was read before, and that holds this text. It is a guess, so it only words a proof.
    fn source_of<'u>(&self, text: &str, unreached: &'u Unreached) -> Option<&'u str> {
        let holds = |path: &&str| {
            self.prober.tree.read(path.as_ref()).is_ok_and(|file| file.text.contains(text.trim()))
        };
        unreached.context.iter().rev().filter_map(file_read).find(holds)
    }
}

fn file_read(act: &Act) -> Option<&str> {
    if let Act::Read { path } = act { Some(path) } else { None }
}

/// The condition is one `cd`, to the project's folder or the script's own.
fn is_plain_cd(unreached: &Unreached) -> bool {
    let Some(folder) = unreached.loc.text().strip_prefix("cd ") else { return false };
    let assignment = format!("{}=", folder.trim_matches(['"', '$', '{', '}']));
    let value = unreached.loc.file.text.lines().find(|line| line.starts_with(&assignment)).unwrap_or(folder);
    ["_PROJECT_DIR", "_PLUGIN_ROOT", "$0", "BASH_SOURCE", "--show-toplevel"]
        .iter()
        .any(|own| value.contains(own))
        && !folder.contains("&&")
        && unreached.condition.iter().all(|step| step.act != Act::Chose)
}

/// Every operand of the condition is an option that Python's `argparse` has read.
fn is_about_arguments(condition: &Loc) -> bool {
    let is_parsed = |name: &str| {
        let mut assigned =
            condition.file.text.lines().filter(|line| line.trim_start().starts_with(&format!("{name} = ")));
        assigned.next().is_some_and(|line| line.ends_with(".parse_args()")) && assigned.next().is_none()
    };
    let mut operands =
        condition.text().split_whitespace().filter(|word| !["and", "or", "not"].contains(word));
    operands.all(|word| {
        word.split_once('.').is_some_and(|(name, option)| is_parsed(name) && !option.contains(['(', '[']))
    })
}

fn text_test(step: &Step) -> Option<(&Pattern, &str)> {
    match &step.act {
        Act::Test { pattern, subject, .. } => Some((pattern, subject)),
        _ => None,
    }
}
