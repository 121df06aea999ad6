//! `read` and `mapfile`.

use super::expand::{Kind, Pieces, split_fields};
use super::redirect::Descriptor;
use super::{Exec, SUCCESS, Shell};
use crate::interpreter::process::Stdin;
use crate::interpreter::run::Status;
use crate::interpreter::{Act, Construct, Hazard, has_hole, is_hole};

/// Unknown text that was read as one record.
pub struct OpenRecord {
    pub text: String,
    stdin: Stdin,
    delimiter: char,
}

impl OpenRecord {
    /// Makes `item` the next record.
    pub fn put_back(&self, item: &str) {
        self.stdin.put_back(&format!("{item}{}", self.delimiter));
    }
}

/// A command's options, each with its value, and its operands.
struct Arguments<'w> {
    options: Vec<(char, &'w str)>,
    names: &'w [String],
}

impl<'w> Arguments<'w> {
    fn new(mut words: &'w [String], valued: &str) -> Self {
        let mut options = Vec::new();
        while let Some((letters, rest)) =
            words.split_first().and_then(|(word, rest)| Some((word.strip_prefix('-')?, rest)))
        {
            words = rest;
            let mut letters = letters.chars();
            while let Some(letter) = letters.next() {
                let mut value = "";
                if valued.contains(letter) {
                    value = std::mem::replace(&mut letters, "".chars()).as_str();
                    if let ("", Some((next, rest))) = (value, words.split_first()) {
                        (value, words) = (next, rest);
                    }
                }
                options.push((letter, value));
            }
        }
        Self { options, names: words }
    }

    fn get(&self, wanted: char) -> Option<&'w str> {
        self.options.iter().find(|(letter, _)| *letter == wanted).map(|(_, value)| *value)
    }

    fn delimiter(&self) -> char {
        self.get('d').map_or('\n', |text| text.chars().next().unwrap_or('\0'))
    }
}

impl Shell<'_, '_> {
    fn input(&self, arguments: &Arguments) -> Stdin {
        match self.descriptor(arguments.get('u').and_then(|fd| fd.parse().ok()).unwrap_or(0)) {
            Descriptor::Input(stdin, _) => stdin,
            _ => Stdin::default(),
        }
    }

    /// The next record without its delimiter, and whether it was complete. Unknown text is no record or one.
    fn record_of(&mut self, stdin: &Stdin, delimiter: char, most: Option<usize>) -> Exec<(String, bool)> {
        let length = stdin.peek(|rest| {
            let end = rest.find(delimiter).map_or(rest.len(), |at| at + delimiter.len_utf8());
            most.and_then(|most| rest.char_indices().nth(most)).map_or(end, |(at, _)| at.min(end))
        });
        let loc = self.loc();
        let text = if length == 0 && stdin.peek(str::is_empty) {
            stdin.read_all(self.run, &loc)
        } else {
            stdin.read_bytes(length, self.run, &loc)
        };
        self.spend(stdin.peek(str::len) / 4096)?;
        let text = self.run.settle(&text);
        let record = text.strip_suffix(delimiter).unwrap_or(&text);
        if self.run.holes.origin(record).is_some() && !self.run.lists.iter().any(|list| list == record) {
            self.run.lists.push(record.to_owned());
        }
        if self.run.lists.iter().any(|list| list == record) {
            self.open_record = Some(OpenRecord { text: record.to_owned(), stdin: stdin.clone(), delimiter });
        }
        if let Some(record) = text.strip_suffix(delimiter) {
            return Ok((record.to_owned(), true));
        }
        if text.ends_with(is_hole) {
            return Ok(if self.is_empty(&text)? { (String::new(), false) } else { (text, true) });
        }
        let complete = most == Some(text.chars().count());
        Ok((text, complete))
    }

    pub fn read(&mut self, words: &[String]) -> Exec<Status> {
        let arguments = Arguments::new(words, "adnNptui");
        if let Some((letter, _)) =
            arguments.options.iter().find(|(letter, _)| !self.bash && !"rp-".contains(*letter))
        {
            self.bashism(&format!("read -{letter}"));
            return self.complain(2, &format!("read: Illegal option -{letter}"));
        }
        if arguments.get('t').is_some_and(|time| time.contains('.'))
            && self.lacks(Construct::BashNewerForm, "read -t 0.5")
        {
            return self.complain(1, "read: invalid timeout specification");
        }
        if arguments.get('t') == Some("0") {
            return Ok(SUCCESS);
        }
        let (pieces, complete) = self.read_pieces(&arguments)?;
        let whole: String = pieces.iter().map(|(_, text)| text.as_str()).collect();
        if !complete && !whole.trim().is_empty() && !has_hole(&whole) {
            self.note(Act::Unterminated(whole.clone()));
        }
        let separators = if arguments.get('N').is_some() { String::new() } else { self.separators() };
        if let Some(name) = arguments.get('a') {
            self.assign_list(
                name,
                split_fields(&pieces, &separators).into_iter().map(|field| field.text).collect(),
            )?;
        } else if arguments.names.is_empty() {
            self.assign("REPLY", whole)?;
        } else {
            let mut values = distribute(&pieces, &separators, arguments.names.len());
            // Unknown text may hold separators, so from there on no field is known.
            let unknown = values.iter().position(|value| has_hole(value)).filter(|at| at + 1 < values.len());
            for (index, value) in values.iter_mut().enumerate().skip(unknown.unwrap_or(usize::MAX)) {
                *value = self.run.derive(&format!("field {}", index + 1), &whole);
            }
            for (name, value) in arguments.names.iter().zip(values) {
                self.assign(name, value)?;
            }
        }
        Ok(Status::Code(i32::from(!complete)))
    }

    /// A record in which, without `-r`, a backslash quotes a character or joins two lines.
    fn read_pieces(&mut self, arguments: &Arguments) -> Exec<(Pieces, bool)> {
        let (stdin, mut pieces) = (self.input(arguments), Pieces::new());
        let most = arguments.get('n').or(arguments.get('N')).and_then(|count| count.parse().ok());
        let delimiter = if arguments.get('N').is_some() { '\0' } else { arguments.delimiter() };
        'lines: loop {
            let (record, complete) = self.record_of(&stdin, delimiter, most)?;
            if arguments.get('r').is_none() {
                self.run.risk(Hazard::Escapes, &record, &self.file.loc(self.span));
            }
            let mut rest = record.as_str();
            while let Some((before, after)) = rest.split_once('\\').filter(|_| arguments.get('r').is_none()) {
                pieces.push((Kind::Loose, before.to_owned()));
                let mut chars = after.chars();
                match chars.next() {
                    None if complete => continue 'lines,
                    None | Some('\n') => {}
                    Some(c) => pieces.push((Kind::Quoted, c.to_string())),
                }
                rest = chars.as_str();
            }
            pieces.push((Kind::Loose, rest.to_owned()));
            return Ok((pieces, complete));
        }
    }

    pub fn mapfile(&mut self, words: &[String]) -> Exec<Status> {
        if self.lacks(Construct::BashMapfile, "mapfile") {
            return self.complain(127, "mapfile: command not found");
        }
        let arguments = Arguments::new(words, "dnOsuCc");
        let (stdin, delimiter, mut records) = (self.input(&arguments), arguments.delimiter(), Vec::new());
        let number = |letter| {
            arguments.get(letter).and_then(|count| count.parse::<usize>().ok()).filter(|count| *count > 0)
        };
        while !stdin.peek(str::is_empty) {
            self.spend(1)?;
            let (mut record, complete) = self.record_of(&stdin, delimiter, None)?;
            if complete || !record.is_empty() {
                record.extend(
                    (complete && delimiter != '\0' && arguments.get('t').is_none()).then_some(delimiter),
                );
                records.push(record);
            }
        }
        let records =
            records.into_iter().skip(number('s').unwrap_or(0)).take(number('n').unwrap_or(usize::MAX));
        self.assign_list(arguments.names.first().map_or("MAPFILE", String::as_str), records.collect())
            .map(|()| SUCCESS)
    }
}

/// One field for each of `count` variables; the last takes all that is left.
fn distribute(pieces: &Pieces, separators: &str, count: usize) -> Vec<String> {
    let mut values: Vec<String> =
        split_fields(pieces, separators).into_iter().map(|field| field.text).collect();
    if values.len() > count {
        let splits = |kind: Kind, c: char| kind == Kind::Loose && separators.contains(c);
        let chars: Vec<(char, bool)> =
            pieces.iter().flat_map(|(kind, text)| text.chars().map(|c| (c, splits(*kind, c)))).collect();
        let blank = |(c, splits): &(char, bool)| *splits && " \t\n".contains(*c);
        let mut rest = chars.iter().peekable();
        for index in 0..count {
            while rest.next_if(|c| blank(c)).is_some() {}
            if index + 1 < count {
                while rest.next_if(|(_, splits)| !splits).is_some() {}
                while rest.next_if(|c| blank(c)).is_some() {}
                rest.next_if(|(_, splits)| *splits);
            }
        }
        let mut rest: Vec<_> = rest.collect();
        while rest.pop_if(|c| blank(c)).is_some() {}
        values.truncate(count.saturating_sub(1));
        values.push(rest.into_iter().map(|(c, _)| c).collect());
    }
    values.resize(count, String::new());
    values
}
