//! POSIX `awk`: its command line, records and statements.

mod expr;
mod parse;
mod value;

use indexmap::IndexMap;
use parse::{Leave, Program, Rule, Statement};
use rustc_hash::FxHashMap;
use value::Value;

use super::options::Options;
use super::text::unescape;
use super::tool::{Cache, Done, Stop, Tool, fits, known, unmodelled};
use crate::interpreter::has_hole;
use crate::interpreter::run::Status;
use crate::source::Loc;

static PROGRAMS: Cache<String, Program> = Cache::new();

struct Machine<'m, 'r, 'a> {
    tool: &'m mut Tool<'r, 'a>,
    program: &'m Program,
    loc: &'r Loc,
    variables: FxHashMap<String, Value>,
    arrays: FxHashMap<String, IndexMap<String, Value>>,
    /// The record, then its fields.
    fields: Vec<String>,
    returned: Value,
    depth: usize,
}

pub fn awk(tool: &mut Tool) -> Done {
    tool.trouble = 2;
    let mut options = Options::parse(tool.args(), "F:v:f:", "")?;
    let text = match options.value('f') {
        Some(name) => tool.input(&[name])?,
        None => options.shift()?.to_owned(),
    };
    if options.operands.iter().any(|name| name.contains('=')) {
        return unmodelled("an assignment among the files");
    }
    tool.status_is_answer =
        text.split("exit").skip(1).any(|after| !after.trim_start().starts_with(['}', ';']));
    let loc = tool.loc_of(&text);
    let mut settings =
        vec![("FS", options.value('F').unwrap_or(" ")), ("OFS", " "), ("ORS", "\n"), ("RS", "\n")];
    settings.extend(options.values('v').filter_map(|setting| setting.split_once('=')));
    known(&text)?;
    let program = PROGRAMS.get(text, |text| parse::parse(text))?;
    let reads = !program.rules.is_empty() || !program.end.is_empty();
    let inputs = if reads { tool.inputs(&options.operands)? } else { Vec::new() };
    if inputs.iter().any(|(_, text)| has_hole(text)) || settings.iter().any(|(_, value)| has_hole(value)) {
        return Err(Stop::Open(inputs.into_iter().map(|(_, text)| text).collect()));
    }
    let variables =
        settings.into_iter().map(|(name, value)| (name.to_owned(), Value::Input(unescape(value)))).collect();
    let (arrays, returned, depth) = Default::default();
    let fields = vec![String::new()];
    Machine { tool, program: &program, loc, variables, arrays, fields, returned, depth }.run(&inputs)
}

impl Machine<'_, '_, '_> {
    fn run(&mut self, inputs: &[(&str, String)]) -> Done {
        let program = self.program;
        self.set_variable("NR", 0.into());
        if self.block(&program.begin)? != Some(Leave::Exit) {
            self.records(inputs)?;
        }
        self.block(&program.end).map(drop)
    }

    fn records(&mut self, inputs: &[(&str, String)]) -> Done {
        let separator = self.variable("RS").text();
        if separator.chars().count() != 1 {
            return unmodelled("a record separator that is not one character");
        }
        let mut ranges = vec![false; self.program.rules.len()];
        let records = inputs.iter().flat_map(|(_, text)| text.split_terminator(&separator).enumerate());
        for (overall, (in_file, record)) in records.enumerate() {
            self.set_variable("NR", (overall + 1).into());
            self.set_variable("FNR", (in_file + 1).into());
            self.set_record(record.to_owned())?;
            for (rule, in_range) in self.program.rules.iter().zip(&mut ranges) {
                match if self.selects(rule, in_range)? { self.statement(&rule.action)? } else { None } {
                    Some(Leave::Exit) => return Ok(()),
                    Some(_) => break,
                    None => {}
                }
            }
        }
        Ok(())
    }

    fn selects(&mut self, rule: &Rule, in_range: &mut bool) -> Done<bool> {
        let Some(first) = rule.patterns.first() else { return Ok(true) };
        let selected = *in_range || self.condition(first)?;
        if let Some(last) = rule.patterns.get(1) {
            *in_range = selected && !self.eval(last)?.truthy();
        }
        Ok(selected)
    }

    fn condition(&mut self, expr: &parse::Expr) -> Done<bool> {
        let value = self.eval(expr)?.truthy();
        Ok(self.tool.run.branch(value, self.loc))
    }

    fn block(&mut self, statements: &[Statement]) -> Done<Option<Leave>> {
        statements.iter().find_map(|statement| self.statement(statement).transpose()).transpose()
    }

    fn statement(&mut self, statement: &Statement) -> Done<Option<Leave>> {
        self.tool.spend(1)?;
        match statement {
            Statement::Expr(expr) => drop(self.eval(expr)?),
            Statement::Print { formatted, values, to_stderr } => {
                let text = self.printed(*formatted, values)?;
                let stream = if *to_stderr { &mut self.tool.err } else { &mut self.tool.out };
                stream.push_str(&text);
                fits(stream.len())?;
            }
            Statement::Block(statements) => return self.block(statements),
            Statement::If(condition, sides) => {
                let holds = self.eval(condition)?.truthy();
                return self.statement(&sides[usize::from(!holds)]);
            }
            Statement::Loop(condition, parts) => {
                while self.eval(condition)?.truthy() {
                    match self.statement(&parts[0])? {
                        None | Some(Leave::Continue) => drop(self.statement(&parts[1])?),
                        leave => return Ok(leave.filter(|leave| *leave != Leave::Break)),
                    }
                }
            }
            Statement::ForIn(variable, array, body) => {
                for key in self.array(array).keys().cloned().collect::<Vec<_>>() {
                    self.assign(variable, Value::Input(key))?;
                    if let Some(leave) = self.statement(body)?.filter(|leave| *leave != Leave::Continue) {
                        return Ok((leave != Leave::Break).then_some(leave));
                    }
                }
            }
            Statement::Delete(array, parts) if parts.is_empty() => self.array(array).clear(),
            Statement::Delete(array, parts) => {
                let key = self.key(parts)?;
                self.array(array).swap_remove(&key);
            }
            Statement::Leave(leave, value) => {
                match (leave, value.as_ref().map(|value| self.eval(value)).transpose()?) {
                    (Leave::Exit, Some(code)) => self.tool.status = Status::Code(code.number() as i32 & 255),
                    (_, value) => self.returned = value.unwrap_or_default(),
                }
                return Ok(Some(*leave));
            }
        }
        Ok(None)
    }

    fn printed(&mut self, formatted: bool, values: &[parse::Expr]) -> Done<String> {
        let values = self.eval_all(values)?;
        if formatted {
            return value::format(&values);
        }
        let line =
            if values.is_empty() { self.field(0) } else { join(&values, &self.variable("OFS").text())? };
        Ok(line + &self.variable("ORS").text())
    }
}

fn join(values: &[Value], separator: &str) -> Done<String> {
    let texts: Vec<String> = values.iter().map(Value::text).collect();
    fits(texts.iter().map(|text| text.len() + separator.len()).sum())?;
    Ok(texts.join(separator))
}
