//! Which setting sources an Agent SDK loads by default, which changed between its releases.

use std::path::Path;

use super::{Choice, Starter};
use crate::source::{Loc, Span, Tree};

type Version = [u32; 3];

const LATEST: Version = [u32::MAX; 3];
const PYTHON_FILES: [&str; 5] = ["uv.lock", "poetry.lock", "pdm.lock", "requirements.txt", "pyproject.toml"];
const SCRIPT_FILES: [&str; 5] =
    ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "package.json"];
const PYTHON_NAME: &str = "claude-agent-sdk";
const SCRIPT_NAME: &str = "@anthropic-ai/claude-agent-sdk";

/// The releases that a lock file or manifest admits.
pub struct Admitted {
    low: Version,
    high: Version,
    pub text: String,
    pub loc: Loc,
}

impl Admitted {
    /// The nearest statement of the version, at or above the folder of `file`.
    pub fn find(tree: &Tree, file: &Path, starter: Starter) -> Option<Self> {
        let (names, package) = if starter == Starter::PythonSdk {
            (PYTHON_FILES, PYTHON_NAME)
        } else {
            (SCRIPT_FILES, SCRIPT_NAME)
        };
        let folders = || file.ancestors().skip(1).take_while(|folder| tree.covers(folder));
        let stated = |path: std::path::PathBuf| {
            let file = tree.read(&path).ok()?;
            let spellings = [package.to_owned(), package.replace('-', "_")];
            let mut mentions = spellings.iter().flat_map(|name| file.text.match_indices(name.as_str()));
            let is_lock = path.to_string_lossy().contains("lock");
            mentions.find_map(|(at, name)| {
                let after = &file.text[at + name.len()..];
                let (low, high, text) = if is_lock { locked(after) } else { range(after.lines().next()?) }?;
                Some(Self { low, high, text, loc: file.loc(Span::new(at, at + name.len())) })
            })
        };
        folders().find_map(|folder| names.iter().find_map(|name| stated(folder.join(name))))
    }

    /// Whether every admitted release lies from `from` up to, but not including, `until`.
    fn within(&self, from: Version, until: Version) -> bool {
        from <= self.low && (self.high < until || until == LATEST)
    }
}

/// The scopes that a launch loads, given what it asks for.
pub fn sources(
    asked: Choice<Vec<String>>,
    admitted: Option<&Admitted>,
    starter: Starter,
) -> Choice<Vec<String>> {
    let loads_all_from = if starter == Starter::PythonSdk { [0, 1, 53] } else { [0, 2, 89] };
    match (&asked, admitted) {
        (Choice::Omitted, Some(admitted)) if admitted.within([0, 1, 0], loads_all_from) => {
            Choice::Given(Vec::new(), admitted.loc.clone())
        }
        (Choice::Omitted, Some(admitted)) if admitted.within(loads_all_from, LATEST) => Choice::Omitted,
        (Choice::Omitted, _) => Choice::Unknown,
        // These releases took an empty list for none given.
        (Choice::Given(none, _), Some(admitted))
            if none.is_empty()
                && starter == Starter::PythonSdk
                && admitted.within([0, 1, 53], [0, 1, 60]) =>
        {
            Choice::Omitted
        }
        _ => asked,
    }
}

fn leading(text: &str) -> Option<(Version, &str)> {
    let written =
        text.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next()?.trim_end_matches('.');
    let mut parts = written.split('.').map(|part| part.parse().ok());
    Some(([parts.next()??, parts.next()??, parts.next().flatten().unwrap_or(0)], written))
}

/// `name@1.2.3`, or a `version` key on the next line.
fn locked(after: &str) -> Option<(Version, Version, String)> {
    let next = || {
        after
            .lines()
            .nth(1)?
            .trim_start_matches([' ', '"'])
            .strip_prefix("version")
            .map(|rest| rest.trim_start_matches([' ', '"', ':', '=']))
    };
    let is_whole_name = after.starts_with(['"', '@', '\'']);
    let (version, written) =
        after.strip_prefix('@').and_then(leading).or_else(|| leading(next().filter(|_| is_whole_name)?))?;
    Some((version, version, written.to_owned()))
}

fn range(line: &str) -> Option<(Version, Version, String)> {
    let written = line
        .trim_start_matches([' ', '"', ':'])
        .strip_prefix("= ")
        .unwrap_or(line)
        .trim_start_matches([' ', '"', ':']);
    let written = written.split(['"', ';', '#']).next()?.trim();
    let (mut low, mut high) = ([0; 3], LATEST);
    for clause in written.split([',', ' ']).filter(|clause| !clause.is_empty()) {
        let operator = &clause[..clause.find(|letter: char| letter.is_ascii_digit())?];
        let (version, _) = leading(&clause[operator.len()..])?;
        match operator {
            "" | "==" if !clause.ends_with(['*', 'x']) => (low, high) = (version, version),
            "" | "==" | "^" | "~" | "~=" => (low, high) = (version, [version[0], version[1], u32::MAX]),
            ">=" | ">" => low = version,
            "<" | "<=" => high = version,
            _ => return None,
        }
    }
    (!written.is_empty()).then(|| (low, high, written.trim_start_matches('=').to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pins_ranges_and_locks_are_read() {
        assert_eq!(range("==0.1.48 # pinned").unwrap().1, [0, 1, 48]);
        assert_eq!(range("\": \"^0.1.28\",").unwrap().1, [0, 1, u32::MAX]);
        assert_eq!(range(" = \"^0.1.39\"").unwrap().0, [0, 1, 39]);
        assert_eq!(range(">=0.1.0,<0.2.0\",").unwrap().1, [0, 2, 0]);
        assert_eq!(locked("\"\nversion = \"0.1.39\"").unwrap().0, [0, 1, 39]);
        assert_eq!(locked("\": {\n  \"version\": \"0.2.90\",").unwrap().0, [0, 2, 90]);
        assert!(locked("\": \"^0.1.0\",\n \"zod\": \"3.0.0\"").is_none());
    }
}
