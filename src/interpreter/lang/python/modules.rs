//! The common parts of Python's standard library. The rest is under `lib/`.

use super::*;

/// Modules whose functions compute from their arguments, or else from the clock, the machine or chance.
pub const AMBIENT: [&str; 6] = ["random", "uuid", "secrets", "getpass", "platform", "locale"];
const PURE: [&str; 6] = ["math", "base64", "unicodedata", "stat", "html", "difflib"];

impl Machine<'_, '_> {
    pub fn python_constant(&mut self, full: &str, name: &str) -> Eval<Option<Value>> {
        Ok(Some(match full {
            "os.environ" => self.environment(),
            "sys.argv" => self.once(full, |this| this.list(this.process.argv.clone().into_iter().skip(1))),
            "sys.path" => self.once(full, Self::search_path),
            "sys.modules" => {
                self.once(full, |this| Value::Ref(this.record([("__main__".into(), Value::Ref(Id(0)))])))
            }
            "sys.version_info" => self.once(full, |this| {
                let minor = this.minor_version();
                let version = this.tuple([3, minor, 0]);
                [("major", 3), ("minor", minor)]
                    .into_iter()
                    .for_each(|(name, part)| this.put(&version, name, part));
                version
            }),
            "sys.stdout.buffer" | "sys.stderr.buffer" => Value::builtin(full.trim_end_matches(".buffer")),
            "sys.stdin.buffer" => self.library_value("io.binary_input")?.unwrap_or_default(),
            "string.punctuation" => ('!'..='~').filter(char::is_ascii_punctuation).collect::<String>().into(),
            "math.pi" => Value::Float(std::f64::consts::PI),
            "string.hexdigits" => "0123456789abcdefABCDEF".into(),
            "os.F_OK" | "os.R_OK" | "os.W_OK" | "os.X_OK" | "fcntl.LOCK_EX" | "fcntl.LOCK_SH"
            | "fcntl.LOCK_UN" | "fcntl.LOCK_NB" => Value::Int(match name {
                "F_OK" => 0,
                "X_OK" | "LOCK_SH" => 1,
                "W_OK" | "LOCK_EX" => 2,
                "R_OK" | "LOCK_NB" => 4,
                _ => 8,
            }),
            "sys.__stdout__" | "sys.__stderr__" | "sys.__stdin__" => Value::builtin(&full.replace('_', "")),
            "sys.stdin.encoding" | "sys.stdout.encoding" | "sys.stderr.encoding" => "utf-8".into(),
            "sys.stdin.closed" | "typing.TYPE_CHECKING" | "sys.frozen" => false.into(),
            "sys.executable" => "python3".into(),
            "sys.platform" => self.system_name(["linux", "darwin", "win32"]),
            "sys.maxsize" => Value::Int(i64::MAX),
            "os.name" => self.system_name(["posix", "posix", "nt"]),
            "os.sep" | "os.path.sep" => "/".into(),
            "os.altsep" | "os.path.altsep" => Value::Null,
            "os.pathsep" => ":".into(),
            "os.linesep" => "\n".into(),
            "os.curdir" => ".".into(),
            "os.pardir" => "..".into(),
            "os.devnull" => "/dev/null".into(),
            "math.inf" => Value::Float(f64::INFINITY),
            "string.digits" => "0123456789".into(),
            "string.whitespace" => " \t\n\r\x0b\x0c".into(),
            "string.ascii_lowercase" => ('a'..='z').collect::<String>().into(),
            "string.ascii_uppercase" => ('A'..='Z').collect::<String>().into(),
            "string.ascii_letters" => ('a'..='z').chain('A'..='Z').collect::<String>().into(),
            "socket.timeout" | "asyncio.TimeoutError" => Value::builtin("TimeoutError"),
            "socket.error" | "os.error" => Value::builtin("OSError"),
            "json.decoder" => Value::builtin("json"),
            "re.PatternError" => Value::builtin("re.error"),
            "claude_agent_sdk.types" => Value::builtin("claude_agent_sdk"),
            "os.sys" | "os.path.sys" | "os.path.os" | "subprocess.os" | "subprocess.sys" | "pathlib.os"
            | "shutil.os" => Value::builtin(name),
            _ if name == "__name__" => {
                Value::Str(self.class_name(&Value::builtin(full.trim_end_matches(".__name__"))))
            }
            _ if full.starts_with("builtins.") => return self.python_global(name),
            _ => return Ok(full.strip_prefix("re.").and_then(re::flag).map(Value::Int)),
        }))
    }

    pub(super) fn module_call(&mut self, full: &str, args: &Args) -> Eval<Option<Value>> {
        let Some((module, name)) = full.split_once('.') else { return Ok(None) };
        let first = args.get(0);
        Ok(Some(match (module, name) {
            ("re", _) => return self.re_call(name, args),
            ("sys", _) => return self.sys_call(name, args),
            ("os", _) => return self.os_call(name, args),
            ("str" | "dict" | "list" | "set", _) if methods(module).contains(&name) => {
                self.call_method(&first, name, args.skip(1))?
            }
            ("str", "maketrans") => self.call_library("str#maketrans", args.clone())?,
            ("dict", "fromkeys") => self.call_library("dict#fromkeys", args.clone())?,
            ("json" | "yaml" | "tomllib", "load" | "loads" | "safe_load" | "full_load") => {
                let is_text = name == "loads"
                    || (module == "yaml" && !self.defines(&first, "read") && !self.is_stream(&first));
                let text = if is_text { first } else { self.call_method(&first, "read", Args::default())? };
                let text = self.needed_text(&text)?;
                let data = self.parse_data(&module.trim_end_matches("lib").to_uppercase(), &text)?;
                match [args.named("object_pairs_hook"), args.named("object_hook")] {
                    hooks if hooks.iter().all(Value::is_nothing) => data,
                    [pairs, object] => {
                        self.call_library("revive", [data, pairs.or(Value::Null), object.or(Value::Null)])?
                    }
                }
            }
            ("json", "dumps") => self.dumps(args)?,
            ("json", "dump") => {
                let text = self.dumps(args)?;
                self.call_method(&args.pick(1, "fp"), "write", Args::from([text])).map(|_| Value::Null)?
            }
            ("fnmatch", "fnmatch" | "fnmatchcase") => self.fnmatch(&first, &args.get(1))?,

            ("enum", "auto") => Value::builtin(full),
            ("typing", "cast") => args.get(1),
            ("typing", "TypeVar" | "ParamSpec" | "NewType") => Value::builtin("typing.final"),
            ("typing", "final" | "overload" | "override" | "runtime_checkable")
            | ("abc", "abstractmethod")
            | ("enum", "unique") => first,
            ("object", "__setattr__") => self
                .text(&args.get(1))
                .map(|name| self.put(&first, &name, args.get(2)))
                .map(|()| Value::Null)?,
            ("atexit", "register") => {
                let (hooks, hook) = (
                    self.once("<atexit>", |this| this.list::<Value>([])),
                    self.call_library("functools.partial", args.clone())?,
                );

                self.push(&hooks, hook).map(|()| first)?
            }
            ("signal", "alarm" | "setitimer") => return self.python_host_call("watchdog", args),
            ("signal", "signal")
            | ("warnings" | "faulthandler" | "syslog", _)
            | ("fcntl", "flock" | "lockf") => Value::Null,
            ("socket", "setdefaulttimeout") => {
                self.set_member(&Value::builtin("socket"), &"limit".into(), first).map(|()| Value::Null)?
            }
            ("socket", "getdefaulttimeout") => self.assigned("socket.limit").into(),
            ("time", "sleep") => return self.host_call("sleep", args),
            ("platform", "system") => self.system_name(["Linux", "Darwin", "Windows"]),
            ("unicodedata", "normalize")
                if args.get(1).as_str().is_some_and(|text| text::is_normal(text, first.as_str())) =>
            {
                args.get(1)
            }
            ("math", "floor" | "ceil") if let Some(number) = first.as_float() => {
                Value::Int(if name == "ceil" { number.ceil() } else { number.floor() } as i64)
            }
            ("math", "log" | "log2" | "log10" | "sqrt")
                if let Some(number) = first.as_float().filter(|number| *number > 0.0) =>
            {
                Value::Float(match name {
                    "log" if args.items.len() > 1 && args.get(1).as_float().is_none() => return Ok(None),
                    "log" => number.ln() / args.get(1).as_float().map_or(1.0, f64::ln),
                    "log2" => number.log2(),
                    "log10" => number.log10(),
                    _ => number.sqrt(),
                })
            }
            _ if AMBIENT.contains(&module) || full == "socket.gethostname" => {
                self.computed_outside(full, args)?
            }
            _ if PURE.contains(&module) && args.all().any(|arg| arg.holes().is_some()) => {
                self.computed_outside(full, args)?
            }
            _ => return Ok(None),
        }))
    }

    fn sys_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let first = args.get(0);
        let (stream, action) = name.split_once('.').unwrap_or(("", name));
        let descriptor = Value::from(["stdin", "stdout", "stderr"].iter().position(|own| *own == stream));
        Ok(Some(match action {
            "exit" => {
                let exit = self.call(&Value::builtin("SystemExit"), args.clone())?;
                self.throw(exit, true)?
            }
            "read" if let Some(most) = first.as_int().and_then(|most| usize::try_from(most).ok()) => {
                self.read_stdin = true;
                self.process.stdin.read_bytes(most, self.run, &self.file.loc(self.span)).into()
            }
            "read" | "readline" => self.stdin(action == "readline"),
            "readlines" => self.list_of(&Value::builtin("sys.stdin"))?,
            "write" if stream == "stdout" && self.own(&first, "_raw") != Value::Undefined => {
                let text = self.raw_text(&first)?;
                self.stdout += &text;
                self.note(Act::Print { stream: Stream::Stdout, text: self.run.scripts.kept(&text) });
                text.len().into()
            }
            "write" => {
                self.needed_text(&first).and_then(|text| self.write(&descriptor, &Value::Str(text), true))?
            }
            "writelines" => self.join(&first, "").and_then(|text| self.write(&descriptor, &text, true))?,
            "fileno" => descriptor,
            "isatty" => false.into(),
            "detach" | "__enter__" => Value::builtin(&format!("sys.{stream}")),
            "flush" | "close" | "reconfigure" if stream == "stdout" => {
                self.flushed = self.stdout.len();
                if !args.named("encoding").is_nothing() || !args.named("errors").is_nothing() {
                    Arc::make_mut(&mut self.process.env).insert("PYTHONIOENCODING".into(), "utf-8".into());
                }
                if args.named("line_buffering") == true.into() || args.named("write_through") == true.into() {
                    Arc::make_mut(&mut self.process.env).insert("PYTHONUNBUFFERED".into(), "1".into());
                }
                Value::Null
            }
            "flush" | "reconfigure" | "close" | "__exit__" | "setrecursionlimit" => Value::Null,
            "exception" => self.handling.last().cloned().into(),
            "exc_info" => {
                let error = Value::from(self.handling.last().cloned());
                self.tuple([self.class_of(&error), error, Value::Null])
            }
            _ => return Ok(None),
        }))
    }

    fn os_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let first = args.get(0);
        Ok(Some(match name {
            _ if name.starts_with("path.")
                && let Some(unknown) = self.windows_path(name, args) =>
            {
                unknown
            }
            "getenv" => {
                let env = self.environment();
                self.call_method(&env, "get", args.clone())?
            }
            "getcwd" => paths::text(&self.process.cwd).into(),
            "chdir" => self.change_folder(&first)?,
            "getpid" | "urandom" => self.fresh(&format!("`os.{name}()`")),
            "getppid" | "getuid" | "geteuid" | "getlogin" | "uname" | "cpu_count" => {
                self.ambient(&format!("`os.{name}()`"))
            }
            "_exit" => {
                self.drop_unflushed();
                self.mark_exit(&first);
                return Err(Stop::Exit(self.exit_status(&first)?));
            }
            "fspath" | "fsdecode" | "fsencode" | "path.normcase" => Value::Str(self.path_text(&first)?),

            "chmod" | "fsync" | "umask" | "fchmod" => Value::Null,
            "access" if args.get(1).as_int().is_none_or(|mode| mode & 1 != 0) => {
                let stat = self.path(&first).map(|path| self.run.committed(&path, &self.loc()))?;
                match stat {
                    Some(stat) => (stat.executable || stat.kind == crate::source::Kind::Folder).into(),
                    None => self.exists(&first, "")?.into(),
                }
            }
            "path.exists" | "path.lexists" | "access" => self.exists(&first, "")?.into(),
            "path.isfile" => self.exists(&first, "file")?.into(),
            "path.isdir" => self.exists(&first, "folder")?.into(),
            "path.abspath" => self.absolute(&first)?,
            "path.realpath" => self.real_path(&first)?,
            "path.relpath" => {
                let relative = self.relative(&first, &args.pick(1, "start").or(".".into()))?;
                if relative == "".into() { ".".into() } else { relative }
            }
            "path.join" => {
                let mut joined = String::new();
                for part in &args.items {
                    let part = self.path_text(part)?;
                    if part.starts_with('/') {
                        joined.clear();
                    }
                    let slash = if joined.is_empty() || joined.ends_with('/') { "" } else { "/" };
                    self.append(&mut joined, &[slash, &part].concat())?;
                }
                joined.into()
            }
            "path.basename" | "path.dirname" | "path.normpath" | "path.isabs" | "path.expanduser" => {
                let path = self.path_text(&first)?;
                self.path_part(name, &path)?
            }
            _ => return Ok(None),
        }))
    }

    /// The process ends, or is replaced, without emptying its buffer.
    fn drop_unflushed(&mut self) {
        // A full buffer is written out.
        const BUFFER_BYTES: usize = 8192;
        let lost = self.unflushed().map_or(0, str::len);
        if lost < BUFFER_BYTES {
            self.stdout.truncate(self.stdout.len() - lost);
        }
    }

    fn path_part(&mut self, name: &str, path: &str) -> Eval {
        let (head, base) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
        Ok(match name {
            "path.isabs" => self.test_text(Dialect::Prefix, &"/".into(), path)?.into(),
            "path.expanduser" => match (path.strip_prefix('~'), self.process.env.get("HOME")) {
                (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
                    format!("{home}{rest}").into()
                }
                _ => path.into(),
            },
            "path.normpath" => Some(paths::text(&paths::clean(Path::new(path))))
                .filter(|clean| !clean.is_empty())
                .unwrap_or(".".into())
                .into(),
            _ if has_hole(base) => self.derive(&format!("`{name}`"), path).into_text(),
            "path.basename" => base.into(),
            _ => Some(head.trim_end_matches('/')).filter(|head| !head.is_empty()).unwrap_or(head).into(),
        })
    }

    fn dumps(&mut self, args: &Args) -> Eval {
        let indent = match args.named("indent") {
            Value::Int(width) => Some(" ".repeat(width.clamp(0, 64) as usize).into()),
            other => other.as_str().cloned(),
        };
        let separators = match self.sequence(&args.named("separators")).cloned().as_deref() {
            Some([item, key]) => (self.text(item)?, self.text(key)?),
            _ => (if indent.is_some() { "," } else { ", " }.into(), ": ".into()),
        };
        let (ascii, sorted) =
            (args.named("ensure_ascii") != false.into(), args.named("sort_keys") == true.into());
        self.write_json(
            &args.get(0),
            &json::Style { indent, separators, ascii, sorted, convert: args.named("default") },
        )
    }

    pub fn python_host_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let first = args.get(0);
        Ok(Some(match name {
            "module" => self.text(&first).and_then(|name| self.python_module(&name))?,
            "local_module" => self.text(&first).and_then(|name| self.local_module(&name))?.into(),
            // `pathlib` drops `.` and doubled slashes, but keeps `..`.
            "tidy" => {
                let path = self.path_text(&first)?;
                let parts = Path::new(&*path).components().filter(|part| part.as_os_str() != ".");
                Some(paths::text(&parts.collect::<PathBuf>()))
                    .filter(|path| !path.is_empty())
                    .unwrap_or(".".into())
                    .into()
            }
            "extension" => match self.text(&first)? {
                name if has_hole(&name) => self.derive("the extension", &name).into_text(),
                name => name
                    .trim_start_matches('.')
                    .rfind('.')
                    .and(name.rfind('.'))
                    .map_or("", |at| &name[at..])
                    .into(),
            },
            "within" => {
                let (path, base) = (self.path_text(&first)?, self.path_text(&args.get(1))?);
                let base = format!("{}/", base.trim_end_matches('/'));
                // Unlike the library's own tests, this one is the script's.
                let within = Pattern::new(Dialect::Prefix, base);
                (self.run.test(&within, &format!("{path}/"), &self.loc())? == Some(true)).into()
            }

            // A watchdog would fire only if the hook hung.
            "watchdog" if !self.run.job.world.hanging.is_empty() => self.give_up("it sets a watchdog")?,
            "watchdog" => Value::Null,
            "until_asleep" => self.until_asleep(&first)?,
            "bytes" => self.bytes(first)?,
            "is_class" => self.class_info(&first).is_some().into(),
            "is_builtin" => matches!(first, Value::Builtin(_)).into(),
            "is_instance" => {
                let is_own = |class: &Value| {
                    self.class_info(class).is_some() && self.own(class, "__members__").id().is_none()
                };
                self.ancestry(&first).first().is_some_and(is_own).into()
            }
            "instance" => self.instance(&first, Kind::Plain),
            "drop_unflushed" => {
                self.drop_unflushed();
                Value::Null
            }
            "newer" => {
                let written = self.text(&first)?;
                let unit = std::mem::replace(&mut self.unit, Arc::new(Unit::new(&self.file, Id(0))));
                let checked =
                    self.check_version(crate::interpreter::Construct::NewerPythonForm, &written, "TypeError");
                self.unit = unit;
                checked.map(|()| Value::Null)?
            }
            "check_encoding" => {
                self.text(&first).and_then(|text| self.check_output_encoding(&text)).map(|()| Value::Null)?
            }
            "annotations" => {
                let pairs = self
                    .annotations(&first)
                    .into_iter()
                    .map(|(name, written)| [name, written].map(Value::Str));
                let pairs: Vec<Value> = pairs.map(|pair| self.tuple(pair)).collect();
                self.list(pairs)
            }
            "new_module" => Value::Ref(self.new_scope(None, true)),
            "run_file" => {
                let (path, name) = (self.path(&args.get(1))?, self.text(&args.get(2))?);
                self.run_python_file(&first, &path, &name)?
            }
            "named_tuple" => {
                let tuple = self.items(&first).map(|values| self.tuple(values))?;
                for (name, value) in self.items(&args.get(1))?.iter().zip(self.items(&first)?) {
                    self.text(name).map(|name| self.put(&tuple, &name, value))?;
                }
                tuple
            }
            _ => return Ok(None),
        }))
    }
}
