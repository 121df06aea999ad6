//! Outside calls that rewrite the files that they are given: formatters and fixers.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::interpreter::process::Process;
use crate::interpreter::run::Run;
use crate::interpreter::{Act, has_hole};
use crate::source::paths;

#[derive(Default, Deserialize)]
struct Catalog {
    runners: Vec<String>,
    between: Vec<String>,
    writers: Vec<Writer>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Writer {
    command: String,
    with: Vec<String>,
    unless: Vec<String>,
    values: Vec<String>,
}

/// Records the files that the command rewrites, also when it is started through `npx` or `uv run`.
pub fn note_writes(run: &mut Run, process: &Process) {
    for name in written(&process.argv) {
        let path = paths::text(&paths::join(&process.cwd, name));
        run.note(Act::Write { path, append: false }, &process.loc);
    }
}

/// `node_modules/.bin/eslint` and `@biomejs/biome@2` as the catalog names them.
fn program(word: &str) -> &str {
    word.rsplit('/').next().and_then(|name| name.split('@').next()).unwrap_or(word)
}

fn written(argv: &[String]) -> Vec<&str> {
    static PARSED: LazyLock<Catalog> = LazyLock::new(|| table!("catalog/writers"));

    let leads = |word: &String| {
        word.starts_with('-')
            || PARSED.between.contains(word)
            || PARSED.runners.iter().any(|name| name == program(word))
    };
    let argv = &argv[argv.iter().take_while(|word| leads(word)).count()..];
    let given = |options: &[String]| argv.iter().any(|word| options.contains(word));
    let writer = PARSED.writers.iter().find(|writer| {
        let mut words = argv.iter().map(|word| program(word));
        writer.command.split(' ').all(|part| words.next() == Some(part))
            && (writer.with.is_empty() || given(&writer.with))
            && !given(&writer.unless)
    });
    let Some(writer) = writer else { return Vec::new() };
    let is_file = |word: &str| !word.starts_with('-') && (word.contains(['.', '/']) || has_hole(word));
    let pairs = argv.iter().zip(argv.iter().skip(1));
    pairs
        .filter(|(before, word)| !writer.values.contains(before) && is_file(word))
        .map(|(_, word)| word.as_str())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_rewriting_uses_name_files() {
        for (line, expected) in [
            ("npx --yes prettier@3 --config c.json --write a.ts", "a.ts"),
            ("npx prettier --check a.ts", ""),
            ("uv run ruff check --fix src/a.py", "src/a.py"),
            ("ruff format --check a.py", ""),
            ("perl -pi -e s/a/b/ a.txt", "a.txt"),
            ("npm run lint a.ts", ""),
        ] {
            let argv: Vec<String> = line.split(' ').map(String::from).collect();
            assert_eq!(super::written(&argv).join(" "), expected, "{line}");
        }
    }
}
