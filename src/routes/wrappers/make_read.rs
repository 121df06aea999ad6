//! Reads a Makefile into its rules and variables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::make_text::{Scope, Traces, Variable, Variables, split_outside};
use super::unit::{Failure, Files, Unit, folder};
use crate::source::{File, Loc, Span, limits, paths};

/// The targets that were asked for.
pub const GOALS: &str = "MAKECMDGOALS";

#[derive(Default)]
pub struct Makefile {
    pub variables: Variables,
    pub rules: Vec<Rule>,
    /// An `$(error)` outside every recipe, which stops each target.
    pub stop: Failure,
    /// The words of the lines that test [`GOALS`]. For such a target the file reads otherwise.
    pub tested_goals: FxHashSet<String>,
    /// Itself, and then what it includes.
    pub files: Vec<PathBuf>,
}

pub struct Rule {
    pub targets: Vec<String>,
    pub prerequisites: Vec<String>,
    /// A variable that is set for these targets and their prerequisites.
    pub variable: Option<(String, String)>,
    pub recipe: Vec<(Written, Standing)>,
    pub loc: Loc,
}

/// A line with those that continue it. One that `$(eval)` made differs from the text at its place.
#[derive(Clone)]
pub struct Written {
    pub text: String,
    pub loc: Loc,
}

/// What the conditionals round a line come to.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// They leave it out, unless a variable is given.
    pub optional: bool,
    /// Only something that the agent can supply puts it in.
    by_choice: bool,
}

impl Standing {
    /// What `$(error)` does on such a line.
    pub fn stop(self, traces: &Traces) -> Failure {
        match traces.error {
            true if self.optional => Failure::Ignored,
            true if traces.caller || !self.by_choice && !traces.chose => Failure::Stops,
            true => Failure::MayStop,
            false => Failure::Ignored,
        }
    }
}

/// How a conditional stands. The worst of those that enclose a line decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Branch {
    Taken,
    /// Not by default, but a variable on the command line can change that.
    Possible,
    Excluded,
}

#[derive(Clone, Copy)]
struct Conditional {
    branch: Branch,
    /// One of its branches was taken.
    done: bool,
    /// No variable on the command line can change which.
    settled: bool,
    /// It tells an agent from a pipeline.
    by_caller: bool,
}

struct Reader<'f> {
    files: &'f Files<'f>,
    unit: &'f Unit,
    makefile: Makefile,
    open: Vec<Conditional>,
    /// Each `define`, with the places of its lines.
    defines: Vec<(String, Vec<Loc>)>,
    evals: usize,
}

pub fn load(files: &Files, unit: &Unit) -> Arc<Makefile> {
    files.makefiles.get((unit.file.clone(), unit.cwd.clone(), unit.vars.clone()), || {
        let mut reader = Reader {
            files,
            unit,
            makefile: Makefile::default(),
            open: Vec::new(),
            defines: Vec::new(),
            evals: 0,
        };
        let own = [
            ("MAKE", "make".into()),
            ("RM", "rm -f".into()),
            (GOALS, "goal".into()),
            ("HOME", "~".into()),
            ("CURDIR", paths::text(&unit.cwd)),
            ("PWD", paths::text(&unit.cwd)),
            ("MAKEFILE_LIST", paths::text(&unit.file)),
        ];
        reader.makefile.variables.caller = files.caller.clone();
        reader
            .makefile
            .variables
            .values
            .extend(own.map(|(name, text)| (name.to_owned(), Variable::Plain(text))));
        reader.file(&unit.file);
        Arc::new(reader.makefile)
    })
}

/// Each line with those that continue it.
fn logical_lines(file: &Arc<File>) -> Vec<Written> {
    let (mut lines, mut start, mut end) = (Vec::new(), 0, 0);
    for line in file.text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        if !content.ends_with('\\') {
            let loc = file.loc(Span::new(start, end + content.len()));
            lines.push(Written { text: loc.text().into(), loc });
            start = end + line.len();
        }
        end += line.len();
    }
    lines
}

impl Reader<'_> {
    fn expand(&self, text: &str) -> String {
        Scope::new(&self.makefile.variables, &self.unit.vars).expand(text)
    }

    fn traced(&self, text: &str) -> (String, Traces) {
        let mut scope = Scope::new(&self.makefile.variables, &self.unit.vars);
        (scope.expand(text), scope.traces)
    }

    fn branch(&self) -> Branch {
        self.open.iter().map(|open| open.branch).max().unwrap_or(Branch::Taken)
    }

    fn standing(&self) -> Standing {
        Standing {
            optional: self.branch() != Branch::Taken,
            by_choice: !self.open.iter().any(|open| open.by_caller)
                && !self.open.iter().all(|open| open.settled),
        }
    }

    fn file(&mut self, path: &Path) {
        let read = &self.makefile.files;
        let fresh = read.len() < limits::NESTING && read.iter().all(|other| other != path);
        let Some(file) = self.files.read(path).filter(|_| fresh) else { return };
        self.makefile.files.push(path.into());
        self.lines(path, logical_lines(&file));
    }

    fn recipe_prefix(&self) -> char {
        let (Some(Variable::Plain(text)) | Some(Variable::Deferred(text))) =
            self.makefile.variables.values.get(".RECIPEPREFIX")
        else {
            return '\t';
        };
        text.chars().next().unwrap_or('\t')
    }

    fn lines(&mut self, path: &Path, lines: Vec<Written>) {
        let mut lines = lines.into_iter();
        while let Some(written) =
            lines.next().filter(|_| self.files.has_room(path, self.makefile.rules.len()))
        {
            let prefix = self.recipe_prefix();
            if written.text.starts_with(prefix) && !self.makefile.rules.is_empty() {
                self.recipe(&written, prefix.len_utf8());
                continue;
            }
            let joined = written.text.replace("\\\r\n", " ").replace("\\\n", " ");
            let line = split_outside(&joined, &['#']).map_or(&*joined, |(code, _)| code).trim();
            let fixed = line.starts_with("override ");
            let line = ["override ", "export "]
                .iter()
                .fold(line, |line, word| line.strip_prefix(word).unwrap_or(line).trim_start());
            if line.contains(GOALS) {
                self.note_goals(line);
            }
            let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
            match word {
                "ifeq" | "ifneq" | "ifdef" | "ifndef" | "else" | "endif" => {
                    self.conditional(word, rest.trim())
                }
                "define" => {
                    let (body, places): (Vec<String>, Vec<Loc>) = lines
                        .by_ref()
                        .take_while(|line| line.text.trim() != "endef")
                        .map(|line| (line.text, line.loc))
                        .unzip();
                    let name = rest.trim_end_matches([' ', ':', '=', '?']).trim();
                    self.assign(name, "", &body.join("\n"), fixed);
                    self.defines.push((name.into(), places));
                }
                "include" | "-include" | "sinclude" if self.branch() == Branch::Taken => self.include(rest),
                _ => match setting(line) {
                    Some((name, operator, value)) => self.assign(name, operator, value, fixed),
                    None => self.statement(line, &written),
                },
            }
        }
    }

    fn note_goals(&mut self, line: &str) {
        let words =
            line.split(|c: char| c.is_whitespace() || "$(),".contains(c)).filter(|word| !word.is_empty());
        let all: Vec<String> =
            words.map(|word| format!("{word} {}", self.expand(&format!("$({word})")))).collect();
        self.makefile
            .tested_goals
            .extend(all.iter().flat_map(|text| text.split_whitespace()).map(String::from));
    }

    /// A line that is only there for its functions: `$(error)`, `$(eval)`.
    fn functions(&mut self, line: &str, loc: &Loc) {
        let (_, traces) = self.traced(line);
        self.makefile.stop = self.makefile.stop.max(self.standing().stop(&traces));
        for text in &traces.evals {
            self.evals += 1;
            if !self.files.has_room(loc.path(), self.evals) || self.open.len() > limits::NESTING {
                return;
            }
            let mut lines = logical_lines(&File::loose(text.as_str()));
            // Lines that come from a `define` are shown where they are written.
            let from = self
                .defines
                .iter()
                .rfind(|(name, places)| line.contains(name) && places.len() == lines.len());
            for (at, made) in lines.iter_mut().enumerate() {
                made.loc = from.and_then(|(_, places)| places.get(at)).unwrap_or(loc).clone();
            }
            let depth = self.open.len();
            self.open.push(Conditional {
                branch: Branch::Taken,
                done: true,
                settled: !traces.chose,
                by_caller: traces.caller,
            });
            self.lines(loc.path(), lines);
            self.open.truncate(depth);
        }
    }

    fn include(&mut self, names: &str) {
        for name in self.expand(names).split_whitespace() {
            let path = paths::join(&self.unit.cwd, name);
            match paths::name(&path).split_once('*') {
                Some((start, end)) => {
                    let fits = |path: &&PathBuf| {
                        paths::name(path).starts_with(start) && paths::name(path).ends_with(end)
                    };
                    self.files
                        .tree
                        .list(folder(&path), 1)
                        .iter()
                        .filter(fits)
                        .for_each(|path| self.file(path));
                }
                None => self.file(&path),
            }
        }
    }

    fn conditional(&mut self, word: &str, rest: &str) {
        let closed = if matches!(word, "else" | "endif") { self.open.pop() } else { None };
        let (word, rest) = if word == "else" {
            rest.split_at(rest.find([' ', '(']).unwrap_or(rest.len()))
        } else {
            (word, rest)
        };
        let mut scope = Scope::new(&self.makefile.variables, &self.unit.vars);
        let holds = match word {
            "endif" => return,
            "ifdef" | "ifndef" => {
                scope.expand(&format!("$({})", rest.trim())).is_empty() == (word == "ifndef")
            }
            "ifeq" | "ifneq" => {
                let inner = rest.trim().strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
                let sides =
                    inner.and_then(|inner| split_outside(inner, &[','])).or(rest.trim().split_once(' '));
                let mut side = |text: &str| scope.expand(text).trim().trim_matches(['"', '\'']).to_owned();
                sides.is_some_and(|(left, right)| (side(left) == side(right)) == (word == "ifeq"))
            }
            _ => true,
        };
        let (traces, done) = (scope.traces, closed.is_some_and(|closed| closed.done));
        let own = traces.given || !traces.open;
        let settled = closed.map_or(own, |closed| closed.settled && (done || own));
        let branch = match holds && !done {
            true => Branch::Taken,
            false if settled => Branch::Excluded,
            false => Branch::Possible,
        };
        let by_caller = traces.caller || closed.is_some_and(|closed| closed.by_caller);
        self.open.push(Conditional { branch, done: done || holds, settled, by_caller });
    }

    fn assign(&mut self, name: &str, operator: &str, value: &str, fixed: bool) {
        if self.branch() != Branch::Taken {
            return;
        }
        let name = self.expand(name.trim());
        let value = value.trim();
        let variable = match (operator, self.makefile.variables.values.get(&name)) {
            _ if !fixed && self.makefile.variables.fixed.contains(&name) => return,
            ("?", Some(_)) => return,
            ("+", Some(Variable::Plain(old))) if old.len() < limits::STRING_BYTES => {
                Variable::Plain(format!("{old} {}", self.expand(value)))
            }
            ("+", Some(Variable::Deferred(old))) => Variable::Deferred(format!("{old} {value}")),
            (":" | "::", _) => Variable::Plain(self.expand(value)),
            ("!", _) => Variable::Deferred(format!("$(shell {value})")),
            _ => Variable::Deferred(value.into()),
        };
        // Under a conditional that can go the other way, even `override` does not fix it.
        if fixed && self.open.iter().all(|open| open.settled) {
            self.makefile.variables.fixed.insert(name.clone());
        }
        self.makefile.variables.values.insert(name, variable);
    }

    fn statement(&mut self, line: &str, written: &Written) {
        let loc = &written.loc;
        let Some((targets, rest)) = split_outside(line, &[':']) else {
            if line.contains('$') && self.branch() != Branch::Excluded {
                self.functions(line, loc);
            }
            return;
        };
        let rest = rest.trim_start_matches(':');
        let variable = setting(rest).map(|(name, _, value)| {
            (name.trim().trim_start_matches("export ").into(), self.expand(value.trim()))
        });
        let needed = split_outside(rest, &[';']).map_or(rest, |(needed, _)| needed);
        let words = |text: &str| {
            self.expand(text)
                .split_whitespace()
                .filter(|word| *word != "|")
                .take(limits::NESTING)
                .map(String::from)
                .collect()
        };
        let prerequisites = if variable.is_some() { Vec::new() } else { words(needed) };
        let inline = needed.len() < rest.len() && variable.is_none();
        let rule = Rule {
            targets: words(targets),
            prerequisites,
            variable,
            recipe: Vec::new(),
            loc: loc.file.line_loc(loc.line()),
        };
        self.makefile.rules.push(rule);
        if let Some(at) = written.text.find(';').filter(|_| inline) {
            self.recipe(written, at + 1);
        }
    }

    /// Adds the line, from this byte on, to the last rule.
    fn recipe(&mut self, Written { text, loc }: &Written, from: usize) {
        let (branch, standing) = (self.branch(), self.standing());
        let start = if text == loc.text() { loc.span.start + from as u32 } else { loc.span.start };
        let line = Written {
            text: text.get(from..).unwrap_or("").into(),
            loc: loc.file.loc(Span { start, ..loc.span }),
        };
        if let Some(rule) = self.makefile.rules.last_mut().filter(|_| branch != Branch::Excluded) {
            rule.recipe.push((line, standing));
        }
    }
}

/// An assignment's name, what stands before its `=`, and its value.
pub fn setting(line: &str) -> Option<(&str, &str, &str)> {
    let (left, value) = split_outside(line, &['='])?;
    let name = left.trim_end_matches([':', '?', '+', '!']);
    split_outside(name, &[':', ';']).is_none().then(|| (name, left.get(name.len()..).unwrap_or(""), value))
}
