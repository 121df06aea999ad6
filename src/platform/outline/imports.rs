//! The names that a file takes from other modules.

use std::ops::Range;

use super::{NEAR, Outline, first_name, last_name};
use crate::platform::catalog::library_name;
use crate::platform::sources::Family;
use crate::syntax::go::package_name;

pub struct Import {
    pub local: String,
    /// As written, but for Rust with dots.
    pub module: String,
    /// `None` for the module itself, or its default export.
    pub name: Option<String>,
    family: Family,
}

impl Import {
    /// As the catalog spells it.
    pub fn path(&self) -> String {
        let module = library_name(&self.module, self.family);
        self.name.iter().fold(module, |path, name| path + "." + name)
    }
}

pub fn find(outline: &Outline) -> Vec<Import> {
    let mut found = Vec::new();
    let mut add = |local: &str, module: &str, name: Option<&str>| {
        let name = name.filter(|name| *name != "default").map(str::to_owned);
        found.push(Import {
            local: local.to_owned(),
            module: module.to_owned(),
            name,
            family: outline.family,
        });
    };
    match outline.family {
        Family::Python => python(outline, &mut add),
        Family::Script => script(outline, &mut add),
        Family::Go => go(outline, &mut add),
        Family::Rust => {
            outline.mentions("use", outline.whole()).for_each(|at| rust(outline, at + 3, "", 0, &mut add))
        }
    }
    found
}

type Add<'a> = dyn FnMut(&str, &str, Option<&str>) + 'a;

/// The pairs of name and local name in `a, b as c, d: e`.
fn pairs(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split(',').filter_map(|item| {
        let mut words = item
            .split(|letter: char| letter.is_whitespace() || "(){}:\\".contains(letter))
            .filter(|word| !matches!(*word, "" | "type"));
        let name = words.next()?;
        Some((name, words.next_back().unwrap_or(name)))
    })
}

fn statement(outline: &Outline, at: usize) -> Range<usize> {
    at..outline.scan(at, |_, byte| matches!(byte, b'\n' | b';'))
}

fn python(outline: &Outline, add: &mut Add) {
    for at in outline.mentions("import", outline.whole()) {
        let from = outline.line_before(at).trim().strip_prefix("from ");
        for (name, local) in pairs(&outline.code[statement(outline, at + "import".len())]) {
            match from {
                Some(module) => add(local, module.trim(), Some(name)),
                None if name == local => add(first_name(name), first_name(name), None),
                None => add(local, name, None),
            }
        }
    }
}

fn script(outline: &Outline, add: &mut Add) {
    let code = &outline.code;
    let mut clause = |clause: &str, module: &str| {
        let (whole, named) = clause.split_once('{').unwrap_or((clause, ""));
        pairs(whole).for_each(|(_, local)| add(local, module, None));
        pairs(named.split('}').next().unwrap_or("")).for_each(|(name, local)| add(local, module, Some(name)));
    };
    for keyword in ["import", "require"] {
        for at in outline.mentions(keyword, outline.whole()).map(|at| at + keyword.len()) {
            let quote =
                outline.scan(at, |here, byte| matches!(byte, b'"' | b';' | b'(') || here > at + 10 * NEAR);
            let Some(module) = outline.literal(quote..(quote + NEAR).min(code.len())) else { continue };
            if let Some(names) = code[at..quote].trim_end().strip_suffix("from") {
                clause(names, module);
            } else if code[at..].starts_with("(\"") {
                // `const { a } = await import("m")`, `const a = require("m").default`
                let before =
                    code[..at - keyword.len()].trim_end().trim_end_matches('(').trim_end_matches("await");
                let Some(target) = before.trim_end_matches([' ', '(']).strip_suffix('=').map(str::trim_end)
                else {
                    continue;
                };
                let open = target.ends_with('}').then(|| outline.partner(target.len() - 1).unwrap_or(0));
                clause(open.map_or(last_name(target), |open| &target[open..]), module);
            }
        }
    }
}

fn go(outline: &Outline, add: &mut Add) {
    for at in outline.mentions("import", outline.whole()) {
        let whole = statement(outline, at + "import".len());
        for quote in outline.code[whole.clone()].match_indices('"').map(|(found, _)| whole.start + found) {
            let module = outline.literal(quote..whole.end).unwrap_or("");
            let alias = last_name(outline.line_before(quote).trim_end());
            add(if matches!(alias, "" | "import") { package_name(module) } else { alias }, module, None);
        }
    }
}

/// One branch of a `use` tree, which starts at `at`.
fn rust(outline: &Outline, at: usize, prefix: &str, depth: usize, add: &mut Add) {
    let end = outline.scan(at, |_, byte| matches!(byte, b'{' | b',' | b';'));
    let mut words = outline.code[at..end].split_whitespace();
    let path = format!("{prefix}{}", words.next().unwrap_or("").replace("::", "."));
    if !outline.code[end..].starts_with('{') {
        let path = path.trim_end_matches(".self");
        return add(words.next_back().unwrap_or(last_name(path)), path, None);
    }
    let mut next = end;
    while depth < 8 && next < outline.closing(end) {
        rust(outline, next + 1, &path, depth + 1, add);
        next = outline.scan(next + 1, |_, byte| byte == b',');
    }
}
