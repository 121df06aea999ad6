//! `hookproof settings`: the layers read, the hooks in force, and those that were lost.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};

use super::terminal::{Ink, Terminal, count, plain};
use crate::decide::clip;
use crate::settings::{Defect, DefectKind, Extent, Hook, Settings, SiteKind};

use crate::source::{Loc, paths};

/// The first site is the project; the others are what lies below it.
pub fn text(sites: &[Settings], terminal: &Terminal) -> String {
    let shown = sites.iter().enumerate().filter(|(index, site)| *index == 0 || !site.sources.is_empty());
    let sections = shown.map(|(index, settings)| {
        let mut page = Page { out: String::new(), terminal };
        if index > 0 {
            page.heading(&format!("== {} ==", title(settings, terminal)));
        }
        page.layers(settings);
        page.hooks(settings);
        page.losses(settings);
        page.gaps(settings);
        page.out
    });
    sections.collect::<Vec<_>>().join("\n")
}

fn short(text: &str) -> String {
    clip(text.trim(), 100)
}

fn title(settings: &Settings, terminal: &Terminal) -> String {
    let (kind, path) =
        settings.site.as_ref().map_or((SiteKind::Project, &settings.dir), |site| (site.kind, &site.path));
    let kind = match kind {
        SiteKind::Project => "nested project",
        SiteKind::Plugin => "plugin source, in force once installed",
        SiteKind::Unloaded => "never loaded, shown as if it were",
        SiteKind::Template => "template, shown as if installed",
    };
    format!("{}: {kind}", terminal.path(path))
}

fn consequence(defect: &Defect) -> &'static str {
    match (&defect.kind, defect.extent) {
        (DefectKind::Invalid, Extent::Startup) => "; the agent refuses to start",
        (DefectKind::Invalid, Extent::File) => "; the whole file is dropped",
        (DefectKind::Invalid, Extent::Hooks) => "; all its hooks are dropped",
        _ => "",
    }
}

fn costs_something(defect: &&Defect) -> bool {
    !defect.lost.is_empty() || !defect.lost_rules.is_empty() || defect.extent >= Extent::File
}

struct Page<'a> {
    out: String,
    terminal: &'a Terminal,
}

impl Page<'_> {
    fn line(&mut self, text: &str) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.out, "{}", text.trim_end());
    }

    fn heading(&mut self, text: &str) {
        if !self.out.is_empty() {
            self.line("");
        }
        self.line(&self.terminal.paint(Ink::Bold, text));
    }

    fn place(&self, loc: &Loc) -> String {
        self.terminal.paint(Ink::Dim, &self.terminal.place(loc))
    }

    fn layers(&mut self, settings: &Settings) {
        self.heading(if settings.sources.is_empty() { "No settings were found." } else { "Layers read" });
        let names: Vec<String> =
            settings.sources.iter().map(|source| plain(&source.origin.to_string()).into_owned()).collect();
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        for (source, name) in settings.sources.iter().zip(names) {
            let dropped = source.content.is_none() && !source.file.text.trim().is_empty();
            let state = if dropped { self.terminal.paint(Ink::Red, "dropped") } else { String::new() };
            self.line(&format!("  {name:width$}  {}  {state}", self.terminal.path(&source.file.path)));
        }
    }

    fn hooks(&mut self, settings: &Settings) {
        let copies = settings.hooks.iter().filter(|hook| settings.replaced_by(hook).is_some()).count();
        self.heading(&format!("{} in force", count(settings.hooks.len() - copies, "hook")));
        for event in settings.host.events() {
            let mut hooks: Vec<&Hook> = settings.hooks.iter().filter(|hook| hook.event == event).collect();
            hooks.sort_by_key(|hook| hook.wave());
            if !hooks.is_empty() {
                self.line(&format!("  {}", self.terminal.paint(Ink::Cyan, &event.name)));
            }
            hooks.into_iter().for_each(|hook| self.hook(settings, hook));
        }
    }

    fn hook(&mut self, settings: &Settings, hook: &Hook) {
        let matcher = if hook.matcher.is_all() { "*".into() } else { short(hook.matcher.text()) };
        let condition =
            hook.condition.as_ref().map(|rule| format!(" if {}", short(&rule.text))).unwrap_or_default();
        let kind = Some(hook.handler.kind())
            .filter(|kind| *kind != "command")
            .map(|kind| format!("{kind}: "))
            .unwrap_or_default();
        self.line(&plain(&format!("    {matcher}{condition}  ->  {kind}{}", short(&hook.label()))));
        let terms = [
            Some(hook.origin.to_string()),
            hook.fields.key("timeout").map(|_| format!("timeout {} s", hook.timeout)),
            hook.imported.then(|| "imported from Claude Code".to_owned()),
            hook.background.then(|| "async".to_owned()),
            hook.fail_closed.then(|| "blocks on failure".to_owned()),
            settings
                .replaced_by(hook)
                .map(|winner| format!("replaced by the copy at {}", self.terminal.place(&winner.loc))),
            settings.refusal_to_start(hook).map(|why| format!("never started: {why}")),
        ];
        let terms: Vec<String> = terms.into_iter().flatten().collect();
        self.line(&format!("      {}  {}", self.place(&hook.loc), plain(&terms.join(", "))));
    }

    fn losses(&mut self, settings: &Settings) {
        let defects: Vec<&Defect> = settings.defects.iter().filter(costs_something).collect();
        if !defects.is_empty() {
            self.heading(&format!("{} lost", count(settings.lost().count(), "hook")));
        }
        for defect in defects {
            let why = self.terminal.paint(Ink::Red, &format!("{}{}", defect.what, consequence(defect)));
            self.line(&format!("  {}  {why}", self.place(&defect.loc)));
            for lost in &defect.lost {
                let what = format!("{} {}", lost.event, short(&lost.matcher));
                let what = format!("{}  ->  {}", what.trim(), short(&lost.label));
                self.line(&format!("    {}  {}", plain(&what), self.place(&lost.loc)));
            }
            for (rule, loc) in &defect.lost_rules {
                self.line(&format!("    rule {}  {}", plain(&short(rule)), self.place(loc)));
            }
        }
    }

    fn gaps(&mut self, settings: &Settings) {
        if !settings.gaps.is_empty() {
            self.heading("Not analysed");
        }
        for gap in &settings.gaps {
            self.line(&format!("  {}  {}", self.place(&gap.loc), plain(&gap.reason)));
        }
    }
}

/// The project at the top level, and what lies below it under `sites`.
pub fn json(sites: &[Settings], base: &Path) -> Value {
    let host = sites.first().map(|project| project.host).unwrap_or_default();
    let mut report = json!({"schema": super::json::SCHEMA, "host": host, "host_version": host.version()});
    if let (Value::Object(report), Some((project, others))) = (&mut report, sites.split_first()) {
        report.extend(site(project, base).as_object().cloned().unwrap_or_default());
        report.insert(
            "sites".into(),
            others.iter().filter(|other| !other.sources.is_empty()).map(|other| site(other, base)).collect(),
        );
    }
    report
}

fn site(settings: &Settings, base: &Path) -> Value {
    let at = |loc: &Loc, mut fields: Value| {
        (fields["path"], fields["line"]) = (paths::relative(loc.path(), base).into(), loc.line().into());
        fields
    };
    let layers = settings.sources.iter().map(|source| {
        json!({"layer": source.origin.layer, "origin": source.origin.to_string(),
               "path": paths::relative(&source.file.path, base), "loaded": source.content.is_some()})
    });
    let hooks = settings.hooks.iter().map(|hook| {
        let fields = json!({
            "event": hook.event.name, "matcher": hook.matcher.text(), "if": hook.condition.as_ref().map(|rule| &rule.text),
            "type": hook.handler.kind(), "command": hook.label(), "timeout": hook.timeout, "async": hook.background,
            "blocks_on_failure": hook.fail_closed, "layer": hook.origin.layer, "origin": hook.origin.to_string(),
            "replaced_by": settings.replaced_by(hook).map(|winner| at(&winner.loc, json!({}))),
        });
        at(&hook.loc, fields)
    });
    let cause = |defect: &Defect| {
        at(&defect.loc, json!({"reason": format!("{}{}", defect.what, consequence(defect))}))
    };
    let lost = settings.lost().map(|(lost, defect)| {
        let fields = json!({"event": lost.event, "matcher": lost.matcher, "command": lost.label,
                            "layer": lost.origin.layer, "cause": cause(defect)});
        at(&lost.loc, fields)
    });
    let lost_rules = settings.defects.iter().flat_map(|defect| {
        defect
            .lost_rules
            .iter()
            .map(move |(rule, loc)| at(loc, json!({"rule": rule, "cause": cause(defect)})))
    });
    let rules = settings
        .permissions
        .iter()
        .map(|rule| at(&rule.loc, json!({"list": rule.ruling, "rule": rule.rule.text})));
    let servers = settings
        .servers
        .iter()
        .map(|server| at(&server.loc, json!({"name": server.name, "prefix": server.prefix()})));
    let gaps = settings.gaps.iter().map(|gap| at(&gap.loc, json!({"reason": gap.reason})));
    let (kind, path) =
        settings.site.as_ref().map_or((SiteKind::Project, &settings.dir), |site| (site.kind, &site.path));
    json!({
        "kind": kind, "path": paths::relative(path, base), "template": settings.template,
        "layers": Value::from_iter(layers), "hooks": Value::from_iter(hooks), "lost": Value::from_iter(lost),
        "permissions": Value::from_iter(rules), "lost_permissions": Value::from_iter(lost_rules),
        "default_mode": settings.default_mode(), "mcp_servers": Value::from_iter(servers),
        "not_analysed": Value::from_iter(gaps),
    })
}
