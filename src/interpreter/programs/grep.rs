//! GNU `grep`, and `rg` where it filters its input in the same way.

use super::options::Options;
use super::tool::{Done, Stop, Tool, fits, unmodelled};
use crate::interpreter::run::Status;
use crate::interpreter::{Act, Construct, Defect, FilePart, has_hole};
use crate::source::Loc;
use crate::syntax::regex::{Dialect, Flags, Pattern, whole};

const SHORT: &str = "EFGPiyqvwxocnlLzshHaIUrRe:f:m:A:B:C:#_?";
const LONG: &str = "extended-regexp=E fixed-strings=F basic-regexp=G perl-regexp=P ignore-case=i quiet=q \
    silent=q invert-match=v word-regexp=w line-regexp=x only-matching=o count=c line-number=n \
    files-with-matches=l files-without-match=L null-data=z no-messages=s no-filename=h with-filename=H text=a \
    recursive=r regexp=e file=f max-count=m after-context=A before-context=B context=C color=_ colour=_ \
    line-buffered=_ binary-files=_ include=_ exclude=_ exclude-dir=_";

struct Search<'r> {
    options: Options<'r>,
    patterns: Vec<(Pattern, &'r Loc)>,
    terminator: char,
}

pub fn grep(tool: &mut Tool) -> Done {
    (tool.trouble, tool.status_is_answer) = (2, true);
    if tool.name == "rg" {
        let shared = Options::parse(tool.args(), "FPiqvwxo", "quiet=q ignore-case=i fixed-strings=F");
        if !shared.is_ok_and(|options| options.operands.len() == 1) || tool.process.stdin.peek(str::is_empty)
        {
            return Err(Stop::Outside);
        }
        tool.needs()?;
    }
    let mut options =
        Options::parse(tool.args(), SHORT, LONG).map_err(|stop| dashed_pattern(tool).unwrap_or(stop))?;
    if options.has('P') && tool.name == "grep" && tool.lacks(Construct::GrepPerl, "grep -P") {
        return Err(Stop::Fail(2, "invalid option -- P".into()));
    }
    let patterns = patterns(tool, &mut options)?;
    let search = Search { terminator: if options.has('z') { '\0' } else { '\n' }, options, patterns };
    let result = search.all(tool);
    if search.options.has('s') {
        tool.err.clear();
    }
    match result {
        Err(Stop::Open(text)) if search.options.has('q') => tool.status = Status::Open(tool.derive(&text)),
        other => other?,
    }
    Ok(())
}

/// `grep -q "--force"` reads its pattern as an option, and fails.
fn dashed_pattern(tool: &mut Tool) -> Option<Stop> {
    const UNMODELLED: &str = "no-ignore-case version help byte-offset label directories devices \
        dereference-recursive exclude-from initial-tab null group-separator no-group-separator binary";
    let exists =
        |name: &str| LONG.split(' ').chain(UNMODELLED.split(' ')).any(|option| option.starts_with(name));
    let mut before = "";
    for arg in tool.args().iter().take_while(|arg| *arg != "--") {
        let is_value = before == "--regexp"
            || (!before.starts_with("--") && before.starts_with('-') && before.ends_with('e'));
        let name = arg.strip_prefix("--").and_then(|word| word.split('=').next());
        if !is_value && !has_hole(arg) && name.is_some_and(|name| !exists(name)) {
            let why = format!("`grep` takes `{arg}` for an option");
            tool.run.note(Act::Defect(Defect::BadPattern(why)), tool.loc_of(arg));
            return Some(Stop::Fail(2, format!("unrecognized option '{arg}'")));
        }
        before = arg;
    }
    None
}

fn patterns<'r>(tool: &mut Tool<'r, '_>, options: &mut Options<'r>) -> Done<Vec<(Pattern, &'r Loc)>> {
    let dialect = match (options.last_of("EFGP"), tool.name) {
        (Some('E'), _) | (None, "egrep") => Dialect::Extended,
        (Some('F'), _) | (None, "fgrep") if options.has('x') => Dialect::Equals,
        (Some('F'), _) | (None, "fgrep") => Dialect::Contains,
        (Some('P'), _) | (None, "rg") => Dialect::Perl,
        _ => Dialect::Basic,
    };
    let whole_line = options.has('x') && dialect != Dialect::Equals;
    let flags = Flags {
        ignore_case: options.last_of("iy").is_some(),
        at_start: whole_line,
        at_end: whole_line,
        whole_word: options.has('w') && !options.has('x'),
        ..Flags::default()
    };
    let mut written: Vec<&str> = options.values('e').collect();
    if options.last_of("ef").is_none() {
        written.push(options.shift()?);
    }
    let pattern = |source: &str| Pattern::new(dialect, source).with(flags);
    let mut patterns = Vec::new();
    for text in written {
        patterns.extend(text.split('\n').map(|source| (pattern(source), tool.loc_of(text))));
    }
    for name in options.values('f') {
        let text = tool.read(name)?.ok_or_else(|| Stop::Fail(2, "cannot read the patterns".into()))?;
        patterns.extend(text.split_terminator('\n').map(|source| (pattern(source), tool.loc())));
    }
    Ok(patterns)
}

impl Search<'_> {
    fn all(&self, tool: &mut Tool) -> Done {
        let options = &self.options;
        if options.last_of("rR").is_some() {
            let name = options.operands.first().unwrap_or(&".");
            return Err(Stop::Open(tool.run.file_hole(&tool.path(name), FilePart::Listing)));
        }
        let inputs = tool.inputs(&options.operands)?;
        // A bad pattern is an error whatever the input, and probing needs a failed test to start from.
        for (pattern, loc) in &self.patterns {
            if !has_hole(&pattern.source)
                && (inputs.iter().all(|(_, text)| text.is_empty()) || pattern.check().is_err())
            {
                tool.test(pattern, "", loc)?;
            }
        }
        let (mut found, mut open) = (false, String::new());
        for (name, text) in &inputs {
            let name = if *name == "-" { "(standard input)" } else { name };
            if self.is_decidable(text) {
                found |= self.file(tool, name, text)?;
            } else {
                open.push_str(text);
            }
        }
        let answered = found && options.has('q');
        if !open.is_empty() && inputs.len() == 1 && options.has('c') && options.last_of("qlLH").is_none() {
            let count = tool.derive(&open);
            tool.line(&count);
            let status = tool.run.derive("the status", &count);
            tool.run.counts.push((count, status.clone()));
            tool.status = Status::Open(status);
            return Ok(());
        }
        if !open.is_empty() && !answered {
            tool.status_is_answer = !found;
            return Err(Stop::Open(open));
        }
        if tool.status == Status::Code(0) || answered {
            tool.status = Status::Code(i32::from(!found));
        }
        Ok(())
    }

    /// A hole may stand for many lines, so only "does any match?" can be put to it directly.
    fn is_decidable(&self, text: &str) -> bool {
        let open = has_hole(text) || self.patterns.iter().any(|(pattern, _)| has_hole(&pattern.source));
        !open || text.is_empty() || (self.options.has('q') && !self.options.has('v'))
    }

    fn file(&self, tool: &mut Tool, name: &str, text: &str) -> Done<bool> {
        let options = &self.options;
        let lines: Vec<&str> = text.split_terminator(self.terminator).collect();
        let most = if options.last_of("qlL").is_some() { Some(1) } else { options.number('m')? };
        let mut selected = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            if most.is_some_and(|most| selected.len() >= most) {
                break;
            }
            if self.any_matches(tool, line)? != options.has('v') {
                selected.push(index);
            }
        }
        if let Some(last) =
            selected.last().filter(|_| most == Some(selected.len()) && options.operands.is_empty())
        {
            tool.process.stdin.leave_early(lines[last + 1..].iter().map(|line| line.len() + 1).sum());
        }
        let named = options.last_of("hH").map_or(options.operands.len() > 1, |letter| letter == 'H');
        match options.last_of("lL") {
            _ if options.has('q') => {}
            Some(letter) if selected.is_empty() == (letter == 'L') => tool.line(name),
            Some(_) => {}
            None if options.has('c') && named => tool.line(&format!("{name}:{}", selected.len())),
            None if options.has('c') => tool.line(&selected.len().to_string()),
            None => self.print(tool, named.then_some(name), &lines, &selected)?,
        }
        Ok(!selected.is_empty())
    }

    fn any_matches(&self, tool: &mut Tool, line: &str) -> Done<bool> {
        for (pattern, loc) in &self.patterns {
            if tool.test(pattern, line, loc)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn print(&self, tool: &mut Tool, name: Option<&str>, lines: &[&str], selected: &[usize]) -> Done {
        let options = &self.options;
        let both: Option<usize> = options.number('C')?.or(options.number('#')?);
        let (before, after) = (options.number('B')?.or(both), options.number('A')?.or(both));
        let mut next = 0;
        for &hit in selected {
            let first = hit.saturating_sub(before.unwrap_or(0)).max(next);
            let end = (hit + 1).saturating_add(after.unwrap_or(0)).min(lines.len());
            if before.or(after).is_some() && next > 0 && first > next {
                tool.line("--");
            }
            for (index, line) in lines.iter().enumerate().take(end).skip(first) {
                let mark = if selected.binary_search(&index).is_ok() { ":" } else { "-" };
                let number = options.has('n').then(|| (index + 1).to_string());
                let prefix: String =
                    name.into_iter().chain(number.as_deref()).flat_map(|part| [part, mark]).collect();
                for piece in if options.has('o') { self.pieces(tool, line)? } else { vec![*line] } {
                    tool.out.extend([&prefix, piece]);
                    tool.out.push(self.terminator);
                    fits(tool.out.len())?;
                }
            }
            next = end;
        }
        Ok(())
    }

    /// What `-o` prints of a line.
    fn pieces<'t>(&self, tool: &mut Tool, line: &'t str) -> Done<Vec<&'t str>> {
        let mut spans = Vec::new();
        for (pattern, _) in &self.patterns {
            spans.extend(
                tool.matches(pattern, line, usize::MAX)?.iter().map(whole).filter(|span| !span.is_empty()),
            );
        }
        spans.sort_by_key(|span| span.start);
        if spans.windows(2).any(|pair| pair[0].end > pair[1].start) {
            return unmodelled("patterns whose matches overlap");
        }
        Ok(spans.into_iter().filter_map(|span| line.get(span)).collect())
    }
}
