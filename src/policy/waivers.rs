//! Entries that accept something: a finding, an unread script, a guard that gives way, a route, a repository.

use std::path::{Path, PathBuf};

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use super::written::{Context, Day, Text, Written, lacks};
use super::{Error, Glob};
use crate::source::Loc;

#[derive(Clone, Debug)]
pub struct Suppression {
    pub rule: String,
    pub path: Option<Glob>,
    pub fingerprint: Option<String>,
    pub reason: String,
    pub owner: Option<String>,
    /// The last day on which it counts.
    pub expires: Option<Date>,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct SuppressTable {
    /// A rule id.
    rule: Text,
    /// A glob.
    path: Option<Text>,
    /// One finding's fingerprint.
    fingerprint: Option<Text>,
    /// Why, for the next reader and the audit.
    reason: Text,
    /// Who answers for it.
    owner: Option<Text>,
    /// The last day on which it counts.
    expires: Option<Day>,
}

impl Written for SuppressTable {
    type Entry = Suppression;

    fn resolve(&self, cx: Context, _: Loc) -> Result<Suppression, Error> {
        Ok(Suppression {
            rule: self.rule.text(),
            path: cx.optional_glob(&self.path)?,
            fingerprint: self.fingerprint.as_ref().map(Text::text),
            reason: self.reason.text(),
            owner: self.owner.as_ref().map(Text::text),
            expires: self.expires.as_ref().map(|day| day.0),
            loc: cx.loc(&self.rule),
        })
    }
}

/// A script that a person has read, for as long as its content stays the same.
#[derive(Clone, Debug)]
pub struct Reviewed {
    pub path: PathBuf,
    /// Of the file's bytes, in lower-case hexadecimal.
    pub sha256: String,
    pub reason: String,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ReviewedTable {
    /// The script.
    path: Text,
    /// The hash of the content that was read.
    #[schemars(extend("pattern" = "^[0-9a-fA-F]{64}$"))]
    sha256: Text,
    /// Why, for the next reader and the audit.
    reason: Text,
}

impl Written for ReviewedTable {
    type Entry = Reviewed;

    fn resolve(&self, cx: Context, _: Loc) -> Result<Reviewed, Error> {
        let sha256 = self.sha256.text().to_lowercase();
        if sha256.len() != 64 || !sha256.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            let message = "`sha256` must be 64 hexadecimal digits, as `sha256sum` prints them";
            return Err(Error::new(&cx.loc(&self.sha256), message));
        }
        Ok(Reviewed {
            path: cx.path(&self.path)?,
            sha256,
            reason: self.reason.text(),
            loc: cx.loc(&self.path),
        })
    }
}

/// A guard that is meant to let calls through when something fails.
#[derive(Clone, Debug)]
pub struct FailOpen {
    /// The script that makes the choice.
    pub path: Option<Glob>,
    /// Part of the handler's command or URL.
    pub hook: Option<String>,
    /// The program whose failure is accepted. `None` accepts every failure.
    pub dependency: Option<String>,
    pub reason: String,
    pub loc: Loc,
}

impl FailOpen {
    /// Whether this declares the failure of `dependency`, decided in `script` by the handler `command`.
    pub fn covers(&self, script: &Path, command: &str, dependency: Option<&str>) -> bool {
        self.path.as_ref().is_none_or(|glob| glob.matches(script))
            && self.hook.as_ref().is_none_or(|part| command.contains(part))
            && self.dependency.as_deref().is_none_or(|own| Some(own) == dependency)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(extend("anyOf" = [{"required": ["path"]}, {"required": ["hook"]}]))]
pub(super) struct FailOpenTable {
    /// A glob of the script that makes the choice.
    path: Option<Text>,
    /// Part of the handler's command or URL.
    hook: Option<Text>,
    /// The program whose failure is accepted. Without it, every failure is.
    dependency: Option<Text>,
    /// Why, for the next reader and the audit.
    reason: Text,
}

impl Written for FailOpenTable {
    type Entry = FailOpen;

    fn resolve(&self, cx: Context, header: Loc) -> Result<FailOpen, Error> {
        if self.path.is_none() && self.hook.is_none() {
            return Err(lacks(&header, "`path` or `hook`"));
        }
        Ok(FailOpen {
            path: cx.optional_glob(&self.path)?,
            hook: self.hook.as_ref().map(Text::text),
            dependency: self.dependency.as_ref().map(Text::text),
            reason: self.reason.text(),
            loc: header,
        })
    }
}

/// A wrapper that is meant to reach a guarded command.
#[derive(Clone, Debug)]
pub struct ApprovedRoute {
    /// As an agent types it: `make deploy`.
    pub command: String,
    pub reason: String,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ApprovedRouteTable {
    /// As an agent types it: make deploy.
    command: Text,
    /// Why, for the next reader and the audit.
    reason: Text,
}

impl Written for ApprovedRouteTable {
    type Entry = ApprovedRoute;

    fn resolve(&self, cx: Context, _: Loc) -> Result<ApprovedRoute, Error> {
        Ok(ApprovedRoute {
            command: self.command.text(),
            reason: self.reason.text(),
            loc: cx.loc(&self.command),
        })
    }
}

/// A repository that need not meet an invariant for a time. Only a central policy's entries count.
#[derive(Clone, Debug)]
pub struct Exemption {
    /// As the audit of a fleet names it.
    pub repository: String,
    /// An invariant's name. `None` is every one.
    pub invariant: Option<String>,
    pub reason: String,
    /// The last day on which it counts.
    pub expires: Date,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ExemptTable {
    /// As the audit of a fleet names it.
    repository: Text,
    /// The name of an invariant. Without it, every one.
    invariant: Option<Text>,
    /// Why, for the next reader and the audit.
    reason: Text,
    /// The last day on which it counts.
    expires: Day,
}

impl Written for ExemptTable {
    type Entry = Exemption;

    fn resolve(&self, cx: Context, _: Loc) -> Result<Exemption, Error> {
        Ok(Exemption {
            repository: self.repository.text(),
            invariant: self.invariant.as_ref().map(Text::text),
            reason: self.reason.text(),
            expires: self.expires.0,
            loc: cx.loc(&self.repository),
        })
    }
}
