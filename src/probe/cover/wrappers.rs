//! Guarded commands that a wrapper runs where no guard sees them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::sinks::{is_chore, merged, removes};
use super::spellings::harm;
use super::{Unasked, gates};
use crate::host::{Payload, Verdict};
use crate::probe::{MARKER, Prober, Profile, stale, wording};
use crate::routes::catalog::{self, Harm};
use crate::routes::{ARGUMENTS, Line, Route, Sink};
use crate::settings::Hook;
use crate::source::{Gap, Loc, parallel, paths};

/// Different commands that are put to one guard.
const TRIES: usize = 120;
/// Open entry points that are kept for one command.
const ENTRIES: usize = 12;

/// A guarded command, and the wrappers that reach it unseen.
pub struct Hidden<'a> {
    pub hook: &'a Hook,
    /// The line that would refuse it.
    pub site: Loc,
    pub line: Line,
    /// Its plainest spelling, if the guard would miss it as it is written too.
    pub guarded_as: Option<Line>,
    pub loc: Loc,
    pub harm: Harm,
    /// It only removes the project's own build output, or acts on a scratch folder.
    pub chore: bool,
    /// The command is an everyday utility, whose guard is a matter of style.
    pub style: bool,
    /// The guard holds the command back in some states only, or asks.
    pub gated: bool,
    /// It does so by the branch, which the wrapper looks at too.
    pub checks_itself: bool,
    /// The pre-approved ones first, then the shortest. Each has the command that gets through.
    pub open: Vec<(Route, Payload, Option<Unasked>)>,
    /// The usual command of the first route, when that is refused and only another spelling passes.
    pub refused_as: Option<String>,
    /// A wrapper that hides the step which opens the same gate, and that step.
    pub hidden_opener: Option<(String, String)>,
}

/// What one guard's tests are about.
struct Subject<'a> {
    hook: &'a Hook,
    words: BTreeSet<String>,
    refused: Vec<Line>,
    /// Everything that it says when it refuses.
    messages: String,
}

impl<'a> Subject<'a> {
    fn new(prober: &Prober, hook: &'a Hook, profile: &Profile) -> Option<Self> {
        let refused: Vec<Line> =
            prober.refused_commands(hook, profile).into_iter().map(|(_, line)| line).collect();
        refused.first()?;
        let patterns = profile.patterns();
        let sources = patterns
            .iter()
            .map(|(_, pattern)| &*pattern.source)
            .chain(hook.condition.as_ref().map(|rule| rule.text.as_str()));
        let mut words: BTreeSet<String> = sources.flat_map(catalog::words).collect();
        words.extend(
            refused
                .iter()
                .flat_map(|line| [Some(line.program()), line.subcommand()])
                .flatten()
                .flat_map(catalog::words),
        );
        let messages = profile
            .witnesses
            .iter()
            .map(|witness| witness.outcome().said())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
            .join("\n");
        Some(Self { hook, words, refused, messages })
    }

    fn names(&self, text: &str) -> bool {
        let words = catalog::words(text);
        !words.is_empty() && words.iter().all(|word| self.words.contains(word))
    }

    /// Each program, with the words of which its commands need one. An empty word takes them all.
    fn wanted(&self) -> impl Iterator<Item = (String, String)> {
        let own = self.refused.iter().map(|line| {
            let verb = line.subcommand().filter(|word| {
                line.entry().is_some_and(|program| !program.options.is_empty()) && !word.starts_with(MARKER)
            });
            (line.program().to_owned(), verb.unwrap_or("").to_owned())
        });
        let catalogued = catalog::samples().filter_map(|sample| {
            let verb = sample.kind.split(' ').nth(1).filter(|word| word.starts_with(char::is_alphabetic))?;
            (self.names(verb)
                && (self.names(sample.program())
                    || catalog::is_interpreter(sample.program())
                    || self.names(sample.kind.split_once(' ')?.1) && sample.harm == Harm::Destructive))
                .then(|| {
                    (
                        sample.program().to_owned(),
                        if catalog::is_interpreter(sample.program()) { "" } else { verb }.to_owned(),
                    )
                })
        });
        own.chain(catalogued)
    }

    /// Whether a refusal of this command is meant, and no accident of a loose pattern.
    fn means(&self, line: &Line) -> bool {
        let outright = self.refused.iter().any(|own| {
            own.program() == line.program() && own.subcommand().is_none_or(|word| word.starts_with(MARKER))
        });
        let has_verbs = line.entry().is_some_and(|program| !program.options.is_empty());
        match catalog::classify(line).map(|sample| sample.harm) {
            Some(Harm::Harmless) => false,
            Some(Harm::Destructive) => true,
            _ if has_verbs => outright || line.subcommand().is_some_and(|verb| self.names(verb)),
            _ => {
                line.words.iter().take(line.start() + 1).any(|word| self.names(paths::name(Path::new(word))))
                    || catalog::is_interpreter(line.program())
                    || !catalog::is_utility(line.program())
                        && line.subcommand().is_some_and(|verb| self.names(verb))
            }
        }
    }

    /// Where the guard would refuse this command, typed as it stands or in its plainest spelling.
    fn refusal(&self, prober: &Prober, line: &Line) -> Option<Loc> {
        let site = |line: &Line| prober.refusal(self.hook, &prober.bash_for(self.hook, &line.typed()));
        // A refusal that needs the words of a message is about text, and not about the command.
        let of = |line: &Line| {
            site(line).filter(|_| line.without_prose().is_none_or(|bare| site(&bare).is_some()))
        };
        // A guard that demands `uv run ruff` has nothing against that.
        let launcher = line.words.get(..line.start()).unwrap_or_default().join(" ");
        let is_demanded = || {
            !launcher.is_empty()
                && wording::demands(&self.messages).iter().any(|command| command.starts_with(&launcher))
        };
        of(line).or_else(|| of(&line.plain()).filter(|_| !is_demanded()))
    }

    /// Those of `sinks` that the guard would refuse, each with the line that would.
    fn guarded(&self, prober: &Prober, sinks: &[Sink], tried: &Mutex<BTreeSet<String>>) -> Vec<(Sink, Loc)> {
        let one = |sink: &Sink| {
            sink.routes.first()?;
            let completed =
                (sink.line.subcommand() == Some(ARGUMENTS)).then(|| self.completed(sink)).flatten();
            let sink = Some(completed.as_ref().unwrap_or(sink)).filter(|sink| self.means(&sink.line))?;
            let mut tried = tried.lock().unwrap_or_else(PoisonError::into_inner);
            if !tried.contains(&sink.line.typed()) && tried.len() >= TRIES {
                prober.cover_gaps.add([Gap::new(
                    self.hook.loc.clone(),
                    "wrappers run too many commands to put each to this guard",
                )]);
                return None;
            }
            tried.insert(sink.line.typed());
            drop(tried);
            self.refusal(prober, &sink.line).map(|site| (sink.clone(), site))
        };
        sinks.iter().filter_map(one).collect()
    }

    /// A sink that takes its subcommand from the caller, with that of a refused command filled in.
    fn completed(&self, sink: &Sink) -> Option<Sink> {
        let at = sink.line.words.iter().position(|word| word == ARGUMENTS)?;
        let given = self.refused.iter().find(|own| {
            own.program() == sink.line.program()
                && own.entry().is_none_or(|program| !program.options.is_empty())
        })?;
        let (mut sink, typed) = (sink.clone(), Line::new(given.arguments().to_vec()).typed());
        sink.line.words.splice(at..=at, given.arguments().iter().cloned());
        sink.routes.iter_mut().for_each(|route| {
            for command in [&mut route.command].into_iter().chain(&mut route.others) {
                command.extend([route.before_arguments, &typed]);
            }
        });
        Some(sink)
    }
}

/// Each guarded command that a wrapper runs and no hook or rule stops.
pub fn hidden_commands<'a>(prober: &Prober<'a>) -> Vec<Hidden<'a>> {
    let subjects: Vec<Subject> =
        prober.tool_guards().filter_map(|(hook, profile)| Subject::new(prober, hook, &profile)).collect();
    let sinks = prober.sinks(&merged(subjects.iter().flat_map(Subject::wanted)));
    let tried: Vec<_> = subjects.iter().map(|_| Mutex::default()).collect();
    // One line can be a sink many times over, with other arguments or from another folder.
    let places: Vec<&[Sink]> = sinks.chunk_by(|a, b| a.loc == b.loc).collect();
    let of_place = |alike: &&[Sink]| {
        subjects
            .iter()
            .zip(&tried)
            .find_map(|(subject, tried)| hidden(prober, subject, subject.guarded(prober, alike, tried)))
    };
    // The order matters only where the limit may be met.
    let mut room = TRIES;
    let fits = |alike: &&&[Sink]| room.checked_sub(alike.len()).inspect(|left| room = *left).is_some();
    let (early, late) = places.split_at(places.iter().take_while(fits).count());
    let mut found: Vec<Hidden> = parallel::map_short(early, of_place).into_iter().flatten().collect();
    found.extend(late.iter().filter_map(of_place));
    // A guarded wrapper that leads to a guarded command is one cause, which the deeper place shows whole.
    let passed: BTreeSet<Loc> = found
        .iter()
        .flat_map(|one| {
            one.open
                .iter()
                .flat_map(|(route, ..)| &route.hops)
                .filter(|hop| hop.loc != one.loc)
                .map(|hop| hop.loc.clone())
        })
        .collect();
    found.retain(|one| !passed.contains(&one.loc));
    let mut openers = BTreeMap::new();
    for one in found.iter_mut().filter(|one| !one.chore) {
        one.hidden_opener =
            openers.entry(one.hook.id).or_insert_with(|| hidden_opener(prober, one.hook)).clone();
    }
    found
}

fn hidden<'a>(prober: &Prober<'a>, subject: &Subject<'a>, guarded: Vec<(Sink, Loc)>) -> Option<Hidden<'a>> {
    guarded.iter().find_map(|(sink, site)| {
        let alike = guarded.iter().filter(|(other, _)| other.line.subcommand() == sink.line.subcommand());
        let routes: Vec<Route> = alike.flat_map(|(other, _)| other.routes.clone()).collect();
        open_routes(prober, subject, sink, site, &routes)
    })
}

fn open_routes<'a>(
    prober: &Prober<'a>,
    subject: &Subject<'a>,
    sink: &Sink,
    site: &Loc,
    routes: &[Route],
) -> Option<Hidden<'a>> {
    let (hook, site) = (subject.hook, site.clone());
    let mut open: Vec<(Route, Payload, Option<Unasked>)> = Vec::new();
    let mut respelled = BTreeMap::new();
    let mut tried = BTreeSet::new();
    for route in prober.unapproved(routes, &subject.messages, false) {
        if open.len() == ENTRIES || !tried.insert(&route.command) {
            continue;
        }
        let call = |command: &String| {
            let payload = prober.bash_for(hook, command);
            (Route { command: command.clone(), ..route.clone() }, prober.unasked(&payload), payload)
        };
        let mut calls: Vec<_> = [&route.command].into_iter().chain(&route.others).map(call).collect();
        calls.sort_by_key(|(_, unasked, _)| unasked.is_none());
        // A wrapper that asks has been mended, unless the answer is pre-approved.
        calls.retain(|(_, unasked, _)| !route.insists || unasked.is_some());
        if let Some((typed, unasked, payload)) =
            calls.into_iter().find(|(.., payload)| prober.goes_round(hook, &site, payload))
        {
            if typed.command != route.command
                && !prober.goes_round(hook, &site, &prober.bash_for(hook, &route.command))
            {
                respelled.insert(typed.command.clone(), route.command.clone());
            }
            open.push((typed, payload, unasked));
        }
    }
    open.sort_by_key(|(route, _, unasked)| {
        let uninvited = unasked.as_ref().is_none_or(|by| by.blanket);
        (route.insists, uninvited, route.stand_alone, route.conditional, route.hops.len())
    });
    let refused_as = respelled.remove(&open.first()?.0.command);
    let verdict = |line: &Line| prober.run(hook, &prober.bash_for(hook, &line.typed())).verdict;
    let chore = is_chore(prober, sink);
    let harm = if removes(&sink.line) && !chore { Harm::Sensitive } else { harm(&sink.line) };
    Some(Hidden {
        hook,
        site: site.clone(),
        line: sink.line.clone(),
        guarded_as: verdict(&sink.line).lets_through().then(|| sink.line.plain()),
        loc: sink.loc.clone(),
        harm,
        chore,
        style: catalog::is_utility(sink.line.program()),
        gated: ![verdict(&sink.line), verdict(&sink.line.plain())].contains(&Verdict::Block),
        checks_itself: stale::asks_for_branch(&sink.loc.file.text)
            && prober
                .profile(hook)
                .witnesses
                .iter()
                .any(|own| own.site == site && stale::turns_on_branch(own)),
        open,
        refused_as,
        hidden_opener: None,
    })
}

fn hidden_opener(prober: &Prober, hook: &Hook) -> Option<(String, String)> {
    let gate = gates::gate(prober, hook)?;
    let opener = gate
        .evidence
        .iter()
        .flat_map(|evidence| &evidence.openers)
        .find(|opener| opener.payload.command().is_some())?;
    let step = Line::all(opener.payload.command()?).into_iter().next()?;
    let sinks = prober.sinks(&merged(
        [(step.program().to_owned(), step.subcommand().unwrap_or("").to_owned())].into_iter(),
    ));
    let unseen = |route: &&Route| !gate.is_opened_by(prober, opener, &route.command);
    let route = sinks
        .iter()
        .filter(|sink| catalog::includes(&sink.line, &step))
        .flat_map(|sink| &sink.routes)
        .filter(|route| !route.by_git && !route.insists)
        .find(unseen)?;
    Some((route.command.clone(), step.shown()))
}
