//! Draws up the ledger from what a search found, and from what it did not.

use rustc_hash::FxHashSet;

use super::place::Sources;
use super::{DeadTest, Entry, Exemption, Flaw, Ledger, Proof, Reason, Status, Test};
use crate::decide::Outcome;
use crate::host::Field;
use crate::interpreter::{Act, Choice, Claim, Defect};
use crate::probe::search::{Asked, Effect, Goal, Key, Search, Tried};
use crate::probe::{MARKER, Witness, baseline, intent};
use crate::source::{Gap, Loc, paths};
use crate::syntax::regex::{Dialect, Pattern};

pub fn account(search: &Search) -> Ledger {
    let mut books = Books { search, sources: sources(search), ledger: Ledger::default() };
    books.enter_goals();
    books.enter_other_refusals();
    books.enter_turned();
    books.enter_states();
    books.enter_unreached();
    books.enter_enclosed();
    books.enter_rejected();
    books.enter_gaps();
    if search.tried.iter().all(|tried| tried.probe.answer.declared.is_none()) {
        books.enter_unseen();
    }
    books.enter_exemptions();
    let mut ledger = books.ledger;
    ledger.entries.sort_by(|a, b| a.loc.cmp(&b.loc));
    ledger.exemptions.sort_by(|a, b| a.loc.cmp(&b.loc));
    ledger
}

/// A list whose items are each tested in two forms has no fault in those that one form meets.
pub fn dead_tests(search: &Search) -> Vec<DeadTest> {
    let goals = &search.goals;
    if goals.all.iter().all(|goal| goal.dead.is_none()) {
        return Vec::new();
    }
    let sources = sources(search);
    let met: FxHashSet<&Test> =
        goals.all.iter().filter(|goal| goal.met.is_some()).map(|goal| &goal.test).collect();
    let dead = |goal: &Goal| {
        let Some(Proof::Pattern { flaw, meant }) = goal.dead.clone() else { return None };
        let (tested_at, test) = (goals.key(goal.check).1.clone(), goal.test.clone());
        let passed = search.tried[goals.checks[goal.check].first.0].passed.iter();
        let on_the_way =
            passed.filter_map(|pass| goals[goals.of(pass.check).start].test.pattern().cloned()).collect();
        Some(DeadTest {
            loc: sources.written_at(&tested_at, &test),
            tested_at,
            test,
            flaw,
            meant,
            on_the_way,
        })
    };
    let is_moot = |goal: &&Goal| met.contains(&goal.test) || is_tested_elsewhere(search, goal);
    goals.all.iter().filter(|goal| !is_moot(goal)).filter_map(dead).collect()
}

/// The same entry is also tested in a way in which it can work: as a pattern, as a part, or against a whole path.
fn is_tested_elsewhere(search: &Search, goal: &Goal) -> bool {
    let (Some(own), Some(Proof::Pattern { flaw, .. })) = (goal.test.pattern(), &goal.dead) else {
        return false;
    };
    let mut asked = search.goals.checks.keys().filter_map(|(.., asked)| match asked {
        Asked::Text(other) if other.source == own.source => Some(other),
        _ => None,
    });
    let is_tested_on = |wanted: &dyn Fn(&str) -> bool| {
        let mut acts =
            search.tried.iter().flat_map(|tried| &tried.probe.answer.outcomes).flat_map(Outcome::acts);
        acts.any(|act| matches!(act, Act::Test { pattern, subject, .. } if pattern == own && wanted(subject)))
    };
    match flaw {
        // A script also compares its own entries with each other.
        Flaw::SyntaxInText(_) | Flaw::Relative if is_tested_on(&|subject| *subject == *own.source) => true,
        Flaw::SyntaxInText(_) => own.is_literal() && asked.any(|other| !other.is_literal()),
        Flaw::Relative => asked.any(|other| matches!(other.dialect, Dialect::Suffix | Dialect::Contains)),
        Flaw::Slash => is_tested_on(&|subject| subject.contains('/')),
        _ => false,
    }
}

pub(super) struct Books<'a> {
    pub search: &'a Search<'a, 'a>,
    sources: Sources,
    pub ledger: Ledger,
}

fn sources(search: &Search) -> Sources {
    let (mut seen, mut files) = (FxHashSet::default(), Vec::new());
    let outcomes = search.tried.iter().flat_map(|tried| &tried.probe.answer.outcomes);
    for act in outcomes.flat_map(|outcome| outcome.acts()) {
        let path = match act {
            Act::Script { path, found: true, .. } => path.as_path(),
            Act::Read { path } => path.as_ref(),
            _ => continue,
        };
        if seen.insert(path.as_os_str()) && path.starts_with(search.prober.tree.root()) {
            files.extend(search.prober.tree.read(path).ok());
        }
    }
    let tests = search.goals.checks.keys().map(|(_, loc, _)| loc).collect::<FxHashSet<_>>();
    Sources { files, tests: tests.into_iter().cloned().collect() }
}

impl Books<'_> {
    pub fn enter(&mut self, tested_at: &Loc, test: Test, tool: Option<&str>, status: Status) {
        let loc = self.sources.written_at(tested_at, &test);
        let test = match test {
            // A command in a settings file reads as the shell gets it.
            Test::Condition(text) if paths::extension(loc.path()) == "json" => {
                Test::Condition(serde_json::from_str(&format!("\"{text}\"")).unwrap_or(text))
            }
            test => test,
        };
        let entry = Entry { loc, tested_at: tested_at.clone(), test, tool: tool.map(str::to_owned), status };
        self.ledger.entries.push(entry);
    }

    /// What a refusal that was seen in a run comes to.
    pub fn status(&self, tried: &Tried, effect: &Effect) -> Status {
        let (payload, answer) = (&tried.probe.payload, &tried.probe.answer);
        let lost = || Some(Proof::NoEffect(intent(payload, answer.outcomes.get(effect.outcome)?)?.loss));
        match Witness::new(payload, answer, effect.outcome) {
            Some(witness) if self.search.prober.delivers(self.search.hook, payload) => {
                Status::Witnessed(witness)
            }
            Some(_) => Status::Dead(Proof::Undelivered),
            None => lost().map_or(Status::Open(Reason::NoCall), Status::Dead),
        }
    }

    fn enter_goals(&mut self) {
        let Search { goals, tried, .. } = self.search;
        let is_rule = |goal: &&Goal| !goal.found.is_empty();
        let lists: FxHashSet<&Loc> =
            goals.all.iter().filter(is_rule).map(|goal| &goals.key(goal.check).1).collect();
        for goal in &goals.all {
            let (tool, at, _) = goals.key(goal.check);
            for found in &goal.found {
                self.enter(
                    at,
                    goal.test.clone(),
                    tool.as_deref(),
                    self.status(&tried[found.lead.call], &found.effect),
                );
            }
            let check = &goals.checks[goal.check];
            let other_side = check.next.as_ref().map(|(loc, taken)| (loc.clone(), !taken));
            let unreached =
                self.search.unreached.iter().find(|own| Some((own.loc.clone(), own.side)) == other_side);
            let is_text = goal.test.pattern().is_some();
            let leads_on = || {
                is_text
                    && (lists.contains(at)
                        || other_side.as_ref().is_some_and(|side| self.search.decisive.contains(side)))
                    || unreached.is_some_and(|own| self.search.proof_for(own).is_none())
            };
            let is_unmet = goal.met.is_none()
                && goal.found.is_empty()
                && !matches!(goal.test, Test::Misses(_) | Test::Has(_));
            if !is_unmet || !leads_on() || (check.first.1.is_guess && goal.attempts == 0) {
                continue;
            }
            let is_twin = |(own_tool, own_at, asked): &Key| {
                let is_alike =
                    |other: &Pattern| goal.test.pattern().is_some_and(|own| own.source == other.source);
                own_tool == tool && own_at != at && matches!(asked, Asked::Text(other) if is_alike(other))
            };
            let dead = goal.dead.as_ref().filter(|_| !is_tested_elsewhere(self.search, goal));
            let status = match (dead, &goal.shadow) {
                (Some(proof), _) => Status::Dead(proof.clone()),
                // The test that can work has an entry of its own.
                _ if goal.dead.is_some() && goals.checks.keys().any(is_twin) => continue,
                (None, Some(found)) => match self.status(&tried[found.lead.call], &found.effect) {
                    Status::Witnessed(witness) => {
                        let by = found.effect.trigger.map(|check| self.place_of(check));
                        Status::Shadowed(witness, by.unwrap_or_else(|| found.effect.refusal.site.clone()))
                    }
                    other => other,
                },
                _ if let Some(by) = goal.preempted.filter(|by| {
                    goal.test.pattern().is_some_and(Pattern::is_literal)
                        || goals.key(*by).2 == goals.key(goal.check).2
                }) =>
                {
                    Status::Dead(Proof::Preempted(self.place_of(by)))
                }
                _ if goal.attempts == 0 && self.search.is_cut() => Status::Open(Reason::Budget),
                _ if tried.iter().any(|tried| tried.meets(goal, None)) => continue,
                _ => Status::Open(Reason::NoCall),
            };
            self.enter(at, goal.test.clone(), tool.as_deref(), status);
        }
    }

    fn place_of(&self, check: usize) -> Loc {
        let goals = &self.search.goals;
        self.sources.written_at(&goals.key(check).1, &goals[goals.of(check).start].test)
    }

    /// Refusals that no goal led to: those of a baseline, and those that a call met by chance.
    fn enter_other_refusals(&mut self) {
        let Search { goals, tried, .. } = self.search;
        let found = goals.all.iter().flat_map(|goal| &goal.found);
        let mut seen: Vec<(usize, &Effect)> = found.map(|found| (found.lead.call, &found.effect)).collect();
        let credited: FxHashSet<_> = seen.iter().map(|(call, effect)| (*call, effect.outcome)).collect();
        // A call that the hook's `if` lets in speaks for a refusal, where there is one.
        let mut calls: Vec<(usize, &Tried)> =
            tried.iter().enumerate().filter(|(_, own)| !own.effects.is_empty()).collect();
        calls.sort_by_cached_key(|(_, own)| {
            !self.search.prober.delivers(self.search.hook, &own.probe.payload)
        });
        for (call, own) in calls {
            let mut effects: Vec<&Effect> =
                own.effects.iter().filter(|effect| !credited.contains(&(call, effect.outcome))).collect();
            effects.sort_by_key(|effect| effect.refusal.length());
            for effect in effects {
                let of_tool = seen
                    .iter()
                    .filter(|(other, _)| tried[*other].probe.payload.tool() == own.probe.payload.tool());
                // That any call is refused is a rule of its own, though a narrower one may say the same.
                let is_default = self.is_ordinary(own, effect);
                let known = of_tool
                    .filter(|(other, known)| !is_default || self.is_ordinary(&tried[*other], known))
                    .map(|(_, known)| &known.refusal);
                if known.clone().any(|known| known.is_like(&effect.refusal))
                    || effect.refusal.only_gathers(known)
                {
                    continue;
                }
                seen.push((call, effect));
                let met = |goal: &usize| own.meets(&goals[*goal], Some(effect.outcome));
                let goal =
                    effect.trigger.and_then(|check| goals.meets_of(check).find(met)).map(|goal| &goals[goal]);
                let (tool, status) = (own.probe.payload.tool(), self.status(own, effect));
                match goal.filter(|goal| goals.has_failed(goal.check)) {
                    _ if own.probe.answer.declared.is_some() => {
                        self.enter(
                            &effect.refusal.site,
                            Test::Condition(effect.refusal.site.text().trim_matches('"').into()),
                            tool,
                            status,
                        );
                    }
                    Some(goal) => self.enter(&goals.key(goal.check).1, goal.test.clone(), tool, status),
                    None if self.is_ordinary(own, effect) => {
                        self.enter(&effect.refusal.site, Test::Always, tool, status)
                    }
                    None => {
                        let site = &effect.refusal.site;
                        self.enter(site, Test::Condition(site.line_text().into()), tool, status);
                    }
                }
            }
        }
    }

    /// Nothing in the call was chosen to meet a test, beyond what the hook's `if` asks for. Nor is it refused for
    /// being short, or for lacking a field that other calls have.
    fn is_ordinary(&self, tried: &Tried, effect: &Effect) -> bool {
        let (Search { hook, prober, .. }, call) = (self.search, &tried.probe.payload);
        let outcome = &tried.probe.answer.outcomes[effect.outcome];
        let is_bare = outcome.trace.choices.is_empty()
            && match outcome
                .acts()
                .rfind(|act| matches!(act, Act::Field { .. } | Act::Compare { .. } | Act::Test { .. }))
            {
                Some(Act::Field { path, .. }) => baseline::with_optional(call, path, prober.dir).is_some(),
                last => matches!(last, Some(Act::Compare { .. })),
            };
        let is_marked = |field: &Field| field.value == baseline::marker(&field.path, field.role, prober.dir);
        !hook.event.is_tool() || hook.condition.is_some() || !is_bare && call.fields().iter().all(is_marked)
    }

    /// Each further text that outside state is compared with, such as an item of a list of protected branches.
    fn enter_states(&mut self) {
        let (mut seen, mut further) = (FxHashSet::default(), Vec::new());
        let is_met = |choice: &&Choice| {
            choice.answer
                && matches!(&choice.claim, Claim::Fits(_, text) if text.holes.is_empty() && !text.text.contains(MARKER))
        };
        let deciding = |witness: &Witness| witness.conditions().into_iter().rfind(is_met).cloned();
        let key = |witness: &Witness, choice: &Choice| (witness.site.clone(), choice.claim.clone());
        let witnessed = || self.ledger.witnessed().filter(|(_, witness)| !witness.answer.always_refuses());
        seen.extend(witnessed().filter_map(|(_, own)| Some(key(own, &deciding(own)?))));
        let known = seen.clone();
        // A call that meets the other half of `state || test` is always refused, and hides the state.
        let Search { prober, hook, tried, .. } = self.search;
        let is_gated = |tried: &&Tried| {
            tried.is_refused()
                && !tried.probe.answer.always_refuses()
                && prober.delivers(hook, &tried.probe.payload)
        };
        let shown = witnessed().map(|(_, witness)| (&witness.payload, &witness.answer));
        let others = tried.iter().filter(is_gated).map(|tried| (&tried.probe.payload, &tried.probe.answer));
        for (payload, answer) in shown.chain(others) {
            for other in (0..answer.outcomes.len()).filter_map(|index| Witness::new(payload, answer, index)) {
                // A test that is met beside a known one is no alternative to it.
                let mut met = other.conditions().into_iter().filter(is_met).rev().skip(1);
                let is_addition = met.any(|choice| known.contains(&key(&other, choice)));
                if let Some(choice) =
                    deciding(&other).filter(|choice| !is_addition && seen.insert(key(&other, choice)))
                {
                    further.push((choice, payload.tool().map(str::to_owned), other));
                }
            }
        }
        for (choice, tool, witness) in further {
            let Claim::Fits(dialect, text) = &choice.claim else { continue };
            let item = Test::Matches(Pattern::new(*dialect, &*text.text), None);
            self.ledger.entries.push(Entry {
                loc: self.sources.written_at(&choice.loc, &item),
                tested_at: choice.loc.clone(),
                test: Test::State(choice.claim.clone()),
                tool,
                status: Status::Witnessed(witness),
            });
        }
    }

    /// A pattern that its engine rejects leaves no test behind.
    fn enter_rejected(&mut self) {
        let mut seen = FxHashSet::default();
        let steps = self
            .search
            .tried
            .iter()
            .flat_map(|tried| tried.probe.answer.real())
            .flat_map(|outcome| &outcome.trace.steps);
        let has_rules = !self.ledger.entries.is_empty();
        for step in steps.filter(|_| has_rules) {
            if let Act::Defect(Defect::BadPattern(why)) = &step.act
                && seen.insert((&step.loc, why))
            {
                let test = Test::Condition(step.loc.text().into());
                self.enter(&step.loc, test, None, Status::Dead(Proof::Rejected(why.clone())));
            }
        }
    }

    fn enter_gaps(&mut self) {
        let search = self.search;
        let gaps =
            search.tried.iter().filter_map(|tried| tried.probe.answer.gap.as_ref()).chain(&search.cut_short);
        let mut seen = FxHashSet::default();
        self.ledger.entries.extend(gaps.filter(|gap| seen.insert(&gap.loc)).cloned().map(Entry::open_at));
        let outcomes = search.tried.iter().take(1).flat_map(|tried| &tried.probe.answer.outcomes);
        if outcomes.flat_map(|outcome| &outcome.trace.choices).any(|choice| choice.claim == Claim::Refuses) {
            let why = "what it refuses is decided elsewhere; a `[[declared-hook]]` can say what that is";
            let status = Status::Open(Reason::NotFollowed(Gap::new(search.hook.loc.clone(), why)));
            self.ledger.entries.clear();
            self.enter(&search.hook.loc, Test::Always, None, status);
        }
        if search.is_cut() && self.ledger.open().all(|(_, reason)| !matches!(reason, Reason::Budget)) {
            self.enter(&search.hook.loc, Test::Always, None, Status::Open(Reason::Budget));
        }
    }

    fn enter_exemptions(&mut self) {
        let Search { goals, tried, .. } = self.search;
        for (id, goal) in goals.all.iter().enumerate().filter(|(_, goal)| goal.found.is_empty()) {
            let (refused, passes) = match (goal.exempts, &goal.met) {
                (Some((refused, passes)), _) => (Some(&tried[refused]), passes),
                (None, Some((from, lead)))
                    if !tried[*from].is_refused()
                        && self.search.leaves_early(id)
                        && self.search.opens_nothing(id) =>
                {
                    (None, lead.call)
                }
                _ => continue,
            };
            let witness = |tried: &Tried| {
                tried.effects.iter().find_map(|effect| {
                    Witness::new(&tried.probe.payload, &tried.probe.answer, effect.outcome)
                })
            };
            let (tool, tested_at, _) = goals.key(goal.check);
            self.ledger.exemptions.push(Exemption {
                loc: self.sources.written_at(tested_at, &goal.test),
                tested_at: tested_at.clone(),
                test: goal.test.clone(),
                tool: tool.as_deref().map(str::to_owned),
                refused: refused.and_then(witness),
                passes: tried[passes].probe.payload.clone(),
            });
        }
    }
}
