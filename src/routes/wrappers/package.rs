//! The scripts of `package.json`, under npm, pnpm, yarn and bun, and the tools that run them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dispatch::Arguments;
use super::table;
use super::unit::{Entry, Files, Runner, Step, Text, Unit, Vars, folder};
use crate::routes::Line;
use crate::source::{File, Loc, paths};
use crate::syntax::data::{self, Node};
use crate::syntax::regex::{Dialect, Pattern};
use crate::syntax::shell;

pub const NAME: &str = "package.json";

const LOCKS: [(&str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];
/// A manager's own commands, as they are typed, with the scripts that each runs.
const LIFECYCLES: [(&str, &[&str]); 3] = [
    ("install", &["preinstall", "install", "postinstall", "prepare"]),
    ("publish", &["prepublishOnly", "prepack", "postpack", "publish", "postpublish"]),
    ("version patch", &["preversion", "version", "postversion"]),
];
const FOLDER: [&str; 4] = ["--prefix", "-C", "--dir", "--cwd"];
const FILTER: [&str; 7] = ["--filter", "-F", "--workspace", "-w", "--scope", "--projects", "--include"];
const EVERY: [&str; 5] = ["-r", "--recursive", "--workspaces", "-ws", "--ws"];

pub struct Package {
    file: Arc<File>,
    json: Node,
}

impl Package {
    fn scripts(&self) -> impl Iterator<Item = &data::Entry> {
        self.json.get("scripts").into_iter().flat_map(Node::members)
    }

    fn script(&self, name: &str) -> Option<&data::Entry> {
        self.json.get("scripts")?.entry(name)
    }

    fn unit(&self, name: &str) -> Unit {
        Unit::beside(Runner::Package, &self.file.path, name)
    }

    /// What npm tells a script of its package.
    fn variables(&self, script: &str) -> Vars {
        let config = self.json.get("config").into_iter().flat_map(Node::members);
        let config =
            config.map(|entry| (format!("config_{}", entry.key.replace('-', "_")), entry.value.as_str()));
        let own = ["name", "version"].map(|key| (key.to_owned(), self.json.text(key)));
        let all = config
            .chain(own)
            .filter_map(|(key, text)| Some((format!("npm_package_{key}"), text?.to_owned())));
        all.chain([("npm_lifecycle_event".into(), script.into())]).collect()
    }

    fn key(&self, script: &data::Entry) -> Loc {
        self.file.loc(script.key_span)
    }
}

fn load(files: &Files, path: &Path) -> Option<Arc<Package>> {
    files.packages.get(path.into(), || {
        let file = files.read(path)?;
        let unread = |error: &crate::syntax::ParseError| {
            files.gap(file.loc(error.span), "these package scripts cannot be parsed")
        };
        let json = data::json(&file.text).inspect_err(unread).ok()?;
        files
            .has_room(path, json.get("scripts").map_or(0, |scripts| scripts.entries().len()))
            .then(|| Arc::new(Package { file, json }))
    })
}

pub fn glob(pattern: &str, text: &str) -> bool {
    Pattern::new(Dialect::Glob, pattern).is_match(text) == Ok(true)
}

/// The members of the workspace that `inside` belongs to.
fn members(files: &Files, inside: &Path) -> Vec<Arc<Package>> {
    let listed = |root: &Path| {
        let texts = |list: &Node| {
            list.get("packages")
                .unwrap_or(list)
                .items()
                .iter()
                .filter_map(Node::as_str)
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let pnpm = files.read(&root.join("pnpm-workspace.yaml")).and_then(|file| data::yaml(&file.text).ok());
        pnpm.as_ref().map(texts).or_else(|| load(files, &root.join(NAME))?.json.get("workspaces").map(texts))
    };
    let mut roots = inside.ancestors().take_while(|root| root.starts_with(files.tree.root()));
    let Some((root, globs)) = roots.find_map(|root| Some((root, listed(root)?))) else { return Vec::new() };
    let manifests = files.manifests.get_or_init(|| {
        files.tree.files().iter().filter(|path| paths::name(path) == NAME).cloned().collect()
    });
    let member = |path: &&PathBuf| {
        let name = paths::relative(folder(path), root);
        globs.iter().any(|pattern| glob(pattern.trim_start_matches("./").trim_end_matches('/'), &name))
    };
    manifests.iter().filter(member).filter_map(|path| load(files, path)).collect()
}

/// The members that these filters choose, by name or folder; all of them when there is no filter.
fn filtered(files: &Files, cwd: &Path, filters: &[&str]) -> Vec<Arc<Package>> {
    let fits = |package: &Package, filter: &str| {
        let filter = filter.trim_start_matches("...").trim_end_matches("...").trim_matches(['{', '}', '^']);
        let name = package.json.text("name").unwrap_or("");
        let place = paths::relative(folder(&package.file.path), cwd);
        [name, name.rsplit('/').next().unwrap_or(""), &place]
            .iter()
            .any(|text| glob(filter.trim_start_matches("./"), text))
    };
    let (barred, chosen): (Vec<&str>, Vec<&str>) = filters.iter().partition(|filter| filter.starts_with('!'));
    let mut members = members(files, cwd);
    members.retain(|package| {
        (chosen.is_empty() || chosen.iter().any(|filter| fits(package, filter)))
            && !barred.iter().any(|filter| fits(package, filter.trim_start_matches('!')))
    });
    members
}

fn manager(files: &Files, package: &Package) -> &'static str {
    let mut folders =
        folder(&package.file.path).ancestors().take_while(|above| above.starts_with(files.tree.root()));
    let named = |above: &Path| {
        let declared = load(files, &above.join(NAME))
            .and_then(|package| package.json.text("packageManager").map(String::from));
        let used = |(lock, name): &&(&str, &str)| {
            declared
                .as_ref()
                .map_or_else(|| files.tree.is_file(&above.join(lock)), |text| text.starts_with(name))
        };
        LOCKS.iter().find(used).map(|(_, name)| *name)
    };
    folders.find_map(named).unwrap_or("npm")
}

/// Whether `prebuild` and `postbuild` run with `build`. Since its version 2, yarn leaves them out.
fn runs_pre_and_post(files: &Files, package: &Package) -> bool {
    let here = folder(&package.file.path);
    let declared =
        |above: &Path| Some(load(files, &above.join(NAME))?.json.text("packageManager")?.to_owned());
    let mut folders = here.ancestors().take_while(|above| above.starts_with(files.tree.root()));
    match folders.find_map(declared) {
        Some(manager) => !manager.starts_with("yarn@") || manager.starts_with("yarn@1."),
        None => files.nearest(here, &[".yarnrc.yml"]).is_none(),
    }
}

/// Without `run`, these start the package manager's own command, and no script of that name.
const OWN_COMMANDS: [&str; 10] =
    ["add", "audit", "config", "info", "link", "outdated", "pack", "remove", "update", "upgrade"];

pub fn entries(files: &Files, path: &Path) -> Vec<Entry> {
    let Some(package) = load(files, path) else { return Vec::new() };
    let manager = manager(files, &package);
    let typed = |words: &str| match manager {
        "npm" => format!("npm {words}{}", files.folder_option("--prefix", path)),
        "pnpm" => format!("pnpm{} {words}", files.folder_option("-C", path)),
        _ if folder(path) == files.dir => format!("{manager} {words}"),
        _ => format!("cd {} && {manager} {words}", files.typed(folder(path))),
    };
    let entry = |script: &data::Entry| {
        let (name, loc) = (script.key.as_str(), package.key(script));
        let base = name.strip_prefix("pre").or(name.strip_prefix("post"));
        let quoted = shell::quote(name);
        match LIFECYCLES.iter().find(|(_, scripts)| name != "publish" && scripts.contains(&name)) {
            Some((command, _)) => Some(Entry::new(typed(command), package.unit(name), loc)),
            None if base.is_some_and(|base| package.script(base).is_some())
                && runs_pre_and_post(files, &package) =>
            {
                None
            }
            None => Some(Entry {
                others: vec![typed(&if manager == "npm" || OWN_COMMANDS.contains(&name) {
                    format!("run -s {quoted}")
                } else {
                    quoted.clone()
                })],
                ..Entry::new(typed(&format!("run {quoted}")), package.unit(name).open(), loc)
            }),
        }
    };
    package.scripts().filter_map(entry).collect()
}

pub fn steps(files: &Files, unit: &Unit) -> Vec<Step> {
    let Some(package) = load(files, &unit.file) else { return Vec::new() };
    let Some(script) = package.script(&unit.name) else { return Vec::new() };
    let beside = |when: &str| {
        let other =
            package.script(&format!("{when}{}", unit.name)).filter(|_| runs_pre_and_post(files, &package))?;
        Some(Step::Call { unit: unit.sibling(&other.key), loc: package.key(other) })
    };
    let (code, loc) = (script.value.as_str().unwrap_or("").trim_end(), package.file.loc(script.value.span));
    let own = match table::delegated(files, code, unit) {
        Some(unit) => Step::Call { unit, loc },
        None => {
            let vars = if code.contains("npm_") {
                [package.variables(&unit.name), unit.vars.clone()].concat()
            } else {
                unit.vars.clone()
            };
            let code = if unit.args.is_empty() { code.into() } else { with_arguments(code.into()) };
            Step::shell(Text::plain(File::embedded(code, loc)), &unit.cwd).given(&unit.args, &vars)
        }
    };
    [beside("pre"), Some(own), beside("post")].into_iter().flatten().collect()
}

/// The command with the caller's arguments behind it, where a shell would take that.
pub fn with_arguments(code: String) -> String {
    let compound = [")", "}", ";", "&", "\nfi", " fi", "done", "esac"].iter().any(|end| code.ends_with(end));
    let is_variable = code.rsplit(' ').next().is_some_and(|word| word.starts_with("${"));
    if compound && !is_variable { code } else { code + " \"$@\"" }
}

/// The scripts that this command runs.
pub fn called(files: &Files, line: &Line, cwd: &Path) -> Vec<Unit> {
    let (program, arguments) = (line.program(), line.arguments());
    let of = |packages: Vec<Arc<Package>>, names: &[&str]| {
        let units = |package: Arc<Package>| {
            let named = package.scripts().filter(|script| {
                names.iter().any(|name| *name == script.key || name.contains('*') && glob(name, &script.key))
            });
            named.map(|script| package.unit(&script.key)).collect::<Vec<_>>()
        };
        packages.into_iter().flat_map(units).collect()
    };
    match program {
        "npm" | "pnpm" | "yarn" | "bun" => managed(files, program, arguments, cwd),
        "node" if arguments.first().is_some_and(|word| word == "--run") => {
            of(nearest(files, cwd), &line.operands())
        }
        "npm-run-all" | "npm-run-all2" | "run-s" | "run-p" => {
            let names: Vec<&str> = line.operands().iter().filter_map(|task| task.split(' ').next()).collect();
            of(nearest(files, cwd), &names)
        }
        "turbo" | "lerna" | "nx" => {
            let targets = ["-t", "--target", "--targets"];
            let read = Arguments::read(arguments, &[&FILTER[..], &targets].concat(), |_| false);
            let names = if program == "nx" { read.values(&targets) } else { read.operands.clone() };
            let runs = program != "lerna" || names.first() == Some(&"run");
            of(filtered(files, cwd, &read.values(&FILTER)), if runs { &names } else { &[] })
        }
        _ => Vec::new(),
    }
}

fn nearest(files: &Files, cwd: &Path) -> Vec<Arc<Package>> {
    files.nearest(cwd, &[NAME]).and_then(|path| load(files, &path)).into_iter().collect()
}

fn managed(files: &Files, manager: &str, arguments: &[String], cwd: &Path) -> Vec<Unit> {
    let mut valued = [&FOLDER[..], &FILTER].concat();
    // To pnpm, `-w` is the workspace's root, and takes no value.
    valued.retain(|option| manager == "npm" || *option != "-w");
    let named = |operands: &[&str]| match operands {
        ["workspace", _] => false,
        [.., last] => {
            manager != "npm" && !["run", "run-script", "workspace", "workspaces", "foreach"].contains(last)
        }
        [] => false,
    };
    let read = Arguments::read(arguments, &valued, named);
    let cwd = read.folder(cwd, &FOLDER);
    let mut filters = read.values(&FILTER);
    filters.retain(|filter| !filter.is_empty());
    let (packages, operands) = match read.operands.as_slice() {
        ["workspace", name, rest @ ..] => (filtered(files, &cwd, &[name]), rest),
        ["workspaces", "foreach", rest @ ..] | ["workspaces", rest @ ..] => {
            (filtered(files, &cwd, &filters), rest)
        }
        all if read.has(&EVERY) || !filters.is_empty() => (filtered(files, &cwd, &filters), all),
        all if read.has(&["-w"]) => (nearest(files, files.dir), all),
        all => (nearest(files, &cwd), all),
    };
    let lifecycle = |word: &str| {
        LIFECYCLES
            .iter()
            .find(|(command, _)| command.split(' ').next() == Some(word))
            .map(|(_, scripts)| scripts.to_vec())
    };
    let (names, given) = match operands {
        ["run" | "run-script", name, given @ ..] => (vec![*name], given),
        ["ci" | "i"] => (lifecycle("install").unwrap_or_default(), &[][..]),
        [name, ..] if lifecycle(name).is_some() => (lifecycle(name).unwrap_or_default(), &[][..]),
        [name, given @ ..] if manager != "npm" || ["test", "start", "stop", "restart"].contains(name) => {
            (vec![*name], given)
        }
        _ => return Vec::new(),
    };
    let rest = read.rest.iter().map(String::as_str).filter(|word| *word != "--");
    let args: Vec<String> = given.iter().copied().chain(rest).map(String::from).collect();
    // npm hands a script the options that it does not know: `--stage=live` as `npm_config_stage`.
    let config = |word: &String| {
        let (name, value) = word.strip_prefix("--")?.split_once('=')?;
        Some((format!("npm_config_{}", name.replace('-', "_")), value.to_owned()))
    };
    let vars: Vars = arguments.iter().take_while(|word| *word != "--").filter_map(config).collect();
    let units = |package: &Arc<Package>| {
        let present = names.iter().filter(|name| package.script(name).is_some());
        present
            .map(|name| Unit { args: args.clone(), vars: vars.clone(), ..package.unit(name) })
            .collect::<Vec<_>>()
    };
    packages.iter().flat_map(units).collect()
}
