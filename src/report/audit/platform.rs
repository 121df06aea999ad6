//! The layers and what they lose, the boundary graphs, and the tools and clients.

use super::Part;
use super::enforced::long_table;
use super::page::*;
use crate::audit::graph::{Boundary, Node};
use crate::audit::{Tool, clip};
use crate::report::terminal::count;

/// Effects that are shown for one tool.
const EFFECTS: usize = 3;

impl<'a> Part<'a> {
    pub(super) fn platform(&self) -> Vec<Block<'a>> {
        [self.layers(), self.graphs(), self.gateways(), self.inventory()].into_iter().flatten().collect()
    }

    fn layers(&self) -> Vec<Block<'a>> {
        let layers = &self.audited.layers;
        let hooks = layers.hooks.iter().map(|hook| {
            let matcher =
                if hook.matcher.is_empty() { line("all") } else { vec![Span::Code(hook.matcher.clone())] };
            vec![
                line(hook.layer.name()),
                line(hook.event),
                matcher,
                vec![Span::Code(hook.name.clone())],
                vec![place(&hook.place)],
            ]
        });
        let lost = layers.lost.iter().map(|loss| vec![note(&loss.what), note(&loss.cause)]);
        let mut blocks = vec![
            self.subheading("Hooks, by layer"),
            paragraph(
                "Settings come in layers: managed (the organisation's), user (one person's), project (committed) and local (one person's, for this project). Their hooks add up.",
            ),
            long_table(
                &["Layer", "Event", "Matcher", "Hook", "Where"],
                hooks,
                "hook",
                "No hook is in force.",
            ),
            long_table(
                &["Overridden or lost", "Why"],
                lost,
                "lost item",
                "No hook or rule is overridden or lost.",
            ),
        ];
        let examples = format!(
            "Examples and templates hold {}, not in force.",
            count(layers.template_hooks, "further hook")
        );
        blocks.extend((layers.template_hooks > 0).then(|| paragraph(examples)));
        blocks
    }

    fn graphs(&self) -> Vec<Block<'a>> {
        let graph = &self.audited.graph;
        if graph.boundaries.is_empty() {
            return Vec::new();
        }
        let mut blocks = vec![
            self.subheading("What runs, in which order"),
            paragraph(
                "Hooks in one column run at the same time, whatever their order in the file. A dashed line carries data. A red box marked ! is in conflict with another.",
            ),
        ];
        let is_telling = |boundary: &&Boundary| graph.boundaries.len() <= 4 || !boundary.conflicts.is_empty();
        let (shown, rest): (Vec<_>, Vec<_>) = graph.boundaries.iter().partition(is_telling);
        blocks.extend(shown.into_iter().map(|boundary| self.boundary(boundary)));
        let summary = line(format!("{} with no conflict", count(rest.len(), "diagram")));
        blocks.extend((!rest.is_empty()).then(|| {
            Block::Fold(String::new(), summary, rest.into_iter().map(|one| self.boundary(one)).collect())
        }));
        let end = |node: &Node| format!("{} ({})", name(node), node.event);
        let links = graph.links.iter().map(|link| link.carries.sentence(&end(&link.from), &end(&link.to)));
        // One script may be registered for several tools.
        let links = indexmap::IndexSet::<String>::from_iter(links);
        blocks.push(facts([("Between events", items(links.iter().map(|link| line(sentence(link)))))]));
        blocks
    }

    fn boundary(&self, boundary: &'a Boundary) -> Block<'a> {
        let end = |id: &str| boundary.node(id).map(name).unwrap_or_default();
        let flows = boundary
            .edges
            .iter()
            .map(|edge| line(sentence(&edge.carries.sentence(&end(&edge.from), &end(&edge.to)))));
        let conflicts = boundary.conflicts.iter().map(|conflict| {
            let text = vec![
                Span::Badge(Tone::Bad, "conflict".into()),
                prose(format!(" {} ", sentence(&conflict.message))),
            ];
            [text, self.to_finding(conflict.finding, line(format!("Finding {}", conflict.finding + 1)))]
                .concat()
        });
        Block::Card(Card {
            anchor: String::new(),
            tone: if boundary.conflicts.is_empty() { Tone::Neutral } else { Tone::Bad },
            title: vec![Span::Strong(boundary.title())],
            body: std::iter::once(Block::Graph(boundary)).chain(items(conflicts.chain(flows))).collect(),
        })
    }

    fn gateways(&self) -> Vec<Block<'a>> {
        let tools = &self.audited.tools;
        if tools.gateways.is_empty() && tools.ungoverned.is_empty() {
            return Vec::new();
        }
        let mut blocks = vec![self.subheading("Gateways and model calls")];
        for gateway in &tools.gateways {
            let kind = if gateway.guards == "tools" { "Executor " } else { "Gateway " };
            let services = Some(&gateway.services).filter(|all| !all.is_empty());
            let services = services.map_or(" ".to_owned(), |all| format!(" for {} ", all.join(", ")));
            let said = |text: &str, at| vec![prose(format!("{text} ")), place(at)];
            let controls = gateway.controls.iter().map(|control| said(&control.name, &control.place));
            let claim = gateway.claim.iter().map(|claim| said("stated to be the only way", claim));
            let round = gateway.round.iter().map(|bypass| {
                let (tone, word) = if bypass.evidence == "weak" {
                    (Tone::Doubt, "may go round")
                } else {
                    (Tone::Bad, "goes round")
                };
                let call = vec![Span::Code(bypass.call.clone()), prose(format!(" {}", bypass.service))];
                vec![vec![Span::Badge(tone, word.into())], vec![place(&bypass.place)], call]
            });
            let through =
                gateway.through.iter().map(|user| vec![line("goes through"), vec![place(user)], line("")]);
            let exempt = gateway
                .exempt
                .iter()
                .map(|one| vec![line("exempt"), vec![place(&one.place)], line(&one.reason)]);
            let head = ["Standing", "Where", "What"];
            blocks.push(Block::Card(Card {
                anchor: String::new(),
                tone: if gateway.round.iter().all(|bypass| bypass.evidence == "weak") {
                    Tone::Neutral
                } else {
                    Tone::Bad
                },
                title: vec![
                    prose(kind),
                    Span::Code(gateway.name.clone()),
                    prose(services),
                    place(&gateway.place),
                ],
                body: vec![
                    facts([("Controls", items(controls.chain(claim)))]),
                    table(&head, round, "Nothing was found that goes round it."),
                    long_table(&head, through.chain(exempt), "other call", "No other call was found."),
                ],
            }));
        }
        let ungoverned =
            tools.ungoverned.iter().map(|call| vec![line(&call.service), vec![place(&call.place)]]);
        let none = "A gateway answers for every model call that was found.";
        blocks.push(long_table(
            &["Model with no gateway", "Where"],
            ungoverned,
            "ungoverned model call",
            none,
        ));
        blocks
    }

    fn inventory(&self) -> Vec<Block<'a>> {
        let tools = &self.audited.tools;
        let own = tools.tools.iter().filter(|tool| tool.place.is_some());
        let rows = own.map(|tool| {
            let mut name =
                vec![Span::Code(tool.host_name.as_ref().unwrap_or(&tool.name).clone()), Span::Break];
            name.extend(tool.place.iter().map(place));
            let none = if tool.host_name.is_some() { "none" } else { "no settings attach this tool" };
            vec![name, effects(tool), stacked(tool.hooks.iter().map(|hook| vec![place(hook)]), none)]
        });
        let guarded = self.audited.guarded_tools.iter().map(|one| {
            let names: Vec<String> = one.tools.iter().map(|name| format!("`{name}`")).collect();
            let seen = match names.len() {
                0 => "none".into(),
                n if n == one.of => "all".into(),
                _ => few(&names, 12),
            };
            let scope = one.scope.iter().map(|scope| format!(", {scope}")).collect::<String>();
            line(format!(
                "Of {}'s {}, guards see {seen} before the call runs{scope}.",
                one.host,
                count(one.of, "built-in tool")
            ))
        });
        let servers = tools.open_servers.iter().map(|server| {
            vec![
                prose("The server "),
                Span::Code(server.name.clone()),
                prose(" may have tools that are not listed. "),
                place(&server.place),
            ]
        });
        let clients = self.audited.clients.iter().filter(|client| !client.is_listed);
        let clients = clients.map(|client| vec![vec![place(&client.note.place)], line(&client.note.text)]);
        let other = if self.audited.clients.is_empty() { "" } else { " other" };
        let mut blocks = vec![
            self.subheading("Tools and clients"),
            long_table(
                &["Tool", "What it can do", "Hooks that see it"],
                rows,
                "tool",
                "The repository implements no tool of its own.",
            ),
        ];
        blocks.extend(self.audited.tools.tools.iter().any(|tool| !tool.effects.is_empty()).then(|| {
            paragraph("An effect is written as a command that does the same: SQL as `psql -c`, whatever the database.")
        }));
        blocks.extend(items(guarded));
        blocks.extend(items(servers));
        blocks.push(long_table(
            &["Code", "What it starts or connects to"],
            clients,
            "agent and client call",
            &format!(
                "No{other} code was found that starts an agent, or builds a client that hookproof knows."
            ),
        ));
        blocks
    }
}

fn name(node: &Node) -> String {
    format!("`{}`", node.label.replace('`', "ˋ"))
}

fn effects(tool: &Tool) -> Line {
    let mut seen = std::collections::BTreeSet::new();
    let mut effects: Vec<_> = tool.effects.iter().filter(|effect| seen.insert(&effect.command)).collect();
    effects.sort_by_key(|effect| !effect.mutating);
    let shown = effects.iter().take(EFFECTS).map(|effect| {
        let (tone, word) = if effect.mutating { (Tone::Doubt, "changes") } else { (Tone::Neutral, "reads") };
        vec![Span::Badge(tone, word.into()), prose(" "), Span::Code(clip(&effect.command, 80))]
    });
    let more = (effects.len() > EFFECTS).then(|| line(format!("and {} more", effects.len() - EFFECTS)));
    let unknown = (!tool.unresolved.is_empty())
        .then(|| line(format!("{} could not be followed", count(tool.unresolved.len(), "call"))));
    stacked(shown.chain(more).chain(unknown), "no effect found")
}
