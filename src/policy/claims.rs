//! What a team claims of its hooks: invariants, what an unreadable hook does, and how reliable a service is.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Deserialize;

use super::written::{At, Context, Text, Written, lacks};
use super::{Error, Stated};
use crate::source::Loc;

const EFFECT: &str = "effect";

/// A tool call as people write it: `Bash(terraform apply)`, `Edit(.env)`, `mcp__infra__apply`; or `effect:force-push`.
#[derive(Clone, Debug)]
pub struct Call {
    pub text: String,
    pub tool: String,
    /// What stands in the brackets, or "".
    pub argument: String,
    pub loc: Loc,
}

impl Call {
    pub(super) fn parse(Stated { text, loc }: Stated) -> Result<Self, Error> {
        let (tool, argument) = match text.split_once(':') {
            Some((EFFECT, name)) => {
                return Ok(Self { tool: EFFECT.into(), argument: name.into(), text, loc });
            }
            _ => text.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or((&text, "")),
        };
        let named = tool.starts_with(|c: char| c.is_ascii_uppercase()) || tool.starts_with("mcp__");
        if !named || !tool.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            let message = format!("`{text}` is not a call; a command is written `Bash(git push)`");
            return Err(Error::new(&loc, message));
        }
        Ok(Self { tool: tool.into(), argument: argument.into(), text, loc })
    }

    /// The name in `effect:NAME`, which stands for every call with that effect.
    pub fn effect(&self) -> Option<&str> {
        (self.tool == EFFECT).then_some(&self.argument)
    }
}

fn calls(cx: Context, written: &[Text]) -> Result<Vec<Call>, Error> {
    cx.all_stated(written).into_iter().map(Call::parse).collect()
}

/// A claim about what the hooks and permission rules enforce.
#[derive(Clone, Debug)]
pub struct Invariant {
    pub name: String,
    /// Refused whatever the state of the world.
    pub refused: Vec<Call>,
    /// Can be refused, on every route and under every fault.
    pub gated: Vec<Call>,
    pub passes: Vec<Call>,
    pub owner: Option<String>,
    /// Ids in a framework of controls, such as `CC8.1`.
    pub controls: Vec<String>,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(extend("anyOf" = [{"required": ["refused"]}, {"required": ["gated"]}, {"required": ["passes"]}]))]
pub(super) struct InvariantTable {
    /// The claim, in words.
    name: Text,
    /// Calls that are always refused.
    #[serde(default)]
    refused: Vec<Text>,
    /// Calls that can be refused, on every route and under every fault.
    #[serde(default)]
    gated: Vec<Text>,
    /// Calls that are not refused.
    #[serde(default)]
    passes: Vec<Text>,
    /// Who answers for it.
    owner: Option<Text>,
    /// The ids of the controls that it implements, such as CC8.1.
    #[serde(default)]
    controls: Vec<Text>,
}

impl Written for InvariantTable {
    type Entry = Invariant;

    fn resolve(&self, cx: Context, header: Loc) -> Result<Invariant, Error> {
        if self.refused.is_empty() && self.gated.is_empty() && self.passes.is_empty() {
            return Err(lacks(&header, "a call under `refused`, `gated` or `passes`"));
        }
        Ok(Invariant {
            name: self.name.text(),
            refused: calls(cx, &self.refused)?,
            gated: calls(cx, &self.gated)?,
            passes: calls(cx, &self.passes)?,
            owner: self.owner.as_ref().map(Text::text),
            controls: self.controls.iter().map(Text::text).collect(),
            loc: cx.loc(&self.name),
        })
    }
}

/// What a hook that cannot be interpreted is said to do.
#[derive(Clone, Debug)]
pub struct DeclaredHook {
    /// Part of its command or URL.
    pub hook: String,
    /// Empty: it only observes.
    pub refuses: Vec<Call>,
    pub reason: String,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct DeclaredHookTable {
    /// Part of the handler's command or URL.
    hook: Text,
    /// The calls that it refuses. Empty: it only observes.
    #[serde(default)]
    refuses: Vec<Text>,
    /// Why, for the next reader and the audit.
    reason: Text,
}

impl Written for DeclaredHookTable {
    type Entry = DeclaredHook;

    fn resolve(&self, cx: Context, _: Loc) -> Result<DeclaredHook, Error> {
        Ok(DeclaredHook {
            hook: self.hook.text(),
            refuses: calls(cx, &self.refuses)?,
            reason: self.reason.text(),
            loc: cx.loc(&self.hook),
        })
    }
}

/// Something that a guard asks, with the figures that turn its outages into an exposure.
#[derive(Clone, Debug)]
pub struct Dependency {
    pub name: String,
    /// The program that the guard runs to ask it; `http` for a library's request.
    pub program: String,
    /// Per cent of the time.
    pub availability: Option<f64>,
    pub calls_per_hour: Option<f64>,
    /// From 0 to 1: how many of those calls the guard would refuse.
    pub violation_share: Option<f64>,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct DependencyTable {
    /// Its name in the audit.
    name: Text,
    /// The program that a guard runs to ask it; http for a library's request. Default: the name.
    program: Option<Text>,
    /// Per cent of the time.
    #[schemars(range(min = 0, max = 100))]
    availability: Option<At<f64>>,
    /// Guarded calls an hour.
    #[schemars(range(min = 0))]
    calls_per_hour: Option<At<f64>>,
    /// The share of those calls that the guard would refuse.
    #[schemars(range(min = 0, max = 1))]
    violation_share: Option<At<f64>>,
}

impl Written for DependencyTable {
    type Entry = Dependency;

    fn resolve(&self, cx: Context, _: Loc) -> Result<Dependency, Error> {
        let within = |number: &Option<At<f64>>, range: RangeInclusive<f64>, wanted: &str| match number {
            Some(number) if !range.contains(&**number) => {
                Err(Error::new(&cx.loc(number), format!("this must be {wanted}")))
            }
            number => Ok(number.as_deref().copied()),
        };
        Ok(Dependency {
            name: self.name.text(),
            program: self.program.as_ref().unwrap_or(&self.name).text(),
            availability: within(
                &self.availability,
                0.0..=100.0,
                "a percentage from 0 to 100, such as 99.5",
            )?,
            calls_per_hour: within(&self.calls_per_hour, 0.0..=f64::MAX, "a number that is not negative")?,
            violation_share: within(&self.violation_share, 0.0..=1.0, "a fraction from 0 to 1, such as 0.1")?,
            loc: cx.loc(&self.name),
        })
    }
}
