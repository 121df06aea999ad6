//! One replay from start to end.

use std::io;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::compare::Differences;
use super::evidence::Evidence;
use super::live::{self, Meter, Stage};
use super::mask::mask;
use super::payload;
use super::recording::{Call, Recording, folder};
use super::roster::{Roster, place};
use super::sample::Sample;
use super::stream::Stream;
use super::summary::{Measured, Recorded, Replay, SCHEMA, Trial, TrialResult};
use super::tally::Tally;
use crate::decide::call_text;
use crate::host::{Event, Payload};
use crate::interpreter::World;
use crate::probe::Prober;
use crate::rules::{Rule, known};
use crate::settings::Hook;
use crate::source::Place;
use crate::source::{Loc, paths};

const CAVEAT: &str = "An agent would have reacted to a refusal, so the calls after one that was not in the \
                      recording are only indicative.";

/// The witness of such a finding is a call that is refused until something else goes wrong.
const CONDITIONAL: [&Rule; 3] = [known::FAIL_OPEN, known::ESCAPE_HATCH, known::TIMESTAMP_TIE];

pub struct Traffic<'a> {
    pub recording: Recording,
    pub evidence: Evidence,
    /// Only calls made in this recorded folder count.
    pub only: Option<&'a str>,
    /// A configuration to compare with, and its name.
    pub base: Option<(&'a Prober<'a>, String)>,
}

/// How to start the hooks.
pub struct Run<'a> {
    pub faults: World,
    pub sample: Option<u64>,
    /// Is shown every hook that may start, and the number of calls. Nothing starts unless it agrees.
    pub consent: Consent<'a>,
}

type Consent<'a> = &'a dyn Fn(&[&Hook], u64) -> Result<(), String>;

/// The payload that shows a finding.
pub struct Witness {
    pub rule: &'static str,
    pub loc: Loc,
    pub payload: Payload,
}

pub fn of_traffic<'a>(
    roster: &'a Roster<'a>,
    traffic: &'a Traffic<'a>,
    run: Option<&Run>,
) -> Result<Replay, String> {
    let stream =
        Stream::new(roster, &traffic.recording, traffic.only, traffic.base.as_ref().map(|(base, _)| *base));
    let (mut tally, mut differences, mut sample) =
        (Tally::new(roster, &traffic.evidence), Differences::default(), Sample::default());
    let read = stream.each(
        progress("reading", traffic.recording.bytes, "{bytes}/{total_bytes}"),
        |call, judged| {
            tally.add(call, &judged.judgement, || stream.text(call, judged));
            differences.add(judged, || stream.text(call, judged));
            sample.count(&judged.judgement);
            Ok(())
        },
    )?;
    let mut notices = tally.notices();
    let against = traffic.base.as_ref().map(|(_, name)| differences.finish(name.clone()));
    let recorded = Recorded { against, ..tally.finish(read) };
    if recorded.calls == 0 {
        let made = traffic.only.map_or(String::new(), |folder| format!(" made in {folder}"));
        return Err(format!(
            "the recording holds no tool call{made}; it needs one transcript entry or hook payload a line"
        ));
    }
    if let [first, second, ..] = recorded.projects.as_slice() {
        let (first, second) = (&first.name, &second.name);
        notices.push(format!(
            "Several project folders were each taken for this one, among them {first} and {second}; \
             --recorded-dir picks one."
        ));
    }
    let measure = |run: &Run| {
        let calls = sample.limit(run.sample);
        let events = |event: &Event| Roster::EVENTS.contains(&event.name.as_str());
        measure(roster, run, events, calls, &mut notices, |meter, bar| {
            let visit = |call: &Call, judged: &super::stream::Judged| match sample.takes(&judged.judgement) {
                true => play(roster, meter, call).map(|()| bar.inc(1)).map_err(cannot_run),
                false => Ok(()),
            };
            stream.each(ProgressBar::hidden(), visit).map(|_| Vec::new())
        })
    };
    let measured = run.map(measure).transpose()?;
    notices.push(CAVEAT.into());
    Ok(Replay { schema: SCHEMA, recorded: Some(recorded), measured, notices })
}

/// Runs the findings' witnesses, a call for each refusal of each guard, and an ordinary call for each hook.
pub fn of_witnesses<'a>(roster: &'a Roster<'a>, findings: Vec<Witness>, run: &Run) -> Result<Replay, String> {
    let prober = roster.prober;
    let mut calls: Vec<_> =
        findings.into_iter().map(|found| (Some(found.rule), found.loc, found.payload)).collect();
    let profiles: Vec<_> = roster.hooks().iter().map(|hook| (hook, prober.profile(hook))).collect();
    let refusals = profiles
        .iter()
        .flat_map(|(_, profile)| &profile.witnesses)
        .map(|witness| (&witness.site, &witness.payload));
    let ordinary = profiles
        .iter()
        .filter_map(|(hook, profile)| Some((&hook.loc, &profile.baselines().first()?.payload)));
    for (loc, payload) in refusals.chain(ordinary) {
        if calls.iter().all(|(_, _, known)| known != payload) {
            calls.push((None, loc.clone(), payload.clone()));
        }
    }
    calls.truncate(run.sample.and_then(|most| most.try_into().ok()).unwrap_or(usize::MAX));
    let mut notices = Vec::new();
    let events = |event: &Event| calls.iter().any(|(_, _, payload)| payload.event == event);
    let measured = measure(roster, run, events, calls.len() as u64, &mut notices, |meter, bar| {
        let mut trials = Vec::new();
        for (rule, loc, payload) in &calls {
            let place = place(prober, loc);
            let (verdict, mut result) = meter.play(payload, &place).map_err(cannot_run)?;
            if verdict.refuses() && rule.is_some_and(|rule| CONDITIONAL.iter().any(|known| known.id == rule))
            {
                result = result.max(TrialResult::Untested);
            }
            let (call, measured) = (mask(&call_text(payload.value())), verdict.to_string());
            trials.extend(rule.map(|rule| Trial { rule: rule.into(), place, call, measured, result }));
            bar.inc(1);
        }
        Ok(trials)
    })?;
    Ok(Replay { schema: SCHEMA, recorded: None, measured: Some(measured), notices })
}

/// Asks, sets the stage for the hooks on `events`, and lets `act` play its calls.
fn measure<'a>(
    roster: &'a Roster<'a>,
    run: &Run,
    events: impl Fn(&Event) -> bool,
    calls: u64,
    notices: &mut Vec<String>,
    act: impl FnOnce(&mut Meter, &ProgressBar) -> Result<Vec<Trial>, String>,
) -> Result<Measured, String> {
    let hooks = roster.hooks().iter().filter(|hook| events(hook.event));
    let (started, skipped): (Vec<&Hook>, Vec<&Hook>) =
        hooks.partition(|hook| live::argv(roster.prober, hook).is_some());
    if started.is_empty() || calls == 0 {
        return Err("there is nothing to run: no call starts a command hook".into());
    }
    (run.consent)(&started, calls)?;
    let stage = Stage::new(roster.prober, &started, &run.faults).map_err(cannot_run)?;
    let mut meter = Meter::new(roster, &stage, &run.faults);
    let trials = act(&mut meter, &progress("running", calls, "{pos}/{len} calls, {eta} left"))?;
    let not_started = |hook: &&Hook| {
        format!("{} was not started: only commands that the host waits for are.", roster.names[hook.id])
    };
    notices.extend(skipped.iter().map(not_started));
    notices.extend(stage.left_out.iter().take(5).map(|what| format!("The scratch copy lacks {what}.")));
    Ok(meter.finish(calls, trials))
}

/// Both sides of one recorded call, with its own ids and output.
fn play(roster: &Roster, meter: &mut Meter, call: &Call) -> io::Result<()> {
    let origin = Place { path: call.file.to_string(), line: call.line };
    let mut before = payload::before(call, roster.prober.dir);
    for (field, id) in [("session_id", &call.session), ("tool_use_id", &call.id)] {
        if !id.is_empty() {
            before = before.with(field, id.as_str());
        }
    }
    meter.play(&before, &origin)?;
    let Some(mut after) = payload::after(call, &before) else { return Ok(()) };
    if let Some(mut response) = call.response.clone().filter(|_| after.get("tool_response").is_some()) {
        folder::move_all(
            &mut response,
            call.worktree.as_ref().unwrap_or(&call.project),
            &paths::text(roster.prober.dir),
        );
        after = after.with("tool_response", response);
    }
    meter.play(&after, &origin).map(drop)
}

fn cannot_run(error: io::Error) -> String {
    format!("cannot run the hooks: {error}")
}

/// It shows only on a terminal, and clears itself.
fn progress(verb: &str, total: u64, figures: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{verb} {{bar:30}} {figures}"));
    let bar = ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.with_finish(ProgressFinish::AndClear)
}
