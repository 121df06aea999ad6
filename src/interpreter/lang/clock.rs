//! The clock, calendars, hashes and encodings, as `host.…` offers them to the libraries.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig, general_purpose};
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::encoding::{from_bytes, to_bytes};
use super::*;
use crate::interpreter::{End, programs};

fn seconds_of(time: DateTime) -> Option<f64> {
    let stamp = Offset::UTC.to_timestamp(time).ok()?;
    Some(stamp.as_second() as f64 + f64::from(stamp.subsec_microsecond()) / 1e6)
}

impl Machine<'_, '_> {
    /// Times are seconds since 1970.
    pub fn clock_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let word = |at: usize| args.get(at).as_str().cloned().unwrap_or_default();
        let seconds = args.get(0).as_float().unwrap_or(0.0).floor() as i64;
        Ok(Some(match name {
            "now" => match self.run.now() {
                Some(now) => self.number(now),
                None => Value::Open(
                    self.run.unknown_time(format!("the time at line {}", self.loc().line())).into(),
                ),
            },
            "civil" => {
                let Some(parts) = programs::formatted(seconds, "%Y %m %d %H %M %S %u %j") else {
                    return self.give_up("a time is out of range");
                };
                self.tuple(
                    parts.split(' ').map(|part| Value::Int(part.parse().unwrap_or(0))).collect::<Vec<_>>(),
                )
            }
            "epoch" => {
                let part = |at: usize| args.get(at).as_int().and_then(|part| i8::try_from(part).ok());
                let time = || {
                    let year = i16::try_from(args.get(0).as_int()?).ok()?;
                    seconds_of(DateTime::new(year, part(1)?, part(2)?, part(3)?, part(4)?, part(5)?, 0).ok()?)
                };
                time().map(|seconds| self.number(seconds)).into()
            }
            "strftime" => match programs::formatted(seconds, &word(1)) {
                Some(text) => text.into(),
                None => self.unmodelled("this format of a time").into_text(),
            },
            "strptime" => {
                let Ok(parsed) =
                    jiff::fmt::strtime::parse(word(1).replace(".%f", "%.f").replace("%z", "%:z"), &*word(0))
                        .or_else(|_| {
                            jiff::fmt::strtime::parse(
                                word(1).replace(".%f", "%.f"),
                                word(0).replace('Z', "+0000"),
                            )
                        })
                else {
                    return Ok(Some(Value::Null));
                };
                let Some(seconds) = parsed.to_datetime().ok().and_then(seconds_of) else {
                    return self.give_up("it parses a time that has no date");
                };
                self.tuple([
                    Value::Float(seconds),
                    parsed.offset().map(|offset| Value::Int(offset.seconds().into())).into(),
                ])
            }
            _ => return self.bytes_call(name, args),
        }))
    }

    /// Calls a function until it has to wait, and says whether it had to. Such a thread may be a watchdog.
    pub fn until_asleep(&mut self, function: &Value) -> Eval {
        let (now, deadline) = (self.run.clock(), self.run.deadline);
        self.run.deadline = now;
        let result = self.call(function, Args::default());
        self.run.deadline = deadline;
        match result {
            Err(Stop::End(end)) if *end == End::Timeout => {
                self.run.rewind(now);
                self.python_host_call("watchdog", &Args::default()).map(|_| true.into())
            }
            result => result.map(|_| false.into()),
        }
    }

    pub fn number(&self, number: f64) -> Value {
        if self.python { Value::Float(number) } else { Value::number(number) }
    }

    /// Bytes are text here, as in [`super::encoding`].
    fn bytes_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        if !matches!(name, "digest" | "spell" | "unspell" | "decode" | "encode") {
            return Ok(None);
        }
        let (data, how) = (self.raw_text(&args.get(0))?, self.text(&args.get(1).or("".into()))?);
        let third = Some(args.get(2))
            .filter(|third| !third.is_nothing())
            .map(|third| self.raw_text(&third))
            .transpose()?;
        if name == "decode" {
            return self.decode(&data, &how, third.as_deref().unwrap_or("")).map(Some);
        }
        if name == "encode" {
            return self.encode(&data, &how, third.as_deref().unwrap_or("")).map(Some);
        }
        if has_hole(&data) || third.as_deref().is_some_and(has_hole) {
            let what = match name {
                "digest" => format!("the {how} sum"),
                "spell" => format!("the {how} form"),
                _ => format!("the {how} content"),
            };
            return Ok(Some(self.derive(&what, &[third.unwrap_or_default(), data].concat()).into_text()));
        }
        let bytes = to_bytes(&data);
        Ok(Some(match (name, &*how) {
            ("digest", _) => {
                match programs::hex_digest(&how, third.map(|key| to_bytes(&key)).as_deref(), &bytes) {
                    Some(sum) => sum.into(),
                    None => self.unmodelled(&format!("the hash `{how}`")).into_text(),
                }
            }
            ("spell", "hex") => bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
            ("spell", "base64") => general_purpose::STANDARD.encode(bytes).into(),
            ("spell", _) => general_purpose::URL_SAFE_NO_PAD.encode(bytes).into(),
            (_, "hex") => {
                let byte = |pair: &[u8]| {
                    u8::from_str_radix(std::str::from_utf8(pair).ok().filter(|pair| pair.len() == 2)?, 16)
                        .ok()
                };
                bytes.chunks(2).map(byte).collect::<Option<Vec<u8>>>().map(|bytes| from_bytes(&bytes)).into()
            }
            _ => {
                let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
                let engine = GeneralPurpose::new(
                    &base64::alphabet::STANDARD,
                    config.with_decode_padding_mode(DecodePaddingMode::Indifferent),
                );
                let letters = data
                    .replace('-', "+")
                    .replace('_', "/")
                    .replace(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/', "");
                engine.decode(letters).ok().map(|bytes| from_bytes(&bytes)).into()
            }
        }))
    }
}
