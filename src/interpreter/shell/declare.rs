//! Assignments, and the commands that declare and remove variables.

use std::rc::Rc;

use super::merging::leading_variable;
use super::variables::Value;
use super::{Exec, FAILURE, SUCCESS, Shell};
use crate::interpreter::Construct;
use crate::interpreter::run::Status;
use crate::source::limits;
use crate::syntax::shell::{self, Assignment, Part, Word, is_name};

/// An assignment whose words are expanded.
pub struct Evaluated {
    name: String,
    key: Option<String>,
    append: bool,
    given: Given,
}

enum Given {
    Nothing,
    Text(String),
    Elements(Vec<(Option<String>, String)>),
}

impl Evaluated {
    /// From `name` or `name=value`.
    fn of_text(text: &str) -> Self {
        let (name, given) = text
            .split_once('=')
            .map_or((text, Given::Nothing), |(name, text)| (name, Given::Text(text.into())));
        Self { name: name.to_owned(), key: None, append: false, given }
    }
}

pub fn is_declaration(name: &str, bash: bool) -> bool {
    matches!(name, "local" | "export" | "readonly") || (bash && matches!(name, "declare" | "typeset"))
}

fn is_constant(parts: &[Part]) -> bool {
    parts.iter().all(|part| match part {
        Part::Double(inner) => is_constant(inner),
        _ => matches!(part, Part::Text(_) | Part::Quoted(_)),
    })
}

/// `name[key]` in its parts.
pub fn split_subscript(text: &str) -> (&str, Option<&str>) {
    let parts = text.strip_suffix(']').and_then(|text| text.split_once('['));
    parts.map_or((text, None), |(name, key)| (name, Some(key)))
}

impl Shell<'_, '_> {
    pub fn evaluate(&mut self, assignment: &Assignment) -> Exec<Evaluated> {
        let key = assignment.index.as_ref().map(|word| self.text(word)).transpose()?;
        let given = match &assignment.value {
            shell::Value::Word(word) => Given::Text(self.text(word)?),
            shell::Value::Array(words) => {
                let mut elements = Vec::new();
                for (key, word) in words {
                    match key {
                        Some(key) => elements.push((Some(self.text(key)?), self.text(word)?)),
                        None => {
                            elements.extend(self.list_fields(word)?.into_iter().map(|field| (None, field)))
                        }
                    }
                }
                Given::Elements(elements)
            }
        };
        Ok(Evaluated { name: assignment.name.clone(), key, append: assignment.append, given })
    }

    pub fn perform(&mut self, assignment: &Assignment) -> Exec<()> {
        let name = assignment.name.as_str();
        let extends = assignment.index.is_none()
            && matches!(&assignment.value, shell::Value::Word(word) if leading_variable(&word.parts) == Some(name));
        let born = self.state.variables.own.get(name).map_or(0, |variable| variable.born);
        let value = self.read_emptiness_only(extends, false, |shell| shell.evaluate(assignment))?;
        self.store(value)?;
        let variable = self.variable_mut(name);
        variable.born = if extends { born } else { variable.born };
        variable.is_default =
            matches!(&assignment.value, shell::Value::Word(word) if is_constant(&word.parts));
        Ok(())
    }

    pub fn store(&mut self, Evaluated { name, key, append, given }: Evaluated) -> Exec<()> {
        match (given, key) {
            (Given::Nothing, _) => Ok(()),
            (Given::Elements(elements), _) => self.store_elements(&name, elements, append),
            (Given::Text(text), Some(key)) => {
                let before = if append { self.element(&name, &key)? } else { None };
                self.assign_element(&name, &key, Some(before.unwrap_or_default() + &text))
            }
            (Given::Text(text), None) if append => {
                let join = if self.state.variables.has(&name, 'i') { "+" } else { "" };
                let born = self.state.variables.own.get(&name).map_or(0, |variable| variable.born);
                let textual = join.is_empty() && !self.state.variables.has(&name, 'n');
                let before =
                    self.read_emptiness_only(textual, false, |shell| shell.get(&name)).unwrap_or_default();
                self.spend(before.len() / 256)?;
                self.assign(&name, before + join + &text)?;
                self.variable_mut(&name).born = born;
                Ok(())
            }
            (Given::Text(text), None) => self.assign(&name, text),
        }
    }

    fn store_elements(
        &mut self,
        name: &str,
        elements: Vec<(Option<String>, String)>,
        append: bool,
    ) -> Exec<()> {
        self.spend(elements.len() / 8)?;
        let value = self.change(name, !append)?;
        match value {
            Value::Map(items) if !append => items.clear(),
            _ if !append => *value = Value::list([]),
            _ => {}
        }
        for (key, text) in elements {
            if let Some(key) = key {
                self.assign_element(name, &key, Some(text))?;
                continue;
            }
            match self.change(name, false)?.array() {
                Some(items) if items.len() < limits::LIST_ITEMS => {
                    items.insert(items.keys().next_back().map_or(0, |last| last.saturating_add(1)), text);
                }
                _ => return self.give_up("it builds an array that we cannot hold"),
            }
        }
        Ok(())
    }

    pub fn declare_words(&mut self, command: &str, words: &[Word]) -> Exec<Status> {
        let mut operands = Vec::new();
        for word in words {
            match word.parts.as_slice() {
                [Part::Assignment(assignment)] => operands.push(self.evaluate(assignment)?),
                _ => operands.extend(self.fields(word)?.iter().map(|text| Evaluated::of_text(text))),
            }
        }
        self.declare(command, operands)
    }

    pub fn declare_texts(&mut self, command: &str, texts: &[String]) -> Exec<Status> {
        self.declare(command, texts.iter().map(|text| Evaluated::of_text(text)).collect())
    }

    fn declare(&mut self, command: &str, operands: Vec<Evaluated>) -> Exec<Status> {
        let (options, operands): (Vec<_>, Vec<_>) =
            operands.into_iter().partition(|operand| operand.name.starts_with(['-', '+']));
        let mut letters: String = options.iter().filter_map(|option| option.name.strip_prefix('-')).collect();
        if !self.bash && letters.contains(|letter| !"p-".contains(letter)) {
            self.bashism(&format!("{command} -{letters}"));
            return self.fatal(2, &format!("{command}: Illegal option"));
        }
        if let Some(letter) = letters.chars().find(|letter| "Anglu".contains(*letter) && command != "export")
        {
            let construct =
                if letter == 'A' { Construct::BashAssociativeArray } else { Construct::BashDeclareOption };
            if self.lacks(construct, &format!("{command} -{letter}")) {
                // Bash assigns an array before it reads the options, and takes each key for a sum.
                for operand in
                    operands.into_iter().filter(|operand| matches!(operand.given, Given::Elements(_)))
                {
                    self.store(operand)?;
                }
                return self.complain(2, &format!("{command}: -{letter}: invalid option"));
            }
        }
        if letters.contains(['f', 'F']) {
            let defined = operands.iter().all(|operand| self.state.functions.contains_key(&operand.name));
            if defined {
                let listing = self.run.unmodelled("the output of `declare -f`", &self.file.loc(self.span));
                self.write(1, &listing)?;
            }
            return Ok(Status::Code(i32::from(!defined)));
        }
        if letters.contains('p') {
            let set = operands.iter().all(|operand| !matches!(*self.value(&operand.name), Value::Unset));
            let listing = self.run.unmodelled("the output of `declare -p`", &self.file.loc(self.span));
            return self.write(1, &listing).map(|()| Status::Code(i32::from(!set)));
        }
        if command == "local" && !self.state.variables.in_function() {
            return self.misuse(1, "local: can only be used in a function");
        }
        let local = !matches!(command, "export" | "readonly") && !letters.contains('g');
        match command {
            "export" => letters = if letters.contains('n') { "X" } else { "x" }.into(),
            "readonly" => letters.push('r'),
            _ => {}
        }
        let mut status = SUCCESS;
        for operand in operands {
            if crate::interpreter::has_hole(&operand.name) {
                self.adopt_settings(operand.name)?;
            } else if !is_name(&operand.name) {
                status = self.misuse(1, &format!("{command}: `{}': not a valid identifier", operand.name))?;
            } else if self.state.variables.has(&operand.name, 'r')
                && (local || !matches!(operand.given, Given::Nothing))
            {
                status = self.misuse(1, &format!("{}: readonly variable", operand.name))?;
            } else {
                self.declare_one(operand, &letters, local)?;
            }
        }
        Ok(status)
    }

    fn declare_one(&mut self, operand: Evaluated, letters: &str, local: bool) -> Exec<()> {
        let name = operand.name.clone();

        if local {
            self.state.variables.localise(&name, self.bash, self.run.epoch());
        }
        if letters.contains(['a', 'A']) {
            match self.change(&name, false)? {
                Value::Map(_) => {}
                value if letters.contains('A') => *value = Value::Map(Default::default()),
                value => drop(value.array()),
            }
        }
        let variable = self.variable_mut(&name);
        variable.attributes.retain(|attribute| attribute != 'n' || !letters.contains('n'));
        variable.attributes.extend(letters.chars().filter(|letter| "ilu".contains(*letter)));
        self.store(operand)?;
        let variable = self.variable_mut(&name);
        variable.attributes.extend(letters.chars().filter(|letter| "nr".contains(*letter)));
        variable.exported = (variable.exported || letters.contains('x')) && !letters.contains('X');
        Ok(())
    }

    pub fn unset(&mut self, arguments: &[String]) -> Exec<Status> {
        let functions = arguments.iter().any(|word| word == "-f");
        for word in arguments.iter().filter(|word| !word.starts_with('-')) {
            match split_subscript(word) {
                _ if functions => drop(Rc::make_mut(&mut self.state.functions).remove(word)),
                (name, _) if self.state.variables.has(name, 'r') => return Ok(FAILURE),
                (name, Some(key)) if key != "@" => self.assign_element(name, key, None)?,
                (name, _) => {
                    *self.change(name, true)? = Value::Unset;
                    let variable = self.variable_mut(name);
                    (variable.exported, variable.attributes) = Default::default();
                }
            }
        }
        Ok(SUCCESS)
    }
}
