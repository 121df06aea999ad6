//! The inside of `[[ ]]`.

use super::cursor::{Parsed, Parser};
use super::word::Context;
use super::{CommandKind, Condition, Join, Word};

const BINARY: [&str; 13] =
    ["=", "==", "!=", "=~", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];
const UNARY_LETTERS: &str = "abcdefghknoprstuvwxzGLNORS";

impl Parser<'_> {
    pub fn test(&mut self) -> Parsed<CommandKind> {
        let condition = self.chain(Join::Or)?;
        self.expect("]]")?;
        Ok(CommandKind::Test(condition))
    }

    fn chain(&mut self, join: Join) -> Parsed<Condition> {
        let mut operands = Vec::new();
        loop {
            self.blank_lines()?;
            let start = self.at;
            let operand = if join == Join::Or { self.chain(Join::And)? } else { self.nested(Self::term)? };
            let span = self.since(start);
            self.blank_lines()?;
            let more = self.eat(if join == Join::Or { "||" } else { "&&" });
            if !more && operands.is_empty() {
                return Ok(operand);
            }
            operands.push((operand, span));
            if !more {
                return Ok(Condition::Chain(join, operands));
            }
        }
    }

    fn term(&mut self) -> Parsed<Condition> {
        self.blank_lines()?;
        let start = self.at;
        if self.eat_keyword("!") {
            return Ok(Condition::Not(Box::new(self.nested(Self::term)?)));
        }
        if self.eat("(") {
            let inner = self.chain(Join::Or)?;
            self.expect(")")?;
            return Ok(inner);
        }
        let left = self.operand()?;
        let letter = left.bare().and_then(|text| text.strip_prefix('-')).filter(|letter| letter.len() == 1);
        if let Some(letter) = letter.filter(|letter| UNARY_LETTERS.contains(letter)) {
            if letter == "v" {
                self.note_newer(start, 2);
            }
            return Ok(Condition::Unary(format!("-{letter}"), self.operand()?, self.since(start)));
        }
        let operator = match self.token() {
            "" if matches!(self.peek(), Some(b'<' | b'>')) => self.take(1),
            token if BINARY.contains(&token) => self.take(token.len()),
            _ => return Ok(Condition::Unary("-n".into(), left, self.since(start))),
        };
        self.blanks();
        let right = if operator == "=~" { self.parts(Context::Regex)? } else { self.operand()? };
        Ok(Condition::Binary(left, operator.to_owned(), right, self.since(start)))
    }

    fn operand(&mut self) -> Parsed<Word> {
        if self.token() == "]]" { self.unexpected() } else { self.required_word() }
    }
}
