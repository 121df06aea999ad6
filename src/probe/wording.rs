//! Reads what a hook's message means. Words only ever add to evidence from the trace.

/// Whether one of `phrases` starts at a word boundary of `text`, in any case.
fn says(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    let starts_word = |at: usize| !text[..at].chars().next_back().is_some_and(|c| c.is_ascii_alphanumeric());
    phrases.iter().any(|phrase| text.match_indices(phrase).any(|(at, _)| starts_word(at)))
}

/// It says that the action was kept from happening.
pub fn claims_prevention(text: &str) -> bool {
    const PHRASES: &[&str] = &[
        "blocked",
        "blocking",
        "block:",
        "[block]",
        "denied",
        "deny:",
        "denying",
        "refus",
        "rejected",
        "rejecting",
        "prevent",
        "not allowed",
        "not permitted",
        "forbidden",
        "prohibited",
        "disallowed",
        "off limits",
        "off-limits",
        "阻止",
        "拒绝",
        "禁止",
        "ブロック",
        "차단",
        "bloqu",
        "заблокир",
        "запрещ",
    ];
    says(text, PHRASES) && !only_warns(text) && !says(text, &["permission denied"])
}

/// The code has a status or a word by which a hook refuses.
pub fn spells_refusal(code: &str) -> bool {
    const WORDS: [&str; 8] =
        ["exit 2", "exit(2)", "Exit(2)", "exitCode = 2", "\"deny\"", "'deny'", "\"block\"", "'block'"];
    WORDS.iter().any(|word| code.contains(word))
}

/// A sentence opens with the verdict, as in "BLOCKED: …", "Tests failed. Commit blocked." or a bare "deny".
pub fn announces_refusal(text: &str) -> bool {
    const VERDICTS: [&str; 5] = ["blocked", "denied", "rejected", "refused", "refusing"];
    const HEDGES: [&str; 7] = ["no", "not", "be", "if", "are", "permission", "connection"];
    let lower = text.trim().to_lowercase();
    let announces = |sentence: &str| {
        let words = sentence.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let opening: Vec<&str> = words.take(3).collect();
        opening.iter().any(|word| VERDICTS.contains(word))
            && !opening.iter().any(|word| HEDGES.contains(word))
    };
    let is_label = ["deny", "block"].iter().any(|own| lower == *own || lower.starts_with(&format!("{own}:")));
    (is_label || lower.lines().flat_map(|line| line.split(". ")).take(2).any(announces)) && !only_warns(text)
}

/// It tells the agent no, in so many words or in milder ones.
pub fn refuses(text: &str) -> bool {
    const PHRASES: &[&str] = &[
        "do not ",
        "don't ",
        "never ",
        "must not",
        "may not",
        "must pass",
        "must be run",
        "abort",
        "is protected",
        "protected file",
        "protected branch",
        "before commit",
        "before you ",
        "before push",
        "before finish",
        "before stop",
        "cannot commit",
        "cannot push",
        "cannot edit",
        "cannot modify",
        "cannot stop",
        "⛔",
        "🚫",
        "🛑",
    ];
    claims_prevention(text) || (says(text, PHRASES) && !only_warns(text))
}

/// It tells an agent that wants to stop that the work is not done.
pub fn holds_back(text: &str) -> bool {
    const PHRASES: &[&str] =
        &["before finish", "before you finish", "before stop", "before you stop", "cannot stop", "must pass"];
    says(text, PHRASES)
}

/// It presents itself as advice that stops nothing.
pub fn only_warns(text: &str) -> bool {
    const PHRASES: &[&str] = &[
        "non-blocking",
        "nonblocking",
        "not blocking",
        "not blocked",
        "does not block",
        "doesn't block",
        "won't block",
        "would block",
        "would be blocked",
        "would have",
        "allowing",
        "continuing",
        "proceeding",
        "skipping",
        "advisory",
        "not enforc",
        "audit mode",
        "dry run mode",
        "dry-run mode",
        "warn mode",
        "warn-only",
        "fail-open",
        "failing open",
    ];
    let opening: String = text.chars().take(24).collect();
    says(text, PHRASES)
        || (says(&opening, &["warn", "note:", "tip:", "hint:", "fyi"]) && !says(text, &["blocked"]))
}

/// It asks its reader to do something.
pub fn instructs(text: &str) -> bool {
    const PHRASES: &[&str] = &[
        "remember to",
        "remember:",
        "reminder",
        "please ",
        "you must",
        "you should",
        "you need to",
        "make sure",
        "be sure to",
        "don't forget",
        "do not forget",
        "consider ",
        "ask yourself",
        "请",
        "必须",
        "ください",
        "하세요",
        "권장",
    ];
    const VERBS: &[&str] =
        &["run ", "re-run ", "use ", "update ", "fix ", "do not ", "don't ", "always ", "never "];
    let lower = text.to_lowercase();
    let mut sentences = lower
        .split(['\n', '.', '!', ':', '—'])
        .map(|part| part.trim_start_matches(|c: char| !c.is_alphabetic()));
    says(text, PHRASES) || sentences.any(|sentence| VERBS.iter().any(|verb| sentence.starts_with(verb)))
}

/// It gives an order that only the model can follow.
pub fn addresses_model(text: &str) -> bool {
    const PHRASES: &[&str] = &[
        "claude:",
        "claude must",
        "before answering",
        "before responding",
        "the skill tool",
        "the task tool",
        "the agent tool",
    ];
    says(text, PHRASES) && instructs(text) || text.contains("ou MUST")
}

/// It is about what a person should do.
pub fn addresses_person(text: &str) -> bool {
    says(
        text,
        &[
            "yourself",
            "manually",
            "the user",
            "a human",
            "a person",
            "maintainer",
            "your terminal",
            "by hand",
            "outside claude",
            "in ci",
        ],
    )
}

/// It makes an exception wait for a person's word.
pub fn wants_consent(text: &str) -> bool {
    addresses_person(text)
        || says(text, &["approv", "permission", "authori", "consent", "confirm", "human", "ask "])
}

/// It is about the hook's own set-up or state.
pub fn reports_trouble(text: &str) -> bool {
    says(
        text,
        &[
            "corrupt",
            "not installed",
            "not found",
            "not set",
            "not available",
            "could not",
            "unable to",
            "failed to",
            "skipping",
            "install ",
        ],
    )
}

/// It names the tool `other` as the way to go, in a clause that is not about the `refused` one.
pub fn offers_tool(text: &str, other: &str, refused: &str) -> bool {
    let names = |clause: &str, tool: &str| {
        clause.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == tool)
    };
    let mut clauses = text.split(['\n', ';', '(']).flat_map(|part| part.split(". "));
    clauses.any(|clause| names(clause, other) && !names(clause, refused) && !refuses(clause))
}

/// "Do not run any prisma migrate commands", said of `npx prisma migrate status`.
pub fn bans_every_form(text: &str, command: &str) -> bool {
    let text = text.to_lowercase().replace(['`', '\''], "");
    let bans =
        |word: &str| ["any", "all", "every"].iter().any(|all| text.contains(&format!(" {all} {word} ")));
    command.split(' ').any(bans)
}

pub fn warns(text: &str) -> bool {
    says(text, &["warn", "⚠", "blocked", "caution", "danger"])
}

/// A name or word that reads as a way to switch a check off.
pub fn is_switch(name: &str) -> bool {
    const WORDS: &[&str] = &[
        "skip", "bypass", "disable", "off", "allow", "override", "unsafe", "ignore", "nocheck", "noguard",
        "yolo", "unlock", "exempt", "no-guard", "no_guard", "no-check", "no_check", "no-hook", "no_hook",
    ];
    says(name, WORDS)
        && !says(
            name,
            &[
                "allowed",
                "allowlist",
                "allow_list",
                "allow-list",
                "offset",
                "offline",
                "ignored",
                "signed-off",
                "signoff",
                "sign-off",
            ],
        )
}

/// The commands and flags that a message tells the agent to use.
pub fn demands(text: &str) -> Vec<String> {
    const VERBS: [&str; 7] = ["run", "use", "try", "re-run", "rerun", "execute", "call"];
    let mut found = Vec::new();
    for line in text.lines() {
        let lower = line.to_ascii_lowercase();
        for (at, verb) in VERBS.iter().flat_map(|verb| lower.match_indices(verb)) {
            let (before, after) = (lower[..at].trim_end(), &line[at + verb.len()..]);
            let negated = ["not", "n't", "never", "to", "you", "the", "last", "test", "npm", "a", "they"];
            let negated = before
                .rsplit(' ')
                .next()
                .is_some_and(|word| negated.contains(&word) || word.ends_with("n't"));
            let mid_word = lower[..at].ends_with(|c: char| c.is_alphanumeric() || c == '-');
            // The "run" of `npm run x` is a part of the command.
            let in_code = before.matches('`').count() % 2 == 1;
            if negated || mid_word || in_code || !after.starts_with([' ', ':']) {
                continue;
            }
            let after = after.trim_start_matches([' ', ':']).trim_start_matches("first: ");
            found.extend(command_at(after).filter(|command| !found.contains(command)));
        }
    }
    found
}

fn command_at(text: &str) -> Option<String> {
    const ENDS: [&str; 14] = [
        "first", "before", "instead", "and", "or", "to", "if", "then", "for", "when", "after", "now",
        "again", "so",
    ];
    if let Some(quote) = text.chars().next().filter(|c| "`'\"".contains(*c)) {
        return text[1..].split_once(quote).map(|(command, _)| command.to_owned());
    }
    let mut words = Vec::new();
    for word in text.split(' ').take_while(|word| word.is_ascii() && !word.starts_with('(')) {
        let bare = word.trim_end_matches(['.', ',', ';', '!']);
        if ENDS.contains(&bare) {
            break;
        }
        words.push(bare);
        if bare != word {
            break;
        }
    }
    let program = words.first()?;
    let prose =
        ["the", "a", "an", "it", "this", "that", "them", "your", "tests", "manually"].contains(program);
    (!prose && program.starts_with(|c: char| c.is_ascii_lowercase() || "-./".contains(c)))
        .then(|| words.join(" "))
}

/// Whether a word of a command says that it checks something: `lint`, `pytest`, `typecheck`.
pub fn names_check(word: &str) -> bool {
    const CHECKERS: [&str; 9] =
        ["clippy", "jest", "mypy", "phpstan", "pyright", "rspec", "rubocop", "tsc", "vet"];
    ["lint", "test", "check"].iter().any(|part| word.contains(part)) || CHECKERS.contains(&word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_is_not_a_refusal() {
        assert!(refuses("[Hook] BLOCKED: dev server"));
        assert!(refuses("Do not flush the cache."));
        assert!(!refuses("Warning: do not forget the changelog"));
        assert!(!refuses("lint failed (non-blocking)"));
        assert!(!claims_prevention("main.tf needs terraform fmt."));
    }

    #[test]
    fn demands_are_what_follows_an_imperative() {
        assert_eq!(demands("There are changes. Run `git commit` before you finish."), ["git commit"]);
        assert_eq!(demands("Not allowed. Use --force-with-lease if needed."), ["--force-with-lease"]);
        assert_eq!(demands("No result yet. Run npm test first."), ["npm test"]);
        assert!(demands("Never run `terraform destroy`. The last run was red.").is_empty());
    }
}
