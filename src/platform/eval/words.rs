//! Turns a list of arguments, some of them conditional, into the command lines that it may be.

use super::branches::Branches;
use super::value::{CHOSEN, GUESSED, Item, VAGUE, Value};
use crate::platform::facts;
use crate::syntax::shell;

/// Command lines kept for one call.
const VARIANTS: usize = 12;
/// Words kept of one command.
const WORDS: usize = 60;

#[derive(Clone, PartialEq)]
pub struct Word {
    pub text: String,
    /// It is shell text already, and needs no quotes.
    pub is_line: bool,
}

/// A shell line as a list of words.
pub fn split(line: &Value) -> Value {
    Value::either(line.present().map(|line| match line.known().filter(|text| !text.contains(['"', '\''])) {
        Some(text) => Value::list(text.split_whitespace().map(|word| Value::text(word).into()).collect()),
        None => Value::list(vec![Item { value: line.clone(), many: true, ..Item::default() }]),
    }))
}

pub fn variants(items: &[Item], now: &Branches) -> Vec<Vec<Word>> {
    let possible: Vec<_> = items.iter().filter(|item| !item.branches.excludes(now)).take(4 * WORDS).collect();
    let mut selections = Vec::new();
    select(possible, &mut selections);
    let mut lines = Vec::new();
    for line in selections.iter().flat_map(|items| spell(&ordered(items, now))) {
        if lines.len() < VARIANTS && !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}

/// Each way to keep items of which none excludes another.
fn select<'i>(items: Vec<&'i Item>, found: &mut Vec<Vec<&'i Item>>) {
    if found.len() >= 2 * VARIANTS {
        return;
    }
    let Some(first) =
        items.iter().find(|item| items.iter().any(|other| item.branches.excludes(&other.branches)))
    else {
        return found.push(items);
    };
    let mut arms = vec![&first.branches];
    for other in &items {
        if arms.iter().all(|arm| arm.excludes(&other.branches)) {
            arms.push(&other.branches);
        }
    }
    // Only the choice of a subcommand is worth a line of its own.
    let early = items.iter().take_while(|item| !std::ptr::eq(**item, *first)).count() < 4;
    for arm in arms.into_iter().take(if early { VARIANTS } else { 1 }) {
        select(items.iter().copied().filter(|item| !arm.excludes(&item.branches)).collect(), found);
    }
}

/// Options that only some paths add go last, so that the line starts as it does on every path.
fn ordered<'i>(items: &[&'i Item], now: &Branches) -> Vec<&'i Item> {
    let Some(program) = items.first() else { return Vec::new() };
    let (mut front, mut back): (Vec<&Item>, Vec<&Item>) = Default::default();
    for item in items {
        let optional = !item.branches.covers(now) && !item.branches.covers(&program.branches);
        let follows_option = back
            .last()
            .is_some_and(|last| last.branches.covers(&item.branches) && item.branches.covers(&last.branches));
        let is_option = item.value.render().starts_with(['-', '+']);
        if optional && (is_option || follows_option) { back.push(item) } else { front.push(item) }
    }
    front.into_iter().chain(back).take(WORDS).collect()
}

fn spell(items: &[&Item]) -> Vec<Vec<Word>> {
    let mut lines = vec![Vec::new()];
    for (index, item) in items.iter().enumerate() {
        let mut texts: Vec<_> = item
            .value
            .present()
            .filter(|choice| !matches!(choice, Value::Bool(false)))
            .map(Value::render)
            .collect();
        // Where some paths name the program, the others are taken to be checked against it.
        if index == 0 && texts.iter().any(|text| !text.starts_with([CHOSEN, VAGUE])) {
            texts.retain(|text| !text.starts_with([CHOSEN, VAGUE]));
        }
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        texts.dedup();
        if index == 0 {
            // Lines that start alike differ only in options that some paths add.
            let start = |text: &String| text.split(' ').take(2).collect::<Vec<_>>().join(" ");
            let mut starts = Vec::new();
            texts.retain(|text| {
                !starts.contains(&start(text)) && {
                    starts.push(start(text));
                    true
                }
            });
        } else if texts.len() > 1
            && (index > 2 || item.value.is_chosen() || texts.len() * lines.len() > VARIANTS)
        {
            // A name that ends in text of the code's own is not wholly the model's choice.
            let is_bounded =
                item.value.is_chosen() && texts.iter().all(|text| !text.ends_with([CHOSEN, VAGUE]));
            let bounded = texts.into_iter().find(|text| is_bounded && text.contains(CHOSEN));
            texts = vec![bounded.unwrap_or_else(|| item.value.blurred().render())];
        }
        if !texts.is_empty() {
            let words = texts.iter().map(|text| Word { text: text.clone(), is_line: item.many });
            lines = words
                .flat_map(|word| {
                    lines.iter().map(move |line| [line.as_slice(), std::slice::from_ref(&word)].concat())
                })
                .collect();
        }
    }
    lines
}

/// As people read it, and a shell would. `sh -c LINE` is that line.
pub fn line(words: &[Word]) -> String {
    if let [program, flag, script, ..] = words
        && matches!(program.text.rsplit('/').next(), Some("sh" | "bash" | "zsh"))
        && matches!(flag.text.as_str(), "-c" | "-lc")
    {
        return line(&[Word { is_line: true, ..script.clone() }]);
    }
    let written = words.iter().map(|word| {
        let plain = word.text.replace([CHOSEN, VAGUE, GUESSED], "x");
        let text = match shell::quote(&plain) {
            quoted if word.is_line || quoted == plain => word.text.trim().to_owned(),
            _ if word.text.contains([CHOSEN, VAGUE]) => {
                format!("\"{}\"", word.text.replace(['"', '`', '$', '\\'], ""))
            }
            _ => shell::quote(&word.text),
        };
        text.replace(CHOSEN, facts::CHOSEN).replace(VAGUE, facts::UNKNOWN).replace(GUESSED, "")
    });
    written.collect::<Vec<_>>().join(" ")
}
