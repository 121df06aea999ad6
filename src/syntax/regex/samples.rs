//! Proposes natural-looking texts for a pattern. The caller checks which of them match.

use super::tree::{Anchor, Class, Item, Node};

/// Texts proposed for one node.
const OPTIONS: usize = 96;
/// Bytes in one text.
const LENGTH: usize = 2048;
/// Stands where a space is natural between two words, and nothing otherwise.
const GAP: char = '\u{E000}';
/// Stands for a word boundary, where a space is needed only between two word characters.
const EDGE: char = '\u{E001}';
/// Round the text that a lookahead wants.
const AHEAD: [char; 2] = ['\u{E002}', '\u{E003}'];
const WORD: &str = "example";

/// Drafts that between them take every alternative, the plainest first.
pub fn drafts(root: &Node) -> Vec<String> {
    let mut drafts = Drafter { groups: Vec::new() }.options(root);
    // A draft that differs from an earlier one only in punctuation says little that is new.
    let mut seen = Vec::new();
    drafts.sort_by_cached_key(|draft| {
        let letters: String = draft.chars().filter(|c| c.is_alphanumeric()).collect();
        let repeated = seen.contains(&letters);
        seen.push(letters);
        repeated
    });
    drafts
}

/// The first text proposed for a node.
pub fn plainest(node: &Node) -> String {
    let drafts = Drafter { groups: Vec::new() }.options(node);
    drafts.first().and_then(|draft| spellings(draft).next()).unwrap_or_default()
}

/// The ways to turn a draft into text, the most natural first.
pub fn spellings(draft: &str) -> impl Iterator<Item = String> {
    let (mut plain, mut wanted, mut depth) = (String::new(), String::new(), 0usize);
    for c in draft.chars() {
        match c {
            _ if c == AHEAD[0] => depth += 1,
            _ if c == AHEAD[1] => depth = depth.saturating_sub(1),
            _ if depth > 0 => wanted.push(c),
            _ => plain.push(c),
        }
    }
    // A path has no empty part.
    let named = (!plain.contains("://")).then(|| plain.replace("//", &format!("/{WORD}/")));
    let inline = draft.replace(AHEAD, "");
    let appended = format!("{plain}{GAP}{wanted}");
    let padded = [format!("{plain}{WORD}"), format!("{WORD}{plain}"), plain.replace(WORD, "x")];
    let mut forms: Vec<String> = named.into_iter().chain([plain, appended, inline]).chain(padded).collect();
    forms.dedup();
    forms
        .into_iter()
        .flat_map(|form| [fill(&form), form.replace([GAP, EDGE], ""), fill(&form.replace(GAP, WORD))])
}

fn fill(draft: &str) -> String {
    let mut text = String::new();
    let mut pending = None;
    for c in draft.chars() {
        if c == GAP || c == EDGE {
            pending = pending.filter(|mark| *mark == GAP).or(Some(c));
            continue;
        }
        let before = text.chars().next_back().unwrap_or(' ');
        let spaced = match pending.take() {
            Some(GAP) if before.is_alphanumeric() => c.is_alphanumeric() || "-|>&~$*+".contains(c),
            Some(GAP) => "|>&;".contains(before) && !c.is_whitespace(),
            Some(_) => before.is_alphanumeric() && c.is_alphanumeric(),
            None => false,
        };
        text.extend(spaced.then_some(' '));
        text.push(c);
    }
    text
}

struct Drafter {
    /// The first text of each group so far, for back references.
    groups: Vec<String>,
}

impl Drafter {
    fn options(&mut self, node: &Node) -> Vec<String> {
        let mut options = match node {
            Node::Char { c, .. } => vec![c.to_string()],
            Node::Class(class) => members(class).into_iter().map(String::from).collect(),
            Node::Anchor(Anchor::Boundary | Anchor::WordStart | Anchor::WordEnd) => vec![EDGE.to_string()],
            Node::Anchor(_) => vec![String::new()],
            Node::Atomic(node) => self.options(node),
            Node::Group(node) => {
                let index = self.groups.len();
                self.groups.push(String::new());
                let options = self.options(node);
                self.groups[index] = options.first().cloned().unwrap_or_default();
                options
            }
            Node::Backref { group, .. } => {
                self.groups.get(group.wrapping_sub(1)).cloned().into_iter().collect()
            }
            Node::Look { behind, negated, node } => match self.options(node) {
                _ if *negated => vec![String::new()],
                options if *behind => options,
                options => options.iter().map(|text| format!("{}{text}{}", AHEAD[0], AHEAD[1])).collect(),
            },
            Node::Repeat { node, min, max, .. } => self.repeated(node, *min as usize, *max),
            Node::Concat(nodes) => self.sequence(nodes),
            Node::Either(nodes) => {
                let mut branches: Vec<_> = nodes.iter().map(|node| self.options(node)).collect();
                // In `(\s|$)` the plainer text is the one that just ends.
                branches.sort_by_key(|options| options.first().is_none_or(|text| !text.is_empty()));
                interleave(&branches)
            }
        };
        options.retain(|text| text.len() <= LENGTH);
        options.truncate(OPTIONS);
        options
    }

    /// The first option of every part, then each other option in turn.
    fn sequence(&mut self, nodes: &[Node]) -> Vec<String> {
        let parts: Vec<_> = nodes.iter().map(|node| self.options(node)).collect();
        let Some(firsts) = parts.iter().map(|part| Some(part.first()?.as_str())).collect::<Option<Vec<_>>>()
        else {
            return Vec::new();
        };
        if firsts.iter().map(|text| text.len()).sum::<usize>() > LENGTH {
            return Vec::new();
        }
        let mut options = vec![firsts.concat()];
        for (index, part) in parts.iter().enumerate() {
            for other in part.iter().skip(1).take(OPTIONS.saturating_sub(options.len())) {
                options.push(
                    [&firsts[..index].concat(), other.as_str(), &firsts[index + 1..].concat()].concat(),
                );
            }
        }
        options
    }

    fn repeated(&mut self, node: &Node, min: usize, max: Option<u32>) -> Vec<String> {
        if let Node::Class(class) = node {
            if min == 0 && (max != Some(1) || class.accepts(' ')) {
                return vec![if class.accepts(' ') { GAP.to_string() } else { String::new() }];
            }
            if min > 0 && is_broad(class) {
                let length = min.max(WORD.len()).min(max.map_or(LENGTH, |max| max as usize));
                let word: String = WORD.chars().cycle().take(length).collect();
                // What follows `.+` is a word of its own.
                return vec![if min == 1 && max.is_none() && " /".chars().all(|c| class.accepts(c)) {
                    format!("{word}{GAP}")
                } else {
                    word
                }];
            }
        }
        let once = self.options(node).into_iter().filter(|text| text.len().saturating_mul(min) <= LENGTH);
        (min == 0).then(String::new).into_iter().chain(once.map(|text| text.repeat(min.max(1)))).collect()
    }
}

fn interleave(lists: &[Vec<String>]) -> Vec<String> {
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    (0..longest)
        .flat_map(|index| lists.iter().filter_map(move |list| list.get(index).cloned()))
        .take(OPTIONS)
        .collect()
}

fn is_broad(class: &Class) -> bool {
    WORD.chars().all(|c| class.accepts(c)) && !has_property(class)
}

fn has_property(class: &Class) -> bool {
    !class.negated && class.items.iter().any(|item| matches!(item, Item::Property(_)))
}

/// A few letters that are listed one by one are alternatives (`-[rf]`); any other class gives one member.
fn members(class: &Class) -> Vec<char> {
    if has_property(class) {
        return "xあア中한Жع".chars().collect();
    }
    if is_broad(class) {
        // A lone `.` is nearly always a dot that its author did not escape.
        return if "./ -".chars().all(|c| class.accepts(c)) { vec!['.', 'x'] } else { vec!['x'] };
    }
    let listed = class.items.iter().filter_map(|item| match item {
        Item::Range(low, high) if !class.negated => Some((*low, low == high && low.is_alphabetic())),
        _ => None,
    });
    if !class.negated
        && !class.items.is_empty()
        && listed.clone().filter(|(_, single)| *single).count() == class.items.len()
    {
        let mut letters: Vec<char> = listed.map(|(c, _)| c).take(4).collect();
        letters.sort_by_key(|c| c.is_uppercase());
        return letters;
    }
    let usual = " 1Aa".chars().chain(listed.map(|(c, _)| c)).chain('!'..='~').chain("\n\té".chars());
    usual.filter(|c| class.accepts(*c)).take(1).collect()
}
