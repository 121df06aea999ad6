//! The common parts of `process`, `fs`, `path` and `os`. The rest is under `lib/`.

use super::*;

impl Machine<'_, '_> {
    pub fn js_constant(&mut self, full: &str, name: &str) -> Eval<Option<Value>> {
        Ok(Some(match full {
            "process.env" | "Bun.env" => self.environment(),
            "process.argv" | "Bun.argv" => self.once("process.argv", |this| {
                let script = this.main.within.is_none().then(|| paths::text(&this.main.path));
                let rest = this.process.argv.iter().skip(2).cloned();
                this.list(
                    [this.runtime().to_owned()].into_iter().chain(script).chain(rest).collect::<Vec<_>>(),
                )
            }),
            "process.execArgv" => self.list::<Value>([]),
            "process.execPath" | "process.argv0" => self.runtime().into(),
            "process.platform" => self.system_name(["linux", "darwin", "win32"]),
            "process.mainModule" => self.assigned("require.main").unwrap_or_default(),
            "process.exitCode"
            | "process.stdout.isTTY"
            | "process.stderr.isTTY"
            | "process.stdout.columns" => Value::Undefined,
            "process.stdout.fd" => Value::Int(1),
            "process.stderr.fd" => Value::Int(2),
            "process.pid" => self.fresh("`process.pid`"),
            "process.ppid" | "process.version" | "process.versions" | "process.arch" => {
                self.ambient(&format!("`{full}`"))
            }
            "path.sep" => "/".into(),
            "path.delimiter" => ":".into(),
            "path.posix" => Value::builtin("path"),
            "os.EOL" => "\n".into(),
            "Number.MAX_SAFE_INTEGER" => Value::Int((1 << 53) - 1),
            "Number.POSITIVE_INFINITY" => Value::Float(f64::INFINITY),
            "Number.NaN" => Value::Float(f64::NAN),
            "Symbol.iterator" | "Symbol.asyncIterator" => "__iter__".into(),
            "fs.constants.F_OK" | "fs.constants.R_OK" | "fs.constants.W_OK" | "fs.constants.X_OK" => {
                Value::Int(0)
            }
            _ if name == "default" => Value::builtin(full.trim_end_matches(".default")),
            _ if name == "__esModule" || name == "then" => Value::Undefined,
            _ if full.starts_with("globalThis.") => self.provided(name)?.unwrap_or_default(),
            _ => return Ok(None),
        }))
    }

    pub(super) fn node_call(&mut self, full: &str, args: &Args) -> Eval<Option<Value>> {
        let Some((module, name)) = full.split_once('.') else { return Ok(None) };
        let first = args.get(0);
        Ok(Some(match (module, name) {
            ("process", "exit") | ("Deno", "exit") => return Err(Stop::Exit(self.js_exit(first)?)),
            ("process", "stdout.write" | "stderr.write" | "stdout.end" | "stderr.end") => {
                if !first.is_nothing() && !self.is_callable(&first) {
                    self.write(&Value::Int(if name.starts_with("stdout") { 1 } else { 2 }), &first, true)?;
                }
                if let Some(done) = args.items.last().filter(|last| self.is_callable(last)) {
                    self.call_library("queueMicrotask", [done.clone()])?;
                }
                true.into()
            }
            (
                "process",
                "stdout.on" | "stderr.on" | "stdout.once" | "stderr.once" | "removeAllListeners"
                | "emitWarning" | "umask",
            )
            | ("console", "time" | "timeEnd")
            | ("fs", "closeSync" | "fsyncSync" | "chmodSync") => Value::Undefined,
            ("process" | "Deno", "cwd") => paths::text(&self.process.cwd).into(),
            ("process", "chdir") => self.change_folder(&first)?,
            ("os", "homedir") => self.process.env.get("HOME").cloned().into(),
            ("os", "tmpdir") => self.process.env.get("TMPDIR").map_or("/tmp", String::as_str).into(),
            ("os", "platform") => self.system_name(["linux", "darwin", "win32"]),
            ("os", _)
            | ("crypto", "randomUUID" | "randomBytes" | "randomInt")
            | ("process", "hrtime" | "hrtime.bigint" | "uptime" | "getuid" | "memoryUsage") => {
                self.computed_outside(full, args)?
            }
            ("path", _) if let Some(unknown) = self.windows_path(full, args) => unknown,
            ("path", _) => return self.path_call(name, args),
            ("fs", _) => return self.fs_call(name, args),
            ("yaml", "parse" | "load" | "safeLoad") => {
                self.text(&first).and_then(|text| self.parse_data("YAML", &text))?
            }
            // With no terminal there are no colours.
            ("chalk", _)
                if !["hex", "rgb", "bgHex", "bgRgb", "ansi256"].iter().any(|maker| name.ends_with(maker)) =>
            {
                self.log_line(args)?.into()
            }
            (_, _)
                if let Some(method) =
                    name.strip_prefix("prototype.").and_then(|rest| rest.strip_suffix(".call")) =>
            {
                match module {
                    "Object" => format!("[object {}]", self.builtin_type(&first)).into(),
                    _ => self.call_method(&first, method, args.skip(1))?,
                }
            }
            _ if name.ends_with(".bind") && args.items.len() == 1 => {
                Value::builtin(full.trim_end_matches(".bind"))
            }
            _ => return Ok(None),
        }))
    }

    fn fs_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let first = args.get(0);
        Ok(Some(match name {
            "existsSync" => self.exists(&first, "")?.into(),
            "readFileSync" => {
                let (raw, options) = (self.read(&first)?, args.get(1));
                let encoding = self.own(&options, "encoding").or(options.clone());
                match (raw.as_str(), encoding.as_str().map(|name| &**name)) {
                    (Some(raw), Some("utf8" | "utf-8")) => self.decode(raw, "", "replace")?,
                    _ => self.call_library("Buffer.read", [raw, options])?,
                }
            }
            "writeFileSync" | "appendFileSync" => {
                let flag = self.own(&args.get(2), "flag").as_str().cloned().unwrap_or_default();
                let encoding = self.own(&args.get(2), "encoding").or(args.get(2));
                if encoding.as_str().is_some_and(|name| !name.starts_with("utf")) {
                    return self.give_up("it writes a file in an encoding that has no model");
                }
                if args.get(1).as_str().is_none() && self.own(&args.get(1), "_raw") == Value::Undefined {
                    self.fault(
                        "TypeError",
                        "The \"data\" argument must be of type string or an instance of Buffer",
                    )?;
                }
                if flag.contains('x') && self.exists(&first, "")? {
                    self.path_text(&first).and_then(|path| self.os_error("EEXIST", &path))?;
                }
                self.write(&first, &args.get(1), name.starts_with('a') || flag.starts_with('a'))
                    .map(|_| Value::Undefined)?
            }
            "mkdirSync" => {
                let recursive = self.truth(&self.own(&args.get(1), "recursive"))?;
                return self.host_call("mkdir", &[first, recursive.into(), (!recursive).into()].into());
            }
            _ if let Some(name) = name.strip_prefix("promises.") => {
                let function = self.builtin_member("fs", &format!("{name}Sync"))?;
                self.call_library("fs.withPromise", args.clone().after(function))?
            }
            _ if !name.ends_with("Sync") && args.items.last().is_some_and(|last| self.is_callable(last)) => {
                let function = self.builtin_member("fs", &format!("{name}Sync"))?;
                self.call_library("fs.withCallback", args.clone().after(function))?
            }
            _ => return Ok(None),
        }))
    }

    fn path_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let parts = args.items.iter().map(|part| self.path_text(part)).collect::<Eval<Vec<Name>>>()?;
        let path = parts.first().cloned().unwrap_or_default();
        let (folder, base) =
            path.trim_end_matches('/').rsplit_once('/').unwrap_or((".", path.trim_end_matches('/')));
        self.room(parts.iter().map(|part| part.len()).sum())?;
        Ok(Some(match name {
            "join" | "normalize" => {
                let joined =
                    parts.iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join("/");
                let clean = Some(paths::text(&paths::clean(Path::new(&joined))))
                    .filter(|clean| !clean.is_empty())
                    .unwrap_or(".".into());
                if joined.ends_with('/') && clean != "/" { clean + "/" } else { clean }.into()
            }
            "resolve" => {
                self.absolute(&paths::text(&parts.iter().map(|part| &**part).collect::<PathBuf>()).into())?
            }
            "relative" => self.relative(&args.get(1), &args.get(0))?,
            "isAbsolute" => self.test_text(Dialect::Prefix, &"/".into(), &path)?.into(),
            "dirname" | "basename" | "extname" if has_hole(base) => {
                self.derive(&format!("`path.{name}`"), &path).into_text()
            }
            "dirname" => if folder.is_empty() || &*path == "/" { "/" } else { folder }.into(),
            "basename" => parts
                .get(1)
                .and_then(|end| base.strip_suffix(&**end))
                .filter(|stem| !stem.is_empty())
                .unwrap_or(base)
                .into(),
            "extname" => {
                base.rfind('.').filter(|at| *at > 0 && base != "..").map_or("", |at| &base[at..]).into()
            }
            _ => return Ok(None),
        }))
    }
}
