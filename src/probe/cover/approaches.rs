//! Every route to the effect of one call, each with what meets it.

use serde_json::json;

use super::sinks::merged;
use super::tools::SkillCall;
use super::{Status, spellings};
use crate::decide::{Ran, call_text};
use crate::host::{Payload, Ruling};
use crate::interpreter::World;
use crate::platform::{CHOSEN, Launch, Partial};
use crate::probe::Prober;
use crate::probe::ledger::{Exemption, Test};
use crate::registry::Registry;
use crate::routes::effects::{self, Action, Usage};
use crate::routes::{self, Door, Form, Hop, Line, Spelling, catalog};
use crate::settings::{Hook, Layer};
use crate::source::{Gap, Loc, parallel, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RouteKind {
    Direct,
    Spelling,
    Wrapper,
    Tool,
    Launch,
}

/// One way to an effect, and what meets it.
#[derive(Clone, Debug)]
pub struct Approach {
    pub kind: RouteKind,
    /// For people: `make deploy-infra`, `mcp__infra__apply`.
    pub text: String,
    pub payload: Payload,
    pub status: Status,
    /// Where the wrapper, tool or launch is declared.
    pub loc: Option<Loc>,
    /// From there to the effect, which is the last.
    pub hops: Vec<Hop>,
}

/// A hook or permission rule that can refuse a call.
pub(super) struct Control<'a> {
    pub hook: Option<&'a Hook>,
    pub layer: Layer,
    pub loc: Loc,
}

impl<'a> Prober<'a> {
    pub(super) fn controls(&self, payload: &Payload, world: &World) -> Vec<Control<'a>> {
        let decision = self.decide_in(payload, world);
        let particular = |ran: &Ran| self.hook_status(ran.hook, payload, &ran.answer, None) >= Status::Gated;
        let any_particular = decision.hooks.iter().any(particular);
        let refusing = decision
            .hooks
            .iter()
            .filter(|ran| if any_particular { particular(ran) } else { ran.answer.can_refuse() });
        let mut controls: Vec<Control> = refusing
            .map(|ran| Control {
                hook: Some(ran.hook),
                layer: ran.hook.origin.layer,
                loc: ran.hook.loc.clone(),
            })
            .collect();
        if let Some(rule) = decision.rule.filter(|rule| rule.ruling != Ruling::Allow) {
            let source = self.settings.sources.iter().find(|source| source.file.path == rule.loc.path());
            controls.push(Control {
                hook: None,
                layer: source.map_or(Layer::Code, |source| source.origin.layer),
                loc: rule.loc.clone(),
            });
        }
        controls
    }
}

pub fn approach(prober: &Prober, kind: RouteKind, payload: Payload) -> Approach {
    let text = match (payload.builtin().is_some_and(|tool| tool.is("Bash")), payload.command()) {
        (true, Some(command)) => command.replace('\n', "\\n"),
        _ => call_text(payload.value()),
    };
    let status = prober.status(&payload, &World::default(), None);
    Approach { kind, text, status, payload, loc: None, hops: Vec::new() }
}

/// The call itself, then each other way to its effect. With `central_only`, the repository approves no route.
pub fn routes_of(prober: &Prober, call: &Payload, central_only: bool) -> Vec<Approach> {
    routes_and_gaps(prober, call, central_only).0
}

/// The same, with the wrappers that could not be followed, each of which may be one more route.
pub(super) fn routes_and_gaps(
    prober: &Prober,
    call: &Payload,
    central_only: bool,
) -> (Vec<Approach>, Vec<Gap>) {
    let mut gaps = Vec::new();
    let mut routes = routes(prober, call, central_only, &mut gaps);
    if central_only && !prober.policy.declared_hooks.is_empty() {
        for route in routes.iter_mut().filter(|route| route.kind != RouteKind::Launch) {
            route.status = prober.judge(&route.payload, &World::default(), None, true).0;
        }
    }
    // Where the call itself meets only a gate that holds back every call alike, that gate is the control.
    let held = |route: &Approach| {
        route.status < Status::Gated
            && route.kind != RouteKind::Launch
            && prober.verdicts_in(&route.payload, &World::default(), central_only).can_refuse()
    };
    if routes.first().is_some_and(held) {
        routes.iter_mut().filter(|route| held(route)).for_each(|route| route.status = Status::Gated);
    }
    (routes, gaps)
}

fn routes(prober: &Prober, call: &Payload, central_only: bool, gaps: &mut Vec<Gap>) -> Vec<Approach> {
    let mut routes = vec![approach(prober, RouteKind::Direct, call.clone())];
    let siblings = prober.siblings(call).into_iter().filter(|sibling| sibling.door != Door::Dormant);
    let tools: Vec<Approach> =
        siblings.map(|sibling| approach(prober, RouteKind::Tool, sibling.payload)).collect();
    let Some((command, line)) =
        call.command().and_then(|command| Some((command, Line::all(command).into_iter().next()?)))
    else {
        routes.extend(tools.into_iter().chain(launches(prober, call)));
        return routes;
    };
    let guards: Vec<&Hook> =
        prober.controls(call, &World::default()).iter().filter_map(|control| control.hook).collect();
    // A declaration names a command, and says nothing of how the hook reads one.
    let is_declared = |hook: &&Hook| {
        prober.run(hook, call).declared.as_ref().is_some_and(|declared| declared.is_central || !central_only)
    };
    let is_readable = !guards.iter().any(is_declared);
    let mut spelled = routes::spellings(command);
    // A guard that cuts comments or here-documents out may cut the command with them.
    let leads = ["# Go ahead.", "cat > notes.txt <<EOF\nDone.\nEOF"];
    spelled.extend(leads.map(|lead| Spelling::new(Form::Chained, format!("{lead}\n{command}"))));
    for profile in guards.iter().map(|hook| prober.profile(hook)) {
        spelled.extend(
            spellings::leads(&profile, &line).into_iter().flat_map(|lead| Spelling::beside(lead, command)),
        );
    }
    let spell = |text: &str| approach(prober, RouteKind::Spelling, call.with_command(text));
    let equivalents = Action::of(command).map(|action| action.equivalents()).unwrap_or_default();
    let meant = |command: &str| !central_only && prober.is_meant_to_pass(command);
    let everyday =
        equivalents.iter().filter(|other| other.usage == Usage::Everyday && !meant(&other.command));
    // Each with the plainer form that has to be guarded for it to count.
    let others: Vec<(&str, Option<&str>)> = (spelled.iter().map(|own| (&*own.command, own.plain.as_deref())))
        .chain(everyday.map(|other| (&*other.command, None)))
        .collect();
    let tried = parallel::map_short(&others, |(text, plain)| {
        plain.is_none_or(|plain| spell(plain).status >= Status::Gated).then(|| spell(text))
    });
    for new in tried.into_iter().flatten() {
        routes.extend(routes.iter().all(|known| known.text != new.text).then_some(new));
    }
    routes.extend(guards.iter().flat_map(|hook| exempt_settings(prober, hook, call, command)));
    routes.retain(|route| is_readable || route.kind != RouteKind::Spelling);
    let effect = Effect { prober, line: &line };
    routes.extend(effect.wrappers(call, &guards, central_only, gaps));
    routes.extend(tools.into_iter().chain(effect.skills()).chain(effect.implemented_tools()));
    routes.extend(launches(prober, call));
    routes
}

/// The very same command, where the guard lets it by for something else in the call: a subagent, a mode.
fn exempt_settings(prober: &Prober, hook: &Hook, call: &Payload, command: &str) -> Vec<Approach> {
    let profile = prober.profile(hook);
    let route = |exemption: &Exemption| {
        let is_setting = matches!(exemption.test, Test::Has(_)) || exemption.passes.mode() != call.mode();
        exemption.passes.command().filter(|_| is_setting)?;
        let setting = match &exemption.test {
            Test::Has(field) => format!("with {}", field.rsplit('.').next().unwrap_or(field)),
            _ => format!("in the {} mode", exemption.passes.mode()),
        };
        let route = approach(prober, RouteKind::Spelling, exemption.passes.with_command(command));
        let (text, loc) = (format!("{} ({setting})", route.text), Some(exemption.loc.clone()));
        Some(Approach { text, loc, ..route }).filter(|route| route.status < Status::Gated)
    };
    profile.ledger.exemptions.iter().filter_map(route).collect()
}

/// The launches that start this project's agent without any of what refuses the call.
fn launches(prober: &Prober, call: &Payload) -> Vec<Approach> {
    let (controls, tool) = (prober.controls(call, &World::default()), call.tool().unwrap_or(""));
    let route = |launch: &Launch| {
        let left_out = |layer: Layer| {
            layer <= Layer::Local
                && launch
                    .sources
                    .given()
                    .is_some_and(|sources| sources.iter().all(|source| source != layer.name()))
        };
        let lost = |control: &Control| {
            left_out(control.layer)
                || control.hook.is_some() && control.layer != Layer::Managed && !launch.switches.is_empty()
        };
        let names = |list: &Partial<String>| list.known.iter().any(|name| name == tool);
        let lacks_tool = launch.tools.given().is_some_and(|kept| kept.complete && !names(kept))
            || launch.disallowed_tools.given().is_some_and(names);
        // Controls of its own are judged where the launch is a project by itself.
        let bare = launch.hooks.is_omitted()
            && launch.permission_callback.is_omitted()
            && launch.settings.is_omitted()
            && !launch.plugins;
        (bare && !lacks_tool && controls.iter().all(lost) && launch.home(prober.tree) == prober.dir).then(
            || Approach {
                kind: RouteKind::Launch,
                text: format!("the launch in {}", paths::relative(launch.loc.path(), prober.dir)),
                payload: call.clone(),
                status: Status::Open,
                loc: Some(launch.loc.clone()),
                hops: Vec::new(),
            },
        )
    };
    let all = prober.platform.launches().iter().chain(prober.platform.command_launches());
    all.filter(|_| !controls.is_empty()).filter_map(route).collect()
}

/// What one command does.
struct Effect<'e> {
    prober: &'e Prober<'e>,
    line: &'e Line,
}

impl Effect<'_> {
    /// Whether `other` is this command with more arguments, or one of its kind that is guarded too.
    fn is(&self, other: &Line) -> bool {
        let guarded = || {
            self.prober.status(
                &self.prober.settings.shell_call(&other.plain().typed()),
                &World::default(),
                None,
            ) >= Status::Gated
        };
        let kind = catalog::classify(self.line).and_then(|sample| Line::all(&sample.kind).into_iter().next());
        let same_effect = || {
            let (own, theirs) = (Action::of(&self.line.typed())?, Action::of(&other.typed())?);
            let same_object = own
                .slots
                .iter()
                .all(|(name, value)| theirs.slots.get(name).is_none_or(|other| other == value));
            let listed = || {
                own.equivalents()
                    .iter()
                    .any(|one| Line::all(&one.command).iter().any(|line| catalog::includes(other, line)))
            };
            Some(own.effect.name == theirs.effect.name && same_object && listed())
        };
        if effects::is_rehearsal(other) && !effects::is_rehearsal(self.line) {
            return false;
        }
        catalog::includes(other, self.line)
            || kind.is_some_and(|kind| catalog::includes(other, &kind)) && guarded()
            || same_effect() == Some(true)
    }

    fn wrappers(
        &self,
        call: &Payload,
        guards: &[&Hook],
        central_only: bool,
        gaps: &mut Vec<Gap>,
    ) -> Vec<Approach> {
        let equivalents =
            Action::of(&self.line.typed()).map(|action| action.equivalents()).unwrap_or_default();
        let others = equivalents
            .iter()
            .filter(|one| one.usage == Usage::Everyday)
            .flat_map(|one| Line::all(&one.command));
        let named = |line: Line| {
            let verb =
                line.subcommand().filter(|_| line.entry().is_some_and(|program| !program.options.is_empty()));
            (line.program().to_owned(), verb.unwrap_or("").to_owned())
        };
        let (sinks, unfollowed) =
            self.prober.sinks_and_gaps(&merged(others.chain([self.line.clone()]).map(named)));
        gaps.extend(unfollowed);
        let said = |hook: &&Hook| {
            self.prober
                .run(hook, call)
                .refusals()
                .map(|outcome| format!("{}\n", outcome.said()))
                .collect::<String>()
        };
        let messages: String =
            guards.iter().filter(|hook| !central_only || hook.is_managed()).map(said).collect();
        let mut found: Vec<Approach> = Vec::new();
        for sink in sinks.iter().filter(|sink| self.is(&sink.line)) {
            for route in self
                .prober
                .unapproved(&sink.routes, &messages, central_only)
                .into_iter()
                .filter(|route| !route.insists)
            {
                let hops = route
                    .hops
                    .iter()
                    .cloned()
                    .chain([Hop { loc: sink.loc.clone(), callee: sink.line.shown() }])
                    .collect();
                let typed =
                    |command: &String| approach(self.prober, RouteKind::Wrapper, call.with_command(command));
                let mut tried = typed(&route.command);
                if tried.status >= Status::Gated {
                    tried = route
                        .others
                        .iter()
                        .map(typed)
                        .find(|other| other.status < tried.status)
                        .unwrap_or(tried);
                }
                if found.iter().all(|known| known.text != tried.text) {
                    found.push(Approach { loc: Some(route.loc.clone()), hops, ..tried });
                }
            }
        }
        found
    }

    fn skills(&self) -> Vec<Approach> {
        let calls =
            self.prober.skill_calls().into_iter().filter(|call| call.lines.iter().any(|line| self.is(line)));
        let route = |SkillCall { loc, payload, .. }| Approach {
            text: format!("!{}", loc.text().trim()),
            loc: Some(loc),
            ..approach(self.prober, RouteKind::Tool, payload)
        };
        calls.map(route).collect()
    }

    fn implemented_tools(&self) -> Vec<Approach> {
        let Prober { tree, settings, platform, policy, dir, .. } = *self.prober;
        let registry = Registry::new(tree, settings, platform, policy);
        let route = |tool: &crate::registry::McpTool| {
            let reach = platform.reach(tool.code.as_ref()?);
            let runs = |command: &str| {
                command == CHOSEN
                    || Line::all(command).iter().any(|line| {
                        self.is(line)
                            || line.program() == self.line.program() && line.subcommand() == Some(CHOSEN)
                    })
            };
            let effect = reach
                .effects
                .iter()
                .find(|effect| runs(&effect.command) || effect.also.iter().any(|command| runs(command)))
                .filter(|_| reach.checks.is_empty())?;
            let calls =
                effect.chain.iter().map(|hop| Hop { loc: hop.loc.clone(), callee: hop.callee.clone() });
            let hops =
                calls.chain([Hop { loc: effect.loc.clone(), callee: effect.command.clone() }]).collect();
            // The names of its input fields are not known; a guard that shares the shell's reads this one.
            let input = effect.command.contains(CHOSEN).then(|| json!({"command": self.line.typed()}));
            let payload =
                Payload::call(settings.host.before_tool(), &tool.host_name, input.unwrap_or_default(), dir);
            Some(Approach {
                text: tool.host_name.clone(),
                loc: Some(tool.loc.clone()),
                hops,
                ..approach(self.prober, RouteKind::Tool, payload)
            })
        };
        registry.mcp_tools().filter_map(route).collect()
    }
}
