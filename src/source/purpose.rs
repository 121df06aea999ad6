//! What a file is for, as far as its path tells: the one answer to "is this a test or an example?".

use std::path::Path;

use super::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Part of what the repository is.
    Product,
    /// Tests, their data, evaluations and benchmarks.
    Test,
    /// Examples, templates and documentation.
    Example,
    /// Archived, backed up or switched off.
    Retired,
    /// Other people's code, and what a build made.
    Foreign,
}

use Purpose::*;

/// Words that give a name its purpose wherever it lies, in the singular.
const WORDS: [(Purpose, &[&str]); 4] = [
    (Test, &["test", "testdata", "testutil", "conftest", "fixture", "mock", "e2e", "eval"]),
    (Example, &["skeleton", "boilerplate"]),
    (Retired, &["archived", "deprecated", "disabled", "bak", "old"]),
    (Foreign, &["vendor", "third_party", "node_module", "generated"]),
];
/// Inside a source folder these are ordinary names.
const OUTER_WORDS: [(Purpose, &[&str]); 4] = [
    (Test, &["spec", "benche", "benchmark"]),
    (Example, &["example", "sample", "demo", "doc", "template", "scaffold"]),
    (Retired, &["archive", "backup"]),
    (Foreign, &["dist", "build", "target"]),
];
const SOURCE_FOLDERS: [&str; 4] = ["src", "pkg", "internal", "tools"];
/// Parts of a file's name that a test runner or a generator goes by.
const MARKS: [(Purpose, &[&str]); 2] = [
    (Test, &[".test.", ".spec.", "_test.", "conftest.py"]),
    (Foreign, &[".d.ts", ".min.", ".pb.", ".gen.", "_pb2"]),
];

impl Purpose {
    /// Of code at `path`, below `base`. Only a whole folder name or a runner's convention counts, since code that is
    /// wrongly set aside is never read: `test.sh` runs the tests, and `deploy-test.sh` may deploy to one.
    pub fn of(path: &Path, base: &Path) -> Self {
        let mut inside = false;
        for folder in path.strip_prefix(base).ok().and_then(Path::parent).into_iter().flatten() {
            let folder = folder.to_str().unwrap_or("");
            if let Some(purpose) = Self::of_word(folder, inside) {
                return purpose;
            }
            inside |= SOURCE_FOLDERS.contains(&folder);
        }
        let name = paths::name(path);
        if name.starts_with("test_") || name.starts_with("test-") || name == "tests.rs" {
            return Test;
        }
        MARKS
            .iter()
            .find(|(_, marks)| marks.iter().any(|mark| name.contains(mark)))
            .map_or(Product, |own| own.0)
    }

    /// Of a configuration file or a hook script, which people mark with any word of its path:
    /// `settings.example.json`, `hook-templates/`, `guard.sh.bak`.
    pub fn by_any_word(path: &Path, base: &Path) -> Self {
        let relative = path.strip_prefix(base).unwrap_or(path).to_string_lossy();
        let words = relative.split(|letter: char| !letter.is_alphanumeric());
        let mut said = words.filter_map(|word| Self::of_word(word, false));
        // `build-guard.sh` is nobody's output.
        said.find(|purpose| *purpose != Foreign).unwrap_or_else(|| Self::of(path, base))
    }

    fn of_word(word: &str, inside_source: bool) -> Option<Self> {
        let word = word.trim_matches('_');
        let word = if matches!(word, "test-data" | "test_data") { "testdata" } else { word };
        let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
        let is_listed = |list: &[&str]| list.iter().any(|listed| listed.eq_ignore_ascii_case(singular));
        let mut lists = WORDS.iter().chain(OUTER_WORDS.iter().filter(|_| !inside_source));
        lists.find(|(_, list)| is_listed(list)).map(|(purpose, _)| *purpose)
    }

    pub fn is_product(self) -> bool {
        self == Product
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_goes_by_whole_names_and_configuration_by_words() {
        let base = Path::new("/tests/repo");
        for (path, code, configuration) in [
            ("src/app.py", Product, Product),
            ("pkg/a_test.go", Test, Test),
            ("web/__tests__/a.ts", Test, Test),
            ("examples/a.py", Example, Example),
            ("src/templates/a.py", Product, Example),
            ("deploy-test.sh", Product, Test),
            ("build-guard.sh", Product, Product),
            ("settings.example.json", Product, Example),
            ("dist/a.js", Foreign, Foreign),
        ] {
            let path = base.join(path);
            assert_eq!((Purpose::of(&path, base), Purpose::by_any_word(&path, base)), (code, configuration));
        }
    }
}
