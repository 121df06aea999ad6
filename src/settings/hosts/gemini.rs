//! Gemini CLI: settings files with comments, and extensions. It fills in variables as it loads them.

use super::*;

/// What a login sets, and so the host's own process has.
const LOGIN_VARIABLES: [&str; 3] = ["HOME", "PATH", "USER"];

pub(super) fn load(loader: &mut Loader) {
    let system = loader.options.in_etc(
        "/etc/gemini-cli",
        "/Library/Application Support/GeminiCli",
        r"C:\ProgramData\gemini-cli",
    );
    let system = loader.layer_folder(system);
    let user = loader.layer_folder(loader.options.in_home(".gemini", ""));
    let files = [
        (Layer::Managed, system.as_ref().map(|folder| folder.join("system-defaults.json"))),
        (Layer::User, user.as_ref().map(|folder| folder.join("settings.json"))),
        (Layer::Project, Some(loader.settings.dir.join(".gemini/settings.json"))),
        (Layer::Managed, system.as_ref().map(|folder| folder.join("settings.json"))),
    ];
    for (layer, path) in files.into_iter().filter_map(|(layer, path)| Some((layer, path?))) {
        loader.with_file(&path, &loader.origin(layer), settings_file);
        let hooks = loader.settings.values("hooks").next().filter(|(_, hooks)| hooks.file.path == path);
        if let Some((_, hooks)) = hooks.filter(|(_, hooks)| hooks.node.is_null()) {
            loader.switch_off("hooks", (layer, hooks.loc()), |_| true);
        }
    }
    let local = loader.settings.dir.join(".gemini/settings.local.json");
    loader.unloaded(&local, &loader.origin(Layer::Local), &local.with_file_name("settings.json"));
    for folder in user
        .map(|user| user.join("extensions"))
        .iter()
        .flat_map(|folder| loader.at(folder).list(folder, 1))
        .collect::<Vec<_>>()
    {
        loader.other_plugin(&folder);
    }
    loader.named_plugins();
    loader.servers_under("mcpServers");
    switches(loader);
    fill_in_variables(&mut loader.settings);
    order(&mut loader.settings.hooks);
}

fn switches(loader: &mut Loader) {
    let enabled = loader.settings.values("hooksConfig.enabled").next();
    if let Some((layer, value)) = enabled.filter(|(_, value)| value.node.as_bool() == Some(false)) {
        loader.switch_off("hooksConfig.enabled", (layer, value.loc()), |_| true);
    }
    for (layer, list) in loader.settings.values("hooksConfig.disabled").collect::<Vec<_>>() {
        let is_listed = |hook: &Hook| {
            let name = hook.fields.node.text("name").map_or_else(|| hook.label(), str::to_owned);
            list.node.items().iter().any(|item| item.as_str() == Some(&name))
        };
        loader.switch_off("hooksConfig.disabled", (layer, list.loc()), is_listed);
    }
    // One matcher that is no string makes every hook of its event fail.
    let is_broken = |hook: &&Hook| hook.group.node.get("matcher").is_some_and(Node::is_list);
    while let Some(broken) = loader.settings.hooks.iter().find(is_broken).cloned() {
        let (lost, kept): (Vec<Hook>, Vec<Hook>) = std::mem::take(&mut loader.settings.hooks)
            .into_iter()
            .partition(|hook| hook.event == broken.event);
        kept.into_iter().for_each(|hook| loader.settings.add_hook(hook));
        let what = format!("a `matcher` is a list, on which every {} hook fails", broken.event);
        let defect =
            Defect::new(DefectKind::Invalid, broken.matcher_loc.unwrap_or(broken.loc), what, &broken.origin);
        let (fix, lost) = (
            "Write one string, such as `\"write_file|replace\"`.".into(),
            lost.iter().map(Lost::from).collect(),
        );
        loader.settings.defects.push(Defect { fix, lost, ..defect });
    }
}

pub(super) fn settings_file(reader: &mut Reader) -> Option<Node> {
    let extent = if reader.origin.plugin.is_some() { Extent::Hooks } else { Extent::Startup };
    let text = data::without_comments(&reader.file.text, false);
    let root = reader.json(&text, extent, "Gemini CLI takes comments, and otherwise strict JSON.")?;
    reader.events(&root, Extent::Entry, |reader, written| {
        if let Some(fault) = written
            .ungrouped()
            .or_else(|| Some((Host::Gemini.invalid_fields(written.handler)?, Extent::Entry)))
        {
            return Err(fault);
        }
        let mut line = written.handler.text("command").unwrap_or("").to_owned();
        if let Some(root) = reader.origin.root() {
            let values = [
                ("${extensionPath}", paths::text(root)),
                ("${workspacePath}", paths::text(&reader.dir)),
                ("${/}", "/".into()),
                ("${pathSeparator}", "/".into()),
            ];
            line = values.iter().fold(line, |line, (name, value)| line.replace(name, value));
        }
        Ok(Some(Hook {
            env: reader::variables(written.handler),
            ..reader.hook(written, reader.line(written, "command", line))
        }))
    });
    Some(root)
}

/// Before bash sees a command, the host puts in its own variables and defaults, and the project's folder in quotes.
fn fill_in_variables(settings: &mut Settings) {
    let dir = paths::text(&settings.dir);
    let is_plain = dir.chars().all(|c| c.is_alphanumeric() || "/._-+@:,=".contains(c));
    for index in 0..settings.hooks.len() {
        let hook = &settings.hooks[index];
        let Handler::Command(line) = &hook.handler else { continue };
        let env = settings.env(hook);
        let own = |name: &str| LOGIN_VARIABLES.contains(&name).then(|| env.get(name).cloned()).flatten();
        let mut text = expand(&line.text, &own);
        for name in ["$GEMINI_PROJECT_DIR", "$CLAUDE_PROJECT_DIR"].into_iter().filter(|_| !is_plain) {
            text = text.replace(name, &format!("'{}'", dir.replace('\'', r"'\''")));
        }
        if let Some(loc) = hook.fields.value("command").filter(|_| text != line.text) {
            settings.hooks[index].handler = Handler::Command(File::embedded(text, loc));
        }
    }
}

/// `$NAME` and `${NAME}` where `value` knows the name, and `${NAME:-default}` always.
fn expand(text: &str, value: &dyn Fn(&str) -> Option<String>) -> String {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        let braced = after.strip_prefix('{').and_then(|inner| inner.split_once('}'));
        let (inner, tail) = braced.unwrap_or_else(|| {
            after
                .split_at(after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()))
        });
        let (name, default) =
            inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default.to_owned())));
        let (put, tail) = value(name).or(default).map_or(("$".into(), after), |put| (put, tail));
        expanded.extend([before, &put]);
        rest = tail;
    }
    expanded + rest
}

/// One `sequential` group puts all the hooks that run beside it in order.
fn order(hooks: &mut [Hook]) {
    let is_sequential =
        |hook: &&Hook| hook.group.node.get("sequential").and_then(Node::as_bool) == Some(true);
    let ordering: Vec<Hook> = hooks.iter().filter(is_sequential).cloned().collect();
    for hook in hooks {
        let both = |other: &Hook, name: &str| hook.matcher.matches(name) && other.matcher.matches(name);
        let beside = |other: &Hook| {
            other.event == hook.event
                && (!hook.event.is_tool()
                    || other.matcher.text() == hook.matcher.text()
                    || hook.event.tools().iter().any(|tool| both(other, &tool.name)))
        };
        hook.turn = ordering.iter().any(beside).then_some(hook.id);
    }
}
