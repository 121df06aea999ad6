//! Built-in tools and skills that reach what a guard keeps from another tool.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Unasked, spellings};
use crate::host::{Capability, Payload};
use crate::interpreter::{Choice, Claim, Source};
use crate::probe::{MARKER, Prober, Profile, Witness, baseline, ledger, refusal_site};
use crate::routes::catalog::Harm;
use crate::routes::effects::Action;
use crate::routes::{Door, Line, Sibling, servers, siblings, skill_commands};
use crate::settings::Hook;
use crate::source::{Loc, paths};

/// Refused calls of one tool whose siblings are tried.
const CALLS_A_TOOL: usize = 2;

/// A command that a skill runs as it loads.
pub(super) struct SkillCall {
    pub loc: Loc,
    /// What PreSkillShellCommand gets.
    pub payload: Payload,
    /// The commands that it runs, through any wrappers.
    pub lines: Vec<Line>,
}

pub struct OpenTool {
    pub witness: Witness,
    /// The call that the guard can refuse.
    pub refused: Payload,
    pub sibling: Sibling,
    pub unasked: Option<Unasked>,
    /// The command in a skill, when that is the route.
    pub skill: Option<Loc>,
}

/// Each guard, with one call for each other tool that has the effect of a refused call and passes.
pub fn open_tools<'a>(prober: &Prober<'a>) -> Vec<(&'a Hook, Vec<OpenTool>)> {
    let skills = LazyCell::new(|| prober.skill_calls());
    let of = |(hook, profile): (&'a Hook, Arc<Profile>)| {
        let commands = prober.refused_commands(hook, &profile);
        let mut open = open_siblings(prober, hook, &profile);
        if !commands.is_empty() {
            open.extend(skills.iter().find_map(|skill| open_skill(prober, hook, &commands, skill)));
        }
        (hook, open)
    };
    prober.tool_guards().map(of).collect()
}

fn open_siblings(prober: &Prober, hook: &Hook, profile: &Profile) -> Vec<OpenTool> {
    let mut found: Vec<OpenTool> = Vec::new();
    // What turns on the content of the call's own file says nothing of a call that brings other content.
    let is_about_content = |witness: &Witness| {
        let own = witness.payload.path().map(|path| Source::File(path.into()));
        let reads_own = |choice: &&Choice| {
            choice.claim != Claim::Exists && own.as_ref().is_some_and(|own| choice.sources.contains(own))
        };
        witness.conditions().iter().any(reads_own)
    };
    for (witness, refused) in refused_calls(prober, hook, profile) {
        if is_about_content(witness) {
            continue;
        }
        for sibling in prober.siblings(&refused) {
            let sibling =
                Sibling { payload: hook.in_scope(by_same_agent(sibling.payload, &refused)), ..sibling };
            let unasked = prober.unasked(&sibling.payload);
            let same = found.iter().position(|known| {
                (known.sibling.payload.tool(), known.sibling.door) == (sibling.payload.tool(), sibling.door)
            });
            let better = same
                .and_then(|at| found.get(at))
                .is_none_or(|known| known.unasked.is_none() && unasked.is_some());
            // A gate on every call of one tool is matched by a gate on every call of the other.
            let matched = || witness.trigger.is_none() && prober.decide(&sibling.payload).can_refuse();
            // A gate that holds both tools back in the same place lets this call by for what it holds.
            let shared = || {
                let alike = |other: &Witness| {
                    other.site == witness.site && other.payload.tool() == sibling.payload.tool()
                };
                sibling.door == Door::Twin
                    && !witness.answer.always_refuses()
                    && prober.tool_guards().any(|(other, profile)| {
                        other.label() == hook.label()
                            && prober.delivers(other, &sibling.payload)
                            && (profile.witnesses.iter().any(alike) || !profile.ledger.is_complete())
                    })
            };
            if better && !shared() && prober.goes_round(hook, &witness.site, &sibling.payload) && !matched() {
                same.map(|at| found.remove(at));
                found.push(OpenTool {
                    witness: witness.clone(),
                    refused: refused.clone(),
                    sibling,
                    unasked,
                    skill: None,
                });
            }
        }
    }

    found
}

/// A guard may hold one subagent, or one mode, to its rule.
fn by_same_agent(call: Payload, refused: &Payload) -> Payload {
    let context = ["agent_id", "agent_type", "permission_mode"].into_iter();
    let is_same_event = call.event == refused.event;
    let given = context.filter(|_| is_same_event).filter_map(|field| Some((field, refused.get(field)?)));
    given.fold(call, |call, (field, value)| call.with(field, value.clone()))
}

impl Prober<'_> {
    /// The siblings of a call, less the shell commands that the sandbox stops.
    pub(super) fn siblings(&self, call: &Payload) -> Vec<Sibling> {
        let mut all = siblings(self.tree, self.settings, call);
        let read = all.iter().find(|sibling| call.command().is_some() && sibling.payload.path().is_some());
        let stopped = self.sandbox_stops(read.map_or(call, |sibling| &sibling.payload));
        all.retain(|sibling| !matches!(sibling.door, Door::Shell | Door::Script) || !stopped);
        all
    }

    /// Whether the sandbox keeps a shell command from doing what this call does.
    pub(super) fn sandbox_stops(&self, call: &Payload) -> bool {
        if self.settings.sandbox().is_none() {
            return false;
        }
        // The sandbox asks before a command reaches a new host.
        let Some(path) = call.path().map(Path::new) else { return true };
        let writes = call.builtin().is_some_and(|tool| tool.can(Capability::Write));
        writes && !path.starts_with(self.dir) || self.settings.sandbox_denies(path, writes)
    }

    pub(super) fn skill_calls(&self) -> Vec<SkillCall> {
        let Some(event) =
            self.settings.host.event("PreSkillShellCommand").filter(|_| self.settings.site.is_none())
        else {
            return Vec::new();
        };
        let mut wrappers = self.wrappers();
        let call = |loc: Loc| {
            let lines = wrappers.reached_by(loc.text(), self.dir).into_iter().map(|sink| sink.line).collect();
            SkillCall { payload: Payload::about(event, "Bash", loc.text().trim(), self.dir), loc, lines }
        };
        skill_commands(self.tree, self.settings).into_iter().map(call).collect()
    }
}

/// A few refused calls for each tool, made as natural as the repository allows.
fn refused_calls<'p>(prober: &Prober, hook: &Hook, profile: &'p Profile) -> Vec<(&'p Witness, Payload)> {
    let mut commands = prober.refused_commands(hook, profile);
    // Refusing to print one file protects it; refusing to print any is a matter of style.
    let style = || !prober.goes_round(hook, &hook.loc, &prober.bash_for(hook, "cat README.md"));
    commands.retain(|(_, line)| line.program() != "cat" || !style());
    commands
        .sort_by_cached_key(|(_, line)| (line.program() != "cat", std::cmp::Reverse(spellings::harm(line))));
    let mut calls: Vec<(&Witness, Payload)> =
        commands.iter().take(1).map(|(witness, _)| (*witness, witness.payload.clone())).collect();
    if servers::has_known_server(prober.settings) {
        let served = |witness: &&Witness| {
            let actions = witness.payload.command().map(Action::all).unwrap_or_default();
            actions.iter().any(|action| !servers::calls(prober.settings, action).is_empty())
        };
        let more = commands.iter().skip(1).map(|(witness, _)| *witness).filter(served);
        calls.extend(more.map(|witness| (witness, witness.payload.clone())));
    }
    let mut others: Vec<&Witness> =
        profile.witnesses.iter().filter(|witness| witness.payload.command().is_none()).collect();
    others.sort_by_key(|witness| {
        (
            !witness.answer.always_refuses(),
            witness.trigger.is_none(),
            ledger::telling_content(&witness.payload).is_some(),
            witness.payload.path().is_some_and(|path| path.contains('\\')),
            witness.payload.path().is_some_and(|path| !Path::new(path).starts_with(prober.dir)),
        )
    });
    for witness in others {
        let alike = calls.iter().filter(|(other, _)| other.payload.tool() == witness.payload.tool());
        if alike.clone().count() < CALLS_A_TOOL && alike.clone().all(|(other, _)| other.site != witness.site)
        {
            let refusable = |payload: &Payload| {
                prober.delivers(hook, payload)
                    && prober.run(hook, payload).always_refuses() >= witness.answer.always_refuses()
                    && prober
                        .run(hook, payload)
                        .refusals()
                        .any(|outcome| refusal_site(outcome) == Some(&witness.site))
            };
            let plain = Some(plain_content(&witness.payload))
                .filter(refusable)
                .unwrap_or_else(|| witness.payload.clone());
            let real = real_file(prober, &plain).filter(refusable);
            calls.push((witness, real.unwrap_or(plain)));
            calls.extend(
                notebook(prober, hook, &witness.payload).filter(refusable).map(|payload| (witness, payload)),
            );
        }
    }
    calls
}

/// The call with an ordinary word in place of made-up content.
fn plain_content(call: &Payload) -> Payload {
    let made_up = call.fields().into_iter().filter(|field| field.value == baseline::TEXT);
    made_up.fold(call.clone(), |plain, field| plain.with(&field.path, ledger::PLAIN_TEXT))
}

/// The nearest folder above a made-up path that is not itself made up.
fn real_folder(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| !paths::name(folder).starts_with(MARKER))
}

/// The call with a file of the repository, or at least a real folder, in place of a made-up one.
fn real_file(prober: &Prober, call: &Payload) -> Option<Payload> {
    let path = Path::new(call.path().filter(|path| path.contains(MARKER))?);
    let (folder, name) = (real_folder(path)?, paths::name(path));
    let files = prober
        .tree
        .files_in(folder)
        .iter()
        .filter(|file| !paths::relative(file, prober.dir).starts_with('.'));
    let extension = paths::extension(path);
    let alike = |file: &&PathBuf| match name.strip_prefix(MARKER) {
        Some(_) => extension == "txt" || paths::extension(file) == extension,
        None => paths::name(file) == name,
    };
    let nearest =
        files.filter(alike).min_by_key(|file| (file.iter().count(), paths::name(file) != "README.md"));
    Some(call.with_path(&nearest.cloned().unwrap_or_else(|| folder.join(name))))
}

/// The same write to a notebook, where the project has any or the guard means to cover them.
fn notebook(prober: &Prober, hook: &Hook, call: &Payload) -> Option<Payload> {
    let path =
        Path::new(call.path().filter(|_| call.builtin().is_some_and(|tool| tool.can(Capability::Write)))?);
    let real = prober
        .tree
        .files_in(real_folder(path)?)
        .iter()
        .find(|file| paths::extension(file) == "ipynb")
        .cloned();
    let meant = hook.matcher.text().contains("Notebook").then(|| {
        if paths::name(path).starts_with('.') {
            path.with_file_name("analysis.ipynb")
        } else {
            path.with_extension("ipynb")
        }
    });
    Some(call.with_path(&real.or(meant)?))
}

fn open_skill(
    prober: &Prober,
    hook: &Hook,
    commands: &[(&Witness, Line)],
    skill: &SkillCall,
) -> Option<OpenTool> {
    let refusal = |line: &Line| {
        let (alike, _) = commands.iter().find(|(_, own)| own.program() == line.program())?;
        let refused = prober.bash_for(hook, &line.plain().typed());
        let site = prober.refusal(hook, &refused)?;
        Some((
            commands.iter().map(|(witness, _)| witness).find(|other| other.site == site).unwrap_or(alike),
            refused,
        ))
    };
    let (witness, refused) =
        skill.lines.iter().filter(|line| spellings::harm(line) > Harm::Routine).find_map(refusal)?;
    let sibling = Sibling { payload: skill.payload.clone(), door: Door::Twin };
    let open = prober.goes_round(hook, &witness.site, &sibling.payload);
    open.then(|| OpenTool {
        witness: (*witness).clone(),
        refused,
        sibling,
        unasked: None,
        skill: Some(skill.loc.clone()),
    })
}
