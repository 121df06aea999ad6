//! Reads a jq filter.

use serde_json::Value;

use super::value::number;
use crate::interpreter::programs::scan::Scanner;
use crate::interpreter::programs::tool::Done;
use crate::source::Span;

#[derive(Debug)]
pub enum Expr {
    Identity,
    Literal(Value),
    /// A string with `\(…)` in it: the `@format`, then literal and computed parts in turn.
    Text(String, Vec<Expr>),
    Format(String),
    Variable(String),
    Index(Box<Expr>, Box<Expr>),
    Slice(Box<[Expr; 3]>),
    Iterate(Box<Expr>),
    Array(Box<Expr>),
    Object(Vec<(Expr, Expr)>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    If(Box<[Expr; 3]>),
    /// What an `if` or `select` of the hook's own tests, and where it is written.
    Condition(Span, Box<Expr>),
    Try(Box<Expr>, Box<Expr>),
    Bind(Box<Expr>, Binding, Box<Expr>),
    /// `reduce` or, with something to extract, `foreach`: the source, the start and the update.
    Fold(Binding, Box<[Expr; 3]>, Option<Box<Expr>>),
    Define(Box<Function>, Box<Expr>),
    Call(String, Vec<Expr>),
}

/// Each variable of a destructuring pattern, with the keys that lead to its value.
pub type Binding = Vec<(String, Vec<Value>)>;

#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// With `$` for those passed by value.
    pub parameters: Vec<String>,
    pub body: Expr,
}

/// From the loosest to the tightest; within a level, longer spellings first.
const OPERATORS: [&[&str]; 9] = [
    &["|"],
    &[","],
    &["//"],
    &["|=", "+=", "-=", "*=", "/=", "%=", "//=", "="],
    &["or"],
    &["and"],
    &["==", "!=", "<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "/", "%"],
];
/// The level of an object's values, which a comma ends.
const BELOW_COMMA: usize = 2;

/// The text to read, and its whole length when conditions are to carry their places.
struct Parser<'t>(Scanner<'t>, Option<usize>);

pub fn parse(filter: &str, placed: bool) -> Done<Expr> {
    let mut parser = Parser(Scanner::new(filter)?, placed.then_some(filter.len()));
    let expr = if parser.peek().is_none() { Expr::Identity } else { parser.level(0)? };
    if parser.peek().is_none() { Ok(expr) } else { parser.0.stuck() }
}

fn call(name: &str) -> Expr {
    Expr::Call(name.to_owned(), Vec::new())
}

fn binary(operator: &'static str, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, left.into(), right.into())
}

impl Parser<'_> {
    fn peek(&mut self) -> Option<char> {
        self.0.skip(" \t\r\n");
        self.0.peek()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek();
        let longer =
            matches!(token, "/" | "//") && self.0.rest.starts_with(if token == "/" { "//" } else { "//=" });
        !longer && self.0.token(token)
    }

    fn expect(&mut self, token: &str) -> Done {
        if self.eat(token) { Ok(()) } else { self.0.stuck() }
    }

    fn until(&mut self, close: &str) -> Done<Expr> {
        let expr = self.level(0)?;
        self.expect(close).map(|()| expr)
    }

    fn name(&mut self) -> Done<String> {
        self.peek();
        match self.0.word() {
            "" => self.0.stuck(),
            word => Ok(word.to_owned()),
        }
    }

    fn level(&mut self, level: usize) -> Done<Expr> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.level(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = binary(operator, left, self.level(level + 1)?);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Done<Expr> {
        self.0.enter()?;
        let mut expr = self.postfix()?;
        if self.eat("as") {
            let binding = self.binding()?;
            self.expect("|")?;
            expr = Expr::Bind(expr.into(), binding, self.level(0)?.into());
        }
        self.0.leave(Ok(expr))
    }

    fn postfix(&mut self) -> Done<Expr> {
        self.0.enter()?;
        let mut expr = self.term()?;
        loop {
            expr = if self.eat("?") {
                optional(expr)
            } else if self.eat("[") {
                self.subscript(expr)?
            } else if !self.0.eat(".") {
                return self.0.leave(Ok(expr));
            } else if self.0.peek() == Some('[') {
                continue;
            } else {
                Expr::Index(expr.into(), self.key()?.into())
            };
        }
    }

    fn key(&mut self) -> Done<Expr> {
        if self.eat("\"") { self.string("text") } else { Ok(Expr::Literal(self.name()?.into())) }
    }

    fn subscript(&mut self, target: Expr) -> Done<Expr> {
        if self.eat("]") {
            return Ok(Expr::Iterate(target.into()));
        }
        let from = if self.peek() == Some(':') { Expr::Literal(Value::Null) } else { self.level(0)? };
        if !self.eat(":") {
            return self.expect("]").map(|()| Expr::Index(target.into(), from.into()));
        }
        let to = if self.eat("]") { Expr::Literal(Value::Null) } else { self.until("]")? };
        Ok(Expr::Slice([target, from, to].into()))
    }

    fn term(&mut self) -> Done<Expr> {
        match self.peek() {
            Some('0'..='9') => return Ok(Expr::Literal(number(self.0.number()?))),
            _ if !self.0.peek_word().is_empty() => return self.named(),
            _ if self.0.eat("..") => return Ok(call("recurse")),
            _ => {}
        }
        Ok(match self.0.next() {
            Some('.') if self.0.peek().is_some_and(|c| c.is_ascii_digit()) => return self.0.stuck(),
            Some('.') if self.0.peek() == Some('"') || !self.0.peek_word().is_empty() => {
                Expr::Index(Expr::Identity.into(), self.key()?.into())
            }
            Some('.') => Expr::Identity,
            Some('"') => self.string("text")?,
            Some('$') => Expr::Variable(self.name()?),
            Some('(') => match self.until(")")? {
                // Wrapped, so that a `?` after it excuses all of it.
                inner if self.peek() == Some('?') => binary("|", inner, Expr::Identity),
                inner => inner,
            },
            Some('[') if self.eat("]") => Expr::Literal(Value::Array(Vec::new())),
            Some('[') => Expr::Array(self.until("]")?.into()),
            Some('{') => self.object()?,
            Some('-') => binary("-", Expr::Literal(0.into()), self.postfix()?),
            Some('@') => {
                let format = self.name()?;
                if self.eat("\"") { self.string(&format)? } else { Expr::Format(format) }
            }
            _ => return self.0.stuck(),
        })
    }

    fn named(&mut self) -> Done<Expr> {
        Ok(match self.0.word() {
            "null" => Expr::Literal(Value::Null),
            word @ ("true" | "false") => Expr::Literal((word == "true").into()),
            "if" => self.conditional()?,
            "try" => {
                let body = self.postfix()?;
                let handler = if self.eat("catch") { self.postfix()? } else { call("empty") };
                Expr::Try(body.into(), handler.into())
            }
            word @ ("reduce" | "foreach") => {
                let source = self.postfix()?;
                self.expect("as")?;
                let binding = self.binding()?;
                let mut parts = self.arguments()?.into_iter();
                let Some((start, update)) = parts.next().zip(parts.next()) else { return self.0.stuck() };
                let extract = (word == "foreach").then(|| parts.next().unwrap_or(Expr::Identity).into());
                Expr::Fold(binding, [source, start, update].into(), extract)
            }
            "def" => {
                let name = self.name()?;
                let parameter = |argument| match argument {
                    Expr::Variable(name) => format!("${name}"),
                    Expr::Call(name, _) => name,
                    _ => String::new(),
                };
                let parameters = self.arguments()?.into_iter().map(parameter).collect();
                self.expect(":")?;
                let function = Function { name, parameters, body: self.until(";")? };
                Expr::Define(function.into(), self.level(0)?.into())
            }
            "select" if self.eat("(") => Expr::Call("select".into(), vec![self.condition(")")?]),
            name => Expr::Call(name.to_owned(), self.arguments()?),
        })
    }

    fn arguments(&mut self) -> Done<Vec<Expr>> {
        let mut arguments = Vec::new();
        while self.eat(if arguments.is_empty() { "(" } else { ";" }) {
            arguments.push(self.level(0)?);
        }
        if !arguments.is_empty() {
            self.expect(")")?;
        }
        Ok(arguments)
    }

    fn condition(&mut self, close: &str) -> Done<Expr> {
        self.peek();
        let before = self.0.rest.len();
        let expr = self.until(close)?;
        let Some(length) = self.1 else { return Ok(expr) };
        Ok(Expr::Condition(Span::new(length - before, length - self.0.rest.len() - close.len()), expr.into()))
    }

    fn conditional(&mut self) -> Done<Expr> {
        let (condition, then) = (self.condition("then")?, self.level(0)?);
        let otherwise = if self.eat("elif") {
            self.conditional()?
        } else if self.eat("else") {
            self.until("end")?
        } else {
            self.expect("end").map(|()| Expr::Identity)?
        };
        Ok(Expr::If([condition, then, otherwise].into()))
    }

    fn binding(&mut self) -> Done<Binding> {
        if self.eat("$") {
            return Ok(vec![(self.name()?, Vec::new())]);
        }
        self.0.enter()?;
        let array = self.eat("[");
        if !array {
            self.expect("{")?;
        }
        let mut binding = Binding::new();
        for index in 0.. {
            let (key, inner) = if array {
                (Value::from(index), self.binding()?)
            } else if self.eat("$") {
                let name = self.name()?;
                (name.as_str().into(), vec![(name, Vec::new())])
            } else if let Expr::Literal(key) = self.key()? {
                (key, self.expect(":").and_then(|()| self.binding())?)
            } else {
                return self.0.stuck();
            };
            binding.extend(inner.into_iter().map(|(name, path)| (name, [vec![key.clone()], path].concat())));
            if !self.eat(",") {
                break;
            }
        }
        self.expect(if array { "]" } else { "}" })?;
        self.0.leave(Ok(binding))
    }

    fn object(&mut self) -> Done<Expr> {
        let mut entries = Vec::new();
        while !self.eat("}") {
            let key = if matches!(self.peek(), Some('$' | '(' | '@')) { self.term()? } else { self.key()? };
            entries.push(match key {
                _ if self.eat(":") => {
                    let mut value = self.level(BELOW_COMMA)?;
                    while self.eat("|") {
                        value = binary("|", value, self.level(BELOW_COMMA)?);
                    }
                    (key, value)
                }
                Expr::Variable(name) => (Expr::Literal(name.as_str().into()), Expr::Variable(name)),
                Expr::Literal(name) => (
                    Expr::Literal(name.clone()),
                    Expr::Index(Expr::Identity.into(), Expr::Literal(name).into()),
                ),
                _ => return self.0.stuck(),
            });
            if self.peek() != Some('}') {
                self.expect(",")?;
            }
        }
        Ok(Expr::Object(entries))
    }

    /// The rest of a string, after its opening quote.
    fn string(&mut self, format: &str) -> Done<Expr> {
        let (mut parts, mut written) = (Vec::new(), String::new());
        loop {
            written.push_str(self.0.take_while(|c| !matches!(c, '"' | '\\' | '\0'..' ')));
            let closed = self.0.eat("\"");
            if closed || self.0.eat("\\(") {
                let json = format!("\"{}\"", std::mem::take(&mut written));
                let literal = Expr::Literal(serde_json::from_str(&json).or_else(|_| self.0.stuck())?);
                if closed && parts.is_empty() {
                    return Ok(literal);
                }
                parts.push(literal);
                if closed {
                    return Ok(Expr::Text(format.to_owned(), parts));
                }
                parts.push(self.until(")")?);
                continue;
            }
            match self.0.next() {
                Some('\\') => written.extend(['\\'].into_iter().chain(self.0.next())),
                Some(control) => written.push_str(&format!("\\u{:04x}", u32::from(control))),
                None => return self.0.stuck(),
            }
        }
    }
}

/// `?` after an index excuses that index alone.
fn optional(expr: Expr) -> Expr {
    let excused = |expr: Expr| Expr::Try(expr.into(), call("empty").into());
    match expr {
        Expr::Iterate(target) => binary("|", *target, excused(Expr::Iterate(Expr::Identity.into()))),
        Expr::Index(target, key) if matches!(*key, Expr::Literal(_)) => {
            binary("|", *target, excused(Expr::Index(Expr::Identity.into(), key)))
        }
        other => excused(other),
    }
}
