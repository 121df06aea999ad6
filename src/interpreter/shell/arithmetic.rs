//! `$(( ))`. A number is text, so that an unknown one is a hole like any other.

use std::cmp::Ordering;

use super::{Exec, Shell};
use crate::interpreter::run::Status;
use crate::interpreter::{has_hole, is_hole};
use crate::source::limits;
use crate::syntax::shell::name_length;

/// Longer spellings first, each with how tightly it binds.
const BINARY: [(&str, u8); 19] = [
    ("||", 1),
    ("&&", 2),
    ("==", 6),
    ("!=", 6),
    ("<=", 7),
    (">=", 7),
    ("<<", 8),
    (">>", 8),
    ("**", 11),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];
const ASSIGNING: [&str; 11] = ["<<=", ">>=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "="];

/// The inner `Err` is the shell's own complaint.
type Number = Exec<Result<String, String>>;

/// Like `?`, for the inner result.
macro_rules! value {
    ($number:expr) => {
        match $number? {
            Ok(value) => value,
            Err(message) => return Ok(Err(message)),
        }
    };
}

/// The orders that a comparison, in either spelling, accepts.
pub fn orders(operator: &str) -> Option<&'static [Ordering]> {
    use Ordering::{Equal, Greater, Less};
    Some(match operator {
        "==" | "-eq" => &[Equal],
        "!=" | "-ne" => &[Less, Greater],
        "<" | "-lt" => &[Less],
        "<=" | "-le" => &[Less, Equal],
        ">" | "-gt" => &[Greater],
        ">=" | "-ge" => &[Greater, Equal],
        _ => return None,
    })
}

impl Shell<'_, '_> {
    pub fn arithmetic(&mut self, expression: &str) -> Exec<String> {
        self.calculate(expression, 0)?.or_else(|message| self.abandon(&message))
    }

    /// As a command, where an error is only a failure.
    pub fn arithmetic_status(&mut self, expression: &str) -> Exec<Status> {
        match self.calculate(expression, 0)? {
            Ok(value) => Ok(Status::Code(i32::from(!self.is_true(&value)))),
            Err(message) => self.complain(1, &message),
        }
    }

    pub fn calculate(&mut self, expression: &str, depth: usize) -> Number {
        if expression.trim().is_empty() {
            return Ok(Ok("0".into()));
        }
        self.spend(1 + expression.len() / 32)?;
        let expression = self.run.settle(expression);
        let mut reader = Reader { shell: self, rest: &expression, live: true, depth };
        let value = value!(reader.sequence());
        Ok(if reader.rest.trim().is_empty() {
            Ok(value)
        } else {
            Err(format!("{expression}: syntax error in expression"))
        })
    }

    fn is_true(&mut self, value: &str) -> bool {
        self.ordered(value, &[Ordering::Less, Ordering::Greater], "0")
    }

    pub fn ordered(&mut self, left: &str, wanted: &[Ordering], right: &str) -> bool {
        match (left.parse::<i64>(), right.parse::<i64>()) {
            (Ok(left), Ok(right)) => {
                let result = wanted.contains(&left.cmp(&right));
                self.note(crate::interpreter::Act::Compare { left: left as f64, right: right as f64 });
                result
            }
            _ => self.run.compare(left, wanted, right, false, &self.file.loc(self.span)),
        }
    }
}

struct Reader<'s, 'r, 'a> {
    shell: &'s mut Shell<'r, 'a>,
    rest: &'s str,
    /// False in the operand that `&&`, `||` or `?:` skips.
    live: bool,
    depth: usize,
}

/// A variable, perhaps with a subscript.
type Place<'s> = (&'s str, Option<&'s str>);

impl<'s> Reader<'s, '_, '_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn nested(&mut self, live: bool, read: impl FnOnce(&mut Self) -> Number) -> Number {
        if self.depth >= limits::NESTING {
            return self.shell.give_up("its arithmetic nests too deeply");
        }
        let outer = (self.live, self.depth);
        (self.live, self.depth) = (self.live && live, self.depth + 1);
        let result = read(self);
        (self.live, self.depth) = outer;
        result
    }

    fn truth(&mut self, value: &str) -> bool {
        self.live && self.shell.is_true(value)
    }

    fn sequence(&mut self) -> Number {
        let mut value = value!(self.assignment());
        while self.eat(",") {
            value = value!(self.assignment());
        }
        Ok(Ok(value))
    }

    fn assignment(&mut self) -> Number {
        let start = self.rest;
        if let Some(place) = self.place()
            && !self.rest.trim_start().starts_with("==")
            && let Some(operator) = ASSIGNING.into_iter().find(|operator| self.eat(operator))
        {
            let mut value = value!(self.nested(true, Self::assignment));
            if operator != "=" {
                let before = value!(self.load(place));
                value = value!(self.apply(&before, operator.trim_end_matches('='), &value));
            }
            return self.save(place, value);
        }
        self.rest = start;
        let test = value!(self.binary(1));
        if !self.eat("?") {
            return Ok(Ok(test));
        }
        let holds = self.truth(&test);
        let first = value!(self.nested(holds, Self::sequence));
        self.eat(":");
        let second = value!(self.nested(!holds, Self::assignment));
        Ok(Ok(if holds { first } else { second }))
    }

    fn binary(&mut self, least: u8) -> Number {
        let mut left = value!(self.nested(true, Self::unary));
        while let Some((operator, power)) = BINARY
            .into_iter()
            .find(|(operator, _)| self.rest.trim_start().starts_with(operator))
            .filter(|(_, power)| *power >= least)
        {
            self.eat(operator);
            left = if power <= 2 {
                let holds = self.truth(&left);
                let needed = holds == (operator == "&&");
                let right = value!(self.nested(needed, |reader| reader.binary(power + 1)));
                u8::from(if needed { self.truth(&right) } else { holds }).to_string()
            } else {
                let right =
                    value!(self.nested(true, |reader| reader.binary(power + u8::from(operator != "**"))));
                value!(self.apply(&left, operator, &right))
            };
        }
        Ok(Ok(left))
    }

    fn apply(&mut self, left: &str, operator: &str, right: &str) -> Number {
        if !self.live {
            return Ok(Ok("0".into()));
        }
        if let Some(wanted) = orders(operator) {
            return Ok(Ok(u8::from(self.shell.ordered(left, wanted, right)).to_string()));
        }
        let (Ok(a), Ok(b)) = (left.parse::<i64>(), right.parse::<i64>()) else {
            return Ok(Ok(self.shell.run.derive("the value", &format!("{left} {operator} {right}"))));
        };
        let value = match operator {
            "/" | "%" if b == 0 => return Ok(Err("division by 0".into())),
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            "*" => a.wrapping_mul(b),
            "/" => a.wrapping_div(b),
            "%" => a.wrapping_rem(b),
            "**" => a.wrapping_pow(b as u32),
            "<<" => a.wrapping_shl(b as u32),
            ">>" => a.wrapping_shr(b as u32),
            "&" => a & b,
            "|" => a | b,
            _ => a ^ b,
        };
        Ok(Ok(value.to_string()))
    }

    fn unary(&mut self) -> Number {
        let start = self.rest;
        if let Some(sign) = self.step()
            && let Some(place) = self.place()
        {
            let before = value!(self.load(place));
            let after = value!(self.apply(&before, sign, "1"));
            return self.save(place, after);
        }
        self.rest = start;
        for (sign, left, operator) in [("!", "0", "=="), ("-", "0", "-"), ("+", "0", "+"), ("~", "-1", "^")] {
            if self.eat(sign) {
                let operand = value!(self.nested(true, Self::unary));
                return if sign == "!" {
                    self.apply(&operand, operator, left)
                } else {
                    self.apply(left, operator, &operand)
                };
            }
        }
        if self.eat("(") {
            let value = value!(self.sequence());
            return Ok(if self.eat(")") { Ok(value) } else { Err("missing `)'".into()) });
        }
        let Some(place) = self.place() else { return Ok(self.literal()) };
        let value = value!(self.load(place));
        if let Some(sign) = self.step() {
            let after = value!(self.apply(&value, sign, "1"));
            value!(self.save(place, after));
        }
        Ok(Ok(value))
    }

    /// The sign of a `++` or `--`.
    fn step(&mut self) -> Option<&'static str> {
        [("++", "+"), ("--", "-")]
            .into_iter()
            .find(|(token, _)| self.shell.bash && self.eat(token))
            .map(|(_, sign)| sign)
    }

    fn literal(&mut self) -> Result<String, String> {
        let rest = self.rest.trim_start();
        let end =
            rest.find(|c: char| !(c.is_ascii_alphanumeric() || c == '#' || is_hole(c))).unwrap_or(rest.len());
        let (text, later) = rest.split_at(end);
        self.rest = later;
        let (radix, digits) = match text.split_once('#') {
            _ if has_hole(text) => return Ok(text.trim_start_matches("10#").to_owned()),
            Some((radix, digits)) => (radix.parse().unwrap_or(0), digits),
            None if text.starts_with("0x") || text.starts_with("0X") => (16, text.get(2..).unwrap_or("")),
            None => (if text.starts_with('0') { 8 } else { 10 }, text),
        };
        let value = (2..=36).contains(&radix).then(|| i128::from_str_radix(digits, radix).ok()).flatten();
        value
            .map(|value| (value as i64).to_string())
            .ok_or_else(|| format!("{rest}: syntax error: operand expected"))
    }

    fn place(&mut self) -> Option<Place<'s>> {
        let rest = self.rest.trim_start();
        let (name, rest) = rest.split_at(Some(name_length(rest)).filter(|length| *length > 0)?);
        let subscript = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        self.rest = subscript.map_or(rest, |(_, later)| later);
        Some((name, subscript.map(|(key, _)| key)))
    }

    fn load(&mut self, (name, key): Place) -> Number {
        let text = match key {
            _ if !self.live => return Ok(Ok("0".into())),
            Some(key) if key.contains('[') => return self.shell.give_up("nested subscripts in arithmetic"),
            Some(key) => self.shell.element(name, key)?,
            None => self.shell.get(name),
        };
        match text {
            None if key.is_none() && self.shell.bash && self.shell.state.options.has("nounset") => {
                self.shell.unbound(name, "unbound variable")
            }
            Some(text) if text.contains('[') => self.shell.give_up("a subscript in a value used as a number"),
            Some(text) if !self.shell.bash && name_length(text.trim()) > 0 => {
                Ok(Err(format!("Illegal number: {text}")))
            }
            text => self.shell.calculate(&text.unwrap_or_default(), self.depth + 1),
        }
    }

    fn save(&mut self, (name, key): Place, value: String) -> Number {
        match key {
            _ if !self.live => {}
            Some(key) => self.shell.assign_element(name, key, Some(value.clone()))?,
            None => self.shell.assign(name, value.clone())?,
        }
        Ok(Ok(value))
    }
}
