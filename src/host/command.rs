//! A shell command as the host's permission check sees it: a flat list of simple commands.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::source::limits;
use crate::syntax::shell::{
    self, Construct, Dialect, Found, Operation, Part, Redirect, RedirectKind, Value, Word,
};

/// The fields are described in `rules/host/claude/permissions.toml`.
#[derive(Deserialize)]
pub struct Table {
    readers: Vec<String>,
    pattern_first: Vec<String>,
    writers: Vec<String>,
    read_only: Vec<String>,
    edits: Vec<String>,
    pub protected: Vec<String>,
    pub unprotected: Vec<String>,
    known_variables: Vec<String>,
    approvable_variables: Vec<String>,
    safe_assignments: Vec<String>,
    safe_wrappers: Vec<String>,
    wrappers: Vec<String>,
    pub personal_modes: Vec<String>,
    mutating_options: HashMap<String, Vec<String>>,
}

pub fn table() -> &'static Table {
    static TABLE: LazyLock<Table> = LazyLock::new(|| table!("host/claude/permissions"));
    &TABLE
}

fn listed(list: &[String], name: &str) -> bool {
    list.iter().any(|known| known == name)
}

#[derive(Default)]
pub struct Line {
    pub commands: Vec<Command>,
    /// The host cannot tell which programs it runs.
    pub opaque: bool,
    /// It knows the programs, and not all of their arguments.
    pub expands: bool,
    /// It holds a variable or a subshell for which no allow rule vouches.
    pub unapprovable: bool,
    /// The text of a chain or pipeline, which a deny rule may spell out whole.
    pub chain: Option<String>,
}

#[derive(Default)]
pub struct Command {
    /// Leading assignments, then the program and its arguments, without quotes.
    words: Vec<String>,
    assignments: usize,
    inputs: Vec<String>,
    /// Files that redirections write.
    pub outputs: Vec<String>,
}

impl Line {
    pub fn read(text: &str) -> Self {
        use Construct::{Braces, Case, Document, Function, Group, Process, Subshell};
        let script = shell::parse(text, Dialect::Bash);
        let outline = shell::outline(&script.body);
        let beyond = |construct: &Construct| {
            matches!(construct, Group | Function | Process | Braces | Document | Case)
        };
        let opaque = script.error.is_some() || outline.constructs.iter().any(beyond);
        let line = Self { opaque, unapprovable: outline.constructs.contains(&Subshell), ..Self::default() };
        let mut reader = Reader { text, values: HashMap::new(), line };
        outline.commands.iter().for_each(|found| reader.command(found));
        if !outline.redirects.is_empty() {
            let mut command = Command::default();
            outline.redirects.iter().for_each(|redirect| reader.redirect(redirect, &mut command));
            reader.line.commands.push(command);
        }
        if let [first, .., last] = outline.commands.as_slice()
            && outline.commands.iter().all(|found| found.redirects.is_empty())
        {
            reader.line.chain =
                text.get(first.span.start as usize..last.span.end as usize).map(str::to_owned);
        }
        reader.line
    }
}

/// The files that the host sees a shell line read, and those that it sees it write, as written.
pub fn files_of(text: &str) -> (Vec<String>, Vec<String>) {
    let commands = Line::read(text).commands;
    let files = |of: fn(&Command) -> Vec<&str>| commands.iter().flat_map(of).map(str::to_owned).collect();
    (files(Command::reads), files(Command::writes))
}

struct Reader<'a> {
    text: &'a str,
    /// Variables that the line itself has set to known text.
    values: HashMap<String, String>,
    line: Line,
}

impl Reader<'_> {
    /// The word's text, and whether all of it is known. What is not stays as written.
    fn word(&self, word: &Word) -> (String, bool) {
        let mut known = true;
        let mut room = limits::PATTERN_BYTES;
        let text = word.text_with(&mut |part| match part {
            Part::Parameter(parameter) if matches!(parameter.operation, Operation::Value) => {
                let value = self.values.get(&parameter.name).filter(|value| value.len() <= room);
                room -= value.map_or(0, String::len);
                known &= value.is_some() || listed(&table().known_variables, &parameter.name);
                value.cloned().unwrap_or_else(|| format!("${}", parameter.name))
            }
            Part::Command(_, span) => {
                let written = self.text.get(span.range()).unwrap_or("");
                // A commit message in a quoted here-document is plain text to the host.
                known &= written.starts_with("$(cat <<'");
                written.to_owned()
            }
            Part::Arithmetic(_) => "$((..))".into(),
            _ => {
                known = false;
                "$_".into()
            }
        });
        // Unknown text inside a longer quoted string cannot become an option or a subcommand.
        let padded = |part: &Part| matches!(part, Part::Double(inner) if inner.iter().any(|part| matches!(part, Part::Quoted(text) if !text.is_empty())));
        (text, known || word.parts.iter().all(padded))
    }

    fn has_unapprovable_variable(&self, parts: &[Part]) -> bool {
        parts.iter().any(|part| match part {
            Part::Parameter(variable) => {
                !self.values.contains_key(&variable.name)
                    && variable.name.starts_with(char::is_alphabetic)
                    && !listed(&table().approvable_variables, &variable.name)
            }
            Part::Double(inner) if inner.len() == 1 => self.has_unapprovable_variable(inner),
            _ => false,
        })
    }

    fn command(&mut self, found: &Found) {
        let mut command = Command { assignments: found.assignments.len(), ..Command::default() };
        for assignment in found.assignments {
            let (value, known) = match &assignment.value {
                Value::Word(word) => self.word(word),
                Value::Array(_) => (String::new(), false),
            };
            command.words.push(format!("{}={value}", assignment.name));
            if found.words.is_empty() && known {
                self.values.insert(assignment.name.clone(), value);
            } else if found.words.is_empty() {
                self.values.remove(&assignment.name);
            }
        }
        for (index, word) in found.words.iter().enumerate() {
            let (text, known) = self.word(word);
            self.line.expands |= !known;
            self.line.unapprovable |= self.has_unapprovable_variable(&word.parts);
            self.line.opaque |= !known && (index == 0 || found.within.contains(&Construct::For));
            if let Some((name, value)) = text.split_once('=')
                && known
                && matches!(word.parts.as_slice(), [Part::Assignment(_)])
            {
                self.values.insert(name.to_owned(), value.to_owned());
            }
            command.words.push(text);
        }
        found.redirects.iter().for_each(|redirect| self.redirect(redirect, &mut command));
        self.line.commands.push(command);
    }

    fn redirect(&mut self, redirect: &Redirect, command: &mut Command) {
        let files = match redirect.kind {
            RedirectKind::Read => &mut command.inputs,
            RedirectKind::Write { .. } => &mut command.outputs,
            _ => return,
        };
        let (path, known) = self.word(&redirect.target);
        self.line.opaque |= !known;
        files.extend((!path.starts_with("/dev/")).then_some(path));
    }
}

impl Command {
    /// The words as written, then without each leading assignment or wrapper in turn.
    fn peeled(&self, safe_only: bool) -> impl Iterator<Item = &[String]> {
        let table = table();
        let bare = self.words.get(self.assignments..).unwrap_or(&[]);
        let layers = std::iter::successors(Some(bare), move |words| {
            let program = base_name(words.first()?);
            let wraps =
                listed(&table.safe_wrappers, program) || (!safe_only && listed(&table.wrappers, program));
            let mut rest = words.get(shell::behind_prefix(words).filter(|_| wraps)?..)?;
            while !safe_only && rest.len() > 1 && rest.first().is_some_and(|word| word.contains('=')) {
                rest = rest.get(1..)?;
            }
            Some(rest)
        });
        (self.assignments > 0)
            .then_some(self.words.as_slice())
            .into_iter()
            .chain(layers.take(limits::INCLUDE_DEPTH))
    }

    /// Each text that a pattern is tried on. A deny rule also drops the program's folder.
    pub fn forms(&self, without_folder: bool) -> impl Iterator<Item = String> {
        self.peeled(false).flat_map(move |words| {
            let text = words.join(" ");
            let folder = words.first().filter(|_| without_folder).and_then(|program| program.rfind('/'));
            let short = folder.and_then(|end| text.get(end + 1..)).map(str::to_owned);
            std::iter::once(text).chain(short)
        })
    }

    pub fn written(&self) -> String {
        self.words.join(" ")
    }

    /// The text that an allow rule has to match. Most assignments in front are part of it.
    pub fn approvable(&self) -> String {
        let is_safe =
            |word: &String| listed(&table().safe_assignments, word.split('=').next().unwrap_or(word));
        match self.peeled(true).last() {
            Some(words) if self.words.iter().take(self.assignments).all(is_safe) => words.join(" "),
            _ => self.written(),
        }
    }

    /// The program behind all wrappers, and its arguments.
    fn core(&self) -> (&str, &[String]) {
        let words = self.peeled(false).last().and_then(<[String]>::split_first);
        words.map_or(("", &[]), |(program, arguments)| (base_name(program), arguments))
    }

    fn operands(&self) -> Vec<&str> {
        let (program, arguments) = self.core();
        let operands = arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-'));
        operands.skip(usize::from(listed(&table().pattern_first, program))).collect()
    }

    pub fn reads(&self) -> Vec<&str> {
        let ((program, arguments), mut files) = (self.core(), self.operands());
        let subcommand = || format!("{program} {}", arguments.first().map_or("", String::as_str));
        match program {
            "cp" | "mv" => drop(files.pop()),
            // What follows its first test is no file.
            "find" => files.truncate(arguments.iter().take_while(|word| !word.starts_with('-')).count()),
            _ if listed(&table().readers, program) || listed(&table().readers, &subcommand()) => {}
            _ => files.clear(),
        }
        files.extend(self.inputs.iter().map(String::as_str));
        files
    }

    pub fn writes(&self) -> Vec<&str> {
        let ((program, arguments), mut files) = (self.core(), self.operands());
        let in_place = || arguments.iter().any(|word| is_in_place(word));
        match program {
            "cp" => files = files.pop().into_iter().collect(),
            "sed" if in_place() => {}
            _ if listed(&table().writers, program) => {}
            _ => files.clear(),
        }
        files.extend(self.outputs.iter().map(String::as_str));
        files
    }

    pub fn is_read_only(&self) -> bool {
        let text = self.approvable();
        let starts = |known: &String| {
            text.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        let (program, arguments) = self.core();
        let options = table().mutating_options.get(program).map_or(&[][..], Vec::as_slice);
        let mutates = |word: &String| match (program, arguments.first().map(String::as_str)) {
            ("sed", _) => is_in_place(word),
            // With a name it makes, moves or deletes a branch.
            ("git", Some("branch")) => word != "branch" && !word.starts_with('-'),
            _ => listed(options, word.split('=').next().unwrap_or(word)),
        };
        self.words.len() == self.assignments
            || (table().read_only.iter().any(starts) && !arguments.iter().any(mutates))
    }

    /// Whether acceptEdits counts it as an edit.
    pub fn is_edit(&self) -> bool {
        self.approvable().split(' ').next().is_some_and(|program| listed(&table().edits, program))
    }
}

/// `-i`, `-Ei`, `-i.bak` or `--in-place`, to `sed`.
fn is_in_place(word: &str) -> bool {
    let short =
        word.strip_prefix('-').map(|letters| letters.trim_start_matches(['E', 'r', 'n', 's', 'u', 'z']));
    word.starts_with("--in-place") || short.is_some_and(|letters| letters.starts_with('i'))
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}
