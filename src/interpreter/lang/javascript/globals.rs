//! The common functions of JavaScript's global objects. The rest are in `lib/statics.ts`.

use super::convert::{leading_integer, leading_number};
use super::*;

impl Machine<'_, '_> {
    pub fn js_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let (first, second) = (self.seen(args.get(0)), args.get(1));
        Ok(Some(match name {
            "JSON.parse" if self.is_callable(&second) => self.call_library("JSON.revive", args.clone())?,
            "JSON.stringify" if !second.is_nothing() => self.call_library("JSON.replace", args.clone())?,
            "JSON.parse" => self.text(&first).and_then(|text| self.parse_data("JSON", &text))?,
            "JSON.stringify" => {
                let indent = match args.get(2) {
                    Value::Int(width @ 1..) => Some(" ".repeat(width.min(10) as usize).into()),
                    other => other.as_str().filter(|indent| !indent.is_empty()).cloned(),
                };
                let separators = (",".into(), if indent.is_some() { ": " } else { ":" }.into());
                self.write_json(&first, &json::Style { indent, separators, ..json::Style::default() })?
            }
            "console.log" | "console.info" | "console.debug" => self.log(Stream::Stdout, args)?,
            "console.error" | "console.warn" | "console.trace" => self.log(Stream::Stderr, args)?,
            "util.format" => self.log_line(args)?.into(),
            "util.inspect" => self.show(&first)?.into(),
            "String" if args.items.is_empty() => "".into(),
            "String" => Value::Str(self.text(&first)?),
            "Boolean" => self.truth(&first)?.into(),
            "RegExp" => self.new_regexp(&first, &second)?,
            "Set" | "WeakSet" => self.set_of(&first)?,
            "Map" | "WeakMap" => self.map_of(&first)?,
            "assert" => self.call_library("assert.ok", args.clone())?,
            "events" => self.call_library("events.EventEmitter", [])?,
            "Symbol" => self.make(Kind::Plain),
            "Array" => match args.items.as_slice() {
                [Value::Int(_)] => {
                    let one = self.list([Value::Undefined]);
                    self.repeated(&one, &first)?
                }
                items => self.list(items.to_vec()),
            },
            "Array.isArray" => self.is_instance(&first, &Value::builtin("Array"))?.into(),
            "Object.keys" | "Object.values" | "Object.entries" | "Object.getOwnPropertyNames"
                if first.is_nothing() =>
            {
                self.fault("TypeError", "Cannot convert undefined or null to object")?
            }
            "Object.keys" | "Object.getOwnPropertyNames" => self.entries(&first, "keys")?,
            "Object.values" | "Object.entries" => self.entries(&first, name.trim_start_matches("Object."))?,
            "Object.assign" => {
                args.items.iter().skip(1).try_for_each(|more| self.merge(&first, more)).map(|()| first)?
            }
            "Object.freeze" => return self.host_call("freeze", args),
            "Object.seal" | "Error.captureStackTrace" => first,
            // What error classes do for the sake of old compilers.
            "Object.setPrototypeOf" if self.is_instance(&first, &second)? => first,
            "Object.create" if first == Value::Null => self.make(Kind::Plain),
            "Object.hasOwn" | "Object.prototype.hasOwnProperty.call" => {
                self.has_property(&first, &second, false)?.into()
            }
            "String.fromCharCode" | "String.fromCodePoint"
                if args.all().all(|code| code.as_int().is_some()) =>
            {
                args.all().filter_map(|code| char::from_u32(code.as_int()? as u32)).collect::<String>().into()
            }
            "Date" => self.call_library("Date.make", args.clone())?,
            "Math.random" => self.computed_outside(name, args)?,
            _ if name == "Error" || parent_class(name).is_some() => {
                let error = self.instance(&Value::builtin(name), Kind::Plain);
                self.fill_error(&error, args.clone());
                error
            }
            _ if ["Math.", "Number", "parse", "is"].iter().any(|start| name.starts_with(start)) => {
                return self.number_call(name, args);
            }
            _ => return self.node_call(name, args),
        }))
    }

    fn number_call(&mut self, full: &str, args: &Args) -> Eval<Option<Value>> {
        let (name, first) = (full.rsplit('.').next().unwrap_or(full), args.get(0));
        if let Some(hole) = args.all().find_map(Value::holes).cloned() {
            let is_number = self.lengths.contains_key(&hole) || self.open_status(&hole).is_some();
            return Ok(Some(match name {
                "Number" | "parseInt" | "parseFloat" => Value::Open(hole.trim().into()),
                _ if name.starts_with("is") => ((is_number
                    || self.choose(&hole, Claim::IsA("number".into()), true))
                    != (name == "isNaN"))
                    .into(),
                _ => self.derive_from(&format!("`{full}`"), &args.items)?,
            }));
        }
        if full.starts_with("Number.is") && self.builtin_type(&first) != "Number" {
            return Ok(Some(false.into()));
        }
        let numbers = args.items.iter().map(|arg| self.as_number(arg)).collect::<Eval<Vec<f64>>>()?;
        let number = numbers.first().copied().unwrap_or(0.0);
        Ok(Some(Value::number(match name {
            "isNaN" => return Ok(Some(number.is_nan().into())),
            "isFinite" => return Ok(Some(number.is_finite().into())),
            "isInteger" | "isSafeInteger" => return Ok(Some((number.fract() == 0.0).into())),
            "parseInt" => {
                let (text, radix) = (self.text(&first)?, args.get(1).as_int().filter(|radix| *radix != 0));
                match (text.trim().strip_prefix("0x"), radix) {
                    (Some(digits), None | Some(16)) => leading_integer(digits, 16),
                    (_, None) => leading_integer(&text, 10),
                    (_, Some(radix @ 2..=36)) => leading_integer(&text, radix as u32),
                    _ => f64::NAN,
                }
            }
            "parseFloat" => leading_number(&self.text(&first)?),
            _ if numbers.iter().any(|number| number.is_nan()) => f64::NAN,
            "Number" => number,
            "max" => numbers.into_iter().fold(f64::NEG_INFINITY, f64::max),
            "min" => numbers.into_iter().fold(f64::INFINITY, f64::min),
            "floor" => number.floor(),
            "ceil" => number.ceil(),
            "round" => (number + 0.5).floor(),
            "sign" if number == 0.0 => 0.0,
            "sign" => number.signum(),
            "log10" => number.log10(),
            "trunc" => number.trunc(),
            "abs" => number.abs(),
            "sqrt" => number.sqrt(),
            "log" => number.ln(),
            "log2" => number.log2(),
            "pow" => number.powf(numbers.get(1).copied().unwrap_or(f64::NAN)),
            _ => return Ok(None),
        })))
    }

    fn map_of(&mut self, source: &Value) -> Eval {
        let map = self.make(Kind::Dict(Table::default()));
        for pair in if source.is_nothing() { Vec::new() } else { self.items(source)? } {
            let (key, value) = (self.index_of(&pair, &Value::Int(0))?, self.index_of(&pair, &Value::Int(1))?);
            self.insert(&map, key, value)?;
        }
        Ok(map)
    }

    fn log(&mut self, stream: Stream, args: &Args) -> Eval {
        let line = self.log_line(args)? + "\n";
        self.print(stream, &line).map(|()| Value::Undefined)
    }

    pub(super) fn log_line(&mut self, args: &Args) -> Eval<String> {
        let mut line = String::new();
        for (index, arg) in args.items.iter().enumerate() {
            let marks = ["%s", "%d", "%j", "%o", "%O", "%i"];
            let mark = marks.iter().filter(|_| index > 0).filter_map(|mark| line.find(mark)).min();
            let text = match arg.as_str() {
                _ if mark.is_some_and(|at| line[at..].starts_with("%j")) => self
                    .js_call("JSON.stringify", &[arg.clone()].into())
                    .and_then(|json| self.text(&json.into()))?
                    .to_string(),
                Some(text) => text.to_string(),
                None => self.show(arg)?,
            };
            self.room(line.len() + text.len())?;
            match mark {
                Some(at) => line.replace_range(at..at + 2, &text),
                None => line.extend([if index == 0 { "" } else { " " }, &text]),
            }
        }
        Ok(line)
    }
}
