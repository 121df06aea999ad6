//! `echo` and `printf`.

use std::slice::Iter;

use super::{Exec, FAILURE, SUCCESS, Shell};
use crate::interpreter::programs::formatted;
use crate::interpreter::run::Status;
use crate::interpreter::{Hazard, has_hole};
use crate::source::limits;
use crate::syntax::shell::{Escapes, unescape};

/// One `%` conversion.
struct Conversion<'t> {
    flags: &'t str,
    width: i64,
    precision: Option<usize>,
    letter: char,
}

impl Shell<'_, '_> {
    pub fn echo(&mut self, mut words: &[String]) -> Exec<Status> {
        let (mut newline, mut escapes) = (true, self.echo_escapes);
        while let Some((first, rest)) = words.split_first() {
            let letters = first.strip_prefix('-').unwrap_or("");
            if letters.is_empty() || !letters.chars().all(|letter| "neE".contains(letter)) {
                break;
            }
            if !self.bash && (letters != "n" || !newline) {
                self.bashism(&format!("echo {first}"));
                break;
            }
            newline &= !letters.contains('n');
            escapes = letters.chars().rfind(|letter| *letter != 'n').map_or(escapes, |letter| letter == 'e');
            words = rest;
        }
        let text = words.join(" ");
        if escapes {
            self.run.risk(Hazard::Escapes, &text, &self.file.loc(self.span));
        }
        let (mut text, cut) = if escapes && text.contains('\\') {
            unescape(&text, Escapes::Echo { bash: self.bash })
        } else {
            (text, false)
        };
        text.extend((newline && !cut).then_some('\n'));
        self.print(1, &text).map(|()| SUCCESS)
    }

    pub fn printf(&mut self, words: &[String]) -> Exec<Status> {
        let (variable, words) = match words {
            [option, name, rest @ ..] if option == "-v" && self.bash => (Some(name), rest),
            _ => (None, words),
        };
        let (format, arguments) = match words {
            [option, format, rest @ ..] if option == "--" => (format, rest),
            [format, rest @ ..] if format.len() < 2 || !format.starts_with('-') => (format, rest),
            _ => return self.complain(2, "printf: invalid option"),
        };
        self.run.risk(Hazard::Escapes, format, &self.file.loc(self.span));
        let (mut text, mut status, mut arguments) = (String::new(), SUCCESS, arguments.iter());
        loop {
            let left = arguments.len();
            let goes_on = self.format(format, &mut arguments, &mut text, &mut status)?;
            self.spend(1 + text.len() / 65536)?;
            if !goes_on || arguments.len() == left || arguments.len() == 0 {
                break;
            }
        }
        match variable {
            Some(name) => self.assign(name, text)?,
            None => self.print(1, &text)?,
        }
        Ok(status)
    }

    /// One pass through the format. Says whether there may be another.
    fn format(
        &mut self,
        mut format: &str,
        arguments: &mut Iter<String>,
        text: &mut String,
        status: &mut Status,
    ) -> Exec<bool> {
        loop {
            let (literal, rest) =
                format.split_once('%').map_or((format, None), |(literal, rest)| (literal, Some(rest)));
            text.push_str(&unescape(literal, Escapes::Format { bash: self.bash }).0);
            let Some(rest) = rest else { return Ok(true) };
            if let Some((layout, rest)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(")T")) {
                if self.lacks(crate::interpreter::Construct::BashNewerForm, "%(…)T") {
                    *status = self.complain(1, "printf: invalid format character")?;
                    return Ok(false);
                }
                let given =
                    arguments.next().and_then(|time| time.parse::<i64>().ok()).filter(|time| *time >= 0);
                let time = self.run.now().and_then(|now| formatted(given.unwrap_or(now as i64), layout));
                text.push_str(&time.unwrap_or_else(|| self.run.unknown_time("the time")));
                format = rest;
                continue;
            }
            let Some((conversion, rest)) =
                conversion(rest, arguments).filter(|(conversion, _)| self.bash || conversion.letter != 'q')
            else {
                *status = self.complain(if self.bash { 1 } else { 2 }, "printf: invalid format character")?;
                return Ok(false);
            };
            format = rest;
            let size = conversion.precision.unwrap_or(0).max(conversion.width.unsigned_abs() as usize);
            if size > usize::from(u16::MAX) || text.len() > 4 * limits::STRING_BYTES {
                return self.give_up("it builds too long a string");
            }
            let argument =
                if conversion.letter == '%' { "%" } else { arguments.next().map_or("", String::as_str) };
            let (value, cut) = match conversion.letter {
                's' | '%' => (argument.to_owned(), false),
                'b' => unescape(argument, Escapes::Echo { bash: self.bash }),
                _ if has_hole(argument) => (argument.to_owned(), false),
                _ => (
                    convert(&conversion, argument).unwrap_or_else(|| {
                        *status = FAILURE;
                        "0".into()
                    }),
                    false,
                ),
            };
            text.push_str(&pad(&conversion, value));
            if cut {
                return Ok(false);
            }
        }
    }
}

/// From after the `%`.
fn conversion<'t>(text: &'t str, arguments: &mut Iter<String>) -> Option<(Conversion<'t>, &'t str)> {
    let mut number = |text: &'t str| match text.strip_prefix('*') {
        Some(rest) => (arguments.next().and_then(|word| word.parse().ok()).unwrap_or(0), rest),
        None => {
            let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
            (digits.parse::<i64>().unwrap_or(0), rest)
        }
    };
    let (flags, rest) = text.split_at(text.bytes().take_while(|byte| b"-+ #0'".contains(byte)).count());
    let (width, rest) = number(rest);
    let (precision, rest) = rest
        .strip_prefix('.')
        .map(number)
        .map_or((None, rest), |(digits, rest)| (usize::try_from(digits).ok(), rest));
    let mut chars = rest.trim_start_matches(['l', 'h']).chars();
    let letter = chars.next().filter(|letter| "%sbqcdiuxXofFeg".contains(*letter))?;
    Some((Conversion { flags, width, precision, letter }, chars.as_str()))
}

/// `None` when a number is wanted and the argument is none.
fn convert(conversion: &Conversion, argument: &str) -> Option<String> {
    let integer = || match argument.trim() {
        "" => Some(0),
        text if text.starts_with(['\'', '"']) => Some(text.chars().nth(1).map_or(0, |c| c as i64)),
        text if let Some(digits) = text.strip_prefix("0x") => i64::from_str_radix(digits, 16).ok(),
        text => i64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
    };
    Some(match conversion.letter {
        'c' => argument.chars().take(1).collect(),
        'q' if argument.is_empty() => "''".into(),
        'q' if argument.contains(['\n', '\t']) => {
            format!("$'{}'", argument.escape_debug().to_string().replace("\\\"", "\""))
        }
        'q' => argument
            .chars()
            .flat_map(|c| " !\"$&'()*,;<>?[\\]^`{|}".contains(c).then_some('\\').into_iter().chain([c]))
            .collect(),
        'x' => format!("{:x}", integer()?),
        'X' => format!("{:X}", integer()?),
        'o' => format!("{:o}", integer()?),
        'd' | 'i' if conversion.flags.contains('+') => format!("{:+}", integer()?),
        'd' | 'i' | 'u' => format!("{:01$}", integer()?, conversion.precision.unwrap_or(0)),
        _ => format!(
            "{:.1$}",
            argument.trim().parse::<f64>().ok().or(argument.is_empty().then_some(0.0))?,
            conversion.precision.unwrap_or(6)
        ),
    })
}

fn pad(conversion: &Conversion, mut value: String) -> String {
    let textual = "sbqc%".contains(conversion.letter);
    if let Some(precision) = conversion.precision.filter(|_| textual && !has_hole(&value)) {
        value.truncate(value.floor_char_boundary(precision));
    }
    let missing = (conversion.width.unsigned_abs() as usize).saturating_sub(value.len());
    match () {
        () if conversion.flags.contains('-') || conversion.width < 0 => value + &" ".repeat(missing),
        () if conversion.flags.contains('0') && !textual => {
            value.insert_str(usize::from(value.starts_with(['-', '+'])), &"0".repeat(missing));
            value
        }
        () => " ".repeat(missing) + &value,
    }
}
