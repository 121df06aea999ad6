//! Programs that work on the characters of a text.

use std::ops::RangeInclusive;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

use super::options::{Options, number};
use super::tool::{Done, Stop, Tool, fits, unmodelled};
use crate::syntax::regex::in_named_class;

/// The character of a C escape, from the text after its backslash, and the text after it.
pub fn escape(text: &str) -> (char, &str) {
    let digits = text.bytes().take(3).take_while(|byte| (b'0'..b'8').contains(byte)).count();
    let (octal, rest) = text.split_at(digits);
    if let Ok(byte) = u8::from_str_radix(octal, 8) {
        return (byte.into(), rest);
    }
    let mut chars = text.chars();
    let letter = chars.next().unwrap_or('\\');
    ("abtnvfr".find(letter).map_or(letter, |index| char::from(7 + index as u8)), chars.as_str())
}

pub fn unescape(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = text.split_once('\\') {
        let c;
        (c, text) = escape(after);
        plain.push_str(before);
        plain.push(c);
    }
    plain + text
}

fn take_char(text: &mut &str) -> Option<char> {
    let first = text.chars().next()?;
    let rest = &text[first.len_utf8()..];
    let c;
    (c, *text) = if first == '\\' { escape(rest) } else { (first, rest) };
    Some(c)
}

fn char_set(mut text: &str) -> Done<Vec<char>> {
    if !text.is_ascii() || text.contains("*]") || text.contains("[=") {
        return unmodelled("a rare kind of set");
    }
    let mut set = Vec::new();
    loop {
        fits(set.len() * 64)?;
        if let Some((name, rest)) = text.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
            set.extend(('\0'..='\x7f').filter(|c| in_named_class(name, *c)));
            text = rest;
            continue;
        }
        let Some(low) = take_char(&mut text) else { return Ok(set) };
        let mut high = low;
        if let Some(rest) = text.strip_prefix('-').filter(|rest| !rest.is_empty()) {
            text = rest;
            high = take_char(&mut text).unwrap_or(low);
        }
        if high < low {
            return Err(Stop::Fail(1, "range-endpoints are in reverse collating sequence order".into()));
        }
        set.extend(low..=high);
    }
}

pub fn tr(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "dscC", "delete=d squeeze-repeats=s complement=c")?;
    let text = tool.known_input(&[])?;
    let sets = options.operands.iter().map(|text| char_set(text)).collect::<Done<Vec<_>>>()?;
    let (delete, squeeze, complement) = (options.has('d'), options.has('s'), options.last_of("cC").is_some());
    let (from, to) = match sets.as_slice() {
        [from] if delete != squeeze => (from, None),
        [from, to] if if delete { squeeze } else { !to.is_empty() || from.is_empty() } => (from, Some(to)),
        _ => return Err(Stop::Fail(1, "wrong number of sets".into())),
    };
    // GNU tr works on bytes.
    let from: Vec<u8> = if complement {
        (0..=u8::MAX).filter(|byte| !from.contains(&char::from(*byte))).collect()
    } else {
        from.iter().map(|c| *c as u8).collect()
    };
    let mut table: [Option<u8>; 256] = std::array::from_fn(|byte| Some(byte as u8));
    for (index, byte) in from.iter().enumerate() {
        let image = to.and_then(|to| to.get(index).or(to.last())).map_or(*byte, |c| *c as u8);
        table[usize::from(*byte)] = (!delete).then_some(image);
    }
    let mut bytes: Vec<u8> = text.bytes().filter_map(|byte| table[usize::from(byte)]).collect();
    if squeeze {
        bytes.dedup_by(|a, b| a == b && to.map_or(from.contains(a), |to| to.contains(&char::from(*a))));
    }
    tool.out = String::from_utf8_lossy(&bytes).into_owned();
    Ok(())
}

fn positions(list: &str) -> Done<Vec<RangeInclusive<usize>>> {
    let bound = |text: &str, open| if text.is_empty() { Ok(open) } else { number(text) };
    let range = |part: &str| {
        let (low, high) = part.split_once('-').unwrap_or((part, part));
        match bound(low, 1)?..=bound(high, usize::MAX)? {
            range if range.is_empty() || *range.start() == 0 => Err(Stop::Fail(1, "invalid range".into())),
            range => Ok(range),
        }
    };
    list.split(',').map(range).collect()
}

pub fn cut(tool: &mut Tool) -> Done {
    let long = "delimiter=d fields=f characters=c bytes=b only-delimited=s complement=!";
    let options = Options::parse(tool.args(), "d:f:c:b:s", long)?;
    let text = tool.known_input(&options.operands)?;
    let list = options.last_of("fcb").and_then(|letter| options.value(letter));
    let delimiter = options.value('d').unwrap_or("\t");
    let Some(list) = list.filter(|_| delimiter.len() == 1) else {
        return Err(Stop::Fail(1, "a list and a one-byte delimiter are needed".into()));
    };
    let (ranges, complement) = (positions(list)?, options.has('!'));
    let wanted = |index: usize| ranges.iter().any(|range| range.contains(&(index + 1))) != complement;
    for line in text.split_terminator('\n') {
        if !options.has('f') {
            let bytes = line.bytes().enumerate().filter(|(index, _)| wanted(*index)).map(|(_, byte)| byte);
            tool.line(&String::from_utf8_lossy(&bytes.collect::<Vec<_>>()));
        } else if line.contains(delimiter) {
            let fields = line.split(delimiter).enumerate().filter(|(index, _)| wanted(*index));
            tool.line(&fields.map(|(_, field)| field).collect::<Vec<_>>().join(delimiter));
        } else if !options.has('s') {
            tool.line(line);
        }
    }
    Ok(())
}

pub fn encode_base64(text: &str) -> String {
    STANDARD.encode(text)
}

pub fn decode_base64(text: &str) -> Option<String> {
    let bytes = STANDARD_NO_PAD.decode(text.replace(['\n', '='], "")).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn base64(tool: &mut Tool) -> Done {
    let options = Options::parse(tool.args(), "dw:", "decode=d wrap=w")?;
    let text = tool.known_input(&options.operands)?;
    if options.has('d') {
        tool.out = decode_base64(&text).map_or_else(|| unmodelled("invalid input"), Ok)?;
        return Ok(());
    }
    let encoded = encode_base64(&text);
    match options.number('w')?.unwrap_or(76) {
        0 => tool.out = encoded,
        width => encoded.as_bytes().chunks(width).for_each(|line| tool.line(&String::from_utf8_lossy(line))),
    }
    Ok(())
}
