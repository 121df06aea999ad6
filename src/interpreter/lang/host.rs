//! Files, streams and the clock, as `host.…` offers them to the libraries of both languages.

use super::*;
use crate::interpreter::FilePart;
use crate::interpreter::process::{self, Located};
use crate::source::Kind as Entry;

/// How a hole comes from two paths.
const RELATIVE: &str = "the relative path";

impl Machine<'_, '_> {
    pub fn host_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let (first, second) = (args.get(0), args.get(1));
        let word = |value: &Value| value.as_str().cloned().unwrap_or_default();
        Ok(Some(match name {
            "stdin" => self.stdin(first == Value::Bool(true)),
            "exists" => self.exists(&first, &word(&second))?.into(),
            "read" => self.read(&first)?,
            "write" => self.write(&first, &second, args.get(2) == Value::Bool(true))?,
            "remove" => {
                let path = self.path(&first)?;
                self.folders.retain(|folder| !folder.starts_with(&path));
                self.run.remove_file(&path, &self.loc());
                Value::Null
            }
            "mkdir" => {
                self.make_folder(&first, second == Value::Bool(true), args.get(2) == Value::Bool(true))?
            }
            "time" => {
                let time = self.path(&first).map(|path| self.run.file_time(&path, &self.loc()))?;
                time.parse().map_or_else(|_| Value::Open(time.into()), |seconds| self.number(seconds))
            }
            "set_time" => {
                let (path, seconds) = (self.path(&first)?, second.as_float().or(self.run.now()));
                self.run.write_file(&path, "", true, &self.loc());
                seconds.into_iter().for_each(|seconds| self.run.set_file_time(&path, seconds as i64));
                Value::Null
            }
            "is_committed" => {
                let path = self.path(&first)?;
                let is_stated = self.run.closed().is_some() && self.run.exists(&path, None, &self.loc());
                (is_stated || self.run.committed(&path, &self.loc()).is_some()).into()
            }
            "temporary_name" => {
                let number = self.assigned("<temporary>").and_then(|count| count.as_int()).unwrap_or(0) + 1;
                self.set_assigned("<temporary>", Value::Int(number));
                match self.run.closed() {
                    Some(world) => format!("{:x}{number}", world.now).into(),
                    None => self.ambient(&format!("temporary name {number}")).into_text(),
                }
            }
            // Past Python's buffer.
            "write_through" => {
                let held = self.stdout.split_off(self.stdout.len() - self.unflushed().map_or(0, str::len));
                let count = self.write(&first, &second, true)?;
                self.flushed = self.stdout.len();
                self.stdout += &held;
                count
            }
            "real_path" => self.real_path(&first)?,
            "script" => paths::text(&self.file.path).into(),
            "detach" => self.detach(args)?,
            "is_text" => matches!(first, Value::Str(_)).into(),
            "same" => (first == second).into(),
            "convert" => self.convert(&word(&first), &word(&second))?,
            "freeze" => {
                first.id().into_iter().for_each(|id| self[id].frozen = true);
                first
            }
            "only" => {
                let known = word(&second);
                let unknown = self
                    .pairs(&first)?
                    .into_iter()
                    .map(|(key, _)| word(&key))
                    .find(|key| known.split(' ').all(|own| own != &**key));
                unknown
                    .map_or(Ok(Value::Null), |key| self.give_up(format!("the option `{key}` has no model")))?
            }
            "size" => self.size(&first)?,
            "list" => self.list_folder(&first, &word(&second))?,
            "fail" => self.os_error(&word(&first), &word(&second))?,
            "spawn" => self.spawn(args)?,
            "resume" => self.resume_for_library(args)?,
            "wait" => self.wait(first)?,
            "http" => self.http(args)?,
            "sleep" => self.run.sleep(first.as_float().unwrap_or(0.0)).map(|()| Value::Null)?,
            "needs" => self.run.needs(&word(&first), &self.loc()).into(),
            "parse" => self.parse_data(&word(&first), &word(&second))?,
            "is_open" => (first.holes().is_some() || self.open_hole(&first).is_some()).into(),
            "derive" => self.derive_from(&word(&first), args.items.iter().skip(1))?,
            "is_success" => self.choose(&word(&first), Claim::IsSuccess, true).into(),
            "ambient" => self.ambient(&word(&first)),
            "unmodelled" => self.unmodelled(&word(&first)),
            "give_up" => self.give_up(&*word(&first))?,
            "splice" => self.splice(&first, &second, &args.get(2), &args.get(3))?,
            _ if let Some(value) = self.clock_call(name, args)? => value,
            _ => {
                return if self.python {
                    self.python_host_call(name, args)
                } else {
                    self.js_host_call(name, args)
                };
            }
        }))
    }

    /// The text of a path, path object or file URL.
    pub fn path_text(&mut self, value: &Value) -> Eval<Name> {
        if let Some(path) = self.special(value, "__fspath__", [])? {
            return self.text(&path);
        }
        match self.as_data(value) {
            Value::Str(text) | Value::Open(text) => Ok(text),
            other => {
                let stand_in = self
                    .fault("TypeError", format!("a path must be a string, not {}", self.type_name(&other)))?;
                self.text(&stand_in)
            }
        }
    }

    pub fn path(&mut self, value: &Value) -> Eval<PathBuf> {
        let text = self.path_text(value)?;
        Ok(paths::join(&self.process.cwd, self.run.settle(&text)))
    }

    /// The absolute form. A path that starts with a hole is taken to be absolute already, unless it was made
    /// relative.
    pub fn absolute(&mut self, value: &Value) -> Eval {
        let text = self.path_text(value)?;
        let origin = self.run.holes.origin(&text);
        let is_relative =
            matches!(origin, Some(crate::interpreter::Origin::Derived { how, .. }) if how == RELATIVE);
        Ok(paths::text(&if text.starts_with(is_hole) && !is_relative {
            paths::clean(Path::new(&*text))
        } else {
            self.path(value)?
        })
        .into())
    }

    /// The absolute form, from a function that follows links. None is taken to lie on the way.
    pub fn real_path(&mut self, value: &Value) -> Eval {
        let real = self.absolute(value)?;
        let path = self.text(&real)?.to_string();
        self.note(Act::Resolves { path });
        Ok(real)
    }

    pub fn relative(&mut self, path: &Value, base: &Value) -> Eval {
        let (to, from) = (self.path(path)?, self.path(base)?);
        let shared = to.iter().zip(&from).take_while(|(left, right)| left == right).count();
        // Where they part at a name that is not known, the one may yet lie inside the other.
        let is_open =
            |path: &Path| path.iter().nth(shared).is_some_and(|name| has_hole(&name.to_string_lossy()));
        if is_open(&from) || is_open(&to) && from.iter().count() > shared {
            let both = format!("{} from {}", paths::text(&to), paths::text(&from));
            return Ok(self.derive(RELATIVE, &both).into_text());
        }
        let ups = from.iter().skip(shared).map(|_| "..".as_ref());
        let relative = paths::text(&ups.chain(to.iter().skip(shared)).collect::<PathBuf>());
        if has_hole(&paths::text(&from)) || has_hole(&relative) {
            return Ok(self.derive_from("the relative path", [path, base])?.into_text());
        }
        Ok(relative.into())
    }

    /// A script that is imported.
    pub fn load(&mut self, path: &Path) -> Eval<Arc<File>> {
        match process::locate(
            self.run,
            &paths::text(path),
            &self.process.cwd,
            Start::Loaded,
            &self.file.loc(self.span),
        ) {
            Located::File(file) => Ok(file),
            Located::Unseen(what) => self.give_up(format!("it loads {what}")),
            _ => self.os_error("ENOENT", &paths::text(path)).map(|_| self.file.clone()),
        }
    }

    pub fn change_folder(&mut self, folder: &Value) -> Eval {
        self.process.cwd = self.path(folder)?;

        Ok(Value::Undefined)
    }

    /// `kind` is "file", "folder" or "" for either.
    pub fn exists(&mut self, path: &Value, kind: &str) -> Eval<bool> {
        if *path == "".into() || (path.is_nothing() && !self.python) {
            return Ok(false);
        }
        let path = self.path(path)?;
        let home = self.process.env.get("HOME").map_or(Path::new("/"), Path::new);
        let is_certain =
            [home, &self.process.cwd, Path::new("/tmp")].iter().any(|known| known.starts_with(&path));
        if is_certain || self.folders.iter().any(|made| made.starts_with(&path)) {
            return Ok(kind != "file");
        }
        let kind =
            [("file", Entry::File), ("folder", Entry::Folder)].into_iter().find(|(name, _)| *name == kind);
        Ok(self.run.exists(&path, kind.map(|(_, kind)| kind), &self.loc()))
    }

    /// The run does not know of the folders that a copied start-up has made.
    fn can_create(&mut self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| self.folders.iter().any(|made| made.starts_with(folder)))
            || self.run.can_create(path, &self.loc())
    }

    /// With `fresh` it fails if the folder is there, which makes it a lock.
    fn make_folder(&mut self, folder: &Value, parents: bool, fresh: bool) -> Eval {
        let path = self.path(folder)?;
        if fresh && self.exists(folder, "")? {
            return self.os_error("EEXIST", &paths::text(&path));
        }
        if !parents && !self.can_create(&path) {
            return self.os_error("ENOENT", &paths::text(&path));
        }
        self.check_rehearsal(self.run.closed().is_some())?;
        self.run.make_folder(&path);
        if self.run.closed().is_none() {
            self.folders.push(path);
        }
        Ok(Value::Undefined)
    }

    /// The descriptor that a number or a path such as `/dev/stdin` stands for.
    fn descriptor(&mut self, file: &Value) -> Eval<Option<i64>> {
        if let Value::Int(number) = file {
            return Ok(Some(*number));
        }
        let path = self.path_text(file)?;
        let (number, is_socket) = match &*path {
            "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0" => (0, self.process.stdin.from_host),
            "/dev/stdout" | "/dev/fd/1" => (1, self.process.host_streams[0]),
            "/dev/stderr" | "/dev/fd/2" => (2, self.process.host_streams[1]),
            "/dev/null" => (-1, false),
            _ => return Ok(None),
        };
        if is_socket && self.run.lacks(crate::interpreter::Construct::StreamByName, &path, &self.loc()) {
            self.note(Act::Defect(Defect::StreamByName(path.to_string())));
            self.os_error("ENXIO", &path)?;
        }
        Ok(Some(number))
    }

    pub fn read(&mut self, file: &Value) -> Eval {
        match self.descriptor(file)? {
            Some(0) => return Ok(self.stdin(false)),
            Some(_) => return Ok("".into()),
            None => {}
        }
        let path = self.path(file)?;
        if self.run.scripts.tree().is_folder(&path) {
            return self.os_error("EISDIR", &paths::text(&path));
        }
        match self.run.read_file(&path, &self.loc()) {
            Some(text) => self.room(text.len()).map(|()| self.stored_bytes(&path, text).into()),
            None => self.path_text(file).and_then(|path| self.os_error("ENOENT", &path)),
        }
    }

    pub fn write(&mut self, file: &Value, text: &Value, append: bool) -> Eval {
        let text = self.raw_text(text)?;
        match self.descriptor(file)? {
            Some(1) => self.print(Stream::Stdout, &text)?,
            Some(2) => self.print(Stream::Stderr, &text)?,
            Some(_) => {}
            None => {
                let path = self.path(file)?;
                self.room(text.len())?;
                if !self.can_create(&path) {
                    return self.os_error("ENOENT", &paths::text(&path));
                }
                self.run.write_file(&path, &text, append, &self.loc());
            }
        }
        Ok(text.len().into())
    }

    fn size(&mut self, file: &Value) -> Eval {
        let path = self.path(file)?;
        let content = self.run.read_file(&path, &self.loc()).unwrap_or_default();
        if has_hole(&content) { self.length(&content.into()) } else { Ok(content.len().into()) }
    }

    /// The relative paths in a folder that fit a glob. With none committed, they are outside state.
    fn list_folder(&mut self, folder: &Value, glob: &str) -> Eval {
        let (folder, tree) = (self.path(folder)?, self.run.scripts.tree());
        self.note(Act::Read { path: paths::text(&folder) });
        let depth = if glob.contains("**") { 8 } else { glob.split('/').count() };
        let matcher = globset::GlobBuilder::new(glob).literal_separator(true).build().ok();
        let stated = self.stated_entries(&folder, depth);
        let is_closed = stated.is_some();
        let all = stated.unwrap_or_else(|| {
            if folder.iter().any(|part| part == ".git") { Vec::new() } else { tree.list(&folder, depth) }
        });
        self.spend(all.len())?;
        let names =
            all.iter().map(|path| paths::relative(path, &folder)).filter(|name| !name.ends_with(".gitkeep"));
        let names: Vec<String> = match matcher.filter(|_| !all.is_empty()).map(|glob| glob.compile_matcher())
        {
            Some(matcher) => names.filter(|name| matcher.is_match(name)).collect(),
            None => Vec::new(),
        };
        if !names.is_empty() || is_closed {
            if glob == "*" && !is_closed {
                self.run.note_listing(&folder, all);
            }
            return Ok(self.list(names));
        }
        let pattern = folder.join(glob);
        let written = paths::relative(&pattern, tree.root());
        if has_hole(&written) {
            return Ok(self.derive("the list", &written));
        }
        Ok(Value::Open(self.run.file_hole(&pattern, FilePart::Listing).into()))
    }

    /// All down to this depth below a folder, in a closed world.
    fn stated_entries(&mut self, folder: &Path, depth: usize) -> Option<Vec<PathBuf>> {
        let mut all = self.run.list(folder, &self.loc())?;
        for entry in all.clone().iter().filter(|_| depth > 1) {
            all.extend(self.stated_entries(entry, depth - 1)?);
        }
        Some(all)
    }

    /// Raises what the language makes of this `errno`.
    pub fn os_error(&mut self, code: &str, path: &str) -> Eval {
        let (class, number, words) = match code {
            "ENOENT" => ("FileNotFoundError", 2, "No such file or directory"),
            "EEXIST" => ("FileExistsError", 17, "File exists"),
            "EISDIR" => ("IsADirectoryError", 21, "Is a directory"),
            _ => ("OSError", 6, "No such device or address"),
        };
        let error = match self.python {
            true => self.error(class, &format!("[Errno {number}] {words}: '{path}'")),
            false => self.error("Error", &format!("{code}: {}, open '{path}'", words.to_lowercase())),
        };
        let props = [
            ("code", code.into()),
            ("errno", Value::Int(number)),
            ("strerror", words.into()),
            ("filename", path.into()),
        ];
        props.into_iter().for_each(|(name, value)| self.put(&error, name, value));
        self.throw(error, false)
    }

    /// Replaces `count` items of a list from `start` on, and gives those.
    pub fn splice(&mut self, list: &Value, start: &Value, count: &Value, new: &Value) -> Eval {
        let (partial, new) = (self.extent(new), if new.is_nothing() { Vec::new() } else { self.items(new)? });
        let (Some(id), Some(length)) = (list.id(), self.count(list)) else { return Ok(Value::Undefined) };
        if let Some(hole) = start.holes().or(count.holes()) {
            self[id].lost = Some(hole.clone());
        }
        self.spend(length / 64)?;
        let start = start.as_float().unwrap_or(0.0);
        let start = (if start < 0.0 { start + length as f64 } else { start } as usize).min(length);
        let end = count.as_float().map_or(length, |count| start.saturating_add(count as usize).min(length));
        let removed: Vec<Value> = match &mut self[id].kind {
            Kind::List(items) => items.splice(start..end, new).collect(),
            _ => Vec::new(),
        };
        self.widen(list, partial);
        Ok(self.list(removed))
    }
}
