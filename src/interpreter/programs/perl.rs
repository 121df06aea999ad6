//! Perl one-liners of the kind that stand in for sed and grep: `-pe 's/a/b/g'`, `-ne 'print $1 if /a(b)/'`.

use super::options::Options;
use super::scan::Scanner;
use super::sed::replace;
use super::tool::{Cache, Done, Stop, Tool, fits, known};
use crate::interpreter::run::Status;
use crate::syntax::regex::{Dialect, Flags, Groups, Pattern};

static SCRIPTS: Cache<String, Vec<Statement>> = Cache::new();

enum Piece {
    Char(char),
    Group(usize),
    /// `$_`.
    Record,
}

enum Action {
    Substitute(Search, Vec<Piece>),
    Print(Vec<Piece>),
    Exit(i32),
}

struct Search {
    pattern: Pattern,
    /// How many matches it takes.
    most: usize,
}

struct Statement {
    action: Action,
    /// The search after `if`, `while` or `unless`, and whether it has to succeed.
    condition: Option<(Search, bool)>,
}

pub fn perl(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "pnlwe:0?", "").or(Err(Stop::Outside))?;
    let whole_input = options.value('0').is_some_and(|digits| digits.trim_matches('7').is_empty());
    if options.last_of("pn").is_none() || options.has('0') != whole_input {
        return Err(Stop::Outside);
    }
    let script = options.values('e').collect::<Vec<_>>().join(";");
    let statements = SCRIPTS.get(script.clone(), |script| parse(known(script)?)).or(Err(Stop::Outside))?;
    tool.needs()?;
    (tool.trouble, tool.status_is_answer) = (255, script.contains("exit"));
    let text = tool.known_input(&options.operands)?;
    let ending = if options.has('l') { "\n" } else { "" };
    for record in text.split_inclusive(|c| c == '\n' && !whole_input) {
        let mut record = record.strip_suffix(ending).filter(|_| !whole_input).unwrap_or(record).to_owned();
        for statement in statements.iter() {
            if let Some(code) = execute(tool, statement, &mut record, ending, &script)? {
                tool.status = Status::Code(code);
                return Ok(());
            }
        }
        if options.has('p') {
            tool.out.extend([&record, ending]);
        }
    }
    Ok(())
}

/// Gives the status if the statement exits.
fn execute(
    tool: &mut Tool,
    statement: &Statement,
    record: &mut String,
    ending: &str,
    script: &str,
) -> Done<Option<i32>> {
    let turns = match &statement.condition {
        Some((search, wanted)) if tool.test(&search.pattern, record, tool.loc_of(script))? != *wanted => {
            Vec::new()
        }
        Some((search, true)) => tool.matches(&search.pattern, record, search.most)?,
        _ => vec![Groups::new()],
    };
    for groups in turns {
        match &statement.action {
            Action::Exit(code) => return Ok(Some(*code)),
            Action::Print(pieces) => tool.out.extend([&expand(pieces, record, &groups)?, ending]),
            Action::Substitute(search, pieces) => {
                let found = tool.matches(&search.pattern, record, search.most)?;
                *record = replace(record, &found, |groups| expand(pieces, record, groups))?;
            }
        }
        fits(tool.out.len())?;
    }
    Ok(None)
}

fn expand(pieces: &[Piece], record: &str, groups: &Groups) -> Done<String> {
    let mut text = String::new();
    for piece in pieces {
        match piece {
            Piece::Char(c) => text.push(*c),
            Piece::Group(index) => {
                text.extend(groups.get(*index).and_then(|group| record.get(group.clone()?)))
            }
            Piece::Record => text.push_str(record),
        }
        fits(text.len())?;
    }
    Ok(text)
}

fn parse(script: &str) -> Done<Vec<Statement>> {
    let (mut text, mut statements) = (Scanner::new(script)?, Vec::new());
    loop {
        text.skip(" \t\n;");
        if text.rest.is_empty() {
            return Ok(statements);
        }
        let action = action(&mut text)?;
        text.skip(" \t\n");
        let condition = match text.word() {
            "" => None,
            word @ ("if" | "unless" | "while") => {
                text.skip(" \t\n");
                text.eat("m");
                let (delimiter, source) = delimited(&mut text)?;
                let search = search(&mut text, source, delimiter)?;
                if (word == "while") != (search.most > 1) {
                    return text.stuck();
                }
                Some((search, word != "unless"))
            }
            _ => return text.stuck(),
        };
        text.skip(" \t\n");
        if !text.rest.is_empty() && !text.eat(";") {
            return text.stuck();
        }
        statements.push(Statement { action, condition });
    }
}

fn action(text: &mut Scanner) -> Done<Action> {
    let word = text.word();
    text.take_while(|c| c == ' ');
    Ok(match word {
        "exit" => Action::Exit(text.take_while(|c| c.is_ascii_digit()).parse().unwrap_or(0)),
        "print" if text.peek() == Some('"') => Action::Print(pieces(delimited(text)?.1)?),
        "print" if text.peek() == Some('$') => {
            Action::Print(pieces(text.take_while(|c| "$_&123456789".contains(c)))?)
        }
        "print" => Action::Print(vec![Piece::Record]),
        "s" => {
            let (delimiter, source) = delimited(text)?;
            let replacement = pieces(up_to(text, delimiter)?)?;
            Action::Substitute(search(text, source, delimiter)?, replacement)
        }
        _ => return text.stuck(),
    })
}

fn delimited<'t>(text: &mut Scanner<'t>) -> Done<(char, &'t str)> {
    match text.next() {
        Some(delimiter) if "/#!,|\"".contains(delimiter) => Ok((delimiter, up_to(text, delimiter)?)),
        _ => text.stuck(),
    }
}

fn up_to<'t>(text: &mut Scanner<'t>, delimiter: char) -> Done<&'t str> {
    let start = text.rest;
    loop {
        match text.next() {
            Some(c) if c == delimiter => return Ok(&start[..start.len() - text.rest.len() - 1]),
            Some('\\') => drop(text.next()),
            Some(_) => {}
            None => return text.stuck(),
        }
    }
}

/// Reads the flags that follow a pattern.
fn search(text: &mut Scanner, source: &str, delimiter: char) -> Done<Search> {
    let unquoted = source.replace("\\\\", "").replace("\\$", "").replace("\\@", "");
    let names_variable = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '{');
    if unquoted.split(['$', '@']).skip(1).any(names_variable) || (delimiter == '|' && source.contains("\\|"))
    {
        return text.stuck();
    }
    let letters = text.take_while(|c| "gimsx".contains(c));
    let [ignore_case, multiline, dot_all, verbose] =
        ['i', 'm', 's', 'x'].map(|letter| letters.contains(letter));
    let flags = Flags { ignore_case, multiline, dot_all, verbose, ..Flags::default() };
    let most = if letters.contains('g') { usize::MAX } else { 1 };
    Ok(Search { pattern: Pattern::new(Dialect::Perl, source).with(flags), most })
}

fn pieces(written: &str) -> Done<Vec<Piece>> {
    let (mut text, mut pieces) = (Scanner::new(written)?, Vec::new());
    while let Some(c) = text.next() {
        let code = if c == '\\' { text.character_code() } else { None };
        pieces.push(match (c, if code.is_none() && "\\$".contains(c) { text.next() } else { None }) {
            ('$' | '\\', Some(digit @ '1'..='9')) => Piece::Group(digit as usize - '0' as usize),
            ('$', Some('&')) => Piece::Group(0),
            ('$', Some('_')) => Piece::Record,
            ('\\', Some(quoted)) if !quoted.is_alphanumeric() => Piece::Char(quoted),
            ('$' | '@', _) | (_, Some(_)) => return text.stuck(),
            _ => Piece::Char(code.unwrap_or(c)),
        });
    }
    Ok(pieces)
}
