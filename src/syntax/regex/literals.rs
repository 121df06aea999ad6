//! The literal text in a pattern.

use super::tree::{Item, Node};

/// What every matching text contains. Checking it is far cheaper than compiling the pattern.
pub enum Required {
    Text { text: String, fold: bool },
    All(Vec<Required>),
    Any(Vec<Required>),
}

impl Required {
    pub fn of(node: &Node) -> Self {
        match node {
            Node::Either(nodes) => Self::Any(nodes.iter().map(Self::of).collect()),
            Node::Look { negated: true, .. } | Node::Repeat { min: 0, .. } => Self::All(Vec::new()),
            _ => Self::All(
                runs(node.children())
                    .map(|run| match run {
                        [only] if !matches!(only, Node::Char { .. }) => Self::of(only),
                        _ => Self::text(run),
                    })
                    .filter(|part| !matches!(part, Self::All(parts) if parts.is_empty()))
                    .collect(),
            ),
        }
    }

    fn text(run: &[Node]) -> Self {
        let (text, fold) = (spell(run), run.iter().any(|node| matches!(node, Node::Char { fold: true, .. })));
        if fold && !text.is_ascii() { Self::All(Vec::new()) } else { Self::Text { text, fold } }
    }

    pub fn met_by(&self, subject: &str) -> bool {
        match self {
            Self::Text { text, fold: false } => subject.contains(text.as_str()),
            Self::Text { text, fold: true } => subject
                .as_bytes()
                .windows(text.len())
                .any(|window| window.eq_ignore_ascii_case(text.as_bytes())),
            Self::All(parts) => parts.iter().all(|part| part.met_by(subject)),
            Self::Any(parts) => parts.iter().any(|part| part.met_by(subject)),
        }
    }
}

/// The ASCII characters with which a match can begin. Any other character may.
#[derive(Clone, Copy)]
pub struct Initials(u128);

impl Initials {
    /// None if a match can be empty, and so begin anywhere.
    pub fn of(node: &Node) -> Option<Self> {
        let mut set = 0;
        (!add_initials(node, &mut set)).then_some(Self(set))
    }

    pub fn admits(self, c: char) -> bool {
        !c.is_ascii() || self.0 >> u32::from(c) & 1 == 1
    }
}

/// Says whether the node can match the empty text.
fn add_initials(node: &Node, set: &mut u128) -> bool {
    let mut add = |fits: &dyn Fn(char) -> bool| {
        *set |= (0..128u8).filter(|byte| fits(char::from(*byte))).fold(0, |bits, byte| bits | 1 << byte);
        false
    };
    // Beyond ASCII, a character may fold to any letter.
    let is_exact = |fold: bool, item: &Item| match item {
        Item::Range(_, high) => !fold || high.is_ascii(),
        Item::Named { .. } => !fold,
        Item::Property(_) => false,
    };
    match node {
        Node::Char { c, fold } => {
            add(&|own| own == *c || *fold && (!c.is_ascii() || own.eq_ignore_ascii_case(c)))
        }
        Node::Class(class) if class.items.iter().all(|item| is_exact(class.fold, item)) => {
            add(&|own| class.accepts(own))
        }
        Node::Class(_) => add(&|_| true),
        Node::Backref { .. } => !add(&|_| true),
        Node::Anchor(_) | Node::Look { .. } => true,
        Node::Group(inner) | Node::Atomic(inner) => add_initials(inner, set),
        Node::Repeat { node, min, .. } => add_initials(node, set) || *min == 0,
        Node::Concat(parts) => parts.iter().all(|part| add_initials(part, set)),
        Node::Either(parts) => parts.iter().filter(|part| add_initials(part, set)).count() > 0,
    }
}

/// Each run of characters, and each other node alone.
fn runs(nodes: &[Node]) -> impl Iterator<Item = &[Node]> {
    nodes.chunk_by(|a, b| matches!((a, b), (Node::Char { .. }, Node::Char { .. })))
}

fn spell(run: &[Node]) -> String {
    run.iter().filter_map(|node| if let Node::Char { c, .. } = node { Some(*c) } else { None }).collect()
}
