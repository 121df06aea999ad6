//! What every section of a policy file is made of: texts with their places, paths and globs.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use jiff::civil::Date;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::{Deserializer, Error as _};
use toml::Spanned;

use super::Error;
use crate::source::{File, Loc, Span, paths};

/// A string, and where it is written.
#[derive(Clone, Debug)]
pub struct Stated {
    pub text: String,
    pub loc: Loc,
}

/// A pattern for paths below one folder. It also takes everything inside a folder that it matches.
#[derive(Clone, Debug)]
pub struct Glob {
    pub text: String,
    pub loc: Loc,
    base: PathBuf,
    set: GlobSet,
}

impl Glob {
    /// `path` is absolute.
    pub fn matches(&self, path: &Path) -> bool {
        path.strip_prefix(&self.base).is_ok_and(|rest| self.set.is_match(paths::text(rest)))
    }
}

/// A value with its place in the file.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct At<T>(Spanned<T>);

impl<T> std::ops::Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get_ref()
    }
}

impl<T: JsonSchema> JsonSchema for At<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

/// A string that is not blank.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("minLength" = 1))]
pub(super) struct Filled(pub String);

impl TryFrom<String> for Filled {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() { Err("this must be a string that is not empty") } else { Ok(Self(text)) }
    }
}

pub(super) type Text = At<Filled>;

impl Text {
    pub fn text(&self) -> String {
        self.0.get_ref().0.clone()
    }
}

/// A date, bare or in quotes.
pub(super) struct Day(pub Date);

impl<'de> Deserialize<'de> for Day {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let date = match toml::Value::deserialize(deserializer)? {
            toml::Value::Datetime(date) => date.to_string().parse().ok(),
            other => other.as_str().and_then(|text| text.parse().ok()),
        };
        date.map(Self).ok_or_else(|| D::Error::custom("this must be a date, such as 2030-06-30"))
    }
}

impl JsonSchema for Day {
    fn schema_name() -> Cow<'static, str> {
        "Day".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date"})
    }
}

/// The file that is being read, where its relative paths start, and the folder that they may not leave.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub file: &'a Arc<File>,
    pub dir: &'a Path,
    pub root: &'a Path,
}

/// A table as it is written, which becomes an entry once its values are checked and placed.
pub(super) trait Written {
    type Entry;

    /// `header` is the place of the table itself.
    fn resolve(&self, cx: Context, header: Loc) -> Result<Self::Entry, Error>;
}

impl Context<'_> {
    pub fn place(self, span: Range<usize>) -> Loc {
        self.file.loc(Span::new(span.start, span.end))
    }

    pub fn loc<T>(self, value: &At<T>) -> Loc {
        self.place(value.0.span())
    }

    pub fn stated(self, written: &Text) -> Stated {
        Stated { text: written.text(), loc: self.loc(written) }
    }

    pub fn all_stated(self, written: &[Text]) -> Vec<Stated> {
        written.iter().map(|text| self.stated(text)).collect()
    }

    pub fn entries<W: Written>(self, tables: &[At<W>]) -> Result<Vec<W::Entry>, Error> {
        tables.iter().map(|table| table.resolve(self, self.loc(table))).collect()
    }

    pub fn path(self, written: &Text) -> Result<PathBuf, Error> {
        self.inside(&self.stated(written))
    }

    pub fn inside(self, written: &Stated) -> Result<PathBuf, Error> {
        let text = written.text.replace('\\', "/");
        let path = paths::join(self.dir, &text);
        let rooted = text.starts_with(['/', '~']) || text.get(1..3) == Some(":/");
        if rooted || !path.starts_with(self.root) {
            let message =
                format!("`{}` must be a relative path that stays inside the repository", written.text);
            return Err(Error::new(&written.loc, message));
        }
        Ok(path)
    }

    pub fn optional_path(self, written: &Option<Text>) -> Result<Option<PathBuf>, Error> {
        written.as_ref().map(|path| self.path(path)).transpose()
    }

    /// As in `.gitignore`: a pattern with no slash before its end matches at any depth.
    pub fn glob(self, written: &Text) -> Result<Glob, Error> {
        let Stated { text, loc } = self.stated(written);
        let pattern = text.trim_end_matches('/');
        if pattern.split('/').any(|part| part == "..") {
            return Err(Error::new(&loc, format!("`{pattern}` must stay inside the repository")));
        }
        let anywhere = if pattern.contains('/') { "" } else { "**/" };
        let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
        let invalid = |error: globset::Error| Error::new(&loc, format!("not a valid glob: {}", error.kind()));
        let mut set = GlobSetBuilder::new();
        for below in ["", "/**"] {
            let glob =
                GlobBuilder::new(&format!("{anywhere}{pattern}{below}")).literal_separator(true).build();
            set.add(glob.map_err(invalid)?);
        }
        let set = set.build().map_err(invalid)?;
        Ok(Glob { text, loc, base: self.dir.to_owned(), set })
    }

    pub fn optional_glob(self, written: &Option<Text>) -> Result<Option<Glob>, Error> {
        written.as_ref().map(|glob| self.glob(glob)).transpose()
    }

    pub fn globs(self, written: &[Text]) -> Result<Vec<Glob>, Error> {
        written.iter().map(|glob| self.glob(glob)).collect()
    }
}

pub(super) fn lacks(header: &Loc, what: &str) -> Error {
    Error::new(header, format!("this entry needs {what}"))
}

/// "did you mean ...?", when one of `known` is near.
pub(super) fn suggest(word: &str, known: &[&str]) -> Option<String> {
    let word = word.to_lowercase();
    let scored = known.iter().map(|other| (strsim::jaro_winkler(&word, other), other));
    let (score, nearest) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.8).then(|| format!("did you mean `{nearest}`?"))
}
