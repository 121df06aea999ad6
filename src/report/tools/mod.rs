//! Which tools exist, what each can do, and which hooks see it.

mod gateways;

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::decide::clip;
use crate::host::{self, Offered};
use crate::platform::{Effect, Gateways, Platform, Reach};
use crate::report::json::SCHEMA;
use crate::report::terminal::{Ink, Terminal, count, plain};
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::{Gap, Loc, paths};

/// Effects that the text shows for one tool.
const SHOWN: usize = 6;

struct Row {
    name: String,
    host_name: Option<String>,
    /// `None` for a built-in tool.
    loc: Option<Loc>,
    framework: Option<&'static str>,
    /// `None` where there is no source to read.
    reach: Option<Arc<Reach>>,
    hooks: Vec<Hook>,
}

pub struct Inventory {
    rows: Vec<Row>,
    /// Declared servers that may have tools that are not listed.
    open: Vec<(String, Loc)>,
    built_in: &'static [host::Tool],
    gateways: Gateways,
    gaps: Vec<Gap>,
}

/// The hooks of these projects whose matcher takes the tool.
fn hooks_on<'p>(projects: impl IntoIterator<Item = &'p Project<'p>>, tool: &str) -> Vec<Hook> {
    let mut hooks: Vec<Hook> = Vec::new();
    for hook in projects.into_iter().flat_map(|project| &project.settings.hooks) {
        if hook.event.is_tool()
            && hook.matcher.matches(tool)
            && hooks.iter().all(|other| other.loc != hook.loc)
        {
            hooks.push(hook.clone());
        }
    }
    hooks
}

impl Inventory {
    pub fn of<'p>(platform: &Platform, projects: &'p [Project<'p>], root: &Path) -> Self {
        let mut rows: Vec<Row> = Vec::new();
        let mut open = Vec::new();
        for (server, listing) in projects.iter().flat_map(|project| project.registry.listings(|_| true)) {
            open.extend((!listing.closed).then(|| (server.name.clone(), server.loc.clone())));
            for tool in &listing.tools {
                let attaching =
                    projects.iter().filter(|project| project.registry.mcp_tool(&tool.host_name).is_some());
                if rows.iter().all(|row| {
                    row.host_name.as_ref() != Some(&tool.host_name) || row.loc.as_ref() != Some(&tool.loc)
                }) {
                    rows.push(Row {
                        name: tool.name.clone(),
                        host_name: Some(tool.host_name.clone()),
                        loc: Some(tool.loc.clone()),
                        framework: tool.code.as_ref().map(|code| code.framework),
                        reach: tool.code.as_ref().map(|code| platform.reach(code)),
                        hooks: hooks_on(attaching, &tool.host_name),
                    });
                }
            }
        }
        for tool in platform.tools(root) {
            if rows.iter().all(|row| row.name != tool.name || row.loc.as_ref() != Some(&tool.loc)) {
                let (reach, framework) = (Some(platform.reach(&tool)), Some(tool.framework));
                rows.push(Row {
                    name: tool.name,
                    host_name: None,
                    loc: Some(tool.loc),
                    framework,
                    reach,
                    hooks: Vec::new(),
                });
            }
        }
        let built_in = projects.first().map_or(&[][..], |root| root.settings.host.tools());
        rows.extend(built_in.iter().map(|tool| {
            let (name, hooks) = (tool.name.clone(), hooks_on(projects, &tool.name));
            Row { host_name: Some(name.clone()), name, loc: None, framework: None, reach: None, hooks }
        }));
        let gateways = platform.gateways().clone();
        open.sort();
        open.dedup();
        let mut gaps: Vec<_> =
            projects.iter().flat_map(|project| project.registry.gaps()).chain(platform.gaps()).collect();
        gaps.sort();
        gaps.dedup();
        Self { rows, open, built_in, gateways, gaps }
    }

    pub fn json(&self, root: &Path) -> Value {
        let placed = |loc: Option<&Loc>, mut object: Value| {
            object["path"] = loc.map(|loc| paths::relative(loc.path(), root)).into();
            object["line"] = loc.map(Loc::line).into();
            object
        };
        let effect = |effect: &Effect| {
            let via: Vec<_> = effect
                .chain
                .iter()
                .map(|hop| placed(Some(&hop.loc), json!({"function": hop.callee})))
                .collect();
            let Effect { kind, command, mutating, likely, .. } = effect;
            placed(
                Some(&effect.loc),
                json!({"kind": kind, "command": command, "mutating": mutating, "inferred": likely, "via": via}),
            )
        };
        let hook = |hook: &Hook| {
            placed(Some(&hook.loc), json!({"event": hook.event.name, "matcher": hook.matcher.text()}))
        };
        let tool = |row: &Row| {
            let mut tool = placed(
                row.loc.as_ref(),
                json!({"name": row.name, "host_name": row.host_name, "framework": row.framework}),
            );
            tool["effects"] = row.reach.iter().flat_map(|reach| &reach.effects).map(effect).collect();
            tool["unresolved"] = row
                .reach
                .iter()
                .flat_map(|reach| &reach.unresolved)
                .map(|loc| placed(Some(loc), json!({})))
                .collect();
            tool["hooks"] = row.hooks.iter().map(hook).collect();
            tool
        };
        let mut report = json!({
            "schema": SCHEMA,
            "tools": self.rows.iter().map(tool).collect::<Value>(),
            "open_servers": self.open.iter().map(|(name, loc)| placed(Some(loc), json!({"name": name}))).collect::<Value>(),
            "not_analysed": self.gaps.iter().map(|gap| placed(Some(&gap.loc), json!({"reason": gap.reason}))).collect::<Value>(),
        });
        gateways::add_json(&mut report, &self.gateways, root);
        report
    }

    pub fn text(&self, terminal: &Terminal) -> String {
        let mut out = gateways::text(&self.gateways, terminal);
        let (own, built_in): (Vec<_>, Vec<_>) = self.rows.iter().partition(|row| row.loc.is_some());
        own.iter().for_each(|row| write_tool(&mut out, row, terminal));
        let is_usual = |row: &&&Row| {
            self.built_in
                .iter()
                .any(|tool| tool.name == row.name && tool.offered == Offered::Always && !tool.can.is_empty())
        };
        let (seen, unseen): (Vec<&Row>, Vec<&Row>) =
            built_in.iter().partition(|row| row.hooks.iter().any(|hook| !hook.matcher.is_all()));
        seen.iter().for_each(|row| write_tool(&mut out, row, terminal));
        let names: Vec<_> = unseen.iter().filter(is_usual).map(|row| row.name.as_str()).collect();
        if let Some(first) = unseen.first() {
            let title = if seen.is_empty() { "Built-in tools" } else { "Other built-in tools" };
            let _ = writeln!(
                out,
                "{}  {} and {} more",
                terminal.paint(Ink::Bold, title),
                names.join(", "),
                unseen.len() - names.len()
            );
            write_hooks(&mut out, first, terminal);
        }
        for (name, loc) in &self.open {
            let _ = writeln!(
                out,
                "{} server `{}` may have other tools ({})",
                terminal.paint(Ink::Yellow, "open:"),
                plain(name),
                terminal.place(loc)
            );
        }
        for gap in &self.gaps {
            let _ = writeln!(
                out,
                "{} {}: {}",
                terminal.paint(Ink::Yellow, "not analysed:"),
                terminal.place(&gap.loc),
                plain(&gap.reason)
            );
        }
        let changing = own
            .iter()
            .filter(|row| row.reach.iter().flat_map(|reach| &reach.effects).any(|effect| effect.mutating))
            .count();
        let _ = writeln!(
            out,
            "{} in this repository; {changing} can change something.",
            count(own.len(), "tool")
        );
        out
    }
}

fn write_tool(out: &mut String, row: &Row, terminal: &Terminal) {
    let origin = row.loc.as_ref().map_or("built in".to_owned(), |loc| terminal.place(loc));
    let _ = writeln!(
        out,
        "{}  {}",
        terminal.paint(Ink::Bold, row.host_name.as_ref().unwrap_or(&row.name)),
        terminal.paint(Ink::Dim, &origin)
    );
    if let Some(reach) = &row.reach {
        let mut effects: Vec<_> = reach.effects.iter().collect();
        effects.sort_by_key(|effect| !effect.mutating);
        for effect in effects.iter().take(SHOWN) {
            let label =
                if effect.mutating { terminal.paint(Ink::Yellow, "changes") } else { "reads  ".to_owned() };
            let _ = writeln!(
                out,
                "  {label}  {}  {}",
                plain(&clip(&effect.command, 72)),
                terminal.paint(Ink::Dim, &terminal.place(&effect.loc))
            );
        }
        if effects.len() > SHOWN {
            let _ = writeln!(out, "           and {} more", effects.len() - SHOWN);
        }
        if let Some(first) = reach.unresolved.first() {
            let _ = writeln!(
                out,
                "  unknown  {} not followed  {}",
                count(reach.unresolved.len(), "call"),
                terminal.paint(Ink::Dim, &terminal.place(first))
            );
        }
    }
    write_hooks(out, row, terminal);
}

fn write_hooks(out: &mut String, row: &Row, terminal: &Terminal) {
    for hook in &row.hooks {
        let _ = writeln!(
            out,
            "  hook     {} {}  {}",
            hook.event.name,
            plain(&clip(&hook.label(), 56)),
            terminal.paint(Ink::Dim, &terminal.place(&hook.loc))
        );
    }
    if row.hooks.is_empty() {
        out.push_str(if row.host_name.is_some() {
            "  no hook sees it\n"
        } else {
            "  no configuration attaches it\n"
        });
    }
    out.push('\n');
}
