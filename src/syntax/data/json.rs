//! JSON as `JSON.parse` reads it, with errors that name their cause.

use jsonc_parser::ast::{ObjectPropName, Value};
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde::de::IgnoredAny;

use super::{Data, Entry, Node, too_deep};
use crate::source::{Span, limits};
use crate::syntax::ParseError;

/// Strict JSON. An error's message is a noun phrase: "a trailing comma".
pub fn json(text: &str) -> Result<Node, ParseError> {
    // jsonc-parser lets raw control characters and odd spaces through, so serde_json judges validity.
    let Err(invalid) = serde_json::from_str::<IgnoredAny>(text) else {
        return parse(text, false).map_err(|error| ParseError { certain: false, ..error });
    };
    let at = offset(text, invalid.line(), invalid.column());
    match parse(text, false) {
        Err(error) if error.certain && !invalid.to_string().starts_with("control character") => Err(error),
        _ => Err(stray_character(text, at)),
    }
}

/// What a file that is not strict JSON was meant to say: comments, stray commas and single quotes pass.
pub fn lenient_json(text: &str) -> Option<Node> {
    parse(text, true).ok()
}

/// The same for a file that was cut short, or that has text after its end.
pub fn mended_json(text: &str) -> Option<Node> {
    /// Each try parses the whole text.
    const TRIES: usize = 4;
    let closings = ["}", "}}", "]}}", "}]}}", "]}]}}", "}]}]}}"];
    let mut cuts = text.rmatch_indices('}').take(TRIES).filter_map(|(end, _)| text.get(..=end));
    cuts.find_map(|cut| {
        lenient_json(cut).or_else(|| closings.iter().find_map(|end| lenient_json(&format!("{cut}{end}"))))
    })
}

/// The text with its comments blanked, so that offsets stay. A careless reader finds them `in_strings` too.
pub fn without_comments(text: &str, in_strings: bool) -> String {
    let (mut kept, mut rest, mut inside, mut escaped) =
        (String::with_capacity(text.len()), text, false, false);
    while let Some(c) = rest.chars().next() {
        let comment = match rest.as_bytes() {
            _ if inside && !in_strings => None,
            [b'/', b'/', ..] => Some(rest.find('\n').unwrap_or(rest.len())),
            [b'/', b'*', ..] => rest[2..].find("*/").map(|end| end + 4),
            _ => None,
        };
        let (part, after) = rest.split_at(comment.unwrap_or(c.len_utf8()));
        if comment.is_some() {
            kept.extend(part.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else {
            inside ^= c == '"' && !escaped;
            escaped = inside && c == '\\' && !escaped;
            kept.push(c);
        }
        rest = after;
    }
    kept
}

fn parse(text: &str, lenient: bool) -> Result<Node, ParseError> {
    let options = ParseOptions {
        allow_comments: lenient,
        allow_loose_object_property_names: lenient,
        allow_trailing_commas: lenient,
        allow_missing_commas: lenient,
        allow_single_quoted_strings: lenient,
        allow_hexadecimal_numbers: lenient,
        allow_unary_plus_numbers: lenient,
        allow_bare_decimal_point_numbers: lenient,
        allow_non_finite_numbers: lenient,
        allow_extended_string_escapes: lenient,
    };
    match parse_to_ast(text, &CollectOptions::default(), &options).map(|parsed| parsed.value) {
        Ok(Some(value)) => lower(value, 0),
        Ok(None) => Err(ParseError { span: Span::default(), message: "no value".into(), certain: true }),
        Err(error) if matches!(error.kind(), ParseErrorKind::NestingDepthExceeded) => {
            Err(too_deep(span(error.range())))
        }
        Err(error) => {
            let span = span(error.range());
            let span = Span::new(
                text.floor_char_boundary(span.start as usize),
                text.ceil_char_boundary(span.end as usize),
            );
            let rest = text.get(span.start as usize..).unwrap_or("");
            // A parser takes a stray quote for the end of its string.
            let glued = text.get(..span.start as usize).is_some_and(|before| before.ends_with('"'))
                && !rest.starts_with(char::is_whitespace);
            let message = match error.kind() {
                ParseErrorKind::ExpectedComma if glued => "an unescaped quote inside a string".into(),
                kind => cause(kind, rest),
            };
            Err(ParseError { span, message, certain: true })
        }
    }
}

fn cause(kind: &ParseErrorKind, rest: &str) -> String {
    use ParseErrorKind::*;
    let cause = match kind {
        _ if rest.starts_with('#') => "a comment",
        _ if rest.starts_with("<<<<<<<") => "a merge conflict marker",
        _ if rest.starts_with(['\u{201C}', '\u{201D}']) => "a typographic quote",
        CommentsNotAllowed | UnterminatedCommentBlock => "a comment",
        TrailingCommasNotAllowed => "a trailing comma",
        ExpectedComma => "a missing comma",
        ExpectedColonAfterObjectKey => "a key with no colon after it",
        ExpectedObjectValue => "a key with no value",
        ExpectedStringObjectProperty => "a key without quotes",
        SingleQuotedStringsNotAllowed => "a string in single quotes",
        MultipleRootJsonValues => "text after the end of the value",
        UnterminatedArray => "a `[` that is never closed",
        UnterminatedObject => "a `{` that is never closed",
        UnexpectedCloseBrace => "a stray `}`",
        UnexpectedCloseBracket => "a stray `]`",
        UnexpectedColon => "a stray `:`",
        UnexpectedComma => "a stray comma",
        UnexpectedWord => "a word without quotes",
        UnexpectedToken | UnexpectedTokenInObject | NestingDepthExceeded => "unexpected text",
        String(kind) if kind.to_string().contains("nterminated") => "a string that is never closed",
        String(_) => "an escape that JSON lacks",
        _ => "a malformed number",
    };
    cause.to_owned()
}

/// The byte at which serde_json stopped; its columns count bytes.
fn offset(text: &str, line: usize, column: usize) -> usize {
    let before: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    text.floor_char_boundary((before + column).saturating_sub(1))
}

fn stray_character(text: &str, at: usize) -> ParseError {
    let near = text.get(at..).unwrap_or("").char_indices().take(2);
    let odd = near.into_iter().find(|(_, c)| c.is_control() || (c.is_whitespace() && *c != ' '));
    let message = match odd {
        Some((_, '\n' | '\r')) => "a line break inside a string".to_owned(),
        Some((_, '\t')) => "a tab inside a string".to_owned(),
        Some((_, c)) => format!("the invisible character U+{:04X}", c as u32),
        None => "unexpected text".to_owned(),
    };
    let at = at + odd.map_or(0, |(skip, _)| skip);
    ParseError { span: Span::new(at, text.ceil_char_boundary(at + 1)), message, certain: true }
}

fn span(range: Range) -> Span {
    Span::new(range.start, range.end)
}

fn lower(value: Value, depth: usize) -> Result<Node, ParseError> {
    let whole = span(value.range());
    if depth > limits::NESTING {
        return Err(too_deep(whole));
    }
    let data = match value {
        Value::NullKeyword(_) => Data::Null,
        Value::BooleanLit(flag) => Data::Bool(flag.value),
        Value::NumberLit(number) => Data::Number(number.value.parse().unwrap_or(f64::NAN)),
        Value::StringLit(text) => Data::String(text.value.into_owned()),
        Value::Array(list) => Data::List(
            list.elements.into_iter().map(|item| lower(item, depth + 1)).collect::<Result<_, _>>()?,
        ),
        Value::Object(map) => {
            let entries = map.properties.into_iter().map(|property| {
                let key_span = span(match &property.name {
                    ObjectPropName::String(name) => name.range,
                    ObjectPropName::Word(name) => name.range,
                });
                Ok(Entry {
                    key: property.name.into_string(),
                    key_span,
                    value: lower(property.value, depth + 1)?,
                })
            });
            Data::Map(entries.collect::<Result<_, _>>()?)
        }
    };
    Ok(Node { span: whole, data })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn duplicates_are_kept_and_the_last_counts() {
        let text = r#"{"é": 1, "b": [true], "é": "x"}"#;
        let node = json(text).unwrap();
        assert_eq!(node.entries().len(), 3);
        assert_eq!(&text[node.get("é").unwrap().span.range()], "\"x\"");
        assert_eq!(node.to_value().to_string(), r#"{"é":"x","b":[true]}"#);
    }

    #[test]
    fn errors_name_their_cause() {
        for (text, cause) in [
            ("{\"a\": 1,}", "a trailing comma"),
            ("// x\n{}", "a comment"),
            ("{\"a\": 1 \"b\": 2}", "a missing comma"),
            ("{\"a\": \"x\ny\"}", "a line break inside a string"),
            ("{\"a\": \"\\.ts\"}", "an escape that JSON lacks"),
            ("{\u{a0}}", "the invisible character U+00A0"),
            ("{} {}", "text after the end of the value"),
            ("{\"a\": 1", "a `{` that is never closed"),
        ] {
            let error = json(text).unwrap_err();
            assert_eq!((error.message.as_str(), error.certain), (cause, true), "{text}");
        }
    }

    #[test]
    fn deep_nesting_is_beyond_us_and_not_a_fault() {
        let deep = format!("{}{}", "[".repeat(250), "]".repeat(250));
        assert!(!json(&deep).unwrap_err().certain);
    }
}
