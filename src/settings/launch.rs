//! A launch in code as settings: the layers that it loads, and what its options add.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Handler, Hook, Layer, McpServer, Options, Origin, Settings, Transport};
use crate::host::{self, Matcher, Ruling};
use crate::platform::{Choice, HookGroup, Launch, Platform};
use crate::source::{File, Tree, paths};

impl Launch {
    /// The project whose code it is: the nearest folder with settings, or else the root.
    pub fn home(&self, tree: &Tree) -> PathBuf {
        let has_settings = |folder: &&Path| {
            ["settings.json", "settings.local.json"]
                .iter()
                .any(|name| tree.is_file(&folder.join(".claude").join(name)))
        };
        let mut folders =
            self.loc.path().ancestors().skip(1).take_while(|folder| folder.starts_with(tree.root()));
        folders.find(has_settings).unwrap_or(tree.root()).to_owned()
    }

    /// Whether it turns off this hook of a settings file or plugin.
    fn switches_off(&self, hook: &Hook) -> bool {
        let is_bare = |switch: &str| matches!(switch, "--bare" | "CLAUDE_CODE_SIMPLE");
        let forced = hook.origin.plugin.as_ref().is_some_and(|plugin| plugin.forced);
        !forced
            && self.switches.iter().any(|(switch, _)| is_bare(switch) || hook.origin.layer != Layer::Managed)
    }
}

impl Settings {
    /// Where an option is not known, its default stands in.
    pub fn of_launch(tree: &Tree, launch: &Launch, options: &Options, platform: &Platform) -> Self {
        let home = launch.home(tree);
        let dir =
            launch.cwd.given().filter(|dir| **dir != tree.root() && tree.is_folder(dir)).unwrap_or(&home);
        let mut options = options.clone();
        let is_left_out = |layer: &Layer| {
            launch.sources.given().is_some_and(|sources| !sources.iter().any(|source| source == layer.name()))
        };
        options.without =
            [Layer::User, Layer::Project, Layer::Local].into_iter().filter(is_left_out).collect();
        match &launch.settings {
            Choice::Given(text, loc) if text.trim_start().starts_with('{') => {
                options.settings_text = Some(File::embedded(text.clone(), loc.clone()))
            }
            Choice::Given(path, _) => {
                options.settings = Some(paths::join(&home, path)).filter(|path| tree.is_file(path))
            }
            _ => {}
        }
        let mut settings = Self::load(tree, dir, &options);
        // The project that owns these files reports what is wrong with them.
        settings.defects.clear();
        for hook in std::mem::take(&mut settings.hooks).into_iter().filter(|hook| !launch.switches_off(hook))
        {
            settings.add_hook(hook);
        }
        launch
            .hooks
            .given()
            .iter()
            .flat_map(|groups| &groups.known)
            .for_each(|group| settings.add_group(group));
        settings.add_permissions(launch);
        for attached in launch.servers.given().iter().flat_map(|servers| &servers.known) {
            let transport =
                Transport::Code(attached.server.as_ref().and_then(|serves| platform.server_of(serves)));
            settings.servers.retain(|server| server.name != attached.key);
            settings.servers.push(McpServer {
                name: attached.key.clone(),
                loc: attached.loc.clone(),
                origin: Origin::of(Layer::Code),
                transport,
            });
        }
        settings
    }

    fn add_group(&mut self, group: &HookGroup) {
        let Some(event) = host::event(&group.event) else { return };
        for callback in &group.callbacks {
            let handler = Handler::Callback {
                name: callback.name.clone(),
                function: callback.function.clone(),
                permission: false,
            };
            let hook = Hook::new(event, handler, Origin::of(Layer::Code), callback.loc.clone());
            self.add_hook(Hook {
                matcher: Arc::new(Matcher::new(group.matcher.given().map_or("", String::as_str), event)),
                matcher_loc: group.matcher.loc().cloned(),
                timeout: group.timeout.unwrap_or(hook.timeout),
                fail_closed: group.blocks_on_failure,
                event_loc: group.event_loc.clone(),
                ..hook
            });
        }
    }

    fn add_permissions(&mut self, launch: &Launch) {
        for (ruling, option) in
            [(Ruling::Allow, &launch.allowed_tools), (Ruling::Deny, &launch.disallowed_tools)]
        {
            if let Choice::Given(rules, loc) = option {
                rules.known.iter().for_each(|rule| self.add_rule(ruling, rule, loc.clone()));
            }
        }
        if let Choice::Given(kept, loc) = &launch.tools
            && kept.complete
        {
            let removed = host::tools()
                .iter()
                .filter(|tool| !tool.names().any(|name| kept.known.iter().any(|kept| kept == name)));
            removed.for_each(|tool| self.add_rule(Ruling::Deny, &tool.name, loc.clone()));
        }
        if let Choice::Given(mode, loc) = &launch.permission_mode {
            self.mode = Some((mode.clone(), loc.clone()));
        }
    }
}
