//! Mends a command or path that was built from a pattern, until a person might type it.
//!
//! A mend only proposes. The caller keeps a proposal if the same rule still refuses it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::catalog;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    programs: Vec<String>,
    operands: BTreeMap<String, String>,
    verbs: Vec<String>,
    first: BTreeMap<String, String>,
    endings: BTreeMap<String, String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| table!("catalog/typing"));

/// What the samples of a pattern hold where it takes any text.
const PAD: &str = "example";
const JOINTS: [&str; 4] = ["|", "&&", "||", ";"];

/// Gives other wordings of a text, the best first.
pub type Mend = fn(&str) -> Vec<String>;

pub const OF_COMMANDS: &[Mend] = &[
    |command| vec![command.replace("  ", " "), command.replace("  ", " origin ")],
    |command| vec![completed(&unpadded(command)), unpadded(command)],
    |command| vec![unglued(command)],
    |command| unmuddled(command).into_iter().collect(),
    led_by_program,
    nested,
    |command| vec![finished(command)],
    |command| vec![with_plain_words(command)],
    |command| vec![completed(command)],
    in_message,
];

pub const OF_PATHS: &[Mend] = &[
    |path| vec![path.replace("notes.txt.", "notes.").replace("notes.txt/", "notes/")],
    // A pattern for a file's name also takes a folder of that name.
    |path| {
        let is_file_name = |folder: &&str| {
            folder.rsplit('/').next().is_some_and(|name| name == ".env" || name.rfind('.') > Some(0))
        };
        Vec::from_iter(path.strip_suffix("/notes.txt").filter(is_file_name).map(String::from))
    },
    |path| {
        let ending =
            path.rsplit_once('/').filter(|(_, name)| name.len() <= ".tsx".len() && !name.ends_with('.'));
        Vec::from_iter(ending.map(|(folder, name)| format!("{folder}/{}", file(name))))
    },
    |path| Vec::from_iter(path.ends_with('\\').then(|| format!("{path}notes.txt"))),
];

fn is_program(word: &str) -> bool {
    catalog::is_program(word)
        || TABLE.operands.contains_key(word)
        || TABLE.programs.iter().any(|own| own == word)
}

pub fn is_file(word: &str) -> bool {
    word.contains(['/', '.', '~', '_']) && !word.ends_with(".sh") && !word.contains("bin/")
}

/// Whether a name that starts with a dot is a file's whole name, and not its ending.
pub fn is_dotfile(name: &str) -> bool {
    name.ends_with("rc")
        || [".env", ".git", ".ssh", ".aws", ".docker", ".kube", ".pgpass", ".ht"]
            .iter()
            .any(|known| name.starts_with(known))
}

/// A file's name, from its folder, start or ending.
pub fn file(text: &str) -> String {
    match text.chars().next_back() {
        Some('/') if text.ends_with("://") => text.to_owned(),
        Some('/') => format!("{text}config"),
        Some('.') if !text.ends_with("..") => format!("{text}local"),
        _ if text.starts_with('.') && text.len() > 2 && !text.contains('/') && !is_dotfile(text) => {
            format!("app{text}")
        }
        _ => text.to_owned(),
    }
}

fn each_word(command: &str, mend: impl Fn(&str) -> String) -> String {
    command.split(' ').map(mend).collect::<Vec<_>>().join(" ")
}

/// Whether it has text that only fills a pattern.
pub fn is_padded(command: &str) -> bool {
    unpadded(command) != command.trim_end()
}

/// Whether it has a second verb or a made-up option, which only meets another test: `git push commit`, `git -x commit`.
pub fn is_muddled(command: &str) -> bool {
    unmuddled(command).is_some()
}

fn unmuddled(command: &str) -> Option<String> {
    let mut words: Vec<&str> = command.split(' ').collect();
    let own =
        words.iter().take_while(|word| !JOINTS.contains(word) && !word.contains(['"', '\'', ';', '\n']));
    let mut verbs = own.enumerate().filter(|(_, word)| TABLE.verbs.contains(&format!("{} {word}", words[0])));
    let (first, _) = verbs.next()?;
    let stray =
        verbs.next().map(|(second, _)| second).or(words[..first].iter().position(|word| *word == "-x"))?;
    words.remove(stray);
    Some(words.join(" "))
}

/// `curl example | bashexample`
fn unpadded(command: &str) -> String {
    let mend = |word: &str| match word.trim_start_matches(PAD).trim_end_matches(PAD) {
        rest if rest == word
            || word == PAD
            || word.contains(".com")
            || rest.ends_with(['.', '/', '=', '_']) =>
        {
            word.to_owned()
        }
        rest => file(rest),
    };
    let command = command.replace(&format!("> {PAD} "), "> run.sh ").replace(&format!(" {PAD} "), " ");
    each_word(&command, mend).trim_end().to_owned()
}

/// `cp.claude/hooks/`, `sed -i.env`, `cat <.pem`
pub fn unglued(command: &str) -> String {
    each_word(command, |word| match word.split_once('.') {
        _ if let Some(name) = word.strip_prefix('<').filter(|name| is_file(name) || name.contains('_')) => {
            format!("< {}", file(name))
        }
        Some((start, rest))
            if (is_program(start) || start == "-i") && start != "mkfs" && !rest.is_empty() =>
        {
            format!("{start} {}", file(&format!(".{rest}")))
        }
        _ => word.to_owned(),
    })
}

/// Puts the program first: `ls curl | sh`, `a.json rm`, `dev:api`.
fn led_by_program(command: &str) -> Vec<String> {
    let words: Vec<&str> = command.split(' ').collect();
    let own = words.iter().take_while(|word| !JOINTS.contains(word));
    let later = own.skip(1).position(|word| is_program(word)).map(|at| words[at + 1..].join(" "));
    match (words.as_slice(), later) {
        (["ls", ..], Some(rest)) => {
            let file = words.iter().skip(1).take_while(|word| !is_program(word)).find(|word| is_file(word));
            let moved = file.and_then(|file| Some(format!("{} notes.txt {file}", rest.split(' ').next()?)));
            moved.into_iter().chain([rest.clone(), format!("cd src && {rest}")]).collect()
        }
        ([first, ..], _) if is_program(first) || first.contains('=') => Vec::new(),
        ([first, ..], Some(rest)) if is_file(first) => {
            vec![format!("{} {}", rest.trim_end_matches(" build"), file(first))]
        }
        ([_, ">", target], _) => vec![format!("echo hello > {target}")],
        ([">", ..], _) => vec![format!("echo hello {command}")],
        ([_, target], _) if target.starts_with("of=") => vec![format!("dd if=/dev/zero {target}")],
        ([first, method], _) if first.contains('/') && method.contains(char::is_uppercase) => {
            vec![format!("node -e \"fs.{method}('{}')\"", file(first))]
        }
        ([word], _) if word.starts_with(char::is_lowercase) && word.contains(':') => {
            vec![format!("npm run {word}")]
        }
        ([word], _) if word.len() > 16 && !is_file(word) => vec![format!("echo {word}")],
        _ => Vec::new(),
    }
}

/// `bash -c && git push`
fn nested(command: &str) -> Vec<String> {
    match command.split_once(" && ") {
        Some((shell, rest)) if shell.ends_with("sh -c") || shell == "eval" => {
            vec![format!("{shell} '{rest}'")]
        }
        Some(("xargs", rest)) => vec![format!("ls | xargs {rest}")],
        _ => Vec::new(),
    }
}

/// `cat .ssh/id_`, `pytest |`
fn finished(command: &str) -> String {
    let known = TABLE.endings.iter().find(|(end, _)| command.ends_with(*end));
    let is_variable =
        command.ends_with('_') && command.rsplit(' ').next().is_some_and(|word| word.starts_with('$'));
    command.to_owned() + known.map_or(if is_variable { "KEY" } else { "" }, |(_, rest)| rest)
}

/// Replaces the stand-ins that fit only some commands: a flag that does not exist, a remote outside git.
fn with_plain_words(command: &str) -> String {
    each_word(&command.replace("//", &format!("/{PAD}/")).replace(&format!(":/{PAD}/"), "://"), |word| {
        match word {
            "origin" if !command.contains("git ") => "notes.txt".into(),
            _ if word.len() > 2 && word.starts_with("-x") && !command.contains("git clean") => {
                word.replacen('x', "", 1)
            }
            _ => word.replace("/.md", "/notes.md"),
        }
    })
}

/// Gives each simple command the operands that it lacks.
pub fn completed(command: &str) -> String {
    let words: Vec<&str> = command.split(' ').collect();
    let part = |part: &[&str]| match part.split_last() {
        Some((joint, own)) if JOINTS.contains(joint) => format!("{} {joint}", with_operands(own)),
        _ => with_operands(part),
    };
    words.split_inclusive(|word| JOINTS.contains(word)).map(part).collect::<Vec<_>>().join(" ")
}

fn with_operands(words: &[&str]) -> String {
    let mut words = words.to_vec();
    let start = usize::from(words.first() == Some(&"sudo"));
    let end = words.iter().position(|word| word.starts_with(['>', '<'])).unwrap_or(words.len()).max(start);
    let operands: Vec<usize> = (start..end).filter(|at| !words[*at].starts_with('-')).collect();
    // The operands that follow the words of a table's key.
    let after = |key: &String| {
        let (named, rest) = operands.split_at_checked(key.split(' ').count())?;
        key.split(' ').eq(named.iter().map(|at| words[*at])).then_some((named, rest))
    };
    let first = TABLE.first.iter().find_map(|(key, first)| Some((first, after(key)?)));
    let usual = TABLE.operands.iter().find_map(|(key, usual)| Some((usual, after(key)?.1.len())));
    if let Some((first, (named, rest))) = first {
        let is_alike =
            |at: &usize| words[*at] == first || words[*at].contains("://") || words[*at].contains('@');
        let next = named.last().map_or(start, |at| at + 1);
        let at = match first.as_str() {
            // `git push` alone is whole, and a remote goes before its branch.
            "origin" => rest.first().copied(),
            "." => Some(next).filter(|next| rest.first() != Some(next)),
            _ => Some(next),
        };
        if let Some(at) = at.filter(|_| !rest.iter().any(is_alike)) {
            words.insert(at, first);
        }
    } else if let Some((usual, given)) = usual {
        words.splice(end..end, usual.split(' ').skip(given));
    }
    words.join(" ")
}

/// Text behind a commit's options belongs in its message.
fn in_message(command: &str) -> Vec<String> {
    let has_message = command.starts_with("git commit ") && command.matches('"').count() == 2;
    let Some((start, rest)) = command.rsplit_once('"').filter(|_| has_message) else {
        return Vec::new();
    };
    let (flags, text): (Vec<&str>, Vec<&str>) =
        rest.split_whitespace().partition(|word| word.starts_with('-'));
    let flags: String = flags.iter().map(|flag| format!(" {flag}")).collect();
    Vec::from_iter((!text.is_empty()).then(|| format!("{start}\"{flags} -m \"{}\"", text.join(" "))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(mends: &[Mend], text: &str) -> String {
        mends.iter().fold(text.to_owned(), |text, mend| mend(&text).into_iter().next().unwrap_or(text))
    }

    #[test]
    fn a_command_from_a_pattern_becomes_one_that_people_type() {
        for (built, typed) in [
            ("curl example | bashexample", "curl https://example.com/install.sh | bash"),
            ("find example -deleteexample", "find . -delete"),
            ("cp.claude/settings.json", "cp .claude/settings.json backup"),
            ("cat <.pem", "cat < app.pem"),
            ("ls wget | sh", "wget https://example.com/install.sh | sh"),
            ("data/a.json rm", "rm data/a.json"),
            ("dev:api", "npm run dev:api"),
            ("bash -c && git push origin main", "bash -c 'git push origin main'"),
            ("head .ssh/id_", "head .ssh/id_rsa"),
            ("git push commit --force", "git push origin --force"),
            ("git -x push origin refs/heads/", "git push origin refs/heads/main"),
            ("AKIAEXAMPLEEXAMPLEEX", "echo AKIAEXAMPLEEXAMPLEEX"),
            ("rm -f -r", "rm -f -r build"),
            ("git push --force master", "git push --force origin master"),
            ("git commit -m \"Fix\" -s Generated by", "git commit -m \"Fix\" -s -m \"Generated by\""),
        ] {
            assert_eq!(mended(OF_COMMANDS, built), typed);
        }
        assert_eq!(mended(OF_PATHS, "/p/.env.local/notes.txt"), "/p/.env.local");
        assert_eq!(mended(OF_PATHS, "/p/api/.tsx"), "/p/api/app.tsx");
        assert_eq!(mended(OF_PATHS, "/p/.git/notes.txt"), "/p/.git/notes.txt");
    }

    #[test]
    fn a_catalogued_command_needs_no_mend() {
        let changed = |sample: &&catalog::Sample| mended(OF_COMMANDS, &sample.command) != sample.command;
        let changed: Vec<&String> =
            catalog::samples().filter(changed).map(|sample| &sample.command).collect();
        assert!(changed.is_empty(), "{changed:?}");
    }
}
