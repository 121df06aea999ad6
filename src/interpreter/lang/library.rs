//! The parts of each standard library that are modelled in the language itself. A definition is parsed and
//! run when a script first uses it.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::*;
use crate::interpreter::merge::digest;

/// The modules that a file serves, and its text. "" is the globals. Under `#`, `list_sort` is a method of
/// `list`. A `$` in a name stands for a dot.
pub type Source = (&'static [&'static str], &'static str);

/// The lines from one definition at the top level of a file down to the next.
struct Definition {
    /// Its file, by index.
    source: usize,
    name: &'static str,
    text: &'static str,
    parsed: OnceLock<(Arc<File>, Module)>,
}

struct Library {
    language: Language,
    definitions: Vec<Definition>,
    /// Definitions by the dotted name that scripts know.
    public: FxHashMap<String, usize>,
    /// And by file and name.
    local: FxHashMap<(usize, &'static str), usize>,
}

static PYTHON: LazyLock<Library> = LazyLock::new(|| Library::new(Language::Python, python::LIBRARY));
static JAVASCRIPT: LazyLock<Library> =
    LazyLock::new(|| Library::new(Language::TypeScript, javascript::LIBRARY));

impl Library {
    fn new(language: Language, sources: &'static [Source]) -> Self {
        let (definitions, public, local) = Default::default();
        let mut library = Self { language, definitions, public, local };
        for (source, (modules, text)) in sources.iter().enumerate() {
            let mut end = text.len();
            for start in memchr::memrchr_iter(b'\n', text.as_bytes()).map(|at| at + 1) {
                let Some((name, is_public)) = defined_name(&text[start..end]) else { continue };
                let index = library.definitions.len();
                for module in modules.iter().filter(|_| is_public) {
                    let full = match *module {
                        "#" => name.replacen('_', "#", 1),
                        "" => name.replace('$', "."),
                        _ => [module, name].join("."),
                    };
                    library.public.insert(full, index);
                }
                library.local.insert((source, name), index);
                library.definitions.push(Definition {
                    source,
                    name,
                    text: &text[start..end],
                    parsed: OnceLock::new(),
                });
                end = start;
            }
        }
        library
    }

    fn module(&self, index: usize) -> &(Arc<File>, Module) {
        let Definition { text, parsed, .. } = &self.definitions[index];
        parsed.get_or_init(|| (File::loose(*text), self.language.parse(text)))
    }
}

/// The name that a line at the top level defines, and whether scripts can use it.
fn defined_name(line: &str) -> Option<(&str, bool)> {
    const PUBLIC: [&str; 8] = [
        "async def ",
        "export function* ",
        "def ",
        "class ",
        "export function ",
        "export async function ",
        "export class ",
        "export const ",
    ];
    const PRIVATE: [&str; 4] = ["import ", "function ", "const ", "let "];
    if line.starts_with(' ') {
        return None;
    }
    let after = |starts: &[&str]| starts.iter().find_map(|start| line.strip_prefix(start));
    let (public, private) = (after(&PUBLIC), after(&PRIVATE));
    let text = public.or(private).unwrap_or(line);
    let (name, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '$')?);
    let is_public = public.is_some() || (private.is_none() && rest.starts_with(": "));
    (!name.is_empty() && (is_public || private.is_some() || rest.starts_with(" = ")))
        .then_some((name, is_public))
}

impl Machine<'_, '_> {
    fn library(&self) -> &'static Library {
        if self.python { &PYTHON } else { &JAVASCRIPT }
    }

    /// What the library defines under this dotted name.
    pub fn library_value(&mut self, full: &str) -> Eval<Option<Value>> {
        self.library().public.get(full).map_or(Ok(None), |index| self.definition(*index))
    }

    /// What the library file that is running defines under this name.
    pub fn library_sibling(&mut self, name: &str) -> Eval<Option<Value>> {
        let source = self.libraries.iter().find(|(_, globals)| **globals == self.unit.globals);
        let index = source.and_then(|(source, _)| self.library().local.get(&(*source, name)).copied());
        index.map_or(Ok(None), |index| self.definition(index))
    }

    fn definition(&mut self, index: usize) -> Eval<Option<Value>> {
        let library = self.library();
        let Definition { source, name, .. } = library.definitions[index];
        let globals = self.libraries.get(&source).copied().unwrap_or_else(|| {
            let globals = self.lastingly(digest(source), |this| this.new_scope(None, true));
            self.libraries.insert(source, globals);
            self.heap[globals].props.insert("host".into(), Value::builtin("host"));
            globals
        });
        if !self.heap[globals].props.contains_key(name) {
            let (file, module) = library.module(index);
            let unit =
                Arc::new(Unit { library: true, marks: module.marks.clone(), ..Unit::new(file, globals) });
            let (turns, within) = (self.open_loop.take(), self.wording.within.take());
            let define = |this: &mut Self| this.enter(&unit, globals, |this| this.statements(&module.body));
            self.lastingly(digest((source, name)), define)?;
            self.open_loop = turns;
            self.wording.within.set(within);
        }
        Ok(self.slot(globals, name).cloned())
    }

    pub fn call_library(&mut self, full: &str, args: impl Into<Args>) -> Eval {
        let function = self.library_value(full)?.unwrap_or_default();
        self.call(&function, args.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_definition_parses() {
        for library in [&*PYTHON, &*JAVASCRIPT] {
            for (index, definition) in library.definitions.iter().enumerate() {
                assert_eq!(library.module(index).1.error, None, "{}", definition.text);
            }
        }
    }
}
