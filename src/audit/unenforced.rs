//! What nothing guards, and what the instructions only ask for.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::{Effect, Excerpts, Note, push_new};
use crate::host::{self, Capability, Event, Payload, Ruling};
use crate::interpreter::World;
use crate::probe::cover::{self, Status};
use crate::probe::{Witness, baseline};
use crate::routes::{Line, catalog};
use crate::rules::Project;
use crate::source::{Loc, paths};

/// Places that are kept for one command or tool.
const USES: usize = 4;
/// Words that do not show what an instruction is about.
const COMMON: [&str; 20] = [
    "add", "all", "always", "and", "any", "are", "before", "check", "first", "for", "must", "never", "not",
    "run", "that", "the", "this", "use", "with", "you",
];

#[derive(Default, Serialize)]
pub struct Unenforced {
    /// Destructive commands of the catalog.
    pub commands: Vec<Unguarded>,
    pub tools: Vec<Unguarded>,
    pub statements: Vec<Statement>,
}

#[derive(Default, Serialize)]
pub struct Unguarded {
    pub name: String,
    /// The wrappers that run a command, or what a tool does.
    pub uses: Vec<Note>,
    pub uses_left_out: usize,
    /// What approves the command or tool itself.
    pub approved_by: Option<Note>,
    /// Each wrapper that runs it with no prompt, at the rule or mode that approves the wrapper.
    pub approved_uses: Vec<Note>,
    /// The hooks that can refuse other forms of the command.
    pub partly_guarded_by: Vec<Note>,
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
                all.commands.extend(commands(project, excerpts).into_iter().filter(&mut is_new));
                let stated = cover::statements(project, false);
                all.statements.extend(stated.iter().map(|one| statement(project, one, coverage, excerpts)));
            }
        }
        all
    }
}

fn commands(project: &Project, excerpts: &Excerpts) -> Vec<Unguarded> {
    let approval = |typed: &str| project.approver(&project.settings.shell_call(typed));
    let row = |mut one: cover::Unguarded| {
        one.used_by.sort_by_cached_key(|(typed, _)| approval(typed).is_none());
        let (mut uses, mut approved_uses) = (Vec::new(), Vec::new());
        for (typed, loc) in one.used_by.iter().take(USES) {
            let (wrapper, through) = (excerpts.code(typed), one.through.get(loc));
            let through =
                through.map_or(String::new(), |program| format!(", through {}", excerpts.code(program)));
            uses.push(excerpts.note(loc, &format!("run by {wrapper}{through}")));
            if let Some(by) = approval(typed) {
                push_new(
                    &mut approved_uses,
                    excerpts.note(&by.loc, &format!("{wrapper} is approved by {}", by.by)),
                );
            }
        }
        let is_alike = |witness: &Witness| {
            let lines = Line::all(witness.payload.command().unwrap_or(""));
            lines.first().and_then(catalog::classify).is_some_and(|own| own.kind == one.sample.kind)
        };
        let partly = project.tool_guards().filter(|(_, profile)| profile.witnesses.iter().any(is_alike));
        let partly =
            partly.map(|(hook, _)| excerpts.note(&hook.loc, &excerpts.code(&excerpts.name(project, hook))));
        Unguarded {
            name: one.sample.kind.clone(),
            uses_left_out: one.used_by.len() - uses.len(),
            uses,
            approved_by: one.unasked.as_ref().map(|by| excerpts.note(&by.loc, &by.by)),
            approved_uses,
            partly_guarded_by: partly.collect(),
        }
    };
    cover::unguarded(project).into_iter().map(row).collect()
}

/// The repository's own tools that change something, and whole tools that are approved in advance.
fn tools(project: &Project, excerpts: &Excerpts) -> Vec<Unguarded> {
    let is_watched = |name: &str| project.tool_guards().any(|(hook, _)| hook.matcher.matches(name));
    let is_open = |payload: &Payload| project.status(payload, &World::default(), None) == Status::Open;
    let approval = |payload: &Payload| project.approver(payload).map(|by| excerpts.note(&by.loc, &by.by));
    let mut found = Vec::new();
    for tool in project.registry.mcp_tools() {
        let Some(reach) = tool.code.as_ref().map(|code| project.platform.reach(code)) else { continue };
        let changes = reach.effects.iter().filter(|effect| effect.mutating);
        let uses_left_out = changes.clone().count().saturating_sub(USES);
        let uses: Vec<Note> = changes
            .take(USES)
            .map(|effect| excerpts.note(&effect.loc, &format!("runs {}", excerpts.code(&effect.command))))
            .collect();
        let payload = Payload::call(Event::pre_tool_use(), &tool.host_name, Value::Null, project.dir);
        let is_checked = !reach.checks.is_empty() || is_watched(&tool.host_name);
        if !uses.is_empty() && !is_checked && is_open(&payload) {
            found.push(Unguarded {
                name: tool.host_name.clone(),
                uses,
                uses_left_out,
                approved_by: approval(&payload),
                ..Unguarded::default()
            });
        }
    }
    let acts = |tool: &&host::Tool| {
        tool.offered == host::Offered::Always && (tool.can(Capability::Write) || tool.can(Capability::Shell))
    };
    for tool in host::tools().iter().filter(acts).filter(|tool| !is_watched(&tool.name)) {
        let payload = baseline::call(Event::pre_tool_use(), &tool.name, project.dir);
        if let Some(by) = approval(&payload).filter(|_| is_open(&payload)) {
            found.push(Unguarded { name: tool.name.clone(), approved_by: Some(by), ..Unguarded::default() });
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
            found.push(Unguarded { name: format!("mcp__{server}__*"), approved_by, ..Unguarded::default() });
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
    let (prose, scope) =
        (stems(&stated.text.split('`').step_by(2).collect::<String>()), excerpts.setting(project));
    let here = coverage.iter().filter(|effect| guards.is_empty() && effect.scope == scope);
    for effect in here.filter(|effect| is_about(&prose, effect)) {
        effect.guards.iter().for_each(|guard| push_new(&mut possible_guards, guard.clone()));
    }
    for (hook, profile) in project.tool_guards().filter(|_| guards.is_empty()) {
        if profile.scripts.iter().any(|script| names_script(&stated.text, paths::name(script))) {
            push_new(&mut possible_guards, control(&hook.loc));
        }
    }
    Statement { note: excerpts.note(&stated.loc, &stated.text), guards, possible_guards }
}

/// People leave out the ending of a name such as `secrets-scan.sh`. A single word without it may mean anything.
fn names_script(text: &str, name: &str) -> bool {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    text.contains(if stem.contains(['-', '_']) { stem } else { name })
}

/// Whether an instruction with these words may be what the guards of `effect` enforce.
fn is_about(prose: &BTreeSet<String>, effect: &Effect) -> bool {
    let (action, said) = (stems(&effect.words.join(" ")), stems(&effect.said));
    let is_named = !action.is_empty() && action.is_subset(prose);
    let shared = prose.intersection(&said).filter(|word| !action.contains(*word)).count();
    // Many guards meet a commit, each for its own reason, so one word is too little where a message gives that.
    let names_program = catalog::words(&effect.program)
        .iter()
        .any(|word| stems(word).is_subset(prose) && !stems(word).is_empty());
    is_named && (action.len() > 1 || said.is_empty() && names_program || shared > 0)
        // The guard says that it is against the program, whatever that runs.
        || names_program && action.is_empty() && stems(&effect.program).is_subset(&said)
        || shared >= 3 && shared * 2 >= prose.len()
}

fn stems(text: &str) -> BTreeSet<String> {
    let stem = |word: &String| {
        let ends = ["ting", "ing", "es", "s", "e"].iter();
        ends.filter_map(|end| word.strip_suffix(end)).find(|stem| stem.len() > 2).unwrap_or(word).to_owned()
    };
    let words = catalog::words(text);
    let telling = words.iter().filter(|word| word.len() > 2 && !COMMON.contains(&word.as_str()));
    telling.map(stem).collect()
}
