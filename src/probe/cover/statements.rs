//! What `CLAUDE.md` and `AGENTS.md` say must, never or always happen, and what enforces it.

use std::sync::Arc;

use super::Status;
use crate::host::{Host, Payload};
use crate::interpreter::World;
use crate::probe::Prober;
use crate::routes::{Line, catalog};
use crate::source::{File, Loc};

const CLAUDE_FILES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
/// Commands that are put to the hooks.
const TRIES: usize = 60;
/// A line of this length may have been wrapped, and a sentence is followed over this many.
const WRAPPED: usize = 65;
const SENTENCE_LINES: usize = 4;
const BANS: [&str; 6] = ["never", "do not", "don't", "must not", "mustn't", "may not"];
const DEMANDS: [&str; 2] = ["must", "always"];
const VERBS: [&str; 7] = ["run", "execute", "invoke", "use", "call", "do", "type"];
/// Words that make a prohibition hold only at times.
const QUALIFIERS: [&str; 16] = [
    "unless", "without", "except", "if", "when", "while", "before", "after", "until", "on", "against", "to",
    "for", "during", "with", "from",
];
const PLACES: [&str; 4] = ["in this repo", "in this project", "for any reason", "on your own"];

pub struct Statement {
    pub text: String,
    pub loc: Loc,
    /// The commands that it forbids outright, each with what happens to it.
    pub forbidden: Vec<(String, Payload, Status)>,
    /// The hooks and rules that can refuse a command that it names.
    pub guards: Vec<Loc>,
}

/// Each line that lays down a rule. With `flat`, only those that forbid a command outright.
pub fn statements(prober: &Prober, flat: bool) -> Vec<Statement> {
    let own: &[&str] = match prober.settings.host {
        Host::Claude | Host::Copilot | Host::Cursor => &CLAUDE_FILES,
        Host::Gemini => &["GEMINI.md"],
        Host::Codex => &[],
    };
    let mut files: Vec<Arc<File>> = own
        .iter()
        .chain(&["AGENTS.md"])
        .filter_map(|name| prober.tree.read(&prober.dir.join(name)).ok())
        .collect();
    // A list of statements quotes each.
    files.retain(|file| flat || !file.private);
    // One is often a link to the other.
    files.sort_by_key(|file| file.text.len());
    files.dedup_by(|a, b| a.text == b.text);
    let (mut found, mut tries) = (Vec::new(), 0..TRIES);
    for Prose { loc, whole, is_banned } in files.iter().flat_map(prose_lines) {
        let (line, text) = (unmarked(loc.text()), &*unmarked(&whole));
        let mut banned = if is_banned { forbidden(&format!("never {text}")) } else { forbidden(text) };
        banned.retain(|command| line.contains(command));
        let lower = line.to_lowercase().replace("not need", "").replace("don't need", "");
        let is_ban = loc.text().trim_start().starts_with(['-', '*']) && lower.starts_with("no ");
        let words: String =
            if lower.matches('`').count() % 2 == 0 { lower.split('`').step_by(2).collect() } else { lower };
        // A heading only announces the rules under it.
        let is_prose = !line.starts_with('#') && !line.starts_with("<!--") && !line.ends_with("-->");
        let is_rule = is_ban || is_prose && has_phrase(&words, &[&BANS[..], &DEMANDS].concat());
        let is_known = whole != loc.text().trim()
            && found.last().is_some_and(|last: &Statement| last.text.contains(&line));
        if banned.is_empty() && (flat || !is_rule || is_known) {
            continue;
        }
        let mut statement =
            Statement { text: text.into(), loc: loc.clone(), forbidden: Vec::new(), guards: Vec::new() };
        let named = text
            .split('`')
            .skip(1)
            .step_by(2)
            .filter(|code| banned.iter().any(|one| one == code) || !flat && is_command(code));
        for (command, _) in named.chain(programs_in_prose(text).filter(|_| !flat)).zip(&mut tries) {
            let (payload, status) = best_status(prober, command);
            if status >= Status::Gated {
                statement.guards.extend(
                    prober
                        .controls(&payload, &World::past_launch_faults())
                        .into_iter()
                        .map(|control| control.loc),
                );
            }
            statement.forbidden.extend(
                banned.iter().any(|one| one == command).then(|| (command.to_owned(), payload, status)),
            );
        }
        found.push(statement);
    }
    found
}

/// A line outside code blocks.
struct Prose {
    loc: Loc,
    /// The line with the rest of the sentences that it has parts of.
    whole: String,
    /// It is an item under "Never run:" or the like.
    is_banned: bool,
}

fn unmarked(text: &str) -> String {
    text.replace("**", "").replace('’', "'").trim_start_matches(['-', '*', '>', ' ']).to_owned()
}

/// Whether a sentence runs on from one line to the next.
fn runs_on(line: &str, next: &str) -> bool {
    let starts_block = |line: &str| {
        let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        ["- ", "* ", "#", "|", "```"].iter().any(|mark| line.starts_with(mark))
            || after_number.starts_with(". ")
    };
    let is_open = !line.is_empty()
        && !line.starts_with(['#', '|'])
        && !line.trim_end_matches('*').ends_with(['.', '!', '?']);
    is_open
        && !next.is_empty()
        && !starts_block(next)
        && (line.len() >= WRAPPED || next.starts_with(char::is_lowercase))
}

fn with_sentences(lines: &[&str], at: usize) -> String {
    let mut whole = lines[at].to_owned();
    for (line, next) in (0..at).rev().take(SENTENCE_LINES).map(|own| (lines[own], lines[own + 1])) {
        if !runs_on(line, next) {
            break;
        }
        let start = [". ", ".** "].iter().filter_map(|end| Some(line.rfind(end)? + end.len())).max();
        whole = format!("{} {whole}", &line[start.unwrap_or(0)..]);
        if start.is_some() {
            break;
        }
    }
    for pair in lines[at..].windows(2).take(SENTENCE_LINES).take_while(|pair| runs_on(pair[0], pair[1])) {
        let end = pair[1].find(". ").map(|stop| stop + 1);
        whole = format!("{whole} {}", &pair[1][..end.unwrap_or(pair[1].len())]);
        if end.is_some() {
            break;
        }
    }
    whole
}

fn prose_lines(file: &Arc<File>) -> Vec<Prose> {
    let (mut lines, mut fenced, mut banned_list) = (Vec::new(), false, false);
    let all: Vec<&str> = file.text.lines().map(str::trim).collect();
    for (line, number) in all.iter().zip(1..) {
        fenced ^= line.starts_with("```");
        if fenced || line.is_empty() {
            continue;
        }
        let item = line.starts_with("- ") || line.starts_with("* ");
        if !item {
            let heading = line.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
            let rest = BANS
                .iter()
                .find_map(|ban| heading.strip_prefix(ban))
                .filter(|_| line.starts_with('#') || line.contains(':'));
            banned_list = rest.is_some_and(|rest| {
                rest.split_whitespace().all(|word| {
                    VERBS.contains(&word) || ["these", "the", "following", "commands"].contains(&word)
                })
            });
        }
        let whole = with_sentences(&all, number - 1);
        lines.push(Prose { loc: file.line_loc(number), whole, is_banned: item && banned_list });
    }
    lines
}

fn has_phrase(text: &str, phrases: &[&str]) -> bool {
    let spaced = format!(" {} ", text.replace(|c: char| !c.is_alphanumeric() && c != '\'', " "));
    phrases.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
}

/// The programs that a line names with no backticks: "don't run sudo commands".
fn programs_in_prose(text: &str) -> impl Iterator<Item = &str> {
    let words = || text.split(' ').map(|word| word.trim_end_matches(['.', ',', ';', ':']));
    let is_run = |(verb, word): &(&str, &str)| {
        ["run", "use", "execute"].iter().any(|own| own.eq_ignore_ascii_case(verb))
            && catalog::is_program(word)
    };
    words().zip(words().skip(1)).filter(is_run).map(|(_, word)| word)
}

fn is_command(code: &str) -> bool {
    let lines = Line::all(code);
    lines.first().is_some_and(|line| {
        (catalog::is_program(line.program()) || ["just", "task"].contains(&line.program()))
            && !code.contains('(')
    })
}

/// The backticked commands that a line forbids with no condition.
fn forbidden(line: &str) -> Vec<String> {
    let parts: Vec<&str> = line.split('`').collect();
    let mut found = Vec::new();
    for at in (1..parts.len().saturating_sub(1)).step_by(2) {
        let before = parts.get(at - 1).map_or(String::new(), |text| text.to_lowercase());
        let sentence = before.rsplit(['.', ';', '!']).next().unwrap_or("").trim_end_matches([' ', ':']);
        let (lead, verb) =
            sentence.rsplit_once(' ').filter(|(_, verb)| VERBS.contains(verb)).unwrap_or((sentence, ""));
        let joins = |text: &&&str| ["", "or", "and", "nor", "/"].contains(&text.trim_matches([' ', ',']));
        let more = parts.iter().skip(at + 1).step_by(2).take_while(joins).count();
        let end = (at + 2 * more).min(parts.len() - 2);
        let tail = parts.get(end + 1).map_or(String::new(), |text| text.to_lowercase());
        let tail =
            tail.split(['.', ';', '—', '–', '(', ':']).next().unwrap_or("").split(" - ").next().unwrap_or("");
        let tail = PLACES.iter().fold(tail.to_owned(), |tail, place| tail.replace(place, ""));
        let declared = ["is", "are"].iter().any(|verb| {
            ["forbidden", "prohibited", "banned", "not allowed", "never allowed"]
                .iter()
                .any(|word| tail.trim_start().starts_with(&format!("{verb} {word}")))
        });
        let banned = BANS.iter().any(|ban| lead.trim_end_matches(" ever").ends_with(ban))
            || declared && sentence.trim().is_empty();
        let only_at_times = has_phrase(&tail, &QUALIFIERS)
            || has_phrase(&tail, &["in", "inside", "as", "there"])
            || has_phrase(lead, &QUALIFIERS)
            || line.contains('→');
        if banned && !only_at_times {
            let listed = parts.get(at..=end).unwrap_or_default().iter().step_by(2);
            let runnable = |code: &&&str| {
                is_command(code)
                    || ["run", "execute"].contains(&verb)
                        && code.starts_with(|c: char| c.is_ascii_lowercase() || c == '.')
                        && !code.contains('(')
            };
            found.extend(listed.filter(runnable).map(|code| (*code).to_owned()));
        }
    }
    found
}

/// The strongest status of a command as it is written, and as an agent would complete it.
fn best_status(prober: &Prober, command: &str) -> (Payload, Status) {
    let written = command.replace(['<', '>', '…'], "").replace("...", "").trim().to_owned();
    let line = Line::all(&written).into_iter().next().unwrap_or_default();
    let natural = catalog::samples().filter(|sample| sample.program() == line.program()).find(|sample| {
        Line::all(&sample.command).first().is_some_and(|own| {
            catalog::includes(own, &line)
                && catalog::classify(&line).is_some_and(|kind| kind.kind == sample.kind)
        })
    });
    let mut best = (prober.settings.shell_call(&written), Status::Open);
    for form in [written.clone(), format!("{written} example")]
        .into_iter()
        .chain(natural.map(|sample| sample.command.clone()))
    {
        let payload = prober.settings.shell_call(&form);
        let status = prober.status(&payload, &World::past_launch_faults(), None);
        if status != Status::Open {
            best = (payload, status);
            break;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapped_line_comes_with_its_whole_sentences() {
        let lines =
            ["- Keep it small. Never run", "`terraform apply`", "without a plan. Ask first.", "Always test"];
        assert_eq!(with_sentences(&lines, 2), "`terraform apply` without a plan. Ask first.");
        let lines =
            ["- Keep it small. Do not", "run `terraform apply`", "without a plan. Ask first.", "Always test"];
        assert_eq!(with_sentences(&lines, 1), "Do not run `terraform apply` without a plan.");
        assert_eq!(with_sentences(&lines, 3), "Always test");
    }

    #[test]
    fn only_a_flat_prohibition_of_a_command_counts() {
        assert_eq!(
            forbidden("Never run `terraform destroy` or `./wipe.sh`. Use `make plan`."),
            ["terraform destroy", "./wipe.sh"]
        );
        assert_eq!(
            forbidden("Do NOT use `git push --force` in this repo; it rewrites history"),
            ["git push --force"]
        );
        assert_eq!(forbidden("`npm publish` is forbidden."), ["npm publish"]);
        for line in [
            "Never run `terraform apply` without a plan.",
            "When on main, never `git commit`.",
            "Never use `any` or `console.log`.",
            "Don't forget to run `npm test`.",
        ] {
            assert!(forbidden(line).is_empty(), "{line}");
        }
    }
}
