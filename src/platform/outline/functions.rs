//! Where each named function starts and ends. An unnamed one counts as part of the function that holds it.

use std::ops::Range;

use super::{NEAR, Outline, first_name, last_name};
use crate::platform::sources::Family;

pub struct Function {
    /// Empty for a callback at the top level.
    pub name: Range<usize>,
    /// With its decorators.
    pub span: Range<usize>,
    /// The name of its class, or of its receiver's type.
    pub owner: Option<Range<usize>>,
    pub parent: Option<usize>,
}

/// A class or an `impl` block.
struct Owner {
    name: Range<usize>,
    span: Range<usize>,
}

pub fn find(outline: &Outline) -> Vec<Function> {
    let (mut found, owners) = match outline.family {
        Family::Python => (
            python(outline, "def").map(|(name, span)| function(name, span)).collect(),
            python(outline, "class").map(|(name, span)| Owner { name, span }).collect(),
        ),
        Family::Script => (script(outline), blocks(outline, "class")),
        Family::Go => (go(outline), Vec::new()),
        Family::Rust => (
            blocks(outline, "fn").into_iter().map(|own| function(own.name, own.span)).collect(),
            blocks(outline, "impl"),
        ),
    };
    found.sort_by_key(|function: &Function| function.span.start);
    let (mut functions, mut open) = (Vec::<Function>::new(), Vec::new());
    for mut function in found {
        while open.pop_if(|outer: &mut usize| functions[*outer].span.end <= function.span.start).is_some() {}
        function.parent = open.last().copied();
        if function.name.is_empty() && function.parent.is_some() {
            continue;
        }
        let before = &owners[..owners.partition_point(|owner| owner.span.start < function.span.start)];
        let owner = before.iter().rev().take(8).find(|owner| function.span.start < owner.span.end);
        let is_member = |owner: &&Owner| {
            function.parent.is_none_or(|outer| functions[outer].span.start < owner.span.start)
        };
        function.owner = function.owner.take().or(owner.filter(is_member).map(|owner| owner.name.clone()));
        open.push(functions.len());
        functions.push(function);
    }
    functions
}

fn function(name: Range<usize>, span: Range<usize>) -> Function {
    Function { name, span, owner: None, parent: None }
}

/// The name that comes next after `at`.
fn name_after(outline: &Outline, at: usize) -> Range<usize> {
    let rest = outline.code[at..].trim_start_matches([' ', '*']);
    let start = outline.code.len() - rest.len();
    start..start + first_name(rest).len()
}

fn python<'o>(
    outline: &'o Outline,
    keyword: &'o str,
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + 'o {
    let code = &outline.code;
    outline.mentions(keyword, outline.whole()).filter_map(move |at| {
        let before = Some(outline.line_before(at)).filter(|before| matches!(before.trim(), "" | "async"))?;
        let indent = before.len() - before.trim_start().len();
        let mut start = at - before.len();
        while start > 0 && outline.line_before(start - 1).trim_start().starts_with('@') {
            start -= 1 + outline.line_before(start - 1).len();
        }
        let ends = |at: usize| {
            let next = &code[at + 1..];
            let rest = next.trim_start_matches([' ', '\t', '\r']);
            next.len() - rest.len() <= indent && !rest.starts_with('\n')
        };
        Some((
            name_after(outline, at + keyword.len()),
            start..outline.scan(at, |at, byte| byte == b'\n' && ends(at)),
        ))
    })
}

/// Each `keyword Name … { … }`. An `impl` is named by the type that it is for.
fn blocks(outline: &Outline, keyword: &str) -> Vec<Owner> {
    let block = |at: usize| {
        let open = outline.scan(at, |here, byte| matches!(byte, b'{' | b';') || here > at + 10 * NEAR);
        let head = Some(at..open).filter(|_| outline.code[open..].starts_with('{'))?;
        let mut name = name_after(outline, at + keyword.len());
        if keyword == "impl" {
            outline.line_before(at).trim().is_empty().then_some(())?;
            let generics =
                || outline.code[head.clone()].find("> ").filter(|_| name.is_empty()).map(|end| at + end + 1);
            let after = outline.mentions("for", head.clone()).next().map(|at| at + 3).or_else(generics);
            name = after.map_or(name, |after| name_after(outline, after));
        }
        (!name.is_empty()).then(|| Owner { name, span: at..outline.closing(open) })
    };
    outline.mentions(keyword, outline.whole()).filter_map(block).collect()
}

fn go(outline: &Outline) -> Vec<Function> {
    let declared = outline.mentions("func", outline.whole()).filter(|at| outline.line_before(*at).is_empty());
    let read = |at: usize| {
        let receiver = outline.code[at..].starts_with("func (").then(|| outline.closing(at + 5));
        let name = name_after(outline, receiver.map_or(at + 4, |end| (end + 1).min(outline.code.len())));
        let owner = receiver.map(|end| {
            let end = outline.code[at..end].find('[').map_or(end, |generics| at + generics);
            end - last_name(&outline.code[..end]).len()..end
        });
        Function { owner, ..function(name, at..outline.scan(at, |_, byte| byte == b'\n')) }
    };
    declared.map(read).collect()
}

fn script(outline: &Outline) -> Vec<Function> {
    let code = &outline.code;
    let declared = outline.calls.iter().filter_map(|call| {
        let before = code[..call.name.start].trim_end();
        let body =
            body_after(outline, call.args.end + 1).filter(|_| !before.ends_with(['?', '.', '=', '(']))?;
        Some(function(call.name.clone(), call.name.start..outline.closing(body)))
    });
    let unnamed = outline.mentions("function", outline.whole()).filter_map(|at| {
        let paren = code.len()
            - code[at + "function".len()..].trim_start_matches([' ', '*']).strip_prefix('(')?.len()
            - 1;
        Some(bound(outline, at, outline.closing(body_after(outline, outline.closing(paren) + 1)?)))
    });
    let arrows = code
        .match_indices("=>")
        .map(|(at, _)| bound(outline, parameters(outline, at), outline.expression(at + 2).end));
    declared.chain(unnamed).chain(arrows).collect()
}

/// The brace that opens a body after the parameters that end before `at`, past any return type.
fn body_after(outline: &Outline, at: usize) -> Option<usize> {
    let code = &outline.code;
    let rest = code.get(at..)?.trim_start_matches(' ');
    if !rest.starts_with(['{', ':']) {
        return None;
    }
    let mut angles = 0;
    let open = outline.scan(at, |here, byte| {
        angles += i32::from(byte == b'<') - i32::from(byte == b'>' && !code[..here].ends_with('='));
        let is_body = byte == b'{' && !code[..here].trim_end().ends_with([':', '|', '&']);
        here > at + NEAR || angles <= 0 && (is_body || matches!(byte, b';' | b',' | b'\n' | b'='))
    });
    code[open..].starts_with('{').then_some(open)
}

/// Where the parameters of the arrow at `arrow` start.
fn parameters(outline: &Outline, arrow: usize) -> usize {
    let before = outline.code[..arrow].trim_end();
    let line = outline.line_before(before.len());
    let close = match line.rfind("): ") {
        _ if before.ends_with(')') => Some(before.len() - 1),
        Some(at) => Some(before.len() - line.len() + at),
        None => None,
    };
    let open = close.map(|close| outline.before_type_arguments(outline.partner(close).unwrap_or(0)));
    open.unwrap_or(before.len() - last_name(before).len())
}

/// A function expression, named by the variable or key that takes it, also through a wrapper at the top level.
fn bound(outline: &Outline, start: usize, end: usize) -> Function {
    let line = outline.line_before(start);
    let before = line.trim_end().trim_end_matches("async").trim_end();
    let is_declaration = ["export ", "const "].iter().any(|word| line.starts_with(word));
    let name = outline.binding(start, start).filter(|_| before.ends_with(['=', ':']) || is_declaration);
    let at = name.and_then(|name| {
        outline.mentions(name, start - line.len()..start).next().map(|at| at..at + name.len())
    });
    function(at.clone().unwrap_or(start..start), at.map_or(start, |name| name.start)..end)
}
