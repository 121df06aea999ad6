//! Lists, pipelines and commands.

use std::sync::Arc;

use super::cursor::{Parsed, Parser};
use super::word::Context;
use super::*;

const CLOSERS: [&str; 8] = ["then", "else", "elif", "fi", "do", "done", "esac", "}"];
const DECLARATIONS: [&str; 5] = ["local", "export", "declare", "typeset", "readonly"];

impl Parser<'_> {
    pub fn script(mut self) -> Script {
        let (mut body, mut newer) = (Vec::new(), Vec::new());
        loop {
            match self.line() {
                Ok(line) if line.is_empty() => return Script { body, error: None, newer },
                Ok(line) => {
                    newer.extend(self.newer.drain(..).take(1).map(|token| (line[0].span.start, token)));
                    body.extend(line);
                }
                Err(error) => return Script { body, error: Some(error), newer },
            }
        }
    }

    /// What a shell reads before it runs anything. Empty at the end of the text.
    fn line(&mut self) -> Parsed<List> {
        let mut items = Vec::new();
        self.blank_lines()?;
        while self.peek().is_some() && !self.newline()? {
            let (item, separated) = self.item()?;
            items.push(item);
            if !separated && !matches!(self.peek(), None | Some(b'\n')) {
                return self.unexpected();
            }
        }
        Ok(items)
    }

    /// Commands up to a closing word or bracket; there may be none.
    pub fn list(&mut self) -> Parsed<List> {
        let mut items = Vec::new();
        loop {
            self.blank_lines()?;
            if matches!(self.peek(), None | Some(b')' | b';')) || CLOSERS.contains(&self.token()) {
                return Ok(items);
            }
            let (item, separated) = self.item()?;
            items.push(item);
            if !separated && self.peek() != Some(b'\n') {
                return Ok(items);
            }
        }
    }

    fn body(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if list.is_empty() { self.unexpected() } else { Ok(list) }
    }

    fn body_until(&mut self, closer: &str) -> Parsed<List> {
        let list = self.body()?;
        self.expect(closer)?;
        Ok(list)
    }

    /// Also says whether `;` or `&` followed.
    fn item(&mut self) -> Parsed<(Item, bool)> {
        let first = self.pipeline()?;
        let (mut span, mut rest) = (first.span, Vec::new());
        while let Some(join) = self.join() {
            self.blank_lines()?;
            let next = self.pipeline()?;
            span.end = next.span.end;
            rest.push((join, next));
        }
        let background = self.eat("&");
        let separated = background || (!self.sees(";;") && !self.sees(";&") && self.eat(";"));
        self.blanks();
        Ok((Item { first, rest, background, span }, separated))
    }

    fn join(&mut self) -> Option<Join> {
        if self.eat("&&") { Some(Join::And) } else { self.eat("||").then_some(Join::Or) }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let (start, mut negated) = (self.at, false);
        loop {
            if self.eat_keyword("!") {
                negated = !negated;
            } else if self.bash && self.eat_keyword("time") {
                self.blanks();
                self.eat_keyword("-p");
            } else {
                break;
            }
            self.blanks();
        }
        let (mut span, mut commands) = (self.span(start, start), Vec::new());
        loop {
            let mut command = self.nested(Self::command)?;
            span.end = command.span.end;
            let more = !self.sees("||") && self.eat("|");
            if more && self.bash && self.eat("&") {
                self.note_newer(self.at - 2, 2);
                let target = Word { parts: vec![Part::Text("1".into())], span: self.since(self.at - 2) };
                command.redirects.push(Redirect {
                    fd: Some(2),
                    kind: RedirectKind::CopyOut,
                    span: target.span,
                    target,
                });
            }
            commands.push(command);
            if !more {
                return Ok(Pipeline { negated, commands, span });
            }
            self.blank_lines()?;
        }
    }

    fn command(&mut self) -> Parsed<Command> {
        let start = self.at;
        let Some(kind) = self.compound()? else { return self.simple() };
        let (mut span, mut redirects) = (self.since(start), Vec::new());
        self.blanks();
        while let Some(redirect) = self.redirect()? {
            span.end = redirect.span.end;
            redirects.push(redirect);
            self.blanks();
        }
        Ok(Command { kind, redirects, span })
    }

    fn compound(&mut self) -> Parsed<Option<CommandKind>> {
        if self.bash && self.sees_arithmetic() {
            return Ok(Some(CommandKind::Arithmetic(self.arithmetic()?)));
        }
        if self.eat("(") {
            return Ok(Some(CommandKind::Subshell(self.body_until(")")?)));
        }
        let keyword = self.token();
        let parse: fn(&mut Self) -> Parsed<CommandKind> = match keyword {
            "{" => |parser| parser.body_until("}").map(CommandKind::Group),
            "if" => Self::conditional,
            "while" => |parser| parser.repetition(false),
            "until" => |parser| parser.repetition(true),
            "for" => Self::iteration,
            "case" => Self::case,
            "[[" if self.bash => Self::test,
            "function" if self.bash => Self::named_function,
            "select" | "coproc" if self.bash => return self.beyond(&format!("`{keyword}` is not supported")),
            _ if CLOSERS.contains(&keyword) => return self.unexpected(),
            _ => return Ok(None),
        };
        self.eat(keyword);
        self.blanks();
        parse(self).map(Some)
    }

    fn conditional(&mut self) -> Parsed<CommandKind> {
        let mut arms = vec![(self.body_until("then")?, self.body()?)];
        while self.eat_keyword("elif") {
            arms.push((self.body_until("then")?, self.body()?));
        }
        let otherwise = if self.eat_keyword("else") { Some(self.body()?) } else { None };
        self.expect("fi")?;
        Ok(CommandKind::If(arms, otherwise))
    }

    fn repetition(&mut self, until: bool) -> Parsed<CommandKind> {
        Ok(CommandKind::While { until, condition: self.body_until("do")?, body: self.body_until("done")? })
    }

    fn iteration(&mut self) -> Parsed<CommandKind> {
        if self.bash && self.sees_arithmetic() {
            return Ok(CommandKind::Count { header: self.arithmetic()?, body: self.loop_body()? });
        }
        if !is_name(self.token()) {
            return if self.bash {
                self.beyond("the loop variable is not a name")
            } else {
                self.unexpected()
            };
        }
        let name = self.take(self.token().len()).to_owned();
        self.blank_lines()?;
        let mut words = None;
        if self.eat_keyword("in") {
            let words = words.insert(Vec::new());
            self.blanks();
            while let Some(word) = self.word()? {
                words.push(word);
                self.blanks();
            }
        }
        Ok(CommandKind::For { name, words, body: self.loop_body()? })
    }

    fn loop_body(&mut self) -> Parsed<List> {
        self.blanks();
        self.eat(";");
        self.blank_lines()?;
        if self.bash && self.eat_keyword("{") {
            return self.body_until("}");
        }
        self.expect("do")?;
        self.body_until("done")
    }

    fn case(&mut self) -> Parsed<CommandKind> {
        let subject = self.required_word()?;
        self.blank_lines()?;
        self.expect("in")?;
        let mut arms = Vec::new();
        loop {
            self.blank_lines()?;
            if self.eat_keyword("esac") {
                return Ok(CommandKind::Case(subject, arms));
            }
            self.eat("(");
            let mut patterns = vec![self.required_word()?];
            while self.eat("|") {
                patterns.push(self.required_word()?);
            }
            self.expect(")")?;
            let body = self.list()?;
            let end = if self.bash && self.eat(";;&") {
                self.note_newer(self.at - 3, 3);
                ArmEnd::Continue
            } else if self.bash && self.eat(";&") {
                self.note_newer(self.at - 2, 2);
                ArmEnd::Fall
            } else if self.eat(";;") || self.token() == "esac" {
                ArmEnd::Break
            } else {
                return self.unexpected();
            };
            arms.push(Arm { patterns, body, end });
        }
    }

    fn named_function(&mut self) -> Parsed<CommandKind> {
        match self.take(self.token().len()) {
            "" => self.unexpected(),
            name => {
                self.blanks();
                self.function(name.to_owned())
            }
        }
    }

    /// From after the name.
    fn function(&mut self, name: String) -> Parsed<CommandKind> {
        if self.eat("(") {
            self.blanks();
            self.expect(")")?;
        }
        self.blank_lines()?;
        let start = self.at;
        let body = self.nested(Self::command)?;
        if self.bash && matches!(body.kind, CommandKind::Simple(_)) {
            self.at = start;
            return self.unexpected();
        }
        Ok(CommandKind::Function(name, Arc::new(body)))
    }

    fn simple(&mut self) -> Parsed<Command> {
        let (start, mut end) = (self.at, self.at);
        let (mut simple, mut redirects, mut declares) = (Simple::default(), Vec::new(), false);
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if (simple.words.is_empty() || declares)
                && let Some(assignment) = self.assignment()?
            {
                if declares {
                    let span = assignment.span;
                    simple.words.push(Word { parts: vec![Part::Assignment(Box::new(assignment))], span });
                } else {
                    simple.assignments.push(assignment);
                }
            } else if let Some(word) = self.word()? {
                declares |=
                    simple.words.is_empty() && word.bare().is_some_and(|name| DECLARATIONS.contains(&name));
                simple.words.push(word);
            } else {
                break;
            }
            end = self.at;
            self.blanks();
        }
        if end == start {
            return self.unexpected();
        }
        if let (true, [word], []) = (self.sees("("), simple.words.as_slice(), simple.assignments.as_slice())
            && let Some(name) = word.bare().filter(|name| self.bash || is_name(name))
        {
            let kind = self.function(name.to_owned())?;
            return Ok(Command { kind, redirects, span: self.since(start) });
        }
        Ok(Command { kind: CommandKind::Simple(simple), redirects, span: self.span(start, end) })
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let (start, length) = (self.at, name_length(self.rest()));
        let name = self.take(length);
        let index = if length > 0 { self.key()? } else { None };
        let append = self.bash && self.eat("+=");
        if length == 0 || !(append || self.eat("=")) {
            self.at = start;
            return Ok(None);
        }
        let value =
            if self.bash && self.eat("(") { self.array()? } else { Value::Word(self.parts(Context::Plain)?) };
        Ok(Some(Assignment { name: name.to_owned(), index, append, value, span: self.span(start, self.at) }))
    }

    /// The `[key]` before an `=`.
    fn key(&mut self) -> Parsed<Option<Word>> {
        if !self.bash || !self.sees("[") {
            return Ok(None);
        }
        let close = self.closing(b'[', b']');
        let after = close.and_then(|close| self.text.get(close + 1..)).unwrap_or("");
        if after.starts_with('=') || after.starts_with("+=") { self.subscript().map(Some) } else { Ok(None) }
    }

    fn array(&mut self) -> Parsed<Value> {
        let mut elements = Vec::new();
        loop {
            self.blank_lines()?;
            if self.eat(")") {
                return Ok(Value::Array(elements));
            }
            elements.push(match self.key()? {
                Some(key) if self.eat("=") => (Some(key), self.parts(Context::Plain)?),
                _ => (None, self.required_word()?),
            });
        }
    }
}
