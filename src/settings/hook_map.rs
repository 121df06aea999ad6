//! Reads a map of events to matcher groups, as the host's validator does.

use std::path::Path;
use std::sync::Arc;

use super::defect::{Salvage, label};
use super::{Defect, DefectKind, Extent, Handler, Hook, Object, Origin, Scope};
use crate::host::{self, Event, Invalid, Matcher, Rule};
use crate::source::{File, Loc};
use crate::syntax::data::{Entry, Node};

const GROUP_SHAPE: &str = r#"`{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}`"#;

pub(super) struct HookMap<'a> {
    pub salvage: Salvage<'a>,
    dir: &'a Path,
    home: &'a Path,
    pub hooks: Vec<Hook>,
    /// Each costs one entry.
    pub defects: Vec<Defect>,
    /// Each voids more than itself.
    pub fatal: Vec<(Invalid, Extent)>,
    /// The hooks are those of the agent that is the main conversation, whose Stop stays Stop.
    pub is_main_agent: bool,
}

impl<'a> HookMap<'a> {
    pub fn new(file: &'a Arc<File>, origin: &'a Arc<Origin>, dir: &'a Path, home: &'a Path) -> Self {
        let (hooks, defects, fatal) = Default::default();
        Self { salvage: Salvage { file, origin }, dir, home, hooks, defects, fatal, is_main_agent: false }
    }

    fn loc(&self, span: crate::source::Span) -> Loc {
        self.salvage.file.loc(span)
    }

    /// The value of a `hooks` key.
    pub fn read(&mut self, map: &Node) {
        if map.is_map() {
            return map.members().for_each(|entry| self.event(entry));
        }
        let what = format!("`hooks` is {}, not an object with an entry for each event", map.kind());
        let fix = format!("Write `\"hooks\": {{\"PreToolUse\": [GROUP]}}`, where a group is {GROUP_SHAPE}.");
        if !map.items().is_empty() {
            self.fatal.push((Invalid::new(map.span, what, fix), Extent::File));
        } else if map.as_str().is_some() {
            self.fatal.push((Invalid::new(map.span, what, fix), Extent::Hooks));
        }
    }

    fn event(&mut self, entry: &Entry) {
        let Some(event) = host::event(&entry.key) else {
            return self.stray(entry);
        };
        if !entry.value.is_list() && !entry.value.is_null() {
            let what = format!("`{event}` is {}, not a list of matcher groups", entry.value.kind());
            let invalid = Invalid::new(entry.key_span, what, format!("Make it a list of {GROUP_SHAPE}."));
            return self.reject(invalid, event, &entry.value, "");
        }
        for group in entry.value.items() {
            match invalid_group(group) {
                Some(invalid) => self.reject(invalid, event, group, ""),
                None => self.group(group, event, &self.loc(entry.key_span)),
            }
        }
    }

    /// A key of the map that is no event.
    fn stray(&mut self, entry: &Entry) {
        let (loc, origin) = (self.loc(entry.key_span), self.salvage.origin);
        let inner: Vec<&Event> =
            entry.value.entries().iter().filter_map(|inner| host::event(&inner.key)).collect();
        if !inner.is_empty() {
            let what = format!("the events are nested in a further `{}` object", entry.key);
            let invalid = Invalid::new(entry.key_span, what, "List the events directly under `hooks`.");
            if inner.iter().any(|event| event.strict) {
                return self.fatal.push((invalid, Extent::File));
            }
            let lost = self.salvage.hooks(&entry.value, "", "");
            let defect = Defect::new(DefectKind::Invalid, loc, invalid.what, origin);
            return self.defects.push(Defect { fix: invalid.fix, lost, ..defect });
        }
        let lost = self.salvage.hooks(&entry.value, &entry.key, "");
        if !is_comment_key(&entry.key) && !lost.is_empty() {
            let what = format!("`{}` is not a hook event", entry.key);
            let defect = Defect::new(DefectKind::UnknownEvent(entry.key.clone()), loc, what, origin);
            let is_grouped = entry.value.items().first().is_some_and(|group| group.get("hooks").is_some());
            let regroup = r#"Its entries must also become groups: `[{"hooks": [{"type": "command", "command": "…"}]}]`."#;
            self.defects.push(Defect { lost, fix: if is_grouped { "" } else { regroup }.into(), ..defect });
        }
    }

    fn reject(&mut self, invalid: Invalid, event: &Event, node: &Node, matcher: &str) {
        if event.strict {
            let what = format!("under `{event}`, {}", invalid.what);
            let what = if invalid.what.starts_with(&format!("`{event}`")) { invalid.what } else { what };
            return self.fatal.push((Invalid { what, ..invalid }, Extent::File));
        }
        let lost = self.salvage.hooks(node, &event.name, matcher);
        self.lose(invalid, lost, true);
    }

    /// Entries of one file that share a fault make one defect.
    fn lose(&mut self, invalid: Invalid, lost: Vec<super::Lost>, certain: bool) {
        let loc = self.loc(invalid.span);
        /// How far back a defect with the same fault is looked for.
        const RECENT: usize = 64;
        if let Some(first) =
            self.defects.iter_mut().rev().take(RECENT).find(|defect| defect.what == invalid.what)
        {
            first.lost.extend(lost);
            return first.also.push((loc, "the same fault".into()));
        }
        let defect = Defect::new(DefectKind::Invalid, loc, invalid.what, self.salvage.origin);
        self.defects.push(Defect { fix: invalid.fix, lost, certain, ..defect });
    }

    fn group(&mut self, node: &Node, written: &'static Event, event_loc: &Loc) {
        let origin = self.salvage.origin;
        let text = node.text("matcher").unwrap_or("");
        let (group, matcher) =
            (Object::new(self.salvage.file, node.clone()), Arc::new(Matcher::new(text, written)));
        let in_agent = matches!(origin.scope, Scope::Agent(_)) && written.is("Stop") && !self.is_main_agent;
        let event = host::event("SubagentStop").filter(|_| in_agent).unwrap_or(written);
        for handler in node.get("hooks").map_or(&[][..], Node::items) {
            if let Some(invalid) = host::invalid_handler(handler) {
                self.reject(invalid, event, handler, text);
                continue;
            }
            let hook = Hook {
                matcher: matcher.clone(),
                matcher_loc: group.value("matcher"),
                event_loc: event_loc.clone(),
                group: group.clone(),
                ..self.handler(handler, event)
            };
            let kind = hook.handler.kind();
            if event.runs(kind) {
                self.hooks.push(hook);
            } else {
                let span = handler.get("type").map_or(handler.span, |kind| kind.span);
                let what = format!("`{kind}` handlers do not run on {event}");
                self.lose(
                    Invalid::new(span, what, "Use a `command` handler."),
                    vec![(&hook).into()],
                    event.is("SessionStart"),
                );
            }
        }
    }

    fn handler(&self, node: &Node, event: &'static Event) -> Hook {
        let text = |key: &str| node.text(key).unwrap_or("").to_owned();
        let flag = |key: &str| node.get(key).and_then(Node::as_bool) == Some(true);
        let fields = Object::new(self.salvage.file, node.clone());
        let handler = match (text("type").as_str(), node.get("args")) {
            ("http", _) => Handler::Http(text("url")),
            ("mcp_tool", _) => Handler::Mcp,
            ("prompt", _) => Handler::Prompt(text("prompt")),
            ("agent", _) => Handler::Agent(text("prompt")),
            (_, Some(args)) => {
                let words =
                    node.text("command").into_iter().chain(args.items().iter().filter_map(Node::as_str));
                Handler::Exec(words.map(|word| self.substitute(word)).collect())
            }
            _ if text("shell") == "powershell" => Handler::PowerShell(text("command")),
            _ => Handler::Command(File::embedded(
                text("command"),
                fields.value("command").unwrap_or_else(|| fields.loc()),
            )),
        };
        let loc = self.loc(label(node).map_or(node.span, |(_, span)| span));
        let reads = |field: &str| host::handler_fields(handler.kind()).any(|known| known == field);
        let background = reads("async") && (flag("async") || flag("asyncRewake"));
        let fail_closed = reads("onFailure") && text("onFailure") == "block";
        let hook = Hook::new(event, handler, self.salvage.origin.clone(), loc);
        Hook {
            condition: node.text("if").filter(|rule| !rule.is_empty()).map(Rule::parse),
            timeout: node.get("timeout").and_then(Node::as_number).unwrap_or(hook.timeout),
            background,
            fail_closed,
            fields,
            ..hook
        }
    }

    fn substitute(&self, word: &str) -> String {
        let placeholders = self.salvage.origin.placeholders(self.dir, self.home);
        placeholders
            .fold(word.to_owned(), |word, (name, value)| word.replace(&format!("${{{name}}}"), &value))
    }
}

/// The first thing in a map of events for which the host would drop a file or an entry.
pub(super) fn first_fault(file: &Arc<File>, hooks: &Node) -> Option<Invalid> {
    let origin = Origin::of(super::Layer::Project);
    let mut map = HookMap::new(file, &origin, Path::new(""), Path::new(""));
    map.read(hooks);
    let entry = map.defects.into_iter().find(|defect| defect.kind == DefectKind::Invalid);
    let entry = entry.map(|defect| Invalid::new(defect.loc.span, defect.what, defect.fix));
    map.fatal.into_iter().map(|(invalid, _)| invalid).next().or(entry)
}

/// JSON has no comments, so people use keys such as `_note` and `//`.
pub fn is_comment_key(key: &str) -> bool {
    key.starts_with(['_', '/', '#', '$'])
        || ["comment", "description", "note"].iter().any(|word| key.to_lowercase().contains(word))
}

pub(super) fn invalid_group(group: &Node) -> Option<Invalid> {
    let shape = format!("Write it as {GROUP_SHAPE}.");
    if !group.is_map() {
        return Some(Invalid::new(
            group.span,
            format!("a matcher group is {}, not an object", group.kind()),
            shape,
        ));
    }
    if let Some(matcher) = group.get("matcher").filter(|matcher| matcher.as_str().is_none()) {
        let what = format!("`matcher` is {}, not a string", matcher.kind());
        return Some(Invalid::new(
            matcher.span,
            what,
            "Write one string such as `\"Edit|Write\"`, or leave `matcher` out.",
        ));
    }
    match (group.get("hooks"), label(group)) {
        (Some(hooks), _) if hooks.is_list() => None,
        (Some(hooks), _) => {
            let what = format!("a group's `hooks` is {}, not a list", hooks.kind());
            Some(Invalid::new(hooks.span, what, "Put the handlers in `[ ]`."))
        }
        (None, Some((_, span))) => {
            Some(Invalid::new(span, "a handler stands outside a group's `hooks` list", shape))
        }
        (None, None) => Some(Invalid::new(group.span, "a matcher group has no `hooks` list", shape)),
    }
}
