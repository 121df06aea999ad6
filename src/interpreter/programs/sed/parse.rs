//! Reads a sed script.

use crate::interpreter::programs::scan::Scanner;
use crate::interpreter::programs::text::unescape;
use crate::interpreter::programs::tool::{Done, Stop, unmodelled};
use crate::syntax::regex::{Dialect, Pattern};

pub struct Command {
    pub from: Option<Address>,
    pub to: Option<Address>,
    pub negated: bool,
    pub action: Action,
}

pub enum Address {
    Line(usize),
    Last,
    Matching(Pattern),
    /// `+N`, as the end of a range.
    Following(usize),
}

pub enum Action {
    /// The index of the command after the block.
    Block(usize),
    Label(String),
    /// `b`, `t` or `T`.
    Jump(char, String),
    /// `a`, `i` or `c`.
    Text(char, String),
    /// `q` or `Q`.
    Quit(char, i32),
    Substitute(Substitution),
    Translate(Vec<(char, char)>),
    /// A command without arguments.
    Plain(char),
}

pub struct Substitution {
    pub pattern: Pattern,
    pub replacement: Vec<Piece>,
    /// Which match is replaced, from 1.
    pub first: usize,
    pub global: bool,
    pub print: bool,
}

pub enum Piece {
    Char(char),
    Group(usize),
    /// `\U`, `\L`, `\u`, `\l` or `\E`.
    Case(char),
}

struct Parser<'t> {
    text: Scanner<'t>,
    dialect: Dialect,
    /// What an empty pattern stands for.
    last_pattern: Option<Pattern>,
}

fn broken<T>(why: &str) -> Done<T> {
    Err(Stop::Fail(1, format!("-e expression #1: {why}")))
}

pub fn parse(script: &str, dialect: Dialect) -> Done<Vec<Command>> {
    let mut parser = Parser { text: Scanner::new(script)?, dialect, last_pattern: None };
    let (mut commands, mut blocks) = (Vec::<Command>::new(), Vec::<usize>::new());
    loop {
        parser.text.skip(" \t\n;");
        if parser.text.rest.is_empty() {
            return if blocks.is_empty() { Ok(commands) } else { broken("unmatched `{'") };
        }
        if parser.text.eat("}") {
            let Some(start) = blocks.pop() else { return broken("unexpected `}'") };
            commands[start].action = Action::Block(commands.len());
            continue;
        }
        let command = parser.command()?;
        blocks.extend(matches!(command.action, Action::Block(_)).then_some(commands.len()));
        commands.push(command);
    }
}

impl Parser<'_> {
    fn command(&mut self) -> Done<Command> {
        let from = self.address()?;
        let to = if self.text.eat(",") { self.address()? } else { None };
        let negated = self.text.eat("!");
        self.text.skip(" \t");
        let Some(letter) = self.text.next() else { return broken("missing command") };
        let action = match letter {
            '{' => Action::Block(0),
            ':' => Action::Label(self.label()),
            'b' | 't' | 'T' => Action::Jump(letter, self.label()),
            'a' | 'i' | 'c' => Action::Text(letter, self.lines()),
            'q' | 'Q' => Action::Quit(letter, self.count().unwrap_or(0) as i32),
            's' => Action::Substitute(self.substitution()?),
            'y' => self.translation()?,
            _ if "dDpPnNhHgGxz=".contains(letter) => Action::Plain(letter),
            _ => return unmodelled(format!("the command `{letter}`")),
        };
        Ok(Command { from, to, negated, action })
    }

    fn count(&mut self) -> Option<usize> {
        self.text.skip(" \t");
        self.text.take_while(|c| c.is_ascii_digit()).parse().ok()
    }

    fn label(&mut self) -> String {
        self.text.skip(" \t");
        self.text.take_while(|c| !c.is_whitespace() && c != ';' && c != '}').to_owned()
    }

    fn lines(&mut self) -> String {
        self.text.take_while(|c| c == ' ');
        let _ = self.text.eat("\\\n") || self.text.eat("\\");
        let mut text = self.text.take_while(|c| c != '\n').to_owned();
        while text.ends_with('\\') && self.text.eat("\n") {
            text.extend(["\n", self.text.take_while(|c| c != '\n')]);
        }
        unescape(&text) + "\n"
    }

    fn address(&mut self) -> Done<Option<Address>> {
        let address = if let Some(line) = self.count() {
            Address::Line(line)
        } else if self.text.eat("$") {
            Address::Last
        } else if self.text.eat("+") {
            Address::Following(self.count().unwrap_or(0))
        } else if self.text.peek() == Some('/') || self.text.eat("\\") {
            let delimiter = self.text.next().unwrap_or('/');
            let mut pattern = self.pattern(delimiter)?;
            pattern.flags.ignore_case |= self.text.eat("I");
            Address::Matching(pattern)
        } else {
            return Ok(None);
        };
        self.text.skip(" \t");
        Ok(Some(address))
    }

    fn pattern(&mut self, delimiter: char) -> Done<Pattern> {
        let source = self.text.regex(delimiter).or_else(|_| broken("unterminated expression"))?;
        if !source.is_empty() {
            self.last_pattern = Some(Pattern::new(self.dialect, source));
        }
        self.last_pattern.clone().map_or_else(|| broken("no previous regular expression"), Ok)
    }

    fn replacement(&mut self, delimiter: char) -> Done<Vec<Piece>> {
        let mut pieces = Vec::new();
        loop {
            pieces.push(match self.text.next() {
                None | Some('\n') => return broken("unterminated `s' command"),
                Some(c) if c == delimiter => return Ok(pieces),
                Some('&') => Piece::Group(0),
                Some('\\') => match self.text.character_code().map_or_else(|| Err(self.text.next()), Ok) {
                    Err(Some(digit @ '0'..='9')) => Piece::Group(digit as usize - '0' as usize),
                    Err(Some(case @ ('U' | 'L' | 'u' | 'l' | 'E'))) => Piece::Case(case),
                    Ok(c) | Err(Some(c)) => Piece::Char(c),
                    Err(None) => return broken("unterminated `s' command"),
                },
                Some(c) => Piece::Char(c),
            });
        }
    }

    fn substitution(&mut self) -> Done<Substitution> {
        let delimiter = self.text.next().unwrap_or('/');
        let (pattern, replacement) = (self.pattern(delimiter)?, self.replacement(delimiter)?);
        let groups = pattern.group_names().map_or(usize::MAX, |names| names.len());
        if replacement.iter().any(|piece| matches!(piece, Piece::Group(index) if *index >= groups)) {
            return broken("invalid reference on `s' command's RHS");
        }
        let mut command = Substitution { pattern, replacement, first: 1, global: false, print: false };
        loop {
            command.first = self.count().unwrap_or(command.first).max(1);
            match self.text.peek() {
                None | Some(';' | '\n' | '}') => return Ok(command),
                Some('g') => command.global = true,
                Some('p') => command.print = true,
                Some('i' | 'I') => command.pattern.flags.ignore_case = true,
                Some('m' | 'M') => command.pattern.flags.multiline = true,
                Some('e' | 'w') => return self.text.stuck(),
                Some(_) => return broken("unknown option to `s'"),
            }
            self.text.next();
        }
    }

    fn translation(&mut self) -> Done<Action> {
        let delimiter = self.text.next().unwrap_or('/');
        let (from, to) = (self.replacement(delimiter)?, self.replacement(delimiter)?);
        let char_of = |piece: Piece| if let Piece::Char(c) = piece { c } else { '&' };
        if from.len() != to.len() {
            return broken("strings for `y' command are different lengths");
        }
        Ok(Action::Translate(from.into_iter().map(char_of).zip(to.into_iter().map(char_of)).collect()))
    }
}
