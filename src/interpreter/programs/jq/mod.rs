//! `jq`: its command line, input and output. Where 1.6 refuses what 1.7 accepts, the model accepts it.

mod builtins;
mod eval;
mod operators;
mod parse;
mod prelude;
mod value;

use eval::{Bound, Item, Machine, Scope};
use parse::Expr;
use serde_json::{Map, Value, json};
use value::{Fault, to_text, truthy};

use super::options::Options;
use super::tool::{Cache, Done, Stop, Tool, fits, known, unmodelled};
use crate::interpreter::has_hole;
use crate::interpreter::run::Status;

const LONG: &str = "raw-output=r join-output=j compact-output=c null-input=n exit-status=e slurp=s raw-input=R \
    sort-keys=S monochrome-output=M unbuffered=M from-file=f args=@ version=V";
/// The status for input that is not JSON.
const BAD_INPUT: i32 = 4;

static FILTERS: Cache<String, Expr> = Cache::new();

pub fn jq(tool: &mut Tool) -> Done {
    tool.needs()?;
    match filter_input(tool) {
        // A bare hole would pass for plain text, when it may be an answer to the host.
        Err(Stop::Open(_)) if builds_answer(tool) => {
            unmodelled("an answer computed from values that are not known")
        }
        result => result,
    }
}

/// The filter builds an object that goes to the host, or one with a key that some host takes a decision from.
fn builds_answer(tool: &Tool) -> bool {
    let decides = |filter: &str| {
        ["ecision", "permission", "continue", "updated"].iter().any(|key| filter.contains(key))
    };
    tool.args().iter().any(|arg| arg.contains('{') && (tool.process.host_streams[0] || decides(arg)))
}

fn filter_input(tool: &mut Tool) -> Done {
    tool.trouble = 2;
    let (words, mut scope, named) = variables(tool)?;
    let mut options = Options::parse(&words, "rjcnesRSMfV", LONG)?;
    if options.has('V') {
        return super::system::ambient(tool);
    }
    let written = options.shift().unwrap_or(".");
    let filter = if options.has('f') { tool.input(&[written])? } else { written.to_owned() };
    let positional = if options.has('@') { std::mem::take(&mut options.operands) } else { Vec::new() };
    if filter.contains("$ARGS") {
        scope = scope.with(Bound::Variable("ARGS", json!({"positional": positional, "named": named}).into()));
    }
    tool.status_is_answer = options.has('e') || matches!(filter.trim(), "." | "empty");
    let reads = !options.has('n') || calls_input(&filter);
    // A hole inside a string of the filter is carried along; anywhere else it makes the filter unknown.
    let expr = FILTERS.get(filter.clone(), |filter| {
        parse::parse(filter, true).or_else(|stop| known(filter).and(Err(stop)))
    })?;
    let text = if reads { tool.input(&options.operands)? } else { String::new() };
    let (inputs, broken) = inputs(tool, &text, &options)?;
    let home = tool.loc_of(written);
    let mut machine =
        Machine { filter: &filter, home, loc: home.clone(), tool, inputs: inputs.into(), depth: 0 };
    run(&mut machine, &expr, &scope, &options).map_err(|stop| match stop {
        Stop::Open(part) => Stop::Open(if has_hole(&text) { text.clone() } else { part }),
        other => other,
    })?;
    if broken { Err(Stop::Fail(BAD_INPUT, "parse error: the input is not JSON".into())) } else { Ok(()) }
}

/// Whether `input` or `inputs` stands in the filter as a word of its own, outside strings.
fn calls_input(filter: &str) -> bool {
    let code = filter.split('"').step_by(2);
    let mut words = code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && !"_$:.".contains(c)));
    words.any(|word| matches!(word.split('.').next(), Some("input" | "inputs")))
}

/// Takes out the options that define variables, and gives the other words.
fn variables<'r>(tool: &mut Tool<'r, '_>) -> Done<(Vec<String>, Scope<'r>, Map<String, Value>)> {
    let (mut words, mut scope, mut named) = (Vec::new(), Scope::default(), Map::new());
    let mut args = tool.args().iter();
    while let Some(arg) = args.next() {
        if !["--arg", "--argjson", "--rawfile", "--slurpfile"].contains(&arg.as_str()) {
            words.push(arg.clone());
            continue;
        }
        let bad = || Stop::Fail(2, format!("invalid {arg}"));
        let (name, given) = args.next().zip(args.next()).ok_or_else(bad)?;
        let text = if arg.ends_with("file") { tool.read(given)?.ok_or_else(bad)? } else { given.clone() };
        let value = match arg.as_str() {
            "--argjson" => serde_json::from_str(&text).ok(),
            "--slurpfile" => {
                Some(documents(&text)).filter(|(_, broken)| !broken).map(|(values, _)| values.into())
            }
            _ => Some(text.as_str().into()),
        };
        named.insert(name.clone(), value.clone().unwrap_or_else(|| text.as_str().into()));
        scope = scope.with(match value {
            Some(value) => Bound::Variable(name, item(tool, value, &text)),
            None if has_hole(&text) => Bound::Opaque(name, text),
            None => return Err(bad()),
        });
    }
    Ok((words, scope, named))
}

/// The JSON values in a text, and whether something else follows them.
fn documents(text: &str) -> (Vec<Value>, bool) {
    let mut broken = false;
    let stream = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter();
    (stream.map_while(|value| value.inspect_err(|_| broken = true).ok()).collect(), broken)
}

fn inputs(tool: &Tool, text: &str, options: &Options) -> Done<(Vec<Item>, bool)> {
    if options.has('R') && options.has('s') {
        return Ok((vec![text.into()], false));
    }
    if options.has('R') {
        // A hole may hold many lines, but taking it for one keeps the shape of what is built from it.
        return Ok((text.split_terminator('\n').map(Item::from).collect(), false));
    }
    let (values, broken) = documents(text);
    if broken {
        known(text)?;
    }
    if options.has('s') {
        return Ok(((!broken).then(|| values.into()).into_iter().collect(), broken));
    }
    Ok((values.into_iter().map(|value| item(tool, value, text)).collect(), broken))
}

/// Marks the payload, or an object taken from it, so that its fields are recorded as they are looked up.
fn item(tool: &Tool, value: Value, text: &str) -> Item {
    let payload = tool.run.job.payload;
    let field = if !value.is_object() {
        None
    } else if text.trim_end() == payload.trim_end() {
        Some(String::new())
    } else {
        serde_json::from_str::<Value>(payload).ok().and_then(|whole| {
            let part =
                whole.as_object()?.iter().find(|(_, part)| **part == value).map(|(key, _)| format!("{key}."));
            part.or((whole == value).then(String::new))
        })
    };
    Item { field: field.map(Into::into), ..value.into() }
}

fn run<'p>(machine: &mut Machine, expr: &'p Expr, scope: &Scope<'p>, options: &Options) -> Done {
    if options.has('n') {
        machine.inputs.push_front(Item::default());
    }
    let unreadable = !machine.tool.err.is_empty();
    let mut code = 0;
    while let Some(input) = machine.inputs.pop_front() {
        let mut outputs = Vec::new();
        let result = machine.eval(expr, &input, scope, &mut outputs);
        outputs.iter().try_for_each(|output| print(machine.tool, &output.value, options))?;
        code = match result {
            Ok(()) if options.has('e') => outputs.last().map_or(4, |last| i32::from(!truthy(&last.value))),
            Ok(()) => 0,
            Err(Fault::Error(message)) => {
                machine.tool.err.push_str(&format!("jq: error (at <stdin>:1): {}\n", to_text(&message)));
                5
            }
            Err(Fault::Halt(code)) => {
                machine.inputs.clear();
                code
            }
            Err(Fault::Stop(stop)) => return Err(stop),
        };
    }
    machine.tool.status = Status::Code(if unreadable { 2 } else { code });
    Ok(())
}

fn print(tool: &mut Tool, value: &Value, options: &Options) -> Done {
    let mut sorted = None;
    if options.has('S') {
        sorted.insert(value.clone()).sort_all_objects();
    }
    let value = sorted.as_ref().unwrap_or(value);
    match value {
        Value::String(text) if options.last_of("rj").is_some() => tool.out.push_str(text),
        _ if options.has('c') => tool.out.push_str(&value.to_string()),
        _ => tool.out.push_str(&format!("{value:#}")),
    }
    tool.out.extend((!options.has('j')).then_some('\n'));
    fits(tool.out.len())
}
