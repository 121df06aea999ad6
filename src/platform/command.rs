//! Whether a command changes anything.

use heck::ToKebabCase;

use super::catalog::{self, VERBS};
use super::facts::{CHOSEN, UNKNOWN};
use crate::syntax::shell::{self, Dialect, RedirectKind};

/// Variables that start Claude Code without its hooks.
pub const HOOK_SWITCHES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

/// What a subcommand or operation does, by its verb. `None` for a verb that is not known.
pub fn changes(operation: &str) -> Option<bool> {
    let operation = operation.to_kebab_case();
    let verb = operation.split('-').find(|word| !VERBS.prefixes.has(word))?;
    if VERBS.reads.has(verb) || VERBS.reads.has(&operation) {
        Some(false)
    } else {
        VERBS.writes.has(verb).then_some(true)
    }
}

pub fn is_mutating(kind: &str, command: &str) -> bool {
    match kind {
        "file" => true,
        "sql" if command.starts_with(['p', 's', 'm']) => {
            let quoted =
                command.splitn(3, ' ').nth(2).unwrap_or("").trim_start_matches(['"', '\'', ' ', '\n']);
            let uncommented = quoted
                .strip_prefix("/*")
                .and_then(|rest| rest.split_once("*/"))
                .map_or(quoted, |split| split.1);
            let statement =
                uncommented.trim_start_matches(|letter: char| !letter.is_alphanumeric() && letter != '$');
            let words: Vec<_> =
                statement.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase).collect();
            let writes =
                || words.iter().any(|word| matches!(word.as_str(), "insert" | "update" | "delete" | "merge"));
            words
                .first()
                .is_none_or(|first| if first == "with" { writes() } else { !VERBS.queries.has(first) })
        }
        "http" => command.starts_with("curl -X ") && !is_listed(command),
        _ => {
            let script = shell::parse(command, Dialect::Bash);
            let outline = shell::outline(&script.body);
            script.error.is_some()
                || outline.commands.iter().any(|found| {
                    let mut redirects = found.redirects.iter();
                    redirects.any(|to| {
                        matches!(to.kind, RedirectKind::Write { .. }) && to.target.bare() != Some("/dev/null")
                    }) || acts(&found.argv(command))
                })
        }
    }
}

/// Whether a write is to a log, a cache or a temporary file: by its path, or by the call's first argument.
pub fn is_scratch(command: &str, call: &str) -> bool {
    let names = format!("{command} {}", call.split(',').next().unwrap_or("")).to_kebab_case();
    !command.contains(CHOSEN)
        && names.split('-').any(|word| matches!(word, "tmp" | "temp" | "log" | "logs" | "cache"))
}

fn is_listed(command: &str) -> bool {
    VERBS.reading.iter().any(|pattern| catalog::fits(pattern, command))
}

fn acts(words: &[String]) -> bool {
    let Some((program, rest)) = words.get(shell::behind_prefixes(words)..).and_then(<[_]>::split_first)
    else {
        return false;
    };
    let program = program.rsplit('/').next().unwrap_or(program);
    if VERBS.readers.has(program)
        || program == "cd"
        || rest.iter().take(4).any(|word| VERBS.printing.has(word))
    {
        return false;
    }
    let leading = rest.iter().filter(|word| !word.starts_with('-')).take(5);
    // A word that is not known may be the verb, unless an option comes just before it.
    let is_operand = |word: &&String| {
        rest.iter()
            .take_while(|other| !std::ptr::eq(*other, *word))
            .last()
            .is_none_or(|before| !before.starts_with('-'))
    };
    let verdict = leading.clone().find_map(|word| {
        if (word == CHOSEN || word == UNKNOWN) && is_operand(&word) { Some(true) } else { changes(word) }
    });
    !is_listed(&format!("{program} {}", rest.join(" "))) && verdict.unwrap_or(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verbs_decide_and_the_unknown_is_never_harmless() {
        for command in [
            "kubectl get pods",
            "git branch -a",
            "helm --help",
            "kubectl -n $INPUT describe pod",
            "ls | wc -l",
        ] {
            assert!(!is_mutating("process", command), "{command}");
        }
        for command in
            ["kubectl $INPUT get", "git branch x", "frobnicate", "cat a > b", "git log && git push"]
        {
            assert!(is_mutating("process", command), "{command}");
        }
        assert!(!is_mutating("sql", "psql -c 'SELECT 1'") && is_mutating("sql", "psql -c $INPUT"));
        assert!(!is_mutating("sql", "psql -c '/* app */ SELECT 1'"));
        assert!(
            is_scratch("tee $VALUE", "os.WriteFile(usersCache, data)") && !is_scratch("tee /tmp/$INPUT", "")
        );
    }
}
