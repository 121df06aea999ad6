//! Puts places, calls and hooks into words for someone who has never seen the repository.

use std::ops::Range;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::decide::call_text;
use crate::host::{Payload, Role};
use crate::interpreter::is_hole;
use crate::probe::ledger::telling_content;
use crate::probe::{MARKER, Witness, baseline};
use crate::replay::moved;
use crate::rules::Project;
use crate::settings::{Handler, Hook, SiteKind};
use crate::source::Place;
use crate::source::{Loc, paths, secrets};

const CALL_CHARS: usize = 120;
const TEXT_CHARS: usize = 600;
const MESSAGE_CHARS: usize = 4000;
/// These stand for the auditor's folders in a call. A guard may treat `~` or a relative path otherwise.
const ANY_HOME: &str = "/home/user";
const ANY_ROOT: &str = "/project";
/// The session of every call that is tried.
const SESSION: &str = "00000000-0000-0000-0000-000000000000";
/// In a command this short, the name of a script is that of the script it runs.
const SIMPLE_WORDS: usize = 6;

/// Gives a line of source that is safe to show, and the bytes of it that a place covers.
pub type Excerpter = fn(&Loc) -> Option<(String, Range<usize>)>;

/// Words about a place. Backticks mark code, here as in all the audit's text.
#[derive(Clone, PartialEq, Serialize)]
pub struct Note {
    #[serde(flatten)]
    pub place: Place,
    pub text: String,
}

/// A note with its line of source.
#[derive(Clone, Serialize)]
pub struct Quote {
    #[serde(flatten)]
    pub note: Note,
    pub source: String,
    #[serde(skip)]
    pub mark: Range<usize>,
}

pub struct Excerpts<'a> {
    pub root: &'a Path,
    pub excerpt: Excerpter,
    /// Neither is shown: the folder that stands for the user's home, then the auditor's own.
    pub homes: Vec<String>,
}

/// A folder as it starts a path on Windows.
fn backward(folder: &str) -> String {
    format!("{folder}/").replace('/', "\\")
}

impl Excerpts<'_> {
    pub fn path(&self, path: &Path) -> String {
        self.homeless(paths::relative(path, self.root))
    }

    fn homeless(&self, text: String) -> String {
        let text = self.homes.iter().fold(text, |text, home| moved(&text, home, "~"));
        secrets::mask_in(self.root, &text).into_owned()
    }

    /// With anyone's home for the auditor's, also as Windows spells it.
    fn neutral(&self, text: &str) -> String {
        let text = self.homes.iter().filter(|home| home.len() > 1).fold(text.to_owned(), |text, home| {
            moved(&text, home, ANY_HOME).replace(&backward(home), &backward(ANY_HOME))
        });
        secrets::mask_in(self.root, &text).into_owned()
    }

    pub fn witness(&self, payload: &Value) -> Value {
        with_strings(payload.clone(), &|text| self.neutral(&text))
    }

    /// Without this repository's secrets.
    pub fn masked(&self, value: Value) -> Value {
        with_strings(value, &|text| secrets::mask_in(self.root, &text).into_owned())
    }

    pub fn place(&self, loc: &Loc) -> Place {
        Place { path: self.path(loc.path()), line: loc.line() as u64 }
    }

    /// On one line, with paths from the root and `…` where any text would do.
    pub fn text(&self, text: &str) -> String {
        clip(&self.message(text), TEXT_CHARS)
    }

    /// The same for what a guard says, which a reader needs whole.
    pub fn message(&self, text: &str) -> String {
        clip(&one_line(&self.exact(text, None)), MESSAGE_CHARS)
    }

    /// With its spaces as they are. Paths in the repository start at `root_as`, or else become relative.
    fn exact(&self, text: &str, root_as: Option<&str>) -> String {
        let root = paths::text(self.root);
        let inside = self.homes.iter().filter(|home| home.starts_with(&format!("{root}/")));
        let text = inside.fold(text.to_owned(), |text, home| moved(&text, home, ANY_HOME));
        let text = if root.len() > 1 { text.replace(&backward(&root), &backward(ANY_ROOT)) } else { text };
        let text = match root_as {
            Some(other) => moved(&text, &root, other),
            None => moved(&text.replace(&format!("{root}/"), ""), &root, "."),
        };
        let text = self.neutral(&text).replace(is_hole, "…").replace(SESSION, "<session id>");
        baseline::elided(&text)
    }

    /// Keeps the lines. One that follows a colon is code, and is indented and otherwise left as it is.
    pub fn lines(&self, text: &str) -> String {
        let earlier = std::iter::once("").chain(text.lines());
        let shown = |(earlier, line): (&str, &str)| match earlier.ends_with(':') || line.starts_with(' ') {
            true => self.neutral(&format!(" {line}")),
            false => self.message(line),
        };
        earlier.zip(text.lines()).map(shown).collect::<Vec<_>>().join("\n")
    }

    pub fn note(&self, loc: &Loc, text: &str) -> Note {
        Note { place: self.place(loc), text: self.text(text) }
    }

    pub fn quote(&self, loc: &Loc, text: &str) -> Quote {
        let (source, mark) = (self.excerpt)(loc).unwrap_or_default();
        let shown = |end: usize| self.homeless(source.get(..end).unwrap_or("").to_owned());
        let mark = shown(mark.start).len()..shown(mark.end).len();
        Quote { note: self.note(loc, text), source: shown(source.len()), mark }
    }

    /// Scanned text in backticks. Its own would end the span.
    pub fn code(&self, text: &str) -> String {
        let shown = self.exact(text, None).replace('\n', "\\n").replace('\t', "\\t");
        format!("`{}`", clip(&shown, CALL_CHARS).replace('`', "ˋ"))
    }

    /// A call in backticks, or in words when it stands for any call.
    pub fn call(&self, payload: &Value) -> String {
        self.particular(payload).unwrap_or_else(|| any(payload))
    }

    /// A call that a guard refuses. One that differs from the rest by its content says so.
    pub fn refused(&self, witness: &Witness) -> String {
        let payload = witness.payload.value();
        self.particular(payload).unwrap_or_else(|| match &witness.trigger {
            Some((_, pattern)) => format!("{} that matches {}", any(payload), self.code(&pattern.source)),
            None => any(payload),
        })
    }

    /// `None` when nothing sets the call apart from others of its tool or event.
    pub fn particular(&self, payload: &Value) -> Option<String> {
        let (whole, call) = (call_text(payload), Payload::recognise(payload));
        if let Some(path) = call.as_ref().and_then(|call| self.further_path(call)) {
            let text = call.as_ref().and_then(telling_content);
            let text = text.map_or(String::new(), |(with, text)| format!(" {with} {}", self.code(text)));
            return Some(format!("{} on {path}{text}", self.code(&whole)));
        }
        let argument = whole.split_once('(')?.1.strip_suffix(')')?;
        let shown = self.text(argument);
        let is_blank = !shown.trim_end_matches(".ipynb").chars().any(char::is_alphanumeric)
            || shown == "https://….example/…"
            || argument.starts_with("{\"") && shown.contains('…');
        if call.as_ref().is_some_and(|call| call.event.is("UserPromptSubmit")) {
            return (!is_blank).then(|| format!("the prompt {}", self.code(argument)));
        }
        if let Some((with, text)) = call.as_ref().and_then(telling_content) {
            let call = if is_blank { any(payload) } else { self.code(&whole) };
            return Some(format!("{call} {with} {}", self.code(text)));
        }
        let is_command = call.and_then(|call| call.builtin()).is_some_and(|tool| tool.is("Bash"));
        (!is_blank).then(|| {
            self.code(&if is_command { self.exact(argument, Some(ANY_ROOT)) } else { whole.clone() })
        })
    }

    /// The file that a call is about, where that is not its main field: `Grep` has its pattern there.
    pub fn further_path(&self, call: &Payload) -> Option<String> {
        let whole = call_text(call.value());
        let fields = call.fields().into_iter().filter(|field| field.role == Role::Path);
        let paths = fields
            .map(|field| field.value)
            .filter(|path| Some(*path) != call.subject() && !whole.contains(path));
        let is_own = call.event.is("PreToolUse") || !call.event.is_tool();
        paths.map(|path| self.code(path)).find(|path| is_own && path.contains(char::is_alphanumeric))
    }

    /// Its script's file name, with the words that tell it from others behind the same script.
    pub fn name(&self, project: &Project, hook: &Hook) -> String {
        let name = self.script_name(project, hook);
        let words = |hook: &Hook| -> Vec<String> {
            let label = self.message(&hook.label());
            let words =
                label.split([' ', '"', '\'', ';']).filter(|word| word.contains(char::is_alphanumeric));
            words.map(|word| word.rsplit('/').next().unwrap_or(word).to_owned()).collect()
        };
        let label = hook.label();
        let is_namesake = |other: &&Hook| other.label() != label && self.script_name(project, other) == name;
        let others: Vec<Vec<String>> = project.settings.hooks.iter().filter(is_namesake).map(words).collect();
        let mut own = if others.is_empty() { Vec::new() } else { words(hook) };
        if hook.imported && !others.is_empty() {
            return format!("{name} of Claude Code, as {} runs it", hook.host());
        }
        own.retain(|word| !others.iter().all(|other| other.contains(word)));
        if own.is_empty() { name } else { format!("{name} {}", clip(&own.join(" "), 60)) }
    }

    /// Its script's file name, or else the start of what it runs.
    fn script_name(&self, project: &Project, hook: &Hook) -> String {
        let label = self.message(&hook.label());
        let words = label.split([' ', '"', '\'', ';']).map(|word| word.rsplit('/').next().unwrap_or(word));
        let is_script = |word: &&str| {
            ["sh", "py", "js", "mjs", "cjs", "ts", "ps1"].contains(&paths::extension(Path::new(word)))
        };
        // A launcher comes first, and the script that it is given does the work.
        let scripts = project.scripts_of(hook);
        let is_simple = hook.handler.kind() == "command" && label.split(' ').count() <= SIMPLE_WORDS;
        let is_run = |word: &&str| is_simple || scripts.iter().any(|path| paths::name(path) == *word);
        let written = words.rev().filter(is_script).find(is_run);
        let loaded = || Some(paths::name(scripts.first()?).to_owned());
        match (written.map(str::to_owned).or_else(loaded), &hook.handler) {
            (Some(script), _) => clip(&script, 60),
            (None, Handler::Prompt(_) | Handler::Agent(_)) => format!("model: {}", clip(&label, 32)),
            (None, _) => clip(&label, 40),
        }
    }

    /// Where a set of hooks is in force, unless that is Claude Code at the repository's root.
    pub fn setting(&self, project: &Project) -> Option<String> {
        let host =
            Some(project.settings.host).filter(|host| !host.is_claude()).map(|host| format!("on {host}"));
        host.into_iter().chain(self.folder(project)).reduce(|host, folder| format!("{host}, {folder}"))
    }

    pub fn folder(&self, project: &Project) -> Option<String> {
        match (project.launch, &project.settings.site) {
            (Some(launch), _) => {
                let Place { path, line } = self.place(&launch.loc);
                Some(format!("in the agent that {} starts", self.code(&format!("{path}:{line}"))))
            }
            (_, Some(site)) if site.kind == SiteKind::Plugin && site.path == self.root => {
                Some("where this plugin is installed".into())
            }
            (_, Some(site)) => {
                Some(format!("where the plugin {} is installed", self.code(&self.path(&site.path))))
            }
            _ if project.dir == self.root => None,
            _ => Some(format!("when the agent starts in {}", self.code(&self.path(project.dir)))),
        }
    }
}

fn with_strings(value: Value, change: &dyn Fn(String) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.into_iter().map(|item| with_strings(item, change)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, field)| (key, with_strings(field, change))).collect()
        }
        other => other,
    }
}

/// Runs of spaces stay only in code, where they may decide what a guard does.
fn one_line(text: &str) -> String {
    let (mut line, mut ticks, mut in_code) = (String::new(), text.matches('`').count(), false);
    for c in text.trim().chars() {
        if c == '`' {
            ticks -= 1;
            in_code = !in_code && ticks > 0;
        }
        match c {
            ' ' if in_code => line.push(c),
            _ if c.is_whitespace() => line.extend((!line.ends_with(' ')).then_some(' ')),
            _ => line.push(c),
        }
    }
    line
}

/// About `most` characters. It ends at a space, if one is near.
pub fn clip(text: &str, most: usize) -> String {
    let Some((end, next)) = text.char_indices().nth(most) else { return text.to_owned() };
    match text[..end + next.len_utf8()].rfind(' ').filter(|space| *space > end / 2) {
        Some(space) => format!("{} …", text[..space].trim_end()),
        None => format!("{}…", &text[..end]),
    }
}

/// Words for every call of this one's tool or event.
pub fn any(payload: &Value) -> String {
    let call = Payload::recognise(payload);
    let event = call.as_ref().map_or("", |call| call.event.common_name());
    match (call.as_ref().and_then(Payload::tool), event) {
        (Some(tool), _) => match tool.split_once(MARKER) {
            Some((start, _)) => format!("any `{start}…` call"),
            None => format!("any `{tool}` call"),
        },
        (None, "Stop") => "the agent's attempt to finish".into(),
        (None, "SubagentStop") => "a subagent's attempt to finish".into(),
        (None, "UserPromptSubmit") => "any prompt".into(),
        (None, _) => format!("any `{event}` event"),
    }
}

/// Each hook once, though several projects may share its layer.
pub fn hooks<'p>(projects: &[&'p Project<'p>]) -> Vec<(&'p Project<'p>, &'p Hook)> {
    let mut seen = std::collections::BTreeSet::new();
    let all =
        projects.iter().flat_map(|project| project.settings.hooks.iter().map(move |hook| (*project, hook)));
    all.filter(|(_, hook)| seen.insert((&hook.loc, &hook.event.name, hook.host()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Event;

    #[test]
    fn a_made_up_call_reads_as_any_call() {
        let excerpts = Excerpts { root: Path::new("/p"), excerpt: |_| None, homes: Vec::new() };
        for tool in ["Bash", "Write", "NotebookEdit", "WebFetch"] {
            let payload = baseline::call(Event::pre_tool_use(), tool, excerpts.root);
            assert_eq!(excerpts.call(payload.value()), format!("any `{tool}` call"));
        }
        let call = |command| excerpts.call(Payload::bash(command, excerpts.root).value());
        assert_eq!(call("rm -rf some-Target"), "`rm -rf …`");
        assert_eq!(call("cat /p/some-notes-of-mine"), "`cat /project/some-notes-of-mine`");
    }

    #[test]
    fn a_call_keeps_what_a_guard_may_turn_on() {
        let excerpts = Excerpts { root: Path::new("/p"), excerpt: |_| None, homes: vec!["/u/ann".into()] };
        let call = |command| excerpts.call(Payload::bash(command, excerpts.root).value());
        assert_eq!(excerpts.text(&format!("a\n  {}", call("rm  -r /u/ann"))), "a `rm  -r /home/user`");
        assert_eq!(excerpts.code(r"Write(\u\ann\.bashrc)"), r"`Write(\home\user\.bashrc)`");
        let session = Payload::bash("ls", excerpts.root).text("session_id").map(|id| excerpts.text(id));
        assert_eq!(session.as_deref(), Some("<session id>"));
        assert_eq!(clip("jq select startswith", 14), "jq select …");
    }
}
