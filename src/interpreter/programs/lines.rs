//! Programs that pass, pick, order and count lines.

use std::cmp::Ordering;

use super::options::{Options, number};
use super::text::unescape;
use super::tool::{Done, Stop, Tool, fits, known, unmodelled};
use crate::interpreter::{Construct, Hazard, has_hole};

pub fn cat(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "u", "")?;
    tool.out = tool.input(&options.operands)?;
    Ok(())
}

pub fn tee(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "aip", "append=a")?;
    let text = tool.input(&[])?;
    options.operands.iter().for_each(|name| tool.write(name, &text, options.has('a')));
    tool.out.push_str(&text);
    Ok(())
}

pub fn head_or_tail(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "n:c:q#", "lines=n bytes=c quiet=q")?;
    if options.operands.len() > 1 && !options.has('q') {
        return unmodelled("several files");
    }
    let unit = options.last_of("nc#");
    let amount = unit.and_then(|unit| options.value(unit)).unwrap_or("10");
    let head = tool.name == "head";
    if head && amount.starts_with('-') && tool.lacks(Construct::GnuOption, "head -n -N") {
        return Err(Stop::Fail(1, "illegal line count".into()));
    }
    for (_, text) in tool.inputs(&options.operands)? {
        if has_hole(amount) {
            return Err(Stop::Open(text));
        }
        let count: usize = number(amount.trim_start_matches(['+', '-']))?;
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let total = if unit == Some('c') { text.len() } else { lines.len() };
        let (cut, from_start) = match (head, amount.chars().next()) {
            (true, Some('-')) => (total.saturating_sub(count), false),
            (true, _) => (count, true),
            (false, Some('+')) => (count.saturating_sub(1), true),
            (false, _) => (total.saturating_sub(count), false),
        };
        let cut = if unit == Some('c') { cut } else { lines.iter().take(cut).map(|line| line.len()).sum() };
        let (front, back) = text.split_at(text.floor_char_boundary(cut));
        // Only holes in the part that was counted move the cut.
        if has_hole(if from_start { front } else { back }) {
            return Err(Stop::Open(text));
        }
        if head && from_start && options.operands.is_empty() {
            tool.process.stdin.leave_early(back.len());
            if unit == Some('c') {
                tool.run.risk(Hazard::Cap(count), &text, tool.loc());
            }
        }
        tool.out.push_str(if head { front } else { back });
    }
    Ok(())
}

pub fn wc(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "lwmc", "lines=l words=w chars=m bytes=c")?;
    let letters: Vec<char> = "lwmc".chars().filter(|letter| options.has(*letter)).collect();
    let text = tool.known_input(&options.operands)?;
    let count = match letters.as_slice() {
        _ if options.operands.len() > 1 => return unmodelled("several files"),
        _ if !tool.err.is_empty() => return Ok(()),
        ['l'] => text.matches('\n').count(),
        ['w'] => text.split_whitespace().count(),
        ['m'] => text.chars().count(),
        ['c'] => text.len(),
        _ => return unmodelled("several counts"),
    };
    let width = if tool.lacks(Construct::PaddedCount, "wc") { 8 } else { 0 };
    tool.line(
        &options.operands.iter().fold(format!("{count:width$}"), |line, name| format!("{line} {name}")),
    );
    Ok(())
}

/// The number that a text starts with, or 0.
pub fn leading_number(text: &str) -> f64 {
    let text = text.trim_start();
    let length = text.bytes().take(40).take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
    (1..=length).rev().find_map(|end| text.get(..end)?.parse().ok()).unwrap_or(0.0)
}

/// Orders by bytes, as in the C locale.
pub fn sort(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "urnfsVk:t:", "unique=u reverse=r numeric-sort=n")?;
    let text = tool.known_input(&options.operands)?;
    let mut lines: Vec<&str> = text.split_terminator('\n').collect();
    if lines.len() > 1 && options.last_of("Vk").is_some() {
        return unmodelled("a sort key");
    }
    let (numeric, fold) = (options.has('n'), options.has('f'));
    let by_key = |a: &str, b: &str| match (numeric, fold) {
        (true, _) => leading_number(a).total_cmp(&leading_number(b)),
        (_, true) => a.to_uppercase().cmp(&b.to_uppercase()),
        _ => a.cmp(b),
    };
    let (stable, reverse) = (options.last_of("us").is_some(), options.has('r'));
    lines.sort_by(|a, b| {
        let order = by_key(a, b).then(if stable { Ordering::Equal } else { a.cmp(b) });
        if reverse { order.reverse() } else { order }
    });
    if options.has('u') {
        lines.dedup_by(|a, b| by_key(a, b).is_eq());
    }
    lines.into_iter().for_each(|line| tool.line(line));
    Ok(())
}

pub fn uniq(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "cdu", "count=c repeated=d unique=u")?;
    let text = tool.known_input(&options.operands)?;
    for run in text.split_terminator('\n').collect::<Vec<_>>().chunk_by(|a, b| a == b) {
        if !options.has(if run.len() == 1 { 'd' } else { 'u' }) {
            let count = if options.has('c') { format!("{:7} ", run.len()) } else { String::new() };
            tool.line(&(count + run[0]));
        }
    }
    Ok(())
}

/// `rev` and `tac`.
pub fn reverse(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "", "")?;
    let text = tool.known_input(&options.operands)?;
    tool.out = if tool.name == "tac" {
        text.split_inclusive('\n').rev().collect()
    } else {
        text.split('\n').map(|line| line.chars().rev().collect()).collect::<Vec<String>>().join("\n")
    };
    Ok(())
}

pub fn paste(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "sd:", "serial=s delimiters=d")?;
    let text = tool.known_input(&options.operands)?;
    if !options.has('s') || options.operands.len() > 1 {
        return unmodelled("columns");
    }
    let delimiters = unescape(known(options.value('d').unwrap_or("\t"))?);
    let mut delimiters = delimiters.chars().cycle();
    for (index, line) in text.split_terminator('\n').enumerate() {
        tool.out.extend((index > 0).then(|| delimiters.next()).flatten().filter(|c| *c != '\0'));
        tool.out.push_str(line);
    }
    tool.line("");
    fits(tool.out.len())
}
