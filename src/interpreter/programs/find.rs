//! `find` and `ls` in a closed world, whose files can be listed.

use std::cmp::Ordering;
use std::iter::Peekable;
use std::path::Path;

use super::options::{Options, number};
use super::tool::{Done, Stop, Tool, known, unmodelled};
use crate::source::{Kind, limits, paths};
use crate::syntax::regex::{Dialect, Flags, Pattern};

enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    /// A glob for the whole path, or for its last part.
    Name {
        pattern: Pattern,
        whole: bool,
    },
    Is(Kind),
    Newer(i64),
    /// The age, in units of so many seconds, against a count.
    Age {
        unit: i64,
        order: Ordering,
        count: i64,
    },
    Print(char),
    Delete,
    Prune,
    Quit,
}

#[derive(Default)]
struct Search {
    depths: (usize, Option<usize>),
    acts: bool,
    pruned: bool,
    quit: bool,
}

type Words<'w> = Peekable<std::slice::Iter<'w, String>>;

fn time_of(tool: &mut Tool, path: &Path) -> Done<i64> {
    number(&tool.run.file_time(path, tool.loc()))
}

pub fn find(tool: &mut Tool) -> Done {
    known(&tool.args().concat())?;
    let mut words = tool.args().iter().peekable();
    let mut starts: Vec<&str> =
        std::iter::from_fn(|| words.next_if(|word| !word.starts_with(['-', '(', '!'])))
            .map(String::as_str)
            .collect();
    starts.extend(starts.is_empty().then_some("."));
    let mut search = Search::default();
    let test = search.any(tool, &mut words, 0)?;
    let test = if search.acts { test } else { Test::All(vec![test, Test::Print('\n')]) };
    for start in starts {
        match tool.run.exists(&tool.path(start), None, tool.loc()) {
            true => search.visit(tool, &test, start, 0)?,
            false => tool.missing(start),
        }
    }
    Ok(())
}

impl Search {
    fn any(&mut self, tool: &mut Tool, words: &mut Words, depth: usize) -> Done<Test> {
        let mut options = vec![Vec::new()];
        while let Some(word) = words.next().filter(|word| *word != ")") {
            match word.as_str() {
                "-o" | "-or" => options.push(Vec::new()),
                "-a" | "-and" => {}
                word => {
                    let test = self.one(tool, word, words, depth)?;
                    options.last_mut().into_iter().zip([test]).for_each(|(all, test)| all.push(test));
                }
            }
        }
        Ok(Test::Any(options.into_iter().map(Test::All).collect()))
    }

    fn one(&mut self, tool: &mut Tool, word: &str, words: &mut Words, depth: usize) -> Done<Test> {
        if depth > limits::NESTING {
            return unmodelled("so deep an expression");
        }
        self.acts |= ["-print", "-print0", "-delete"].contains(&word);
        let mut value = || words.next().map_or("", String::as_str);
        Ok(match word {
            "(" => self.any(tool, words, depth + 1)?,
            "!" | "-not" => {
                let next = value();
                Test::Not(self.one(tool, next, words, depth + 1)?.into())
            }
            "-name" | "-iname" | "-path" | "-ipath" => {
                let flags = Flags { ignore_case: word.starts_with("-i"), ..Flags::default() };
                Test::Name {
                    pattern: Pattern::new(Dialect::Glob, value()).with(flags),
                    whole: word.ends_with("path"),
                }
            }
            "-type" => Test::Is(match value() {
                "f" => Kind::File,
                "d" => Kind::Folder,
                _ => Kind::Other,
            }),
            "-newer" => match tool.path(value()) {
                path if tool.run.exists(&path, None, tool.loc()) => Test::Newer(time_of(tool, &path)?),
                path => return Err(Stop::Fail(1, format!("{}: No such file or directory", path.display()))),
            },
            "-newermt" => match super::date::seconds_of(value(), tool.run.now().map(|now| now as i64)) {
                Some(time) => Test::Newer(time),
                None => return unmodelled("this time"),
            },
            "-mmin" | "-mtime" => {
                let count = value();
                let order = [('+', Ordering::Greater), ('-', Ordering::Less)]
                    .into_iter()
                    .find(|(sign, _)| count.starts_with(*sign));
                let (order, count) = (
                    order.map_or(Ordering::Equal, |(_, order)| order),
                    number(count.trim_start_matches(['+', '-']))?,
                );
                Test::Age { unit: if word == "-mmin" { 60 } else { 86_400 }, order, count }
            }
            "-mindepth" | "-maxdepth" => {
                let limit = number(value())?;
                if word == "-mindepth" {
                    self.depths.0 = limit
                } else {
                    self.depths.1 = Some(limit)
                }
                Test::All(Vec::new())
            }
            "-print" => Test::Print('\n'),
            "-print0" => Test::Print('\0'),
            "-delete" => Test::Delete,
            "-prune" => Test::Prune,
            "-quit" => Test::Quit,
            _ => return unmodelled(format!("`{word}`")),
        })
    }

    fn visit(&mut self, tool: &mut Tool, test: &Test, name: &str, depth: usize) -> Done {
        tool.spend(1)?;
        self.pruned = false;
        if depth >= self.depths.0 && !self.quit {
            self.holds(tool, test, name)?;
        }
        if !self.pruned
            && !self.quit
            && self.depths.1.is_none_or(|most| depth < most)
            && depth < limits::NESTING
        {
            for entry in tool.run.list(&tool.path(name), tool.loc()).unwrap_or_default() {
                self.visit(
                    tool,
                    test,
                    &format!("{}/{}", name.trim_end_matches('/'), paths::name(&entry)),
                    depth + 1,
                )?;
            }
        }
        Ok(())
    }

    fn holds(&mut self, tool: &mut Tool, test: &Test, name: &str) -> Done<bool> {
        let path = tool.path(name);
        match test {
            Test::All(tests) | Test::Any(tests) => {
                let decisive = matches!(test, Test::Any(_));
                for test in tests {
                    if self.holds(tool, test, name)? == decisive {
                        return Ok(decisive);
                    }
                }
                return Ok(!decisive);
            }
            Test::Not(test) => return Ok(!self.holds(tool, test, name)?),
            Test::Name { pattern, whole } => {
                return Ok(pattern.is_match(if *whole {
                    name
                } else {
                    name.rsplit('/').next().unwrap_or(name)
                }) == Ok(true));
            }
            Test::Is(kind) => return Ok(tool.run.exists(&path, Some(*kind), tool.loc())),
            Test::Newer(time) => return Ok(time_of(tool, &path)? > *time),
            Test::Age { unit, order, count } => {
                let age = tool.run.now().unwrap_or(0.0) as i64 - time_of(tool, &path)?;
                // Days are counted in whole ones; a part of a minute counts.
                return Ok(match (unit, order) {
                    (60, Ordering::Equal) => age / 60 + 1 == *count,
                    (60, Ordering::Greater) => age >= count.saturating_mul(60),
                    _ => (age / unit).cmp(count) == *order,
                });
            }
            Test::Print(end) => tool.out.extend(name.chars().chain([*end])),
            Test::Delete => tool.run.remove_file(&path, tool.loc()),
            Test::Prune => self.pruned = true,
            Test::Quit => self.quit = true,
        }
        Ok(true)
    }
}

pub fn ls(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "1tdrA", "")?;
    let operands = if options.operands.is_empty() { vec!["."] } else { options.operands.clone() };
    let mut found = Vec::new();
    for name in &operands {
        let path = tool.path(known(name)?);
        if name.is_empty() || !tool.run.exists(&path, None, tool.loc()) {
            tool.complain(2, "cannot access: No such file or directory");
        } else if options.has('d') || !tool.run.exists(&path, Some(Kind::Folder), tool.loc()) {
            found.push((time_of(tool, &path)?, (*name).to_owned()));
        } else if operands.len() > 1 {
            return unmodelled("several folders");
        } else {
            for entry in tool.run.list(&path, tool.loc()).unwrap_or_default() {
                let is_shown = options.has('A') || !paths::name(&entry).starts_with('.');
                found.extend(is_shown.then_some((time_of(tool, &entry)?, paths::name(&entry).to_owned())));
            }
        }
    }
    found.sort_by(|a, b| if options.has('t') { b.0.cmp(&a.0) } else { Ordering::Equal }.then(a.1.cmp(&b.1)));
    if options.has('r') {
        found.reverse();
    }
    found.iter().for_each(|(_, name)| tool.line(name));
    Ok(())
}
