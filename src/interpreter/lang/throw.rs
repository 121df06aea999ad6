//! Exceptions and exits.

use super::*;

impl Machine<'_, '_> {
    /// An instance of a built-in exception class.
    pub fn error(&mut self, class: &str, message: &str) -> Value {
        let error = self.alloc(Kind::Plain);
        self[error].class = Some(Value::builtin(class));
        self.fill_error(&Value::Ref(error), Args::from([message.into()]));
        Value::Ref(error)
    }

    /// What the constructor of a built-in exception class does.
    pub fn fill_error(&mut self, error: &Value, args: Args) {
        if self.python {
            if self.is_a(error, "SystemExit") {
                self.mark_exit(&args.get(0));
                self.put(error, "code", args.get(0).or(Value::Null));
            }
            let args = self.tuple(args.items);
            return self.put(error, "args", args);
        }
        let message = args.get(0).or("".into());
        let class = self.ancestry(error).into_iter().find_map(|class| match class {
            Value::Builtin(name) => Some(name),
            _ => None,
        });
        let class = class.unwrap_or_else(|| "Error".into());
        self.put(error, "stack", format!("{class}: {}", message.as_str().map_or("", |text| text)));
        let cause = self.own(&args.get(1), "cause");
        if cause != Value::Undefined {
            self.put(error, "cause", cause);
        }
        self.put(error, "message", message);
        self.put(error, "name", Value::Str(class));
    }

    pub fn is_error(&self, value: &Value) -> bool {
        self.is_a(value, if self.python { "BaseException" } else { "Error" })
    }

    pub fn raise<T>(&mut self, class: &str, message: impl AsRef<str>) -> Eval<T> {
        let error = self.error(class, message.as_ref());
        self.throw(error, false)
    }

    /// Raises for a value of the wrong shape, unless a survey may have caused that.
    pub fn fault(&mut self, class: &str, message: impl AsRef<str>) -> Eval {
        if self.forced { Ok(self.unmodelled("a value on a forced path")) } else { self.raise(class, message) }
    }

    pub fn throw<T>(&mut self, error: Value, deliberate: bool) -> Eval<T> {
        let again = error == self.thrown;
        let silent = (again && self.unit.library) || self.is_a(&error, "SystemExit");
        if !silent {
            let (class, message) = self.describe_error(&error)?;
            self.note(Act::Raise { class, message, deliberate: deliberate && !again });
        }
        self.thrown = error.clone();
        Err(Stop::Throw(error))
    }

    pub fn describe_error(&mut self, error: &Value) -> Eval<(String, String)> {
        let message =
            if !self.python && self.is_error(error) { self.own(error, "message") } else { error.clone() };
        Ok((self.type_name(error).to_string(), self.text(&message)?.to_string()))
    }

    pub fn attempt(
        &mut self,
        body: &Block,
        handlers: &[Handler],
        otherwise: &Block,
        last: &Block,
    ) -> Eval<Done> {
        if let Some(handler) = handlers.iter().find(|handler| catches_all(handler) && !self.unit.library) {
            let site = self.file.loc(handler.span);
            self.step(|this| {
                this.run.note(Act::Try, &site);
                Ok(())
            })?;
        }
        let own = handlers.first().filter(|_| !self.unit.library).map(|handler| handler.span);
        let outer = own.map(|span| self.untried_handler.replace(span));
        let result = self.block(body);
        self.untried_handler = outer.unwrap_or(self.untried_handler);
        let result = match result {
            Ok(Done::Normal) => self.block(otherwise),
            Err(Stop::Throw(error)) => self.step(|this| this.handle(error, handlers)),
            other => other,
        };
        if matches!(result, Err(Stop::Exit(_) | Stop::End(_) | Stop::Pause(_))) {
            return result;
        }
        match self.block(last)? {
            Done::Normal => result,
            other => Ok(other),
        }
    }

    fn handle(&mut self, error: Value, handlers: &[Handler]) -> Eval<Done> {
        for handler in handlers {
            if let Some(classes) = &handler.catches {
                let classes = self.eval(classes)?;
                if !self.step(|this| this.is_instance(&error, &classes))? {
                    continue;
                }
            }
            self.at(handler.span);
            if !self.unit.library {
                self.step(|this| this.caught(&error, this.loc()))?;
            }
            let scope = self.block_scope()?;
            self.handling.push(error.clone());
            let result = self.scoped(scope, |this| {
                if let Some(target) = &handler.target {
                    this.step(|this| this.bind(target, error, Binding::Declare))?;
                }
                this.block(&handler.body)
            });
            self.handling.pop();
            if let (Some(Target::Name(name)), true, Ok(_)) = (&handler.target, self.python, &result) {
                self.unbind(name);
            }
            return result;
        }
        Err(Stop::Throw(error))
    }

    /// Remembers where the status of an exit that is asked for here is written.
    pub fn mark_exit(&mut self, status: &Value) {
        self.mark_status(status);
        let earlier = std::mem::replace(&mut self.exit_site, self.status_site.take());
        // A `finally`, a handler or a later `process.exit` takes a refusal back.
        if let Some((2, site)) = earlier.filter(|_| self.exit_site.as_ref().is_some_and(|now| now.0 != 2)) {
            self.run.note(Act::Exit { status: 2 }, &site);
        }
    }

    pub fn caught(&mut self, error: &Value, handler: Loc) -> Eval<()> {
        // An exit shows as an exception only when something stops it.
        if self.is_a(error, "SystemExit") {
            let (class, message) = self.describe_error(error)?;
            let site = self.exit_site.clone().map_or_else(|| handler.clone(), |(_, site)| site);
            self.run.note(Act::Raise { class, message, deliberate: true }, &site);
        }
        self.run.note(Act::Caught, &handler);
        Ok(())
    }

    /// Remembers this as the place of a status, unless the number came from a `return`.
    pub fn mark_status(&mut self, status: &Value) {
        let status = status.as_int().unwrap_or(i64::from(!status.is_nothing()));
        if self.status_site.as_ref().is_none_or(|(earlier, _)| *earlier != status) {
            self.status_site = Some((status, self.loc()));
        }
    }

    /// Notes the exit, and gives its status.
    pub fn exit_status(&mut self, code: &Value) -> Eval<i32> {
        let status = match code {
            Value::Open(hole) if let Some(status) = self.open_status(hole) => {
                if let Some(gap) = self.run.opaque(hole) {
                    return Err(crate::interpreter::End::Unknown(gap).into());
                }
                self.run.code(&status, &self.loc()).into()
            }
            Value::Open(hole) if self.choose(hole, self.run.is("0"), true) => 0,
            Value::Open(hole) => 1 + i64::from(self.choose(hole, self.run.is("2"), true)),
            code if code.is_nothing() => 0,
            code => match self.plain(code).as_int() {
                Some(status) => status,
                None if self.python => {
                    let text = self.text(code)?;
                    self.print(Stream::Stderr, &format!("{text}\n"))?;
                    1
                }
                None => self.as_number(code)? as i64,
            },
        };
        let site = self.exit_site.take().map_or_else(|| self.loc(), |(_, site)| site);
        let status = (status & 0xFF) as i32;
        self.run.note(Act::Exit { status }, &site);
        Ok(status)
    }

    /// The status with which an exception that nothing caught ends the process.
    pub fn crash(&mut self, error: &Value) -> Eval<i32> {
        if self.is_a(error, "SystemExit") {
            if let Some((_, site)) = self.exit_site.clone() {
                (self.file, self.span) = (site.file, site.span);
            }
            return self.exit_status(&self.own(error, "code"));
        }
        let raised = self.run.steps.iter().rfind(|step| matches!(step.act, Act::Raise { .. }));
        let site = raised.map_or_else(|| self.loc(), |step| step.loc.clone());
        let (class, message) = self.describe_error(error)?;
        let (path, line) = (paths::text(site.path()), site.line());
        self.stderr += &if self.python {
            format!(
                "Traceback (most recent call last):\n  File \"{path}\", line {line}\n{class}: {message}\n"
            )
        } else {
            format!("{path}:{line}\n{class}: {message}\n")
        };
        self.run.note(Act::Crash, &site);
        Ok(1)
    }

    /// The tree of a script, unless it cannot be read.
    pub fn parse(&mut self, file: &Arc<File>, language: Language) -> Eval<Arc<Module>> {
        self.check_source_encoding(file)?;
        let module = self.run.scripts.module(file, language);
        self.check_syntax_version(file, &module)?;
        let Some(error) = &module.error else { return Ok(module) };
        (self.file, self.span) = (file.clone(), error.span);
        if !error.certain || has_hole(&file.text) {
            return self.give_up(error.message.clone());
        }
        self.note(Act::Defect(Defect::Syntax(error.message.clone())));
        self.raise("SyntaxError", &error.message)
    }
}

fn catches_all(handler: &Handler) -> bool {
    fn is_root(class: &Expr) -> bool {
        match &class.kind {
            ExprKind::Name(name) => matches!(&**name, "Exception" | "BaseException"),
            ExprKind::Tuple(classes) => classes.iter().any(is_root),
            _ => false,
        }
    }
    handler.catches.as_ref().is_none_or(is_root)
}
