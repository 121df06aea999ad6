//! The scratch copy of a project, and how each hook is started in it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::faults::Rigged;
use super::{Exit, Launch, scratch, system};
use crate::host::Payload;
use crate::interpreter::World;
use crate::probe::Prober;
use crate::replay::recording::folder;
use crate::settings::{Handler, Hook};
use crate::source::paths;

/// The analysis gives these sample values. A real hook keeps ours, unless the settings set them.
const LOGIN: [&str; 3] = ["HOME", "PATH", "USER"];

pub struct Stage {
    runner: system::Runner,
    scratch: tempfile::TempDir,
    /// The project, and its copy.
    from: String,
    to: String,
    /// By hook id. `None` for one that is not started.
    parts: Vec<Option<Part>>,
    pub left_out: Vec<String>,
}

struct Part {
    argv: Vec<String>,
    env: Vec<(String, OsString)>,
    rigged: Rigged,
}

/// What starts the hook, if it is a command that the host starts and waits for.
pub fn argv(prober: &Prober, hook: &Hook) -> Option<Vec<String>> {
    match &hook.handler {
        _ if hook.background || prober.settings.refusal_to_start(hook).is_some() => None,
        Handler::Command(line) => Some(vec!["/bin/sh".into(), "-c".into(), line.text.clone()]),
        Handler::Exec(argv) => Some(argv.clone()),
        _ => None,
    }
}

impl Stage {
    /// Only the `hooks` given can ever be started.
    pub fn new(prober: &Prober, hooks: &[&Hook], world: &World) -> io::Result<Self> {
        let scratch = tempfile::Builder::new().prefix("hookproof-").tempdir()?;
        let root = fs::canonicalize(scratch.path())?;
        let runner = system::Runner::new(&root)?;
        let copy = root.join("project").join(prober.dir.file_name().unwrap_or("root".as_ref()));
        let left_out = scratch::copy(prober.dir, &copy, &root)?;
        fs::write(root.join("transcript.jsonl"), "")?;
        let parts = prober.settings.hooks.iter().map(|_| None).collect();
        let mut stage =
            Self { runner, scratch, from: paths::text(prober.dir), to: paths::text(&copy), parts, left_out };
        for hook in hooks {
            let Some(argv) = argv(prober, hook) else { continue };
            let mut env = stage.env(prober, hook);
            let stated = env.iter().find(|(name, _)| name == "PATH").map(|(_, path)| path.clone());
            let healthy =
                stated.or_else(|| std::env::var_os("PATH")).unwrap_or_else(|| "/usr/bin:/bin".into());
            let rigged = Rigged::new(world, &healthy, &root.join(format!("hook-{}", hook.id)))?;
            env.push(("PATH".into(), rigged.path.clone()));
            let argv = argv.iter().map(|word| stage.moved(word)).collect();
            stage.parts[hook.id] = Some(Part { argv, env, rigged });
        }
        Ok(stage)
    }

    fn moved(&self, text: &str) -> String {
        folder::moved(text, &self.from, &self.to)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn env(&self, prober: &Prober, hook: &Hook) -> Vec<(String, OsString)> {
        let stated = |name: &str| prober.settings.values("env").any(|(_, env)| env.node.get(name).is_some());
        let variables = prober
            .runner
            .env(hook)
            .iter()
            .filter(|(name, _)| !LOGIN.contains(&name.as_str()) || stated(name));
        let real = |(name, value): (&String, &String)| match name.as_str() {
            "CLAUDE_PID" => (name.clone(), std::process::id().to_string().into()),
            "CLAUDE_ENV_FILE" | "CLAUDE_PLUGIN_DATA" => (name.clone(), self.file(name).into()),
            _ => (name.clone(), self.moved(value).into()),
        };
        variables.map(real).collect()
    }

    /// Starts the hook on a payload that names the project, and says whether it met an injected fault.
    /// `None` when it is not one to start.
    pub fn start(&self, hook: &Hook, payload: &Payload) -> io::Result<Option<(Exit, bool)>> {
        let Some(part) = &self.parts[hook.id] else { return Ok(None) };
        let mut value = payload.value().clone();
        folder::move_all(&mut value, &self.from, &self.to);
        value["transcript_path"] = paths::text(&self.file("transcript.jsonl")).into();
        // The agent may have made its directory since the project was as it is now.
        let cwd = paths::clean(Path::new(value["cwd"].as_str().unwrap_or("")));
        let cwd = Some(cwd).filter(|cwd| cwd.starts_with(&self.to) && fs::create_dir_all(cwd).is_ok());
        let exit = self.runner.run(&Launch {
            argv: part.argv.clone(),
            cwd: cwd.unwrap_or_else(|| self.to.clone().into()),
            env: part.env.clone(),
            stdin: format!("{value}\n"),
            timeout: Duration::try_from_secs_f64(hook.timeout).unwrap_or(Duration::MAX),
        })?;
        Ok(Some((exit, part.rigged.reached())))
    }

    /// A rewritten input names the copy, and the next wave's payload has to name the project.
    pub fn moved_back(&self, text: &str) -> String {
        folder::moved(text, &self.to, &self.from)
    }
}
