//! A project whose folder the change renames is still held to what it refused.

use std::path::Path;

use crate::decide::{call_text, clip};
use crate::host::Payload;
use crate::interpreter::World;
use crate::rules::{Finding, Project};
use crate::settings::Hook;
use crate::source::paths;
use crate::triage::pair;

/// Each project of the base that is gone, with the new one of the head that has one of its hooks or its name.
pub fn pairs<'a>(
    base: &'a [Project<'a>],
    head: &'a [Project<'a>],
) -> Vec<(&'a Project<'a>, &'a Project<'a>)> {
    let alone = |own: &'a [Project<'a>], others: &'a [Project<'a>]| {
        let is_alone = move |(index, project): &(usize, &Project)| {
            project.launch.is_none()
                && !project.settings.template
                && pair::counterpart(own, *index, others).is_none()
        };
        own.iter().enumerate().filter(is_alone).map(|(_, project)| project)
    };
    let heir = |old: &'a Project<'a>| {
        let is_heir = |new: &&Project| {
            let has = |hook: &Hook| own_hooks(new).any(|own| own.label() == hook.label());
            old.settings.host == new.settings.host
                && !new.tree.is_folder(old.dir)
                && (own_hooks(old).any(has) || paths::name(old.dir) == paths::name(new.dir))
        };
        Some((old, alone(head, base).find(is_heir)?))
    };
    alone(base, head).filter_map(heir).collect()
}

fn own_hooks<'a>(project: &Project<'a>) -> impl Iterator<Item = &'a Hook> {
    let dir = project.dir;
    project.settings.hooks.iter().filter(move |hook| hook.loc.path().starts_with(dir))
}

/// A call that was refused, and that nothing can refuse in the new place.
pub fn lost(old: &Project, new: &Project) -> Option<Finding> {
    let mut calls: Vec<Payload> = Vec::new();
    for hook in own_hooks(old) {
        calls.extend(old.ledger(hook).witnessed().map(|(_, witness)| witness.payload.clone()));
    }
    calls.extend(old.rule_entries().into_iter().flat_map(|entry| entry.witnesses));
    let passes = |call: &Payload| {
        let moved = relocated(call, old.dir, new.dir)?;
        (new.decide_in(&moved, &World::default()).never_refuses()
            && old.decide_in(call, &World::default()).can_refuse())
        .then_some(moved)
    };
    let call = calls.iter().find_map(passes)?;
    let text = call_text(call.value());
    let message = format!(
        "`{}` was refused in `{}`, and goes ahead now that the project has moved",
        clip(&text, 60),
        paths::relative(old.dir, old.tree.root())
    );
    Some(Finding::error(&own_hooks(new).next()?.loc, message).key(text).witness(call.value().clone()))
}

/// A guard or its registration has changed along with the move.
pub fn unproven(old: &Project, new: &Project) -> Option<Finding> {
    let guards = own_hooks(old).filter(|hook| old.is_guard(hook));
    let mut files =
        guards.flat_map(|hook| pair::inputs(old, hook).into_iter().chain([hook.loc.path().to_owned()]));
    let differs = |file: &Path| {
        let inside = file.strip_prefix(old.dir).ok();
        inside.is_some_and(|inside| old.tree.bytes(file).ok() != new.tree.bytes(&new.dir.join(inside)).ok())
    };
    let file = paths::relative(&files.find(|file| differs(file))?, old.dir);
    let message = format!(
        "this moves a project and changes its `{file}`, and it could not be shown that its guards lost nothing"
    );
    let finding = Finding::warning(&own_hooks(new).next()?.loc, message).key(format!("moved {file}"));
    Some(finding.help("Move the project in one change, and edit its guards in another."))
}

fn relocated(call: &Payload, from: &Path, to: &Path) -> Option<Payload> {
    let quoted =
        |folder: &Path| serde_json::Value::from(paths::text(folder)).to_string().trim_matches('"').to_owned();
    let value = serde_json::from_str(&call.value().to_string().replace(&quoted(from), &quoted(to))).ok()?;
    Payload::given(call.host(), value, to).ok()
}
