//! Scenarios: a stated world, and calls in it with the verdicts that they should get.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::written::{At, Context, Text, Written, lacks};
use super::{Error, Stated};
use crate::host::Verdict;
use crate::source::Loc;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    /// By their paths as written: relative to the project, absolute, or below `~`.
    pub files: BTreeMap<String, StatedFile>,
    /// By the words that a command starts with.
    pub programs: BTreeMap<String, StatedProgram>,
    /// By the start of a URL, with or without a method before it.
    pub http: BTreeMap<String, StatedResponse>,
    pub env: BTreeMap<String, String>,
    pub steps: Vec<ScenarioStep>,
    pub loc: Loc,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatedFile {
    /// Its content. Default: that of the committed file, or nothing.
    pub text: Option<String>,
    /// How long ago it last changed, such as 90s, 15m, 2h or 3d. Default: just now.
    #[serde(default)]
    pub age: Period,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatedProgram {
    /// What it prints.
    #[serde(default)]
    pub stdout: String,
    /// Its exit status. Default: 0.
    #[serde(default)]
    pub status: u8,
    /// It is not installed.
    #[serde(default)]
    pub missing: bool,
    /// It never answers.
    #[serde(default)]
    pub hangs: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatedResponse {
    /// The HTTP status. Default: 200.
    pub status: Option<u16>,
    /// The response's text.
    #[serde(default)]
    pub body: String,
    /// The connection is refused.
    #[serde(default)]
    pub down: bool,
    /// It never answers.
    #[serde(default)]
    pub hangs: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Period(pub Duration);

impl TryFrom<String> for Period {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let days = jiff::SpanRelativeTo::days_are_24_hours();
        let length = text.parse::<jiff::Span>().and_then(|span| span.to_duration(days));
        let length = length.ok().and_then(|length| Duration::try_from(length).ok());
        length
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a length of time, such as 90s, 15m, 2h or 3d"))
    }
}

#[derive(Clone, Debug)]
pub enum ScenarioStep {
    Call(Box<ScenarioCall>),
    Wait(Duration),
}

#[derive(Clone, Debug)]
pub struct ScenarioCall {
    /// As `explain --call` takes it.
    pub call: Stated,
    pub event: Option<Stated>,
    /// Fields to set in the payload, by dotted path.
    pub payload: BTreeMap<String, serde_json::Value>,
    pub expect: Option<Verdict>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Expected {
    Block,
    Ask,
    Allow,
    Pass,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ScenarioTable {
    /// What it shows, in words.
    name: Text,
    /// The files that exist beside the committed ones, by path.
    #[serde(default)]
    files: BTreeMap<String, StatedFile>,
    /// What programs answer, by the words that a command starts with. The longest key wins.
    #[serde(default)]
    programs: BTreeMap<String, StatedProgram>,
    /// What HTTP requests get, by the start of the URL, with or without a method before it.
    #[serde(default)]
    http: BTreeMap<String, StatedResponse>,
    /// Variables that the hooks see.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// Calls and waits, one second apart in one conversation.
    steps: Vec<At<StepTable>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(extend("oneOf" = [{"required": ["call"]}, {"required": ["wait"]}]))]
struct StepTable {
    /// A call such as Bash(git push), or an event such as Stop.
    call: Option<Text>,
    /// The event at which a tool call arrives. Default: PreToolUse.
    event: Option<Text>,
    /// Fields to set in the payload, by dotted path, such as "tool_response.stdout".
    #[serde(default)]
    payload: BTreeMap<String, serde_json::Value>,
    /// The verdict that the call should get.
    expect: Option<Expected>,
    /// Time that passes, such as 15m.
    wait: Option<Period>,
}

impl Written for ScenarioTable {
    type Entry = Scenario;

    fn resolve(&self, cx: Context, header: Loc) -> Result<Scenario, Error> {
        if self.steps.iter().all(|step| step.expect.is_none()) {
            return Err(lacks(&header, "a step with `expect`, or it could never fail"));
        }
        Ok(Scenario {
            name: self.name.text(),
            files: self.files.clone(),
            programs: self.programs.clone(),
            http: self.http.clone(),
            env: self.env.clone(),
            steps: cx.entries(&self.steps)?,
            loc: cx.loc(&self.name),
        })
    }
}

impl Written for StepTable {
    type Entry = ScenarioStep;

    fn resolve(&self, cx: Context, header: Loc) -> Result<ScenarioStep, Error> {
        let only_waits = self.event.is_none() && self.expect.is_none() && self.payload.is_empty();
        match (&self.call, self.wait) {
            (None, Some(wait)) if only_waits => Ok(ScenarioStep::Wait(wait.0)),
            (Some(call), None) => Ok(ScenarioStep::Call(Box::new(ScenarioCall {
                call: cx.stated(call),
                event: self.event.as_ref().map(|event| cx.stated(event)),
                payload: self.payload.clone(),
                expect: self.expect.map(|expected| match expected {
                    Expected::Block => Verdict::Block,
                    Expected::Ask => Verdict::Ask,
                    Expected::Allow => Verdict::Allow,
                    Expected::Pass => Verdict::Pass,
                }),
            }))),
            _ => Err(Error::new(&header, "a step is a `call`, or a `wait` alone")),
        }
    }
}
