//! The methods of `str`.

use super::*;

impl Machine<'_, '_> {
    pub(super) fn str_method(&mut self, text: &Name, name: &str, args: &Args) -> Eval<Option<Value>> {
        let first = self.plain(&args.get(0));
        Ok(Some(match name {
            "startswith" => self.has_edge(Dialect::Prefix, text, args)?,
            "endswith" => self.has_edge(Dialect::Suffix, text, args)?,
            "strip" | "lstrip" | "rstrip" => {
                text::trim(text, first.as_str(), (name != "rstrip", name != "lstrip")).into()
            }
            "lower" | "casefold" | "upper" => self.recase(text, name == "upper"),
            "encode" => {
                let [encoding, errors] = [(0, "encoding"), (1, "errors")]
                    .map(|(at, name)| args.pick(at, name).as_str().cloned().unwrap_or_default());
                let raw = self.encode(text, &encoding, &errors)?;
                self.bytes(raw)?
            }
            // Text with holes may have been bytes.
            "decode" if has_hole(text) => Value::Str(text.clone()),
            "decode" => self.fault("AttributeError", "'str' object has no attribute 'decode'")?,
            "join" => self.join(&first, text)?,
            "format" if !has_hole(text) => self.format_fields(text, args)?,
            "find" | "rfind" if args.items.iter().skip(1).all(|bound| bound.as_int().is_some()) => {
                let within =
                    self.slice(&Value::Str(text.clone()), &Value::Null, &args.get(2), &Value::Null)?;
                let (within, wanted) = (self.text(&within)?, self.needed_text(&first)?);
                let from = args.get(1).as_int().unwrap_or(0);
                let from =
                    if from < 0 { from.saturating_add(text::length(text) as i64).max(0) } else { from };
                self.find_text(&within, &wanted, from as usize, name == "rfind")?
            }
            "replace" if first.holes().is_none() && !has_hole(text) => {
                let most = args.pick(2, "count").as_int().and_then(|most| most.try_into().ok());
                let (old, new) = (self.needed_text(&first)?, self.needed_text(&args.get(1))?);
                self.replace_text(text, &old, &new, most.unwrap_or(usize::MAX))?
            }
            _ if !methods("str").contains(&name) && has_hole(text) => {
                return self.call_open(text, name, args.clone()).map(Some);
            }
            _ if has_hole(text) || args.all().any(|arg| arg.holes().is_some()) => {
                let gives_text = !["split", "partition", "is", "find", "index", "count"]
                    .iter()
                    .any(|word| name.contains(word));
                self.open_text_method(&Value::Str(text.clone()), name, args, gives_text)?
            }
            "split" | "rsplit" => self.split(text, name == "rsplit", args)?,
            "splitlines" if self.truth(&args.pick(0, "keepends"))? => {
                self.pieces(text.split_inclusive('\n'))?
            }
            "splitlines" => {
                self.pieces(text.replace("\r\n", "\n").split_terminator(['\n', '\r', '\x0b', '\x0c']))?
            }
            "count" if args.items.len() == 1 => {
                let wanted = self.needed_text(&first)?;
                self.test_text(Dialect::Contains, &wanted, text)?;
                text.matches(&*wanted).count().into()
            }
            _ => return Ok(classify(text, name).map(Value::Bool)),
        }))
    }

    /// An argument that has to be a string.
    pub(super) fn needed_text(&mut self, value: &Value) -> Eval<Name> {
        match self.as_data(&self.own(value, "_raw").or(self.plain(value))) {
            Value::Str(text) | Value::Open(text) => Ok(text),
            other => {
                let stand_in =
                    self.fault("TypeError", format!("expected string, got '{}'", self.type_name(&other)))?;
                self.text(&stand_in)
            }
        }
    }

    fn has_edge(&mut self, edge: Dialect, text: &Name, args: &Args) -> Eval {
        let mut subject = Value::Str(text.clone());
        if args.items.len() > 1 {
            subject = self.slice(&subject, &args.get(1), &args.get(2), &Value::Null)?;
        }
        let (subject, wanted) = (self.text(&subject)?, args.get(0));
        for wanted in if self.builtin_type(&wanted) == "tuple" { self.items(&wanted)? } else { vec![wanted] }
        {
            if self.own(&wanted, "_raw") != Value::Undefined && !has_hole(text) {
                return self
                    .fault("TypeError", "the first argument must be str or a tuple of str, not bytes");
            }
            let wanted = self.needed_text(&wanted)?;
            if self.test_text(edge, &wanted, &subject)? {
                return Ok(true.into());
            }
        }
        Ok(false.into())
    }

    fn split(&mut self, text: &str, from_end: bool, args: &Args) -> Eval {
        let most = args.pick(1, "maxsplit").as_int().and_then(|most| usize::try_from(most).ok());
        let count = most.map_or(usize::MAX, |most| most.saturating_add(1));
        let mut parts: Vec<&str> = match args.pick(0, "sep").as_str() {
            Some(separator) if separator.is_empty() => return self.fault("ValueError", "empty separator"),
            Some(separator) if from_end => text.rsplitn(count, &**separator).collect(),
            Some(separator) => text.splitn(count, &**separator).collect(),
            None => {
                let (mut parts, mut rest) = (Vec::new(), text);
                loop {
                    rest = text::trim(rest, None, (!from_end, from_end));
                    let flipped = || rest.rsplit_once(char::is_whitespace).map(|(more, word)| (word, more));
                    match if from_end { flipped() } else { rest.split_once(char::is_whitespace) } {
                        Some((word, more)) if parts.len() + 1 < count => {
                            parts.push(word);
                            rest = more;
                        }
                        _ => {
                            break parts
                                .into_iter()
                                .chain(Some(rest).filter(|rest| !rest.is_empty()))
                                .collect();
                        }
                    }
                }
            }
        };
        if from_end {
            parts.reverse();
        }
        self.pieces(parts.into_iter())
    }
}

/// `isdigit` and its kin.
fn classify(text: &str, name: &str) -> Option<bool> {
    let all = |test: fn(char) -> bool| !text.is_empty() && text.chars().all(test);
    Some(match name {
        "isdigit" | "isdecimal" | "isnumeric" => all(char::is_numeric),
        "isalpha" => all(char::is_alphabetic),
        "isalnum" => all(char::is_alphanumeric),
        "isspace" => all(char::is_whitespace),
        "isascii" => text.is_ascii(),
        "isprintable" => !text.contains(char::is_control),
        "isupper" => text.contains(char::is_uppercase) && !text.contains(char::is_lowercase),
        "islower" => text.contains(char::is_lowercase) && !text.contains(char::is_uppercase),
        "isidentifier" => all(|c| c.is_alphanumeric() || c == '_') && !text.starts_with(char::is_numeric),
        _ => return None,
    })
}
