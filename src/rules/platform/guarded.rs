//! Which guard, if any, refuses on a built-in tool what some code does by itself.

use crate::host::{Capability, Payload, Permission, Ruling};
use crate::platform::{CHOSEN, Effect, UNKNOWN};
use crate::probe::{MARKER, refusal_site};
use crate::routes::Line;
use crate::rules::{Finding, Project};
use crate::settings::Hook;
use crate::source::Loc;

pub enum Guard<'a> {
    /// With the line that refuses.
    Hook(&'a Hook, Loc),
    Rule(&'a Permission),
}

pub struct Guarded<'a> {
    pub effect: Effect,
    /// The call of a built-in tool that has the same effect, and is refused.
    pub refused: Payload,
    pub guard: Guard<'a>,
}

fn is_restriction(rule: &&Permission) -> bool {
    rule.ruling != Ruling::Allow && rule.rule.specifier.is_some()
}

/// Whether it is worth reading any code for this project.
pub fn has_guards(project: &Project) -> bool {
    project.tool_guards().next().is_some()
        || project.settings.permissions.iter().any(|rule| is_restriction(&rule))
}

/// The effect with the strongest evidence: its own command, one that the model can choose, then a path that it can.
pub fn first_guarded<'a>(project: &Project<'a>, effects: &[Effect]) -> Option<Guarded<'a>> {
    let tests = [own_calls, chosen_commands, chosen_paths];
    tests.iter().find_map(|calls| {
        effects.iter().filter(|effect| effect.mutating).find_map(|effect| {
            let (guard, refused) = calls(project, effect)
                .into_iter()
                .find_map(|call| Some((refuser(project, &call, effect)?, call)))?;
            Some(Guarded { effect: effect.clone(), refused, guard })
        })
    })
}

fn own_calls(project: &Project, effect: &Effect) -> Vec<Payload> {
    // `tee` and `mkdir` only stand for a write, and a command that starts with a blank says nothing.
    if effect.kind == "file" && !effect.command.starts_with("rm -r")
        || effect.command.starts_with('$')
        || effect.kind == "agent"
    {
        return Vec::new();
    }
    let commands = std::iter::once(&effect.command)
        .chain(&effect.also)
        .filter(|command| effect.kind != "file" || command.contains(CHOSEN));
    let written: Vec<_> =
        commands.map(|command| command.replace(CHOSEN, "example").replace(UNKNOWN, "example")).collect();
    // A guard may know only the plain spelling, with no prefix, path or global option.
    let plain = written.iter().flat_map(|command| Line::all(command)).map(|line| line.plain().typed());
    written.iter().cloned().chain(plain).map(|command| project.settings.shell_call(&command)).collect()
}

/// Refused commands that start as the effect does, where the model supplies the rest.
fn chosen_commands(project: &Project, effect: &Effect) -> Vec<Payload> {
    let Some((start, _)) =
        effect.command.split_once(CHOSEN).filter(|_| matches!(&*effect.kind, "process" | "git" | "sql"))
    else {
        return Vec::new();
    };
    let hooks = project.tool_guards().flat_map(|(hook, profile)| {
        let refused = project.refused_commands(hook, &profile).into_iter();
        refused.filter_map(|(witness, _)| witness.payload.command().map(str::to_owned)).collect::<Vec<_>>()
    });
    let rules =
        project.settings.permissions.iter().filter(is_restriction).filter(|rule| rule.rule.tool == "Bash");
    let rules = rules.filter_map(|rule| {
        Some(rule.rule.specifier.as_ref()?.replace(":*", "").replace('*', "").trim().to_owned())
    });
    let mut commands: Vec<_> = hooks.chain(rules).filter(|command| command.starts_with(start)).collect();
    // A guard that refuses all but a few programs has no command of its own to show.
    commands.extend(start.is_empty().then(|| "rm -rf /".to_owned()));
    commands.iter().map(|command| project.settings.shell_call(command)).collect()
}

/// Writes that are refused for their path, where the model chooses the whole of the effect's.
fn chosen_paths(project: &Project, effect: &Effect) -> Vec<Payload> {
    let is_whole = |word: &str| {
        let before = word.trim_matches('"').strip_suffix(CHOSEN).map(|before| before.trim_end_matches('/'));
        before.is_some_and(|before| {
            ["", ".", UNKNOWN].contains(&before) || *before == *project.dir.to_string_lossy()
        })
    };
    if effect.kind != "file"
        || effect.command.starts_with("mkdir")
        || !effect.command.rsplit(' ').next().is_some_and(is_whole)
    {
        return Vec::new();
    }
    let writes = |payload: &Payload| {
        payload.builtin().is_some_and(|tool| tool.can(Capability::Write)) && payload.path().is_some()
    };
    let hooks = project.tool_guards().flat_map(|(_, profile)| {
        profile.witnesses.iter().map(|witness| witness.payload.clone()).collect::<Vec<_>>()
    });
    let rules =
        project.settings.permissions.iter().filter(is_restriction).filter(|rule| rule.rule.tool == "Edit");
    let rules = rules.filter_map(|rule| {
        let path = rule
            .rule
            .specifier
            .as_ref()?
            .trim_start_matches("./")
            .trim_start_matches('/')
            .replace("**", "example")
            .replace('*', "example");
        Some(Payload::about(
            project.settings.host.before_tool(),
            "Edit",
            &project.dir.join(path).to_string_lossy(),
            project.dir,
        ))
    });
    hooks.filter(writes).chain(rules).collect()
}

fn refuser<'a>(project: &Project<'a>, call: &Payload, effect: &Effect) -> Option<Guard<'a>> {
    let decision = project.decide(call);
    let by_hook = decision.hooks.iter().find_map(|ran| {
        // A refusal that meets any program at all says nothing of a library call that merely equals one.
        let idle = call
            .command()
            .map(|_| project.run(ran.hook, &ran.payload.with_command(format!("{MARKER}tool run"))));
        let is_general = |site: &Loc| {
            idle.iter().flat_map(|idle| idle.refusals()).any(|outcome| refusal_site(outcome) == Some(site))
        };
        let counts = |site: &&Loc| {
            !is_general(site) || effect.command.starts_with(CHOSEN) && ran.answer.always_refuses()
        };
        Some(Guard::Hook(ran.hook, ran.answer.refusals().filter_map(refusal_site).find(counts)?.clone()))
    });
    by_hook.or(decision.rule.filter(is_restriction).map(Guard::Rule))
}

impl Guarded<'_> {
    /// "the guard refuses", or "`Bash(git push *)` denies".
    pub fn refusal(&self) -> String {
        match &self.guard {
            Guard::Hook(..) => "a guard can refuse".into(),
            Guard::Rule(rule) if rule.ruling == Ruling::Ask => format!("`{}` asks about", rule.rule.text),
            Guard::Rule(rule) => format!("`{}` denies", rule.rule.text),
        }
    }

    /// Adds each call on the way to the effect, then the guard.
    pub fn show(&self, finding: Finding) -> Finding {
        let hops = self.effect.chain.iter().skip(1);
        let finding =
            hops.fold(finding, |finding, hop| finding.related(&hop.loc, format!("calls `{}`", hop.callee)));
        let verb = if self.effect.kind == "process" { "runs" } else { "does the same as" };
        let finding = finding.related(
            &self.effect.loc,
            format!("{verb} {}", crate::rules::describe::code(&self.effect.command)),
        );
        match &self.guard {
            Guard::Hook(hook, site) => finding
                .related(hook.matcher_loc.as_ref().unwrap_or(&hook.loc), "the guard's matcher")
                .related(site, "the guard refuses here"),
            Guard::Rule(rule) => finding.related(&rule.loc, "the rule covers the built-in tool only"),
        }
    }
}
