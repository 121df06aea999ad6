//! Who uses a gateway, and whether the repository says that all must.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::code::{Code, Func, Module};
use super::vocabulary::{VOCABULARY, Words};
use super::{Way, controls};
use crate::platform::resolve::module_name;
use crate::platform::sources::Family;
use crate::platform::text;
use crate::source::{File, Loc, Purpose, Span, parallel, paths};

/// Names of one gateway that every file is searched for.
const SEARCHED: usize = 6;

/// The names by which other code reaches these functions: their own, their classes', and those of what hands them out.
pub fn entries(module: &Arc<Module>, tops: &[Func]) -> Vec<String> {
    let outermost =
        |func: &Func| func.outwards().last().map(|top| top.owner().unwrap_or(top.name()).to_owned());
    let applying = module.funcs().filter(|func| {
        func.calls()
            .filter_map(|call| controls::kind_of(module, call))
            .any(|kind| kind.acts < super::Acts::Records)
    });
    let mut names: BTreeSet<_> =
        tops.iter().cloned().chain(applying).filter_map(|func| outermost(&func)).collect();
    let built = tops
        .iter()
        .filter(|top| top.index.is_none())
        .flat_map(Func::sites)
        .filter(|site| site.way == Way::Client);
    names.extend(built.filter_map(|site| site.binding(module)).map(str::to_owned));
    for _ in 0..2 {
        let holder = |at: usize| match module.function_at(at) {
            Some(function) => outermost(&module.func(Some(function))),
            None => module.binding(at, at).map(str::to_owned),
        };
        let holders: Vec<_> =
            names.iter().flat_map(|name| module.mentions(name, module.whole())).filter_map(holder).collect();
        names.extend(holders);
    }
    // Go and Rust rarely name the type where they call its method.
    names.extend(tops.iter().map(Func::name).filter(|name| is_distinct(name)).map(str::to_owned));
    if module.family == Family::Go {
        // A type's other methods are all over its package, and are no users.
        tops.iter()
            .filter(|top| is_distinct(top.name()))
            .filter_map(Func::owner)
            .for_each(|owner| _ = names.remove(owner));
    }
    names.into_iter().filter(|name| !name.is_empty() && !name.starts_with('_')).collect()
}

/// Of several words, so that another file which has it most likely means this one.
pub fn is_distinct(name: &str) -> bool {
    name.len() >= 7 && Words::of(name).0.len() > 1
}

/// Where each other file uses the module by one of these names.
pub fn users(code: &Code, module: &Module, entries: &[String]) -> Vec<Loc> {
    let is_public = |name: &&String| {
        let keyword = match code.family {
            Family::Script => "export",
            Family::Rust => "pub",
            _ => "",
        };
        module
            .mentions(name, module.whole())
            .any(|at| module.line_before(at).trim_start().starts_with(keyword))
    };
    let distinct: Vec<_> =
        entries.iter().filter(|name| is_distinct(name)).filter(is_public).take(SEARCHED).collect();
    parallel::filter_map(&code.files(), |source| {
        let file = &source.file;
        let is_beside = code.family == Family::Go && file.path.parent() == module.path().parent();
        let imports = is_beside || code.sources.imports_file(file, code.family, module.path());
        if file.path.as_os_str() == module.path().as_os_str() || !imports && !source.has_any(&distinct) {
            return None;
        }
        let user = code.module(source);
        // A name may come through an index that passes it on, or be a method of something that is handed in.
        let is_ours = |name: &&String| {
            let is_taken = user.import_of(name).is_some()
                || code.family.is_compiled()
                || code.package(user.path()) == code.package(module.path());
            (imports || distinct.contains(name) && is_taken) && user.function_named(name).is_none()
        };
        let uses = entries
            .iter()
            .filter(is_ours)
            .flat_map(|name| user.mentions(name, user.whole()).map(move |at| at..at + name.len()));
        let is_call = |used: &Range<usize>| user.code[used.end..].starts_with(['(', '.', '<', ':']);
        let is_passed = |used: &Range<usize>| {
            user.line_before(used.start).starts_with("export {") || paths::name(&file.path) == "__init__.py"
        };
        uses.filter(|used| is_call(used) || !is_passed(used))
            .min_by_key(|used| (!is_call(used), used.start))
            .map(|used| user.loc(used))
    })
}

pub struct Claim {
    pub loc: Loc,
    /// The folders that it names. With none, it speaks for all that uses the gateway.
    pub folders: Vec<PathBuf>,
}

/// The guides, lint settings and guard tests of the repository, read when the first claim is looked for.
#[derive(Default)]
pub struct Statements(OnceLock<Vec<(Statement, Arc<File>)>>);

#[derive(Clone, Copy)]
enum Statement {
    Guide,
    Lint,
    Test,
}

impl Statements {
    /// In a comment of the module itself.
    pub fn own_claim(code: &Code, module: &Module) -> Option<Claim> {
        let mut blocks: Vec<Range<usize>> = Vec::new();
        for comment in module.comments.iter().filter(|comment| module.function_at(comment.start).is_none()) {
            match blocks.last_mut() {
                Some(last) if module.written(last.end..comment.start).trim_matches([' ', '\t']) == "\n" => {
                    last.end = comment.end
                }
                _ => blocks.push(comment.clone()),
            }
        }
        blocks.into_iter().find_map(|block| claim_in(code, &module.file, block))
    }

    pub fn claim(&self, code: &Code, module: &Module, entries: &[String]) -> Option<Claim> {
        let name = module_name(module.path(), code.family);
        let folder =
            module.path().ancestors().skip(1).map(paths::name).find(|folder| *folder != name).unwrap_or("");
        let spellings = [format!("{folder}/{name}"), format!("{folder}.{name}")];
        let names = spellings
            .iter()
            .map(String::as_str)
            .chain(entries.iter().map(String::as_str).chain([name]).filter(|name| is_distinct(name)));
        let names: Vec<_> = names.collect();
        let in_file = |(statement, file): &(Statement, Arc<File>)| {
            let text = &file.text;
            let mut found = names.iter().flat_map(|name| memchr::memmem::find_iter(text.as_bytes(), name));
            let line = |at: usize| {
                text[..at].rfind('\n').map_or(0, |end| end + 1)
                    ..text[at..].find('\n').map_or(text.len(), |end| at + end)
            };
            match statement {
                Statement::Guide => found.find_map(|at| claim_in(code, file, line(at))),
                Statement::Lint | Statement::Test => {
                    let line = line(found.next()?);
                    Some(Claim { loc: file.loc(Span::new(line.start, line.end)), folders: Vec::new() })
                }
            }
        };
        Self::own_claim(code, module)
            .or_else(|| self.0.get_or_init(|| statements(code)).iter().find_map(in_file))
    }
}

fn statements(code: &Code) -> Vec<(Statement, Arc<File>)> {
    let tree = code.sources.tree;
    let statement = |path: &PathBuf| {
        let name = paths::name(path);
        let is_test = || {
            name.contains("test")
                && Family::of(path).is_some()
                && Purpose::of(path, tree.root()) == Purpose::Test
        };
        let is_rule = || {
            matches!(paths::extension(path), "md" | "mdc")
                && path.parent().is_some_and(|folder| folder.ends_with("rules"))
        };
        let statement = match () {
            _ if VOCABULARY.guides.iter().any(|guide| guide == name) || is_rule() => Statement::Guide,
            _ if VOCABULARY.lint_files.iter().any(|mark| name.contains(mark.as_str())) => Statement::Lint,
            _ if is_test() && Words::of(name).fit(&VOCABULARY.guard_tests) => Statement::Test,
            _ => return None,
        };
        let file = tree.read(path).ok()?;
        let has = |marks: &[&str]| marks.iter().any(|mark| text::contains(&file.text, mark));
        let holds = match statement {
            Statement::Guide => true,
            Statement::Lint => {
                VOCABULARY.lint_rules.iter().any(|rule| has(&[rule]))
                    && has(&["anthropic", "openai", "\"ai\"", "'ai'", "litellm"])
            }
            // It searches the source for clients.
            Statement::Test => {
                has(&["glob(", "readdir", "os.walk", "WalkDir", "grep"])
                    && has(&["nthropic", "OpenAI", "openai", "litellm"])
            }
        };
        holds.then_some((statement, file))
    };
    tree.files().iter().filter_map(statement).collect()
}

fn claim_in(code: &Code, file: &Arc<File>, range: Range<usize>) -> Option<Claim> {
    let passage = file.text.get(range.clone())?;
    let ends = [". ", ".\n", "\n\n", "\n *\n"]
        .into_iter()
        .flat_map(|end| passage.match_indices(end).map(|(at, _)| at + 1));
    let mut start = 0;
    ends.chain([passage.len()]).collect::<BTreeSet<_>>().into_iter().find_map(|end| {
        let (from, sentence) = (start, &passage[std::mem::replace(&mut start, end)..end]);
        let words = Words::of(sentence);
        (words.fit(&VOCABULARY.claim_subjects)
            && VOCABULARY.claims.iter().any(|claim| claim.is_said(&words)))
        .then_some(())?;
        let named = sentence.split('`').filter(|part| part.ends_with('/') && !part.contains(' '));
        let folders = named
            .map(|folder| paths::join(code.sources.tree.root(), folder))
            .filter(|folder| code.sources.tree.is_folder(folder));
        let first = from + sentence.find(char::is_alphabetic).unwrap_or(0);
        let last = passage[first..end].find('\n').map_or(end, |length| first + length);
        Some(Claim {
            loc: file.loc(Span::new(range.start + first, range.start + last)),
            folders: folders.collect(),
        })
    })
}

/// The deepest folder above `gateway` that holds nine in ten of its users.
pub fn home<'p>(gateway: &'p Path, users: &[Loc]) -> &'p Path {
    let holds = |folder: &&Path| {
        users.iter().filter(|user| user.path().starts_with(folder)).count() * 10 >= users.len() * 9
    };
    gateway.ancestors().skip(1).find(holds).unwrap_or(gateway)
}
