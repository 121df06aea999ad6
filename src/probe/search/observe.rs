//! Reads from a call's paths which tests of the payload it met, and which it failed.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Asked, Effect, Goal, Refusal, Search, build};
use crate::host::Payload;
use crate::interpreter::{Act, Step, has_hole};
use crate::probe::candidates::{self, Field, MARKER, Role};
use crate::probe::ledger::Test;
use crate::probe::{Probe, Witness, baseline, intent};
use crate::source::Loc;
use crate::syntax::regex::{Dialect, Pattern};

/// Below this, a bound is more likely a loop's than a rule's.
const LEAST_BOUND: f64 = 5.0;

pub fn digest(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// What was tested, and the field that it was taken from.
pub struct Subject {
    pub text: Arc<str>,
    pub field: Arc<str>,
    pub role: Role,
    /// It is empty, so nothing shows that it comes from the payload at all.
    pub is_guess: bool,
}

pub struct Pass {
    pub check: usize,
    outcome: usize,
    step: usize,
    pub subject: Arc<Subject>,
}

/// A call, and what its paths show.
pub struct Tried {
    pub probe: Probe,
    /// For each check that it failed, the subject that is best changed.
    failed: FxHashMap<usize, Arc<Subject>>,
    pub passed: Vec<Pass>,
    /// Digests of the sides of branches that it took, sorted.
    sides: Vec<u64>,
    pub effects: Vec<Effect>,
    /// Baselines of the other tools that its tests name.
    pub other_calls: Vec<Payload>,
}

impl Tried {
    pub fn is_refused(&self) -> bool {
        self.effects.iter().any(|effect| effect.works)
    }

    pub fn failed_on(&self, check: usize) -> Option<&Subject> {
        self.failed.get(&check).map(|subject| &**subject)
    }

    pub fn fails(&self, check: usize) -> bool {
        self.failed.contains_key(&check)
    }

    pub fn saw(&self, check: usize) -> bool {
        self.fails(check) || self.passed.iter().any(|pass| pass.check == check)
    }

    /// The checks that one path passed, in order.
    pub fn passed_on(&self, outcome: usize) -> impl Iterator<Item = usize> {
        self.passed.iter().filter(move |pass| pass.outcome == outcome).map(|pass| pass.check)
    }

    pub fn is_guess(&self, check: usize) -> bool {
        self.failed.get(&check).is_some_and(|subject| subject.is_guess)
    }

    /// The checks that it failed and `other` did not, in the order in which they were first seen.
    pub fn failed_beyond(&self, other: Option<&Self>) -> Vec<usize> {
        let is_known =
            |check: &usize| other.is_some_and(|other| other.fails(*check) && !other.is_guess(*check));
        let mut checks: Vec<usize> = self.failed.keys().copied().filter(|check| !is_known(check)).collect();
        checks.sort_unstable();
        checks
    }

    pub fn sides_beyond(&self, other: Option<&Self>) -> Vec<u64> {
        let is_known = |side: &u64| other.is_some_and(|other| other.sides.binary_search(side).is_ok());
        self.sides.iter().copied().filter(|side| !is_known(side)).collect()
    }

    pub fn takes(&self, loc: &Loc, taken: bool) -> bool {
        self.sides.binary_search(&side_digest(loc, taken)).is_ok()
    }

    /// On one path, or on any.
    pub fn meets(&self, goal: &Goal, outcome: Option<usize>) -> bool {
        let here = |pass: &&Pass| pass.check == goal.check && outcome.is_none_or(|own| own == pass.outcome);
        let mut passes = self.passed.iter().filter(here);
        match &goal.test {
            Test::Matches(pattern, one @ Some(_)) => {
                passes.any(|pass| pattern.matches_by(one.as_ref(), &pass.subject.text))
            }
            Test::Misses(_) => self.fails(goal.check) && passes.next().is_none(),
            _ => passes.next().is_some(),
        }
    }

    /// It has no refusal like this one of another call.
    pub fn lacks(&self, effect: &Effect) -> bool {
        self.effects
            .iter()
            .all(|own| !own.refusal.is_like(&effect.refusal) || effect.is_certain && !own.is_certain)
    }

    /// The side that the first branch after this check took.
    pub fn side_after(&self, check: usize, outcome: usize) -> Option<(Loc, bool)> {
        let pass = self.passed.iter().rfind(|pass| (pass.check, pass.outcome) == (check, outcome))?;
        next_side(self.probe.answer.outcomes.get(outcome)?.trace.steps.get(pass.step..)?)
    }
}

fn side_digest(loc: &Loc, taken: bool) -> u64 {
    digest((loc, loc.file.text.len(), taken))
}

fn next_side(steps: &[Step]) -> Option<(Loc, bool)> {
    steps.iter().find_map(|step| match step.act {
        Act::Branch { taken, .. } => Some((step.loc.clone(), taken)),
        _ => None,
    })
}

/// Tells which field a tested text comes from, and remembers it for the next test of the same text.
struct Origins<'a> {
    payload: &'a Payload,
    fields: Vec<Field<'a>>,
    measures: Vec<[usize; 3]>,
    /// Fields that the agent does not choose, but that differ from call to call, and that the hook has read.
    settings: Vec<(&'a str, &'a str)>,
    known: FxHashMap<&'a str, Option<Arc<Subject>>>,
}

impl<'a> Origins<'a> {
    fn of(&mut self, text: &'a str) -> Option<Arc<Subject>> {
        let made = |field: &str, role| {
            Arc::new(Subject {
                text: text.into(),
                field: field.into(),
                role,
                is_guess: text.trim().is_empty(),
            })
        };
        let find = || {
            let setting = self.settings.iter().find(|(_, value)| *value == text.trim());
            if let Some((field, _)) = setting {
                return Some(made(field, Role::Text));
            }
            let field = match text.trim() {
                "" => self.fields.first(),
                name if self.payload.tool() == Some(name) => None,
                _ => candidates::origin(&self.fields, text),
            };
            // The project's own folder is no choice of the agent's.
            let dir = self.payload.cwd().to_string_lossy();
            let is_folder = |field: &&Field| {
                field.role == Role::Path
                    && dir.contains(text)
                    && !field.value.strip_prefix(&*dir).unwrap_or(field.value).contains(text)
            };
            field.filter(|field| !is_folder(field)).map(|field| made(&field.path, field.role))
        };
        self.known.entry(text).or_insert_with(find).clone()
    }
}

impl Search<'_, '_> {
    pub(super) fn observe(&mut self, probe: Probe, call: usize) -> Tried {
        let Probe { payload, answer } = &probe.clone();
        let mut tried = Tried {
            probe,
            failed: FxHashMap::default(),
            passed: Vec::new(),
            sides: Vec::new(),
            effects: Vec::new(),
            other_calls: Vec::new(),
        };
        let fields = payload.fields();
        let measures = fields.iter().map(|field| build::measures(field.value)).collect();
        let mut origins =
            Origins { payload, fields, measures, settings: Vec::new(), known: FxHashMap::default() };
        let tool: Option<Arc<str>> = payload.tool().map(Arc::from);
        for (index, outcome) in answer.outcomes.iter().enumerate() {
            let steps = &outcome.trace.steps;
            for (at, step) in steps.iter().enumerate() {
                if let Act::Branch { taken, .. } = step.act {
                    tried.sides.push(side_digest(&step.loc, taken));
                    self.sides.insert(&step.loc, taken);
                }
                for (asked, subject, result) in self.questions(step, &mut origins, &mut tried.other_calls) {
                    let check = self.goals.check((tool.clone(), step.loc.clone(), asked), call, &subject);
                    let result = result.unwrap_or_else(|| self.is_beyond(check, &subject));
                    if result {
                        tried.passed.push(Pass { check, outcome: index, step: at, subject });
                        continue;
                    }
                    if !std::mem::replace(&mut self.goals.checks[check].failed, true) {
                        self.goals.checks[check].next = next_side(&steps[at..]);
                    }
                    let best = tried.failed.entry(check).or_insert_with(|| subject.clone());
                    if !Arc::ptr_eq(&subject, best) && is_better(&subject, best) {
                        *best = subject;
                    }
                }
            }
            let works = Witness::new(payload, answer, index).map(|witness| witness.site);
            let meant = || Some(intent(payload, outcome).filter(|_| outcome.is_real())?.loc);
            if let Some(site) = works.clone().or_else(meant) {
                let trigger = tried.passed.last().filter(|pass| pass.outcome == index).map(|pass| pass.check);
                let refusal = Refusal::new(payload, outcome, site);
                tried.effects.push(Effect {
                    outcome: index,
                    refusal,
                    // In another state, another rule may be the one that refuses.
                    is_certain: answer.always_refuses()
                        && answer.outcomes.iter().all(|other| other.decided_at() == outcome.decided_at()),
                    works: works.is_some(),
                    trigger,
                });
            }
        }
        tried.sides.sort_unstable();
        tried.sides.dedup();
        tried.sides.shrink_to_fit();
        tried.passed.shrink_to_fit();
        tried
    }

    /// Whether a number is on the side of its bound that the goal wants.
    fn is_beyond(&self, check: usize, subject: &Subject) -> bool {
        self.goals.of(check).any(|goal| match self.goals[goal].test {
            Test::Compares(side, bound) => {
                subject.text.parse::<i64>().is_ok_and(|own| own.cmp(&bound) == side)
            }
            _ => false,
        })
    }

    /// What a step asks of the payload, with the answer unless that is a number's.
    fn questions<'a>(
        &mut self,
        step: &'a Step,
        origins: &mut Origins<'a>,
        other_calls: &mut Vec<Payload>,
    ) -> Vec<(Asked, Arc<Subject>, Option<bool>)> {
        let payload = origins.payload;
        match &step.act {
            Act::Test { pattern, subject, .. } if has_hole(subject) || has_hole(&pattern.source) => {
                Vec::new()
            }
            Act::Test { pattern, .. } if pattern.source.is_empty() => Vec::new(),
            Act::Test { pattern, subject, result } => {
                if baseline::is_tool_or_part(payload, subject) {
                    if !result && self.contexts.insert(digest((&step.loc, pattern))) {
                        other_calls.extend(baseline::named_by(
                            self.hook,
                            pattern,
                            (payload.tool().unwrap_or(subject), subject),
                            self.prober.dir,
                        ));
                    }
                    return Vec::new();
                }
                let is_made_up = pattern.source.contains(MARKER);
                if is_made_up && !subject.contains(MARKER) && !self.goals.reversed.contains(&step.loc) {
                    self.goals.reversed.push(step.loc.clone());
                }
                if self.goals.reversed.contains(&step.loc) {
                    return reversed(pattern, subject, *result, origins);
                }
                let subject = origins.of(subject).filter(|_| !is_made_up);
                subject
                    .map(|subject| (Asked::Text(pattern.clone()), subject, Some(*result)))
                    .into_iter()
                    .collect()
            }
            Act::Field { path, present } => {
                if let Some(value) = payload.text(path).filter(|_| baseline::is_setting(payload, path)) {
                    origins.settings.push((path, value));
                }
                let is_set = *present && payload.get(path).is_some_and(|value| *value != false);
                let is_known = || {
                    let key = (payload.tool().map(Arc::from), step.loc.clone(), Asked::Field(path.clone()));
                    self.goals.checks.contains_key(&key)
                };
                if !(if is_set {
                    is_known()
                } else {
                    baseline::with_optional(payload, path, self.prober.dir).is_some()
                }) {
                    return Vec::new();
                }
                let subject = Subject {
                    text: "".into(),
                    field: path.as_str().into(),
                    role: Role::Text,
                    is_guess: false,
                };
                vec![(Asked::Field(path.clone()), Arc::new(subject), Some(is_set))]
            }
            Act::Compare { left, right } => {
                let is_near = |measure: usize, number: f64| (measure as f64 - number).abs() <= 1.0;
                let measured = |number: f64| {
                    let fields = origins.fields.iter().zip(&origins.measures);
                    let fits = fields.filter(|(_, all)| all.iter().any(|own| is_near(*own, number)));
                    // Every field has one line, and it is the new text whose lines a guard counts.
                    fits.map(|(field, _)| field)
                        .reduce(|first, next| if first.role == Role::Command { first } else { next })
                };
                // A bound that changes with the call is a loop's.
                let first = *self.goals.bounds.entry(step.loc.clone()).or_insert([*left, *right]);
                let written = |number: f64| {
                    origins
                        .fields
                        .iter()
                        .find(|field| build::number_in(field.value, &number.to_string()).is_some())
                };
                let is_bound = |at: usize, own: f64, number: f64| {
                    own == first[at]
                        && (own >= LEAST_BOUND && measured(own).is_none()
                            || written(number).is_some() && written(own).is_none())
                };
                let sides = [(*left, *right, 1), (*right, *left, 0)].into_iter();
                let mut sides = sides.filter(|(number, bound, at)| is_bound(*at, *bound, *number));
                let found = sides.find_map(|(number, bound, _)| {
                    Some((written(number).or_else(|| measured(number))?, number, bound))
                });
                let asked = found.map(|(field, number, bound)| {
                    let (text, role) = (number.to_string().into(), field.role);
                    (
                        Asked::Number(bound as i64),
                        Arc::new(Subject { text, field: field.path.as_str().into(), role, is_guess: false }),
                        None,
                    )
                });
                asked.into_iter().collect()
            }
            _ => Vec::new(),
        }
    }
}

/// `case " $LIST " in *" $word "*)` asks whether the word is each item of the list.
fn reversed<'a>(
    pattern: &'a Pattern,
    list: &str,
    result: bool,
    origins: &mut Origins<'a>,
) -> Vec<(Asked, Arc<Subject>, Option<bool>)> {
    let word = pattern.source.trim_matches(['*', ' ', '\\', '^', '$', ',', ':', '|']);
    let Some(subject) = origins.of(word) else { return Vec::new() };
    let is_whole =
        pattern.dialect == Dialect::Equals || word.len() == pattern.source.len() && !list.contains(' ');
    let items: Vec<&str> =
        if is_whole { vec![list] } else { list.split([' ', '\n', ',', ':', '|']).collect() };
    let asked = |item: &str| {
        (Asked::Text(Pattern::new(Dialect::Equals, item)), subject.clone(), Some(result && item == word))
    };
    items.into_iter().filter(|item| !item.is_empty()).map(asked).collect()
}

/// Of the words that a loop tests, the last placeholder is the one to replace; of a path's parts, the first.
fn is_better(new: &Subject, old: &Subject) -> bool {
    let is_placeholder = |subject: &Subject| build::is_placeholder(&subject.text);
    (old.is_guess && !new.is_guess) || is_placeholder(new) && !(new.role == Role::Path && is_placeholder(old))
}
