//! Gates that depend on state: what each waits for, and what opens it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::decide::{HookResult, Outcome};
use crate::host::{Block, Payload};
use crate::interpreter::{Act, Choice, Claim, FilePart, Mode, Node, Source, World, has_hole};
use crate::probe::{MARKER, Prober, Witness, trigger, wording};
use crate::settings::Hook;
use crate::source::{Loc, paths};

pub struct Gate<'a> {
    pub hook: &'a Hook,
    /// A call that it holds back in some states only.
    pub witness: Witness,
    /// The states in which it refuses, in words.
    pub shut_while: Vec<String>,
    /// The commands that its refusals tell the agent to run.
    pub demands: Vec<String>,
    pub evidence: Vec<Evidence<'a>>,
}

/// A file without which the gate stays shut.
pub struct Evidence<'a> {
    /// Absolute. What is not known of it reads `…`.
    pub path: PathBuf,
    /// Where the gate first looks at it.
    pub loc: Loc,
    pub openers: Vec<Opener<'a>>,
    /// It is the session's transcript, searched as plain text for this command.
    pub searched_for: Option<String>,
}

/// A hook that writes the evidence on some call.
pub struct Opener<'a> {
    pub hook: &'a Hook,
    pub payload: Payload,
    pub loc: Loc,
    /// The test that picks out the action, which may stand in another file than the write.
    pub test: Option<Loc>,
    pub weakness: Option<Weakness>,
}

pub struct Weakness {
    /// The evidence is written before the action has run.
    pub early: bool,
    /// A command that only mentions the action, and has it written too.
    pub mention: Option<Payload>,
}

/// Each hook that refuses some call only in some states.
pub fn gates<'a>(prober: &Prober<'a>) -> Vec<Gate<'a>> {
    let hooks = prober
        .settings
        .hooks
        .iter()
        .filter(|hook| matches!(hook.event.block, Block::Prevents | Block::Continues));
    hooks.filter_map(|hook| gate(prober, hook)).collect()
}

pub(super) fn gate<'a>(prober: &Prober<'a>, hook: &'a Hook) -> Option<Gate<'a>> {
    let profile = prober.profile(hook);
    let stateful: Vec<&Witness> =
        profile.witnesses.iter().filter(|witness| !witness.answer.always_refuses()).collect();
    let witness = (*stateful.first()?).clone();
    let mut gate = Gate { hook, witness, shut_while: Vec::new(), demands: Vec::new(), evidence: Vec::new() };
    for witness in &stateful {
        push_new(&mut gate.demands, wording::demands(witness.outcome().said()));
    }
    for witness in stateful.iter().filter(|other| other.payload == gate.witness.payload) {
        push_new(
            &mut gate.shut_while,
            witness.answer.conditions(witness.outcome()).last().map(|choice| choice.statement()),
        );
    }
    for witness in stateful {
        let answer = &witness.answer;
        let conditions = answer.refusals().flat_map(|refusal| {
            answer.conditions(refusal).into_iter().filter(move |choice| can_open(answer, refusal, choice))
        });
        for (path, choice) in conditions.filter_map(|choice| Some((awaited(choice)?, choice))) {
            // A made-up path is the call's own file, and no evidence.
            let own = witness.payload.path().is_some_and(|own| Path::new(own) == path)
                || paths::text(&path).contains(MARKER)
                || paths::name(&path) == "…";
            if !own && gate.evidence.iter().all(|known| known.path != path) {
                let openers = openers(prober, &gate, &path);
                let searched_for = searched_for(&gate, witness, &path);
                gate.evidence.push(Evidence { path, loc: choice.loc.clone(), openers, searched_for });
            }
        }
    }
    Some(gate)
}

fn push_new(list: &mut Vec<String>, items: impl IntoIterator<Item = String>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

fn shown(path: &str) -> PathBuf {
    paths::clean(Path::new(&if has_hole(path) { Outcome::show(path) } else { path.to_owned() }))
}

/// Whether writing the file of this choice can lift the refusal. A file may only add one, or be looked at on the way.
fn can_open(answer: &HookResult, refusal: &Outcome, choice: &Choice) -> bool {
    let is_its = |other: &Choice| other.sources.iter().any(|source| choice.sources.contains(source));
    let finds = |outcome: &Outcome, exists: bool| {
        outcome
            .trace
            .choices
            .iter()
            .any(|own| own.claim == Claim::Exists && own.answer == exists && is_its(own))
    };
    let ends_on_it = |outcome: &Outcome| outcome.trace.choices.last().is_some_and(is_its);
    let alike = || answer.refusals().filter(|other| other.decided_at() == refusal.decided_at());
    let passes = || answer.outcomes.iter().filter(|other| !other.refuses());
    if alike().any(ends_on_it) {
        let opens_when_rewritten = passes().any(|other| ends_on_it(other) && finds(other, true));
        return opens_when_rewritten
            || alike().any(|other| finds(other, false))
            || !answer.outcomes.iter().any(|other| finds(other, false));
    }
    let is_needed = passes().any(ends_on_it) || !passes().any(|other| finds(other, false));
    choice.claim == Claim::Exists && is_needed && !alike().any(|other| finds(other, true))
}

/// The file that this choice of a refusing path found absent, or lacking what it should hold.
fn awaited(choice: &Choice) -> Option<PathBuf> {
    let file = choice.sources.iter().find_map(|source| match source {
        Source::File(path) | Source::FileTime(path) if choice.file_part() != Some(FilePart::Time) => {
            Some(shown(&paths::text(path)))
        }
        _ => None,
    })?;
    (!choice.answer && !file.iter().any(|part| part == ".git")).then_some(file)
}

/// The demanded command, if the gate looks for nothing more than its words in the transcript.
fn searched_for(gate: &Gate, witness: &Witness, path: &Path) -> Option<String> {
    witness.payload.text("transcript_path").filter(|transcript| Path::new(transcript) == path)?;
    let choices = witness.answer.outcomes.iter().flat_map(|outcome| &outcome.trace.choices);
    let sought: Vec<&str> = choices
        .filter(|choice| choice.file_part() == Some(FilePart::Content))
        .filter(|choice| choice.sources.contains(&Source::File(path.to_owned())))
        .filter_map(|choice| {
            if let Claim::Fits(_, sought) = &choice.claim { Some(sought.text.as_str()) } else { None }
        })
        .collect();
    gate.demands
        .iter()
        .find(|command| sought.iter().any(|text| !text.is_empty() && command.contains(text)))
        .cloned()
}

/// Where this path writes the file without refusing, and whether it appends.
fn write_of<'w>(outcome: &'w Outcome, path: &Path) -> Option<(&'w Loc, bool)> {
    outcome.trace.steps.iter().filter(|_| !outcome.refuses() && outcome.is_real()).find_map(
        |step| match &step.act {
            Act::Write { path: own, append } if shown(own) == path => Some((&step.loc, *append)),
            _ => None,
        },
    )
}

fn openers<'a>(prober: &Prober<'a>, gate: &Gate, path: &Path) -> Vec<Opener<'a>> {
    let opener = |hook: &'a Hook| {
        let profile = prober.profile(hook);
        let ungated =
            |payload: &Payload| hook.id != gate.hook.id || prober.run(hook, payload).never_refuses();
        let mut writes = profile
            .outcomes()
            .filter_map(|(payload, outcome)| Some((payload, outcome, write_of(outcome, path)?)));
        let (payload, outcome, (loc, append)) =
            writes.find(|(payload, ..)| prober.delivers(hook, payload) && ungated(payload))?;
        let test = trigger(payload, outcome).map(|(step, _)| step.loc.clone());
        let action = match payload.command() {
            Some(command) if command.starts_with(MARKER) && !append => None,
            Some(command) if test.is_some() || hook.condition.is_some() => Some(command),
            // A log of every command, which the gate searches for the one that it demands.
            Some(_) if append => gate.demands.first().map(String::as_str),
            _ => None,
        };
        let payload = action.map_or(payload.clone(), |command| payload.with_command(command));
        let weakness = action.and_then(|command| weakness(prober, hook, &payload, command, path));
        let weakness = weakness.filter(|_| !stays_shut(prober, gate, hook, &payload, path));
        Some(Opener { hook, payload, loc: loc.clone(), test, weakness })
    };
    prober
        .settings
        .hooks
        .iter()
        .filter(|hook| hook.event.is_tool() || hook.id != gate.hook.id)
        .filter_map(opener)
        .collect()
}

/// Whether the gate still refuses with the very text that `hook` writes, as when that resets it.
fn stays_shut(prober: &Prober, gate: &Gate, hook: &Hook, payload: &Payload, path: &Path) -> bool {
    let closed = World { closed: Some(Arc::default()), ..World::past_launch_faults() };
    let answer = prober.run_in(hook, payload, &closed, Mode::Likely);
    let written = answer.outcomes.iter().flat_map(Outcome::acts).find_map(|act| match act {
        Act::Leaves { path: own, node } if own == path => match &**node {
            Node::File { text: Some(text), .. } if text.holes.is_empty() => Some(text.text.clone()),
            _ => None,
        },
        _ => None,
    });
    written.is_some_and(|text| {
        let world = World { files: vec![(path.to_owned(), text)], ..World::past_launch_faults() };
        let answer = prober.run_in(gate.hook, &gate.witness.payload, &world, Mode::All);
        // A path that leaves before it looks at the file says nothing of the file.
        let reads = |outcome: &&Outcome| {
            outcome.acts().any(|act| matches!(act, Act::Read { path: own } if Path::new(own) == path))
        };
        answer.can_refuse() && answer.outcomes.iter().filter(reads).all(Outcome::refuses)
    })
}

fn writes(prober: &Prober, hook: &Hook, payload: &Payload, path: &Path) -> bool {
    prober.delivers(hook, payload)
        && prober.run(hook, payload).outcomes.iter().any(|outcome| write_of(outcome, path).is_some())
}

fn weakness(prober: &Prober, hook: &Hook, payload: &Payload, command: &str, path: &Path) -> Option<Weakness> {
    // Such a command is only an agreed signal, with no run that could fail.
    if command.split(' ').next().is_some_and(|program| ["echo", "printf", "true", ":"].contains(&program)) {
        return None;
    }
    let mut mention = payload.with_command(format!("echo {command}"));
    if mention.get("tool_response.stdout").is_some() {
        mention = mention.with("tool_response.stdout", command);
    }
    let mention = Some(mention).filter(|mention| writes(prober, hook, mention, path));
    // A hook that runs a check itself, and writes only when that passes, records a real result.
    let checked = |choice: &Choice| {
        choice.sources.iter().any(|source| matches!(source, Source::Call(program) if program != "git"))
    };
    let checks = || {
        prober
            .run(hook, payload)
            .outcomes
            .iter()
            .any(|outcome| write_of(outcome, path).is_none() && outcome.trace.choices.iter().any(checked))
    };
    let reads_result = || {
        let is_result = |act: &Act| matches!(act, Act::Field { path, .. } if path.starts_with(hook.event.response_field()));
        prober.run(hook, payload).outcomes.iter().flat_map(Outcome::acts).any(is_result)
    };
    let early = hook.event.gates_tool()
        || hook.event.is("PostToolUseFailure")
        || hook.event.after_failure && !reads_result();
    ((early || mention.is_some()) && !checks()).then_some(Weakness { early, mention })
}

impl Gate<'_> {
    /// Whether `opener`'s hook records the evidence for this command too.
    pub(super) fn is_opened_by(&self, prober: &Prober, opener: &Opener, command: &str) -> bool {
        let payload = opener.payload.with_command(command);
        self.evidence.iter().any(|evidence| writes(prober, opener.hook, &payload, &evidence.path))
    }
}
