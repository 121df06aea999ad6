//! Checks a configuration value against a table of shapes. `rules/host/README.md` describes the table.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::source::Span;
use crate::syntax::data::{Data, Node};

/// A value that the validator rejects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid {
    pub span: Span,
    /// A clause: "`timeout` is a string, not a number above 0".
    pub what: String,
    /// A sentence that says how to mend it.
    pub fix: String,
}

impl Invalid {
    pub fn new(span: Span, what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { span, what: what.into(), fix: fix.into() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Null,
    Boolean,
    Number,
    String,
    List,
    Object,
}

/// What a string has to look like.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Form {
    Filled,
    Url,
    Name,
    Path,
    MarkdownPath,
    PathOrUrl,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Shape {
    takes: Vec<Kind>,
    words: Vec<String>,
    form: Option<Form>,
    forgives: Vec<Kind>,
    needs: Vec<String>,
    whole: bool,
    above: Option<f64>,
    least: Option<f64>,
    most: Option<f64>,
}

/// An object, with the shape of each dotted path below it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Schema {
    pub needs: Vec<String>,
    pub keys: BTreeMap<String, Shape>,
}

impl Schema {
    /// Every value below `root` that does not fit, in the order written.
    pub fn faults(&self, root: &Node) -> Vec<Invalid> {
        let mut faults = Vec::new();
        self.below(root, "", "", &mut faults);
        faults.sort_by_key(|fault| fault.span);
        faults
    }

    pub fn missing(&self, root: &Node) -> Option<&str> {
        self.needs.iter().map(String::as_str).find(|field| root.get(field).is_none())
    }

    /// The keys of the object itself.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.keys.keys().map(String::as_str).filter(|key| !key.contains('.'))
    }

    /// `path` is the table's spelling of the place, and `written` the file's.
    fn below(&self, node: &Node, path: &str, written: &str, faults: &mut Vec<Invalid>) {
        let join =
            |above: &str, key: &str| if above.is_empty() { key.into() } else { format!("{above}.{key}") };
        let shape = |key: &str| self.keys.get_key_value(&join(path, key));
        for entry in node.members() {
            let named = (!entry.key.contains('.')).then(|| shape(&entry.key)).flatten();
            if let Some((path, shape)) = named.or_else(|| shape("*")) {
                let written = join(written, &entry.key);
                match shape.check(&format!("`{written}`"), &entry.value) {
                    Some(fault) => faults.push(fault),
                    None => self.below(&entry.value, path, &written, faults),
                }
            }
        }
        let Some((path, shape)) = node.is_list().then(|| shape("[]")).flatten() else { return };
        for item in node.items() {
            match shape.check(&format!("an item of `{written}`"), item) {
                Some(fault) => faults.push(fault),
                None => self.below(item, path, written, faults),
            }
        }
    }
}

impl Shape {
    pub fn one_of(words: impl IntoIterator<Item = String>) -> Self {
        Self { words: words.into_iter().collect(), ..Self::default() }
    }

    /// `name` is the value's place in a sentence.
    pub fn check(&self, name: &str, node: &Node) -> Option<Invalid> {
        let kind = Kind::of(node);
        let is_word = self.words.iter().any(|word| node.as_str() == Some(word));
        if is_word || self.forgives.contains(&kind) || (self.takes.is_empty() && self.words.is_empty()) {
            return None;
        }
        if !self.takes.contains(&kind) || node.as_number().is_some_and(|number| !self.takes_number(number)) {
            return Some(self.mismatch(name, node));
        }
        if let Some((text, form)) = node.as_str().zip(self.form) {
            let (wanted, example) = form.lacking(text)?;
            let found = if matches!(form, Form::Url | Form::Filled) {
                "a string".into()
            } else {
                format!("`{text}`")
            };
            let fix = format!("Make it {wanted}{example}.");
            return Some(Invalid::new(node.span, format!("{name} is {found}, not {wanted}"), fix));
        }
        let missing = self.needs.iter().find(|field| node.is_map() && node.get(field).is_none())?;
        Some(Invalid::new(node.span, format!("{name} has no `{missing}`"), format!("Add `{missing}`.")))
    }

    fn takes_number(&self, number: f64) -> bool {
        (!self.whole || number.fract() == 0.0)
            && self.above.is_none_or(|bound| number > bound)
            && self.least.is_none_or(|bound| number >= bound)
            && self.most.is_none_or(|bound| number <= bound)
    }

    fn mismatch(&self, name: &str, node: &Node) -> Invalid {
        let wanted = self.wanted();
        let found = match (node.as_str(), node.as_number()) {
            (Some(word), _) if self.takes.is_empty() => format!("`{word}`"),
            (_, Some(number)) => number.to_string(),
            _ => node.kind().to_owned(),
        };
        let unquoted = |text: &str| {
            (self.takes.contains(&Kind::Boolean) && matches!(text, "true" | "false"))
                || (self.takes.contains(&Kind::Number) && text.parse::<f64>().is_ok())
        };
        let fix = match node.as_str() {
            _ if node.is_null() => format!("Remove {name}, or make it {wanted}."),
            Some(text) if unquoted(text) => format!("Make it {wanted}, without quotes."),
            Some(_) if self.takes == [Kind::List] => "Make it a list: put the value in `[ ]`.".into(),
            _ => format!("Make it {wanted}."),
        };
        Invalid::new(node.span, format!("{name} is {found}, not {wanted}"), fix)
    }

    fn wanted(&self) -> String {
        if self.takes.is_empty() {
            return format!("one of `{}`", self.words.join("`, `"));
        }
        let bounds = [("above", self.above), ("from", self.least), ("up to", self.most)];
        let bounds: String =
            bounds.iter().filter_map(|(word, bound)| Some(format!(" {word} {}", (*bound)?))).collect();
        let one = |kind: &Kind| match kind {
            Kind::Null => "null".to_owned(),
            Kind::Boolean => "a boolean".into(),
            Kind::Number => format!("a {}number{bounds}", if self.whole { "whole " } else { "" }),
            Kind::String => "a string".into(),
            Kind::List => "a list".into(),
            Kind::Object => "an object".into(),
        };
        self.takes.iter().map(one).collect::<Vec<_>>().join(" or ")
    }
}

impl Kind {
    fn of(node: &Node) -> Self {
        match node.data {
            Data::Null => Self::Null,
            Data::Bool(_) => Self::Boolean,
            Data::Number(_) => Self::Number,
            Data::String(_) => Self::String,
            Data::List(_) => Self::List,
            Data::Map(_) => Self::Object,
        }
    }
}

impl Form {
    /// What the text should be and is not, and an example.
    fn lacking(self, text: &str) -> Option<(&'static str, &'static str)> {
        let is_path = text.starts_with("./");
        let (fits, wanted, example) = match self {
            Self::Filled => (!text.trim().is_empty(), "one with text in it", ""),
            Self::Url => (has_scheme(text), "a full URL", ""),
            Self::Name => (
                !text.is_empty() && !text.contains([' ', '/']),
                "a name without spaces or slashes",
                ", such as `team-guards`",
            ),
            Self::Path => (is_path, "a path that starts with `./`", ""),
            Self::PathOrUrl => (is_path || has_scheme(text), "a path that starts with `./`", ""),
            Self::MarkdownPath => (
                is_path && text.ends_with(".md"),
                "a `.md` file whose path starts with `./`",
                ", or remove the key: the folder `agents/` is read without it",
            ),
        };
        (!fits).then_some((wanted, example))
    }
}

fn has_scheme(url: &str) -> bool {
    url.trim().split_once(':').is_some_and(|(scheme, rest)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
            && !rest.trim_start_matches('/').is_empty()
    })
}
