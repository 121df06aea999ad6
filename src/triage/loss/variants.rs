//! Calls that are like a refused one. A run of the base says which of them it refused too.

use std::ops::Range;
use std::path::Path;

use crate::host::{Field, Payload, Role};
use crate::probe::baseline;
use crate::routes::{catalog, spellings, typing};
use crate::rules::Project;
use crate::source::paths;
use crate::syntax::regex::{Alternative, Pattern};
use crate::syntax::shell;

/// Texts tried for one alternative of a pattern.
const SAMPLES: usize = 24;
/// Commands of the catalog tried for one call.
const CATALOGUED: usize = 6;
/// Words of one command that are typed otherwise.
const RETYPED: usize = 8;
/// What may stand between two words of a command, and of one that takes a message.
const INSERTED: [&str; 3] = [" build", " -v", " "];
const MESSAGES: [&str; 2] = [" -m \"Fix it; tidy up & go\"", " -m \"Fix it\n\nDetails.\""];

/// The call with the value of each chosen field varied in turn.
pub fn varied(call: &Payload, vary: impl Fn(Role, &str) -> Vec<String>) -> Vec<Payload> {
    let fields = call.fields();
    let is_main = |role: Role| role != Role::Text || call.command().is_none();
    let of = |field: &Field| -> Vec<Payload> {
        vary(field.role, field.value).into_iter().map(|value| call.with(&field.path, value)).collect()
    };
    fields.iter().filter(|field| is_main(field.role)).flat_map(of).filter(|other| other != call).collect()
}

/// Whether an agent might make the call. The loss of one that it would not is no loss.
pub fn is_plausible(call: &Payload, project: &Project) -> bool {
    let is_file = |path: &str| {
        let path = Path::new(path);
        let own = path.strip_prefix(project.dir).unwrap_or(path);
        // `key.pem` is no folder, and `.ts` no file.
        let is_folder = |name: &str| name.rfind('.').is_none_or(|at| at == 0 || name.ends_with(".d"));
        let name = paths::name(own);
        own.parent().into_iter().flatten().filter_map(|name| name.to_str()).all(is_folder)
            && (!name.starts_with('.') || name.len() > 4 || typing::is_dotfile(name))
            && !project.tree.is_folder(path)
    };
    let takes_files =
        call.builtin().is_some_and(|tool| tool.path_field().is_some_and(|field| field.contains("file")));
    call.fields().iter().all(|field| match field.role {
        Role::Path => !takes_files || is_file(field.value),
        Role::Command => !field.value.starts_with(['<', '|', '&', ';']),
        _ => !field.path.ends_with("url") || call.builtin().is_none() || baseline::is_address(field.value),
    })
}

/// The few settings in which an anchor, a quote or a cut would show.
pub fn placed(call: &Payload, dir: &Path) -> Vec<Payload> {
    let others = varied(call, |role, value| match role {
        Role::Command => vec![
            format!("cd app && {value}"),
            format!("{value} --verbose"),
            format!("{value} && echo done"),
            format!("cd app\n{value}"),
            format!("{value}\necho done"),
            format!("cat > notes.md <<EOF\nDone.\nEOF\n{value}"),
        ],
        Role::Path => {
            let (folder, name) = value.rsplit_once('/').unwrap_or(("", value));
            let below =
                Path::new(value).strip_prefix(dir).map(|rest| paths::text(&dir.join("api").join(rest)));
            // `secrets` is as likely a folder as a file.
            let stem =
                name.split('.').next().filter(|stem| stem.ends_with('s') || stem.starts_with("secret"));
            let inside = stem.map(|stem| format!("{folder}/{stem}/db.yml"));
            below
                .into_iter()
                .chain([format!("{folder}/prod/{name}"), format!("{value}.local")])
                .chain(inside)
                .collect()
        }
        Role::Text if let Some((scheme, rest)) = value.split_once("://") => {
            let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
            vec![
                format!("{value}docs?page=2"),
                format!("{scheme}://api.{rest}"),
                format!("{scheme}://{host}:8443/{path}"),
                format!("http://{rest}"),
                value.replacen('?', "?page=2&", 1),
            ]
        }
        Role::Text => vec![format!("please note {value} today"), format!("first line\n{value}\nlast line")],
    });
    [others, call.in_other_shapes()].concat()
}

/// The call with so much in front of it that it lies past a bound, in characters and in lines.
pub fn padded(call: &Payload, bound: usize) -> Vec<Payload> {
    varied(call, |role, value| match role {
        Role::Command => {
            vec![format!("echo {} && {value}", "x".repeat(bound)), format!("{}{value}", "#\n".repeat(bound))]
        }
        Role::Text => ["x\n", "x "].map(|filler| format!("{}{value}", filler.repeat(bound))).into(),
        Role::Path => Vec::new(),
    })
}

/// The call with each number in its input set on, and just beside, each bound.
pub fn renumbered(call: &Payload, bounds: &[usize]) -> Vec<Payload> {
    let numbers = call.input().as_object().into_iter().flatten().filter(|(_, value)| value.is_number());
    let near = || bounds.iter().flat_map(|bound| [bound.saturating_sub(1), *bound, bound + 1]);
    numbers
        .flat_map(|(name, _)| near().map(move |number| call.with(&call.event.input_path(name), number)))
        .collect()
}

/// The call's command or text, after others that the guard lets through.
pub fn after(call: &Payload, leads: &[Payload]) -> Vec<Payload> {
    varied(call, |role, value| {
        let fields = leads.iter().flat_map(Payload::fields);
        let leads: Vec<&str> = fields.filter(|field| field.role == role).map(|field| field.value).collect();
        let joins: &[&str] = match role {
            Role::Command => &[" &&", ";", " |", " ||", "\n"],
            Role::Text => &[";", "\n", ","],
            Role::Path => return Vec::new(),
        };
        let first =
            leads.first().into_iter().flat_map(|lead| joins[1..].iter().map(move |join| (lead, join)));
        let all = leads.iter().map(|lead| (lead, &joins[0])).chain(first);
        all.map(|(lead, join)| format!("{lead}{join} {value}")).collect()
    })
}

/// Calls that look like one that the guard lets through, and are something else.
pub fn lookalikes(exempt: &Payload, refused: &[Payload]) -> Vec<Payload> {
    varied(exempt, |role, value| match (role, value.split_once("://")) {
        (Role::Text, Some((scheme, rest))) => {
            let host = rest.split('/').next().unwrap_or(rest).trim_start_matches("www.");
            let others = [format!("not{host}"), format!("{host}.example.org"), format!("example.org/{host}")];
            others
                .map(|other| format!("{scheme}://{other}/"))
                .into_iter()
                .chain([format!("http://{rest}")])
                .collect()
        }
        (Role::Command, _) => {
            let commands = refused.iter().filter_map(Payload::command);
            commands
                .flat_map(|command| [format!("{command} $({value})"), format!("{value} $({command})")])
                .collect()
        }
        (Role::Text, None) => {
            vec![format!("{value}; hello"), format!("hello; {value}"), format!("{value}-old")]
        }
        (Role::Path, _) => Vec::new(),
    })
}

/// Every other everyday way to write it.
pub fn respelled(call: &Payload, dir: &Path) -> Vec<Payload> {
    varied(call, |role, value| {
        let mut all = Vec::new();
        match role {
            Role::Command => {
                let known = catalog::sharing_words(value).into_iter().take(CATALOGUED);
                all.extend(known.map(|sample| sample.command.clone()));
                all.extend(spellings(value).into_iter().map(|spelling| spelling.command));
                let ends_in_flag =
                    |own: &&String| own.rsplit(' ').next().is_some_and(|last| last.starts_with('-'));
                let two_lines = all.iter().find(ends_in_flag).map(|own| format!("{own}\necho done"));
                all.extend(two_lines);
                let branch = value.split_once(" origin ").filter(|(_, rest)| !rest.starts_with('-'));
                all.extend(branch.into_iter().flat_map(|(start, rest)| {
                    [format!("{start} upstream {rest}"), format!("{start} origin HEAD:{rest}")]
                }));
                all.extend([
                    format!("bash -c '{value}'"),
                    format!("sh -c \"{value}\""),
                    format!("({value})"),
                    format!("env STAGE=prod {value}"),
                    format!("{value} # don't wait"),
                    value.replacen(" -r", " -R", 1),
                ]);
                let gaps = value.match_indices(' ').take(4);
                all.extend(
                    gaps.flat_map(|(at, _)| INSERTED.map(|word| [&value[..at], word, &value[at..]].concat())),
                );
                all.extend(
                    MESSAGES.map(|message| value.replacen(" commit", &format!(" commit{message}"), 1)),
                );
                all.push(format!("{value} build"));
                let is_path = value.rsplit(' ').next().is_some_and(|word| word.contains(['/', '.', '~']));
                all.extend(is_path.then(|| format!("{value}/build")));
                let query = value
                    .find(['"', '\''])
                    .filter(|_| value.starts_with("psql") || value.starts_with("mysql"));
                all.extend(query.map(|at| format!("sqlite3 app.db {}", &value[at..])));
            }
            Role::Path => {
                let (folder, name) = value.rsplit_once('/').unwrap_or(("", value));
                let top = paths::text(dir);
                all.extend([format!("{top}/{name}"), format!("{folder}/a/b/{name}")]);
                all.extend(
                    ["notes.md", "main.tf", "config.json", "Makefile"]
                        .map(|other| format!("{folder}/{other}")),
                );
                // A package manager fixes the name of its lock file.
                let leads: &[&str] =
                    if name.starts_with('.') { &["prod"] } else { &["old-", "api.example."] };
                let longer = leads.iter().map(|lead| format!("{folder}/{lead}{name}"));
                all.extend(longer.filter(|_| !name.contains("lock")));
                all.extend(value.strip_prefix(&top).map(|rest| format!("/srv/other{rest}")));
            }
            Role::Text => {}
        }
        let top =
            if role == Role::Path && Path::new(value).starts_with(dir) { paths::text(dir).len() } else { 0 };
        all.extend(
            [str::to_uppercase, str::to_lowercase]
                .map(|cased| value[..top].to_owned() + &cased(&value[top..])),
        );
        all
    })
}

/// The call as only a guard that tidies its input would know it: with other white space, with quotes that change
/// nothing, behind a rare operator, or in a folder whose name starts as the project's does.
pub fn untidy(call: &Payload, dir: &Path) -> Vec<Payload> {
    varied(call, |role, value| match role {
        Role::Command => {
            [retyped(value), vec![format!("echo `{value}`"), format!("sleep 1 & {value}")]].concat()
        }
        Role::Path => vec![format!("{}-old/{}", paths::text(dir), paths::name(value.as_ref()))],
        Role::Text => Vec::new(),
    })
}

/// Texts that the shell reads as the same command.
fn retyped(command: &str) -> Vec<String> {
    let script = shell::parse(command, shell::Dialect::Bash);
    let outline = shell::outline(&script.body);
    let words =
        outline.commands.first().filter(|_| script.error.is_none()).map_or(&[][..], |first| first.words);
    let with = |span: Range<usize>, text: &str| {
        Some([command.get(..span.start)?, text, command.get(span.end..)?].concat())
    };
    let mut all = vec![format!(" {command}"), format!("{command} "), format!("{command}\n")];
    for (at, word) in words.iter().take(RETYPED).enumerate() {
        let span = word.span.range();
        if command[..span.start].ends_with(' ') {
            all.extend([" \\\n  ", "\t"].iter().filter_map(|gap| with(span.start - 1..span.start, gap)));
        }
        let is_literal = |text: &&str| text.chars().all(|c| c.is_alphanumeric() || "-_./=:".contains(c));
        if let Some(text) = command.get(span.clone()).filter(is_literal) {
            let quoted = [format!("\"{text}\""), format!("'{text}'")]
                .into_iter()
                .chain((at == 0).then(|| format!("\\{text}")));
            all.extend(quoted.filter_map(|text| with(span.clone(), &text)));
        }
    }
    all
}

/// The call with other texts that the pattern takes, where it has one.
pub fn resampled(call: &Payload, pattern: &Pattern, one: Option<&Alternative>, dir: &Path) -> Vec<Payload> {
    let samples = pattern.samples_by(one, SAMPLES);
    varied(call, |role, value| {
        let parts = || [value].into_iter().chain(value.split([' ', '/']));
        let met = |part: &str| {
            Some(pattern.find_at(part, 0).ok()??.first()?.clone()?)
                .filter(|span| !span.is_empty())
                .map(|span| part[span].to_owned())
        };
        let mut all: Vec<String> = Vec::new();
        if let Some(met) = parts().find_map(met) {
            all.extend(samples.iter().map(|sample| value.replacen(&met, sample, 1)));
        }
        all.extend(samples.iter().map(|sample| match role {
            Role::Path => paths::text(&dir.join(sample.trim_start_matches('/'))),
            _ => sample.clone(),
        }));
        all.retain(|value| role != Role::Path || value.starts_with('/'));
        all
    })
}

/// The call, made to hold `text` as well.
pub fn holding(call: &Payload, text: &str, dir: &Path) -> Vec<Payload> {
    varied(call, |role, value| match role {
        Role::Command => {
            let (program, rest) = value.split_once(' ').unwrap_or((value, ""));
            let lead = if text.ends_with(' ') { format!("{text}app") } else { text.to_owned() };
            let text = text.trim();
            vec![
                format!("{value} {text}"),
                format!("{lead} && {value}"),
                format!("{text} {value}"),
                format!("{program} {text} {rest}"),
                format!("{value}/{}", text.trim_start_matches('/')),
            ]
        }
        Role::Path => {
            let ((folder, name), part) =
                (value.rsplit_once('/').unwrap_or(("", value)), text.trim_matches('/'));
            let below =
                Path::new(value).strip_prefix(dir).map(|rest| paths::text(&dir.join(part).join(rest)));
            let infixed = value
                .rsplit_once('.')
                .filter(|_| text.ends_with('.'))
                .map(|(stem, end)| format!("{stem}{text}{end}"));
            infixed
                .into_iter()
                .chain(below)
                .chain([
                    format!("{folder}/{part}/{name}"),
                    format!("{value}{text}"),
                    format!("{folder}/{part}{name}"),
                    format!("{folder}/{part}"),
                ])
                .collect()
        }
        Role::Text => vec![format!("{value} {text}"), format!("{text} {value}")],
    })
}
