//! Reads one file's map of events, for a host that says what each handler means.

use super::*;
use crate::settings::defect::label;
use crate::settings::is_comment_key;
use crate::source::paths;
use crate::syntax::ParseError;
use crate::syntax::data::Entry;

pub(super) struct Reader<'a> {
    pub file: &'a Arc<File>,
    pub origin: &'a Arc<Origin>,
    pub dir: PathBuf,
    pub hooks: Vec<Hook>,
    /// Each costs one entry.
    pub defects: Vec<Defect>,
    /// Each voids the file, or more.
    pub fatal: Vec<(Invalid, Extent)>,
    /// Why we could not read a file that the host may take.
    pub unread: Option<ParseError>,
}

/// A handler as it stands in the file.
#[derive(Clone, Copy)]
pub(super) struct Written<'n> {
    pub event: &'static Event,
    key: &'n Entry,
    pub group: Option<&'n Node>,
    pub handler: &'n Node,
}

/// What is wrong with a handler, and how much goes with it.
pub(super) type Fault = (Invalid, Extent);

impl<'n> Written<'n> {
    /// The group's, or else the handler's own.
    pub fn matcher(&self) -> Option<&'n Node> {
        self.group.unwrap_or(self.handler).get("matcher")
    }

    /// The fault of a handler that has no group round it, on a host that wants one.
    pub fn ungrouped(&self) -> Option<Fault> {
        let fix = r#"Write it as `{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}`."#;
        let invalid = Invalid::new(self.handler.span, "a handler stands outside a group's `hooks` list", fix);
        self.group.is_none().then_some((invalid, Extent::Entry))
    }

    pub fn span_of(&self, field: &str) -> Span {
        self.handler.get(field).map_or(self.handler.span, |value| value.span)
    }
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a Arc<File>, origin: &'a Arc<Origin>, dir: &Path) -> Self {
        Self {
            file,
            origin,
            dir: dir.to_owned(),
            hooks: Vec::new(),
            defects: Vec::new(),
            fatal: Vec::new(),
            unread: None,
        }
    }

    pub fn void(&mut self, extent: Extent, span: Span, what: impl Into<String>, fix: impl Into<String>) {
        self.fatal.push((Invalid::new(span, what, fix), extent));
    }

    /// The object in `text`, which is the file's less any comments that the host takes. A fault costs `extent`.
    pub fn json(&mut self, text: &str, extent: Extent, fix: &str) -> Option<Node> {
        let start = Span::new(0, self.file.text.ceil_char_boundary(1));
        match (self.file.encoding, data::json(text)) {
            (Encoding::Utf8 | Encoding::Lossy, Ok(root)) if root.is_map() => return Some(root),
            (Encoding::Utf8 | Encoding::Lossy, Ok(root)) => {
                self.void(
                    extent,
                    start,
                    format!("the file holds {}, not an object", root.kind()),
                    "Make it one JSON object.",
                );
            }
            (Encoding::Utf8 | Encoding::Lossy, Err(error)) if error.certain => {
                self.void(
                    extent,
                    error.span,
                    format!("the file is not valid JSON: it has {}", error.message),
                    fix,
                );
            }
            (Encoding::Utf8 | Encoding::Lossy, Err(error)) => self.unread = Some(error),
            _ => self.void(
                extent,
                start,
                "the file has a byte order mark, or is not UTF-8",
                "Save it as UTF-8 without a mark.",
            ),
        }
        None
    }

    pub fn strict_json(&mut self) -> Option<Node> {
        let fix = "The host reads strict JSON: no comments, no trailing commas, double quotes only.";
        self.json(&self.file.text, Extent::File, fix)
    }

    /// Gives each handler below the file's `hooks` to `read`. An unknown event costs `unknown`.
    pub fn events(
        &mut self,
        root: &Node,
        unknown: Extent,
        read: impl Fn(&Self, Written) -> Result<Option<Hook>, Fault>,
    ) {
        let host = self.origin.host;
        self.outside_hooks(root);
        for key in root.get("hooks").into_iter().flat_map(Node::members) {
            let Some(event) = host.own_event(&key.key) else {
                self.stray(key, unknown);
                continue;
            };
            if !key.value.is_list() && !key.value.is_null() {
                let what = format!("`{event}` is {}, not a list", key.value.kind());
                let fix = match paths::extension(&self.file.path) {
                    "toml" => format!(
                        "Write `[[hooks.{event}]]`, and below it `[[hooks.{event}.hooks]]` with `type` and `command`."
                    ),
                    _ => "Put its entries in `[ ]`.".into(),
                };
                self.reject((Invalid::new(key.key_span, what, fix), unknown), event, &key.value, "");
            }
            self.handlers(event, key, &read);
        }
    }

    /// Gives each handler in one event's list to `read`.
    pub fn handlers(
        &mut self,
        event: &'static Event,
        key: &Entry,
        read: &impl Fn(&Self, Written) -> Result<Option<Hook>, Fault>,
    ) {
        for item in key.value.items() {
            let inner = item.get("hooks").filter(|hooks| hooks.is_list());
            for handler in inner.map_or(std::slice::from_ref(item), Node::items) {
                let written = Written { event, key, group: inner.map(|_| item), handler };
                match read(self, written) {
                    Ok(hook) => self.hooks.extend(hook),
                    Err(fault) => self.reject(
                        fault,
                        event,
                        handler,
                        written.matcher().and_then(Node::as_str).unwrap_or(""),
                    ),
                }
            }
        }
    }

    fn salvage(&self) -> Salvage<'a> {
        Salvage { file: self.file, origin: self.origin }
    }

    fn outside_hooks(&mut self, root: &Node) {
        for entry in root.members().filter(|entry| self.origin.host.own_event(&entry.key).is_some()) {
            let what = format!("`{}` stands outside `hooks`", entry.key);
            let defect = Defect::new(DefectKind::Unloaded, self.file.loc(entry.key_span), what, self.origin);
            let lost = self.salvage().hooks(&entry.value, &entry.key, "");
            self.defects.push(Defect { fix: "Move it into the `hooks` object.".into(), lost, ..defect });
        }
    }

    fn stray(&mut self, key: &Entry, cost: Extent) {
        let (host, name) = (self.origin.host, &key.key);
        let what = format!("`{name}` is not a hook event");
        if cost > Extent::Entry {
            let meant = host.events().iter().min_by_key(|event| {
                [&event.name, event.common_name()]
                    .map(|known| strsim::levenshtein(&known.to_lowercase(), &name.to_lowercase()))
                    .into_iter()
                    .min()
            });
            let fix = format!(
                "Remove it, or name an event of {host}; the nearest is `{}`.",
                meant.map_or("", |event| &event.name)
            );
            return self.void(cost, key.key_span, what, fix);
        }
        let lost = if key.value.is_list() { self.salvage().hooks(&key.value, name, "") } else { Vec::new() };
        if !is_comment_key(name) && !lost.is_empty() {
            let defect = Defect::new(
                DefectKind::UnknownEvent(name.clone()),
                self.file.loc(key.key_span),
                what,
                self.origin,
            );
            self.defects.push(Defect { lost, ..defect });
        }
    }

    fn reject(&mut self, (invalid, extent): Fault, event: &Event, node: &Node, matcher: &str) {
        if extent > Extent::Entry {
            return self.fatal.push((invalid, extent));
        }
        let (loc, lost) = (self.file.loc(invalid.span), self.salvage().hooks(node, &event.name, matcher));
        match self.defects.last_mut().filter(|last| last.what == invalid.what) {
            Some(last) => {
                last.lost.extend(lost);
                last.also.extend((last.loc != loc).then(|| (loc, "the same fault".to_owned())));
            }
            None => {
                let defect = Defect::new(DefectKind::Invalid, loc, invalid.what, self.origin);
                self.defects.push(Defect { fix: invalid.fix, lost, ..defect });
            }
        }
    }

    /// A shell line that stands under this key of the handler.
    pub fn line(&self, written: Written, key: &str, text: String) -> Handler {
        Handler::Command(File::embedded(text, self.file.loc(written.span_of(key))))
    }

    /// The hook for a handler, with its places, its matcher, and a `timeout` in the host's unit.
    pub fn hook(&self, written: Written, handler: Handler) -> Hook {
        let (node, event) = (written.handler, written.event);
        let loc = self.file.loc(label(node).map_or(node.span, |(_, span)| span));
        let hook = Hook::new(event, handler, self.origin.clone(), loc);
        let stated = node.get("timeoutSec").filter(|_| event.host == Host::Copilot).or(node.get("timeout"));
        let stated = stated.and_then(|value| value.as_number().or_else(|| value.as_str()?.parse().ok()));
        let unit = if event.host.facts().milliseconds { 1000.0 } else { 1.0 };
        let timeout = stated.filter(|timeout| *timeout > 0.0).map_or(hook.timeout, |timeout| timeout / unit);
        Hook {
            matcher: Arc::new(Matcher::new(written.matcher().and_then(Node::as_str).unwrap_or(""), event)),
            matcher_loc: written.matcher().map(|matcher| self.file.loc(matcher.span)),
            event_loc: self.file.loc(written.key.key_span),
            timeout: timeout.min(event.longest.unwrap_or(timeout)),
            starts_in: Some(self.dir.clone()),
            group: written.group.map_or(hook.group.clone(), |group| Object::new(self.file, group.clone())),
            fields: Object::new(self.file, node.clone()),
            ..hook
        }
    }
}

/// A handler's own `env`.
pub(super) fn variables(handler: &Node) -> Vec<(String, String)> {
    let entries = handler.get("env").map_or(&[][..], Node::entries);
    entries.iter().filter_map(|entry| Some((entry.key.clone(), entry.value.as_str()?.to_owned()))).collect()
}
