//! Copilot: files of hooks, and settings files, Claude Code's among them. Hooks run in the order in which they load.

use super::*;
use crate::source::Gap;

/// How deep hook files are looked for in their folder.
pub(super) const DEPTH: usize = 4;

pub(super) fn load(loader: &mut Loader) {
    let root = loader.git_root().unwrap_or_else(|| loader.settings.dir.clone());
    let etc = "/etc/github-copilot";
    if let Some(folder) =
        loader.layer_folder(loader.options.in_etc(etc, etc, r"C:\ProgramData\GitHub\Copilot"))
    {
        hook_files(loader, &folder.join("policy.d"), Layer::Managed);
    }
    if let Some(folder) = loader.layer_folder(loader.options.in_home(".copilot", "COPILOT_HOME")) {
        hook_files(loader, &folder.join("hooks"), Layer::User);
        loader.with_file(&folder.join("settings.json"), &loader.origin(Layer::User), settings_file);
    }
    hook_files(loader, &root.join(".github/hooks"), Layer::Project);
    for folder in [".claude", ".github/copilot"] {
        for (name, layer) in [("settings.json", Layer::Project), ("settings.local.json", Layer::Local)] {
            loader.with_file(&root.join(folder).join(name), &loader.origin(layer), settings_file);
        }
    }
    list_agent_hooks(loader, &root.join(".github/agents"), "hooks:");
    loader.named_plugins();
    for (turn, hook) in loader.settings.hooks.iter_mut().enumerate() {
        hook.turn = Some(turn);
        hook.imported = hook.loc.path().starts_with(root.join(".claude"));
    }
    let written_for_editor = loader.settings.hooks.iter().find(|hook| hook.is_for_vs_code());
    let why = "this hook is written for Copilot in VS Code, which is not modelled; it is judged as Copilot CLI runs it";
    let gap = written_for_editor.map(|hook| Gap::new(hook.loc.clone(), why));
    loader.settings.gaps.extend(gap);
    let hooks_folder = root.join(".github/hooks");
    let in_settings = |(layer, value): &(Layer, Object)| {
        matches!(layer, Layer::Project | Layer::Local) && !value.file.path.starts_with(&hooks_folder)
    };
    let switch = loader.settings.values("disableAllHooks").find(in_settings);
    if let Some((layer, value)) = switch.filter(|(_, value)| value.node.as_bool() == Some(true)) {
        loader.switch_off("disableAllHooks", (layer, value.loc()), |hook| !hook.is_managed());
    }
}

fn hook_files(loader: &mut Loader, folder: &Path, layer: Layer) {
    let files = loader
        .at(folder)
        .list(folder, DEPTH)
        .into_iter()
        .rev()
        .filter(|path| paths::extension(path) == "json");
    for path in files {
        // Scripts keep their rule lists beside the hooks.
        let is_data =
            |file: Arc<File>| !file.text.contains("\"hooks\"") && paths::name(&path) != "hooks.json";
        if loader.at(&path).read(&path).is_ok_and(is_data) {
            continue;
        }
        loader.with_file(&path, &loader.origin(layer), hook_file);
        let content = loader.settings.sources.last().and_then(|source| source.content.as_ref());
        if let Some(off) = content
            .and_then(|content| content.at("disableAllHooks"))
            .filter(|off| off.node.as_bool() == Some(true))
        {
            loader.switch_off("disableAllHooks", (layer, off.loc()), |hook| hook.loc.path() == off.file.path);
        }
    }
}

pub(super) fn hook_file(reader: &mut Reader) -> Option<Node> {
    let root = reader.strict_json()?;
    if let Some(version) = root.get("version").filter(|version| version.as_number() != Some(1.0)) {
        reader.void(Extent::File, version.span, "`version` is not 1", "Write `\"version\": 1`.");
    }
    reader.events(&root, Extent::Entry, |reader, written| handler(reader, written, Extent::Entry));
    let folder = reader.file.path.parent().map(paths::text).unwrap_or_default();
    reader.hooks.iter_mut().for_each(|hook| hook.env.push(("COPILOT_HOOK_DIR".into(), folder.clone())));
    Some(root)
}

fn settings_file(reader: &mut Reader) -> Option<Node> {
    let root = reader.strict_json()?;
    reader.events(&root, Extent::Entry, |reader, written| handler(reader, written, Extent::File));
    // Claude Code has many more events, and its own rules judge them.
    if reader.file.path.iter().any(|part| part == ".claude") {
        reader.defects.clear();
    }
    Some(root)
}

/// A fault costs `extent`.
fn handler(reader: &Reader, written: Written, extent: Extent) -> Result<Option<Hook>, Fault> {
    let (node, event) = (written.handler, written.event);
    let fault = |span, what: String, fix: &str| Err((Invalid::new(span, what, fix), extent));
    if let Some(invalid) = Host::Copilot.invalid_fields(node) {
        return Err((invalid, extent));
    }
    if let Some(matcher) = written.matcher().filter(|matcher| event.strict && matcher.as_str() == Some("")) {
        return fault(
            matcher.span,
            format!("under `{event}`, `matcher` is empty"),
            "Leave `matcher` out, which takes every call on each host.",
        );
    }
    let key =
        ["bash", "command", "exec", "powershell"].into_iter().find_map(|key| Some((key, node.text(key)?)));
    let handler = match (node.text("type").unwrap_or("command"), key) {
        // It types a prompt, and checks nothing.
        ("prompt", _) if event.is("SessionStart") => return Ok(None),
        ("http", _) => match node.text("url").unwrap_or("") {
            url if url.starts_with("http://") && event.gates_tool() => {
                return fault(
                    written.span_of("url"),
                    format!("under `{event}`, `url` is not https"),
                    "Use an https address.",
                );
            }
            url => Handler::Http(url.to_owned()),
        },
        ("command", Some(("exec", program))) => {
            let arguments = node.get("args").map_or(&[][..], Node::items).iter().filter_map(Node::as_str);
            Handler::Exec([program].into_iter().chain(arguments).map(str::to_owned).collect())
        }
        ("command", Some(("powershell", line))) => Handler::PowerShell(line.to_owned()),
        ("command", Some((key, line))) => reader.line(written, key, line.to_owned()),
        ("command", None) => {
            return fault(node.span, "a handler has no command".into(), "Add `bash` or `command`.");
        }
        (kind, _) => {
            return fault(
                written.span_of("type"),
                format!("`{kind}` handlers are not known"),
                "Use a `command` handler.",
            );
        }
    };
    let program = key.and_then(|(_, line)| line.split_whitespace().next()).unwrap_or("");
    let root = reader.origin.root().filter(|_| node.get("cwd").is_some()).unwrap_or(&reader.dir);
    Ok(Some(Hook {
        starts_in: Some(paths::join(root, node.text("cwd").unwrap_or("."))),
        env: reader::variables(node),
        gets_mode_bit: program.contains('/')
            && !program.starts_with(['/', '~'])
            && !program.contains(['$', '"', '\'']),
        ..reader.hook(written, handler)
    }))
}
