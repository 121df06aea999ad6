//! Reads the options of an Agent SDK launch.

use super::Platform;
use super::command::HOOK_SWITCHES;
use super::eval::{Call, Machine, Started, Value, tool_of};
use super::facts::*;
use super::sources::Family;
use super::version::{self, Admitted};
use crate::source::{Gap, Loc, paths};
use heck::ToLowerCamelCase;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// The tools that every callback is tried on.
const MAIN_TOOLS: [&str; 5] = ["Bash", "Write", "Edit", "Read", "WebFetch"];

pub(super) fn read(platform: &Platform, machine: &mut Machine, started: &Started) -> Vec<Launch> {
    machine.branches = started.branches.clone();
    let launches = started
        .options
        .choices()
        .iter()
        .map(|options| Reader { platform, machine, options, loc: &started.loc }.launch(started.is_legacy))
        .collect();
    machine.branches = Default::default();
    launches
}

fn is_refusal(reply: &Value) -> bool {
    let says = |value: &Value, field| {
        let decision = value.field(field, &Default::default()).unwrap_or_default();
        decision.choices().iter().any(|choice| matches!(choice.known(), Some("deny" | "block" | "ask")))
    };
    let specific = reply.field("hookSpecificOutput", &Default::default()).unwrap_or_default();
    says(reply, "behavior") || says(reply, "decision") || says(&specific, "permissionDecision")
}

struct Reader<'r, 'm> {
    platform: &'r Platform<'r>,
    machine: &'r mut Machine<'m>,
    options: &'r Value,
    loc: &'r Loc,
}

impl Reader<'_, '_> {
    fn launch(&mut self, is_legacy: bool) -> Launch {
        let is_python = Family::of(self.loc.path()) == Some(Family::Python);
        let starter = if is_python { Starter::PythonSdk } else { Starter::TypeScriptSdk };
        let tree = self.platform.sources.tree;
        let admitted = Admitted::find(tree, self.loc.path(), starter);
        let asked = self.option("setting_sources", |this, list, _| {
            Some(this.names(list)).filter(|names| names.complete).map(|names| names.known)
        });
        let has_skills = is_python && !self.field(self.options, "skills").is_omitted();
        let by_default = asked.is_omitted();
        let sources =
            match if is_legacy { asked } else { version::sources(asked, admitted.as_ref(), starter) } {
                Choice::Omitted if has_skills => {
                    Choice::Given(vec!["user".into(), "project".into()], self.loc.clone())
                }
                other => other,
            };
        Launch {
            loc: self.loc.clone(),
            starter,
            hooks: self.option("hooks", Self::hooks),
            permission_callback: self.option("can_use_tool", |this, function, loc| {
                let mut tools = this
                    .option("allowed_tools", |this, list, _| Some(this.names(list).known))
                    .given()
                    .cloned()
                    .unwrap_or_default();
                tools.retain(|tool| !tool.contains('('));
                Some(this.callback(function, loc, &tools, |tool| vec![Value::text(tool), Value::Input]))
            }),
            permission_mode: self.option("permission_mode", |_, mode, _| mode.known().map(str::to_owned)),
            allowed_tools: self.option("allowed_tools", |this, list, _| Some(this.names(list))),
            disallowed_tools: self.option("disallowed_tools", |this, list, _| Some(this.names(list))),
            tools: match self.field(self.options, "tools") {
                // `{ type: "preset" }` is every tool.
                Choice::Given(Value::Object(_), _) => Choice::Omitted,
                _ => self.option("tools", |this, list, _| Some(this.names(list))),
            },
            settings: self.option("settings", |this, settings, _| {
                settings.known().map(str::to_owned).or_else(|| Some(this.json(settings, 0)?.to_string()))
            }),
            cwd: self.option("cwd", |_, cwd, _| cwd.known().map(|cwd| paths::join(tree.root(), cwd))),
            servers: self.option("mcp_servers", Self::servers),
            plugins: !self.field(self.options, "plugins").is_omitted(),
            switches: self.switches(),
            bypassed_list: self.bypassed_list(),
            version: admitted
                .filter(|_| by_default && sources.given().is_some_and(Vec::is_empty))
                .map(|admitted| (admitted.text, admitted.loc)),
            sources,
        }
    }

    /// An option that a caller may replace counts with its default.
    fn bypassed_list(&mut self) -> Option<BypassedList> {
        let (Choice::Given(mode, mode_loc), Choice::Given(list, loc)) =
            (self.field(self.options, "permission_mode"), self.field(self.options, "allowed_tools"))
        else {
            return None;
        };
        let modes: Vec<_> = mode.choices().iter().filter_map(Value::known).collect();
        let lists: Vec<_> = list.present().filter(|choice| matches!(choice, Value::List(_))).collect();
        let (["bypassPermissions"], [only]) = (&modes[..], &lists[..]) else { return None };
        let by_default = mode.choices().len() > 1 || list.choices().len() > 1;
        Some(BypassedList { tools: self.names(only), loc, mode: mode_loc, by_default })
    }

    /// A field under its Python or its TypeScript name.
    fn field(&mut self, object: &Value, name: &str) -> Choice<Value> {
        let Value::Object(fields) = object else {
            self.machine.want(object);
            return if matches!(object, Value::Null) { Choice::Omitted } else { Choice::Unknown };
        };
        let found = [name.to_owned(), name.to_lower_camel_case()].into_iter().find_map(|name| {
            Some((
                object.field(&name, &self.machine.branches)?,
                fields.fields.borrow().get(name.as_str())?.loc.clone(),
            ))
        });
        match (found, fields.rest.borrow().as_ref()) {
            (Some((Value::Null, _)), _) | (None, None) => Choice::Omitted,
            (Some((value, loc)), _) => Choice::Given(value, loc.unwrap_or_else(|| self.loc.clone())),
            (None, Some(rest)) => {
                self.machine.want(rest);
                Choice::Unknown
            }
        }
    }

    fn option<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self, &Value, &Loc) -> Option<T>,
    ) -> Choice<T> {
        self.part(self.options, name, read)
    }

    fn part<T>(
        &mut self,
        object: &Value,
        name: &str,
        read: impl FnOnce(&mut Self, &Value, &Loc) -> Option<T>,
    ) -> Choice<T> {
        match self.field(object, name) {
            Choice::Given(value, loc) => {
                // Where the agent starts is nearly always an argument, and no file would tell.
                if !matches!(name, "cwd" | "settings") {
                    self.machine.want(&value);
                }
                let is_vague = value
                    .present()
                    .all(|choice| matches!(choice, Value::Unknown | Value::Input | Value::Unopened(_)));
                let read = if is_vague && name != "can_use_tool" { None } else { read(self, &value, &loc) };
                read.map_or(Choice::Unknown, |value| Choice::Given(value, loc))
            }
            Choice::Omitted => Choice::Omitted,
            Choice::Unknown => Choice::Unknown,
        }
    }

    /// The items of every list that `list` may be, and whether those are all, on every path.
    fn items(&mut self, list: &Value) -> Partial<Value> {
        let items: Vec<_> = list
            .present()
            .flat_map(Value::items)
            .filter(|item| !item.branches.excludes(&self.machine.branches))
            .collect();
        items.iter().for_each(|item| self.machine.want(&item.value));
        let complete = list.choices().len() == 1 && items.iter().all(|item| !item.many);
        Partial {
            known: items.into_iter().filter(|item| !item.many).map(|item| item.value).collect(),
            complete,
        }
    }

    fn names(&mut self, list: &Value) -> Partial<String> {
        let items = self.items(list);
        let known: Vec<_> = items.known.iter().filter_map(|item| item.known().map(str::to_owned)).collect();
        Partial { complete: items.complete && known.len() == items.known.len(), known }
    }

    fn entries(&mut self, map: &Value) -> Partial<(String, Value, Loc)> {
        let mut entries = Partial { known: Vec::new(), complete: true };
        for choice in map.present() {
            let Value::Object(object) = choice else {
                entries.complete = false;
                continue;
            };
            for rest in object.rest.borrow().iter() {
                entries.complete = false;
                self.machine.want(rest);
            }
            let own = object.entries(&self.machine.branches).into_iter();
            entries.known.extend(
                own.map(|(key, value, loc)| {
                    (key.to_string(), value, loc.unwrap_or_else(|| self.loc.clone()))
                }),
            );
        }
        entries
    }

    fn hooks(&mut self, map: &Value, _: &Loc) -> Option<Partial<HookGroup>> {
        let events = self.entries(map);
        let mut groups = Partial { known: Vec::new(), complete: events.complete };
        for (event, list, event_loc) in events.known {
            let items = self.items(&list);
            groups.complete &= items.complete;
            for group in items.known.iter().flat_map(Value::choices) {
                let read = self.group(&event, &event_loc, group);
                groups.complete &= read.is_some();
                groups.known.extend(read);
            }
        }
        Some(groups)
    }

    fn group(&mut self, event: &str, event_loc: &Loc, group: &Value) -> Option<HookGroup> {
        let Value::Object(_) = group else { return None };
        let Choice::Given(list, list_loc) = self.field(group, "hooks") else { return None };
        let functions = self.items(&list);
        let matcher = match self.part(group, "matcher", |_, matcher, _| {
            Some((matcher.known()?.to_owned(), matcher.loc().cloned()))
        }) {
            Choice::Given((text, written), loc) => Choice::Given(text, written.unwrap_or(loc)),
            Choice::Omitted => Choice::Omitted,
            Choice::Unknown => return None,
        };
        let named =
            matcher.given().map_or("", String::as_str).split('|').filter(|name| name.starts_with("mcp__"));
        let tools: Vec<_> = named.map(str::to_owned).collect();
        let payload = |tool: &str| {
            vec![Value::record(
                [("tool_name", Value::text(tool)), ("hook_event_name", Value::text(event))],
                Some(Value::Input),
            )]
        };
        let functions = functions.known.iter().chain((!functions.complete).then_some(&Value::Unknown));
        let callbacks =
            functions.map(|function| self.callback(function, &list_loc, &tools, payload)).collect();
        let timeout = self.part(group, "timeout", |_, timeout, _| {
            if let Value::Number(seconds) = timeout { Some(*seconds) } else { None }
        });
        Some(HookGroup {
            event: event.to_owned(),
            event_loc: event_loc.clone(),
            matcher,
            callbacks,
            timeout: timeout.given().copied(),
            blocks_on_failure: self.field(group, "on_failure").given().and_then(Value::known)
                == Some("block"),
        })
    }

    /// `arguments` gives what the host passes for a call of one tool.
    fn callback(
        &mut self,
        function: &Value,
        loc: &Loc,
        tools: &[String],
        arguments: impl Fn(&str) -> Vec<Value>,
    ) -> Callback {
        self.machine.want(function);
        let closure = function.present().find_map(|choice| {
            if let Value::Function(closure) = choice { Some(Rc::clone(closure)) } else { None }
        });
        let name =
            closure.as_ref().map(|closure| closure.function.name.to_string()).filter(|name| !name.is_empty());
        let tools: indexmap::IndexSet<_> =
            MAIN_TOOLS.into_iter().chain(tools.iter().map(String::as_str)).take(64).collect();
        let refuses = tools.into_iter().filter(|tool| {
            let call = Call { rest: Some(Value::Unknown), ..Call::with(arguments(tool), loc.clone()) };
            let reply = self.machine.call_afresh(function, &call);
            self.machine.want(&reply);
            is_refusal(&reply)
        });
        let refuses = refuses.map(str::to_owned).collect();
        Callback {
            name: name.unwrap_or_else(|| "callback".into()),
            loc: loc.clone(),
            function: closure.map(|closure| closure.loc()),
            refuses,
        }
    }

    fn servers(&mut self, map: &Value, _: &Loc) -> Option<Partial<Attached>> {
        let Partial { known, complete } = self.entries(map);
        let attach = |(key, config, loc): (String, Value, Loc)| {
            self.machine.want(&config);
            Attached { server: config.present().find_map(|config| self.server(config, &loc)), key, loc }
        };
        Some(Partial { known: known.into_iter().map(attach).collect(), complete })
    }

    fn server(&mut self, config: &Value, loc: &Loc) -> Option<Serves> {
        if let Some(list) = self.field(config, "tools").given() {
            return Some(Serves::Code(self.bundle(list, loc)));
        }
        let command = self.field(config, "command").given()?.known().unwrap_or("python3").to_owned();
        let args = self.part(config, "args", |this, list, _| Some(this.names(list).known));
        let tree = self.platform.sources.tree;
        let folders = self.loc.path().ancestors().skip(1).take_while(|folder| tree.covers(folder));
        let args = args.given().map_or(&[][..], Vec::as_slice);
        folders
            .into_iter()
            .find_map(|folder: &Path| super::link::entry(&self.platform.sources, folder, &command, args))
            .map(Serves::Source)
    }

    fn bundle(&mut self, list: &Value, loc: &Loc) -> Server {
        let items = self.items(list);
        let declared: Vec<_> = items
            .known
            .iter()
            .flat_map(Value::choices)
            .map(|item| self.machine.seen.tools.get(tool_of(item)?))
            .collect();
        let complete =
            items.complete && declared.iter().all(|tool| tool.is_some_and(|tool| tool.names().is_some()));
        let mut tools = Vec::new();
        for tool in declared.into_iter().flatten() {
            let roots: Arc<[PathBuf]> = Arc::new([tool.loc.path().to_owned()]);
            tools.extend(tool.names().into_iter().flatten().map(|name| Tool {
                name,
                loc: tool.loc.clone(),
                framework: tool.framework,
                roots: roots.clone(),
            }));
        }
        Server {
            tools,
            open: (!complete).then(|| Gap::new(loc.clone(), "the list of tools is computed")),
            middleware: None,
        }
    }

    fn switches(&mut self) -> Vec<(String, Loc)> {
        let mut switches = Vec::new();
        for option in ["extra_args", "env", "settings"] {
            let Choice::Given(map @ (Value::Object(_) | Value::Either(_)), _) =
                self.field(self.options, option)
            else {
                continue;
            };
            let wanted = self.machine.wanted.clone();
            for (key, value, loc) in self.entries(&map).known {
                let is_on = value.truth() == Some(true) && !matches!(value.known(), Some("0" | "false"));
                match key.as_str() {
                    "bare" | "safe-mode" if option == "extra_args" => {
                        switches.push((format!("--{key}"), loc))
                    }
                    name if is_on && (HOOK_SWITCHES.contains(&name) || name == "disableAllHooks") => {
                        switches.push((key, loc))
                    }
                    _ => {}
                }
            }
            // An environment is put together from many files, and none of them is worth opening for this.
            self.machine.wanted = wanted;
        }
        switches
    }

    fn json(&self, value: &Value, depth: usize) -> Option<serde_json::Value> {
        let inner = |value: &Value| self.json(value, depth + 1).filter(|_| depth < 8);
        Some(match value {
            _ if depth > 8 => return None,
            Value::Bool(flag) => (*flag).into(),
            Value::Number(number) => (*number).into(),
            Value::List(_) => value.items().iter().map(|item| inner(&item.value)).collect::<Option<_>>()?,
            Value::Object(object) if object.rest.borrow().is_none() => object
                .entries(&self.machine.branches)
                .iter()
                .map(|(key, value, _)| Some((key.to_string(), inner(value)?)))
                .collect::<Option<_>>()?,
            other => other.known()?.into(),
        })
    }
}
