//! Child processes and HTTP requests.

use super::*;
use crate::interpreter::calls::{Reply, Request};
use crate::interpreter::process::{self, Stdin};
use crate::interpreter::run::Status;
use crate::interpreter::{Job, Step};

impl Machine<'_, '_> {
    /// `host.spawn(argv, input, env, cwd, seconds, out, err)`. With no `input` the child shares stdin. `out`
    /// and `err` are "pipe", "inherit" or "ignore", and `err` may be "stdout".
    pub fn spawn(&mut self, args: &Args) -> Eval {
        let (child, routes) = self.child(args)?;
        let limited = child.limit.is_some();
        self.run_child(child, routes, limited)
    }

    /// The same for a child that outlives the script. Only what it starts is noted, along its likely path.
    pub fn detach(&mut self, args: &Args) -> Eval {
        let (child, _) = self.child(args)?;
        // Each generation gets less, so a script that starts itself comes to an end.
        let job = Job { budget: self.run.job.budget.min(limits::PROBE_STEPS) / 8, ..*self.run.job };
        let mut apart = Run::new(self.run.scripts, &job, &[], false);
        apart.holes = std::mem::take(&mut self.run.holes);
        drop(process::spawn(&mut apart, Process { stdin: Stdin::default(), ..child }));
        self.run.holes = apart.holes;
        let starts = |step: &Step| {
            matches!(step.act, Act::Spawn { .. } | Act::Call { .. } | Act::Script { found: true, .. })
        };
        self.run.steps.extend(apart.steps.into_iter().filter(starts));
        Ok(Value::Null)
    }

    fn child(&mut self, args: &Args) -> Eval<(Process, [Name; 2])> {
        self.check_rehearsal(true)?;
        let mut argv = Vec::new();
        for word in self.items(&args.get(0))? {
            argv.push(if self.python { self.path_text(&word)? } else { self.text(&word)? }.to_string());
        }
        let (input, cwd, loc) = (args.get(1), args.get(3), self.loc());
        let routes = [5, 6].map(|at| args.get(at).as_str().cloned().unwrap_or_default());
        let child = Process {
            arg_locs: Vec::new(),
            argv,
            env: self.child_environment(&args.get(2))?,
            cwd: if cwd.is_nothing() { self.process.cwd.clone() } else { self.path(&cwd)? },
            stdin: if input.is_nothing() {
                self.process.stdin.clone()
            } else {
                Stdin::pipe(self.raw_text(&input)?.to_string())
            },
            stdin_loc: None,
            host_streams: [0, 1].map(|at| &*routes[at] == "inherit" && self.process.host_streams[at]),
            limit: args.get(4).as_float().filter(|seconds| *seconds > 0.0),
            loc,
        };
        Ok((child, routes))
    }

    fn run_child(&mut self, child: Process, routes: [Name; 2], limited: bool) -> Eval {
        let Output { status, mut stdout, mut stderr, not_started } = process::spawn(self.run, child)?;
        if &*routes[1] == "stdout" {
            stdout += &std::mem::take(&mut stderr);
        }
        self.room(stdout.len() + stderr.len())?;
        if &*routes[0] == "inherit" {
            // What Python still holds in its buffer comes after the child's output.
            let at = self.stdout.len() - self.unflushed().map_or(0, str::len);
            self.stdout.insert_str(at, &stdout);
            self.flushed = at + stdout.len();
        }
        if &*routes[1] == "inherit" && !not_started {
            self.stderr += &stderr;
        }
        let timed_out = limited && status == Status::Code(124);
        let status = match status {
            Status::Code(code) => Value::Int(code.into()),
            open => Value::Open(self.run.status_text(&open).into()),
        };
        let flags = [("missing", not_started.into()), ("timed_out", timed_out.into())];
        Ok(self.object(
            [("status", status), ("stdout", stdout.into()), ("stderr", stderr.into())]
                .into_iter()
                .chain(flags),
        ))
    }

    fn child_environment(&mut self, given: &Value) -> Eval<Arc<crate::interpreter::Env>> {
        let own = self.assigned(member::ENVIRONMENT);
        let Some(source) = Some(given.clone()).filter(|given| !given.is_nothing()).or(own) else {
            return Ok(self.process.env.clone());
        };
        if self.open_hole(&source).is_some() {
            return self.give_up("it starts a program in an environment that is not known");
        }
        let mut env = crate::interpreter::Env::new();
        for (name, value) in self.pairs(&source)?.into_iter().filter(|(_, value)| *value != Value::Undefined)
        {
            env.insert(self.text(&name)?.to_string(), self.text(&value)?.to_string());
        }
        Ok(Arc::new(env))
    }

    /// Whether this hole is the status of an outside call, and if so, that status.
    pub fn open_status(&self, hole: &str) -> Option<Status> {
        self.run.statuses.iter().find(|call| *call == hole).cloned().map(Status::Open)
    }

    /// `host.http(method, url, seconds, body)`.
    pub fn http(&mut self, args: &Args) -> Eval {
        let argv = [
            "http".to_owned(),
            self.text(&args.get(0))?.to_uppercase(),
            self.text(&args.get(1))?.to_string(),
        ];
        let loc = self.loc();
        let (input, limit) = (self.raw_text(&args.get(3).or("".into()))?, args.get(2).as_float());
        let request = Request {
            argv: &argv,
            folder: self.run.job.cwd,
            input: &input,
            env: 0,
            limit,
            only_reads: argv[1] == "GET",
        };
        let (outcome, body) = match self.run.request(&request, &loc)? {
            Reply::Done { status, stdout } if self.run.succeeds(&status, &loc) => ("answered", stdout),
            Reply::TimedOut => ("timed out", String::new()),
            _ => ("failed", String::new()),
        };
        let status = if has_hole(&body) {
            self.derive("the HTTP status", &body)
        } else {
            Value::Int(self.run.http_status().into())
        };
        Ok(self.object([("outcome", outcome.into()), ("status", status), ("body", body.into())]))
    }
}
