//! The places in one file that build a client, send a prompt, or post to a provider's address.

use std::sync::LazyLock;

use memchr::memmem;

use super::Way;
use super::vocabulary::{VOCABULARY, Words};
use crate::platform::catalog::{self, CLIENTS, ClientKind};
use crate::platform::outline::{Call, Chain, Outline};
use crate::platform::sources::Source;
use crate::platform::text::{self, Needles};

pub struct Site {
    pub call: Call,
    pub way: Way,
    pub kind: &'static ClientKind,
    /// `openai-compatible` for a request whose address is not the provider's own.
    pub service: String,
    /// The constructor as the catalog spells it.
    pub path: Option<String>,
    pub sends: bool,
}

impl Site {
    fn new(call: &Call, way: Way, kind: &'static ClientKind) -> Self {
        Self { call: call.clone(), way, kind, service: kind.service.clone(), path: None, sends: true }
    }

    pub fn is_model(&self) -> bool {
        self.kind.is_model()
    }

    /// The variable or field that keeps the client.
    pub fn binding<'o>(&self, outline: &'o Outline) -> Option<&'o str> {
        outline.binding(outline.chain(&self.call).start, self.call.args.end + 1)
    }
}

fn models() -> impl Iterator<Item = &'static ClientKind> + Clone {
    CLIENTS.client.iter().filter(|kind| kind.is_model())
}

pub fn has_endpoint(text: &str) -> bool {
    static ENDPOINTS: LazyLock<Needles> =
        LazyLock::new(|| Needles::of(models().flat_map(|kind| &kind.endpoints)));
    ENDPOINTS.are_in(text)
}

/// Whether a file that imports no client library may still send on a client.
pub fn may_send(text: &str) -> bool {
    ["essages.", "ompletions.", "esponses."].iter().any(|member| {
        let mut found = memmem::find_iter(text.as_bytes(), member).map(|at| &text[at + member.len()..]);
        found.any(|rest| ["create", "stream", "parse", "New"].iter().any(|verb| rest.starts_with(verb)))
    })
}

pub fn may_have_model(source: &Source) -> bool {
    models().any(|kind| source.uses(&kind.modules)) || has_endpoint(&source.file.text)
}

pub fn find(outline: &Outline, source: &Source) -> Vec<Site> {
    let mut sites = Vec::new();
    if !source.libraries.is_empty() || may_send(&source.file.text) {
        for call in &outline.calls {
            let chain = outline.chain(call);
            let is_library =
                |path: &String| source.libraries.iter().any(|module| catalog::is_within(path, module));
            let path = outline.origin(&chain).or_else(|| through_session(outline, &chain)).filter(is_library);
            let send = send(outline, source, call, &chain, path.as_deref());
            let built = path.and_then(|path| client(outline, call, &chain, path));
            sites.extend(built.map(|site| Site { sends: send.is_some(), ..site }).or(send));
        }
        sites.extend(through_framework(outline, &sites));
    }
    models().for_each(|kind| to_address(outline, kind, &mut sites));
    sites.sort_by_key(|site| site.call.name.start);
    sites
}

/// `session.client(…)`, where the file has made `session` with a library's constructor.
fn through_session(outline: &Outline, chain: &Chain) -> Option<String> {
    let [.., receiver, name @ ("client" | "resource")] = chain.names[..] else { return None };
    let made = outline.values(receiver, outline.whole()).find_map(|value| outline.calls_in(value).first())?;
    Some(format!("{}.{name}", outline.origin(&outline.chain(made))?))
}

fn client(outline: &Outline, call: &Call, chain: &Chain, path: String) -> Option<Site> {
    let path = match () {
        _ if catalog::takes_service(&path) => {
            let first = outline.expression(call.args.start);
            format!("{path}.{}", outline.literal(first).unwrap_or("service"))
        }
        _ if chain.through_call => return None,
        _ => path,
    };
    let (kind, service) = catalog::client_of(&path)?;
    Some(Site { service, path: Some(path), ..Site::new(call, Way::Client, kind) })
}

fn send(outline: &Outline, source: &Source, call: &Call, chain: &Chain, path: Option<&str>) -> Option<Site> {
    let name = outline.name(call);
    if chain.names.len() == 1 && path.is_none() || chain.names.contains(&"threads") {
        return None;
    }
    let ends_with = |send: &String| match path {
        Some(path) => path.ends_with(send.as_str()),
        None => {
            send.ends_with(name)
                && send.rsplit('.').eq(chain.names.iter().rev().copied().take(send.split('.').count()))
        }
    };
    let kind = models().find(|kind| kind.sends.iter().any(ends_with))?;
    // Databases and text-message services have `messages.create` too.
    let is_prompt =
        source.uses(&kind.modules) || outline.mentions("model", call.args.clone()).next().is_some();
    is_prompt.then(|| Site::new(call, Way::Request, kind))
}

/// `llm.invoke(…)`, where `llm` is a client that this file builds.
fn through_framework(outline: &Outline, sites: &[Site]) -> Vec<Site> {
    let built = sites.iter().filter(|site| site.way == Way::Client && site.is_model());
    let kept: Vec<_> = built.filter_map(|site| Some((site.binding(outline)?, site.kind))).collect();
    let calls = outline
        .calls
        .iter()
        .filter(|call| !kept.is_empty() && CLIENTS.verbs.iter().any(|verb| verb == outline.name(call)));
    let sent = calls.filter(|call| sites.iter().all(|site| site.call.name != call.name)).filter_map(|call| {
        let names = outline.chain(call).names;
        Some(Site::new(call, Way::Request, kept.iter().find(|(name, _)| names.contains(name))?.1))
    });
    sent.collect()
}

fn to_address(outline: &Outline, kind: &'static ClientKind, sites: &mut Vec<Site>) {
    let (text, Some(host)) = (&outline.file.text, &kind.host) else { return };
    let in_strings = |needle: &'static String| {
        let found =
            memmem::find_iter(text.as_bytes(), needle).map(move |at| (at, &text[at + needle.len()..]));
        // A longer path is another operation, such as counting tokens.
        found.filter(|(at, rest)| {
            outline.code.as_bytes().get(*at) == Some(&b' ')
                && !outline.is_comment(*at)
                && !rest.starts_with('/')
        })
    };
    for (at, _) in kind.endpoints.iter().flat_map(in_strings) {
        let line = text[..at].rsplit('\n').next().unwrap_or("");
        let is_own =
            if line.contains("://") { line.contains(host.as_str()) } else { text::contains(text, host) };
        // Chat services have a `/v1/messages` too.
        if !is_own && !line.contains("completions") && !text.to_lowercase().contains(&kind.service) {
            continue;
        }
        let service = if is_own { kind.service.clone() } else { format!("{}-compatible", kind.service) };
        for call in requests_to(outline, at) {
            if sites.iter().all(|site| site.call.name != call.name) {
                sites.push(Site { service: service.clone(), ..Site::new(call, Way::Address, kind) });
            }
        }
    }
}

/// The requests that may use the address at `at`: in its own function, or else where its variable or function is named.
fn requests_to(outline: &Outline, at: usize) -> Vec<&Call> {
    let is_request = |call: &&Call| {
        CLIENTS.requests.iter().any(|name| name == outline.name(call)) && {
            let chain = outline.chain(call);
            let serves = |name: &&str| {
                name.ends_with("app") || *name == "routing" || name.to_lowercase().ends_with("router")
            };
            !outline.line_before(chain.start).ends_with('@') && !chain.names.iter().any(serves)
        }
    };
    let next = |at: usize| {
        let function = outline.function_at(at);
        let calls =
            outline.calls_in(function.map_or(outline.whole(), |own| outline.functions[own].span.clone()));
        calls.iter().filter(is_request).find(|call| call.function == function && call.args.end >= at)
    };
    if let Some(call) = next(at) {
        return vec![call];
    }
    let function = outline.function_at(at).map(|own| &outline.code[outline.functions[own].name.clone()]);
    let start = outline.code[..at].trim_end().len();
    let names = outline.binding(start, start).into_iter().chain(function);
    let named: Vec<_> =
        names.flat_map(|name| outline.mentions(name, outline.whole())).filter_map(next).collect();
    if named.is_empty() && Words::of(&outline.file.path.to_string_lossy()).fit(&VOCABULARY.adapters) {
        // An adapter has a helper of its own that makes the request.
        let mut round = outline.calls_in(at.saturating_sub(200)..at).iter().rev();
        return round
            .find(|call| call.args.contains(&at))
            .into_iter()
            .chain(outline.calls.iter().find(is_request))
            .take(1)
            .collect();
    }
    named
}
