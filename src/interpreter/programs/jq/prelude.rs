//! The functions that are simplest to state in jq itself.

use std::sync::LazyLock;

use super::parse::{Expr, Function, parse};
use crate::interpreter::programs::tool::Done;

const PRELUDE: &str = r#"
def map(f): [.[] | f];
def map_values(f): .[] |= f;
def with_entries(f): to_entries | map(f) | from_entries;
def to_entries: . as $all | [keys_unsorted[] | {key: ., value: $all[.]}];
def from_entries: reduce .[] as $entry ({};
    .[$entry | .key // .name // .Key // .Name | tostring] = ($entry | if has("value") then .value else .Value end));
def recurse(f): ., (f | recurse(f));
def recurse: recurse(.[]?);
def walk(f): (if _is("array") then map(walk(f)) elif _is("object") then map_values(walk(f)) end) | f;
def paths: path(..) | select(length > 0);
def paths(f): path(.. | select(f)) | select(length > 0);
def leaf_paths: paths(scalars);
def getpath($keys): reduce $keys[] as $key (.; .[$key]);
def setpath($keys; $new): getpath($keys) = $new;
def delpaths($all): del(getpath($all[]));
def add: reduce .[] as $item (null; . + $item);
def first(f): limit(1; f);
def last(f): [f] | .[-1];
def first: .[0];
def last: .[-1];
def isempty(f): [first(f)] == [];
def any(source; f): isempty(source | f | select(.)) | not;
def all(source; f): isempty(source | f | select(not));
def any(f): any(.[]; f);
def all(f): all(.[]; f);
def any: any(.);
def all: all(.);
def IN(options): . as $item | any(options; $item == .);
def IN(source; options): any(source == options; .);
def in($all): . as $key | $all | has($key);
def inside($all): . as $part | $all | contains($part);
def values: select(. != null);
def nulls: select(. == null);
def booleans: select(_is("boolean"));
def numbers: select(_is("number"));
def strings: select(_is("string"));
def arrays: select(_is("array"));
def objects: select(_is("object"));
def iterables: select(_is("array") or _is("object"));
def scalars: select(_is("array") or _is("object") | not);
def range($end): range(0; $end);
def sort_by(f): group_by(f) | map(.[]);
def sort: sort_by(.);
def unique_by(f): group_by(f) | map(.[0]);
def unique: unique_by(.);
def min_by(f): sort_by(f) | first;
def max_by(f): sort_by(f) | last;
def min: min_by(.);
def max: max_by(.);
def flatten($depth): [.[] | if _is("array") and $depth > 0 then flatten($depth - 1)[] end];
def flatten: flatten(1000);
def index($part): indices($part) | first;
def rindex($part): indices($part) | last;
def splits($pattern): split($pattern; null)[];
def splits($pattern; $flags): split($pattern; $flags)[];
def scan($pattern; $flags): match($pattern; "g" + $flags) | if .captures == [] then .string else [.captures[].string] end;
def scan($pattern): scan($pattern; null);
def capture($pattern; $flags): match($pattern; $flags) | [.captures[] | select(.name) | {(.name): .string}] | add // {};
def capture($pattern): capture($pattern; null);
def until(stop; f): if stop then . else f | until(stop; f) end;
def error(message): message | error;
def halt_error: halt_error(5);
def debug: .;
.
"#;

pub fn defined(name: &str, arity: usize) -> Option<&'static Function> {
    static PARSED: LazyLock<Done<Expr>> = LazyLock::new(|| parse(PRELUDE, false));
    let mut rest = PARSED.as_ref().ok()?;
    while let Expr::Define(function, next) = rest {
        if function.name == name && function.parameters.len() == arity {
            return Some(function);
        }
        rest = next;
    }
    None
}
