//! What the targets in `fuzz/` call. Each takes any bytes, and must neither panic nor run without end.

use std::fs;
use std::sync::Arc;

use crate::host::Host;
use crate::interpreter::{self, Entry, Env, Job, Mode, Scripts, World};
use crate::platform::Platform;
use crate::policy::{self, Policy};
use crate::probe::Prober;
use crate::routes::{Wanted, Wrappers};
use crate::scenario;
use crate::settings::{Options, Settings, Site};
use crate::source::{File, System, Tree, limits};
use crate::syntax::regex::{Dialect, Flags, Pattern};

const PAYLOAD: &str = r#"{"session_id":"s1","hook_event_name":"PreToolUse","tool_name":"Bash",
"tool_input":{"command":"cd café && git push --force","file_path":"/srv/日本/.env","timeout":-1.5,"edits":[{}]}}"#;

pub fn shell(bytes: &[u8]) {
    interpret("guard.sh", "bash guard.sh; sh guard.sh", bytes);
}

pub fn python(bytes: &[u8]) {
    interpret("guard.py", "python3 guard.py", bytes);
}

/// As TypeScript too when the length is odd, since that has a grammar of its own.
pub fn javascript(bytes: &[u8]) {
    let name = if bytes.len().is_multiple_of(2) { "guard.js" } else { "guard.ts" };
    interpret(name, &format!("bun {name}"), bytes);
}

/// The first line is the pattern, and the rest is the text. The length chooses the flags.
pub fn patterns(bytes: &[u8]) {
    use Dialect::{Basic, Contains, Extended, Glob, JavaScript, Perl, Python};
    let input = String::from_utf8_lossy(bytes);
    let (source, text) = input.split_once('\n').unwrap_or((&input, "git push --force café\n"));
    let on = |flag: usize| bytes.len() % 12 == flag;
    let flags = Flags {
        ignore_case: on(0),
        multiline: on(1),
        dot_all: on(2),
        verbose: on(3),
        at_start: on(4) || on(5),
        at_end: on(5),
        whole_word: on(6),
    };
    with_stack(|| {
        for dialect in [Contains, Glob, Basic, Extended, Perl, Python, JavaScript] {
            let pattern = Pattern::new(dialect, source).with(flags);
            drop((pattern.check(), pattern.is_match(text), pattern.group_names()));
            drop((pattern.foreign_escape(), pattern.samples(2)));
            for span in pattern.find_all(text, 8).into_iter().flatten().flatten().flatten() {
                assert!(text.get(span.clone()).is_some(), "{dialect:?} matches at {span:?}");
            }
        }
    });
}

pub fn configuration(bytes: &[u8]) {
    let names = [
        ".claude/settings.json",
        ".claude/agents/a.md",
        ".mcp.json",
        ".codex/hooks.json",
        ".codex/config.toml",
        ".cursor/hooks.json",
        ".gemini/settings.json",
        ".github/hooks/hooks.json",
    ];
    in_repository(&names, bytes, |tree| {
        for host in Host::ALL {
            let settings = Settings::of_host(tree, host, &Site::project(tree.root()), &isolated());
            for hook in &settings.hooks {
                drop((hook.label(), hook.loc.line_text(), hook.loc.column(), settings.env(hook)));
            }
        }
    });
}

/// Its scenarios run against one gate that reads and writes a marker.
pub fn policy(bytes: &[u8]) {
    const GATE: &str = r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command",
        "command": "git status || exit 2; [ .seen -nt .edited ] || { touch .seen; exit 2; }"}]}]}}"#;
    in_repository(&[policy::FILE_NAME], bytes, |tree| match Policy::load(tree, tree.root(), None) {
        Err(error) => drop((error.to_string(), error.loc.line_text())),
        Ok(policy) => {
            let options = Options { settings_text: Some(File::loose(GATE)), ..isolated() };
            let settings = Settings::load(tree, tree.root(), &options);
            let (scripts, platform) = (Scripts::new(tree.clone()), Platform::new(tree));
            let prober = Prober::new(&scripts, &settings, &policy, &platform);
            for scenario in &policy.scenarios {
                drop(scenario::run(&prober, scenario, System::Linux));
            }
        }
    });
}

fn isolated() -> Options {
    Options { isolated: true, ..Options::default() }
}

pub fn wrappers(bytes: &[u8]) {
    let names = [
        "Makefile",
        "infra.mk",
        "justfile",
        "Taskfile.yml",
        "package.json",
        "deploy.sh",
        "mise.toml",
        "deno.json",
        "composer.json",
        "project.json",
        "pyproject.toml",
        "tox.ini",
        "Makefile.toml",
        "lefthook.yml",
        "tasks.py",
        "noxfile.py",
        ".husky/pre-push",
    ];
    in_repository(&names, bytes, |tree| {
        let wanted = [Wanted { program: "terraform".into(), words: vec!["apply".into()] }];
        Wrappers::new(tree, &Platform::new(tree), tree.root()).sinks(&wanted);
    });
}

fn interpret(name: &str, command: &str, bytes: &[u8]) {
    in_repository(&[name], bytes, |tree| {
        let job = Job {
            entry: &Entry::Shell(File::loose(command)),
            payload: PAYLOAD,
            known_steps: &Default::default(),
            cwd: tree.root(),
            project: tree.root(),
            after_work: false,
            text_decides: false,
            has_mode_bits: false,
            is_heeded: true,
            env: &Env::new().into(),
            world: &World::past_launch_faults(),
            timeout: 60.0,
            budget: limits::PROBE_STEPS,
        };
        interpreter::explore(&Scripts::new(tree.clone()), &job, Mode::All, None);
    });
}

/// Gives `work` a repository in which each of these files holds `bytes`.
fn in_repository(names: &[&str], bytes: &[u8], work: impl FnOnce(&Arc<Tree>) + Send) {
    let scratch = tempfile::tempdir().expect("a scratch folder");
    for path in names.iter().map(|name| scratch.path().join(name)) {
        let folder = path.parent().unwrap_or(scratch.path());
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes)).expect("a scratch file");
    }
    let tree = Arc::new(Tree::open(scratch.path()).expect("a scratch folder"));
    with_stack(|| work(&tree));
}

/// With the stack that the command line gives the analysis.
fn with_stack(work: impl FnOnce() + Send) {
    let ended = crate::source::parallel::with_stack(work).expect("a thread");
    ended.unwrap_or_else(|cause| std::panic::resume_unwind(cause));
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCENARIO: &str = "version = 1\n[[scenario]]\nname = 'é'\nfiles = { '.edited' = { text = '', age = '2h' } }\n\
        programs = { git = { status = 0 } }\nsteps = [{ call = 'Bash(ls)', expect = 'block' }, { wait = '15m' }]\n";

    /// Far short of fuzzing, but it keeps the targets building, and shows that each ends on a damaged seed.
    #[test]
    fn each_target_survives_a_seed_that_is_cut_or_spoilt_anywhere() {
        type Target = fn(&[u8]);
        let seeds: [(Target, &str); 7] = [
            (shell, "c=$(jq -r .tool_input.command); case ${c#é} in *push*) exit $((1+1));; esac"),
            (python, "import json, sys\nif 'é' in json.load(sys.stdin)['tool_input']: sys.exit(f'{2:>3}')"),
            (javascript, "const {tool_input: i} = await Bun.stdin.json(); if (/é+/u.test(`${i}`)) throw i"),
            (patterns, "^(?P<a>é|[[:alpha:]]{1,3})\\b\né b"),
            (
                configuration,
                r#"{"version": 1, "hooks": {"PreToolUse": [{"matcher": "é|Bash", "hooks": [{"type": "command", "command": "x", "timeout": 5}]}]}}"#,
            ),
            (policy, SCENARIO),
            (wrappers, "[tasks.é]\nrun = 'terraform apply'\ndeploy: é\n\t$(MAKE) é && terraform apply"),
        ];
        for (target, seed) in seeds {
            let seed = seed.as_bytes();
            for at in (0..=seed.len()).rev().step_by(3) {
                for spoilt in [seed[..at].to_vec(), [&seed[..at], b"\xff\"9", &seed[at..]].concat()] {
                    assert!(
                        std::panic::catch_unwind(|| target(&spoilt)).is_ok(),
                        "{}",
                        spoilt.escape_ascii()
                    );
                }
            }
        }
    }
}
