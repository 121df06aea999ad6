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
    /// Seconds since 1970 at its start.
    pub now: i64,
    pub world: StatedWorld,
    pub steps: Vec<ScenarioStep>,
    pub loc: Loc,
}

#[derive(Clone, Debug, Default)]
pub struct StatedWorld {
    /// By their paths as written: relative to the project, absolute, or below `~`.
    pub files: BTreeMap<String, StatedFile>,
    /// By the words that a command starts with.
    pub programs: BTreeMap<String, StatedProgram>,
    /// By the start of a URL, with or without a method before it.
    pub http: BTreeMap<String, StatedResponse>,
    pub env: BTreeMap<String, String>,
}

impl Scenario {
    /// 2030-01-07T12:00:00Z, a Monday.
    pub const START: i64 = 1_894_017_600;
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatedFile {
    /// Its content. Default: that of the committed file, or nothing.
    pub text: Option<String>,
    /// How long ago it last changed, such as 90s, 15m, 2h or 3d. Default: just now.
    #[serde(default)]
    pub age: Period,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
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

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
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
pub struct ScenarioStep {
    /// The time that passes first.
    pub wait: Duration,
    /// What changes in the world then.
    pub world: StatedWorld,
    pub call: Option<ScenarioCall>,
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
    /// The time at which it starts. Default: 2030-01-07T12:00:00Z.
    now: Option<Text>,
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
    #[serde(default)]
    steps: Vec<At<StepTable>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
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
    /// Time that passes first, such as 15m.
    #[serde(default)]
    wait: Period,
    /// Files that are written first, as by the agent.
    #[serde(default)]
    files: BTreeMap<String, StatedFile>,
    /// What programs answer from here on.
    #[serde(default)]
    programs: BTreeMap<String, StatedProgram>,
    /// What HTTP requests get from here on.
    #[serde(default)]
    http: BTreeMap<String, StatedResponse>,
}

impl Written for ScenarioTable {
    type Entry = Scenario;

    fn resolve(&self, cx: Context, _: Loc) -> Result<Scenario, Error> {
        let start = |now: &Text| {
            let time = now.text().parse::<jiff::Timestamp>().map(jiff::Timestamp::as_second);
            time.map_err(|_| Error::new(&cx.loc(now), "this must be a time such as 2030-01-07T12:00:00Z"))
        };
        let (files, programs, http, env) =
            (self.files.clone(), self.programs.clone(), self.http.clone(), self.env.clone());
        Ok(Scenario {
            name: self.name.text(),
            now: self.now.as_ref().map_or(Ok(Scenario::START), start)?,
            world: StatedWorld { files, programs, http, env },
            steps: cx.entries(&self.steps)?,
            loc: cx.loc(&self.name),
        })
    }
}

impl Written for StepTable {
    type Entry = ScenarioStep;

    fn resolve(&self, cx: Context, header: Loc) -> Result<ScenarioStep, Error> {
        if self.call.is_none() && (self.event.is_some() || self.expect.is_some() || !self.payload.is_empty())
        {
            return Err(lacks(&header, "a `call`"));
        }
        let call = self.call.as_ref().map(|call| ScenarioCall {
            call: cx.stated(call),
            event: self.event.as_ref().map(|event| cx.stated(event)),
            payload: self.payload.clone(),
            expect: self.expect.map(|expected| match expected {
                Expected::Block => Verdict::Block,
                Expected::Ask => Verdict::Ask,
                Expected::Allow => Verdict::Allow,
                Expected::Pass => Verdict::Pass,
            }),
        });
        let (files, programs, http) = (self.files.clone(), self.programs.clone(), self.http.clone());
        Ok(ScenarioStep {
            wait: self.wait.0,
            world: StatedWorld { files, programs, http, env: BTreeMap::new() },
            call,
        })
    }
}
