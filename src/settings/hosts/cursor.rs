//! Cursor: one `hooks.json` a layer, which any fault drops, and its import of Claude Code's settings.

use super::*;

/// The events of Claude Code that it imports.
const IMPORTED: [&str; 8] = [
    "PreToolUse",
    "PostToolUse",
    "UserPromptSubmit",
    "Stop",
    "SubagentStop",
    "SessionStart",
    "SessionEnd",
    "PreCompact",
];

/// The strongest layer comes first here, since the first rewrite wins.
pub(super) fn load(loader: &mut Loader) {
    let dir = loader.settings.dir.clone();
    let managed =
        loader.options.in_etc("/etc/cursor", "/Library/Application Support/Cursor", r"C:\ProgramData\Cursor");
    let [managed, user] =
        [managed, loader.options.in_home(".cursor", "")].map(|folder| loader.layer_folder(folder));
    let layers =
        [(Layer::Managed, managed), (Layer::Project, Some(dir.join(".cursor"))), (Layer::User, user)];
    for (layer, folder) in layers.into_iter().filter_map(|(layer, folder)| Some((layer, folder?))) {
        let (origin, start) = (loader.origin(layer), if layer == Layer::Project { &dir } else { &folder });
        loader.with_file(&folder.join("hooks.json"), &origin, |reader| own_file(reader, start));
        loader.server_file(&folder.join("mcp.json"), &origin);
    }
    let own: Vec<(&Event, String)> =
        loader.settings.hooks.iter().map(|hook| (hook.event, hook.label())).collect();
    let user = loader.layer_folder(loader.options.in_home(".claude", ""));
    let project = [(Layer::Local, "settings.local.json"), (Layer::Project, "settings.json")];
    let project = project.map(|(layer, name)| (layer, dir.join(".claude").join(name), dir.clone()));
    for (layer, path, start) in
        project.into_iter().chain(user.map(|folder| (Layer::User, folder.join("settings.json"), folder)))
    {
        loader.with_file(&path, &loader.origin(layer), |reader| imported_file(reader, &start, &own));
    }
    loader.named_plugins();
}

/// Its commands start in `start`.
pub(super) fn own_file(reader: &mut Reader, start: &Path) -> Option<Node> {
    let fix = match data::json(&reader.file.text).is_ok() {
        true => "Cursor takes `//` and `/*` for comments even inside a string. Move that text into a script.",
        false => "Cursor takes comments, and otherwise strict JSON.",
    };
    let root = reader.json(&data::without_comments(&reader.file.text, true), Extent::File, fix)?;
    if root.get("version").is_none() && reader.origin.plugin.is_none() {
        reader.void(
            Extent::File,
            Span::new(root.span.start as usize, root.span.start as usize + 1),
            "the file has no `version`",
            "Add `\"version\": 1`.",
        );
    }
    reader.events(&root, Extent::File, |reader, written| {
        let fault = |span, what: &str, fix: &str| Err((Invalid::new(span, what, fix), Extent::File));
        let node = written.handler;
        if let Some(group) = written.group {
            return fault(
                group.span,
                "handlers stand in a group",
                "List the handlers directly under the event, each with its own `matcher`.",
            );
        }
        if let Some(invalid) = Host::Cursor.invalid_fields(node) {
            return Err((invalid, Extent::File));
        }
        let Some(hook) = handler(reader, written, "") else {
            return fault(node.span, "a handler has no `command`", "Add `command`.");
        };
        if let Some(matcher) = written.matcher().filter(|_| hook.matcher.error().is_some()) {
            return fault(
                matcher.span,
                "`matcher` is not a valid regex",
                "Write a JavaScript regex, with `.*` for any text.",
            );
        }
        let ends =
            matches!(hook.event.common_name(), "Stop" | "SubagentStop") && reader.origin.plugin.is_some();
        let fail_closed = node.get("failClosed").and_then(Node::as_bool) == Some(true);
        Ok(Some(Hook {
            starts_in: Some(if ends { &reader.dir } else { start }.to_owned()),
            fail_closed,
            ..hook
        }))
    });
    Some(root)
}

/// `arguments` go behind its command.
fn handler(reader: &Reader, written: Written, arguments: &str) -> Option<Hook> {
    let node = written.handler;
    let handler = match node.text("type") {
        Some("prompt") => Handler::Prompt(node.text("prompt")?.to_owned()),
        _ => reader.line(written, "command", format!("{}{arguments}", node.text("command")?)),
    };
    Some(reader.hook(written, handler))
}

/// `own` are the events and commands of Cursor's own files. What is wrong with this file is Claude Code's to say.
fn imported_file(reader: &mut Reader, start: &Path, own: &[(&Event, String)]) -> Option<Node> {
    let root = data::json(&reader.file.text).ok()?;
    let keys = || {
        root.get("hooks")
            .into_iter()
            .flat_map(Node::members)
            .filter(|key| IMPORTED.contains(&key.key.as_str()))
    };
    let has_matcher = keys().flat_map(|key| key.value.items()).any(|group| group.get("matcher").is_some());
    let import = |reader: &Reader, written: Written| {
        let arguments =
            written.handler.get("args").map_or(&[][..], Node::items).iter().filter_map(Node::as_str);
        let arguments: String = arguments.map(|word| format!(" \"{}\"", word.replace('"', "\\\""))).collect();
        let hook = handler(reader, written, &arguments).filter(|_| written.group.is_some());
        let text = written.matcher().and_then(Node::as_str).filter(|_| written.event.is_tool()).unwrap_or("");
        Ok(hook.filter(|hook| !own.contains(&(hook.event, hook.label()))).zip(translated(text)).map(
            |(hook, text)| Hook {
                matcher: Arc::new(Matcher::new(&text, hook.event)),
                starts_in: Some(start.to_owned()),
                imported: true,
                ..hook
            },
        ))
    };
    for (key, event) in
        keys().filter(|_| has_matcher).filter_map(|key| Some((key, Host::Cursor.event(&key.key)?)))
    {
        reader.handlers(event, key, &import);
    }
    Some(root)
}

/// A matcher with each whole item in Cursor's terms. None when no item is left.
fn translated(matcher: &str) -> Option<String> {
    let item = |item: &str| match (item, Host::Claude.mcp_parts(item)) {
        ("Bash", _) => Some("Shell".to_owned()),
        ("Edit", _) => Some("Write".to_owned()),
        ("Glob", _) => None,
        (_, Some((_, tool))) => Some(format!("MCP:{tool}")),
        _ => Some(item.to_owned()),
    };
    let items: Vec<String> = matcher.split('|').filter_map(item).collect();
    (!items.is_empty()).then(|| items.join("|"))
}
