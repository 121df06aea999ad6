//! What nothing guards, and what the instructions only ask for.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::{Effect, Excerpts, Note, push_new};
use crate::host::{self, Capability, Event, Payload, Ruling};
use crate::interpreter::World;
use crate::probe::baseline;
use crate::probe::cover::{self, Status};
use crate::rules::Project;
use crate::source::Loc;

/// Places that are kept for one command or tool.
const USES: usize = 4;

#[derive(Default, Serialize)]
pub struct Unenforced {
    /// Destructive commands of the catalog.
    pub commands: Vec<Unguarded>,
    pub tools: Vec<Unguarded>,
    pub statements: Vec<Statement>,
}

#[derive(Serialize)]
pub struct Unguarded {
    pub name: String,
    /// The wrappers that run a command, or what a tool does.
    pub uses: Vec<Note>,
    pub approved_by: Option<Note>,
}

/// A must, never or always of `CLAUDE.md` or `AGENTS.md`.
#[derive(Serialize)]
pub struct Statement {
    #[serde(flatten)]
    pub note: Note,
    /// They can refuse a command that it names.
    pub guards: Vec<Note>,
    /// They guard an action that it only mentions in words.
    pub possible_guards: Vec<Note>,
}

impl Unenforced {
    pub fn of(projects: &[&Project], coverage: &[Effect], excerpts: &Excerpts) -> Self {
        let (mut all, mut folders, mut seen) = (Self::default(), BTreeSet::new(), BTreeSet::new());
        let mut is_new = |one: &Unguarded| {
            let places = one.uses.iter().chain(&one.approved_by).map(|note| note.place.clone());
            seen.insert((one.name.clone(), places.collect::<Vec<_>>()))
        };
        for project in projects.iter().filter(|project| project.settings.site.is_none()) {
            if project.settings.host.has_permission_rules() {
                all.tools.extend(tools(project, excerpts).into_iter().filter(&mut is_new));
            }
            // What a further host lets through is in the table of hosts.
            if project.launch.is_none() && folders.insert(project.dir) {
                all.commands.extend(commands(project, excerpts).filter(&mut is_new));
                let stated = cover::statements(project, false);
                all.statements.extend(stated.iter().map(|one| statement(project, one, coverage, excerpts)));
            }
        }
        all
    }
}

fn commands<'a>(project: &Project, excerpts: &'a Excerpts) -> impl Iterator<Item = Unguarded> + use<'a> {
    cover::unguarded(project).into_iter().map(|one| {
        let uses = one
            .used_by
            .iter()
            .take(USES)
            .map(|(typed, loc)| excerpts.note(loc, &format!("run by {}", excerpts.code(typed))));
        Unguarded {
            name: one.sample.kind.clone(),
            uses: uses.collect(),
            approved_by: one.unasked.map(|by| excerpts.note(&by.loc, &by.by)),
        }
    })
}

/// The repository's own tools that change something, and whole tools that are approved in advance.
fn tools(project: &Project, excerpts: &Excerpts) -> Vec<Unguarded> {
    let is_watched = |name: &str| project.tool_guards().any(|(hook, _)| hook.matcher.matches(name));
    let is_open = |payload: &Payload| project.status(payload, &World::default(), None) == Status::Open;
    let approval = |payload: &Payload| project.unasked(payload).map(|by| excerpts.note(&by.loc, &by.by));
    let mut found = Vec::new();
    for tool in project.registry.mcp_tools() {
        let Some(reach) = tool.code.as_ref().map(|code| project.platform.reach(code)) else { continue };
        let changes = reach.effects.iter().filter(|effect| effect.mutating).take(USES);
        let uses: Vec<Note> = changes
            .map(|effect| excerpts.note(&effect.loc, &format!("runs {}", excerpts.code(&effect.command))))
            .collect();
        let payload = Payload::call(Event::pre_tool_use(), &tool.host_name, Value::Null, project.dir);
        let is_checked = !reach.checks.is_empty() || is_watched(&tool.host_name);
        if !uses.is_empty() && !is_checked && is_open(&payload) {
            found.push(Unguarded { name: tool.host_name.clone(), uses, approved_by: approval(&payload) });
        }
    }
    let acts = |tool: &&host::Tool| {
        tool.offered == host::Offered::Always && (tool.can(Capability::Write) || tool.can(Capability::Shell))
    };
    for tool in host::tools().iter().filter(acts).filter(|tool| !is_watched(&tool.name)) {
        let payload = baseline::call(Event::pre_tool_use(), &tool.name, project.dir);
        if let Some(by) = approval(&payload).filter(|_| is_open(&payload)) {
            found.push(Unguarded { name: tool.name.clone(), uses: Vec::new(), approved_by: Some(by) });
        }
    }
    // A server whose source is elsewhere may have any tool.
    for rule in project.settings.permissions.iter().filter(|rule| rule.ruling == Ruling::Allow) {
        let Some((server, tool)) = host::mcp_parts(&rule.rule.tool) else { continue };
        let any = format!("mcp__{server}__any");
        let is_read = project
            .registry
            .listings(|own| any.starts_with(&own.prefix()))
            .any(|(_, listing)| listing.closed);
        if tool.is_none_or(|tool| tool == "*") && !is_read && !is_watched(&any) {
            let approved_by = Some(excerpts.note(&rule.loc, &excerpts.code(&rule.rule.text)));
            found.push(Unguarded { name: format!("mcp__{server}__*"), uses: Vec::new(), approved_by });
        }
    }
    found
}

fn statement(
    project: &Project,
    stated: &cover::Statement,
    coverage: &[Effect],
    excerpts: &Excerpts,
) -> Statement {
    let control = |loc: &Loc| {
        let hook = project.settings.hooks.iter().find(|hook| hook.loc == *loc);
        let rule = project.settings.permissions.iter().find(|rule| rule.loc == *loc);
        let rule =
            rule.map(|rule| format!("the {} rule {}", rule.ruling.name(), excerpts.code(&rule.rule.text)));
        excerpts.note(
            loc,
            &hook.map(|hook| excerpts.code(&excerpts.name(project, hook))).or(rule).unwrap_or_default(),
        )
    };
    let (mut guards, mut possible_guards) = (Vec::new(), Vec::new());
    stated.guards.iter().for_each(|loc| push_new(&mut guards, control(loc)));
    let prose = stated.text.split('`').step_by(2).collect::<String>().to_lowercase();
    let is_mentioned = |verb: &String| {
        !["run", "add", "check", "test"].contains(&verb.as_str())
            && prose.split(|c: char| !c.is_alphanumeric()).any(|word| {
                word.strip_prefix(verb.as_str())
                    .is_some_and(|end| ["", "s", "es", "ing", "ting"].contains(&end))
            })
    };
    for effect in
        coverage.iter().filter(|effect| guards.is_empty() && effect.verb.as_ref().is_some_and(is_mentioned))
    {
        effect.guards.iter().for_each(|guard| push_new(&mut possible_guards, guard.clone()));
    }
    Statement { note: excerpts.note(&stated.loc, &stated.text), guards, possible_guards }
}
