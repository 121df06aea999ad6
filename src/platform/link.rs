//! From the command that starts a server to the files that make it up.

use std::path::{Path, PathBuf};

use super::sources::{Family, Sources};
use super::text;
use crate::source::{Gap, Loc, Span, paths};

/// Folders of compiled output, which mirror `src`.
const OUTPUT: [&str; 4] = ["dist", "build", "out", "lib"];
/// Options whose value is the folder that the server starts in.
const FOLDER_OPTIONS: [&str; 6] = ["--directory", "--project", "--prefix", "--cwd", "--from", "-C"];
/// Ways to load code by a computed name, besides an `import()` of anything but a literal.
const DYNAMIC: [&str; 5] =
    ["import_module(", "iter_modules(", "walk_packages(", "spec_from_file_location(", "import.meta.glob"];

/// The file or folder that a command line starts.
pub fn entry(sources: &Sources, dir: &Path, command: &str, args: &[String]) -> Option<PathBuf> {
    let words: Vec<&str> = std::iter::once(command).chain(args.iter().map(String::as_str)).collect();
    entry_of_words(sources, dir, &words, 0)
}

fn entry_of_words(sources: &Sources, dir: &Path, words: &[&str], depth: usize) -> Option<PathBuf> {
    let value = |option: &str| {
        let joined = words.iter().find_map(|word| word.strip_prefix(option)?.strip_prefix('='));
        joined.or_else(|| words.windows(2).find(|pair| pair[0] == option).map(|pair| pair[1]))
    };
    let program = words.first()?.rsplit('/').next()?;
    let dir = &FOLDER_OPTIONS
        .iter()
        .chain(&["cd"])
        .find_map(|option| value(option))
        .map_or(dir.to_owned(), |folder| paths::join(dir, folder));
    let line = |line: &str| {
        entry_of_words(
            sources,
            dir,
            &line.split_whitespace().map(|word| word.trim_matches(['"', '\'', ';'])).collect::<Vec<_>>(),
            depth + 1,
        )
    };
    let operands = || words.iter().skip(1).copied().filter(|word| !word.starts_with('-'));
    match program {
        _ if depth > 2 => None,
        "docker" | "podman" | "ssh" => None,
        "sh" | "bash" | "zsh" if value("-c").is_some() => line(value("-c")?),
        "cargo" => match value("-p").or(value("--package")).or(value("--bin")).and_then(|name| {
            sources.in_package(Family::Rust, &name.replace('-', "_")).map(|found| found.0.clone())
        }) {
            Some(folder) => Some(folder),
            None => Some(paths::join(dir, value("--manifest-path").unwrap_or("Cargo.toml")))
                .filter(|manifest| sources.tree.is_file(manifest))?
                .parent()
                .map(Path::to_owned),
        },
        "go" => operands().nth(1).and_then(|package| {
            Some(paths::join(dir, package))
                .filter(|path| sources.tree.stat(path).is_ok())
                .or_else(|| sources.resolve(dir, Family::Go, package))
        }),
        "npm" | "pnpm" | "yarn" | "bun"
            if let Some(script) =
                operands().find_map(|name| manifest_text(sources, dir, &["scripts", name])) =>
        {
            line(&script)
        }
        _ => match value("-m") {
            Some(module) => python_entry(sources, dir, module),
            None => words.iter().filter(|word| !word.starts_with('-')).find_map(|word| {
                script(sources, dir, word).or_else(|| installed(sources, dir, word, program))
            }),
        },
    }
}

fn python_entry(sources: &Sources, dir: &Path, module: &str) -> Option<PathBuf> {
    let bases = [dir, sources.tree.root()].into_iter().flat_map(|base| [base.to_owned(), base.join("src")]);
    bases.into_iter().find_map(|base| {
        sources
            .python_file(&base, &format!("{module}.__main__"))
            .or_else(|| sources.python_file(&base, module))
    })
}

/// A source file, or the one that compiled output comes from.
fn script(sources: &Sources, dir: &Path, word: &str) -> Option<PathBuf> {
    let path =
        paths::join(dir, word.split_once(".py:").map_or(word.to_owned(), |(stem, _)| format!("{stem}.py")));
    if Family::of(&path)? != Family::Script {
        return Some(path).filter(|path| sources.tree.is_file(path));
    }
    let output = path
        .ancestors()
        .take_while(|folder| sources.tree.covers(folder))
        .find(|folder| OUTPUT.contains(&paths::name(folder)));
    let mirrored = output.and_then(|output| Some((output.parent()?, path.strip_prefix(output).ok()?)));
    let candidates =
        mirrored.into_iter().flat_map(|(package, rest)| [package.join("src").join(rest), package.join(rest)]);
    candidates.chain([path.clone()]).find_map(|path| sources.script_file(&path))
}

/// A program that one of the repository's own packages builds or installs.
fn installed(sources: &Sources, dir: &Path, word: &str, program: &str) -> Option<PathBuf> {
    let name = word.rsplit('/').next()?;
    if word.contains("target/") {
        let built = paths::join(dir, word.split("target/").next()?);
        let named = sources.in_package(Family::Rust, &name.replace('-', "_")).map(|found| found.0.clone());
        return named.or(Some(built).filter(|folder| sources.tree.is_file(&folder.join("Cargo.toml"))));
    }
    let command = dir.join("cmd").join(name);
    if word.contains('/') && sources.tree.is_file(&command.join("main.go")) {
        return Some(command);
    }
    // `uvx name` and `npx name` may fetch another release, unless they are pointed here.
    let table: Option<toml::Table> =
        sources.tree.read(&dir.join("pyproject.toml")).ok().and_then(|file| file.text.parse().ok());
    let scripts = table.as_ref().and_then(|table| {
        table.get("project")?.get("scripts").or_else(|| table.get("tool")?.get("poetry")?.get("scripts"))
    });
    if let Some(target) = scripts.and_then(|scripts| scripts.get(name)?.as_str()) {
        return python_entry(sources, dir, target.split(':').next()?);
    }
    let folder = Some(paths::join(dir, word))
        .filter(|_| word.starts_with(['.', '/']) && matches!(program, "node" | "npx" | "bun"));
    let main = |folder: &Path| {
        manifest_text(sources, folder, &["main"]).and_then(|main| script(sources, folder, &main))
    };
    manifest_text(sources, dir, &["bin", name])
        .and_then(|bin| script(sources, dir, &bin))
        .or_else(|| main(&folder?))
}

fn manifest_text(sources: &Sources, dir: &Path, keys: &[&str]) -> Option<String> {
    let manifest: serde_json::Value =
        serde_json::from_str(&sources.tree.read(&dir.join("package.json")).ok()?.text).ok()?;
    keys.iter().try_fold(&manifest, |value, key| value.get(key))?.as_str().map(str::to_owned)
}

/// Every source file of the server at `entry`, and why there may be more.
pub fn files(sources: &Sources, entry: &Path) -> (Vec<PathBuf>, Option<Gap>) {
    let below = |folder: &Path, family| {
        sources.below(folder, family).iter().map(|source| source.file.path.clone()).collect::<Vec<_>>()
    };
    let starts = match Family::of(entry) {
        Some(Family::Rust) => below(&sources.package_of(entry, Family::Rust), Family::Rust),
        Some(Family::Go) => sources.go_files(entry.parent().unwrap_or(entry)),
        Some(_) => vec![entry.to_owned()],
        None => match sources.go_files(entry) {
            files if files.is_empty() => Family::ALL
                .into_iter()
                .map(|family| below(entry, family))
                .max_by_key(Vec::len)
                .unwrap_or_default(),
            files => files,
        },
    };
    let Some(family) = starts.first().and_then(|first| Family::of(first)) else { return Default::default() };
    let files = sources.closure(starts, family);
    let open = files.iter().find_map(|path| {
        let file = sources.tree.read(path).ok()?;
        if let Some(missing) = sources.imported(path, family).1 {
            return Some(Gap::new(Loc::of_path(path), format!("it imports `{missing}`, which is not here")));
        }
        let is_computed = |import: &Span| {
            let argument = file.text[import.range().end..].strip_prefix('(');
            argument.is_some_and(|rest| !rest.trim_start().starts_with(['"', '\'', '/']))
        };
        let import = text::words(&file.text, "import").filter(|_| family == Family::Script).find(is_computed);
        let named = DYNAMIC.iter().find(|call| text::contains(&file.text, call));
        let at = named.and_then(|call| file.text.find(call)).or(import.map(|span| span.range().start))?;
        Some(Gap::new(file.loc(Span::new(at, at + 1)), "it loads modules by computed names"))
    });
    (files.into_iter().collect(), open)
}
