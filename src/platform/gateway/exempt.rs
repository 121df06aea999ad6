//! Functions that need no gateway, whichever it is.

use super::Exemption;
use super::code::{Code, Func};
use super::sites::Site;
use super::vocabulary::{VOCABULARY, Words};
use crate::platform::catalog::CLIENTS;

/// A request for no more tokens than this only asks whether the key works.
const PROBE_TOKENS: u32 = 10;

pub fn by_purpose(code: &Code, func: &Func) -> Option<Exemption> {
    let path = code.relative(func.module.path());
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", &path));
    // `claude` and `github` name a tool's own folder only after a dot.
    let is_script = |folder: &str| {
        (folder.starts_with('.') || !matches!(folder, "claude" | "github"))
            && !folder.contains(['-', '_'])
            && Words::of(folder).fit(&VOCABULARY.scripts)
    };
    if folders.split('/').any(is_script)
        || Words::of(file).0.iter().any(|word| word == "eval" || word.starts_with("bench"))
        || file.starts_with("seed.")
    {
        return Some(Exemption::Script);
    }
    let is_named_probe = func.outwards().any(|func| Words::of(func.name()).fit(&VOCABULARY.probes));
    // A route's handler is named by its folder.
    let place =
        if func.name().len() <= "handler".len() { func.module.place_words() } else { Words::default() };
    (is_named_probe || place.fit(&VOCABULARY.probes) || asks_for_nothing(func)).then_some(Exemption::Probe)
}

fn asks_for_nothing(func: &Func) -> bool {
    let text = func.module.written(func.span());
    let limits = ["max_tokens", "maxTokens", "MaxTokens", "maxOutputTokens"]
        .into_iter()
        .flat_map(|name| text.split(name).skip(1));
    let mut limits = limits.map(|rest| {
        rest.trim_start_matches(['"', '\'', ':', '=', ' '])
            .split([',', '\n', ')', '}', ' '])
            .next()?
            .parse::<u32>()
            .ok()
    });
    let greets = || {
        ["hi", "hello", "ping", "test", "ok", "."].iter().any(|word| {
            ["\"", "'"].iter().any(|quote| text.to_lowercase().contains(&format!("{quote}{word}{quote}")))
        })
    };
    func.index.is_some()
        && limits.any(|limit| limit.is_some_and(|limit| limit == 1 || limit <= PROBE_TOKENS && greets()))
}

/// Whether a model client that sends no prompt here is used for something else: speech, embeddings, a list of models.
pub fn has_other_use(func: &Func, site: &Site) -> bool {
    let module = &func.module;
    let kept = site.binding(module);
    module.calls.iter().any(|call| {
        let chain = module.chain(call);
        let is_on_it = chain.start == module.chain(&site.call).start
            || chain.names.iter().any(|name| Some(*name) == kept || *name == func.name());
        is_on_it && chain.names.iter().any(|name| CLIENTS.side_uses.iter().any(|side| side == name))
    })
}

/// A file that is run, and so may be nobody's library.
pub fn is_program(func: &Func) -> bool {
    let text = &func.module.file.text;
    text.starts_with("#!") || text.contains("\nif __name__ ==") || text.contains("package main\n")
}
