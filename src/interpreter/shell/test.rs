//! `test`, `[` and `[[ ]]`. Each gives 0 for true, 1 for false and 2 for an error.

use std::cmp::Ordering;
use std::path::PathBuf;

use super::arithmetic::orders;
use super::declare::split_subscript;
use super::merging::{is_quoted_variable, leading_variable};
use super::{Exec, Shell};
use crate::interpreter::run::Status;
use crate::interpreter::{Act, Claim, Construct, FilePart, has_hole};
use crate::source::{Kind, limits, paths};
use crate::syntax::regex::{Dialect, Pattern};
use crate::syntax::shell::{Condition, Join, Part, Word};

fn is_binary(word: &str) -> bool {
    matches!(word, "=" | "-nt" | "-ot" | "-ef") || (orders(word).is_some() && !matches!(word, "<=" | ">="))
}

fn is_unary(word: &str) -> bool {
    word.len() == 2
        && word.strip_prefix('-').is_some_and(|letter| "bcdefghknoprstuvwxzGLNOS".contains(letter))
}

fn code(holds: bool) -> i32 {
    i32::from(!holds)
}

fn negate(code: i32) -> i32 {
    if code > 1 { code } else { 1 - code }
}

impl Shell<'_, '_> {
    pub fn matches(&mut self, pattern: &Pattern, subject: &str) -> Exec<bool> {
        Ok(self.run.test(pattern, subject, &self.file.loc(self.span))? == Some(true))
    }

    pub fn is_empty(&mut self, text: &str) -> Exec<bool> {
        self.equal(text, "")
    }

    pub fn equal(&mut self, left: &str, right: &str) -> Exec<bool> {
        let (subject, wanted) =
            if has_hole(right) && !has_hole(left) { (right, left) } else { (left, right) };
        self.matches(&Pattern::new(Dialect::Equals, wanted), subject)
    }

    pub fn bracket(&mut self, arguments: &[String]) -> Exec<Status> {
        match arguments.split_last() {
            Some((last, arguments)) if last == "]" => self.test(arguments),
            _ => self.complain(2, "[: missing ]"),
        }
    }

    pub fn test(&mut self, arguments: &[String]) -> Exec<Status> {
        if arguments.len() > limits::NESTING {
            return self.give_up("this test is too long");
        }
        match self.expression(&arguments.iter().map(String::as_str).collect::<Vec<_>>())? {
            2 => self.complain(2, "[: unexpected operator or operand"),
            code => Ok(Status::Code(code)),
        }
    }

    fn expression(&mut self, words: &[&str]) -> Exec<i32> {
        match *words {
            [] => return Ok(1),
            [word] => return self.unary("-n", word),
            [left, operator, right] if is_binary(operator) => return self.binary(left, operator, right),
            ["!", word] => return self.unary("-z", word),
            [operator, word] => return if is_unary(operator) { self.unary(operator, word) } else { Ok(2) },
            _ => {}
        }
        for (connective, decisive) in [("-o", 0), ("-a", 1)] {
            if let Some((left, right)) = split_at_connective(words, connective) {
                let (left, right) = (self.expression(left)?, self.expression(right)?);
                return Ok(if left == 2 || (left == decisive && right != 2) { left } else { right });
            }
        }
        match *words {
            ["!", ref rest @ ..] => self.expression(rest).map(negate),
            ["(", ref inner @ .., ")"] => self.expression(inner),
            [_, "=~", _] if !self.bash => {
                self.bashism("=~");
                Ok(2)
            }
            _ => Ok(2),
        }
    }

    fn binary(&mut self, left: &str, operator: &str, right: &str) -> Exec<i32> {
        let holds = match operator {
            "==" if !self.bash => {
                self.bashism("==");
                return Ok(2);
            }
            "=" | "==" => self.equal(left, right)?,
            "!=" => !self.equal(left, right)?,
            "-ef" => self.path(left) == self.path(right),
            "-nt" => self.newer(left, right, Ordering::Greater),
            "-ot" => self.newer(left, right, Ordering::Less),
            "<" | ">" if !has_hole(left) && !has_hole(right) => {
                orders(operator).is_some_and(|wanted| wanted.contains(&left.cmp(right)))
            }
            _ => {
                let (left, right) = (self.run.settle(left.trim()), self.run.settle(right.trim()));
                let numeric =
                    |text: &str| operator.len() == 1 || has_hole(text) || text.parse::<i64>().is_ok();
                match orders(operator) {
                    Some(wanted) if numeric(&left) && numeric(&right) => self.ordered(&left, wanted, &right),
                    _ => return Ok(2),
                }
            }
        };
        Ok(code(holds))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        paths::join(&self.state.cwd, self.run.settle(name))
    }

    fn newer(&mut self, left: &str, right: &str, wanted: Ordering) -> bool {
        let (paths, loc) = ([left, right].map(|name| self.path(name)), self.loc());
        // Taking each choice both ways should also reach the path on which the times are compared.
        let left = self.run.exists(&paths[0], None, &loc);
        let right = self.run.exists_as_likely(&paths[1], None, left, &loc);
        if !(left && right) {
            return self.bash && left.cmp(&right) == wanted;
        }
        let [left, right] = paths.map(|path| self.run.file_time(&path, &loc));
        self.run.compare(&left, &[wanted], &right, true, &loc)
    }

    fn unary(&mut self, operator: &str, operand: &str) -> Exec<i32> {
        Ok(code(match operator {
            "-n" => !self.is_empty(operand)?,
            "-z" => self.is_empty(operand)?,
            "-t" => false,
            "-o" => self.state.options.has(operand),
            "-v" if self.lacks(Construct::BashNewerForm, "-v") => return Ok(2),
            "-v" | "-R" => match split_subscript(operand) {
                (name, Some("@")) => !self.value(name).items().is_empty(),
                (name, Some(key)) => self.element(name, key)?.is_some(),
                (name, None) => self.get(name).is_some(),
            },
            _ => !self.run.settle(operand).is_empty() && self.file_test(operator, operand)?,
        }))
    }

    fn file_test(&mut self, operator: &str, name: &str) -> Exec<bool> {
        let (path, loc, tree) = (self.path(name), self.loc(), self.run.scripts.tree());
        if name.starts_with("/dev/") {
            let stdin = matches!(self.descriptor(0), super::Descriptor::Input(stdin, _) if !stdin.from_host);
            return Ok("-e-a-r-w".contains(operator) || (operator == "-p" && stdin && name == "/dev/stdin"));
        }
        if let Some(program) = super::builtins::installed_program(name) {
            return Ok("-e-f-x-r-s".contains(operator) && self.run.needs(program, &loc));
        }
        let kind = match operator {
            "-f" => Some(Kind::File),
            "-d" => Some(Kind::Folder),
            "-b" | "-c" | "-p" | "-S" | "-g" | "-u" | "-k" => Some(Kind::Other),
            _ => None,
        };
        if !self.run.exists(&path, kind, &loc) {
            return Ok(false);
        }
        Ok(match (operator, tree.stat(&path)) {
            ("-s", _) if !tree.is_folder(&path) => {
                let content = self.run.read_file(&path, &loc).unwrap_or_default();
                !content.is_empty() && (!has_hole(&content) || !self.is_empty(&content)?)
            }
            ("-x", Ok(stat)) => stat.executable || self.run.job.world.ignore_launch_faults,
            ("-L" | "-h", Ok(_)) => {
                path.parent()
                    .and_then(|folder| tree.real(folder).ok())
                    .map(|folder| folder.join(paths::name(&path)))
                    != tree.real(&path).ok()
            }
            ("-L" | "-h", Err(_)) => {
                let file = self.run.file_hole(&path, FilePart::Entry);
                self.run.choose(&file, Claim::IsLink, false, &loc)
            }
            _ => true,
        })
    }

    pub fn condition(&mut self, condition: &Condition) -> Exec<i32> {
        match condition {
            Condition::Unary(operator, word, span) => {
                let alone = word.parts.len() == 1
                    && (matches!(word.parts.first(), Some(Part::Parameter(_))) || is_quoted_variable(word));
                let emptiness_only = (operator == "-n" || operator == "-z")
                    && alone
                    && leading_variable(&word.parts).is_some();
                let operand = self.read_emptiness_only(emptiness_only, false, |shell| shell.text(word))?;
                self.span = *span;
                self.unary(operator, &operand)
            }
            Condition::Binary(left, operator, right, span) => {
                let left = self.text(left)?;
                self.span = *span;
                self.comparison(&left, operator, right)
            }
            Condition::Not(inner) => Ok(code(self.condition(inner)? != 0)),
            Condition::Chain(join, operands) => {
                let mut result = 0;
                for (index, (operand, span)) in operands.iter().enumerate() {
                    result = self.condition(operand)?;
                    if index + 1 < operands.len()
                        && self.run.branch(result == 0, &self.file.loc(*span)) == (*join == Join::Or)
                    {
                        return Ok(code(*join == Join::Or));
                    }
                }
                Ok(result)
            }
        }
    }

    fn comparison(&mut self, left: &str, operator: &str, right: &Word) -> Exec<i32> {
        match operator {
            "=~" => self.regex(left, right),
            "=" | "==" | "!=" => {
                let pattern = self.test_pattern(right)?;
                let plain = pattern.dialect == Dialect::Equals && !pattern.flags.ignore_case;
                let matched =
                    if plain { self.equal(left, &pattern.source)? } else { self.matches(&pattern, left)? };
                Ok(code(matched == (operator != "!=")))
            }
            _ => {
                let right = self.text(right)?;
                if operator.len() == 1 || orders(operator).is_none() {
                    return self.binary(left, operator, &right);
                }
                match (self.calculate(left, 0)?, self.calculate(&right, 0)?) {
                    (Ok(left), Ok(right)) => self.binary(&left, operator, &right),
                    (Err(message), _) | (_, Err(message)) => self.complain(1, &message).map(|_| 1),
                }
            }
        }
    }

    fn regex(&mut self, subject: &str, word: &Word) -> Exec<i32> {
        let (written, loc) = (self.pattern(word, Dialect::Extended)?, self.loc());
        let typed = self.file.text.get(word.span.range()).unwrap_or("");
        let is_unescaped = |letter: &char| {
            word.parts.iter().any(
                |part| matches!(part, Part::Quoted(text) if text.contains(*letter) && !text.contains('\\')),
            ) && typed.replace(r"\\", "").contains(&format!("\\{letter}"))
        };
        if let Some(letter) = typed.contains('\\').then(|| "sSbBwWd".chars().find(is_unescaped)).flatten() {
            self.note(Act::Unescaped(letter));
        }
        let source = match written.is_literal() {
            true => written.source.to_string(),
            false => self.run.posix_pattern(Construct::BashRegexEscape, &written.source, false, &loc),
        };
        let pattern = Pattern::new(written.dialect, source).with(self.match_flags());
        let subject = self.run.settle(subject);
        let Some(matched) = self.run.test(&pattern, &subject, &self.file.loc(self.span))? else {
            return Ok(2);
        };
        let groups = match matched.then(|| pattern.find_at(&subject, 0)) {
            None => Vec::new(),
            Some(Ok(Some(groups))) if !has_hole(&subject) => groups
                .into_iter()
                .map(|group| group.and_then(|range| subject.get(range)).unwrap_or("").to_owned())
                .collect(),
            Some(_) if has_hole(&subject) => {
                let groups = 0..=pattern.source.matches('(').count();
                groups
                    .map(|group| self.run.derive(&format!("group {group} of `{}`", pattern.source), &subject))
                    .collect()
            }
            Some(_) => vec![self.run.unmodelled("the groups of this match", &self.file.loc(self.span))],
        };
        self.assign_list("BASH_REMATCH", groups)?;
        Ok(code(matched))
    }
}

/// The operands of the last `-a` or `-o` that is outside brackets and is not itself an operand.
fn split_at_connective<'w, 't>(
    words: &'w [&'t str],
    connective: &str,
) -> Option<(&'w [&'t str], &'w [&'t str])> {
    let (mut at, mut depth, mut found, mut operand_next) = (0, 0, None, true);
    while let Some(&word) = words.get(at) {
        let compares = words.get(at + 1).is_some_and(|next| is_binary(next)) && at + 2 < words.len();
        let width = match word {
            _ if operand_next && compares => 3,
            _ if operand_next && is_unary(word) => 2,
            _ => 1,
        };
        if width == 1 {
            depth += i32::from(word == "(") - i32::from(word == ")");
            found = found
                .filter(|_| word != connective || depth != 0)
                .or((word == connective && depth == 0).then_some(at));
        }
        operand_next = width == 1 && matches!(word, "(" | "!" | "-a" | "-o");
        at += width;
    }
    Some((words.get(..found?)?, words.get(found? + 1..)?))
}
