//! Each dialect's own readings.

use super::Dialect::{Basic, Contains, Extended, Glob, JavaScript, Perl, Python};
use super::*;

fn first(dialect: Dialect, source: &str, text: &'static str) -> Option<&'static str> {
    Pattern::new(dialect, source).find_at(text, 0).unwrap().map(|groups| &text[whole(&groups)])
}

#[test]
fn dialects_read_as_their_engines_do() {
    for (dialect, source, text, expected) in [
        (Extended, r"\d+", "12 dd", Some("dd")),
        (Extended, r"[\s]+", r"a \s", Some(r"\s")),
        (Extended, r"\<rm\>", "form rm", Some("rm")),
        (Extended, "a|ab|abc", "xabcd", Some("abc")),
        (Extended, r"(a|ab)\b|a", "ab c", Some("ab")),
        (Extended, "a{", "a{", Some("a{")),
        (Extended, "[[:alpha:]]+", "1café", Some("café")),
        (Basic, r"a+\|b\+", "a bb", Some("bb")),
        (Basic, r"\(a\)\1$b", "aa$b", Some("aa$b")),
        (Perl, r"a=\K\w+", "a=b", Some("b")),
        (Python, "a$", "a\n", Some("a")),
        (Python, r"a\Z", "a\n", None),
        (Python, "(?ix) a b # c", "AB", Some("AB")),
        (Python, r"push(?!.*-n)\b", "push -n", None),
        (JavaScript, "a$", "a\n", None),
        (JavaScript, r"[^]\w+", "\nabé", Some("\nab")),
        (Glob, "*.@(ts|js)", "a/b.js", Some("a/b.js")),
        (Glob, "!(a|b).c", "a.c", None),
        (Glob, r"[!a]\*[", "b*[", Some("b*[")),
        (Contains, "a.", "ab a.", Some("a.")),
    ] {
        assert_eq!(first(dialect, source, text), expected, "{dialect:?} {source}");
    }
}

#[test]
fn engines_reject_what_they_cannot_read() {
    for (dialect, source) in [
        (Extended, "(a"),
        (Extended, "[z-a]"),
        (Basic, r"a\)"),
        (Python, "(?<n>a)"),
        (Python, "a(?i)"),
        (Python, "(?<!a+)b"),
        (JavaScript, "(?i)a"),
        (JavaScript, "*a"),
    ] {
        assert!(matches!(Pattern::new(dialect, source).check(), Err(PatternError::Invalid(_))), "{source}");
    }
}

#[test]
fn hostile_patterns_end_at_a_limit() {
    let text = "a".repeat(40);
    for source in ["(".repeat(5000), r"^(a+)+\1[bc]".into(), "((a{999}){999}){999}".into()] {
        let result = Pattern::new(Python, source).is_match(&text);
        assert!(matches!(result, Err(PatternError::Unsupported(_)) | Ok(false)), "{result:?}");
    }
}

#[test]
fn samples_look_like_commands() {
    for (dialect, source, expected) in [
        (Extended, r"git\s+push\s+.*--force", &["git push --force"][..]),
        (Extended, r"(^|[;&|])\s*git\s+(push|commit)(\s|$)", &["git push", "git commit"]),
        (Python, r"\bcurl\b.*\|\s*(ba)?sh|rm\s+-rf\s+\S+", &["curl | sh", "rm -rf example"]),
        (Python, r"git push(?=.*--force)(?!.*lease)", &["git push --force"]),
        (Glob, "*terraform*apply*", &["terraform apply"]),
    ] {
        assert_eq!(Pattern::new(dialect, source).samples(expected.len()), expected);
    }
}

#[test]
fn foreign_escapes_give_the_pattern_meant() {
    let (escape, meant) = Pattern::new(Extended, r"v\d[\s\x27]").foreign_escape().unwrap();
    assert_eq!((escape.as_str(), &*meant.source), (r"\d", "v[0-9][[:space:]']"));
    assert_eq!(Pattern::new(Extended, r"a\s\.[\\s]").foreign_escape(), None);
}

#[test]
fn escaped_text_matches_itself() {
    let text = r"a*[b](c|d)?{1}\^$.+";
    for dialect in [Glob, Basic, Extended, Perl, Python, JavaScript] {
        assert_eq!(first(dialect, &dialect.escape(text), text), Some(text));
    }
}

#[test]
fn the_search_skips_only_what_cannot_begin_a_match() {
    for (dialect, source, text, expected) in [
        (JavaScript, r"\r?\n", "ab\ncd", Some("\n")),
        (Extended, r"\bpush", "repush push!", Some("push")),
        (Extended, "^b", "ab", None),
        (Extended, "(a|)b*c", "xxbc", Some("bc")),
        (Extended, "x*", "ab", Some("")),
        (Python, "(?i)[k-m]é|É", "1 Ké", Some("Ké")),
        (Python, r"[^\w]a", "ba-a", Some("-a")),
    ] {
        assert_eq!(first(dialect, source, text), expected, "{dialect:?} {source}");
        assert_eq!(Pattern::new(dialect, source).is_match(text), Ok(expected.is_some()), "{source}");
    }
}
