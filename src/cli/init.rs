//! `hookproof init`

use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use super::options::Layers;
use super::{Error, Status, output};
use crate::decide::call_text;
use crate::interpreter::World;
use crate::policy::{FILE_NAME, VERSION};
use crate::probe::cover::{self, Unguarded};
use crate::probe::{MARKER, Prober, Profile};
use crate::report::terminal::{count, plain};
use crate::routes::catalog;
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::paths;

/// Calls in one list of an invariant.
const CALLS: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The folder in which the agent starts
    #[arg(value_name = "DIR", default_value = ".")]
    dir: PathBuf,
    /// Print the draft, and write no file
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    layers: Layers,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let opened = args.layers.open(&args.dir)?;
    let repository = opened.repository();
    let unit = repository.root();
    let project = Project::new(&repository, &unit);
    let mut guarded: Vec<String> =
        project.tool_guards().filter_map(|(hook, profile)| invariant(&project, hook, &profile)).collect();
    guarded.dedup();
    let unguarded: Vec<String> =
        cover::unguarded(&project).iter().filter_map(|one| suggestion(&project, one)).collect();
    let head = format!(
        "# What must hold in this repository. `hookproof check` tries each claim.\nversion = {VERSION}\n"
    );
    let draft = [&[head][..], &guarded, &unguarded].concat().join("\n");
    if args.print {
        output::print(&draft)?;
        return Ok(Status::Passed);
    }
    let path = args.dir.join(FILE_NAME);
    let written = OpenOptions::new()
        .write(true)
        .create_new(true)
        .open(&path)
        .and_then(|mut file| file.write_all(draft.as_bytes()));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => format!("{} exists; `--print` shows a fresh draft", path.display()),
        _ => format!("{}: {error}", path.display()),
    })?;
    let (held, offered) = (count(guarded.len(), "invariant"), count(unguarded.len(), "unguarded command"));
    output::print(&format!(
        "Wrote {} with {held}, and {offered} commented out.\nRead it, then run `hookproof check`.\n",
        path.display()
    ))?;
    Ok(Status::Passed)
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// A claim of what one guard refuses today.
fn invariant(prober: &Prober, hook: &Hook, profile: &Profile) -> Option<String> {
    let (mut refused, mut gated, mut kinds) = (Vec::new(), Vec::new(), Vec::new());
    let commands = prober.refused_commands(hook, profile);
    let commands = commands.iter().filter(|(_, line)| line.program().starts_with(char::is_lowercase));
    let commands =
        commands.map(|(witness, line)| (*witness, catalog::classify(line).map(|sample| &sample.kind)));
    let files = profile
        .witnesses
        .iter()
        .filter(|witness| witness.payload.command().is_none())
        .map(|witness| (witness, None));
    for (witness, kind) in commands.chain(files) {
        let text = call_text(witness.payload.value());
        // The call must mean the same when it is read back, with no content and no made-up file.
        let Ok(payload) = crate::decide::parse_call(&text, hook.event, prober.dir) else { continue };
        let list = match prober.status(&payload, &World::default(), None) {
            cover::Status::Refused => &mut refused,
            cover::Status::Gated => &mut gated,
            _ => continue,
        };
        let text = quoted(&text.replace(&format!("{MARKER}Target"), "example"));
        if list.len() < CALLS
            && !list.contains(&text)
            && !text.contains(&paths::text(prober.dir))
            && (kind.is_none() || !kinds.contains(&kind))
        {
            kinds.push(kind);
            list.push(text);
        }
    }
    let script = prober.scripts_of(hook).first().map(|path| paths::name(path).to_owned());
    let name = script.unwrap_or_else(|| format!("the hook on line {}", hook.loc.line()));
    let list = |(key, calls): (&str, Vec<String>)| match calls.as_slice() {
        [] => String::new(),
        [only] => format!("{key} = [{only}]\n"),
        _ => format!("{key} = [\n  {},\n]\n", calls.join(",\n  ")),
    };
    let lists = [("refused", refused), ("gated", gated)].map(list).concat();
    (!lists.is_empty())
        .then(|| format!("[[invariant]]\nname = {}\n{lists}", quoted(&format!("what {name} guards"))))
}

/// A commented-out claim for a destructive command that the repository uses.
fn suggestion(prober: &Prober, Unguarded { sample, used_by, .. }: &Unguarded) -> Option<String> {
    let (wrapper, loc) = used_by.first()?;
    let place = format!(
        "`{wrapper}` runs this ({}:{}), and nothing guards it.",
        paths::relative(loc.path(), prober.dir),
        loc.line()
    );
    let (name, call) = (quoted(&format!("no {}", sample.kind)), quoted(&format!("Bash({})", sample.command)));
    Some(format!(
        "# {}\n# [[invariant]]\n# name = {name}\n# refused = [{call}]\n",
        plain(&place).replace('\n', " ")
    ))
}
