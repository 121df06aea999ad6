//! Splits a pattern into its alternatives, and tells which of them a text meets.

use super::literals::Initials;
use super::tree::{Anchor, Node};

/// In a shorter text every start is tried.
const LONG_TEXT: usize = 256;

/// For each branch that says something of its own: that branch, and the whole tree with no choice but it.
pub fn pinned(node: &Node) -> Vec<(Node, Node)> {
    let within = |inner: &Node, wrap: &dyn Fn(Node) -> Node| {
        pinned(inner).into_iter().map(|(branch, tree)| (branch, wrap(tree))).collect::<Vec<_>>()
    };
    match node {
        Node::Either(branches) if branches.iter().all(is_punctuation) => Vec::new(),
        Node::Either(branches) => {
            let own = |branch: &Node| match pinned(branch) {
                inner if inner.is_empty() => vec![(branch.clone(), branch.clone())],
                inner => inner,
            };
            branches.iter().flat_map(own).collect()
        }
        Node::Concat(parts) => {
            let around = |at: usize, tree| Node::Concat([&parts[..at], &[tree], &parts[at + 1..]].concat());
            parts.iter().enumerate().flat_map(|(at, part)| within(part, &|tree| around(at, tree))).collect()
        }
        Node::Group(inner) | Node::Atomic(inner) => within(inner, &|tree| Node::Group(Box::new(tree))),
        Node::Repeat { node: inner, min, max, .. } if *max != Some(0) => {
            within(inner, &|tree| tree.repeat((*min).max(1), *max))
        }
        Node::Look { behind, negated: false, node: inner } => {
            within(inner, &|tree| Node::Look { behind: *behind, negated: false, node: Box::new(tree) })
        }
        _ => Vec::new(),
    }
}

/// It only says where a word or a command starts or ends, as each branch of `(^|;|&&|\s)` does.
fn is_punctuation(node: &Node) -> bool {
    !node.any(&|node| matches!(node, Node::Char { c, .. } if c.is_alphanumeric() || "~*.-+".contains(*c)))
}

/// If every match would need a character beyond an anchor: that anchor, and the tree with it as a character.
pub fn with_anchor_as_text(node: &Node) -> Option<(char, Node)> {
    let is_text = |node: Option<&Node>| matches!(node, Some(Node::Char { c, .. }) if *c != '\n');
    match node {
        Node::Group(inner) => with_anchor_as_text(inner),
        Node::Concat(parts) => parts.iter().enumerate().find_map(|(at, part)| {
            let (mark, own) = match part {
                Node::Anchor(Anchor::End | Anchor::SoftEnd | Anchor::LineEnd)
                    if is_text(parts.get(at + 1)) =>
                {
                    ('$', Node::Char { c: '$', fold: false })
                }
                Node::Anchor(Anchor::Start | Anchor::LineStart) if is_text(parts[..at].last()) => {
                    ('^', Node::Char { c: '^', fold: false })
                }
                _ => with_anchor_as_text(part)?,
            };
            Some((mark, Node::Concat([&parts[..at], &[own], &parts[at + 1..]].concat())))
        }),
        _ => None,
    }
}

/// Whether the tree matches somewhere in `text`. It compiles nothing, and takes a back reference for any text.
pub fn is_match(tree: &Node, text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    let initials = (text.len() > LONG_TEXT).then(|| Initials::of(tree)).flatten();
    let can_start = |at: &usize| initials.is_none_or(|set| text.get(*at).is_some_and(|c| set.admits(*c)));
    !ends(tree, &text, (0..=text.len()).filter(can_start).collect()).is_empty()
}

/// Where a match can end that starts at one of `starts`. Both are sorted.
fn ends(node: &Node, text: &[char], mut starts: Vec<usize>) -> Vec<usize> {
    let step = |mut starts: Vec<usize>, fits: &dyn Fn(char) -> bool| {
        starts.retain(|at| text.get(*at).is_some_and(|c| fits(*c)));
        starts.iter_mut().for_each(|at| *at += 1);
        starts
    };
    let sorted = |mut found: Vec<usize>| {
        found.sort_unstable();
        found.dedup();
        found
    };
    let Some(&first) = starts.first() else { return starts };
    match node {
        Node::Char { c, fold } => step(starts, &|own| own == *c || (*fold && own.eq_ignore_ascii_case(c))),
        Node::Class(class) => step(starts, &|own| class.accepts(own)),
        Node::Group(inner) | Node::Atomic(inner) => ends(inner, text, starts),
        Node::Backref { .. } => (first..=text.len()).collect(),
        Node::Concat(parts) => parts.iter().fold(starts, |starts, part| ends(part, text, starts)),
        Node::Either(parts) => {
            sorted(parts.iter().flat_map(|part| ends(part, text, starts.clone())).collect())
        }
        Node::Anchor(anchor) => {
            starts.retain(|at| holds(*anchor, text, *at));
            starts
        }
        Node::Look { behind, negated, node } => {
            let before = if *behind { ends(node, text, (0..=text.len()).collect()) } else { Vec::new() };
            let found = |at: &usize| {
                if *behind { before.contains(at) } else { !ends(node, text, vec![*at]).is_empty() }
            };
            starts.retain(|at| found(at) != *negated);
            starts
        }
        Node::Repeat { node, min, max, .. } => {
            let mut latest = (0..*min).fold(starts, |starts, _| ends(node, text, starts));
            let mut reached = vec![false; text.len() + 1];
            for _ in *min..=max.unwrap_or(u32::MAX) {
                latest.retain(|at| !std::mem::replace(&mut reached[*at], true));
                if latest.is_empty() {
                    break;
                }
                latest = ends(node, text, latest);
            }
            (0..=text.len()).filter(|at| reached[*at]).collect()
        }
    }
}

fn holds(anchor: Anchor, text: &[char], at: usize) -> bool {
    let (before, after) = (at.checked_sub(1).map(|at| text[at]), text.get(at).copied());
    let is_word = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() || c == '_');
    match anchor {
        Anchor::Start => before.is_none(),
        Anchor::End => after.is_none(),
        Anchor::SoftEnd => after.is_none() || text[at..] == ['\n'],
        Anchor::LineStart => before.is_none_or(|c| c == '\n'),
        Anchor::LineEnd => after.is_none_or(|c| c == '\n'),
        Anchor::Boundary => is_word(before) != is_word(after),
        Anchor::NoBoundary => is_word(before) == is_word(after),
        Anchor::WordStart => !is_word(before) && is_word(after),
        Anchor::WordEnd => is_word(before) && !is_word(after),
        Anchor::NoWordBefore => !is_word(before),
        Anchor::NoWordAfter => !is_word(after),
        Anchor::Keep => true,
    }
}
