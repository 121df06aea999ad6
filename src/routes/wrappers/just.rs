//! justfiles: their recipes, and what each runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dispatch::Arguments;
use super::functions;
use super::make::{failure_of, without_marks};
use super::make_text::split_outside;
use super::unit::{
    CHECKS, Entry, Failure, Files, Runner, Step, Text, Unit, Vars, assignment, folder, lookup, templated,
};
use crate::routes::line::{ARGUMENTS, unknown};
use crate::source::{File, Loc, Span, limits, paths};
use crate::syntax::Language;

pub const NAMES: [&str; 4] = ["justfile", "Justfile", ".justfile", "JUSTFILE"];

#[derive(Default)]
pub struct Justfile {
    /// Each with its expression.
    variables: Vars,
    aliases: Vars,
    modules: Vec<(String, PathBuf)>,
    recipes: Vec<Recipe>,
    read: Vec<PathBuf>,
}

struct Recipe {
    name: String,
    /// As written: `*args`, `env="dev"`.
    parameters: Vec<String>,
    /// Each name, then its arguments as expressions.
    dependencies: Vec<Vec<String>>,
    attributes: String,
    body: Vec<Loc>,
    loc: Loc,
}

impl Recipe {
    fn has_attribute(&self, name: &str) -> bool {
        self.attributes.split(['[', ',']).any(|attribute| attribute.trim_start().starts_with(name))
    }

    fn asks(&self) -> bool {
        self.has_attribute("confirm")
    }

    /// What names the program that gets the whole body, if one does.
    fn interpreter(&self) -> Option<&str> {
        let named = self.attributes.split_once("script(").and_then(|(_, rest)| rest.split(')').next());
        let first = self.body.first().map(Loc::text).filter(|first| first.starts_with("#!"));
        named.or(first).or(self.has_attribute("script").then_some("sh"))
    }
}

/// Splits at spaces and commas that are outside quotes and brackets, up to a comment.
fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut start, mut quote, mut depth) = (Vec::new(), 0, None, 0_usize);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        match c {
            _ if quote.is_some() => quote = quote.filter(|open| *open != c),
            '"' | '\'' | '`' => quote = Some(c),
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            '#' if depth == 0 => break,
            ' ' | '\t' | ',' | ':' | '+' | '/' if depth == 0 => {
                tokens.extend(text.get(start..at));
                tokens.extend(text.get(at..=at).filter(|mark| [":", "+", "/"].contains(mark)));
                start = at + 1;
            }
            _ => {}
        }
    }
    tokens.retain(|token| !token.is_empty());
    tokens
}

fn unquoted(token: &str) -> Option<&str> {
    token.starts_with(['"', '\'']).then(|| token.get(1..token.len().saturating_sub(1)))?
}

fn load(files: &Files, path: &Path) -> Arc<Justfile> {
    files.justfiles.get(path.into(), || {
        let mut justfile = Justfile::default();
        justfile.import(files, path);
        Arc::new(justfile)
    })
}

impl Justfile {
    fn import(&mut self, files: &Files, path: &Path) {
        let fresh = self.read.len() < limits::NESTING && !self.read.iter().any(|other| other == path);
        let Some(file) = files.read(path).filter(|_| fresh) else { return };
        self.read.push(path.into());
        let (mut attributes, mut in_recipe) = (String::new(), false);
        for (line, number) in file.text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            if !files.has_room(path, self.recipes.len() + self.variables.len() + self.aliases.len()) {
                break;
            } else if line.starts_with([' ', '\t']) {
                self.recipes
                    .last_mut()
                    .filter(|_| in_recipe)
                    .into_iter()
                    .for_each(|recipe| recipe.body.push(file.line_loc(number)));
            } else if line.starts_with('[') {
                attributes.push_str(line);
            } else if !line.starts_with('#') {
                let count = self.recipes.len();
                self.statement(files, &file, number, std::mem::take(&mut attributes));
                in_recipe = self.recipes.len() > count;
            }
        }
    }

    fn statement(&mut self, files: &Files, file: &Arc<File>, number: usize, attributes: String) {
        let loc = file.line_loc(number);
        let (line, here) = (loc.text(), folder(&file.path));
        let words = tokens(line);
        match (words.as_slice(), line.split_once(":=")) {
            (["set", ..], _) if !line.ends_with(':') => {}
            (["alias", name, ..], Some((_, recipe))) => {
                self.aliases.push(((*name).into(), recipe.trim().into()))
            }
            (["export", name, ..] | [name, ..], Some((_, value))) => {
                self.variables.push(((*name).into(), value.into()))
            }
            (["import" | "import?", path], _) => {
                unquoted(path).into_iter().for_each(|path| self.import(files, &paths::join(here, path)))
            }
            (["mod" | "mod?", name, path @ ..], _) if !words.contains(&":") => {
                let base = path.first().and_then(|path| unquoted(path)).unwrap_or(name);
                let places = [
                    base.into(),
                    format!("{base}.just"),
                    format!("{base}/mod.just"),
                    format!("{base}/justfile"),
                ];
                let found =
                    places.iter().map(|place| paths::join(here, place)).find(|path| files.tree.is_file(path));
                self.modules.extend(found.map(|path| ((*name).into(), path)));
            }
            ([name, rest @ ..], None) if rest.contains(&":") => {
                let mut halves = rest.splitn(2, |token| *token == ":");
                let parameters = halves.next().unwrap_or_default().join("\n").replace("+\n", "*");
                let needed = halves.next().unwrap_or_default().iter().filter(|token| **token != "&&");
                let call = |token: &&str| {
                    tokens(token.trim_matches(['(', ')'])).into_iter().map(String::from).collect()
                };
                self.recipes.push(Recipe {
                    name: name.trim_start_matches('@').into(),
                    parameters: parameters.lines().map(String::from).collect(),
                    dependencies: needed.map(call).collect(),
                    attributes,
                    body: Vec::new(),
                    loc: loc.clone(),
                });
            }
            _ => {}
        }
    }

    fn recipe(&self, name: &str) -> Option<&Recipe> {
        let name = self.aliases.iter().find(|(alias, _)| alias == name).map_or(name, |(_, recipe)| recipe);
        self.recipes.iter().rfind(|recipe| recipe.name == name)
    }
}

struct Scope<'j> {
    justfile: &'j Justfile,
    here: &'j Path,
    caller: &'j Vars,
    given: Vars,
    /// Terms that may still be evaluated.
    budget: usize,
}

impl Scope<'_> {
    fn evaluate(&mut self, expression: &str) -> String {
        let terms = tokens(expression);
        match terms.as_slice() {
            ["if", left, operator, right, yes, "else", no] => {
                let holds = (self.term(left) == self.term(right)) == (*operator == "==");
                self.term(if holds { yes } else { no })
            }
            ["if", ..] => unknown("VALUE"),
            _ => terms.iter().map(|term| self.term(term)).collect(),
        }
    }

    fn term(&mut self, term: &str) -> String {
        let Some(budget) = self.budget.checked_sub(1).filter(|_| term.len() < limits::PATTERN_BYTES) else {
            return unknown("VALUE");
        };
        self.budget = budget;
        let inner = |open: usize| term.get(open + 1..term.len().saturating_sub(1)).unwrap_or("");
        let named = |vars: &Vars| vars.iter().find(|(name, _)| name == term).map(|(_, value)| value.clone());
        match term.split_once('(') {
            _ if term == "+" => String::new(),
            _ if term == "/" => term.into(),
            _ if term.starts_with(['"', '\'']) => inner(0).into(),
            _ if term.starts_with('`') => format!("$({})", inner(0)),
            _ if term.starts_with(['(', '{']) => self.evaluate(inner(0)),
            Some((function, _)) => match (function, tokens(inner(function.len())).as_slice()) {
                ("env" | "env_var_or_default", [name, default]) => {
                    let set = unquoted(name).and_then(|name| lookup(self.caller, name));
                    set.filter(|value| !value.is_empty()).cloned().unwrap_or_else(|| self.term(default))
                }
                ("quote" | "trim" | "require" | "which", [default]) => self.term(default),
                ("justfile_directory" | "justfile_dir" | "source_directory" | "invocation_directory", _) => {
                    paths::text(self.here)
                }
                ("just_executable", _) => "just".into(),
                _ => unknown(function),
            },
            None => named(&self.given)
                .or_else(|| Some(self.evaluate(&named(&self.justfile.variables)?)))
                .unwrap_or_else(|| unknown(term)),
        }
    }

    fn fresh(&mut self, expression: &str) -> String {
        self.budget = limits::NESTING;
        self.evaluate(expression)
    }

    fn bind(&mut self, parameters: &[String], args: &[String]) {
        let open = args.last().is_some_and(|word| word == ARGUMENTS);
        for (at, parameter) in parameters.iter().enumerate() {
            let (name, default) = split_outside(parameter, &['='])
                .map_or((parameter.as_str(), None), |(name, value)| (name, Some(value)));
            let rest = args.get(at..).unwrap_or_default();
            let given = if name.starts_with('*') { Some(rest.join(" ")) } else { rest.first().cloned() };
            let given = given.filter(|text| !text.is_empty() && (text != ARGUMENTS || default.is_none()));
            let value = given
                .or_else(|| Some(self.fresh(default?)))
                .unwrap_or_else(|| if open { ARGUMENTS.into() } else { String::new() });
            self.given.insert(0, (name.trim_start_matches(['*', '$']).into(), value));
        }
    }
}

pub fn steps(files: &Files, unit: &Unit) -> Vec<Step> {
    let justfile = load(files, &unit.file);
    let Some(recipe) = justfile.recipe(&unit.name) else { return Vec::new() };
    let mut scope = Scope {
        justfile: &justfile,
        here: &unit.cwd,
        caller: &files.caller,
        given: unit.vars.clone(),
        budget: 0,
    };
    scope.bind(&recipe.parameters, &unit.args);
    if recipe.asks() && !unit.is_insisted() {
        return vec![Step::Stop(Failure::Stops)];
    }
    let mut steps = Vec::new();
    for (name, given) in recipe.dependencies.iter().filter_map(|call| call.split_first()) {
        let args = given.iter().map(|expression| scope.fresh(expression)).collect();
        steps.push(Step::Call { unit: Unit { args, ..unit.sibling(name) }, loc: recipe.loc.clone() });
    }
    let moved = recipe
        .attributes
        .split_once("working-directory")
        .and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
    let cwd = paths::join(&unit.cwd, moved.unwrap_or("."));
    let script = recipe.interpreter();
    if let Some(interpreter) = script.filter(|interpreter| !interpreter.contains("sh")) {
        steps.extend(code_steps(files, recipe, interpreter, &mut scope, &cwd));
        return steps;
    }
    let mut exported: Vars = justfile
        .variables
        .iter()
        .take(limits::NESTING)
        .map(|(name, _)| (name.clone(), scope.fresh(name)))
        .collect();
    exported.extend(scope.given.clone());
    for lines in recipe.body.chunk_by(|before, _| script.is_some() || before.text().ends_with('\\')) {
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else { continue };
        let loc = first.file.loc(Span { end: last.span.end, ..first.span });
        let code = without_marks(&templated(loc.text(), |expression| scope.fresh(expression)));
        let step = Step::shell(Text::expanded(loc.text(), &loc, code), &cwd).given(&unit.args, &exported);
        steps.push(step.failing(failure_of(loc.text())));
    }
    steps
}

/// A recipe in another language than the shell's.
fn code_steps(files: &Files, recipe: &Recipe, interpreter: &str, scope: &mut Scope, cwd: &Path) -> Vec<Step> {
    let (Some(first), Some(last)) = (recipe.body.first(), recipe.body.last()) else { return Vec::new() };
    let loc = first.file.loc(Span { end: last.span.end, ..first.span });
    let named = |names: &[&str]| names.iter().any(|name| interpreter.contains(name));
    let language = if named(&["python", "uv"]) {
        Language::Python
    } else if named(&["node", "bun", "deno", "tsx"]) {
        Language::TypeScript
    } else {
        files.gap(recipe.loc.clone(), "this recipe is in a language that is not followed");
        return Vec::new();
    };
    let margin = first.column() - 1;
    let lines = loc
        .text()
        .split('\n')
        .enumerate()
        .map(|(at, line)| if at == 0 { line } else { line.get(margin..).unwrap_or("") });
    let code = templated(&lines.collect::<Vec<_>>().join("\n"), |expression| scope.fresh(expression));
    functions::commands(&files.platform.reach_of_code(File::embedded(code, loc), language), cwd)
}

pub fn entries(files: &Files, paths: &[&Path]) -> Vec<Entry> {
    let module = |path: &Path| {
        paths.iter().any(|other| load(files, other).modules.iter().any(|(_, module)| module == path))
    };
    let start = |path: &Path| {
        if folder(path) == files.dir { "just ".into() } else { format!("just -f {} ", files.typed(path)) }
    };
    let mut pending: Vec<(String, PathBuf)> =
        paths.iter().filter(|path| !module(path)).map(|path| (start(path), path.into())).collect();
    let (mut entries, mut seen) = (Vec::new(), Vec::new());
    while let Some((start, path)) = pending.pop() {
        let justfile = load(files, &path);
        let names = justfile
            .recipes
            .iter()
            .map(|recipe| &recipe.name)
            .chain(justfile.aliases.iter().map(|(alias, _)| alias));
        let mut recipes: Vec<_> = names.filter_map(|name| Some((name, justfile.recipe(name)?))).collect();
        // A private recipe is only left out of the list.
        recipes.sort_by_key(|(name, recipe)| name.starts_with('_') || recipe.has_attribute("private"));
        let check = justfile
            .recipes
            .iter()
            .find(|recipe| CHECKS.contains(&recipe.name.as_str()) && recipe.parameters.is_empty());
        for (name, recipe) in recipes {
            let unit = Unit::beside(Runner::Just, &path, &recipe.name).open().insisting(recipe.asks());
            let start = if recipe.asks() { start.replacen("just ", "just --yes ", 1) } else { start.clone() };
            let is_default = justfile.recipes.first().is_some_and(|first| first.name == *name);
            let after = check
                .filter(|check| check.name != recipe.name)
                .map(|check| format!("{start}{} {name}", check.name));
            let others = after.into_iter().chain(is_default.then(|| start.trim_end().to_owned())).collect();
            entries.push(Entry { others, ..Entry::new(format!("{start}{name}"), unit, recipe.loc.clone()) });
        }
        seen.push(path);
        let fresh = justfile.modules.iter().filter(|(_, path)| !seen.contains(path));
        pending.extend(fresh.map(|(name, path)| (format!("{start}{name} "), path.clone())));
    }
    entries
}

/// The recipes that `just` runs with these arguments.
pub fn called(files: &Files, arguments: &[String], cwd: &Path) -> Vec<Unit> {
    let valued = ["-f", "--justfile", "-d", "--working-directory", "--shell"];
    let read = Arguments::read(arguments, &valued, |operands| {
        operands.iter().any(|word| assignment(word).is_none())
    });
    let first = read.operands.last().filter(|word| assignment(word).is_none());
    let (place, first) = first.map_or(("", None), |word| {
        word.rsplit_once('/').map_or(("", Some(*word)), |(place, name)| (place, Some(name)))
    });
    let named = read.values(&["-f", "--justfile"]).first().map(|name| paths::join(cwd, name));
    let lists = read.has(&[
        "-l",
        "--list",
        "-n",
        "--dry-run",
        "--summary",
        "-s",
        "--show",
        "--choose",
        "--fmt",
        "--evaluate",
        "--dump",
    ]);
    let Some(mut path) = named.or_else(|| files.nearest(&paths::join(cwd, place), &NAMES)).filter(|_| !lists)
    else {
        return Vec::new();
    };
    let mut words: Vec<String> = first
        .into_iter()
        .flat_map(|name| name.split("::"))
        .map(String::from)
        .chain(read.rest.to_vec())
        .collect();
    if words.is_empty() {
        words.extend(load(files, &path).recipes.first().map(|recipe| recipe.name.clone()));
    }
    let (mut units, mut words) = (Vec::new(), words.into_iter());
    while let Some(name) = words.next() {
        let justfile = load(files, &path);
        if let Some((_, module)) = justfile.modules.iter().find(|(module, _)| *module == name) {
            path = module.clone();
        } else if let Some(recipe) = justfile.recipe(&name) {
            let variadic = recipe.parameters.iter().any(|parameter| parameter.starts_with('*'));
            let args =
                words.by_ref().take(if variadic { usize::MAX } else { recipe.parameters.len() }).collect();
            let vars = read.operands.iter().filter_map(|word| assignment(word)).collect();
            let unit = Unit { args, vars, ..Unit::beside(Runner::Just, &path, &recipe.name) };
            units.push(unit.insisting(read.has(&["--yes"])));
        }
    }
    units
}
