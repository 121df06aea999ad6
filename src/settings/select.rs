//! Which handlers run for one payload.

use super::{Hook, Scope, Settings};
use crate::host::{Payload, Reach};
use crate::source::Tree;

#[derive(Clone, Copy, Debug)]
pub struct Selected<'a> {
    pub hook: &'a Hook,
    /// With [`Reach::AsBash`], the hook gets [`Payload::as_bash`].
    pub reach: Reach,
}

#[derive(Clone, Debug, Default)]
pub struct Selection<'a> {
    /// By wave, then in the order of [`Settings::hooks`].
    pub run: Vec<Selected<'a>>,
    /// Each copy that matched and does not run, with the one that runs in its place.
    pub replaced: Vec<(&'a Hook, &'a Hook)>,
}

impl Settings {
    /// The later copy that replaces this hook on every call.
    pub fn replaced_by(&self, hook: &Hook) -> Option<&Hook> {
        let rank = |hook: &Hook| (hook.is_managed(), hook.id);
        let covers = |other: &Hook| other.matcher.is_all() || other.matcher.text() == hook.matcher.text();
        let copies = self
            .hooks
            .iter()
            .filter(|other| rank(other) > rank(hook) && other.origin.scope == hook.origin.scope);
        copies.filter(|other| covers(other) && other.is_copy_of(hook)).max_by_key(|other| rank(other))
    }

    /// The handlers for this payload while no skill has been invoked.
    pub fn select(&self, tree: &Tree, payload: &Payload) -> Selection<'_> {
        self.select_in(tree, payload, &Scope::Session)
    }

    /// The same with the hooks of one skill or agent active. The payload's `agent_type` also activates an agent's.
    pub fn select_in(&self, tree: &Tree, payload: &Payload, active: &Scope) -> Selection<'_> {
        let agent = payload.text("agent_type").or(self.main_agent.as_deref());
        let in_scope = |hook: &&Hook| match &hook.origin.scope {
            Scope::Session => true,
            Scope::Agent(name) if agent == Some(name) => true,
            scope => scope == active,
        };
        let matching = self.hooks.iter().filter(in_scope);
        let mut matching: Vec<Selected> = matching
            .filter_map(|hook| Some(Selected { hook, reach: self.reach(tree, hook, payload)? }))
            .collect();
        matching.sort_by_key(|selected| selected.hook.is_managed());
        // The last copy wins, and a managed one comes last.
        let mut selection = Selection::default();
        for selected in matching.into_iter().rev() {
            match selection.run.iter().find(|kept| kept.hook.is_copy_of(selected.hook)) {
                Some(kept) => selection.replaced.push((selected.hook, kept.hook)),
                None => selection.run.push(selected),
            }
        }
        selection.run.sort_by_key(|selected| (selected.hook.wave(), selected.hook.id));
        selection.replaced.reverse();
        selection
    }

    /// Whether the hook's event, matcher and `if` take this payload. Scope and copies are not considered.
    pub fn reach(&self, tree: &Tree, hook: &Hook, payload: &Payload) -> Option<Reach> {
        let payload = &*hook.given(payload)?;
        let reach = hook.matcher.reach(payload)?;
        let Some(condition) = &hook.condition else {
            return Some(reach);
        };
        let as_bash = (reach == Reach::AsBash).then(|| payload.as_bash()).flatten();
        self.with_places(tree, |places| condition.fires(as_bash.as_ref().unwrap_or(payload), places))
            .then_some(reach)
    }
}
