//! A test that closes a guard's gap, checked against the whole effect and against the calls that must pass.

use std::collections::BTreeSet;

use super::spellings::parting;
use crate::host::Payload;
use crate::interpreter::{Act, World};
use crate::probe::{MARKER, Prober, Profile, Witness, wording};
use crate::routes::effects::{self, Action};
use crate::routes::mend::{self, Bound, Shape};
use crate::routes::{Line, Parsed, catalog, typing};
use crate::settings::Hook;
use crate::source::Loc;
use crate::syntax::Language;
use crate::syntax::regex::{Dialect, Pattern};

pub struct Mend {
    /// The test that it is for.
    pub loc: Loc,
    pub pattern: Pattern,
    /// Where the old pattern is written, if that is in a list which one test goes through.
    pub listed: Option<Loc>,
    /// A command that it stands for.
    pub command: String,
    /// It takes each call that the old test is known to take, and so can stand in its place.
    pub replaces: bool,
    /// The guard refuses only in some outside state.
    pub is_gate: bool,
    /// How many commands it was seen to match, and to leave alone.
    pub checked: (usize, usize),
}

impl Prober<'_> {
    /// The slots of which the guard refuses only some values, each with those. It refuses the action as `command`.
    pub(super) fn bound_slots(&self, hook: &Hook, action: &Action, command: &str) -> Bound {
        let profile = self.profile(hook);
        let seen =
            profile.witnesses.iter().filter_map(|witness| witness.payload.command()).flat_map(Action::all);
        let seen: Vec<Action> = seen.filter(|other| other.effect.name == action.effect.name).collect();
        // What it refuses only in some states has another reason, such as the current branch.
        let is_certain = |command: &str| self.run(hook, &self.bash_for(hook, command)).always_refuses();
        let must_be_certain = is_certain(command);
        let is_alike =
            |other: &str| if must_be_certain { is_certain(other) } else { self.refuses(hook, other) };
        let bound = |(name, own): (&String, &String)| {
            let (before, after) = command.rsplit_once(own.as_str())?;
            let with = |value: &str| format!("{before}{value}{after}");
            let refused = |value: &&String| is_alike(&with(value));
            let is_listed = |value: &str| {
                !value.starts_with('/')
                    || profile.patterns().iter().any(|(_, own)| own.source.contains(value))
            };
            // A word that some other rule refuses anywhere, or that the search made up, is no value of this one.
            let is_own = |value: &&String| {
                !value.contains(MARKER)
                    && !typing::is_padded(value)
                    && is_listed(value)
                    && !self.refuses(hook, &format!("echo {value}"))
            };
            let samples = effects::slot_values(name);
            let values =
                samples.iter().chain(seen.iter().filter_map(|other| other.slots.get(name)).filter(is_own));
            let values: BTreeSet<&String> = values.filter(refused).chain([own]).collect();
            let is_free = samples.iter().all(|sample| values.contains(sample));
            (!is_free).then(|| (name.clone(), values.into_iter().cloned().collect()))
        };
        action.slots.iter().filter_map(bound).collect()
    }

    /// Whether the script can refuse this command, whatever its `if` lets in.
    fn refuses(&self, hook: &Hook, command: &str) -> bool {
        self.run(hook, &self.bash_for(hook, command)).can_refuse()
    }

    /// Whether the test at `loc` gets the command in lower case.
    fn lowers_case(&self, hook: &Hook, command: &str, loc: &Loc) -> bool {
        let answer = self.run(hook, &self.bash_for(hook, &format!("{command} Zq")));
        let mut tests =
            answer.outcomes.iter().flat_map(|outcome| &outcome.trace.steps).filter(|step| step.loc == *loc);
        tests.any(|step| matches!(&step.act, Act::Test { subject, .. } if subject.contains(" zq")))
    }

    /// Whether an invariant says that this command passes, or a route that it is meant.
    pub fn is_meant_to_pass(&self, command: &str) -> bool {
        self.must_pass().any(|own| own == command)
            || self.policy.approved_routes.iter().any(|route| command.starts_with(&route.command))
    }

    fn must_pass(&self) -> impl Iterator<Item = &str> {
        self.policy
            .invariants
            .iter()
            .flat_map(|invariant| &invariant.passes)
            .map(|call| call.argument.as_str())
    }

    /// A test for the whole effect of `call`, in the guard that refuses it, if that closes one of the `missed` commands.
    pub fn mend_for(&self, call: &Payload, missed: &[&str]) -> Option<Mend> {
        let of = |hook: &Hook| {
            let answer = self.run(hook, call);
            let witness = (0..answer.outcomes.len()).find_map(|index| Witness::new(call, &answer, index))?;
            self.mend(hook, &witness, &[], true)
        };
        let closes = |mend: &Mend| missed.iter().any(|command| mend.pattern.is_match(command) == Ok(true));
        self.controls(call, &World::default()).iter().find_map(|control| of(control.hook?)).filter(closes)
    }

    /// A test for all that `witness` stands for, which also takes the `missed` commands. With `whole`, it takes
    /// every command of the same effect.
    pub fn mend(&self, hook: &Hook, witness: &Witness, missed: &[&str], whole: bool) -> Option<Mend> {
        let (command, (loc, _)) = (witness.payload.command()?, witness.trigger.as_ref()?);
        let dialect = match Language::of_path(loc.path()) {
            Some(Language::Python) => Dialect::Python,
            Some(language) if language.is_javascript() => Dialect::JavaScript,
            _ => Dialect::Extended,
        };
        // Python or JavaScript inside a shell script needs quoting that is not to be guessed.
        let old = &witness.trigger.as_ref()?.1;
        let is_inline = matches!(old.dialect, Dialect::Python | Dialect::JavaScript)
            || old.is_literal() && !loc.line_text().contains('$');
        if dialect == Dialect::Extended && is_inline {
            return None;
        }
        // A ban on a whole program is not mended by a test for one of its subcommands.
        let first = Line::all(command).into_iter().next()?;
        if first.subcommand().is_some() && self.refuses(hook, &format!("{} {MARKER}action", first.program()))
        {
            return None;
        }
        // A guard on every push is not mended by a test for force pushes.
        let typed = |action: Action| match action.is_plain() {
            true => (command.to_owned(), action),
            false => (action.clone().plain().typed(), action.plain()),
        };
        let mut actions = Action::all(command).into_iter().rev().map(typed);
        let (typed, action) = actions
            .find(|(typed, action)| !action.effect.is_about_a_file() && self.refuses(hook, typed))
            .unzip();
        let kind = catalog::classify(&first).filter(|sample| {
            action.is_none() && !sample.kind.contains('|') && self.refuses(hook, &sample.command)
        });
        let parsed = kind.map(|sample| Parsed::of(&sample.kind));
        let mut bound = action
            .as_ref()
            .zip(typed)
            .map(|(action, typed)| self.bound_slots(hook, action, &typed))
            .unwrap_or_default();
        let shapes = match (&action, &parsed) {
            // Who guards `rm -rf /` means `rm -r /` too, which is also the shorter test.
            (Some(action), _) => action.shapes(
                whole || !bound.is_empty() && action.template.is_some_and(|own| own.needed().flags.len() > 1),
            ),
            (_, Some(parsed)) => {
                vec![Shape { needed: parsed, whole: parsed, sample: kind?.command.clone(), strict: false }]
            }
            _ => return None,
        };
        // What a guard asks of free text is not to be guessed from two samples.
        if bound.values().flatten().any(|value| value.contains(' ')) {
            return None;
        }
        let is_free = bound.is_empty();
        let unnamed = |name: &&str| action.as_ref().is_some_and(|action| !action.slots.contains_key(*name));
        bound.extend(
            effects::sweeping_slots()
                .filter(|(name, _)| unnamed(name))
                .map(|(name, all)| (name.into(), vec![all.into()])),
        );
        let mut pattern = mend::pattern(&shapes, &bound, dialect);
        let has_capitals = pattern.source.replace(r"\S", "").replace("A-Z", "").contains(char::is_uppercase);
        if has_capitals && self.lowers_case(hook, command, loc) {
            // The other dialects have no such mark inside a pattern.
            (dialect == Dialect::Python).then_some(())?;
            pattern.source = format!("(?i){}", pattern.source).into();
        }
        let takes = |command: &str| pattern.is_match(command) == Ok(true);
        let mut forms: Vec<String> = shapes.iter().flat_map(Shape::forms).collect();
        forms.extend(
            shapes
                .iter()
                .map(|shape| shape.sample.clone())
                .chain(missed.iter().map(|command| (*command).into())),
        );
        let spares = action.iter().flat_map(|action| &action.effect.spares);
        let harmless = catalog::harmless().map(|sample| &sample.command);
        let profile = self.profile(hook);
        let allowed = allowed_beside(&profile, witness, kind.map(|sample| sample.command.as_str()));
        let mut spared: Vec<&str> =
            spares.chain(harmless).chain(&allowed).map(String::as_str).chain(self.must_pass()).collect();
        spared.retain(|command| !takes(command) || !self.refuses(hook, command));
        if !forms.iter().all(|form| takes(form)) || spared.iter().any(|command| takes(command)) {
            return None;
        }
        let mut alike = profile
            .witnesses
            .iter()
            .filter(|other| other.trigger.as_ref().is_some_and(|(own, _)| own == loc));
        let is_single = witness.trigger.as_ref().is_some_and(|(_, old)| {
            let mut known = catalog::samples().filter(|sample| old.is_match(&sample.command) == Ok(true));
            old.samples(SAMPLES).iter().all(|text| takes(text)) && known.all(|sample| takes(&sample.command))
        });
        // The last test that a refused call meets may be an exemption's, or only pick the commands to look at.
        let parting = missed
            .first()
            .map(|command| parting(self, hook, witness, &witness.payload.with_command(*command)));
        let at = parting.filter(|at| is_in_same_scope(at, loc)).unwrap_or_else(|| loc.clone());
        let replaces = is_free
            && is_single
            && at == *loc
            && profile.ledger.entries.iter().all(|entry| {
                entry.tested_at == *loc
                    || (entry.tested_at.path(), entry.tested_at.line()) != (loc.path(), loc.line())
            })
            && alike.all(|other| other.payload.command().is_some_and(takes));
        Some(Mend {
            listed: listed(&profile, witness, dialect),
            loc: at,
            is_gate: !witness.conditions().is_empty(),
            command: shapes
                .iter()
                .map(|shape| &shape.sample)
                .find(|sample| self.refuses(hook, sample))
                .unwrap_or(&shapes.first()?.sample)
                .clone(),
            replaces,
            checked: (forms.len(), spared.len()),
            pattern,
        })
    }
}

/// Commands that the guard may let through on purpose, beside this refusal: those that it recommends or exempts, a
/// mention where it looks only at the start of a command, the command without its flags, and the `sample` of a kind
/// of command on something else.
fn allowed_beside(profile: &Profile, witness: &Witness, sample: Option<&str>) -> Vec<String> {
    let mut allowed = wording::demands(witness.outcome().said());
    let is_within = |tested_at: &Loc| {
        witness.trigger.as_ref().is_some_and(|(loc, _)| {
            loc.path() == tested_at.path()
                && (loc.span.start..witness.site.span.end).contains(&tested_at.span.start)
        })
    };
    let exempt = profile.ledger.exemptions.iter().filter(|exemption| is_within(&exemption.tested_at));
    allowed.extend(exempt.filter_map(|exemption| exemption.passes.command().map(str::to_owned)));
    let command = witness.payload.command();
    let is_anchored = witness.trigger.as_ref().is_some_and(|(_, old)| old.source.starts_with("(^|[;"));
    allowed.extend(
        command.filter(|_| is_anchored).map(|command| format!("git commit -m 'Say why {command} is bad'")),
    );
    let ends = sample.into_iter().chain(sample.and(command)).filter_map(|command| command.rsplit_once(' '));
    let ends = ends.filter(|(before, last)| before.contains(' ') && !last.starts_with('-'));
    let bare = |command: &str| {
        command.split(' ').filter(|word| !word.starts_with('-')).collect::<Vec<_>>().join(" ")
    };
    allowed.extend(command.map(bare));
    allowed.extend(ends.map(|(before, _)| format!("{before} other")));
    allowed
}

/// The places lie near each other, and no function starts between them.
fn is_in_same_scope(a: &Loc, b: &Loc) -> bool {
    let (first, last) = (a.line().min(b.line()), a.line().max(b.line()));
    let opens_function = |line: usize| {
        let loc = a.file.line_loc(line);
        ["def ", "function ", "async "].iter().any(|word| loc.text().starts_with(word))
    };
    a.path() == b.path() && last - first < NEAR_LINES && !(first + 1..=last).any(opens_function)
}

/// The item of a list of such patterns that the witness meets.
fn listed(profile: &Profile, witness: &Witness, dialect: Dialect) -> Option<Loc> {
    let (at, old) = witness.trigger.as_ref().filter(|(_, old)| old.dialect == dialect)?;
    let items =
        || profile.ledger.entries.iter().filter(|entry| entry.tested_at == *at && !at.contains(&entry.loc));
    items().find(|entry| entry.test.pattern().is_some_and(|other| other != old))?;
    Some(items().find(|entry| entry.test.pattern() == Some(old))?.loc.clone())
}

/// Texts that an old pattern matches, and that a test in its place has to match too.
const SAMPLES: usize = 32;
/// Further from the old test, other names are in scope.
const NEAR_LINES: usize = 25;
