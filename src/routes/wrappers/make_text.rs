//! Make's variables and functions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::unit::{Vars, lookup};
use crate::routes::line::{is_known, unknown};
use crate::source::limits;

/// References in one expansion.
const REFERENCES: usize = 2_000;

pub enum Variable {
    Plain(String),
    /// Expanded each time it is used.
    Deferred(String),
}

#[derive(Default)]
pub struct Variables {
    pub values: FxHashMap<String, Variable>,
    /// Those set with `override`, which the command line cannot change.
    pub fixed: FxHashSet<String>,
    /// The variables that tell an agent from a pipeline.
    pub caller: Vars,
}

/// What an expansion has read and done, beyond giving text.
#[derive(Default)]
pub struct Traces {
    /// It read a variable that the command line could set, or something that is not known.
    pub open: bool,
    /// It read a variable that the command line has set.
    pub given: bool,
    /// It read a variable that tells an agent from a pipeline.
    pub caller: bool,
    /// It chose by `$(if)`, `$(and)` or `$(or)`.
    pub chose: bool,
    /// It met `$(error)`.
    pub error: bool,
    /// The texts that it gave to `$(eval)`.
    pub evals: Vec<String>,
}

/// `text` round the first of `marks` that is outside every `$( )`.
pub fn split_outside<'t>(text: &'t str, marks: &[char]) -> Option<(&'t str, &'t str)> {
    let mut depth = 0_usize;
    for (at, c) in text.char_indices() {
        match c {
            _ if depth == 0 && marks.contains(&c) => return text.get(..at).zip(text.get(at + 1..)),
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

pub struct Scope<'m> {
    variables: &'m Variables,
    /// These win over the file's own, and the first of a name counts.
    given: Vars,
    depth: usize,
    references: usize,
    pub traces: Traces,
}

impl<'m> Scope<'m> {
    pub fn new(variables: &'m Variables, given: &Vars) -> Self {
        Self { variables, given: given.clone(), depth: 0, references: 0, traces: Traces::default() }
    }

    pub fn expand(&mut self, text: &str) -> String {
        let (mut done, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            done.push_str(before);
            let mut chars = after.chars();
            let (first, tail) = (chars.next(), chars.as_str());
            let (inner, next) = match first {
                Some('(') => split_outside(tail, &[')']).unwrap_or((tail, "")),
                Some('{') => split_outside(tail, &['}']).unwrap_or((tail, "")),
                _ => (after.get(..after.len() - tail.len()).unwrap_or(""), tail),
            };
            rest = next;
            self.references += 1;
            if self.depth > limits::INCLUDE_DEPTH
                || self.references > REFERENCES
                || done.len() > limits::PATTERN_BYTES
            {
                return unknown("TEXT");
            }
            self.depth += 1;
            done += &if first == Some('$') { "$".into() } else { self.reference(inner) };
            self.depth -= 1;
        }
        done + rest
    }

    fn reference(&mut self, inner: &str) -> String {
        if let Some((name, arguments)) = split_outside(inner, &[' ', '\t']) {
            return self.function(name, arguments.trim_start());
        }
        let name = self.expand(inner);
        match name.split_once(':').and_then(|(name, change)| Some((name, change.split_once('=')?))) {
            Some((name, (from, to))) => {
                let all = if from.contains('%') { "" } else { "%" };
                each(&self.variable(name), |word| {
                    substitute(&format!("{all}{from}"), &format!("{all}{to}"), word)
                })
            }
            None => self.variable(&name),
        }
    }

    fn variable(&mut self, name: &str) -> String {
        if let Some(text) = lookup(&self.given, name).filter(|_| !self.variables.fixed.contains(name)) {
            self.traces.given = true;
            return text.clone();
        }
        let own = self.variables.values.get(name);
        if let Some(text) =
            lookup(&self.variables.caller, name).filter(|text| own.is_none() || !text.is_empty())
        {
            self.traces.caller = true;
            return text.clone();
        }
        self.traces.open |= !self.variables.fixed.contains(name);
        match own {
            Some(Variable::Plain(text)) => text.clone(),
            Some(Variable::Deferred(text)) => self.expand(text),
            None => String::new(),
        }
    }

    fn with(&mut self, vars: Vars, run: impl FnOnce(&mut Self) -> String) -> String {
        let count = vars.len();
        self.given.splice(..0, vars);
        let text = run(self);
        self.given.drain(..count);
        text
    }

    fn function(&mut self, name: &str, arguments: &str) -> String {
        let (mut raw, mut rest) = (Vec::new(), arguments);
        while let Some((first, others)) = split_outside(rest, &[',']) {
            raw.push(first);
            rest = others;
        }
        raw.push(rest);
        match (name, raw.as_slice()) {
            // The shell that runs the recipe can follow it from here.
            ("shell", _) => {
                self.traces.open = true;
                format!("$({})", self.expand(arguments))
            }
            ("info" | "warning", _) => String::new(),
            ("error", _) => {
                self.traces.error = true;
                String::new()
            }
            ("eval", _) => {
                let text = self.expand(arguments);
                self.traces.evals.push(text);
                String::new()
            }
            // These expand only what they choose.
            ("if", [test, yes, no @ ..]) => {
                self.traces.chose = true;
                let holds = !self.expand(test).trim().is_empty();
                self.expand(&if holds { (*yes).to_owned() } else { no.join(",") })
            }
            ("and" | "or", _) => {
                self.traces.chose = true;
                let mut last = String::new();
                for text in &raw {
                    last = self.expand(text).trim().to_owned();
                    if last.is_empty() == (name == "and") {
                        break;
                    }
                }
                last
            }
            ("foreach", [name, list, body]) => {
                let list = self.expand(list);
                each(&list, |word| {
                    self.with(vec![(name.trim().into(), word.into())], |scope| scope.expand(body))
                })
            }
            ("call", [name, given @ ..]) => {
                let vars = given
                    .iter()
                    .zip(1..)
                    .map(|(text, place): (_, u32)| (place.to_string(), self.expand(text)))
                    .collect();
                let name = self.expand(name);
                self.with(vars, |scope| scope.variable(name.trim()))
            }
            _ => {
                let texts: Vec<String> = raw.iter().map(|text| self.expand(text)).collect();
                let text = pure(name, &texts.iter().map(String::as_str).collect::<Vec<_>>());
                self.traces.open |= text.is_none() || name == "wildcard";
                text.unwrap_or_else(|| unknown(name))
            }
        }
    }
}

fn each(list: &str, change: impl FnMut(&str) -> String) -> String {
    list.split_whitespace().take(limits::NESTING).map(change).collect::<Vec<_>>().join(" ")
}

fn substitute(from: &str, to: &str, word: &str) -> String {
    let stem = from.split_once('%').and_then(|(start, end)| word.strip_prefix(start)?.strip_suffix(end));
    stem.map_or_else(|| word.into(), |stem| to.replacen('%', stem, 1))
}

fn pure(name: &str, arguments: &[&str]) -> Option<String> {
    let fits = |pattern: &str, word: &str| match pattern.split_once('%') {
        Some((start, end)) => word.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == word,
    };
    Some(match (name, arguments) {
        ("filter" | "filter-out", [patterns, list]) if is_known(list) && !list.contains("$(") => {
            let kept = |word: &&str| {
                patterns.split_whitespace().any(|pattern| fits(pattern, word)) == (name == "filter")
            };
            list.split_whitespace().filter(kept).collect::<Vec<_>>().join(" ")
        }
        ("strip" | "abspath" | "realpath" | "sort" | "wildcard", [text]) => text.trim().into(),
        ("firstword", [list]) => list.split_whitespace().next().unwrap_or("").into(),
        ("lastword", [list]) => list.split_whitespace().next_back().unwrap_or("").into(),
        ("dir", [list]) => {
            each(list, |path| format!("{}/", path.rsplit_once('/').map_or(".", |(folder, _)| folder)))
        }
        ("notdir", [list]) => each(list, |path| path.rsplit('/').next().unwrap_or("").into()),
        ("addprefix", [start, list]) => each(list, |word| format!("{start}{word}")),
        ("addsuffix", [end, list]) => each(list, |word| format!("{word}{end}")),
        ("subst", [from, to, text]) if !from.is_empty() => text.replacen(from, to, limits::NESTING),
        ("patsubst", [from, to, list]) => each(list, |word| substitute(from, to, word)),
        _ => return None,
    })
}
