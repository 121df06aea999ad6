//! Directives in the comments of a script: `# hookproof: ignore RULE REASON`.

use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::civil::Date;

use crate::source::{File, Loc, Span, paths};

const MARK: &str = "hookproof:";
const VERBS: [&str; 3] = ["ignore-file", "ignore", "fail-open"];
/// In one file. Each costs a pass over its line.
const MOST: usize = 1_000;
const OPENERS: [&str; 4] = ["#", "//", "/*", "<!--"];

/// One comment addressed to hookproof.
pub struct Directive {
    pub verb: &'static str,
    pub rest: String,
    /// The comment's own line and, if it stands alone, those down to the next line of code.
    pub lines: RangeInclusive<usize>,
    pub loc: Loc,
}

/// What follows `ignore` or `ignore-file`.
#[derive(Debug, Default, PartialEq)]
pub struct Terms {
    pub rules: Vec<String>,
    pub owner: Option<String>,
    pub expires: Option<Date>,
    pub reason: String,
}

pub fn directives(file: &Arc<File>) -> Vec<Directive> {
    let marks = memchr::memmem::find_iter(file.text.as_bytes(), MARK);
    marks.take(MOST).filter_map(|at| directive(file, at)).collect()
}

fn directive(file: &Arc<File>, at: usize) -> Option<Directive> {
    let mark = file.loc(Span::new(at, at + MARK.len()));
    let (line, is_json) = (mark.line(), paths::extension(&file.path) == "json");
    let before = file.text.get(*file.line_starts().get(line - 1)? as usize..at)?;
    let after =
        file.text.get(at + MARK.len()..)?.split(|c| c == '\n' || (is_json && c == '"')).next()?.trim_end();
    let said = after.trim_end_matches("-->").trim_end_matches("*/").trim();
    let verb = VERBS.into_iter().find(|verb| said.starts_with(verb))?;
    // In prose, `#` starts a heading, or an example in a code block.
    let openers = if is_prose(&mark) { &OPENERS[3..] } else { &OPENERS[..] };
    let code = openers.iter().find_map(|opener| before.trim_end().strip_suffix(opener));
    let in_string = |code: &str| code.matches('"').count() % 2 == 1;
    let opened =
        code.is_some_and(|code| code.is_empty() || (code.ends_with(char::is_whitespace) && !in_string(code)));
    // A declaration counts wherever it stands on a line of code, so a new one must be seen there too.
    if !opened && (verb != "fail-open" || is_prose(&mark)) {
        return None;
    }
    let is_comment =
        |line: &usize| OPENERS.iter().any(|opener| file.line_loc(*line).text().starts_with(opener));
    Some(Directive {
        verb,
        rest: said[verb.len()..].trim_start_matches(':').trim().into(),
        lines: line..=(line..line + 50).find(|line| !is_comment(line)).unwrap_or(line),
        loc: file.loc(Span::new(at, at + MARK.len() + after.len())),
    })
}

/// Markdown, below any frontmatter.
fn is_prose(loc: &Loc) -> bool {
    let frontmatter = loc.file.text.strip_prefix("---").and_then(|rest| rest.find("\n---")).unwrap_or(0);
    paths::extension(loc.path()) == "md" && loc.span.start as usize >= frontmatter
}

impl Directive {
    /// The same words about the same code.
    pub fn says_the_same(&self, other: &Self) -> bool {
        let code = |comment: &Self| {
            let line = comment.loc.file.line_loc(*comment.lines.end());
            (comment.verb != "ignore-file").then(|| line.text().to_owned())
        };
        (&self.verb, &self.rest) == (&other.verb, &other.rest) && code(self) == code(other)
    }

    /// Its text as an ordinary comment of the same length.
    pub fn silenced(&self) -> String {
        self.loc.text().replace(MARK, &MARK.replace(':', ";"))
    }
}

impl Terms {
    /// `RULE[,RULE] [owner=NAME] [expires=DATE] REASON`. The error completes "this comment…".
    pub fn parse(text: &str) -> Result<Self, String> {
        let joined = text.replace(", ", ",");
        let list = joined.split_whitespace().next().ok_or("names no rule")?;
        let rules: Vec<String> = list.trim_end_matches(':').split(',').map(String::from).collect();
        let last = rules.last().map_or("", String::as_str);
        let after =
            text.splitn(rules.len(), ',').last().and_then(|rest| rest.trim_start().strip_prefix(last));
        let (mut owner, mut expires, mut reason) = (None, None, Vec::new());
        for word in after.unwrap_or("").split_whitespace() {
            match word.split_once('=') {
                Some(("owner", name)) => owner = Some(name.to_owned()),
                Some(("expires", day)) => {
                    expires = Some(
                        day.parse().map_err(|_| "has an `expires` that is not a date such as 2030-06-30")?,
                    )
                }
                _ if reason.is_empty() && !word.contains(char::is_alphanumeric) => {}
                _ => reason.push(word),
            }
        }
        if reason.is_empty() {
            return Err("gives no reason".into());
        }
        Ok(Self { rules, owner, expires, reason: reason.join(" ") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Encoding;

    fn lines(name: &str, text: &str) -> Vec<RangeInclusive<usize>> {
        let file = File::new(name.into(), text.into(), Encoding::Utf8);
        directives(&file).into_iter().map(|directive| directive.lines).collect()
    }

    #[test]
    fn a_comment_covers_its_own_line_or_the_next_code() {
        let text = "a # hookproof: ignore x y\r\n// hookproof: ignore x y\r\n// more\r\nb\r\necho '# hookproof: ignore x y'";
        assert_eq!(lines("a.sh", text), [1..=1, 2..=4]);
        assert_eq!(lines("a.md", "# hookproof: ignore x y\n<!-- hookproof: ignore x y -->\nNever"), [2..=3]);
    }

    #[test]
    fn terms_need_a_rule_and_a_reason() {
        let terms = Terms::parse("a-b, c: owner=@ops expires=2030-06-30 -- slow, but needed").unwrap();
        assert_eq!(terms.rules, ["a-b", "c"]);
        assert_eq!((terms.owner.as_deref(), terms.reason.as_str()), (Some("@ops"), "slow, but needed"));
        assert_eq!(terms.expires, Some(jiff::civil::date(2030, 6, 30)));
        assert_eq!(Terms::parse("a-b --"), Err("gives no reason".into()));
        assert!(Terms::parse("a-b expires=soon why").is_err());
    }
}
