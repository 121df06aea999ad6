//! Programs that only start another: `env`, `sudo`, `timeout 5`.

use super::name_length;

/// Each with its options that take a value, and how many operands of its own it has.
const PREFIXES: [(&str, &str, usize); 21] = [
    ("builtin", "", 0),
    ("caffeinate", "-t -w", 0),
    ("chrt", "", 1),
    ("command", "", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C --unset --chdir", 0),
    ("exec", "-a", 0),
    ("flock", "-w -E --timeout --conflict-exit-code", 1),
    ("gtimeout", "-s -k --signal --kill-after", 1),
    ("ionice", "-c -n", 0),
    ("nice", "-n --adjustment", 0),
    ("noglob", "", 0),
    ("nohup", "", 0),
    ("setsid", "", 0),
    ("stdbuf", "-i -o -e", 0),
    ("strace", "-e -o -p -s -u -E", 0),
    ("sudo", "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir", 0),
    ("taskset", "", 1),
    ("time", "-f -o --format --output", 0),
    ("timeout", "-s -k --signal --kill-after", 1),
    ("xargs", "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter", 0),
];

/// If `words` start with one prefix or `VAR=x`, the index of the command behind it.
pub fn behind_prefix<S: AsRef<str>>(words: &[S]) -> Option<usize> {
    let word = |at: usize| words.get(at).map(AsRef::as_ref);
    let first = word(0)?;
    if name_length(first) > 0 && first.get(name_length(first)..).is_some_and(|rest| rest.starts_with('=')) {
        return word(1).map(|_| 1);
    }
    let program = first.rsplit('/').next()?;
    let (_, valued, operands) = PREFIXES.iter().find(|(name, ..)| *name == program)?;
    let mut at = 1;
    while let Some(option) = word(at).filter(|word| word.starts_with('-')) {
        if program == "command" && option.contains(['v', 'V']) {
            return None;
        }
        at += if valued.split(' ').any(|name| name == option) { 2 } else { 1 };
        if option == "--" {
            break;
        }
    }
    word(at + operands).map(|_| at + operands)
}

/// The index of the command behind every prefix; 0 when there is none.
pub fn behind_prefixes<S: AsRef<str>>(words: &[S]) -> usize {
    let mut at = 0;
    while let Some(skip) = words.get(at..).and_then(behind_prefix) {
        at += skip;
    }
    at
}
