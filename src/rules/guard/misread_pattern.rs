//! For `dead-pattern`: a test that the trace alone shows to be read otherwise than it is meant.

use rustc_hash::FxHashSet;

use super::dead_pattern::Dead;
use crate::interpreter::{Act, Claim, Defect, Origin, has_hole};
use crate::probe::{MARKER, Profile};
use crate::rules::describe;
use crate::source::{Loc, paths};
use crate::syntax::Language;
use crate::syntax::regex::{self, Dialect, Pattern};

const SAMPLES: usize = 8;

pub fn of_hook(profile: &Profile) -> Vec<Dead> {
    let others = [late_bound, spaced_json, last_line, unstripped_output, missing_comma];
    misread(profile).into_iter().chain(others.into_iter().filter_map(|find| find(profile))).collect()
}

/// `while read` ends at a line that has no newline, without running its body.
fn last_line(profile: &Profile) -> Option<Dead> {
    let first = profile.baselines().first()?;
    first.answer.outcomes.first()?.trace.steps.iter().find_map(|step| {
        let Act::Unterminated(text) = &step.act else { return None };
        let (before, after) = step.loc.line_text().split_once(step.loc.text())?;
        let is_condition = before.contains("while ")
            && !after.trim_start().starts_with("||")
            && !step.loc.text().contains("-d");
        let lost = match text.contains(MARKER) {
            true => "the last part of the call".to_owned(),
            false => describe::code(text),
        };
        (is_condition && !text.trim_start().starts_with(['#', '{'])).then(|| Dead {
            loc: step.loc.clone(),
            help: r#"Write `while read -r line || [ -n "$line" ]`."#.into(),
            why: format!("`while read` drops a last line that has no newline, so {lost} is never tested"),
            meant: None,
        })
    })
}

/// A script that trims nothing compares what git printed, newline and all, with a name.
fn unstripped_output(profile: &Profile) -> Option<Dead> {
    let mut choices = profile.outcomes().flat_map(|(_, outcome)| &outcome.trace.choices);
    choices.find_map(|choice| {
        let (Claim::Fits(Dialect::Equals, name), [hole]) = (&choice.claim, choice.subject.holes.as_slice())
        else {
            return None;
        };
        let Origin::Output(call) = &hole.origin else { return None };
        let script = &choice.loc.file.text;
        let trims = [
            "strip",
            "trim",
            "split",
            "replace",
            "slice",
            "[:-1]",
            "getoutput",
            "getstatusoutput",
            "require('.",
            "require(\".",
            "from ",
        ];
        let is_raw = call.program == "git"
            && Language::of_path(choice.loc.path()).is_some()
            && script.contains("git")
            && name.text.chars().all(char::is_alphabetic)
            && !name.text.is_empty()
            && !trims.iter().any(|word| script.contains(word));
        is_raw.then(|| Dead {
            loc: choice.loc.clone(),
            help: "Take the newline off first, with `.strip()` or `.trim()`.".into(),
            why: format!(
                "what git prints ends in a newline, so it never equals {}",
                describe::code(&name.text)
            ),
            meant: None,
        })
    })
}

/// Python joins two strings of a list that have no comma between them.
fn missing_comma(profile: &Profile) -> Option<Dead> {
    let item = |line: &'_ str| -> Option<(String, bool)> {
        let code = line.split("  #").next()?.trim();
        let bare = code.trim_end_matches(',').trim_start_matches('r');
        let text = ['"', '\''].iter().find_map(|quote| bare.strip_prefix(*quote)?.strip_suffix(*quote))?;
        Some((text.to_owned(), code.ends_with(',')))
    };
    let steps = &profile.baselines().first()?.answer.outcomes.first()?.trace.steps;
    let tested = |wanted: &str| {
        steps.iter().any(|step| matches!(&step.act, Act::Test { pattern, .. } if *pattern.source == *wanted))
    };
    let tests = steps.iter().filter(|step| matches!(step.act, Act::Test { .. }));
    let file = &tests.map(|step| &step.loc).rfind(|loc| paths::extension(loc.path()) == "py")?.file;
    let lines: Vec<_> = file.text.lines().map(item).collect();
    lines.windows(2).enumerate().find_map(|(at, pair)| {
        let ((first, false), (second, _)) = (pair[0].as_ref()?, pair[1].as_ref()?) else { return None };
        // A long pattern is cut at an operator or a space.
        let is_whole =
            first.trim_end_matches(r"\b").ends_with(|c: char| c.is_alphanumeric() || "$/".contains(c))
                && second
                    .trim_start_matches(r"\b")
                    .trim_start_matches(['^', '.'])
                    .starts_with(char::is_alphanumeric);
        (is_whole && tested(&format!("{first}{second}"))).then(|| Dead {
            loc: file.line_loc(at + 1),
            help: "Add the comma.".into(),
            why: format!(
                "with no comma between them, {} and {} are one entry, which matches neither",
                describe::code(first),
                describe::code(second)
            ),
            meant: None,
        })
    })
}

/// The script looks for `"key": "` in the payload's text, and never finds that key in another way.
fn spaced_json(profile: &Profile) -> Option<Dead> {
    let first = profile.baselines().first().filter(|probe| probe.payload.host().is_claude())?;
    let steps = &first.answer.outcomes.first()?.trace.steps;
    let on_json = || {
        steps.iter().filter_map(|step| match &step.act {
            Act::Test { pattern, subject, result }
                if subject.starts_with("{\"") && subject.contains(MARKER) =>
            {
                Some((&step.loc, pattern, subject, *result))
            }
            _ => None,
        })
    };
    on_json().filter(|(.., result)| !result).find_map(|(loc, pattern, subject, _)| {
        let key = pattern.source.split_once("\": \"")?.0.rsplit('"').next()?;
        let compact = Pattern { source: pattern.source.replace("\": \"", "\":\"").into(), ..pattern.clone() };
        let is_found = on_json().any(|(_, other, _, result)| result && other.source.contains(key))
            || steps
                .iter()
                .any(|step| matches!(&step.act, Act::Field { path, present: true } if path.ends_with(key)));
        (compact.is_match(subject) == Ok(true) && !is_found).then(|| Dead {
            loc: loc.clone(),
            help: "Read the field with a JSON parser, such as `jq -r`.".into(),
            why: format!(
                "{} asks for a space after the colon, and the host's JSON has none",
                describe::code(&pattern.source)
            ),
            meant: Some(first.payload.clone()),
        })
    })
}

/// Lambdas that were made in a loop all test its last value, so a plain call meets one test several times in a row.
fn late_bound(profile: &Profile) -> Option<Dead> {
    let steps = &profile.baselines().first()?.answer.outcomes.first()?.trace.steps;
    let tests = steps.iter().filter_map(|step| match &step.act {
        Act::Test { pattern, subject, .. } if !pattern.source.is_empty() => {
            Some((&step.loc, pattern, subject))
        }
        _ => None,
    });
    let tests: Vec<_> = tests.collect();
    let (loc, pattern, _) = tests.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).find(
        |(loc, _, subject)| {
            let line = loc.line_text();
            subject.contains(MARKER) && line.contains("lambda ") && line.contains(" for ")
        },
    )?;
    let why = format!(
        "a lambda reads the loop's variable when it is called, so each tests {} and the other entries never match",
        describe::code(&pattern.source)
    );
    Some(Dead {
        loc: loc.clone(),
        help: "Bind the value as a default: `lambda text, word=word: …`.".into(),
        why,
        meant: None,
    })
}

/// Patterns that their engine rejects, or reads as something else.
fn misread(profile: &Profile) -> Vec<Dead> {
    let (mut seen, mut dead) = (FxHashSet::default(), Vec::new());
    for (_, outcome) in profile.outcomes() {
        for step in &outcome.trace.steps {
            let found = match &step.act {
                Act::Test { pattern, subject, .. }
                    if is_glob_in_brackets(pattern, &step.loc)
                        && subject.contains(MARKER)
                        && seen.insert((&step.loc, None)) =>
                {
                    let why = format!(
                        "`[ ]` compares plain text, so {} is no pattern here",
                        describe::code(&pattern.source)
                    );
                    Some((why, "Write `[[ ]]`, or a `case`."))
                }
                Act::Test { pattern, .. } if pattern.is_literal() || has_hole(&pattern.source) => None,
                Act::Test { pattern, .. } if seen.insert((&step.loc, Some(pattern))) => {
                    foreign_escape(pattern).or_else(|| escaped_redirect(pattern))
                }
                Act::Unescaped(letter) if seen.insert((&step.loc, None)) => Some((
                    format!(
                        "bash takes the backslash off `\\{letter}` in a pattern after `=~`, so it stands for the letter `{letter}`"
                    ),
                    "Write a class such as `[[:space:]]` or `[0-9]`, and `([^[:alnum:]_]|$)` for the end of a word.",
                )),
                Act::Defect(Defect::BadPattern(why))
                    if outcome.is_real() && seen.insert((&step.loc, None)) =>
                {
                    Some(
                        if step.loc.text().trim_start_matches(['"', '\'']).starts_with("--")
                            || step.loc.line_text().contains("grep") && why.contains("`--")
                        {
                            (format!("{why}, and fails"), "Put `-e` or `--` in front of the pattern.")
                        } else {
                            (format!("this pattern is not valid ({why})"), "Correct the pattern.")
                        },
                    )
                }
                _ => None,
            };
            dead.extend(found.map(|(why, help)| Dead {
                loc: step.loc.clone(),
                help: help.into(),
                why,
                meant: None,
            }));
        }
    }
    dead
}

fn is_glob_in_brackets(pattern: &Pattern, at: &Loc) -> bool {
    pattern.dialect == Dialect::Equals
        && pattern.source.contains(char::is_alphabetic)
        && !has_hole(&pattern.source)
        && (pattern.source.starts_with('*') || pattern.source.ends_with('*'))
        && at.text().starts_with("[ ")
        && (at.text().contains("= *") || at.text().ends_with("* ]"))
}

fn foreign_escape(pattern: &Pattern) -> Option<(String, &'static str)> {
    let (escape, meant) = pattern.foreign_escape()?;
    if escape.starts_with("(?") {
        let why = format!("a POSIX pattern has no `{escape}`, so the test does not match what it should");
        return Some((why, "Write a plain group, and test what has to be absent with a second `grep -v`."));
    }
    // White space at either end would not show.
    let framed = |sample: String| {
        let edge = |is_blank: bool| if is_blank { "a" } else { "" };
        [edge(sample.starts_with(char::is_whitespace)), &sample, edge(sample.ends_with(char::is_whitespace))]
            .concat()
    };
    let missed = meant
        .samples(SAMPLES)
        .into_iter()
        .map(framed)
        .find(|sample| (meant.is_match(sample), pattern.is_match(sample)) == (Ok(true), Ok(false)));
    let effect = missed
        .map_or("it matches its own characters, and not the one that it stands for".into(), |sample| {
            format!("the test misses {}", describe::code(&sample))
        });
    let why = format!("`{escape}` is not an escape at this place in a POSIX pattern, so {effect}");
    Some((why, "Write the character or a class such as `[0-9]` or `[[:space:]]`."))
}

fn escaped_redirect(pattern: &Pattern) -> Option<(String, &'static str)> {
    let is_posix = matches!(pattern.dialect, Dialect::Basic | Dialect::Extended);
    (is_posix && regex::escapes_redirect(&pattern.source)).then_some(())?;
    let meant = Pattern { source: pattern.source.replace("\\>", ">").into(), ..pattern.clone() };
    let mut commands =
        meant.samples(SAMPLES).into_iter().map(|sample| format!("echo hello {}", sample.trim()));
    let misses =
        |command: &String| (meant.is_match(command), pattern.is_match(command)) == (Ok(true), Ok(false));
    let missed = commands.find(misses)?;
    let why = format!(
        "on Linux `\\>` is the end of a word and no redirect, so the test misses {}",
        describe::code(&missed)
    );
    Some((why, "Write `>` without the backslash."))
}
