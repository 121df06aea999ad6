//! Phrases that the findings about hooks share.

use super::{Finding, Project};
use crate::decide::{Outcome, call_text, clip};
use crate::host::{Block, Host, Payload};
use crate::probe::MARKER;
use crate::probe::baseline::elided;
use crate::probe::ledger::{plainly, telling_content};
use crate::settings::Hook;
use crate::source::{Loc, paths};

/// A call in backticks, or in words when it is only a stand-in for any call.
pub fn call(payload: &Payload) -> String {
    let stand_in =
        |subject: &str| subject.starts_with(MARKER) || crate::probe::baseline::is_stand_in(subject);
    let call = match (payload.tool(), payload.command(), payload.subject()) {
        (None, ..) => format!("{} event", one(&payload.event.name)),
        (Some(tool), _, subject) if subject.is_none_or(stand_in) => format!("{} call", one(tool)),
        (_, Some(command), _) => code(command),
        _ => code(&call_text(payload.value())),
    };
    match telling_content(&plainly(payload)) {
        Some((with, text)) => format!("{call} {with} {}", code(text)),
        None => call,
    }
}

/// The name of a tool or event, with its article.
fn one(name: &str) -> String {
    format!("{} {name}", if name.starts_with(['A', 'E', 'I', 'O']) { "an" } else { "a" })
}

/// Short text in backticks.
pub fn code(text: &str) -> String {
    format!("`{}`", clip(&elided(&Outcome::show(&text.replace('\n', "\\n"))), 70))
}

/// A hook's message in quotes, without its colours.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", clip(&elided(&Outcome::show(&anstream::adapter::strip_str(text).to_string())), 70))
}

/// What a hook says of a call, in quotes, without the place of this checkout.
pub fn said(payload: &Payload, text: &str) -> String {
    quote(&text.replace(&format!("{}/", paths::text(payload.cwd())), ""))
}

/// A file as seen from the project.
pub fn file(project: &Project, path: &std::path::Path) -> String {
    match path.strip_prefix(&project.settings.home).ok().filter(|_| !path.starts_with(project.tree.root())) {
        Some(inside) => code(&format!("~/{}", paths::text(inside))),
        None => code(&paths::relative(path, project.dir)),
    }
}

/// For advice: the hook that knows of a command's success.
pub fn hook_after_success(host: Host) -> String {
    match host.event("PostToolUse") {
        Some(event) if event.after_failure => format!(
            "{} hook that finds success in `{}`, as the event also follows a failure",
            one(&event.name),
            event.response_field()
        ),
        Some(event) => format!("{} hook, which runs only after the command succeeded", one(&event.name)),
        None => "the command itself".into(),
    }
}

/// For advice: how to keep two hooks from running at once.
pub fn in_order(host: Host) -> &'static str {
    match host {
        Host::Gemini => "Put both in one group, with `\"sequential\": true`.",
        _ => "Run both from one hook, in order. Hooks in one list run in parallel.",
    }
}

/// "`a`", "`a` and `b`", "`a`, `b` and `c`".
pub fn list(items: &[String]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// What follows when the hook does not do its job.
pub fn unguarded(hook: &Hook) -> &'static str {
    match hook.event.block {
        Block::Prevents if hook.event.is_tool() => "the call goes ahead",
        Block::Prevents => "the action goes ahead",
        Block::Continues => "the agent stops unchecked",
        _ => "the hook does nothing",
    }
}

/// What follows when the hook fails to start and ends this way.
pub fn launch_failure(hook: &Hook, outcome: &Outcome) -> String {
    let status = outcome.status().map_or("fails".to_owned(), |status| format!("exits {status}"));
    match hook.event.block {
        Block::Prevents if outcome.refuses() && hook.event.is_tool() => {
            format!("the hook {status} and blocks every call that it matches")
        }
        Block::Prevents | Block::Continues if outcome.refuses() => {
            format!("the hook {status} and blocks every {}", hook.event)
        }
        Block::Prevents => format!("the hook {status} and {}", unguarded(hook)),
        _ => "the hook never runs".to_owned(),
    }
}

/// Where the handler's command is written.
pub fn command_loc(hook: &Hook) -> Loc {
    hook.fields.value("command").unwrap_or_else(|| hook.loc.clone())
}

impl Finding {
    /// Adds the handler as the first hop, unless the finding is on its line already.
    pub fn of_hook(self, hook: &Hook) -> Self {
        if self.loc.path() == hook.loc.path() && self.loc.line() == hook.loc.line() {
            return self;
        }
        self.related(&hook.loc, format!("runs on {}", hook.event))
    }

    pub fn shown_by(self, payload: &Payload) -> Self {
        self.witness(payload.value().clone())
    }
}
