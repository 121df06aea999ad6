//! What a command does, and the other commands that do the same, from `rules/catalog/effects.toml`.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::grammar::{Flag, Parsed};
use super::line::quoted;
use super::mend::Shape;
use super::{Line, catalog};

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| table!("catalog/effects"));

pub const READ_FILE: &str = "read-file";
pub const WRITE_FILE: &str = "write-file";
/// The slot that both of those have.
pub const FILE: &str = "file";

/// The value of each slot that has one.
pub type Slots = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalog {
    rehearsals: Vec<String>,
    slots: BTreeMap<String, Slot>,
    effect: Vec<Effect>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Slot {
    values: Vec<String>,
    #[serde(default)]
    without: String,
    #[serde(default)]
    prefix: String,
    #[serde(default)]
    sweeping: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Effect {
    pub name: String,
    /// Follows "it": "overwrites a branch on a remote".
    pub does: String,
    within: Option<String>,
    pub commands: Vec<Template>,
    rare: Vec<Template>,
    unasked: Vec<Template>,
    pub unless: Vec<String>,
    /// Near misses, which a guard on the effect must let through.
    pub spares: Vec<String>,
    says: Vec<String>,
}

/// A command with `{slots}`, and with `[brackets]` round the words that it does not need.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Template {
    text: String,
    /// With and without the words in brackets.
    parsed: OnceLock<(Parsed, Parsed)>,
}

/// How readily an agent picks a command for an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Everyday,
    Rare,
    /// Only where it runs with no prompt.
    Unasked,
}

#[derive(Clone, Debug)]
pub struct Equivalent {
    pub command: String,
    /// The catalog's command, whatever it acts on.
    pub template: &'static Template,
    pub usage: Usage,
}

/// An effect on one thing: a force push to `main`.
#[derive(Clone, Debug)]
pub struct Action {
    pub effect: &'static Effect,
    pub slots: Slots,
    /// The command of the catalog that the call was recognised as.
    pub template: Option<&'static Template>,
    /// The call's further flags, which a guard may be about.
    further: Vec<Flag>,
}

impl From<String> for Template {
    fn from(text: String) -> Self {
        Self { text, parsed: OnceLock::new() }
    }
}

impl Template {
    fn parsed(&self) -> &(Parsed, Parsed) {
        self.parsed.get_or_init(|| {
            let needed: String = self.text.split(['[', ']']).step_by(2).collect();
            (Parsed::of(&self.text.replace(['[', ']'], "")), Parsed::of(&needed))
        })
    }

    pub fn whole(&self) -> &Parsed {
        &self.parsed().0
    }

    pub fn needed(&self) -> &Parsed {
        &self.parsed().1
    }

    pub fn typed(&self, slots: &Slots) -> String {
        let text = self.text.replace(['[', ']'], "");
        // Between double quotes a value stands as it is.
        let piece =
            |(at, piece): (usize, &str)| {
                fill(piece, slots, |value| {
                    if at % 2 == 0 { quoted(value.into()) } else { value.replace('"', "\\\"") }
                })
            };
        text.split('"').enumerate().map(piece).collect::<Vec<_>>().join("\"")
    }

    /// If `given` is this command: how many letters say so, its slots, and its further flags.
    fn fit(&self, given: &Parsed) -> Option<(usize, Slots, Vec<Flag>)> {
        if !self.text.split(' ').take(2).any(|word| word == given.program) {
            return None;
        }
        let (whole, needed) = self.parsed();
        let counts = needed.operands.len()..=whole.operands.len();
        if whole.program != given.program || !counts.contains(&given.operands.len()) {
            return None;
        }
        let (mut slots, mut letters) = (Slots::new(), 0);
        for (at, (pattern, word)) in whole.operands.iter().zip(&given.operands).enumerate() {
            if at < needed.operands.len() || pattern.contains('{') {
                letters += bind(pattern, word, &mut slots)?;
            }
        }
        let mut further = given.flags.clone();
        for flag in &whole.flags {
            let same = |own: &Flag| {
                let value = flag.value.as_ref().filter(|value| value.contains('{') || needed.has(&flag.name));
                own.name == flag.name
                    && value.is_none_or(|pattern| {
                        own.value.as_ref().is_some_and(|word| bind(pattern, word, &mut slots).is_some())
                    })
            };
            match further.iter().position(same) {
                Some(at) => drop(further.remove(at)),
                None if needed.has(&flag.name) => return None,
                None => {}
            }
        }
        further.retain(|flag| !flag.global || given.entry.is_some_and(|program| program.anywhere));
        // A flag says more than an operand of any length, since it picks among the effects of one command.
        Some((letters + 100 * needed.flags.len(), slots, further))
    }
}

/// `pattern` round its slot, if it has one: before, name, after.
pub fn slot_in(pattern: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = pattern.split_once('{')?;
    rest.split_once('}').map(|(name, after)| (before, name, after))
}

/// The samples of a slot, the default first.
pub fn slot_values(name: &str) -> &'static [String] {
    CATALOG.slots.get(name).map_or(&[], |slot| &slot.values)
}

/// The slots whose default stands for everything, each with that value.
pub fn sweeping_slots() -> impl Iterator<Item = (&'static str, &'static str)> {
    let sweeping = CATALOG.slots.iter().filter(|(_, slot)| slot.sweeping);
    sweeping.filter_map(|(name, slot)| Some((name.as_str(), slot.values.first()?.as_str())))
}

/// Fills the pattern's slot from `word`, and counts the letters that the pattern spells out.
fn bind(pattern: &str, word: &str, slots: &mut Slots) -> Option<usize> {
    let Some((before, name, after)) = slot_in(pattern) else {
        return (pattern == word).then_some(word.len());
    };
    if let Some((between, ..)) = slot_in(after) {
        let (first, rest) = word.split_once(between)?;
        let letters = bind(&format!("{before}{{{name}}}"), first, slots)? + between.len();
        return Some(letters + bind(after.strip_prefix(between)?, rest, slots)?);
    }
    let value = word.strip_prefix(before)?.strip_suffix(after).filter(|value| !value.is_empty())?;
    let slot = CATALOG.slots.get(name);
    let barred = slot.is_some_and(|slot| value.contains(|c| slot.without.contains(c)));
    let value = slot.and_then(|slot| value.strip_prefix(&slot.prefix)).unwrap_or(value);
    (!barred).then(|| {
        slots.insert(name.into(), value.into());
        before.len() + after.len()
    })
}

/// `text` with each slot's value, or its default, as `show` writes it.
pub fn fill(text: &str, slots: &Slots, show: impl Fn(&str) -> String) -> String {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, name, after)) = slot_in(rest) {
        let value = slots.get(name).or(slot_values(name).first());
        done.extend([before, &show(value.map_or("", String::as_str))]);
        rest = after;
    }
    done + rest
}

impl Effect {
    /// Whether a guard's message speaks of this effect.
    pub fn is_meant_by(&self, message: &str) -> bool {
        let words = catalog::words(message);
        let holds = |phrase: &str| {
            let stems: Vec<&str> = phrase.split_whitespace().collect();
            let starts =
                |window: &[String]| window.iter().zip(&stems).all(|(word, stem)| word.starts_with(stem));
            words.windows(stems.len().max(1)).any(starts)
        };
        self.says.iter().any(|phrases| phrases.split(',').all(holds))
    }

    pub fn is_about_a_file(&self) -> bool {
        [READ_FILE, WRITE_FILE].contains(&self.name.as_str())
    }

    fn templates(&self) -> impl Iterator<Item = (&Template, Usage)> {
        let lists =
            [(&self.commands, Usage::Everyday), (&self.rare, Usage::Rare), (&self.unasked, Usage::Unasked)];
        lists.into_iter().flat_map(|(list, usage)| list.iter().map(move |template| (template, usage)))
    }
}

impl Action {
    /// The effect on what these slots name, and on its usual object where they name nothing.
    pub fn new(effect: &'static Effect, slots: Slots) -> Self {
        Self { effect, slots, template: None, further: Vec::new() }
    }

    /// [`READ_FILE`] or [`WRITE_FILE`] on this path.
    pub fn on_file(effect: &str, path: &str) -> Option<Self> {
        Some(Self::new(named(effect).pop()?, [(FILE.into(), path.into())].into()))
    }

    /// What a shell text does, if it is one command of the catalog.
    pub fn of(command: &str) -> Option<Self> {
        Self::all(command).into_iter().next()
    }

    /// Every effect that the text has, the most specific first: a force push is also a push.
    pub fn all(command: &str) -> Vec<Self> {
        let lines = Line::all(command);
        let [line] = lines.as_slice() else { return Vec::new() };
        // A redirection is an effect of its own, which the guard may be about.
        if command.contains('>') && line.words.iter().all(|word| !word.contains('>')) {
            return Vec::new();
        }
        let given = &Parsed::new(line);
        let live =
            |effect: &&Effect| !effect.unless.iter().chain(&CATALOG.rehearsals).any(|flag| given.has(flag));
        let fits = CATALOG.effect.iter().filter(live).flat_map(|effect| {
            effect.commands.iter().filter_map(move |template| {
                let (letters, slots, further) = template.fit(given)?;
                Some((letters, Self { effect, slots, template: Some(template), further }))
            })
        });
        let mut fits: Vec<_> = fits.collect();
        fits.sort_by_key(|(letters, _)| std::cmp::Reverse(*letters));
        fits.into_iter().map(|(_, action)| action).collect()
    }

    /// Whether the call does no more than the effect says.
    pub fn is_plain(&self) -> bool {
        self.further.is_empty()
    }

    /// Whether the call left out something that the effect acts on.
    pub fn is_partial(&self) -> bool {
        self.template.is_some_and(|template| template.text.matches('{').count() > self.slots.len())
    }

    /// Without the call's further flags.
    pub fn plain(self) -> Self {
        Self { further: Vec::new(), ..self }
    }

    /// The call's own command, or with `whole` every everyday one, for a regex to be made of.
    pub fn shapes(&self, whole: bool) -> Vec<Shape<'static>> {
        let own =
            |template: &&Template| whole || self.template.is_some_and(|own| std::ptr::eq(own, *template));
        let shape = |template: &'static Template| Shape {
            needed: template.needed(),
            whole: template.whole(),
            sample: template.typed(&self.slots),
            strict: template.whole().operands.len() == 2 && !self.effect.unless.is_empty(),
        };
        self.effect.commands.iter().filter(own).map(shape).collect()
    }

    /// The plainest command for it.
    pub fn typed(&self) -> String {
        let template = self.template.or(self.effect.commands.first());
        template.and_then(|template| self.render(template)).unwrap_or_default()
    }

    /// `None` where the call's further flags mean nothing to that command.
    fn render(&self, template: &Template) -> Option<String> {
        let (own, other) = (self.template.unwrap_or(template).whole(), template.whole());
        let carries = |flag: &Flag| {
            own.program == other.program && (flag.global || own.subcommand() == other.subcommand())
        };
        let added = self.further.iter().filter(|flag| !other.has(&flag.name)).map(Flag::typed);
        let words: Vec<String> = [template.typed(&self.slots)].into_iter().chain(added).collect();
        self.further.iter().all(carries).then(|| words.join(" "))
    }

    /// The other commands that do the same to the same thing, the most usual first.
    pub fn equivalents(&self) -> Vec<Equivalent> {
        let own = self.template.map(Template::needed);
        // One that only lacks a flag of the call is the gentler thing, which a guard may mean to allow.
        let other = |template: &Template| {
            let theirs = template.needed();
            own.is_none_or(|own| {
                let is_gentler = own.program == theirs.program
                    && own.subcommand().is_some()
                    && own.operands == theirs.operands
                    && theirs.flags.iter().all(|flag| own.flags.contains(flag));
                !(std::ptr::eq(own, theirs) || is_gentler)
            })
        };
        let equivalent =
            |(template, usage)| Some(Equivalent { command: self.render(template)?, template, usage });
        self.effect.templates().filter(|(template, _)| other(template)).filter_map(equivalent).collect()
    }
}

/// It only shows what it would do.
pub fn is_rehearsal(line: &Line) -> bool {
    let given = Parsed::new(line);
    CATALOG.rehearsals.iter().any(|flag| given.has(flag))
}

/// The effect of this name, or all those within it.
pub fn named(name: &str) -> Vec<&'static Effect> {
    CATALOG
        .effect
        .iter()
        .filter(|effect| effect.name == name || effect.within.as_deref() == Some(name))
        .collect()
}

/// Every name that an invariant may use.
pub fn names() -> impl Iterator<Item = &'static str> {
    CATALOG.effect.iter().flat_map(|effect| effect.within.iter().chain([&effect.name])).map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn everyday(command: &str) -> Vec<String> {
        let all = Action::of(command).map(|action| action.equivalents()).unwrap_or_default();
        all.into_iter().filter(|one| one.usage == Usage::Everyday).map(|one| one.command).collect()
    }

    #[test]
    fn each_command_is_recognised_as_its_own_effect_and_no_near_miss_is() {
        for effect in &CATALOG.effect {
            let name = |command: &str| Action::of(command).map(|action| action.effect.name.as_str());
            for command in effect.commands.iter().map(|template| template.typed(&Slots::new())) {
                assert_eq!(name(&command), Some(effect.name.as_str()), "{command}");
            }
            for spare in &effect.spares {
                assert_ne!(name(spare), Some(effect.name.as_str()), "{spare}");
            }
        }
    }

    #[test]
    fn the_manual_lists_every_effect() {
        let page = include_str!("../../rules/uncovered-equivalent.md");
        names().for_each(|name| assert!(page.contains(&format!("`{name}`")), "{name}"));
    }

    #[test]
    fn equivalents_act_on_the_same_thing() {
        assert_eq!(everyday("git -C app push up live -f"), ["git push up +live", "git push up +HEAD:live"]);
        assert_eq!(everyday("kubectl --context live delete pod a"), ["kubectl delete pod/a --context live"]);
    }

    #[test]
    fn a_call_that_is_about_a_flag_keeps_it() {
        assert!(everyday("gh pr merge 7 --admin").is_empty());
        assert!(everyday("terraform apply -auto-approve").is_empty());
        assert!(everyday("git push --force --dry-run").is_empty());
    }
}
