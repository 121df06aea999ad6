//! What the host drops, and why.

use std::sync::Arc;

use super::{Hook, Origin};
use crate::host;
use crate::source::{File, Loc, Span};
use crate::syntax::data::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DefectKind {
    Invalid,
    /// With the name as written.
    UnknownEvent(String),
    /// With the key.
    DuplicateKey(String),
    /// Hooks in a place that the host does not read.
    Unloaded,
    /// A setting that turns hooks off, with its key.
    Switch(&'static str),
}

/// How much goes with a defect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// The key, group or handler.
    Entry,
    /// Every hook of the file or plugin.
    Hooks,
    /// Every setting of the file.
    File,
    /// The host refuses to start.
    Startup,
}

#[derive(Clone, Debug)]
pub struct Defect {
    pub kind: DefectKind,
    pub loc: Loc,
    /// A clause: "a handler has no `type`".
    pub what: String,
    /// A sentence that says how to mend it.
    pub fix: String,
    pub extent: Extent,
    /// The host is known to react so, and not just expected to.
    pub certain: bool,
    pub origin: Arc<Origin>,
    /// Other places that play a part, such as further faults in a dropped file.
    pub also: Vec<(Loc, String)>,
    pub lost: Vec<Lost>,
    /// Deny and ask rules that go with it.
    pub lost_rules: Vec<(String, Loc)>,
}

/// A hook that is written down and not in force.
#[derive(Clone, Debug)]
pub struct Lost {
    /// As written; "" when none can be made out.
    pub event: String,
    pub matcher: String,
    pub label: String,
    pub loc: Loc,
    pub origin: Arc<Origin>,
}

impl Defect {
    pub(super) fn new(kind: DefectKind, loc: Loc, what: impl Into<String>, origin: &Arc<Origin>) -> Self {
        Self {
            kind,
            loc,
            what: what.into(),
            fix: String::new(),
            extent: Extent::Entry,
            certain: true,
            origin: origin.clone(),
            also: Vec::new(),
            lost: Vec::new(),
            lost_rules: Vec::new(),
        }
    }
}

impl From<&Hook> for Lost {
    fn from(hook: &Hook) -> Self {
        Self {
            event: hook.event.name.clone(),
            matcher: hook.matcher.text().to_owned(),
            label: hook.label(),
            loc: hook.loc.clone(),
            origin: hook.origin.clone(),
        }
    }
}

/// What a handler runs, and the span of the key that says so.
pub(super) fn label(handler: &Node) -> Option<(String, Span)> {
    let keys = match handler.text("type") {
        Some("http") => &["url"][..],
        Some("prompt" | "agent") => &["prompt", "command"],
        Some("mcp_tool") => &["tool"],
        _ => &["bash", "command", "exec", "powershell", "url", "prompt", "script", "cmd", "run"],
    };
    let entry = keys.iter().find_map(|key| handler.entry(key))?;
    let text = entry.value.as_str().unwrap_or("");
    let label = match entry.key.as_str() {
        "url" => without_secrets(text),
        "tool" => format!("{}: {text}", handler.text("server").unwrap_or("")),
        _ => {
            let arguments =
                entry.value.items().iter().chain(handler.get("args").map_or(&[][..], Node::items));
            let words = entry.value.as_str().into_iter().chain(arguments.filter_map(Node::as_str));
            words.collect::<Vec<_>>().join(" ")
        }
    };
    Some((label, entry.key_span))
}

fn without_secrets(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or(url);
    match url.split_once("://") {
        Some((scheme, rest)) => format!("{scheme}://{}", rest.split_once('@').map_or(rest, |(_, host)| host)),
        None => url.to_owned(),
    }
}

/// Finds whatever looks like a hook in a tree of any shape.
pub(super) struct Salvage<'a> {
    pub file: &'a Arc<File>,
    pub origin: &'a Arc<Origin>,
}

impl Salvage<'_> {
    /// Below a handler, group or event value, or below a map of events when `event` is "".
    pub fn hooks(&self, node: &Node, event: &str, matcher: &str) -> Vec<Lost> {
        let event = node.text("event").unwrap_or(event);
        let matcher = node.text("matcher").unwrap_or(matcher);
        let own = match node.as_str() {
            Some(command) => (!event.is_empty()).then(|| (command.to_owned(), node.span)),
            None => label(node).filter(|_| node.get("hooks").is_none()),
        };
        if let Some((label, span)) = own {
            let (event, matcher) = (event.to_owned(), matcher.to_owned());
            return vec![Lost {
                event,
                matcher,
                label,
                loc: self.file.loc(span),
                origin: self.origin.clone(),
            }];
        }
        let listed = node.items().iter().flat_map(|item| self.hooks(item, event, matcher));
        let keyed = node.entries().iter().flat_map(|entry| match entry.key.as_str() {
            "hooks" => self.hooks(&entry.value, event, matcher),
            "matcher" => Vec::new(),
            key if event.is_empty() && (entry.value.as_str().is_none() || host::event(key).is_some()) => {
                self.hooks(&entry.value, key, matcher)
            }
            key if entry.value.is_map() || entry.value.is_list() => {
                let inner = host::event(key).map_or(event, |event| &event.name);
                entry
                    .value
                    .items()
                    .iter()
                    .chain([&entry.value])
                    .filter(|node| node.is_map())
                    .flat_map(|node| self.hooks(node, inner, matcher))
                    .collect()
            }
            _ => Vec::new(),
        });
        listed.chain(keyed).collect()
    }

    /// In a whole settings or hooks file.
    pub fn file_hooks(&self, root: &Node) -> Vec<Lost> {
        let keyed = root.entries().iter().flat_map(|entry| match entry.key.as_str() {
            "hooks" => self.hooks(&entry.value, "", ""),
            key if self.origin.host.own_event(key).is_some() => self.hooks(&entry.value, key, ""),
            _ => Vec::new(),
        });
        keyed.chain(root.items().iter().flat_map(|item| self.file_hooks(item))).collect()
    }

    /// The deny and ask rules of a `permissions` object.
    pub fn rules(&self, permissions: Option<&Node>) -> Vec<(String, Loc)> {
        let lists = ["deny", "ask"].into_iter().filter_map(|list| permissions?.get(list));
        lists.flat_map(|list| self.listed_rules(list)).collect()
    }

    pub fn listed_rules(&self, list: &Node) -> Vec<(String, Loc)> {
        let rule = |item: &Node| Some((item.as_str()?.to_owned(), self.file.loc(item.span)));
        list.items().iter().filter_map(rule).collect()
    }
}
