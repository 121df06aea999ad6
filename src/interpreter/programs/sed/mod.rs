//! GNU `sed`.

mod parse;

use parse::{Action, Address, Command, Piece, Substitution};

use super::options::Options;
use super::tool::{Cache, Done, Stop, Tool, fits, known};
use crate::interpreter::run::Status;
use crate::interpreter::{Construct, has_hole};
use crate::source::Loc;
use crate::syntax::regex::{Dialect, Groups, whole};

static SCRIPTS: Cache<(String, Dialect), Vec<Command>> = Cache::new();

pub fn sed(tool: &mut Tool) -> Done {
    let long = "quiet=n silent=n regexp-extended=E expression=e in-place=i null-data=z";
    let mut options = Options::parse(tool.args(), "nErzue:i?", long)?;
    // BSD's `-i ''` leaves an empty operand before the script.
    if options.has('i') && options.operands.first() == Some(&"") {
        options.shift()?;
        if tool.lacks(Construct::BsdOption, "sed -i ''") {
            return Err(Stop::Fail(2, "can't read the script as a file".into()));
        }
    } else if tool.args().iter().any(|word| word == "-i") && tool.lacks(Construct::SedInPlace, "sed -i") {
        return Err(Stop::Fail(1, "invalid command code".into()));
    }
    let script = if options.has('e') {
        options.values('e').collect::<Vec<_>>().join("\n")
    } else {
        options.shift()?.to_owned()
    };
    let loc = tool.loc_of(&script);
    let dialect = if options.last_of("Er").is_some() { Dialect::Extended } else { Dialect::Basic };
    let script = tool.run.posix_pattern(Construct::SedRegexEscape, &script, dialect == Dialect::Basic, loc);
    let edit = |tool: &mut Tool, text: &str| {
        if has_hole(&script) {
            return Err(Stop::Open(text.to_owned()));
        }
        let commands =
            SCRIPTS.get((script.clone(), dialect), |(script, dialect)| parse::parse(script, *dialect))?;
        let terminator = if options.has('z') { '\0' } else { '\n' };
        Editor::new(known(text)?, terminator, options.has('n'), loc).run(tool, &commands)
    };
    tool.trouble = 2;
    if !options.has('i') {
        let text = tool.input(&options.operands)?;
        tool.trouble = 1;
        tool.out = edit(tool, &text)?;
        return Ok(());
    }
    for (name, text) in tool.inputs(&options.operands)? {
        let edited = match edit(tool, &text) {
            Err(Stop::Open(_)) => tool.derive(&text),
            other => other?,
        };
        tool.write(name, &edited, false);
    }
    Ok(())
}

struct Editor<'t> {
    lines: Vec<&'t str>,
    terminator: char,
    /// The last line lacks its terminator, and so does the output if it ends with that line.
    unterminated: bool,
    quiet: bool,
    loc: &'t Loc,
    /// How many lines have been read.
    line: usize,
    space: String,
    hold: String,
    appended: String,
    substituted: bool,
    /// Each range that is open: its command, and the line at which it opened.
    ranges: Vec<(usize, usize)>,
    out: String,
    /// The output ends with a terminator that the input did not have.
    surplus: bool,
}

/// How a pass through the script ends.
#[derive(PartialEq)]
enum Pass {
    Print,
    Delete,
    /// `D` left text in the pattern space.
    Again,
}

impl<'t> Editor<'t> {
    fn new(text: &'t str, terminator: char, quiet: bool, loc: &'t Loc) -> Self {
        let (space, hold, appended, ranges, out, line, substituted, surplus) = Default::default();
        let (lines, unterminated) =
            (text.split_terminator(terminator).collect(), !text.ends_with(terminator));
        Self {
            lines,
            terminator,
            unterminated,
            quiet,
            loc,
            line,
            space,
            hold,
            appended,
            substituted,
            ranges,
            out,
            surplus,
        }
    }

    fn run(mut self, tool: &mut Tool, commands: &[Command]) -> Done<String> {
        let mut pass = Pass::Print;
        while pass == Pass::Again || self.read(false) {
            pass = self.pass(tool, commands)?;
            if pass == Pass::Print && !self.quiet {
                self.print();
            }
            self.flush();
        }
        if self.surplus {
            self.out.pop();
        }
        Ok(self.out)
    }

    fn read(&mut self, append: bool) -> bool {
        let Some(line) = self.lines.get(self.line).copied() else { return false };
        self.flush();
        if append {
            self.space.push(self.terminator)
        } else {
            (self.space, self.substituted) = Default::default()
        }
        self.space.push_str(line);
        self.line += 1;
        true
    }

    fn flush(&mut self) {
        let text = std::mem::take(&mut self.appended);
        self.emit(&text);
    }

    fn emit(&mut self, text: &str) {
        self.out.push_str(text);
        self.surplus &= text.is_empty();
    }

    fn print(&mut self) {
        self.out.push_str(&self.space);
        self.out.push(self.terminator);
        self.surplus = self.unterminated && self.line == self.lines.len();
    }

    fn quit(&mut self) {
        self.unterminated &= self.line == self.lines.len();
        self.lines.truncate(self.line);
    }

    fn pass(&mut self, tool: &mut Tool, commands: &[Command]) -> Done<Pass> {
        let mut next = 0;
        while let Some(command) = commands.get(next) {
            tool.spend(1 + self.space.len() / 1024)?;
            fits(self.space.len() + self.hold.len() + self.out.len() + self.appended.len())?;
            let index = next;
            next += 1;
            if self.selects(tool, index, command)? == command.negated {
                next = if let Action::Block(end) = command.action { end } else { next };
                continue;
            }
            match &command.action {
                Action::Block(_) | Action::Label(_) => {}
                Action::Jump(letter, label) => {
                    if *letter == 'b' || std::mem::take(&mut self.substituted) == (*letter == 't') {
                        let is_target = |command: &Command| matches!(&command.action, Action::Label(name) if name == label);
                        next = commands.iter().position(is_target).unwrap_or(commands.len());
                    }
                }
                Action::Text('a', text) => self.appended.push_str(text),
                Action::Text('i', text) => self.emit(text),
                Action::Text(_, text) => {
                    if !self.ranges.iter().any(|(open, _)| *open == index) {
                        self.emit(text);
                    }
                    return Ok(Pass::Delete);
                }
                Action::Quit(letter, code) => {
                    tool.status = Status::Code(*code);
                    self.quit();
                    self.unterminated = false;
                    return Ok(if *letter == 'q' { Pass::Print } else { Pass::Delete });
                }
                Action::Substitute(substitution) => self.substitute(tool, substitution)?,
                Action::Translate(pairs) => {
                    let image = |c| pairs.iter().find(|(from, _)| *from == c).map_or(c, |(_, to)| *to);
                    self.space = self.space.chars().map(image).collect();
                }
                Action::Plain(letter) => {
                    if let Some(pass) = self.plain(*letter) {
                        return Ok(pass);
                    }
                }
            }
        }
        Ok(Pass::Print)
    }

    fn plain(&mut self, letter: char) -> Option<Pass> {
        let first_line = self.space.find(self.terminator).map(|at| at + 1);
        // What comes from the hold space always has its terminator.
        self.unterminated &= !"gGx".contains(letter) || self.line < self.lines.len();
        match (letter, first_line) {
            ('d', _) | ('D', None) => return Some(Pass::Delete),
            ('D', Some(end)) => {
                self.space.drain(..end);
                return Some(Pass::Again);
            }
            ('p', _) | ('P', None) => self.print(),
            ('P', Some(end)) => {
                self.out.push_str(&self.space[..end]);
                self.surplus = false;
            }
            ('n' | 'N', _) if self.line == self.lines.len() => return Some(Pass::Print),
            ('n' | 'N', _) => {
                if letter == 'n' && !self.quiet {
                    self.print();
                }
                self.read(letter == 'N');
            }
            ('h', _) => self.hold.clone_from(&self.space),
            ('g', _) => self.space.clone_from(&self.hold),
            ('H', _) => self.hold.extend(["\n", &self.space]),
            ('G', _) => self.space.extend(["\n", &self.hold]),
            ('x', _) => std::mem::swap(&mut self.space, &mut self.hold),
            ('z', _) => self.space.clear(),
            _ => self.emit(&format!("{}\n", self.line)),
        }
        None
    }

    fn selects(&mut self, tool: &mut Tool, index: usize, command: &Command) -> Done<bool> {
        let Some(from) = &command.from else { return Ok(true) };
        let Some(to) = &command.to else { return self.meets(tool, from) };
        let from_outset = matches!(from, Address::Line(0)) && self.line == 1;
        let open = self.ranges.iter().position(|(open, _)| *open == index).map(|at| self.ranges.remove(at).1);
        if open.is_none() && !from_outset && !self.meets(tool, from)? {
            return Ok(false);
        }
        let start = open.unwrap_or(self.line);
        let ends = match to {
            Address::Line(last) => self.line >= *last,
            Address::Following(count) => self.line - start >= *count,
            Address::Matching(_) if open.is_none() && !from_outset => false,
            _ => self.meets(tool, to)?,
        };
        self.ranges.extend((!ends).then_some((index, start)));
        Ok(true)
    }

    fn meets(&self, tool: &mut Tool, address: &Address) -> Done<bool> {
        match address {
            Address::Line(line) => Ok(self.line == *line),
            Address::Last => Ok(self.line == self.lines.len()),
            Address::Matching(pattern) => tool.test(pattern, &self.space, self.loc),
            Address::Following(_) => Ok(false),
        }
    }

    fn substitute(&mut self, tool: &mut Tool, command: &Substitution) -> Done {
        // With `p`, the substitution picks lines and so is a test.
        if command.print && !tool.test(&command.pattern, &self.space, self.loc)? {
            return Ok(());
        }
        let found = tool.matches(
            &command.pattern,
            &self.space,
            if command.global { usize::MAX } else { command.first },
        )?;
        if found.len() < command.first {
            return Ok(());
        }
        let expand = |groups: &Groups| Done::Ok(expand(&command.replacement, &self.space, groups));
        self.space = replace(&self.space, &found[command.first - 1..], expand)?;
        self.substituted = true;
        if command.print {
            self.print();
        }
        Ok(())
    }
}

/// `text` with each match replaced.
pub fn replace<E: From<Stop>>(
    text: &str,
    found: &[Groups],
    mut replacement: impl FnMut(&Groups) -> Result<String, E>,
) -> Result<String, E> {
    let (mut result, mut done) = (String::new(), 0);
    for groups in found {
        let span = whole(groups);
        result.extend([text.get(done..span.start).unwrap_or(""), &replacement(groups)?]);
        done = span.end;
        fits(result.len())?;
    }
    Ok(result + text.get(done..).unwrap_or(""))
}

fn expand(pieces: &[Piece], text: &str, groups: &Groups) -> String {
    let (mut result, mut case, mut once) = (String::new(), 'E', None);
    for piece in pieces {
        let mut buffer = [0; 4];
        let part = match piece {
            Piece::Char(c) => c.encode_utf8(&mut buffer),
            Piece::Group(index) => {
                groups.get(*index).and_then(|group| text.get(group.clone()?)).unwrap_or("")
            }
            Piece::Case(letter) => {
                if letter.is_lowercase() {
                    once = Some(*letter)
                } else {
                    case = *letter
                }
                ""
            }
        };
        for c in part.chars() {
            match once.take().unwrap_or(case) {
                'U' | 'u' => result.extend(c.to_uppercase()),
                'L' | 'l' => result.extend(c.to_lowercase()),
                _ => result.push(c),
            }
        }
        if fits(result.len()).is_err() {
            break;
        }
    }
    result
}
