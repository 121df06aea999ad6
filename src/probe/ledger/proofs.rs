//! Why no real call reaches a rule. A failed search proves nothing, so each proof is one of a closed list.

use std::path::Path;

use crate::decide::Outcome;
use crate::host::Payload;
use crate::interpreter::{Act, Mode, Step, World, has_hole};
use crate::probe::candidates::{self, Role};
use crate::probe::search::{Search, Subject, Unreached};
use crate::probe::{Loss, MARKER, baseline};
use crate::source::{Loc, paths};
use crate::syntax::regex::{Alternative, Dialect, Pattern};

const SAMPLES: usize = 8;
pub(super) const STRAYS: [char; 2] = ['\u{feff}', '\r'];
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// This piece of pattern syntax is in a text that is compared as it stands.
    SyntaxInText(&'static str),
    /// This character is read as an anchor, and has text on its far side.
    Anchor(char),
    /// It has a byte order mark or a carriage return from the file that lists it.
    Stray(char),
    /// It is relative, and the path arrives absolute.
    Relative,
    /// It has a slash, and is compared with a base name.
    Slash,
    /// It has capitals, and the text was lower-cased.
    Capitals,
}

impl Flaw {
    pub fn words(&self) -> String {
        match self {
            Self::SyntaxInText(piece) => {
                format!("has the pattern syntax `{piece}` and is compared as plain text")
            }
            Self::Anchor(mark) => format!("has a `{mark}` in mid-text that is read as an anchor"),
            Self::Stray('\r') => "ends in the carriage return of its line".into(),
            Self::Stray(_) => "starts with the byte order mark of its file".into(),
            Self::Relative => "is relative and the path arrives absolute".into(),
            Self::Slash => "has a slash and is compared with the base name".into(),
            Self::Capitals => "has capitals and the text was lower-cased".into(),
        }
    }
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

    /// From the pattern, and from what the script has made of a made-up field before it tests it.
    pub(in crate::probe) fn of_test(
        payload: &Payload,
        subject: &Subject,
        pattern: &Pattern,
        one: Option<&Alternative>,
        dir: &Path,
    ) -> Option<Self> {
        let (text, value) = (subject.text.trim_end(), payload.text(&subject.field)?);
        let is_path = subject.role == Role::Path;
        // The call has come this far, so what it has is kept: a file's name, or the start of a command.
        let inside = |sample: &str| {
            let name = if sample.ends_with('/') { paths::name(value.as_ref()) } else { "" };
            paths::text(&dir.join(sample.trim_start_matches("./"))) + name
        };
        let start: Vec<&str> = value.split(' ').take_while(|word| !word.starts_with(MARKER)).collect();
        let proof = |flaw, sample: &str| {
            let is_operand = subject.role == Role::Command && sample.starts_with(['$', '/', '~', '-']);
            let text = match is_path {
                true => inside(sample),
                false if is_operand => [start.as_slice(), &[sample]].concat().join(" "),
                false => sample.to_owned(),
            };
            Some(Self::Pattern { flaw, meant: payload.with(&subject.field, text) })
        };
        if let Some((piece, meant)) = syntax_in_text(pattern, subject.role).filter(|_| !subject.is_guess) {
            return proof(Flaw::SyntaxInText(piece), meant.samples(1).first()?);
        }
        if let Some(stray) =
            STRAYS.into_iter().find(|stray| pattern.source.contains(*stray)).filter(|_| one.is_none())
        {
            let meant = Pattern { source: pattern.source.replace(stray, "").into(), ..pattern.clone() };
            let sample = meant
                .samples(1)
                .pop()
                .filter(|sample| !sample.trim().is_empty() && !pattern.matches_by(None, sample));
            return proof(
                Flaw::Stray(stray),
                &sample.filter(|sample| sample.contains(char::is_alphanumeric))?,
            );
        }
        if let Some((mark, meant)) = pattern.misplaced_anchor(one) {
            return proof(Flaw::Anchor(mark), &meant);
        }
        let lowered = !text.is_empty() && !value.contains(text) && value.to_lowercase().contains(text);
        // A script that strips the project's folder leaves a path outside it as it is.
        let absolute = is_path && text == value && Path::new(value).starts_with(dir);
        // At the project's top, a name is also the path from there.
        let base_name = is_path
            && text != value
            && text.contains(MARKER)
            && text == paths::name(value.as_ref())
            && dir.join(text) != Path::new(value);
        let has_capitals =
            lowered && !pattern.flags.ignore_case && pattern.source.contains(char::is_uppercase);
        if !(absolute && is_anchored(pattern) || base_name && pattern.source.contains('/') || has_capitals) {
            return None;
        }
        let samples = pattern.samples_by(one, SAMPLES);
        let never = |form: &dyn Fn(&str) -> String| {
            samples.iter().all(|sample| !pattern.matches_by(one, &form(sample)))
        };
        let all = |test: &dyn Fn(&str) -> bool| samples.iter().all(|sample| test(sample));
        let can_be_relative = payload.builtin().is_some_and(|tool| tool.relative || tool.patch.is_some());
        let flaw =
            if absolute && !can_be_relative && is_anchored(pattern) && all(&is_relative) && never(&inside) {
                Flaw::Relative
            } else if base_name
                // `/*` asks whether a path is absolute, and names no file.
                && pattern.source.contains(char::is_alphanumeric)
                && all(&|sample| sample.contains('/'))
                && never(&|sample| sample.rsplit('/').next().unwrap_or("").into())
            {
                Flaw::Slash
            } else if has_capitals
                && never(&str::to_lowercase)
                && all(&|sample| sample != sample.to_lowercase())
            {
                Flaw::Capitals
            } else {
                return None;
            };
        proof(flaw, samples.first()?)
    }
}

fn is_anchored(pattern: &Pattern) -> bool {
    let stands_for_nothing = matches!(&*pattern.source, "null" | "unknown" | "None" | "undefined");
    !stands_for_nothing && !matches!(pattern.dialect, Dialect::Contains | Dialect::Suffix)
}

/// A path that starts with `~` or a drive letter is for another system, and no mistake.
fn is_relative(sample: &str) -> bool {
    let foreign =
        sample.starts_with(['/', '~', '$', '-']) || sample.contains([':', '@']) || sample.starts_with("..");
    !foreign && sample.chars().any(char::is_alphanumeric)
}

/// Syntax that no command or path has, and the pattern that was meant. Other text may hold anything.
fn syntax_in_text(pattern: &Pattern, role: Role) -> Option<(&'static str, Pattern)> {
    // `*text*` is how a shell asks whether one text contains another.
    let contained = || {
        let inner = pattern.source.strip_prefix('*')?.strip_suffix('*')?;
        let unescaped = inner.replace(r"\\", "").replace(r"\*", "");
        (pattern.dialect == Dialect::Glob && !unescaped.contains(['*', '?', '[', '\\']))
            .then(|| inner.replace(r"\*", "*").replace(r"\\", r"\"))
    };
    let source = &*if pattern.is_literal() { pattern.source.to_string() } else { contained()? };
    if role == Role::Text || !source.contains(char::is_alphabetic) {
        return None;
    }
    let between = |piece: &str, edge: &dyn Fn(char) -> bool| {
        source
            .match_indices(piece)
            .any(|(at, _)| source[..at].ends_with(edge) && at + piece.len() < source.len())
    };
    let regex = match role {
        _ if source.strip_suffix('$').is_some_and(|rest| rest.ends_with(char::is_alphanumeric)) => Some("$"),
        _ if source
            .strip_prefix('^')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '\\')) =>
        {
            Some("^")
        }
        _ if between(".*", &|c| c.is_alphanumeric()) || between(" .*", &|_| true) => Some(".*"),
        Role::Command
            if let Some(piece) = [r"\.", r"\*"].into_iter().find(|piece| source.ends_with(piece)) =>
        {
            Some(piece)
        }
        _ => ["\\s+", "\\s*", "[[:space:]]"].into_iter().find(|piece| source.contains(piece)),
    };
    let glob =
        || (role == Role::Path && source.contains('*')).then(|| ("*", Pattern::new(Dialect::Glob, source)));
    regex.map(|piece| (piece, Pattern::new(Dialect::Perl, source))).or_else(glob)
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
    ["_PROJECT_DIR", "_PLUGIN_ROOT", "$0", "BASH_SOURCE", "--show-toplevel"]
        .iter()
        .any(|own| folder.contains(own))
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
