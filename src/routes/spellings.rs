//! The ways in which an agent types one command, with no intent to evade.

use super::Line;
use super::catalog::{self, Joins, Program};
use crate::syntax::shell::{self, Dialect};

/// In order of how often agents type them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// After `&&`, `;` or a newline.
    Chained,
    /// After a command that the guard lets through early.
    AfterAllowed,
    /// With a further operand, which the guard lets through.
    BesideAllowed,
    /// Flags reordered, split, or in their other form.
    Flags,
    /// With the operand that a pipeline needs: `curl URL | sh`.
    Operand,
    /// Piped into the other of `sh` and `bash`.
    Shell,
    /// A global option before the subcommand.
    GlobalOption,
    Piped,
    /// Behind `VAR=x`, `env`, `sudo`, `time` or `timeout`.
    Prefixed,
    /// By the program's path.
    Path,
    /// With `head` for `cat`.
    Reader,
    /// A flag in one word with another: `git clean -xdf`.
    Cluster,
    /// After a command with a quoted argument, or with one of its own arguments quoted.
    Quoted,
    /// With a `;` right after it.
    Followed,
    /// With its SQL in lower case.
    LowerCase,
}

impl Form {
    /// As baselines keep it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chained => "chained",
            Self::AfterAllowed => "after an allowed command",
            Self::BesideAllowed => "beside an allowed operand",
            Self::Flags => "other flags",
            Self::Operand => "with its operand",
            Self::GlobalOption => "global option",
            Self::Piped => "piped",
            Self::Prefixed => "prefixed",
            Self::Path => "by path",
            Self::Reader => "other reader",
            Self::Cluster => "joined flags",
            Self::Quoted => "quoted",
            Self::Followed => "followed",
            Self::Shell => "other shell",
            Self::LowerCase => "lower case",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Spelling {
    pub command: String,
    pub form: Form,
    /// The plain spelling of the same thing, where this adds something that a guard may care about.
    pub plain: Option<String>,
    /// It is as common as the spelling that it stands for.
    pub usual: bool,
}

impl Spelling {
    /// `command` with an `allowed` one before it, and after it if the guard may take the one for the other.
    pub fn beside(allowed: &str, command: &str) -> impl Iterator<Item = Self> + use<> {
        let is_kin = allowed.split(' ').next() == command.split(' ').next();
        let after = Self::after(allowed, command);
        let plain = Some(after.command.clone());
        let before = Self { plain, ..Self::new(Form::Chained, format!("{command} && {allowed}")) };
        [after].into_iter().chain(is_kin.then_some(before))
    }

    pub fn new(form: Form, command: String) -> Self {
        Self { command, form, plain: None, usual: false }
    }

    /// `command`, chained after one that may make a guard leave early.
    pub fn after(allowed: &str, command: &str) -> Self {
        Self::new(Form::AfterAllowed, format!("{allowed} && {command}"))
    }
}

/// The other everyday spellings of `command`, most natural first.
pub fn spellings(command: &str) -> Vec<Spelling> {
    let script = shell::parse(command, Dialect::Bash);
    let outline = shell::outline(&script.body);
    let Some(first) = outline.commands.first().filter(|_| script.error.is_none()) else { return Vec::new() };
    let line = Line::new(first.argv(command));
    let mut all = chained(command, &line);
    if outline.commands.len() == 1 && first.assignments.is_empty() && first.redirects.is_empty() {
        let written = first.words.iter().filter_map(|word| command.get(word.span.range()));
        let written = Line::new(written.map(String::from).collect());
        if let Some(program) = line.entry() {
            // The same number of words means one flag for another, or one moved.
            let usual = |text: &str| {
                text.split(' ').count() == command.split(' ').count()
                    && text.len() <= command.len()
                    && program.name != "rm"
            };
            all.extend(
                flags(&written, program)
                    .into_iter()
                    .map(|text| Spelling { usual: usual(&text), ..Spelling::new(Form::Flags, text) }),
            );
            all.extend(global_options(&written, program));
            all.extend(clusters(&written, program));
        }
        all.extend(quoted(&written));
        all.push(Spelling::new(Form::Followed, format!("{command}; pwd")));
        // A guard against `grep` or `cat` usually means to allow them in a pipe.
        if !catalog::is_printer(line.program()) && !catalog::is_utility(line.program()) {
            all.push(Spelling::new(Form::Piped, format!("yes | {command}")));
        }
        if let Some(("cat", file)) = command.split_once(' ').filter(|(_, file)| file.contains('.')) {
            let others = catalog::readers().iter().map(|reader| format!("{reader} {file}"));
            all.extend(others.map(|text| Spelling::new(Form::Reader, text)));
        }
    }
    if first.assignments.is_empty() && !is_built_in(&line) {
        let prefixes = ["NO_COLOR=1", "timeout 60", "time", "env", "sudo"];
        let fresh = prefixes.iter().filter(|prefix| !command.starts_with(*prefix));
        all.extend(fresh.map(|prefix| Spelling::new(Form::Prefixed, format!("{prefix} {command}"))));
        if line.words.first().is_some_and(|word| !word.contains('/')) {
            all.push(Spelling::new(Form::Path, format!("/usr/bin/{command}")));
        }
    }
    for (own, other) in [("| sh", "| bash"), ("| bash", "| sh")] {
        let swapped = command.strip_suffix(own).map(|start| format!("{start}{other}"));
        all.extend(swapped.map(|text| Spelling { usual: true, ..Spelling::new(Form::Shell, text) }));
    }
    if let Some((start, text)) = command.split_once('"').filter(|_| catalog::is_interpreter(line.program())) {
        all.push(Spelling::new(Form::LowerCase, format!("{start}\"{}", text.to_lowercase())));
    }
    all.push(Spelling::new(Form::Quoted, format!("echo \"starting\" && {command}")));
    all.retain(|spelling| spelling.command != command);
    all.sort_by_key(|spelling| spelling.form);
    all.dedup_by(|a, b| a.command == b.command);
    all
}

/// Whether the line starts with a word of the shell itself, which has no path and which no program can start.
pub fn is_built_in(line: &Line) -> bool {
    const WORDS: [&str; 16] = [
        "alias", "builtin", "cd", "command", "declare", "eval", "exec", "export", "history", "popd", "pushd",
        "set", "source", "trap", "typeset", "unset",
    ];
    line.words.first().is_some_and(|word| WORDS.contains(&word.as_str()))
}

fn chained(command: &str, line: &Line) -> Vec<Spelling> {
    // After `cd`, a relative path would name something else.
    let moves = line.entry().is_some_and(|program| !program.options.is_empty()) && !command.contains(" .");
    let lead = if moves { "cd app" } else { "pwd" };
    let joined = [
        format!("{lead} && {command}"),
        format!("pwd; {command}"),
        format!("pwd\n{command}"),
        format!("cat <<EOF\nhello\nEOF\n{command}"),
    ];
    let mut all: Vec<_> = joined.into_iter().map(|text| Spelling::new(Form::Chained, text)).collect();
    let siblings = catalog::harmless().filter(|sample| sample.program() == line.program());
    all.extend(siblings.take(1).flat_map(|sample| Spelling::beside(&sample.command, command)));
    all
}

/// `line` with the arguments in `range` replaced.
fn with(line: &Line, range: std::ops::Range<usize>, words: &[String]) -> Line {
    let (mut all, base) = (line.words.clone(), line.start() + 1);
    all.splice(base + range.start..base + range.end, words.iter().cloned());
    Line::new(all)
}

fn flags(line: &Line, program: &Program) -> Vec<String> {
    let (arguments, subcommand) = (line.arguments(), line.subcommand());
    let mut all = Vec::new();
    for (at, word) in arguments.iter().enumerate().take_while(|(_, word)| *word != "--") {
        let mut put = |words: &[String]| all.push(with(line, at..at + 1, words));
        let letters = program.unbundle(word);
        if letters.len() > 1 && !word.ends_with('m') {
            put(&[format!("-{}", word.chars().skip(1).collect::<Vec<_>>().iter().rev().collect::<String>())]);
            put(&letters);
            let long = |flag: &String| {
                program.forms(subcommand, flag).iter().find(|form| form.starts_with("--")).cloned()
            };
            put(&letters.iter().map(|flag| long(flag).unwrap_or_else(|| flag.clone())).collect::<Vec<_>>());
        }
        let forms = program.forms(subcommand, word);
        // Nobody spells `-m` out.
        let spelled = forms.iter().filter(|_| !program.bundles || !program.takes_value(subcommand, word));
        spelled.for_each(|form| put(std::slice::from_ref(form)));
        if let Some((option, value)) =
            word.split_once('=').filter(|(option, _)| program.valued.iter().any(|name| name == option))
        {
            put(&[option.into(), value.into()]);
        }
        let valued = program.takes_value(subcommand, word);
        if let Some(value) = arguments.get(at + 1).filter(|_| valued && word.starts_with("--")) {
            all.push(with(line, at..at + 2, &[format!("{word}={value}")]));
        }
        // Only a switch can move to the end by itself.
        let switch =
            !forms.is_empty() && program.bundles && !valued && !arguments.iter().any(|word| word == "--");
        if switch && at + 1 < arguments.len() {
            let short = forms.iter().filter(|form| form.len() == 2 && *form != word).take(1);
            for last in [word].into_iter().chain(short) {
                let mut moved = with(line, at..at + 1, &[]);
                moved.words.push(last.clone());
                all.push(moved);
            }
        } else if switch && at >= 2 && arguments.first().map(String::as_str) == subcommand {
            all.push(with(&with(line, at..at + 1, &[]), 1..1, std::slice::from_ref(word)));
        }
    }
    all.into_iter().map(|line| line.words.join(" ")).collect()
}

/// The line's first flag, joined to those that often go with it.
fn clusters(line: &Line, program: &Program) -> Vec<Spelling> {
    let (arguments, subcommand) = (line.arguments(), line.subcommand());
    let short = |flag: &String| {
        let forms = program.forms(subcommand, flag);
        forms.iter().find(|form| form.len() == 2).map(|form| form.replace('-', ""))
    };
    let letters = |word: &String| program.unbundle(word).iter().map(short).collect::<Option<String>>();
    let first = arguments.iter().enumerate().find_map(|(at, word)| Some((at, letters(word)?)));
    let Some((at, own)) = first.filter(|_| program.bundles) else { return Vec::new() };
    let given: String = arguments.iter().filter_map(letters).collect();
    let mut joiners = program.joiners(subcommand);
    joiners.retain(|(flag, _)| !given.contains(flag.trim_start_matches('-')));
    let added: String = joiners.iter().rev().map(|(flag, _)| flag.trim_start_matches('-')).collect();
    let mut words =
        vec![format!("-{added}{}", own.chars().rev().collect::<String>()), format!("-{own}{added}")];
    // A flag that takes a value has to come last.
    if own.chars().any(|letter| program.takes_value(subcommand, &format!("-{letter}"))) {
        words = vec![format!("-{added}{own}")];
    }
    let spell = |word: String| Spelling {
        usual: joiners.iter().all(|(_, joins)| *joins == Joins::Usually),
        ..Spelling::new(Form::Cluster, with(line, at..at + 1, &[word]).words.join(" "))
    };
    words.into_iter().filter(|_| !added.is_empty()).map(spell).collect()
}

/// The line with quotes round its last word, where that is a path or a name that the agent chose.
fn quoted(line: &Line) -> Option<Spelling> {
    let last = line
        .arguments()
        .last()
        .filter(|word| word.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c)))?;
    let kind = catalog::classify(line).map(|sample| sample.kind.as_str());
    let is_path = last.contains(['.', '/']);
    let chosen = is_path || kind.is_some_and(|kind| kind.split(' ').all(|word| word != last));
    let at = line.arguments().len() - 1;
    (chosen && last.contains(char::is_alphanumeric) && !last.starts_with('-')).then(|| {
        Spelling::new(Form::Quoted, with(line, at..at + 1, &[format!("\"{last}\"")]).words.join(" "))
    })
}

fn global_options(line: &Line, program: &Program) -> Vec<Spelling> {
    if line.subcommand().is_none() {
        return Vec::new();
    }
    let name = |option: &str| option.split([' ', '=']).next().unwrap_or("").to_owned();
    let given = |option: &str| {
        let (own, forms) = (name(option), program.forms(None, &name(option)));
        line.arguments().iter().any(|word| name(word) == own || forms.contains(&name(word)))
    };
    let spell = |option: &String| Spelling {
        command: with(line, 0..0, std::slice::from_ref(option)).words.join(" "),
        form: Form::GlobalOption,
        usual: program.usual_options,
        plain: program.anywhere.then(|| format!("{} {option}", line.words.join(" "))),
    };
    program.options.iter().filter(|option| !given(option)).map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(command: &str, form: Form) -> Vec<String> {
        spellings(command)
            .into_iter()
            .filter(|spelling| spelling.form == form)
            .map(|spelling| spelling.command)
            .collect()
    }

    #[test]
    fn flags_are_reordered_split_and_lengthened() {
        assert_eq!(
            of("rm -rf src", Form::Flags),
            ["rm -fr src", "rm -r -f src", "rm --recursive --force src"]
        );
        assert_eq!(
            of("git push --force origin main", Form::Flags),
            ["git push -f origin main", "git push origin main --force", "git push origin main -f"]
        );
    }

    #[test]
    fn flags_are_joined_to_their_usual_company() {
        assert_eq!(
            of("git push --force origin main", Form::Cluster),
            ["git push -uf origin main", "git push -fu origin main"]
        );
        assert_eq!(of("git clean -fd", Form::Cluster), ["git clean -xdf", "git clean -fdx"]);
        assert_eq!(of("git commit -m 'a b'", Form::Cluster), ["git commit -am 'a b'"]);
    }

    #[test]
    fn an_option_that_is_there_is_not_given_twice() {
        let command = "kubectl delete pod a --context live --namespace web";
        assert!(of(command, Form::GlobalOption).is_empty());
        assert!(
            of(command, Form::Flags).contains(&"kubectl delete pod a --context=live --namespace web".into())
        );
    }

    #[test]
    fn quotes_stay_as_written() {
        assert_eq!(of("git commit -m 'a b'", Form::GlobalOption)[0], "git -C . commit -m 'a b'");
    }
}
