//! A regex for every everyday form of some commands, made from their grammar.
//!
//! It keeps to what `grep -E`, Python and JavaScript read alike.

use std::collections::BTreeMap;

use super::effects::slot_in;
use super::grammar::{Flag, Parsed};
use super::{Form, catalog, spellings};
use crate::syntax::regex::{Dialect, Pattern};

/// Global options, each with or without a value.
const OPTIONS: &str = r"(\s+-\S+(\s+[^-]\S*)?)*";
const QUOTE: &str = r#"["']?"#;
const END: &str = r"($|[^-a-zA-Z0-9_./])";

/// One command that the regex has to match.
pub struct Shape<'a> {
    pub needed: &'a Parsed,
    /// With the operands that it can do without, which count once a slot among them is bound.
    pub whole: &'a Parsed,
    /// As it is typed.
    pub sample: String,
    /// A flag can turn it into something else, so its operand must come at once.
    pub strict: bool,
}

impl Shape<'_> {
    /// The spellings that the regex takes. Case is a flag of the test, and no matter of its pattern.
    pub fn forms(&self) -> impl Iterator<Item = String> + use<> {
        let all = spellings(&self.sample).into_iter();
        all.filter(|spelling| spelling.form != Form::LowerCase).map(|spelling| spelling.command)
    }
}

/// The only values of a slot that are to be matched. Any other slot takes every value.
pub type Bound = BTreeMap<String, Vec<String>>;

pub fn pattern(shapes: &[Shape], bound: &Bound, dialect: Dialect) -> Pattern {
    // grep sees one line at a time.
    let gap = if dialect == Dialect::Extended { "( [^;&|]*)? " } else { r"( [^;&|\n]*)? " };
    let writer = Writer { bound, gap };
    let mut shapes: Vec<&Shape> = shapes.iter().collect();
    shapes.sort_by_key(|shape| shape.needed.flags.len());
    // A bare program's name can also be a flag, as in `docker run --rm`.
    let is_bare = shapes.iter().any(|shape| shape.needed.subcommand().is_none());
    let start = if is_bare { "(^|[^-a-zA-Z0-9_])" } else { r"\b" };
    let mut by_head: Vec<(String, Vec<String>)> = Vec::new();
    let joined = |by_head: &[(String, Vec<String>)]| {
        let all: Vec<String> =
            by_head.iter().map(|(head, tails)| format!("{head}{}", writer.ending(tails))).collect();
        Pattern::new(dialect, format!("{start}{}{END}", either(&all)))
    };
    for shape in shapes {
        if by_head.is_empty() || joined(&by_head).is_match(&shape.sample) != Ok(true) {
            let (head, tails) = writer.command(shape);
            match by_head.iter_mut().find(|(known, _)| *known == head) {
                Some((_, known)) => known.extend(tails),
                None => by_head.push((head, tails)),
            }
        }
    }
    joined(&by_head)
}

fn either(all: &[String]) -> String {
    if let [one] = all { one.clone() } else { format!("({})", all.join("|")) }
}

fn literal(text: &str) -> String {
    let escaped = |c: char| match c {
        ' ' => r"\s+".into(),
        _ if r"\.+*?()[]{}|^$".contains(c) => format!(r"\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}

struct Writer<'a> {
    bound: &'a Bound,
    /// Other words of the same command.
    gap: &'a str,
}

impl Writer<'_> {
    /// The program with its subcommand, and each order in which the rest can follow.
    fn command(&self, shape: &Shape) -> (String, Vec<String>) {
        let is_bound =
            |word: &String| slot_in(word).is_some_and(|(_, name, _)| self.bound.contains_key(name));
        let count = shape.whole.operands.iter().rposition(is_bound).map_or(0, |at| at + 1);
        let mut operands = shape.whole.operands.iter().take(count.max(shape.needed.operands.len()));
        let mut head = literal(&shape.needed.program);
        if shape.needed.subcommand().is_some() {
            let has_options = shape.needed.entry.is_some_and(|program| program.has_global_options());
            head.extend([
                if has_options { OPTIONS } else { "" },
                r"\s+",
                &operands.next().map_or(String::new(), |word| literal(word)),
            ]);
        }
        let quoted = catalog::is_interpreter(&shape.needed.program);
        // Only options come before the second word of a subcommand.
        let is_verb = |word: &&String| {
            !quoted && shape.needed.subcommand().is_some() && word.chars().all(|c| c.is_ascii_lowercase())
        };
        let mut operands = operands.peekable();
        head.extend(operands.next_if(is_verb).map(|verb| format!(r"{OPTIONS}\s+{verb}")));
        let written: Vec<Option<String>> = operands.map(|word| self.operand(word, quoted)).collect();
        let mut parts: Vec<String> =
            shape.needed.flags.iter().map(|flag| self.flag(shape.needed, flag)).collect();
        if let ([only], true) = (written.as_slice(), parts.is_empty() && shape.strict) {
            return (head, vec![format!(r"\s+{}", only.as_deref().unwrap_or(r"[^-]\S*"))]);
        }
        let words: Vec<String> = written.into_iter().flatten().collect();
        let words = (!words.is_empty()).then(|| words.join(self.gap));
        let mut orders = self.orders(&parts.iter().chain(&words).collect::<Vec<_>>());
        if let [first, second] = shape.needed.flags.as_slice()
            && let (Some(a), Some(b)) = (letters(shape.needed, first), letters(shape.needed, second))
        {
            parts = vec![format!("-[a-zA-Z]*({a}[a-zA-Z]*{b}|{b}[a-zA-Z]*{a})[a-zA-Z]*")];
            orders.extend(self.orders(&parts.iter().chain(&words).collect::<Vec<_>>()));
        }
        (head, orders)
    }

    fn ending(&self, tails: &[String]) -> String {
        let after_gap: Option<Vec<String>> =
            tails.iter().map(|tail| Some(tail.strip_prefix(self.gap)?.to_owned())).collect();
        after_gap.map_or_else(|| either(tails), |rests| format!("{}{}", self.gap, either(&rests)))
    }

    fn orders(&self, parts: &[&String]) -> Vec<String> {
        let after = |first: usize| {
            let mut rest = parts.to_vec();
            let part = rest.remove(first);
            self.orders(&rest).into_iter().map(move |tail| format!("{}{part}{tail}", self.gap))
        };
        if parts.is_empty() { vec![String::new()] } else { (0..parts.len()).flat_map(after).collect() }
    }

    /// `None` where any word will do.
    fn operand(&self, word: &str, quoted: bool) -> Option<String> {
        let Some((before, name, after)) = slot_in(word) else {
            return Some(format!("{}{}", if quoted { QUOTE } else { "" }, literal(word)));
        };
        let values =
            self.bound.get(name).map(|values| values.iter().map(|value| literal(value)).collect::<Vec<_>>());
        // What stands before a slot in a path, such as a repository's name, is only a sample.
        let start = if before.matches('/').count() > 2 { r"\S*/".into() } else { literal(before) };
        let says_something = values.is_some() || !before.is_empty() || !after.is_empty();
        let value = values.map_or(r"\S+".into(), |values| either(&values));
        says_something.then(|| {
            format!(
                "{QUOTE}{start}{value}{}{}",
                literal(after),
                if self.bound.contains_key(name) { QUOTE } else { "" }
            )
        })
    }

    fn flag(&self, command: &Parsed, flag: &Flag) -> String {
        let forms = command.entry.map_or(&[][..], |program| program.forms(command.subcommand(), &flag.name));
        let joined = letters(command, flag).map(|letters| format!("-[a-zA-Z]*{letters}[a-zA-Z]*"));
        let single = forms.iter().filter(|form| joined.is_none() || form.len() > 2).map(|form| literal(form));
        let mut all: Vec<String> = single.chain(joined.clone()).collect();
        all.extend(all.is_empty().then(|| literal(&flag.name)));
        let value = flag.value.as_ref().filter(|value| value.chars().all(char::is_uppercase));
        either(&all) + &value.map_or(String::new(), |value| format!(r"(\s+|=)?{value}"))
    }
}

/// The letters of a flag's short forms, where it can be joined to others.
fn letters(command: &Parsed, flag: &Flag) -> Option<String> {
    let forms = command.entry.filter(|program| program.bundles)?.forms(command.subcommand(), &flag.name);
    let all: String = forms.iter().filter(|form| form.len() == 2).map(|form| form.replace('-', "")).collect();
    (!all.is_empty()).then(|| if all.len() > 1 { format!("[{all}]") } else { all })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::routes::effects::{self, Action, Slots};

    #[test]
    fn the_regex_of_each_effect_takes_every_spelling_and_no_near_miss() {
        for effect in effects::names().flat_map(effects::named).filter(|effect| !effect.is_about_a_file()) {
            let shapes = Action::new(effect, Slots::new()).shapes(true);
            for dialect in [Dialect::Extended, Dialect::Python, Dialect::JavaScript] {
                let pattern = pattern(&shapes, &Bound::new(), dialect);
                for form in shapes.iter().flat_map(Shape::forms) {
                    assert_eq!(pattern.is_match(&form), Ok(true), "{form} {}", pattern.source);
                }
                for spare in effect.spares.iter().chain(catalog::harmless().map(|sample| &sample.command)) {
                    assert_eq!(pattern.is_match(spare), Ok(false), "{spare} {}", pattern.source);
                }
            }
        }
    }
}
