//! Python's built-in functions.

use std::cmp::Ordering;

use super::*;

impl Machine<'_, '_> {
    pub fn python_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let (first, second) = (self.seen(args.get(0)), args.get(1));
        if name == "BaseException" || parent_class(name).is_some() {
            let error = self.instance(&Value::builtin(name), Kind::Plain);
            return self.init_builtin(&error, args.clone()).map(|_| Some(error));
        }
        Ok(Some(match name {
            "print" => self.python_print(args)?,
            "len" => self.length(&first)?,
            "str" if first == Value::Undefined => "".into(),
            "str" if args.all().count() > 1 => self.call_method(&first, "decode", args.skip(1))?,
            "str" => Value::Str(self.text(&first)?),
            "globals" => self.attributes(&Value::Ref(self.unit.globals)),
            "repr" | "ascii" => self.show(&first)?.into(),
            "format" => self.formatted(&first, None, second.as_str().map_or("", |spec| spec))?.into(),
            "isinstance" => self.is_instance(&first, &second)?.into(),
            "issubclass" => self.lineage(&first).contains(&second).into(),
            "bool" => self.truth(&first)?.into(),
            "int" | "float" => {
                let number = self.own(&first, "_raw").or(self.plain(&first));
                self.python_number(name == "int", &number, &args.pick(1, "base"))?
            }
            "list" => self.list_of(&first)?,
            "set" | "frozenset" => self.set_of(&first)?,
            "dict" => self.dict_of(args)?,
            "exit" | "quit" => return self.python_call("sys.exit", args),
            "any" | "all" => {
                let any = name == "any";
                (self.each(&first, |this, item| Ok((this.truth(&item)? == any).then_some(())))?.is_some()
                    == any)
                    .into()
            }
            "getattr" | "hasattr" | "setattr" => self.reflect(name, args)?,
            "callable" => (self.is_callable(&first) || self.defines(&first, "__call__")).into(),
            "super" => self.above()?,
            "object" => self.make(Kind::Plain),
            "property" if args.items.len() == 1 => self.make(Kind::Getter(first)),
            "staticmethod" | "classmethod" => {
                self.put(&first, if name == "classmethod" { "__of_class__" } else { "__static__" }, true);
                first
            }
            "__import__" => {
                self.text(&first).and_then(|name| self.python_module(name.split('.').next().unwrap_or("")))?
            }
            "ord" | "chr" | "round" | "hash" | "type" | "tuple" | "sorted" | "range" | "vars" | "iter"
            | "next"
                if args
                    .items
                    .iter()
                    .take(if name == "range" { 3 } else { 1 })
                    .any(|arg| self.seen(arg.clone()).holes().is_some()) =>
            {
                match name {
                    "tuple" | "sorted" | "iter" => first,
                    _ => self.derive_from(&format!("`{name}`"), &args.items)?,
                }
            }
            _ => return self.known_call(name, args),
        }))
    }

    /// Built-ins whose first argument is known.
    fn known_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let first = args.get(0);
        Ok(Some(match name {
            "type" if args.items.len() == 1 => self.class_of(&first),
            "vars" if first.id().is_some() => self.attributes(&first),
            "ord" => first.as_str().and_then(|text| text.chars().next()).map(|letter| letter as usize).into(),
            "chr" => first.as_int().and_then(|code| char::from_u32(code as u32)).into(),
            "hash" => self.show(&first).map(|shown| self.ambient(&format!("the hash of {shown}")))?,
            "round" => {
                match (first.as_float(), args.pick(1, "ndigits").as_float().map(|digits| 10f64.powf(digits)))
                {
                    (Some(number), Some(scale)) => Value::Float((number * scale).round_ties_even() / scale),
                    (number, _) => Value::Int(number.unwrap_or(0.0).round_ties_even() as i64),
                }
            }
            "tuple" => {
                let (partial, list) = (self.extent(&first), self.list_of(&first)?);
                let tuple = self.items(&list).map(|items| self.tuple(items))?;
                self.widen(&tuple, partial);
                tuple
            }
            "range" => self.range(args)?,
            "sorted" => self.sorted(&first, args)?,
            "iter" if args.items.len() == 1 => self.iterator_of(&first)?,
            "next"
                if matches!(
                    self.kind(&first),
                    Some(Kind::List(_) | Kind::Tuple(_) | Kind::Dict(_) | Kind::Set(_))
                ) =>
            {
                self.fault("TypeError", format!("'{}' object is not an iterator", self.type_name(&first)))?
            }
            "next" if self.defines(&first, "readline") => {
                self.call_method(&first, "readline", Args::default())?
            }
            "next" => match self.each(&first, |_, item| Ok(Some(item)))?.or(args.items.get(1).cloned()) {
                Some(item) => item,
                None => self.fault("StopIteration", "")?,
            },
            "iter" => self.call_library("until", args.clone())?,
            "enumerate" => {
                let start = args.pick(1, "start").as_int().unwrap_or(0);
                let mut pairs = Vec::new();
                for (index, item) in (0..).zip(self.items(&first)?) {
                    let number = self.position(&first, start.saturating_add(index));
                    pairs.push(self.tuple([number, item]));
                }
                let pairs = self.make(Kind::Iterator(pairs.into()));
                self.widen(&pairs, self.extent(&first));
                pairs
            }
            "zip" => {
                if args.named("strict") != Value::Undefined {
                    self.check_version(
                        crate::interpreter::Construct::NewerPythonForm,
                        "zip(strict=)",
                        "TypeError",
                    )?;
                }
                let columns = args.items.iter().map(|column| self.items(column)).collect::<Eval<Vec<_>>>()?;
                if args.named("strict") == true.into()
                    && columns.iter().any(|column| column.len() != columns[0].len())
                {
                    return self.give_up("`zip(strict=True)` is given lists that differ in length");
                }
                let rows = 0..columns.iter().map(Vec::len).min().unwrap_or(0);
                let rows =
                    rows.map(|row| self.tuple(columns.iter().map(|column| column[row].clone()))).collect();
                let rows = self.make(Kind::Iterator(rows));
                self.widen(&rows, args.items.iter().find_map(|column| self.extent(column)));
                rows
            }
            _ => return self.module_call(name, args),
        }))
    }

    fn python_print(&mut self, args: &Args) -> Eval {
        let option =
            |name, default: &str| args.named(name).as_str().cloned().unwrap_or_else(|| default.into());
        let mut line = String::new();
        for (index, item) in args.items.iter().enumerate() {
            let text = self.text(item)?;
            self.append(
                &mut line,
                &if index == 0 { text } else { [option("sep", " "), text].concat().into() },
            )?;
        }
        let file = Some(args.named("file")).filter(|file| !file.is_nothing());
        let file = file.map_or_else(|| self.builtin_member("sys", "stdout"), Ok)?;
        self.call_method(&file, "write", Args::from([(line + &option("end", "\n")).into()]))?;
        if self.truth(&args.named("flush"))? {
            self.call_method(&file, "flush", Args::default())?;
        }
        Ok(Value::Null)
    }

    fn python_number(&mut self, whole: bool, value: &Value, base: &Value) -> Eval {
        let class = if whole { "int" } else { "float" };
        match value {
            Value::Open(_) => Ok(value.clone()),
            Value::Str(text) if has_hole(text) => self.convert("number", text),
            Value::Str(text) => {
                let digits = text.trim().replace('_', "");
                if base.as_int() == Some(0) {
                    return Ok(self.unmodelled("`int` with the base 0"));
                }
                let digits =
                    if base.as_int() == Some(16) { digits.trim_start_matches("0x") } else { &digits };
                let radix = base.as_int().filter(|base| (2..=36).contains(base)).unwrap_or(10) as u32;
                let parsed = if whole {
                    i64::from_str_radix(digits, radix).ok().map(Value::Int)
                } else {
                    digits.parse().ok().map(Value::Float)
                };
                match parsed {
                    Some(number) => Ok(number),
                    None if digits.len() > 18 && digits.bytes().all(|digit| digit.is_ascii_digit()) => {
                        Ok(self.unmodelled("a very large number"))
                    }
                    None => self.fault("ValueError", format!("invalid literal for {class}(): '{text}'")),
                }
            }
            Value::Int(_) if whole => Ok(value.clone()),
            _ => match value.clone().or(Value::Int(0)).as_float() {
                Some(number) => Ok(if whole { Value::Int(number as i64) } else { Value::Float(number) }),
                None => self.fault("TypeError", format!("{class}() argument must be a string or a number")),
            },
        }
    }

    fn reflect(&mut self, action: &str, args: &Args) -> Eval {
        let (object, name) = (args.get(0), self.text(&args.get(1))?);
        if action == "setattr" {
            return self.set_member(&object, &name, args.get(2)).map(|()| Value::Null);
        }
        // A protocol's method is there only if the class defines it.
        if name.starts_with("__")
            && self.class_info(&object).is_some()
            && !matches!(&*name, "__name__" | "__doc__")
        {
            let found = self.inherited(&self.lineage(&object), &name);
            return Ok(if action == "hasattr" {
                found.is_some().into()
            } else {
                found.unwrap_or(args.get(2))
            });
        }
        match (self.find_member(&object, &name)?, action) {
            (Some(Value::Open(hole)), "hasattr") => Ok(self.choose(&hole, Claim::Exists, true).into()),
            (found, "hasattr") => Ok(found.is_some().into()),
            (found, _) => {
                found.or(args.items.get(2).cloned()).map_or_else(|| self.absent(&object, &name), Ok)
            }
        }
    }

    fn range(&mut self, args: &Args) -> Eval {
        let (start, end, step) =
            match args.items.iter().map(Value::as_int).collect::<Option<Vec<_>>>().as_deref() {
                Some(&[end]) => (0, end, 1),
                Some(&[start, end]) => (start, end, 1),
                Some(&[start, end, step]) if step != 0 => (start, end, step),
                _ => return self.fault("TypeError", "range() takes integers"),
            };
        let count = ((end as f64 - start as f64) / step as f64).ceil() as usize;
        self.room_for_items(count)?;
        Ok(self.list((0..count as i64).map(|index| Value::Int(start.wrapping_add(index.wrapping_mul(step))))))
    }

    pub(super) fn sorted(&mut self, source: &Value, args: &Args) -> Eval {
        let (key, mut keyed) = (args.named("key"), Vec::new());
        for item in self.items(source)? {
            keyed.push((
                if key.is_nothing() { item.clone() } else { self.call(&key, Args::from([item.clone()]))? },
                item,
            ));
        }
        let wrong = if self.truth(&args.named("reverse"))? { Ordering::Less } else { Ordering::Greater };
        let sorted =
            self.sort(&keyed, &mut |this, left, right| Ok(this.order(&left.0, &right.0)? == Some(wrong)))?;
        let list = self.list(sorted.into_iter().map(|(_, item)| item));
        self.widen(&list, self.extent(source));
        Ok(list)
    }
}
