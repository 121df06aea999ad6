//! The whole of a policy file. `docs/hookproof.schema.json` is generated from these types.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::claims::{DeclaredHookTable, DependencyTable, InvariantTable};
use super::code::{CodeTable, GatewayTable, ServerTable, SinkTable};
use super::scenario::ScenarioTable;
use super::waivers::{ApprovedRouteTable, ExemptTable, FailOpenTable, ReviewedTable, SuppressTable};
use super::written::{At, Context, Text, suggest};
use super::{Code, Error, Policy, Severity, VERSION};
use crate::source::{File, Loc, System};

/// Files that stand in for this machine's layers.
#[derive(Clone, Debug, Default)]
pub struct Layers {
    pub managed: Option<PathBuf>,
    pub user: Option<PathBuf>,
    pub settings: Option<PathBuf>,
    pub plugin_dirs: Vec<PathBuf>,
}

impl Layers {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.managed.iter().chain(&self.user).chain(&self.settings).chain(&self.plugin_dirs)
    }

    /// Takes from `other` what this does not name.
    pub(super) fn fill(&mut self, other: Self) {
        self.managed = self.managed.take().or(other.managed);
        self.user = self.user.take().or(other.user);
        self.settings = self.settings.take().or(other.settings);
        self.plugin_dirs.extend(other.plugin_dirs);
    }
}

#[derive(Clone, Debug)]
pub struct RuleSeverity {
    pub rule: String,
    pub severity: Severity,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "hookproof.toml")]
struct Document {
    /// The version of this format.
    #[schemars(extend("const" = VERSION))]
    version: i64,
    /// The agents that the team uses. Default: those that the repository has hooks for.
    #[serde(default)]
    hosts: Vec<Text>,
    /// The systems that the team uses. Default: Linux and macOS.
    #[serde(default)]
    os: Vec<System>,
    /// Globs of paths whose findings are not reported.
    #[serde(default)]
    exclude: Vec<Text>,
    /// The only rules that run. Empty means all.
    #[serde(default)]
    select: Vec<Text>,
    /// Rules that do not run.
    #[serde(default)]
    ignore: Vec<Text>,
    /// A severity for each rule id.
    #[serde(default)]
    severity: BTreeMap<String, At<Severity>>,
    /// Committed files that stand in for this machine's layers.
    #[serde(default)]
    layers: LayersTable,
    /// Claims about what is enforced.
    #[serde(default)]
    invariant: Vec<At<InvariantTable>>,
    /// Calls in a stated world, with the verdicts that they should get.
    #[serde(default)]
    scenario: Vec<At<ScenarioTable>>,
    /// What hooks do that cannot be interpreted.
    #[serde(default)]
    declared_hook: Vec<At<DeclaredHookTable>>,
    /// Findings that are accepted.
    #[serde(default)]
    suppress: Vec<At<SuppressTable>>,
    /// Scripts that a person has read.
    #[serde(default)]
    reviewed: Vec<At<ReviewedTable>>,
    /// Guards that are meant to let calls through when something fails.
    #[serde(default)]
    fail_open: Vec<At<FailOpenTable>>,
    /// Wrappers that are meant to reach a guarded command.
    #[serde(default)]
    approved_route: Vec<At<ApprovedRouteTable>>,
    /// In a central policy: repositories that need not meet an invariant for a time.
    #[serde(default)]
    exempt: Vec<At<ExemptTable>>,
    /// What the guards ask, with figures for the audit.
    #[serde(default)]
    dependency: Vec<At<DependencyTable>>,
    /// What the platform's source cannot reveal.
    #[serde(default)]
    code: CodeTable,
    /// In-house functions that do what a command does.
    #[serde(default)]
    sink: Vec<At<SinkTable>>,
    /// Constructors or functions that only some files may call.
    #[serde(default)]
    gateway: Vec<At<GatewayTable>>,
    /// Where to learn an MCP server's tools.
    #[serde(default)]
    server: Vec<At<ServerTable>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct LayersTable {
    /// A managed settings file, or a folder with its drop-ins.
    managed: Option<Text>,
    /// A user settings file, or a folder like ~/.claude.
    user: Option<Text>,
    /// A file given to the host with --settings.
    settings: Option<Text>,
    /// Folders given to the host with --plugin-dir.
    #[serde(default)]
    plugin_dirs: Vec<Text>,
}

pub(super) fn schema() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Document>().to_value()
}

pub(super) fn policy(file: &Arc<File>, dir: &Path, root: &Path) -> Result<Policy, Error> {
    let cx = Context { file, dir, root };
    let document = read(cx)?;
    let beside = file.path.parent().unwrap_or(dir);
    let layers = Context { dir: beside, root: if beside.starts_with(root) { root } else { beside }, ..cx };
    let severity = |(rule, level): (&String, &At<Severity>)| RuleSeverity {
        rule: rule.clone(),
        severity: **level,
        loc: cx.loc(level),
    };
    Ok(Policy {
        file: Some(file.clone()),
        hosts: cx.all_stated(&document.hosts),
        systems: document.os,
        layers: Layers {
            managed: layers.optional_path(&document.layers.managed)?,
            user: layers.optional_path(&document.layers.user)?,
            settings: layers.optional_path(&document.layers.settings)?,
            plugin_dirs: document
                .layers
                .plugin_dirs
                .iter()
                .map(|dir| layers.path(dir))
                .collect::<Result<_, _>>()?,
        },
        exclude: cx.globs(&document.exclude)?,
        select: cx.all_stated(&document.select),
        ignore: cx.all_stated(&document.ignore),
        severity: document.severity.iter().map(severity).collect(),
        invariants: cx.entries(&document.invariant)?,
        scenarios: cx.entries(&document.scenario)?,
        declared_hooks: cx.entries(&document.declared_hook)?,
        suppressions: cx.entries(&document.suppress)?,
        reviewed: cx.entries(&document.reviewed)?,
        fail_open: cx.entries(&document.fail_open)?,
        approved_routes: cx.entries(&document.approved_route)?,
        exemptions: cx.entries(&document.exempt)?,
        dependencies: cx.entries(&document.dependency)?,
        code: Code {
            tool_decorators: cx.all_stated(&document.code.tool_decorators),
            checks: cx.all_stated(&document.code.checks),
            sinks: cx.entries(&document.sink)?,
            gateways: cx.entries(&document.gateway)?,
            servers: cx.entries(&document.server)?,
        },
        ..Policy::default()
    })
}

fn read(cx: Context) -> Result<Document, Error> {
    let error = |lead: &str, error: toml::de::Error| {
        Error::new(&cx.place(error.span().unwrap_or(0..0)), format!("{lead}{}", error.message()))
    };
    let table = DeTable::parse(&cx.file.text).map_err(|cause| error("not valid TOML: ", cause))?;
    // A newer file may have keys that this release lacks, and its version explains them.
    let version = table.get_ref().get("version");
    let at = version.map_or_else(|| cx.file.line_loc(1), |version| cx.place(version.span()));
    let stated = version.and_then(|version| version.get_ref().as_integer());
    if let Some(newer) =
        stated.and_then(|number| number.as_str().parse::<i64>().ok()).filter(|n| *n > VERSION)
    {
        let message = format!(
            "this is version {newer} of the format, and this hookproof reads up to {VERSION}; upgrade hookproof"
        );
        return Err(Error::new(&at, message));
    }
    let unversioned = Error::new(&at, format!("the file must start with `version = {VERSION}`"));
    match Document::deserialize(toml::de::Deserializer::from(table.clone())) {
        Ok(document) if document.version == VERSION => Ok(document),
        Ok(_) => Err(unversioned),
        Err(cause) => Err(unknown_key(cx, table.get_ref(), &schema())
            .unwrap_or_else(|| if stated.is_some() { error("", cause) } else { unversioned })),
    }
}

/// The first key that the schema lacks, with the nearest that it has.
fn unknown_key(cx: Context, table: &DeTable, schema: &Value) -> Option<Error> {
    let below = |value: &Spanned<DeValue>, schema: &Value| match value.get_ref() {
        DeValue::Table(table) => unknown_key(cx, table, schema),
        DeValue::Array(items) => {
            items.iter().find_map(|item| unknown_key(cx, item.get_ref().as_table()?, &schema["items"]))
        }
        _ => None,
    };
    let errors = table.iter().filter_map(|(key, value)| {
        let Some(known) = schema["properties"].as_object() else {
            return below(value, &schema["additionalProperties"]);
        };
        let name: &str = key.get_ref();
        if let Some(schema) = known.get(name) {
            return below(value, schema);
        }
        let known: Vec<&str> = known.keys().map(String::as_str).collect();
        let hint = suggest(name, &known).unwrap_or_else(|| format!("the keys here are {}", known.join(", ")));
        Some(Error::new(&cx.place(key.span()), format!("unknown key `{name}`; {hint}")))
    });
    errors.min_by_key(|error| error.loc.span)
}
