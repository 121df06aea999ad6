//! `$name` and `${ }`.

use super::declare::split_subscript;
use super::expand::{Kind, Pieces};
use super::{Exec, Shell};
use crate::interpreter::{Act, Construct, has_hole, is_hole};
use crate::syntax::regex::{Dialect, Pattern};
use crate::syntax::shell::{Operation, Parameter, Word, quote};

/// What a parameter holds.
enum Held {
    One(Option<String>),
    /// `$@` or `${name[@]}`; with `*`, joined.
    Many(Vec<String>, bool),
}

impl Held {
    fn map(self, mut change: impl FnMut(&str) -> Exec<String>) -> Exec<Self> {
        Ok(match self {
            Self::One(text) => Self::One(Some(change(text.as_deref().unwrap_or(""))?)),
            Self::Many(items, joined) => {
                Self::Many(items.iter().map(|item| change(item)).collect::<Exec<_>>()?, joined)
            }
        })
    }
}

impl Shell<'_, '_> {
    pub fn parameter(&mut self, parameter: &Parameter, quoted: bool, pieces: &mut Pieces) -> Exec<()> {
        if matches!(parameter.operation, Operation::Bad) {
            if !self.bash {
                self.bashism(self.loc().text());
            }
            return self.abandon("Bad substitution");
        }
        let newer = match &parameter.operation {
            Operation::Case { .. } => Some(Construct::BashCaseChange),
            Operation::Other(form) if form.len() == 2 && form.starts_with('@') => {
                Some(Construct::BashNewerForm)
            }
            _ => parameter
                .index
                .as_ref()
                .and_then(Word::bare)
                .filter(|index| index.starts_with('-'))
                .map(|_| Construct::BashNewerForm),
        };
        if newer.is_some_and(|construct| self.lacks(construct, self.loc().text())) {
            return self.abandon("bad substitution");
        }
        let counts = matches!(parameter.operation, Operation::Length)
            && parameter.index.as_ref().is_some_and(|index| matches!(index.bare(), Some("@" | "*")));
        let mut held = if counts {
            self.read_emptiness_only(true, false, |shell| shell.held(parameter))?
        } else {
            self.has_fallback = matches!(parameter.operation, Operation::Default { sign: '-', .. });
            let held = self.held(parameter);
            self.has_fallback = false;
            held?
        };
        if let Operation::Default { sign, colon, word } = &parameter.operation {
            let absent = match &held {
                Held::One(Some(text)) => *colon && self.is_blank(text)?,
                Held::One(None) => true,
                Held::Many(items, _) => {
                    items.is_empty() || (*colon && items.len() == 1 && items.concat().is_empty())
                }
            };
            match (sign, absent) {
                ('-', true) | ('+', false) => return self.operand(word, quoted, pieces),
                ('+', true) if matches!(held, Held::One(_)) => held = Held::One(None),
                ('=', true) => {
                    let text = self.text(word)?;
                    self.assign(&parameter.name, text.clone())?;
                    held = Held::One(Some(text));
                }
                ('?', true) => {
                    let message = self.text(word)?;
                    return self.unbound(&parameter.name, &message);
                }
                _ => {}
            }
        } else if matches!(held, Held::One(None)) && self.state.options.has("nounset") {
            return self
                .unbound(&parameter.name, if self.bash { "unbound variable" } else { "parameter not set" });
        }
        if matches!((&held, &parameter.operation), (Held::Many(items, _), Operation::Value) if items.is_empty())
            && parameter.index.is_some()
            && self.state.options.has("nounset")
            && self.lacks(Construct::BashEmptyArray, self.loc().text())
        {
            return self.unbound(&parameter.name, "unbound variable");
        }
        let kind = if quoted { Kind::Quoted } else { Kind::Loose };
        match self.operate(parameter, held)? {
            Held::One(text) => pieces.push((kind, text.unwrap_or_default())),
            Held::Many(items, true) if quoted => {
                let separator: String = self.separators().chars().take(1).collect();
                pieces.push((kind, items.join(&separator)));
            }
            Held::Many(items, _) => pieces
                .extend(items.into_iter().flat_map(|item| [(Kind::Gap, " ".into()), (kind, item)]).skip(1)),
        }
        Ok(())
    }

    /// For `:-`, which guards against an unset variable far more often than it tests the payload.
    fn is_blank(&mut self, text: &str) -> Exec<bool> {
        if has_hole(text) { self.is_empty(text) } else { Ok(text.is_empty()) }
    }

    fn operand(&mut self, word: &Word, quoted: bool, pieces: &mut Pieces) -> Exec<()> {
        let start = pieces.len();
        self.pieces(&word.parts, quoted, pieces)?;
        pieces
            .iter_mut()
            .skip(start)
            .filter(|(kind, _)| *kind == Kind::Bare)
            .for_each(|(kind, _)| *kind = Kind::Loose);
        pieces.extend((quoted && word.parts.is_empty()).then(|| (Kind::Quoted, String::new())));
        Ok(())
    }

    pub fn unbound<T>(&mut self, name: &str, message: &str) -> Exec<T> {
        let status = match () {
            () if !self.bash => 2,
            () if self.sources.is_empty()
                && self.state.subshells == 0
                && !self.state.options.has("errexit") =>
            {
                127
            }
            () => 1,
        };
        self.note(Act::Abort { status });
        self.fatal(status, &format!("{name}: {message}"))
    }

    fn held(&mut self, parameter: &Parameter) -> Exec<Held> {
        let key = parameter.index.as_ref().map(|word| self.text(word)).transpose()?;
        if !parameter.indirect {
            return self.lookup(&parameter.name, key.as_deref());
        }
        if let Some(all @ ("@" | "*")) = key.as_deref() {
            return Ok(Held::Many(self.value(&parameter.name).keys(), all == "*"));
        }
        match self.lookup(&parameter.name, key.as_deref())? {
            _ if matches!(parameter.operation, Operation::Other(_)) => Ok(Held::One(Some(String::new()))),
            Held::One(Some(target)) if has_hole(&target) => {
                Ok(Held::One(Some(self.run.derive("the variable", &target))))
            }
            Held::One(Some(target)) => {
                let (name, key) = split_subscript(&target);
                self.lookup(name, key)
            }
            _ => self.abandon("invalid indirect expansion"),
        }
    }

    fn lookup(&mut self, name: &str, key: Option<&str>) -> Exec<Held> {
        Ok(Held::One(match (name, key) {
            (_, Some(all @ ("@" | "*"))) => return Ok(Held::Many(self.value(name).items(), all == "*")),
            (_, Some(key)) => self.element(name, key)?,
            ("@" | "*", _) => return Ok(Held::Many(self.state.arguments.to_vec(), name == "*")),
            ("#", _) => Some(self.state.arguments.len().to_string()),
            ("?", _) => {
                let status = self.last_status();
                Some(self.run.status_text(&status))
            }
            ("-", _) => Some(self.state.options.letters()),
            ("$", _) => Some(self.process_id()),
            ("!", _) => Some(self.run.ambient("the background job's process id")),
            _ => match name.parse::<usize>() {
                Ok(0) => Some(self.name.clone()),
                Ok(number) => {
                    let argument = self.state.arguments.get(number - 1).cloned();
                    if argument.is_none() && !self.state.variables.in_function() {
                        self.note(Act::Env { name: name.to_owned(), set: false });
                    }
                    argument
                }
                Err(_) => self.get(name),
            },
        }))
    }

    fn operate(&mut self, parameter: &Parameter, held: Held) -> Exec<Held> {
        match &parameter.operation {
            Operation::Value | Operation::Default { .. } | Operation::Bad => Ok(held),
            Operation::Length => match held {
                Held::Many(items, _) => Ok(Held::One(Some(self.count_of(&items)))),
                held => held.map(|text| {
                    Ok(self.transform("the length", text, |text| text.chars().count().to_string()))
                }),
            },
            Operation::Trim { suffix, longest, pattern } => {
                let pattern = self.pattern(pattern, Dialect::Glob)?;
                held.map(|text| self.trim(text, &pattern, *suffix, *longest))
            }
            Operation::Replace { mode, pattern, with } => {
                let pattern = self.pattern(pattern, Dialect::Glob)?.with(self.match_flags());
                let mut pieces = Pieces::new();
                self.pieces(&with.parts, false, &mut pieces)?;
                held.map(|text| self.replace(text, &pattern, *mode, &pieces))
            }
            Operation::Slice { offset, length } => self.slice(parameter, held, offset, length.as_ref()),
            Operation::Case { upper, all } => held.map(|text| Ok(self.change_case(text, *upper, *all))),
            Operation::Other(form) if form == "@Q" && !parameter.indirect => {
                held.map(|text| Ok(if quote(text) == text { format!("'{text}'") } else { quote(text) }))
            }
            Operation::Other(_) => {
                let loc = self.loc();
                Ok(Held::One(Some(self.run.unmodelled(&format!("`{}`", loc.text()), &loc))))
            }
        }
    }

    /// Applies `change`, or names its result when the text is not known.
    fn transform(&mut self, how: &str, text: &str, change: impl FnOnce(&str) -> String) -> String {
        let text = self.run.settle(text);
        if has_hole(&text) { self.run.derive(how, &text) } else { change(&text) }
    }

    pub fn change_case(&mut self, text: &str, upper: bool, all: bool) -> String {
        self.transform(if upper { "the upper case" } else { "the lower case" }, text, |text| {
            let (head, tail) = text.split_at(if all { text.len() } else { text.ceil_char_boundary(1) });
            (if upper { head.to_uppercase() } else { head.to_lowercase() }) + tail
        })
    }

    /// The length of the shortest or `longest` start, or with `suffix` end, of `text` that matches.
    fn matched_length(
        &mut self,
        text: &str,
        pattern: &Pattern,
        suffix: bool,
        longest: bool,
    ) -> Exec<Option<usize>> {
        let source = &*pattern.source;
        if pattern.dialect == Dialect::Equals && !pattern.flags.ignore_case {
            return Ok((if suffix { text.ends_with(source) } else { text.starts_with(source) })
                .then_some(source.len()));
        }
        let most = if source.contains(['*', '(']) { text.len() } else { text.len().min(4 * source.len()) };
        // A plain character at the moving end of the pattern spares most of the tries.
        let edge = (if suffix { source.chars().next() } else { source.chars().next_back() })
            .filter(|c| !"*?[]()\\+@!".contains(*c) && !pattern.flags.ignore_case);
        for step in 0..=most {
            let length = if longest { most - step } else { step };
            let Some(part) = (if suffix { text.get(text.len() - length..) } else { text.get(..length) })
            else {
                continue;
            };
            if edge.is_some_and(|edge| !(if suffix { part.starts_with(edge) } else { part.ends_with(edge) }))
            {
                continue;
            }
            self.spend(usize::from(step % 8 == 7) + length / 512)?;
            match pattern.is_match(part) {
                Ok(true) => return Ok(Some(length)),
                Ok(false) => {}
                Err(_) => return self.give_up("a pattern that is not supported"),
            }
        }
        self.spend(most / 512).map(|()| None)
    }

    fn trim(&mut self, text: &str, pattern: &Pattern, suffix: bool, longest: bool) -> Exec<String> {
        let text = self.run.settle(text);
        let length = self.matched_length(&text, pattern, suffix, longest)?.unwrap_or(0);
        let (head, tail) = text.split_at(if suffix { text.len() - length } else { length });
        let (cut, kept) = if suffix { (tail, head) } else { (head, tail) };
        let certain = length > 0 && !has_hole(cut) && (!longest || pattern.dialect == Dialect::Equals);
        if !certain && (has_hole(&text) || has_hole(&pattern.source)) {
            let how = format!("`{}`", self.loc().text());
            return Ok(self
                .run
                .derive(&how, &format!("{text}{}", pattern.source.replace(|c| !is_hole(c), ""))));
        }
        if !has_hole(&text) {
            // Scripts compare the result with the whole to ask whether the text has this start or end.
            let source = if pattern.dialect == Dialect::Equals {
                Dialect::Glob.escape(&pattern.source)
            } else {
                pattern.source.to_string()
            };
            let whole =
                Pattern::new(Dialect::Glob, if suffix { format!("*{source}") } else { format!("{source}*") });
            self.note(Act::Test { pattern: whole, subject: text.as_str().into(), result: length > 0 });
        }
        Ok(kept.to_owned())
    }

    fn replace(&mut self, text: &str, pattern: &Pattern, mode: Option<char>, with: &Pieces) -> Exec<String> {
        let text = self.run.settle(text);
        if has_hole(&text) || has_hole(&pattern.source) {
            return Ok(self.replace_unknown(&text, pattern, mode, with));
        }
        let (mut result, mut rest) = (String::new(), text.as_str());
        loop {
            let length = self.matched_length(rest, pattern, mode == Some('%'), true)?;
            match (length, mode) {
                (Some(length), Some('%')) => {
                    let (kept, cut) = rest.split_at(rest.len() - length);
                    return Ok(kept.to_owned() + &replacement(with, cut));
                }
                (None, Some('#' | '%')) => return Ok(text),
                (Some(length), _) if length > 0 || mode == Some('#') => {
                    let (cut, later) = rest.split_at(length);
                    result += &replacement(with, cut);
                    self.spend(result.len() / 65536)?;
                    if mode != Some('/') {
                        return Ok(result + later);
                    }
                    rest = later;
                }
                _ => {
                    let mut chars = rest.chars();
                    let Some(c) = chars.next() else { return Ok(result) };
                    result.push(c);
                    rest = chars.as_str();
                }
            }
        }
    }

    /// Escaping a message must keep its known parts, or the JSON round it could not be read.
    fn replace_unknown(
        &mut self,
        text: &str,
        pattern: &Pattern,
        mode: Option<char>,
        with: &Pieces,
    ) -> String {
        let how = format!("`{}`", self.loc().text());
        if pattern.dialect != Dialect::Equals
            || mode != Some('/')
            || pattern.source.chars().count() != 1
            || has_hole(&pattern.source)
        {
            return self.run.derive(&how, &format!("{text}{}", pattern.source.replace(|c| !is_hole(c), "")));
        }
        let text = text.replace(&*pattern.source, &replacement(with, &pattern.source));
        text.chars()
            .map(|c| if is_hole(c) { self.run.derive(&how, &c.to_string()) } else { c.to_string() })
            .collect()
    }

    fn slice(
        &mut self,
        parameter: &Parameter,
        held: Held,
        offset: &Word,
        length: Option<&Word>,
    ) -> Exec<Held> {
        let mut number = |word: &Word| self.text(word).and_then(|text| self.arithmetic(&text));
        let (offset, length) = (number(offset)?, length.map(&mut number).transpose()?);
        let (Ok(start), Ok(count)) =
            (offset.parse::<i64>(), length.as_deref().map(str::parse::<i64>).transpose())
        else {
            return held.map(|text| {
                Ok(self.run.derive("a part", &format!("{text} {offset} {}", length.as_deref().unwrap_or(""))))
            });
        };
        if count.is_some_and(|count| count < 0) && self.lacks(Construct::BashNewerForm, self.loc().text()) {
            return self.abandon("substring expression < 0");
        }
        let range = |size: usize| {
            let size = size as i64;
            let from = Some(if start < 0 { start + size } else { start })
                .filter(|from| *from >= 0)
                .unwrap_or(size)
                .min(size);
            let to =
                count.map_or(size, |count| if count < 0 { size + count } else { from.saturating_add(count) });
            (from as usize, (to.clamp(from, size) - from) as usize)
        };
        match held {
            Held::Many(mut items, joined) => {
                if parameter.index.is_none() {
                    items.insert(0, self.name.clone());
                }
                let (skip, take) = range(items.len());
                Ok(Held::Many(items.into_iter().skip(skip).take(take).collect(), joined))
            }
            held => held.map(|text| {
                let (skip, take) = range(text.chars().count());
                Ok(self.transform(&format!("the part from {start}, {count:?} long,"), text, |text| {
                    text.chars().skip(skip).take(take).collect()
                }))
            }),
        }
    }
}

/// Since bash 5.2 an unquoted `&` in the replacement is the text that matched.
fn replacement(with: &Pieces, matched: &str) -> String {
    with.iter()
        .map(|(kind, text)| if *kind == Kind::Quoted { text.clone() } else { text.replace('&', matched) })
        .collect()
}
