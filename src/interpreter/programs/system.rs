//! Programs that tell of the machine, the clock and numbers.

use super::options::number;
use super::tool::{Done, Stop, Tool, fits, known, unmodelled};
use crate::interpreter::run::{Run, Status};
use crate::interpreter::{Act, has_hole, is_hole};
use crate::source::{System, paths};
use crate::syntax::regex::{Dialect, Flags, Pattern, whole};

pub fn ambient(tool: &mut Tool) -> Done {
    unknown_line(tool, |run, name| run.ambient(name))
}

pub fn fresh(tool: &mut Tool) -> Done {
    unknown_line(tool, |run, name| run.fresh(name))
}

pub fn ambient_time(tool: &mut Tool) -> Done {
    unknown_line(tool, |run, name| run.unknown_time(name))
}

fn unknown_line(tool: &mut Tool, hole: fn(&mut Run, String) -> String) -> Done {
    let line = tool.process.argv.join(" ");
    let value = hole(tool.run, format!("the output of `{}`", line.replace(is_hole, "…")));
    if has_hole(&line) {
        return Err(Stop::Open(value));
    }
    tool.line(&value);
    Ok(())
}

pub fn uname(tool: &mut Tool) -> Done {
    if tool.args().iter().any(|word| word != "-s") {
        return ambient(tool);
    }
    tool.line(match tool.run.system() {
        System::Linux => "Linux",
        System::Macos => "Darwin",
        System::Windows => "MINGW64_NT-10.0",
    });
    Ok(())
}

/// Only the root of the work tree is known. Everything else that git says is outside state.
pub fn git(tool: &mut Tool) -> Done {
    let words: Vec<&str> = tool.args().iter().map(String::as_str).collect();
    let folder = match words.as_slice() {
        ["rev-parse", "--show-toplevel"] => tool.path("."),
        ["-C", folder, "rev-parse", "--show-toplevel"] if !has_hole(folder) => tool.path(folder),
        _ => return Err(Stop::Outside),
    };
    let (tree, world) = (tool.run.scripts.tree(), tool.run.job.world);
    let faulty =
        [&world.failing, &world.hanging, &world.garbled].into_iter().flatten().any(|name| name == "git");
    let root = (folder.ancestors().find(|above| tree.stat(&above.join(".git")).is_ok()))
        .or_else(|| [tool.run.job.project, tree.root()].into_iter().find(|root| folder.starts_with(root)));
    let Some(root) = root.filter(|_| !faulty).map(paths::text) else { return Err(Stop::Outside) };
    tool.needs()?;
    tool.line(&root);
    Ok(())
}

pub fn printenv(tool: &mut Tool) -> Done {
    let env = &tool.process.env;
    if tool.args().is_empty() {
        env.iter().for_each(|(name, value)| tool.line(&format!("{name}={value}")));
    }
    for name in tool.args() {
        let value = env.get(known(name)?);
        tool.run.note(Act::Env { name: name.clone(), set: value.is_some() }, tool.loc());
        match value {
            Some(value) => tool.line(value),
            None => tool.status = Status::Code(1),
        }
    }
    Ok(())
}

pub fn seq(tool: &mut Tool) -> Done {
    let numbers = tool.args().iter().map(|arg| number(arg)).collect::<Done<Vec<i64>>>()?;
    let (first, step, last) = match numbers[..] {
        [last] => (1, 1, last),
        [first, last] => (first, 1, last),
        [first, step, last] if step != 0 => (first, step, last),
        _ => return Err(Stop::Fail(1, "invalid operands".into())),
    };
    let values = std::iter::successors(Some(first), |value| value.checked_add(step));
    for value in values.take_while(|value| if step > 0 { *value <= last } else { *value >= last }) {
        tool.spend(1)?;
        tool.line(&value.to_string());
    }
    fits(tool.out.len())
}

pub fn expr(tool: &mut Tool) -> Done {
    (tool.trouble, tool.status_is_answer) = (2, true);
    known(&tool.args().join(" "))?;
    let words: Vec<&str> = tool.args().iter().map(String::as_str).collect();
    let value = match words[..] {
        [value] => value.to_owned(),
        ["length", text] => text.chars().count().to_string(),
        [text, ":", source] | ["match", text, source] => expr_match(tool, text, source)?,
        [left, operator, right] => expr_operation(left, operator, right)?,
        _ => return unmodelled("a long expression"),
    };
    tool.status = Status::Code(i32::from(value.is_empty() || value == "0"));
    tool.line(&value);
    Ok(())
}

fn expr_match(tool: &mut Tool, text: &str, source: &str) -> Done<String> {
    let pattern = Pattern::new(Dialect::Basic, source).with(Flags { at_start: true, ..Flags::default() });
    tool.test(&pattern, text, tool.loc_of(source))?;
    let groups = tool.matches(&pattern, text, 1)?.pop().unwrap_or_default();
    Ok(if source.contains("\\(") {
        groups.get(1).and_then(|group| text.get(group.clone()?)).unwrap_or("").to_owned()
    } else {
        text.get(whole(&groups)).unwrap_or("").chars().count().to_string()
    })
}

fn expr_operation(left: &str, operator: &str, right: &str) -> Done<String> {
    let numbers = left.parse::<i64>().ok().zip(right.parse::<i64>().ok());
    let order = numbers.map_or_else(|| left.cmp(right), |(left, right)| left.cmp(&right));
    let arithmetic =
        |apply: fn(i64, i64) -> Option<i64>| numbers.and_then(|(left, right)| apply(left, right));
    let value = match operator {
        "+" => arithmetic(i64::checked_add),
        "-" => arithmetic(i64::checked_sub),
        "*" => arithmetic(i64::checked_mul),
        "/" => arithmetic(i64::checked_div),
        "%" => arithmetic(i64::checked_rem),
        _ => Some(holds(operator, order).map_or_else(|| unmodelled(format!("`{operator}`")), Ok)?.into()),
    };
    value.map(|value| value.to_string()).ok_or_else(|| Stop::Fail(2, "non-integer argument".into()))
}

/// Whether a comparison operator holds of two values in this order.
pub fn holds(operator: &str, order: std::cmp::Ordering) -> Option<bool> {
    Some(match operator {
        "=" | "==" => order.is_eq(),
        "!=" => order.is_ne(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        _ => return None,
    })
}
