//! `date`, and the ways in which programs take a time. The zone is UTC.

use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, civil};

use super::disk::modified;
use super::options::Options;
use super::system::ambient_time;
use super::tool::{Done, Stop, Tool};
use crate::interpreter::Construct;
use crate::source::System;

pub fn date(tool: &mut Tool) -> Done {
    let long = "date=d reference=r utc=u universal=u iso-8601=I";
    let Ok(options) = Options::parse(tool.args(), "ujd:r:f:v:I?", long) else { return ambient_time(tool) };
    let is_number = |text: &str| text.parse::<i64>().is_ok();
    let is_bsd = options.last_of("jv").is_some() || options.value('r').is_some_and(is_number);
    let form = format!("date -{}", options.last_of("djvr").unwrap_or('u'));
    if (is_bsd && tool.lacks(Construct::BsdOption, &form))
        || (options.has('d') && tool.lacks(Construct::GnuOption, &form))
    {
        return Err(Stop::Fail(1, "invalid option".into()));
    }
    let format = match (options.operands.iter().find_map(|word| word.strip_prefix('+')), options.value('I')) {
        (Some(format), _) => format,
        (_, Some("" | "date")) => "%F",
        (_, Some("s" | "seconds")) => "%FT%T%:z",
        _ if options.has('I') => return ambient_time(tool),
        _ => "%a %b %e %T UTC %Y",
    };
    let now = tool.run.now().map(|now| now as i64);
    let time = match (options.value('r'), options.value('d'), options.value('f')) {
        (Some(seconds), ..) if is_bsd => seconds.parse().ok(),
        (Some(name), ..) if !tool.run.exists(&tool.path(name), None, tool.loc()) => {
            tool.missing(name);
            return Ok(());
        }
        (Some(name), ..) if format == "%s" => {
            modified(tool, name);
            return Ok(());
        }
        (Some(name), ..) => tool.run.file_time(&tool.path(name), tool.loc()).parse().ok(),
        (_, Some(text), _) => seconds_of(text, now),
        (.., Some(layout)) => options
            .operands
            .first()
            .and_then(|text| in_utc(jiff::fmt::strtime::parse(layout, text).ok()?.to_datetime().ok()?)),
        _ => options.values('v').try_fold(now, |time, step| Some(Some(time? + bsd_step(step)?))).flatten(),
    };
    // Outside a closed world the zone is the machine's, so only a count of seconds is known.
    let is_known = now.is_some() || options.has('u');
    let format =
        if tool.run.system() == System::Macos { format.replace("%N", "N") } else { format.to_owned() };
    match time.filter(|_| is_known).and_then(|time| formatted(time, &format)) {
        Some(text) => tool.line(&text),
        None => return ambient_time(tool),
    }
    Ok(())
}

pub fn formatted(seconds: i64, format: &str) -> Option<String> {
    let time = Timestamp::from_second(seconds).ok()?.to_zoned_datetime(TimeZone::UTC);
    jiff::fmt::strtime::format(format.replace("%3N", "000").replace("%N", "000000000"), &time).ok()
}

fn in_utc(time: civil::DateTime) -> Option<i64> {
    Some(jiff::tz::Offset::UTC.to_timestamp(time).ok()?.as_second())
}

/// A time as `date -d` and `touch -d` take it: `@5`, ISO 8601, `10 minutes ago`, `-1 hour`.
pub fn seconds_of(text: &str, now: Option<i64>) -> Option<i64> {
    let text = text.trim();
    let after = |seconds: i64| Some(now? + seconds);
    match text {
        _ if let Some(seconds) = text.strip_prefix('@') => seconds.parse().ok(),
        "now" | "today" => now,
        "yesterday" => after(-86_400),
        "tomorrow" => after(86_400),
        _ if let Ok(time) = text.parse::<Timestamp>() => Some(time.as_second()),
        _ if let Ok(time) = text.parse::<civil::DateTime>() => in_utc(time),
        _ => {
            after(text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_secs())
        }
    }
}

/// `-v-10M`
fn bsd_step(step: &str) -> Option<i64> {
    let units = [('S', 1), ('M', 60), ('H', 3600), ('d', 86_400), ('w', 604_800)];
    let (count, unit) =
        units.into_iter().find_map(|(letter, unit)| Some((step.strip_suffix(letter)?, unit)))?;
    count.starts_with(['+', '-']).then(|| count.parse::<i64>().ok()?.checked_mul(unit))?
}
