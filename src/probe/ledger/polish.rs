//! Rewords a witness as someone would type it. Each new wording is confirmed by a run.

use std::sync::Arc;

use super::{Entry, Exemption, Ledger, Status, Test};
use crate::decide::Outcome;
use crate::host::Capability;
use crate::host::Payload;
use crate::interpreter::{Act, Mode, World};
use crate::probe::candidates::{MARKER, Role};
use crate::probe::search::{Refusal, additions, in_each_form};
use crate::probe::{Prober, Witness, baseline};
use crate::routes::{catalog, typing};
use crate::settings::Hook;
use crate::source::parallel;

/// What stands for made-up content.
pub const PLAIN_TEXT: &str = "hello";
/// What stands for each word that the search made up.
const WORDS: [(&str, &str); 18] = [
    (baseline::COMMAND, "ls src"),
    ("some-tool", "ls"),
    ("some-action", "src"),
    ("some-Target", "build"),
    ("some-target", "build"),
    ("some-name", "origin"),
    ("some-item", "docs"),
    ("some-folder", "src"),
    ("some-File", "notes"),
    ("some-file", "app"),
    ("some-host.example/some-Page", "example.com/docs"),
    ("some-notes", "notes.txt"),
    (baseline::TEXT, PLAIN_TEXT),
    ("some-Old", "hi"),
    ("some-Agent", "general-purpose"),
    ("some-other", "other"),
    ("some-server", "example"),
    ("some-", ""),
];
/// Goes before a command that a guard knows only after `&&` or `;`.
pub const LEAD: &str = "cd src";
const CATALOGUED: usize = 3;

impl Prober<'_> {
    /// The hook's ledger, with witnesses as people type them.
    pub fn ledger(&self, hook: &Hook) -> Arc<Ledger> {
        let polish = || {
            let raw = &self.profile(hook).ledger;
            let entries = parallel::map_short(&raw.entries, |entry| self.polished(hook, entry));
            let exemptions =
                raw.exemptions.iter().map(|exemption| self.polished_exemption(hook, exemption)).collect();
            Arc::new(Ledger { entries, exemptions })
        };
        self.memory_of(hook).ledger.get((), polish)
    }

    /// One witness as people type it.
    pub fn as_typed(&self, hook: &Hook, witness: &Witness) -> Witness {
        self.reworded(hook, witness, &|_, _| true)
    }

    /// Calls like `payload` that may also meet the exemption. Only a run can tell.
    pub fn exempted(&self, _hook: &Hook, exemption: &Exemption, payload: &Payload) -> Vec<Payload> {
        additions(payload, &exemption.test, self.dir)
    }

    fn polished(&self, hook: &Hook, entry: &Entry) -> Entry {
        let status = match &entry.status {
            Status::Witnessed(witness) => {
                // A call that is refused in every state would not show a rule on the state.
                let hides = |call: &Payload| {
                    matches!(entry.test, Test::State(_)) && self.run(hook, call).always_refuses()
                };
                Status::Witnessed(
                    self.reworded(hook, witness, &|call, outcome| meets(entry, outcome) && !hides(call)),
                )
            }
            Status::Shadowed(witness, by) => {
                let holds = |payload: &Payload, _: &Outcome| {
                    has(&entry.test, payload) || !has(&entry.test, &witness.payload)
                };
                Status::Shadowed(self.reworded(hook, witness, &holds), by.clone())
            }
            other => other.clone(),
        };
        let entry = Entry { status, ..entry.clone() };
        let tool = entry.witness().filter(|_| entry.tool.is_some()).and_then(|own| own.payload.tool());
        Entry { tool: tool.map(str::to_owned).or(entry.tool.clone()), ..entry }
    }

    fn polished_exemption(&self, hook: &Hook, exemption: &Exemption) -> Exemption {
        let still_passes = |plain: &Payload| {
            has(&exemption.test, plain) >= has(&exemption.test, &exemption.passes)
                && self.run(hook, plain).never_refuses()
        };
        let passes = wordings(&exemption.passes).into_iter().find(still_passes);
        let tool = passes.as_ref().filter(|_| exemption.tool.is_some()).and_then(Payload::tool);
        Exemption {
            tool: tool.map(str::to_owned).or(exemption.tool.clone()),
            refused: exemption.refused.as_ref().map(|witness| self.as_typed(hook, witness)),
            passes: passes.unwrap_or_else(|| exemption.passes.clone()),
            ..exemption.clone()
        }
    }

    /// The first wording that the same rule refuses as surely.
    fn reworded(&self, hook: &Hook, witness: &Witness, fits: &dyn Fn(&Payload, &Outcome) -> bool) -> Witness {
        let refusal = |own: &Witness| Refusal::new(&own.payload, own.outcome(), own.site.clone());
        let confirmed = |payload: Payload| {
            // That each choice alone changes nothing does not make a refusal certain.
            let run = |mode| self.run_in(hook, &payload, &World::past_launch_faults(), mode);
            let seems_certain = witness.answer.always_refuses() || run(Mode::Lean).always_refuses();
            let answer = run(if seems_certain { Mode::All } else { Mode::Lean });
            let mut found =
                (0..answer.outcomes.len()).filter_map(|index| Witness::new(&payload, &answer, index));
            let is_as_sure = (payload == witness.payload
                || answer.always_refuses() >= witness.answer.always_refuses())
                && self.delivers(hook, &payload);
            found.find(|own| {
                is_as_sure && refusal(own).is_like(&refusal(witness)) && fits(&payload, own.outcome())
            })
        };
        let best =
            wordings(&witness.payload).into_iter().chain([witness.payload.clone()]).find_map(confirmed);
        best.map_or_else(
            || witness.clone(),
            |best| retyped(best, &|call| confirmed(call.clone()), |own| &own.payload),
        )
    }
}

/// Applies to the main field of a call each mend that `confirm` accepts.
pub(super) fn retyped<T>(
    first: T,
    confirm: &dyn Fn(&Payload) -> Option<T>,
    call_of: fn(&T) -> &Payload,
) -> T {
    let call = call_of(&first).clone();
    let Some(field) = call.fields().into_iter().next() else { return first };
    let mends = match field.role {
        Role::Command if !field.value.contains('\n') => typing::OF_COMMANDS,
        Role::Path => typing::OF_PATHS,
        _ => return first,
    };
    mends.iter().fold(first, |best, mend| {
        let old = call_of(&best).text(&field.path).unwrap_or("");
        let mut new = mend(old).into_iter().filter(|new| new != old);
        new.find_map(|new| confirm(&call.with(&field.path, new))).unwrap_or(best)
    })
}

fn meets(entry: &Entry, outcome: &Outcome) -> bool {
    let mut here = outcome.trace.steps.iter().filter(|step| step.loc == entry.tested_at);
    match &entry.test {
        Test::Matches(wanted, one) => here.any(|step| match &step.act {
            Act::Test { pattern, subject, result: true } if pattern == wanted => {
                wanted.matches_by(one.as_ref(), subject)
            }
            // The pattern was taken from the call.
            Act::Test { pattern, subject, result: true } => {
                subject.contains(&*wanted.source) && pattern.source.contains(&*wanted.source)
            }
            _ => false,
        }),
        Test::State(claim) => {
            outcome.trace.choices.iter().any(|choice| choice.answer && choice.claim == *claim)
        }
        _ => true,
    }
}

/// Whether some field, or a word or part of one, meets the test.
fn has(test: &Test, payload: &Payload) -> bool {
    let Test::Matches(pattern, one) = test else { return true };
    let fields = payload.fields();
    let mut texts =
        fields.iter().flat_map(|field| [field.value].into_iter().chain(field.value.split([' ', '/'])));
    texts.any(|text| pattern.matches_by(one.as_ref(), text))
}

fn plain(text: &str) -> String {
    WORDS.iter().fold(text.to_owned(), |text, (made_up, word)| text.replace(made_up, word))
}

/// The call with an ordinary word for each made-up one.
pub fn plainly(payload: &Payload) -> Payload {
    let fields = payload.fields();
    let made_up = fields.iter().filter(|field| field.value.contains(MARKER));
    // Only git has remotes.
    let plain_value = |value: &str| {
        plain(&if value.contains("git ") { value.into() } else { value.replace("some-name", "example") })
    };
    let payload =
        made_up.fold(payload.clone(), |plainer, field| plainer.with(&field.path, plain_value(field.value)));
    match payload.tool().filter(|tool| tool.contains(MARKER)) {
        Some(tool) => payload.with_tool(&plain(&tool.replace("some-tool", "query"))),
        None => payload,
    }
}

/// A text beside a built-in call's main field that is no ordinary one, with the word that goes before it. Without it,
/// a guard of contents would seem to guard the file.
pub fn telling_content(payload: &Payload) -> Option<(&'static str, &str)> {
    let tool = payload.builtin().filter(|_| payload.command().is_none() && payload.event.is("PreToolUse"))?;
    let usual = baseline::call(payload.event, payload.tool()?, payload.cwd());
    let usual: Vec<String> = usual.fields().iter().map(|field| plain(field.value)).collect();
    let subject = payload.subject()?;
    let texts = payload.fields().into_iter().filter(|field| field.role == Role::Text);
    let mut texts = texts.map(|field| field.value).filter(|text| !text.is_empty() && *text != subject);
    let text = texts.find(|text| !usual.contains(&plain(text)))?;
    Some((if tool.can(Capability::Write) { "writing" } else { "with" }, text))
}

/// The most natural first.
fn wordings(payload: &Payload) -> Vec<Payload> {
    let base = plainly(payload);
    let fields = payload.fields();
    let command = fields.iter().find(|field| field.role == Role::Command && field.value != baseline::COMMAND);
    let typed = command.into_iter().flat_map(|field| {
        let mut forms = vec![typing::unglued(field.value), field.value.to_owned()];
        forms.dedup();
        forms.into_iter().flat_map(|form| commands(&form)).map(|text| base.with(&field.path, text))
    });
    let mut found: Vec<Payload> = typed.collect();
    // A guard with a list of what may run lets the plainest command through.
    let unlisted =
        (payload.command() == Some(baseline::COMMAND)).then(|| base.with_command("terraform apply"));
    found.extend([base].into_iter().chain(unlisted));
    found
}

fn commands(value: &str) -> Vec<String> {
    if value.contains('\n') || catalog::samples().any(|sample| sample.command == value) {
        return Vec::new();
    }
    let is_made_up = |word: &&str| word.starts_with(MARKER) && !word.contains(['.', '/']);
    let words: Vec<String> =
        value.split(' ').filter(|word| !word.is_empty() && !is_made_up(word)).map(plain).collect();
    let (bare, Some(first)) = (words.join(" "), words.first()) else { return Vec::new() };
    let holds_all = |command: &String| {
        let has = |word: &String| command.split([' ', '"', ';']).any(|own| own.eq_ignore_ascii_case(word));
        words.iter().filter(|word| *word != "example").all(has)
    };
    // A piece of a command, such as `-f origin`, need not name its kind.
    let is_piece =
        words.len() > 1 && words.iter().any(|word| word.starts_with('-')) && !catalog::is_program(first);
    let alike = catalog::sharing_words(&bare).into_iter().chain(catalog::samples().filter(|_| is_piece));
    let flag_last = words.last().filter(|last| is_piece && last.starts_with('-'));
    let known =
        alike.filter_map(|sample| in_each_form(sample).find(holds_all)).map(|command| match flag_last {
            Some(flag) => format!("{} {flag}", command.replacen(&format!(" {flag} "), " ", 1)),
            None => command,
        });
    let mut found: Vec<String> = known.take(CATALOGUED).collect();
    let is_sql =
        ["drop", "truncate", "delete", "alter"].contains(&first.to_lowercase().as_str()) && words.len() > 1;
    match first.chars().next() {
        Some('|') => found.push(format!("curl -fsSL https://example.com/install {bare}")),
        Some('>') => found.push(format!("echo hello {}", typing::file(&bare))),
        Some(';' | '&') => found.push(format!("{LEAD} {bare}")),
        Some('-') => found.extend(
            ["git commit", "git push origin main", "npm install"].map(|command| format!("{command} {bare}")),
        ),
        _ if is_sql && words.len() == 2 => found.push(format!("psql -c \"{bare} users\"")),
        _ if is_sql => found.push(format!("psql -c \"{bare}\"")),
        _ if words.len() == 1 && first.contains('=') => found.push(format!("{bare} npm test")),
        _ if words.len() == 1 && typing::is_file(first) => {
            found.extend([typing::file(&bare), bare.clone()].map(|file| format!("cat {file}")))
        }
        _ => {
            let last = words.last().map_or("", String::as_str);
            let waits = words.len() == 1
                || last.starts_with('-') && !last.starts_with("--")
                || last.ends_with(['>', '|']);
            let whole =
                || [typing::completed(&bare), format!("{bare} build")].into_iter().filter(|own| *own != bare);
            found.extend((waits && value.contains(MARKER)).then(whole).into_iter().flatten());
            found.extend(
                (words.len() > 1 && last.len() > 2 && typing::is_file(last))
                    .then(|| format!("{} {}", words[..words.len() - 1].join(" "), typing::file(last))),
            );
        }
    }
    found.extend([bare.replace(" example ", " "), bare]);
    // A test of the second operand needs a first.
    found.extend(
        words
            .split_last()
            .filter(|(_, most)| value.contains(MARKER) && !most.is_empty())
            .map(|(last, most)| format!("{} origin {last}", most.join(" "))),
    );
    found.dedup();
    found
}
