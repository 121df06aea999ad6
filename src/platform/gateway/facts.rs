//! A gateway, and each call that passes through it or round it.

use std::path::PathBuf;

use serde::Deserialize;

use crate::source::Loc;

/// The one way that calls are meant to take to a model, a service or the tools.
#[derive(Clone, Debug)]
pub struct Gateway {
    /// Its class, function or file, or the name that the policy gives it.
    pub name: String,
    pub loc: Loc,
    pub subject: Subject,
    pub services: Vec<String>,
    /// The strongest first.
    pub controls: Vec<Control>,
    /// Where the repository says that it is the only way.
    pub claim: Option<Loc>,
    /// Its table in the policy.
    pub declaration: Option<Loc>,
    /// Where other files use it: once for each.
    pub users: Vec<Loc>,
    pub bypasses: Vec<Bypass>,
    pub exempt: Vec<(Loc, Exemption)>,
    /// What a declaration of it would say.
    pub draft: Draft,
}

/// In the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Models,
    Tools,
    /// A cloud, database or HTTP service.
    Service,
}

#[derive(Clone, Debug)]
pub struct Control {
    /// `budget check`, `hooks`.
    pub name: &'static str,
    pub acts: Acts,
    /// The call or the option that applies it.
    pub loc: Loc,
    /// It is part of the client, so that whoever has the client has the control.
    pub on_client: bool,
}

/// What a control can do to a call, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Acts {
    Refuses,
    Rewrites,
    Waits,
    /// Sends it to a proxy.
    Redirects,
    /// Can throw, though nothing says what it is for.
    Checks,
    Records,
    Traces,
}

#[derive(Clone, Debug)]
pub struct Bypass {
    pub loc: Loc,
    pub way: Way,
    /// The call as it is written, without its arguments.
    pub callee: String,
    /// Empty for a tool.
    pub service: String,
    /// Where a client that is built at `loc` is used.
    pub requests: Vec<Loc>,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// Builds a client of its own.
    Client,
    /// Posts to the provider's address.
    Address,
    /// Calls the platform's provider layer.
    Layer,
    /// Sends on a client that it got elsewhere.
    Request,
    /// Runs a tool.
    Tool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Weak,
    Strong,
    Declared,
}

/// Why a call that does not pass through the gateway is no bypass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exemption {
    /// It is the gateway, or an adapter that the gateway calls.
    Beneath,
    ControlApplied,
    Probe,
    Script,
    /// It sends no prompt.
    OtherUse,
}

#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub calls: Vec<String>,
    pub methods: Vec<String>,
    pub paths: Vec<PathBuf>,
}

/// A part of a declaration that matches nothing.
#[derive(Clone, Debug)]
pub struct Unmatched {
    pub gateway: String,
    pub text: String,
    pub is_path: bool,
    pub loc: Loc,
}

#[derive(Clone, Debug, Default)]
pub struct Gateways {
    pub all: Vec<Gateway>,
    pub unmatched: Vec<Unmatched>,
    /// Calls of a model that no gateway answers for, each with its service.
    pub ungoverned: Vec<(String, Loc)>,
}
