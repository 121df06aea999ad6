//! Codex: `hooks.json` or `config.toml` in each layer, and one wrong type drops a file.

use super::*;

const SWITCH: &str = "features.hooks";

pub(super) fn load(loader: &mut Loader) {
    let user = loader.layer_folder(loader.options.in_home(".codex", "CODEX_HOME"));
    let managed = loader.layer_folder(loader.options.in_etc(
        "/etc/codex",
        "/etc/codex",
        r"C:\ProgramData\OpenAI\Codex",
    ));
    let projects = loader.git_root().into_iter().chain([loader.settings.dir.clone()]);
    // Weakest first: the machine's `config.toml` is only a default.
    let folders = [(Layer::Managed, managed.clone()), (Layer::User, user)].into_iter();
    for (layer, folder) in folders.chain(projects.map(|dir| (Layer::Project, Some(dir.join(".codex"))))) {
        let (Some(folder), origin) = (folder, loader.origin(layer)) else { continue };
        loader.with_file(&folder.join("hooks.json"), &origin, json_file);
        loader.with_file(&folder.join("config.toml"), &origin, toml_file);
    }
    for path in managed
        .iter()
        .flat_map(|folder| ["managed_config.toml", "requirements.toml"].map(|name| folder.join(name)))
    {
        loader.with_file(&path, &loader.origin(Layer::Managed), toml_file);
    }
    let agents = loader.settings.dir.join(".codex/agents");
    list_agent_hooks(loader, &agents, "hooks.");
    loader.named_plugins();
    loader.servers_under("mcp_servers");
    switches(loader);
}

fn switches(loader: &mut Loader) {
    let is_required = |value: &Object| paths::name(&value.file.path) == "requirements.toml";
    let features: Vec<(Layer, Object)> = loader.settings.values("features").collect();
    let stated = features
        .iter()
        .filter_map(|(layer, all)| Some((*layer, all.at("hooks").or_else(|| all.at("codex_hooks"))?)));
    let winner = stated.into_iter().find(|(_, value)| value.node.as_bool().is_some());
    if let Some((layer, value)) = winner.filter(|(_, value)| value.node.as_bool() == Some(false)) {
        loader.switch_off(SWITCH, (layer, value.loc()), |_| true);
    }
    let only = loader.settings.values("allow_managed_hooks_only").find(|(_, value)| is_required(value));
    if let Some((layer, value)) = only.filter(|(_, value)| value.node.as_bool() == Some(true)) {
        loader.switch_off("allow_managed_hooks_only", (layer, value.loc()), |hook| !hook.is_managed());
    }
}

pub(super) fn json_file(reader: &mut Reader) -> Option<Node> {
    let root = reader.strict_json()?;
    for entry in root.members().filter(|entry| !matches!(entry.key.as_str(), "hooks" | "description")) {
        let fix = match Host::Codex.own_event(&entry.key) {
            Some(_) => "Move it into a `hooks` object.",
            None => "Remove it: the only keys there are `hooks` and `description`.",
        };
        reader.void(
            Extent::File,
            entry.key_span,
            format!("the file has the key `{}` at its top", entry.key),
            fix,
        );
    }
    if let Some(hooks) = root.get("hooks").filter(|hooks| !hooks.is_map()) {
        let what = format!("`hooks` is {}, not an object with an entry for each event", hooks.kind());
        reader.void(Extent::File, hooks.span, what, "Write `\"hooks\": {\"PreToolUse\": [GROUP]}`.");
    }
    reader.events(&root, Extent::Entry, |reader, written| handler(reader, written, Extent::File));
    Some(root)
}

fn toml_file(reader: &mut Reader) -> Option<Node> {
    match data::toml(&reader.file.text) {
        Ok(root) => {
            reader.events(&root, Extent::Entry, |reader, written| handler(reader, written, Extent::Startup));
            return Some(root);
        }
        Err(error) if error.certain => {
            reader.void(
                Extent::Startup,
                error.span,
                format!("the file is not valid TOML: {}", error.message),
                "Correct the syntax.",
            );
        }
        Err(error) => reader.unread = Some(error),
    }
    None
}

/// A field of the wrong type costs `mistyped`.
fn handler(reader: &Reader, written: Written, mistyped: Extent) -> Result<Option<Hook>, Fault> {
    let node = written.handler;
    let fault = |field: &str, what: String, fix: &str, extent| {
        Err((Invalid::new(written.span_of(field), what, fix), extent))
    };
    if let Some(fault) = written.ungrouped() {
        return Err(fault);
    }
    if let Some(matcher) =
        written.matcher().filter(|matcher| matcher.as_str().is_none() && !matcher.is_null())
    {
        let what = format!("`matcher` is {}, not a string", matcher.kind());
        return Err((
            Invalid::new(matcher.span, what, "Write one string, such as `\"Bash|apply_patch\"`."),
            mistyped,
        ));
    }
    if let Some(invalid) = Host::Codex.invalid_fields(node) {
        return Err((invalid, mistyped));
    }
    let background = node.get("async").and_then(Node::as_bool) == Some(true);
    let fail_closed = node.text("onFailure") == Some("block");
    let handler = match (node.text("type"), node.text("command")) {
        (None, _) => {
            return fault("type", "a handler has no `type`".into(), "Add `\"type\": \"command\"`.", mistyped);
        }
        (Some("mcp_tool"), _) => Handler::Mcp,
        (Some(kind @ ("prompt" | "agent")), _) => {
            return fault(
                "type",
                format!("`{kind}` handlers do not run"),
                "Use a `command` handler.",
                Extent::Entry,
            );
        }
        (_, None) => {
            return fault("command", "a handler has no `command`".into(), "Add `command`.", mistyped);
        }
        (_, Some(line)) if line.trim().is_empty() => {
            return fault("command", "`command` is empty".into(), "Remove the handler.", Extent::Entry);
        }
        _ if background && fail_closed => {
            return fault(
                "async",
                "a handler has both `async` and `onFailure`".into(),
                "Remove one of them.",
                Extent::Entry,
            );
        }
        (_, Some(line)) => reader.line(written, "command", line.to_owned()),
    };
    Ok(Some(Hook { background, fail_closed, ..reader.hook(written, handler) }))
}
