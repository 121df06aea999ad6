//! The controls that a function applies to a call that it makes.

use std::ops::Range;

use super::code::{Code, Func, Module};
use super::sites::Site;
use super::vocabulary::{ControlKind, VOCABULARY, Words};
use super::{Acts, Control};
use crate::platform::catalog::CLIENTS;
use crate::platform::outline::{Call, is_name};
use crate::platform::sources::Family;

/// Bytes of an option's value that are read.
const VALUE_BYTES: usize = 2_000;

fn control(kind: &'static ControlKind, module: &Module, range: Range<usize>) -> Control {
    Control { name: &kind.name, acts: kind.acts, loc: module.loc(range), on_client: false }
}

/// The kind of control that a call's names speak of.
pub fn kind_of(module: &Module, call: &Call) -> Option<&'static ControlKind> {
    let index = module.calls.partition_point(|other| other.name.start < call.name.start);
    *module.kinds.get(index)?.get_or_init(|| read_kind(module, call))
}

fn read_kind(module: &Module, call: &Call) -> Option<&'static ControlKind> {
    let (name, names) = (module.name(call), module.chain(call).names);
    let mut words = Words::of(name);
    let is_class = module.family != Family::Go && name.starts_with(char::is_uppercase);
    if is_class
        || words.0.first().is_none_or(|first| VOCABULARY.makers.has(first))
        || words.fit(&VOCABULARY.inert)
    {
        return None;
    }
    names.iter().rev().nth(1).into_iter().for_each(|receiver| words.add(receiver));
    let kind = VOCABULARY.control.iter().find(|kind| words.fit(&kind.phrases))?;
    // What is redacted for a log or an error is not what is sent.
    let is_for_log = || {
        let mut round = module.calls_in(call.name.start.saturating_sub(VALUE_BYTES)..call.name.start).iter();
        round.any(|outer| {
            outer.args.contains(&call.name.start) && Words::of(&module.callee(outer)).fit(&VOCABULARY.inert)
        })
    };
    let is_after = words.0.iter().any(|word| matches!(word.as_str(), "after" | "post"));
    (kind.acts >= Acts::Records || !is_after && !is_for_log()).then_some(kind)
}

/// The control that this call applies, by its names.
pub fn applied_by(module: &Module, call: &Call) -> Option<Control> {
    kind_of(module, call).map(|kind| control(kind, module, module.chain(call).start..call.name.end))
}

/// Those on the way to the call at `at`, strongest first. One that only records may come after it.
pub fn before(code: &Code, func: &Func, at: usize) -> Vec<Control> {
    let module = &func.module;
    let mut found = refusals(func, at);
    for call in func.calls().filter(|call| call.name.start != at) {
        let kind = kind_of(module, call).or_else(|| in_helper(func, call));
        let is_before = call.name.start < at
            || module.calls_in(at..at + 1).iter().any(|own| own.args.contains(&call.name.start));
        let range = || module.chain(call).start..call.name.end;
        match kind {
            Some(kind) if is_before || kind.acts >= Acts::Records => {
                found.push(control(kind, module, range()))
            }
            None if is_before && is_check(code, func, call) => found.push(Control {
                name: "check",
                acts: Acts::Checks,
                loc: module.loc(range()),
                on_client: false,
            }),
            _ => {}
        }
    }
    strongest_first(found)
}

/// The words of the call that applies a control, with the start of its arguments, where a hook's event is named.
pub fn words_of(module: &Module, control: &Control) -> Words {
    /// Bytes of the arguments.
    const NEAR: usize = 120;
    let at = control.loc.span.range();
    let end = module.calls_in(at.clone()).last().map_or(at.end, |call| call.args.end.min(at.end + NEAR));
    Words::of(module.written(at.start..end))
}

pub fn strongest_first(mut controls: Vec<Control>) -> Vec<Control> {
    controls.sort_by_key(|control| (control.acts, control.name));
    controls.dedup_by_key(|control| control.name);
    controls
}

/// The function of the same file that `call` enters.
pub fn helper(func: &Func, call: &Call) -> Option<Func> {
    let module = &func.module;
    let is_own = match module.chain(call).names[..] {
        [_] | ["self" | "this" | "cls" | "Self", _] => true,
        // A Go receiver.
        [receiver, _] => module.family == Family::Go && receiver.len() <= 2,
        _ => false,
    };
    is_own.then(|| module.function_named(module.name(call))).flatten().filter(|helper| helper != func)
}

/// A control inside a helper that sends nothing itself: `self._prepare(request)`.
fn in_helper(func: &Func, call: &Call) -> Option<&'static ControlKind> {
    // One whose answer picks a branch decides how to call, not whether.
    let before = func.module.line_before(call.name.start).trim_start();
    if ["if ", "elif ", "while "].iter().any(|word| before.starts_with(word)) {
        return None;
    }
    let helper = helper(func, call)
        .filter(|helper| helper.sites().next().is_none() && helper.span().len() < VALUE_BYTES)?;
    let kinds = helper.calls().filter_map(|inner| kind_of(&helper.module, inner));
    kinds.filter(|kind| kind.acts != Acts::Rewrites).min_by_key(|kind| kind.acts)
}

/// A statement that only calls a function of the repository which can throw.
fn is_check(code: &Code, func: &Func, call: &Call) -> bool {
    let (module, name) = (&func.module, func.module.name(call));
    matches!(module.line_before(call.name.start).trim(), "" | "await")
        && !call.args.is_empty()
        && module.chain(call).names.len() == 1
        && !Words::of(name).fit(&VOCABULARY.setup_checks)
        && code
            .definition(module, name)
            .is_some_and(|check| check.can_throw() && check.sites().next().is_none())
}

/// Refusals that are written out: `if spent > limit: raise OverBudget()`.
fn refusals(func: &Func, at: usize) -> Vec<Control> {
    let module = &func.module;
    let throws =
        ["raise", "throw"].into_iter().flat_map(|word| module.mentions(word, func.span().start.min(at)..at));
    let refusal = |throw: usize| {
        let range = module.expression(throw);
        let words = Words::of(module.written(range.start..range.end.min(range.start + VALUE_BYTES)));
        let kind = VOCABULARY
            .control
            .iter()
            .find(|kind| kind.subjects.as_ref().is_some_and(|own| own.fits(&words)))?;
        // A limit on one reply's tokens is called a budget too.
        words.0.iter().all(|word| word != "thinking" && word != "max").then(|| control(kind, module, range))
    };
    throws.filter(|throw| module.function_at(*throw) == func.index).filter_map(refusal).collect()
}

/// Those that the function gives the client which it builds at `site`.
pub fn on_client(code: &Code, func: &Func, site: &Site) -> Vec<Control> {
    let module = &func.module;
    let mut found = Vec::new();
    let mut add = |name, acts, word: &str, at: usize| {
        found.push(Control { name, acts, loc: module.loc(at..at + word.len()), on_client: true })
    };
    for (word, at, value) in options(func, &CLIENTS.hooks) {
        // A hook on an HTTP client is nearly always about signing in or logging.
        let is_on_request = || module.written(at..value.end).to_lowercase().contains("request");
        if site.kind.kind != "http" || is_on_request() && can_refuse(code, func, value.clone()) {
            add("hooks", Acts::Refuses, word, at);
        }
    }
    for (word, at, value) in options(func, &CLIENTS.carriers).filter(|_| site.is_model()) {
        let words = value_words(func, value.clone());
        match VOCABULARY.control.iter().find(|kind| words.fit(&kind.phrases)) {
            _ if word == "rate_limiter" => add("limiter", Acts::Waits, word, at),
            Some(kind) => add(&kind.name, kind.acts, word, at),
            None if can_refuse(code, func, value) && words.fit(&VOCABULARY.checking) => {
                add("hooks", Acts::Refuses, word, at)
            }
            None if words.fit(&VOCABULARY.checking) => add("check", Acts::Checks, word, at),
            None => {}
        }
    }
    for (word, at, value) in
        options(func, &CLIENTS.addresses).filter(|_| matches!(&*site.kind.kind, "model" | "cloud"))
    {
        if value_words(func, value).fit(&VOCABULARY.proxies) {
            add("proxy", Acts::Redirects, word, at);
        }
    }
    strongest_first(found)
}

/// Whether the function points its client at some address.
pub fn has_address(func: &Func) -> bool {
    options(func, &CLIENTS.addresses).next().is_some()
}

/// Each of `words` that the function uses as a keyword, a field, a method or an event's name, with what follows it.
fn options<'f>(
    func: &'f Func,
    words: &'static [String],
) -> impl Iterator<Item = (&'static str, usize, Range<usize>)> + 'f {
    let module = &func.module;
    let uses = move |word: &'static String| {
        let (span, text) = (func.span(), module.written(func.span()));
        let found = memchr::memmem::find_iter(text.as_bytes(), word).map(move |at| span.start + at);
        found.filter_map(move |at| {
            let (before, after) = (module.code.get(..at)?, module.code.get(at + word.len()..)?);
            let is_code = module.code[at..].starts_with(word.as_str())
                && !before.bytes().next_back().is_some_and(is_name);
            let is_quoted = before.ends_with('"')
                && module.written(at + word.len()..at + word.len() + 1).starts_with(['"', '\'']);
            let rest = after.trim_start_matches([' ', ']']);
            let is_keyword = rest.starts_with(['=', ':'])
                && (is_quoted || before.trim_end().ends_with(['(', ',', '{', '.']));
            let is_method = before.ends_with('.') && rest.starts_with(['(', '.', '[']);
            let is_event = is_quoted && word.ends_with("_execute");
            // A parameter only says what a caller may pass.
            let is_parameter = module.line_before(at).contains("def ");
            let is_used =
                (is_keyword && (is_code || is_quoted) && !is_parameter || is_method && is_code || is_event)
                    && module.function_at(at) == func.index;
            let value = module.code.len() - rest.trim_start_matches(['=', ':']).len();
            is_used.then(|| (word.as_str(), at, module.expression(value)))
        })
    };
    words.iter().flat_map(uses)
}

/// The names that are not members of something.
fn names_in(code: &str) -> impl Iterator<Item = &str> {
    let chains = code[..code.len().min(VALUE_BYTES)].split(|letter| letter != '.' && !is_name(letter as u8));
    chains
        .map(|chain| chain.trim_start_matches("self.").trim_start_matches("this."))
        .filter(|name| name.len() > 2 && !name.contains('.'))
}

/// The words of a value, and of what the variable that it starts with is given.
fn value_words(func: &Func, value: Range<usize>) -> Words {
    let module = &func.module;
    let clipped = |range: Range<usize>| module.written(range.start..range.end.min(range.start + VALUE_BYTES));
    let mut words = Words::of(clipped(value.clone()));
    let name = module.code[value]
        .trim()
        .trim_matches(['(', ')'])
        .trim_start_matches("self.")
        .trim_start_matches("this.");
    module.values(name, module.whole()).take(2).for_each(|given| words.add(clipped(given)));
    words
}

/// Whether the value throws, or names a function that does.
fn can_refuse(code: &Code, func: &Func, value: Range<usize>) -> bool {
    let module = &func.module;
    names_in(&module.code[value]).any(|name| {
        matches!(name, "throw" | "raise")
            || code.definition(module, name).is_some_and(|hook| hook.can_throw())
    })
}
