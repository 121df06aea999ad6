//! What the host's validator demands of settings, plugin manifests and handlers.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Invalid;
use super::shape::{Schema, Shape};
use crate::syntax::data::Node;

#[derive(Deserialize)]
struct Handlers {
    common: BTreeMap<String, Shape>,
    types: BTreeMap<String, Schema>,
}

static SETTINGS: LazyLock<Schema> = LazyLock::new(|| table!("host/claude/settings"));
static MANIFEST: LazyLock<Schema> = LazyLock::new(|| table!("host/claude/manifest"));
static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| table!("host/claude/handlers"));

/// Wrong values in the settings other than `hooks`.
pub fn invalid_settings(root: &Node) -> Vec<Invalid> {
    // Most files hold nothing else, and need no table.
    if root.entries().iter().all(|entry| entry.key == "hooks") { Vec::new() } else { SETTINGS.faults(root) }
}

/// The values for which the host rejects a plugin.
pub fn invalid_manifest(root: &Node) -> Vec<Invalid> {
    let missing = MANIFEST.missing(root).map(|field| {
        Invalid::new(root.span, format!("the manifest has no `{field}`"), format!("Add `{field}`."))
    });
    missing.into_iter().chain(MANIFEST.faults(root)).collect()
}

/// The first thing that is wrong with a handler.
pub fn invalid_handler(handler: &Node) -> Option<Invalid> {
    let invalid = |what: String, fix: &str| Some(Invalid::new(handler.span, what, fix));
    if !handler.is_map() {
        let fix = r#"Write it as `{"type": "command", "command": "..."}`."#;
        return invalid(format!("a handler is {}, not an object", handler.kind()), fix);
    }
    let Some(kind) = handler.get("type") else {
        let likely = HANDLERS.types.iter().rev().find(|(_, known)| known.missing(handler).is_none());
        let fix = format!("Add `\"type\": \"{}\"`.", likely.map_or("command", |(name, _)| name));
        return invalid("a handler has no `type`".into(), &fix);
    };
    let Some((name, known)) = kind.as_str().and_then(|name| HANDLERS.types.get_key_value(name)) else {
        return Shape::one_of(HANDLERS.types.keys().cloned()).check("`type`", kind);
    };
    if let Some(missing) = known.missing(handler) {
        return invalid(format!("a `{name}` handler has no `{missing}`"), &format!("Add `{missing}`."));
    }
    let common = |(field, shape): (&String, &Shape)| {
        let value = handler.get(field)?;
        shape.check(&format!("`{field}`"), value)
    };
    known.faults(handler).into_iter().next().or_else(|| HANDLERS.common.iter().find_map(common))
}

/// The fields that the host reads in a handler of this type.
pub fn handler_fields(kind: &str) -> impl Iterator<Item = &'static str> {
    let own = HANDLERS.types.get(kind).into_iter().flat_map(Schema::fields);
    own.chain(HANDLERS.common.keys().map(String::as_str)).chain(["type"])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::data::json;

    fn fault(handler: &str) -> Option<String> {
        invalid_handler(&json(handler).unwrap()).map(|invalid| invalid.what)
    }

    #[test]
    fn handlers_are_checked_by_type() {
        assert_eq!(fault(r#"{"type": "command", "command": "", "timeout": 1.5, "enabled": 0}"#), None);
        assert_eq!(fault(r#"{"command": "x"}"#).unwrap(), "a handler has no `type`");
        assert_eq!(fault(r#"{"type": "http", "url": "nope"}"#).unwrap(), "`url` is a string, not a full URL");
        assert_eq!(
            fault(r#"{"type": "prompt", "prompt": "x", "timeout": 0}"#).unwrap(),
            "`timeout` is 0, not a number above 0"
        );
    }
}
