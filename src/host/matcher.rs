//! A group's `matcher`, evaluated as the host does.

use std::sync::OnceLock;

use super::{Event, Payload, Tool};
use crate::source::limits;
use crate::syntax::regex::{Dialect, Pattern};

/// How a host reads a matcher. Absent and empty ones take everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Syntax {
    /// Plain words are an exact list, and anything else is an unanchored JavaScript regex.
    #[default]
    ListOrSearch,
    /// The same with Rust's regexes, and no commas or spaces in a list.
    Rust,
    /// Always an unanchored regex.
    Search,
    /// A regex that has to fit the whole name, even `*`.
    Whole,
    ListOrWhole,
    /// One exact word.
    Word,
}

#[derive(Debug)]
pub struct Matcher {
    text: String,
    /// The tools whose aliases it is tried on.
    tools: &'static [Tool],
    syntax: Syntax,
    form: Form,
}

#[derive(Debug)]
enum Form {
    All,
    /// Exact names.
    List,
    Regex(OnceLock<Engine>),
}

#[derive(Debug)]
enum Engine {
    Host(regress::Regex),
    /// regress has no step limit, so a pattern that could keep it busy goes to an engine that has one.
    Bounded(Pattern),
    Rust(regex_lite::Regex),
    Invalid(String),
    Beyond,
}

/// How a call gets to a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    Direct,
    /// A Monitor command, shown to a Bash hook as a Bash call.
    AsBash,
}

impl Matcher {
    /// An absent matcher is "".
    pub fn new(text: &str, event: &Event) -> Self {
        let syntax = event.syntax();
        let further = match syntax {
            Syntax::ListOrSearch if !event.narrow => "-, ",
            Syntax::ListOrWhole => "-",
            _ => "",
        };
        let listed = |c: char| c.is_ascii_alphanumeric() || "_|".contains(c) || further.contains(c);
        let text =
            if matches!(syntax, Syntax::ListOrWhole | Syntax::Word) || event.host == super::Host::Gemini {
                text.trim()
            } else {
                text
            };
        let form = match (syntax, text) {
            _ if text.is_empty() || (event.matcher.is_none() && event.constant.is_none()) => Form::All,
            (Syntax::Whole, _) => Form::Regex(OnceLock::new()),
            (_, "*") | (Syntax::ListOrWhole, "**") => Form::All,
            (Syntax::Word, _) => Form::List,
            (Syntax::Search, _) => Form::Regex(OnceLock::new()),
            _ if text.chars().all(listed) => Form::List,
            _ => Form::Regex(OnceLock::new()),
        };
        let tools = if event.matches_tools() { event.tools() } else { &[] };
        Self { text: text.to_owned(), tools, syntax, form }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// It is absent, `*`, or at an event that ignores matchers.
    pub fn is_all(&self) -> bool {
        matches!(self.form, Form::All)
    }

    pub fn is_regex(&self) -> bool {
        matches!(self.form, Form::Regex(_))
    }

    /// The names of an exact list; none for any other form.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let list = if matches!(self.form, Form::List) { self.text.as_str() } else { "" };
        list.split(|c| "|,".contains(c) && self.syntax != Syntax::Word)
            .map(str::trim)
            .filter(|name| !name.is_empty())
    }

    /// Why it is not a valid regex. The host then matches nothing with it.
    pub fn error(&self) -> Option<&str> {
        match self.engine()? {
            Engine::Invalid(cause) => Some(cause),
            _ => None,
        }
    }

    /// It is a regex too costly to evaluate, and is taken to match nothing.
    pub fn is_beyond_us(&self) -> bool {
        matches!(self.engine(), Some(Engine::Beyond))
    }

    /// Whether it takes this value. A tool is also tried under its old names.
    pub fn matches(&self, value: &str) -> bool {
        let tries_aliases = !self.is_regex() || self.syntax != Syntax::ListOrWhole;
        let mut aliases = self
            .tools
            .iter()
            .filter(|tool| tries_aliases && tool.name == value)
            .flat_map(|tool| &tool.aliases);
        self.is_all() || self.takes(value) || aliases.any(|alias| self.takes(alias))
    }

    pub fn reach(&self, payload: &Payload) -> Option<Reach> {
        // Several tools may share a second name, and each answers only to its own first.
        let takes = |value: &str| match payload
            .builtin()
            .filter(|_| self.syntax == Syntax::ListOrWhole && !self.is_regex())
        {
            Some(tool) => self.is_all() || tool.names().any(|name| self.takes(name)),
            None => self.matches(value),
        };
        if payload.matched().is_none_or(takes) {
            return Some(Reach::Direct);
        }
        (payload.tool() == Some("Monitor") && self.matches("Bash") && payload.as_bash().is_some())
            .then_some(Reach::AsBash)
    }

    fn takes(&self, value: &str) -> bool {
        /// No real name is longer, and the cost of a pattern is judged for names of this length.
        const NAME_BYTES: usize = 256;
        match self.engine() {
            None => self.names().any(|name| name == value),
            Some(Engine::Host(regex)) => {
                match value.len() > NAME_BYTES && self.syntax == Syntax::Search {
                    // Cursor tries some matchers on a command's whole text.
                    true => {
                        Pattern::new(Dialect::JavaScript, self.text.as_str()).is_match(value).unwrap_or(false)
                    }
                    false => regex.find(&value[..value.floor_char_boundary(NAME_BYTES)]).is_some(),
                }
            }
            Some(Engine::Rust(regex)) => regex.is_match(value),
            Some(Engine::Bounded(regex)) => regex.is_match(value).unwrap_or(false),
            Some(Engine::Invalid(_) | Engine::Beyond) => false,
        }
    }

    fn engine(&self) -> Option<&Engine> {
        match &self.form {
            Form::Regex(engine) => Some(engine.get_or_init(|| compile(&self.text, self.syntax))),
            _ => None,
        }
    }
}

fn compile(pattern: &str, syntax: Syntax) -> Engine {
    if pattern.len() > limits::PATTERN_BYTES || pattern.matches('(').count() > limits::NESTING {
        return Engine::Beyond;
    }
    if syntax == Syntax::Rust {
        return regex_lite::Regex::new(pattern)
            .map_or_else(|error| Engine::Invalid(error.to_string()), Engine::Rust);
    }
    let whole = matches!(syntax, Syntax::Whole | Syntax::ListOrWhole) && regress::Regex::new(pattern).is_ok();
    let pattern = &if whole { format!("^(?:{pattern})$") } else { pattern.to_owned() };
    match regress::Regex::new(pattern) {
        Err(_)
            if pattern.starts_with('*') || ["(*", "|*", "**"].iter().any(|sign| pattern.contains(sign)) =>
        {
            Engine::Invalid("a `*` has nothing to repeat".into())
        }
        Err(error) => Engine::Invalid(error.to_string()),
        Ok(regex) if is_cheap(pattern) => Engine::Host(regex),
        Ok(_) => {
            let bounded = Pattern::new(Dialect::JavaScript, pattern.as_str());
            if bounded.check().is_ok() { Engine::Bounded(bounded) } else { Engine::Beyond }
        }
    }
}

/// Whether backtracking stays small on a name: no repeated group, and few choices in each branch.
fn is_cheap(pattern: &str) -> bool {
    /// Choices are counted in bits: one for an option, six for a repetition.
    const BITS: u32 = 19;
    let (mut depth, mut bits, mut previous, mut in_class) = (0u32, 0, ' ', false);
    let mut chars = pattern.chars();
    while let Some(mut c) = chars.next() {
        match c {
            '\\' => c = chars.next().map_or(c, |_| ' '),
            _ if in_class => in_class = c != ']',
            '[' => in_class = true,
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            '*' | '+' | '{' if previous == ')' => return false,
            '*' | '+' | '{' => bits += 6,
            '|' if depth == 0 => bits = 0,
            '|' => bits += 1,
            '?' if previous != '(' => bits += 1,
            _ => {}
        }
        if bits > BITS {
            return false;
        }
        previous = c;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::event;

    fn taken(matcher: &str) -> String {
        let matcher = Matcher::new(matcher, Event::pre_tool_use());
        let tools = ["Agent", "Bash", "Edit", "NotebookEdit", "TaskStop", "Write", "mcp__srv__echo"];
        tools.into_iter().filter(|tool| matcher.matches(tool)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn lists_are_exact_and_regexes_unanchored() {
        assert_eq!(taken("Edit, Write"), "Edit Write");
        assert_eq!(taken("Edit|mcp__.*"), "Edit NotebookEdit mcp__srv__echo");
        assert_eq!(taken("Task"), "Agent");
        assert_eq!(taken("Bash.*"), "Bash TaskStop");
        for dead in ["bash", "mcp__srv", "Edit | mcp__.*", "Bash(git *)", "Bash(*)|Edit", "(?i)bash", " "] {
            assert_eq!(taken(dead), "", "{dead}");
        }
    }

    #[test]
    fn a_comma_makes_a_regex_at_some_events() {
        assert!(!Matcher::new("unknown,overloaded", event("StopFailure").unwrap()).matches("unknown"));
    }

    #[test]
    fn exponential_patterns_end() {
        let matcher = Matcher::new("^(a+)+$", Event::pre_tool_use());
        assert!(matcher.matches("aaa") && !matcher.matches(&format!("{}b", "a".repeat(80))));
    }
}
