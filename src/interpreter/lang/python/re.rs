//! `re` and `fnmatch`.

use super::*;
use crate::interpreter::lang::pattern::Found;

pub fn flag(name: &str) -> Option<i64> {
    Some(match name {
        "I" | "IGNORECASE" => 2,
        "M" | "MULTILINE" => 8,
        "S" | "DOTALL" => 16,
        "U" | "UNICODE" => 32,
        "X" | "VERBOSE" => 64,
        "A" | "ASCII" => 256,
        "NOFLAG" => 0,
        _ => return None,
    })
}

impl Machine<'_, '_> {
    pub(super) fn re_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let flags_at = match name {
            "escape" => {
                let escape =
                    |c: char| "()[]{}?*+-|^$\\.&~# \t\n\r".contains(c).then_some('\\').into_iter().chain([c]);
                return Ok(Some(
                    self.needed_text(&args.get(0))?.chars().flat_map(escape).collect::<String>().into(),
                ));
            }
            "compile" => 1,
            "sub" | "subn" => 4,
            "split" => 3,
            _ => 2,
        };
        let source = args.pick(0, "pattern");
        let pattern = match self.pattern_of(&source) {
            Some(compiled) => compiled,
            None => {
                if self.own(&source, "_raw") != Value::Undefined {
                    return self.give_up("a pattern of bytes has no model");
                }
                let Some(bits) = args.pick(flags_at, "flags").or(Value::Int(0)).as_int() else {
                    return self.give_up("the flags of a pattern are not known");
                };
                let [ignore_case, multiline, dot_all, verbose] = [2, 8, 16, 64].map(|bit| bits & bit != 0);
                let flags = Flags { ignore_case, multiline, dot_all, verbose, ..Flags::default() };
                Pattern::new(Dialect::Python, self.needed_text(&source)?).with(flags)
            }
        };
        if name == "compile" {
            self.check_pattern(&pattern)?;
            return Ok(Some(self.make(Kind::Regex(pattern))));
        }
        let mut rest = args.skip(1);
        rest.items.truncate(flags_at - 1);
        self.pattern_method(pattern, name, &rest)
    }

    pub(super) fn pattern_method(
        &mut self,
        mut pattern: Pattern,
        name: &str,
        args: &Args,
    ) -> Eval<Option<Value>> {
        if !methods("Pattern").contains(&name) {
            return Ok(None);
        }
        let subject = args.pick(name.starts_with("sub").into(), "string");
        if self.own(&subject, "_raw") != Value::Undefined {
            return self.fault("TypeError", "cannot use a string pattern on a bytes-like object").map(Some);
        }
        let subject = self.needed_text(&subject)?;
        let most = |count: Value| {
            count.as_int().filter(|count| *count > 0).map_or(usize::MAX, |count| count as usize)
        };
        Ok(Some(match name {
            "search" | "match" | "fullmatch" if args.items.len() < 3 => {
                (pattern.flags.at_start, pattern.flags.at_end) = (name != "search", name == "fullmatch");
                let from = text::byte_at(&subject, args.pick(1, "pos").as_int().unwrap_or(0).max(0) as usize);
                match self.first_match(&pattern, &subject, from)? {
                    Some(found) => self.match_object(&pattern, &subject, found)?,
                    None => Value::Null,
                }
            }
            "finditer" if args.items.len() < 2 => {
                let all = self.list_matches(&pattern, &subject, |this, found| {
                    this.match_object(&pattern, &subject, found)
                })?;
                self.iterator_of(&all)?
            }
            "findall" if args.items.len() < 2 => self.list_matches(&pattern, &subject, |this, found| {
                let groups: Vec<Value> = found
                    .groups
                    .into_iter()
                    .map(|group| if group.is_nothing() { "".into() } else { group })
                    .collect();
                Ok(match groups.as_slice() {
                    [only] | [_, only] => only.clone(),
                    _ => this.tuple(groups.into_iter().skip(1)),
                })
            })?,
            "split" => self.split_by(&pattern, &subject, most(args.pick(1, "maxsplit")))?,
            "subn" => {
                let count = self.all_matches(&pattern, &subject, most(args.pick(2, "count")), false)?.len();
                let count = if has_hole(&subject) {
                    self.derive("the number of matches", &subject)
                } else {
                    count.into()
                };
                let text = self.pattern_method(pattern, "sub", args)?.unwrap_or_default();
                self.tuple([text, count])
            }

            "sub" => {
                let new = args.pick(0, "repl");
                self.substitute(&pattern, &subject, most(args.pick(2, "count")), |this, found| match &new {
                    Value::Str(text) if !text.contains('\\') => Ok(new.clone()),
                    Value::Str(_) => this
                        .match_object(&pattern, &subject, found)
                        .and_then(|found| this.call_method(&found, "expand", Args::from([new.clone()]))),
                    _ => this
                        .match_object(&pattern, &subject, found)
                        .and_then(|found| this.call(&new, Args::from([found]))),
                })?
            }
            _ => return Ok(None),
        }))
    }

    fn match_object(&mut self, pattern: &Pattern, subject: &Name, found: Found) -> Eval {
        let mut spans = Vec::new();
        for number in 0..found.groups.len() {
            let ends = match found.ranges.get(number) {
                Some(Some(range)) => [range.start, range.end].map(|at| text::position_of(subject, at).into()),
                Some(None) => [Value::Int(-1), Value::Int(-1)],
                None => ["the start", "the end"]
                    .map(|end| self.derive(end, found.groups[number].as_str().unwrap_or(subject))),
            };
            spans.push(self.tuple(ends));
        }
        let names = self.named_groups(pattern).into_iter().map(|(name, number)| (name, number.into()));
        let parts = [
            self.tuple(found.groups),
            self.list(spans),
            Value::Ref(self.record(names)),
            Value::Str(subject.clone()),
        ];
        let class = self.library_value("re.Match")?.unwrap_or_default();
        let object = self.instance(&class, Kind::Plain);
        ["_groups", "_spans", "_names", "string"]
            .into_iter()
            .zip(parts)
            .for_each(|(name, part)| self.put(&object, name, part));
        Ok(object)
    }

    pub(super) fn fnmatch(&mut self, name: &Value, glob: &Value) -> Eval {
        let (name, glob) = (self.path_text(name)?, self.path_text(glob)?);
        let source = glob.replace('\\', "\\\\").replace('(', "\\(").replace("[^", "[\\^");
        Ok((self.run.test(&Pattern::new(Dialect::Glob, source), &name, &self.loc())? == Some(true)).into())
    }
}
