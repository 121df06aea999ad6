//! A module imports only from those above it in the code map of `docs/architecture.md`.

use std::collections::BTreeSet;
use std::fs;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::testdata;

/// The first name of every path that starts at the crate's root, in a file that is `depth` modules deep.
/// Tokens are read and not items, so that macros' arguments count too.
fn modules_named(source: TokenStream, depth: usize, found: &mut BTreeSet<String>) {
    let mut tokens: Vec<TokenTree> = source.into_iter().collect();
    tokens.retain(|token| !matches!(token, TokenTree::Punct(mark) if mark.as_char() == ':'));
    let word = |at: usize| tokens.get(at).map(TokenTree::to_string).unwrap_or_default();
    let mut climbed = 0;
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => {
                let is_module = at >= 2 && word(at - 2) == "mod";
                modules_named(group.stream(), depth + usize::from(is_module), found);
                climbed = 0;
            }
            TokenTree::Ident(name) if name == "crate" || name == "super" => {
                climbed = if name == "crate" { depth } else { climbed + 1 };
                if climbed == depth {
                    found.extend(tokens.get(at + 1).map(heads).unwrap_or_default());
                }
            }
            _ => climbed = 0,
        }
    }
}

/// `a` of `a`, and `a` and `c` of `{a::b, c}`.
fn heads(token: &TokenTree) -> Vec<String> {
    let TokenTree::Group(group) = token else { return vec![token.to_string()] };
    let inside: Vec<TokenTree> = group.stream().into_iter().collect();
    let items = inside.split(|token| token.to_string() == ",");
    items.filter(|_| group.delimiter() == Delimiter::Brace).filter_map(<[_]>::first).flat_map(heads).collect()
}

fn named(text: &str, depth: usize) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    modules_named(text.parse().unwrap(), depth, &mut found);
    found
}

#[test]
fn every_form_of_import_is_seen() {
    let text = "use crate::a; use crate::{b::x, c, {d::{y, z}}}; use super::super::e::f; use super::own;
        fn g() { format!(\"{}\", crate::h::i()) } mod tests { use super::super::near; use crate::j as k; }";
    assert_eq!(Vec::from_iter(named(text, 2)), ["a", "b", "c", "d", "e", "h", "j"]);
}

#[test]
fn modules_import_only_from_those_above_them_in_the_code_map() {
    let map = fs::read_to_string(testdata("../docs/architecture.md")).unwrap();
    let rows = map.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("/` |"));
    let order: Vec<&str> = rows.map(|(name, _)| name).skip(1).collect();
    let source = testdata("../src");
    let folders = fs::read_dir(&source).unwrap().flatten().filter(|entry| entry.path().is_dir());
    assert_eq!(folders.count(), order.len(), "{order:?}");
    for (rank, module) in order.iter().enumerate() {
        for file in walkdir::WalkDir::new(source.join(module)).into_iter().map(Result::unwrap) {
            if file.path().extension().is_some_and(|extension| extension == "rs") {
                let depth = file.depth() + usize::from(file.file_name() != "mod.rs");
                let named = named(&fs::read_to_string(file.path()).unwrap(), depth);
                let later =
                    order[rank + 1..].iter().find(|later| named.contains(**later) || named.contains("*"));
                assert_eq!(later, None, "{}", file.path().display());
            }
        }
    }
}
