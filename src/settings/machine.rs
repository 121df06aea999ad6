//! The user's and the managed layer: this machine's, or exports that stand for them.

use std::path::{Path, PathBuf};

use super::load::Loader;
use super::{Handler, Layer, Options, Origin};
use crate::source::{machine, paths};
use crate::syntax::shell::{self, Dialect};

/// The folders of a user's or managed layer that hold scripts. The rest, with its credentials and
/// transcripts, stays closed to whatever a scanned hook tries to read.
const SCRIPT_FOLDERS: [&str; 6] = ["hooks", "scripts", "bin", "lib", "skills", "agents"];
const SCRIPT_EXTENSIONS: [&str; 7] = ["sh", "bash", "py", "js", "mjs", "cjs", "ts"];
const MANAGED_ON_LINUX: &str = "/etc/claude-code";
const MANAGED_ON_MACOS: &str = "/Library/Application Support/ClaudeCode";

impl Options {
    /// What `~` means to a hook.
    pub(super) fn home_folder(&self) -> PathBuf {
        let user = self
            .user
            .as_deref()
            .and_then(|user| user.ancestors().take(2).find(|path| path.ends_with(".claude")));
        let named = self.home.clone().or_else(|| Some(user?.parent()?.to_owned()));
        named.or_else(machine::home).unwrap_or_else(|| "/home/user".into())
    }

    /// A folder of the user's home that may be read. `variable` moves it on this machine.
    pub(super) fn in_home(&self, name: &str, variable: &str) -> Option<PathBuf> {
        let own = || machine::var(variable).map(PathBuf::from).or_else(|| Some(machine::home()?.join(name)));
        self.home.as_ref().map(|home| home.join(name)).or_else(|| (!self.isolated).then(own).flatten())
    }

    /// A folder of `/etc` that may be read, or what stands for it on this machine's system.
    pub(super) fn in_etc(&self, linux: &str, macos: &str, windows: &str) -> Option<PathBuf> {
        let own = match std::env::consts::OS {
            "macos" => macos,
            "windows" => windows,
            _ => linux,
        };
        let named = self.etc.as_ref().map(|etc| etc.join(linux.trim_start_matches("/etc/")));
        named.or_else(|| (!self.isolated).then(|| own.into()))
    }
}

impl Loader<'_> {
    /// Lets the scripts in a layer's folder be read, under its own name and under each of the `places` that it stands for.
    pub(super) fn open_layer(&self, folder: &Path, places: &[&Path]) {
        SCRIPT_FOLDERS.iter().for_each(|name| self.open_scripts(&folder.join(name)));
        places.iter().filter(|place| **place != folder).for_each(|place| self.tree.mount(place, folder));
    }

    pub(super) fn user(&mut self) {
        let path = self.options.user.clone().or_else(|| self.options.in_home(".claude", "CLAUDE_CONFIG_DIR"));
        let Some(path) = path else { return };
        if !self.at(&path).is_folder(&path) {
            return self.layer_file(Layer::User, &path, path.parent().unwrap_or(&path));
        }
        let place = self.options.user.as_ref().map(|_| self.settings.home.join(".claude"));
        self.open_layer(&path, place.as_deref().as_slice());
        self.layer_file(Layer::User, &path.join("settings.json"), &path);
        let local = (path != self.settings.dir.join(".claude")).then_some("settings.local.json");
        for stray in ["hooks.json", "hooks/hooks.json"].into_iter().chain(local) {
            self.unloaded(&path.join(stray), &Origin::of(Layer::User), &path.join("settings.json"));
        }
        self.user_folder = Some(path);
    }

    pub(super) fn managed(&mut self) {
        let usual =
            || self.options.in_etc(MANAGED_ON_LINUX, MANAGED_ON_MACOS, r"C:\Program Files\ClaudeCode");
        let Some(path) = self.options.managed.clone().or_else(usual) else { return };
        let dir = self.settings.dir.clone();
        if !self.at(&path).is_folder(&path) {
            return self.layer_file(Layer::Managed, &path, &dir);
        }
        let is_export = self.options.managed.is_some() || self.options.etc.is_some();
        let places = [MANAGED_ON_LINUX, MANAGED_ON_MACOS].map(Path::new);
        self.open_layer(&path, if is_export { &places } else { &[] });
        self.layer_file(Layer::Managed, &path.join("managed-settings.json"), &dir);
        let folder = path.join("managed-settings.d");
        for file in self.at(&folder).list(&folder, 1) {
            if paths::extension(&file) == "json" && !paths::name(&file).starts_with('.') {
                self.layer_file(Layer::Managed, &file, &dir);
            } else if matches!(paths::extension(&file), "json" | "jsonc" | "conf" | "txt" | "") {
                self.unloaded(&file, &Origin::of(Layer::Managed), &path.join("managed-settings.json"));
            }
        }
        self.managed_folder = Some(path);
    }

    /// Opens the scripts that hooks name: in a folder that the user gave, and for the machine's own layers anywhere.
    pub(super) fn open_named_scripts(&self) {
        let Options { home, etc, user, managed, isolated, .. } = self.options;
        etc.iter().for_each(|etc| self.tree.mount(Path::new("/etc"), etc));
        let given: Vec<&PathBuf> = [home, etc, user, managed].into_iter().flatten().collect();
        for hook in &self.settings.hooks {
            let trusted = !self.is_scanned(hook.loc.path());
            if !trusted && given.is_empty() {
                continue;
            }
            for path in self.paths_in(&hook.handler) {
                let path = self.tree.mounted(&path).unwrap_or(path);
                let beside = hook.loc.path().parent().is_some_and(|folder| path.starts_with(folder));
                let allowed =
                    given.iter().any(|folder| path.starts_with(folder)) || (trusted && (beside || !isolated));
                let has_shebang = || self.at(&path).read(&path).is_ok_and(|file| file.text.starts_with("#!"));
                let extension = paths::extension(&path);
                if allowed
                    && (SCRIPT_EXTENSIONS.contains(&extension)
                        || (extension.is_empty() && !given.is_empty() && has_shebang()))
                {
                    self.open_scripts(&path);
                }
            }
        }
    }

    /// The absolute paths among a handler's words.
    fn paths_in(&self, handler: &Handler) -> Vec<PathBuf> {
        let home = paths::text(&self.settings.home);
        let words: Vec<String> = match handler {
            Handler::Exec(argv) => argv.clone(),
            Handler::Command(line) => {
                let text = line.text.replace("${HOME}", &home).replace("$HOME", &home);
                let script = shell::parse(&text, Dialect::Dash);
                shell::outline(&script.body).commands.iter().flat_map(|found| found.argv(&text)).collect()
            }
            _ => Vec::new(),
        };
        let path = |word: &String| {
            word.strip_prefix("~/").map_or_else(|| word.into(), |rest| self.settings.home.join(rest))
        };
        words.iter().map(path).filter(|path| path.is_absolute()).map(|path| paths::clean(&path)).collect()
    }
}
