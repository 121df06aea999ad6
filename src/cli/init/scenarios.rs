//! Drafts scenarios from the outside state that each gate's refusals turn on. Only those that pass are kept.

use super::{quoted, read_back};
use crate::decide::{Outcome, call_text, clip};
use crate::host::{Block, Payload};
use crate::policy::StatedWorld;
use crate::probe::Witness;
use crate::probe::cover::{self, Gate};
use crate::rules::Project;
use crate::scenario::{self, world_of};
use crate::source::{System, paths};

/// Refusals of one gate that get a scenario.
const REFUSALS: usize = 4;
/// Stops within which a fuse is looked for.
const ATTEMPTS: usize = 6;

pub fn of_gates(project: &Project) -> Vec<String> {
    let mut drafts: Vec<String> = Vec::new();
    for gate in cover::gates(project) {
        let ledger = project.ledger(gate.hook);
        let mut states = Vec::new();
        let stateful = ledger.witnessed().filter_map(|(entry, witness)| {
            let state = Outcome::show(&entry.conditions().last()?.statement());
            let is_new = !states.contains(&state);
            states.push(state.clone());
            is_new.then_some((witness, state))
        });
        let stateful: Vec<_> = stateful.take(REFUSALS).collect();
        let refusals = stateful.iter().filter_map(|(witness, state)| refusal(project, &gate, witness, state));
        let opening = stateful.first().and_then(|(witness, _)| opening(project, witness));
        for draft in refusals.chain(opening) {
            if !drafts.contains(&draft) {
                drafts.push(draft);
            }
        }
    }
    drafts
}

/// The call is refused in this state. Where a recorder or a fuse then opens the gate, that follows.
fn refusal(project: &Project, gate: &Gate, witness: &Witness, state: &str) -> Option<String> {
    let world = world_for(project, &witness.payload, witness.outcome());
    let name = format!("{} is refused when {}", call_text(witness.payload.value()), clip(state, 100));
    let (refused, passed) = (
        step(&witness.payload, Some(witness.outcome().verdict().name())),
        step(&witness.payload, Some("pass")),
    );
    let openers = gate.evidence.iter().flat_map(|evidence| &evidence.openers);
    let recorded = openers.map(|opener| vec![refused.clone(), step(&opener.payload, None), passed.clone()]);
    let attempts = (1..ATTEMPTS).filter(|_| gate.hook.event.block == Block::Continues);
    let fused = attempts.map(|count| [vec![refused.clone(); count], vec![passed.clone()]].concat());
    let mut drafts =
        recorded.chain(fused).chain([vec![refused.clone()]]).map(|steps| table(&name, &world, &steps));
    drafts.find(|draft| passes(project, draft))
}

/// The same call passes in another state. The last such path has met the most conditions.
fn opening(project: &Project, witness: &Witness) -> Option<String> {
    let mut passing: Vec<&Outcome> =
        witness.answer.real().filter(|outcome| !outcome.refuses() && !outcome.reading.failed).collect();
    passing.sort_by_key(|outcome| std::cmp::Reverse(outcome.trace.choices.len()));
    passing.into_iter().take(REFUSALS).find_map(|outcome| {
        let state = Outcome::show(&witness.answer.conditions(outcome).last()?.statement());
        let name = format!("{} passes when {}", call_text(witness.payload.value()), clip(&state, 100));
        let steps = [step(&witness.payload, Some(outcome.verdict().name()))];
        Some(table(&name, &world_for(project, &witness.payload, outcome), &steps))
            .filter(|draft| passes(project, draft))
    })
}

/// A world in which one hook takes this path, and every other whose verdict turns on something lets the call through.
fn world_for(project: &Project, payload: &Payload, outcome: &Outcome) -> StatedWorld {
    let mut world = world_of(outcome, project.dir);
    for ran in project.decide(payload).hooks.iter().filter(|ran| ran.answer.possible.len() > 1) {
        let theirs = ran
            .answer
            .real()
            .find(|outcome| !outcome.refuses())
            .map(|outcome| world_of(outcome, project.dir));
        for (command, answer) in theirs.into_iter().flat_map(|theirs| theirs.programs) {
            world.programs.entry(command).or_insert(answer);
        }
    }
    world
}

fn passes(project: &Project, draft: &str) -> bool {
    // A value of the settings' `env` may be a secret.
    let is_held = |value: &str| value.len() > "false".len() && draft.contains(value);
    let mut envs = project.settings.values("env");
    let is_private = draft.contains(&paths::text(project.dir))
        || envs
            .any(|(_, env)| env.node.entries().iter().filter_map(|entry| entry.value.as_str()).any(is_held));
    let policy = read_back(project, draft).filter(|_| !is_private);
    let scenario = policy.as_ref().and_then(|policy| policy.scenarios.first());
    scenario.is_some_and(|one| {
        scenario::run(project, one, System::Linux).is_ok_and(|trial| trial.failure.is_none())
    })
}

fn step(payload: &Payload, expect: Option<&str>) -> String {
    let is_usual = !payload.event.is_tool() || payload.event == payload.host().before_tool();
    let event = (!is_usual).then(|| format!(", event = {}", quoted(&payload.event.name)));
    let expect = expect.map(|verdict| format!(", expect = {}", quoted(verdict)));
    format!(
        "{{ call = {}{}{} }}",
        quoted(&call_text(payload.value())),
        event.unwrap_or_default(),
        expect.unwrap_or_default()
    )
}

fn table(name: &str, world: &StatedWorld, steps: &[String]) -> String {
    let line = |table: &str, key: &str, fields: [Option<String>; 2]| {
        let fields: Vec<String> = fields.into_iter().flatten().collect();
        let value = if fields.is_empty() { "{}".into() } else { format!("{{ {} }}", fields.join(", ")) };
        format!("{table}.{} = {value}\n", quoted(key))
    };
    let files = world.files.iter().map(|(path, file)| {
        let age = (!file.age.0.is_zero()).then(|| format!("age = \"{}d\"", file.age.0.as_secs() / 86_400));
        line("files", path, [file.text.as_ref().map(|text| format!("text = {}", quoted(text))), age])
    });
    let programs = world.programs.iter().map(|(command, answer)| {
        let stdout = (!answer.stdout.is_empty()).then(|| format!("stdout = {}", quoted(&answer.stdout)));
        line(
            "programs",
            command,
            [stdout, (answer.status != 0).then(|| format!("status = {}", answer.status))],
        )
    });
    let facts: String = files.chain(programs).collect();
    format!("[[scenario]]\nname = {}\n{facts}steps = [\n  {},\n]\n", quoted(name), steps.join(",\n  "))
}
