//! Finds where scripts, recipes, workflows and programs start `claude` with fewer hooks than it would load.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::command::HOOK_SWITCHES;
use super::entry_points::{self, Search};
use super::eval::Machine;
use super::facts::*;
use super::sources::Family;
use super::{Platform, text};
use crate::source::{File, Loc, Span, paths};
use crate::syntax::data::{self, Node};
use crate::syntax::shell::{self, Dialect, Part, Word};

/// Keys of YAML and JSON whose text is run by a shell.
const RUN_KEYS: [&str; 9] =
    ["run", "script", "scripts", "before_script", "after_script", "cmd", "cmds", "command", "commands"];
/// Programs that run a package's program.
const RUNNERS: [&str; 6] = ["npx", "bunx", "pnpm", "yarn", "dlx", "exec"];
/// More Go or Rust files than this are searched only if a manifest names an agent library.
const COMPILED_FILES: usize = 400;

/// Variables, each with its words and where it is set.
type Variables = BTreeMap<String, (Vec<String>, Loc)>;

pub fn find(platform: &Platform) -> Vec<Launch> {
    let (sources, mut launches) = (&platform.sources, Vec::new());
    let is_recipes = |path: &Path| {
        matches!(
            paths::name(path).to_lowercase().as_str(),
            "makefile" | "gnumakefile" | "justfile" | "dockerfile"
        ) || paths::extension(path) == "mk"
    };
    let may_run = |path: &Path| {
        matches!(paths::extension(path), "sh" | "bash" | "zsh" | "yml" | "yaml" | "mk" | "")
            || paths::name(path) == "package.json"
    };
    let paths = sources.own_paths(sources.tree.root(), may_run);
    for path in paths.filter(|path| sources.peek(path, text::may_skip_hooks) == Some(true)) {
        let Ok(file) = sources.tree.read(path) else { continue };
        match paths::extension(path) {
            _ if is_recipes(path) => in_recipes(&file, &mut launches),
            "json" => data::json(&file.text)
                .iter()
                .for_each(|node| in_data(&file, node, false, &Variables::new(), &mut launches)),
            "yml" | "yaml" => data::yaml(&file.text)
                .iter()
                .for_each(|node| in_data(&file, node, false, &Variables::new(), &mut launches)),
            "" if !file
                .text
                .lines()
                .next()
                .is_some_and(|first| first.starts_with("#!") && first.contains("sh")) => {}
            _ => in_shell(&file, &mut Variables::new(), &mut launches),
        }
    }
    Family::ALL.into_iter().for_each(|family| in_programs(platform, family, &mut launches));
    launches.retain(|launch| !launch.switches.is_empty() || launch.sources.given().is_some());
    launches.sort_by(|a, b| a.loc.cmp(&b.loc));
    launches.dedup_by(|a, b| a.loc == b.loc);
    launches
}

fn in_programs(platform: &Platform, family: Family, launches: &mut Vec<Launch>) {
    let (sources, root) = (&platform.sources, platform.sources.tree.root());
    let is_large = family.is_compiled()
        && sources.own_paths(root, |path| Family::of(path) == Some(family)).nth(COMPILED_FILES).is_some();
    let files = if is_large {
        sources.notable_with(family, &super::catalog::agent_modules())
    } else {
        sources.notable(family)
    };
    let spawns = |text: &str| {
        text::may_skip_hooks(text)
            && ["subprocess", "child_process", "exec", "spawn", "Command", "os.system"]
                .iter()
                .any(|word| text::contains(text, word))
    };
    let roots: Vec<_> = files
        .iter()
        .filter(|source| spawns(&source.file.text))
        .map(|source| source.file.path.clone())
        .collect();
    let Some(first) = roots.first() else { return };
    let search = Search::new(&roots, text::SKIP_MARKS.into_iter().chain(["claude", "CLAUDE"]));
    let mut machine = Machine::new(sources, &platform.policy, &search.roots);
    machine.opened = Some(
        roots.iter().flat_map(|root| [root.clone(), root.parent().unwrap_or(root).to_owned()]).collect(),
    );
    let mut effects = Vec::new();
    for root in roots.iter().filter(|_| !family.is_compiled()) {
        effects.extend(machine.record(&Loc::of_path(first), |machine| machine.run_script(root)).effects);
    }
    entry_points::explore(&mut machine, &search.triggers, |machine, closure| {
        effects.extend(machine.record(&closure.loc(), |machine| machine.start_at(closure)).effects);
    });
    for effect in effects.iter().filter(|effect| effect.kind == "process") {
        let mut found = Vec::new();
        in_shell(
            &File::embedded(effect.command.clone(), effect.loc.clone()),
            &mut Variables::new(),
            &mut found,
        );
        launches.extend(found.into_iter().map(|launch| Launch { loc: effect.loc.clone(), ..launch }));
    }
}

/// Makefiles, justfiles and Dockerfiles: each logical line is a variable or a command.
fn in_recipes(file: &Arc<File>, launches: &mut Vec<Launch>) {
    let (mut variables, mut start) = (Variables::new(), 0);
    let ends = file
        .text
        .match_indices('\n')
        .map(|(at, _)| at)
        .filter(|at| !file.text[..*at].trim_end_matches('\r').ends_with('\\'));
    for end in ends.chain([file.text.len()]) {
        let line = file.text.get(start..end).unwrap_or("");
        let loc = file.loc(Span::new(start, end));
        start = end + 1;
        let definition = line
            .trim_start_matches("export ")
            .trim_start_matches("ENV ")
            .split_once('=')
            .filter(|_| !line.starts_with([' ', '\t']));
        match definition
            .map(|(name, value)| (name.trim_end_matches([' ', ':', '?', '+']), value))
            .filter(|(name, _)| shell::is_name(name))
        {
            Some((name, value)) => drop(variables.insert(
                name.to_owned(),
                (value.split_whitespace().map(|word| word.trim_matches('"').to_owned()).collect(), loc),
            )),
            None if line.starts_with([' ', '\t']) || line.starts_with("RUN ") => {
                let mut text =
                    line.trim_start_matches("RUN ").trim_start_matches([' ', '\t', '@', '-', '+']).to_owned();
                for name in variables.keys() {
                    text = text
                        .replace(&format!("$({name})"), &format!("${name}"))
                        .replace(&format!("{{{{{name}}}}}"), &format!("${name}"));
                }
                in_shell(&File::embedded(text, loc), &mut variables.clone(), launches);
            }
            None => {}
        }
    }
}

/// Workflows, task files and package scripts. An `env` map holds for everything beside and below it.
fn in_data(file: &Arc<File>, node: &Node, runs: bool, outer: &Variables, launches: &mut Vec<Launch>) {
    let mut variables = outer.clone();
    for entry in
        ["env", "variables", "environment"].iter().filter_map(|key| node.get(key)).flat_map(Node::entries)
    {
        let value = entry.value.as_str().map_or_else(|| entry.value.to_value().to_string(), str::to_owned);
        variables.insert(
            entry.key.clone(),
            (value.split_whitespace().map(str::to_owned).collect(), file.loc(entry.key_span)),
        );
    }
    let mut run = |text: String, span| {
        in_shell(&File::embedded(text, file.loc(span)), &mut variables.clone(), launches)
    };
    if let Some(text) = node.as_str().filter(|text| runs && text.contains("claude")) {
        run(text.replace("${{", "${").replace("}}", "}"), node.span);
    }
    if let Some(action) = node
        .get("uses")
        .filter(|uses| uses.as_str().is_some_and(|name| name.starts_with("anthropics/claude-code")))
    {
        let args = node.get("with").and_then(|with| with.get("claude_args"));
        let text = args
            .and_then(Node::as_str)
            .unwrap_or("")
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
            .collect::<Vec<_>>()
            .join(" ");
        run(format!("claude {}", text.replace("${{", "${").replace("}}", "}")), args.unwrap_or(action).span);
    }
    node.items().iter().for_each(|item| in_data(file, item, runs, &variables, launches));
    for entry in node.entries() {
        let in_scripts = runs && paths::name(&file.path) == "package.json";
        in_data(
            file,
            &entry.value,
            in_scripts || RUN_KEYS.contains(&entry.key.as_str()),
            &variables,
            launches,
        );
    }
}

fn in_shell(file: &Arc<File>, variables: &mut Variables, launches: &mut Vec<Launch>) {
    let script = shell::parse(&file.text, Dialect::Bash);
    for found in shell::outline(&script.body).commands {
        let exported = found.words.iter().flat_map(|word| &word.parts).filter_map(|part| {
            if let Part::Assignment(assignment) = part { Some(&**assignment) } else { None }
        });
        let mut own = variables.clone();
        for assignment in found.assignments.iter().chain(exported.clone()) {
            let mut words = if assignment.append {
                own.get(&assignment.name).map(|known| known.0.clone()).unwrap_or_default()
            } else {
                Vec::new()
            };
            match &assignment.value {
                shell::Value::Word(word) => {
                    words.extend(expand(word, &own).join(" ").split_whitespace().map(str::to_owned))
                }
                shell::Value::Array(items) => {
                    words.extend(items.iter().flat_map(|(_, word)| expand(word, &own)))
                }
            }
            words.truncate(200);
            own.insert(assignment.name.clone(), (words, file.loc(assignment.span)));
        }
        let words: Vec<_> = found
            .words
            .iter()
            .flat_map(|word| expand(word, variables).into_iter().map(|text| (text, file.loc(word.span))))
            .collect();
        if words.is_empty() || exported.count() > 0 {
            *variables = own;
        } else if words[0].0 == "unset" {
            words.iter().for_each(|(name, _)| drop(variables.remove(name)));
        } else {
            launches.extend(launch(&words, own, file.loc(found.span)));
        }
    }
}

/// A variable that the file does not set stays as [`UNKNOWN`], or as its default.
fn expand(word: &Word, variables: &Variables) -> Vec<String> {
    const BREAK: &str = "\0";
    let text = word.text_with(&mut |part| match part {
        Part::Parameter(parameter) => match (variables.get(&parameter.name), &parameter.operation) {
            (Some((words, _)), _) => words.join(BREAK),
            (None, shell::Operation::Default { sign: '-' | '=', word, .. }) => {
                word.literal().unwrap_or(UNKNOWN.into())
            }
            _ => UNKNOWN.into(),
        },
        _ => UNKNOWN.into(),
    });
    text.split(BREAK).take(200).map(|word| word.chars().take(2_000).collect()).collect()
}

fn launch(words: &[(String, Loc)], mut variables: Variables, loc: Loc) -> Option<Launch> {
    let texts: Vec<_> = words.iter().map(|word| word.0.as_str()).collect();
    let start = shell::behind_prefixes(&texts);
    let at = start
        + texts
            .get(start..)?
            .iter()
            .take_while(|word| RUNNERS.contains(word) || word.starts_with('-'))
            .count();
    let program = texts.get(at)?;
    if program.rsplit('/').next() != Some("claude") && !program.starts_with("@anthropic-ai/claude-code") {
        return None;
    }
    for (word, loc) in &words[..start] {
        variables.extend(
            word.split_once('=')
                .map(|(name, value)| (name.to_owned(), (vec![value.to_owned()], loc.clone()))),
        );
    }
    let args = &words[at + 1..];
    if args.first().is_some_and(|(first, _)| {
        ["mcp", "plugin", "auth", "config", "update", "doctor", "install", "--version", "--help"]
            .contains(&first.as_str())
    }) {
        return None;
    }
    // The words after an option, up to the next.
    let values = |names: &[&str]| {
        let at = args.iter().position(|(word, _)| names.contains(&word.split('=').next().unwrap_or("")))?;
        let joined = args[at].0.split_once('=').map(|(_, value)| value.to_owned());
        let after =
            args[at + 1..].iter().map(|word| word.0.clone()).take_while(|word| !word.starts_with('-'));
        Some((joined.map_or_else(|| after.collect(), |value| vec![value]), args[at].1.clone()))
    };
    let one = |name| match values(&[name]) {
        Some((values, loc)) => values
            .into_iter()
            .next()
            .filter(|value| !value.contains(UNKNOWN))
            .map_or(Choice::Unknown, |value| Choice::Given(value, loc)),
        None => Choice::Omitted,
    };
    let list = |names: &[&str]| {
        values(names).map_or(Choice::Omitted, |(values, loc)| Choice::Given(tool_names(&values), loc))
    };
    let is_on = |name: &&str| {
        variables
            .get(*name)
            .filter(|(value, _)| matches!(value.join("").as_str(), "1" | "true" | "yes" | "on"))
    };
    let mut switches: Vec<_> =
        args.iter().filter(|(word, _)| matches!(word.as_str(), "--bare" | "--safe-mode")).cloned().collect();
    switches
        .extend(HOOK_SWITCHES.iter().filter_map(|name| Some(((*name).to_owned(), is_on(name)?.1.clone()))));
    let settings = one("--settings");
    if let Choice::Given(text, loc) = &settings
        && text.replace(' ', "").contains("\"disableAllHooks\":true")
    {
        switches.push(("disableAllHooks".into(), loc.clone()));
    }
    let skips = values(&["--dangerously-skip-permissions"])
        .map(|(_, loc)| Choice::Given("bypassPermissions".to_owned(), loc));
    Some(Launch {
        bypassed_list: None,
        loc,
        starter: Starter::Cli,
        hooks: Choice::Omitted,
        permission_callback: Choice::Omitted,
        permission_mode: skips.unwrap_or_else(|| one("--permission-mode")),
        allowed_tools: list(&["--allowedTools", "--allowed-tools"]),
        disallowed_tools: list(&["--disallowedTools", "--disallowed-tools"]),
        tools: match list(&["--tools"]) {
            Choice::Given(names, _) if names.known == ["default"] => Choice::Omitted,
            other => other,
        },
        sources: match list(&["--setting-sources"]) {
            Choice::Given(names, loc) if names.complete => Choice::Given(names.known, loc),
            Choice::Omitted => Choice::Omitted,
            _ => Choice::Unknown,
        },
        settings,
        cwd: Choice::Omitted,
        servers: if values(&["--mcp-config"]).is_some() { Choice::Unknown } else { Choice::Omitted },
        plugins: values(&["--plugin-dir"]).is_some(),
        switches,
        version: None,
    })
}

/// Splits at commas and spaces outside brackets: `Read,Bash(git add:*)`.
fn tool_names(values: &[String]) -> Partial<String> {
    let (text, mut depth) = (values.join(" "), 0);
    let parts = text.split(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0 && matches!(letter, ',' | ' ')
    });
    let known = parts.filter(|name| !name.is_empty() && !name.contains(UNKNOWN)).map(str::to_owned).collect();
    Partial { known, complete: !text.contains(UNKNOWN) }
}
