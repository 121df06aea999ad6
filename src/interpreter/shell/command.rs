//! Lists, pipelines and compound commands.

use std::rc::Rc;

use super::redirect::Descriptor;
use super::{Exec, SUCCESS, Shell, Stop};
use crate::interpreter::merge::{Mark, digest};
use crate::interpreter::process::Stdin;
use crate::interpreter::run::Status;
use crate::interpreter::{Act, Claim, Hazard};
use crate::source::Span;
use crate::syntax::shell::{Arm, ArmEnd, Command, CommandKind, Item, Join, List, Pipeline, Word};

/// What a pipe holds on Linux and macOS.
const PIPE_BYTES: usize = 64 << 10;
const KILLED_BY_SIGPIPE: Status = Status::Code(141);

impl Shell<'_, '_> {
    pub fn list(&mut self, list: &[Item]) -> Exec<Status> {
        let (mut status, start) = (SUCCESS, self.run.mark());
        for (index, item) in list.iter().enumerate() {
            status = self.statement(item, start, index + 1 == list.len())?;
        }
        Ok(status)
    }

    /// An item of the list that began at `start`.
    pub fn statement(&mut self, item: &Item, start: Mark, last: bool) -> Exec<Status> {
        let mark = self.run.mark();
        let status = if item.background { self.background(item)? } else { self.and_or(item)? };
        if self.run.forked_since(mark) {
            self.rejoin(start, item.span.start.into(), last.then_some(&status));
        }
        Ok(status)
    }

    /// `$?`
    pub fn last_status(&mut self) -> Status {
        self.run.uses_since("?", self.state.status_born);
        self.state.status.clone()
    }

    fn background(&mut self, item: &Item) -> Exec<Status> {
        self.span = item.span;
        if !self.bash
            && self
                .file
                .text
                .get(item.span.end as usize..)
                .is_some_and(|rest| rest.trim_start().starts_with("&>"))
        {
            self.bashism("&>");
        }
        let start = self.run.clock();
        let result = self.subshell(|shell| {
            shell.bind(0, Descriptor::Null);
            shell.and_or(item)
        });
        let end = self.run.rewind(start);
        self.jobs += 1;
        let status = match result {
            Err(Stop::Path(crate::interpreter::End::Timeout)) => SUCCESS,
            result => result?,
        };
        self.job = (status, self.job.1.max(end));
        self.state.status = SUCCESS;
        Ok(SUCCESS)
    }

    fn and_or(&mut self, item: &Item) -> Exec<Status> {
        let (mut status, mut span) = (self.pipeline(&item.first, !item.rest.is_empty())?, item.first.span);
        for (index, (join, pipeline)) in item.rest.iter().enumerate() {
            let last = index + 1 == item.rest.len();
            let swallows = last
                && *join == Join::Or
                && matches!(self.file.text.get(pipeline.span.range()), Some("true" | ":"));
            if (swallows && matches!(status, Status::Open(_)))
                || self.holds(&status, span) == (*join == Join::And)
            {
                (status, span) = (self.pipeline(pipeline, !last)?, pipeline.span);
            } else if matches!(status, Status::Code(code) if (code == 0) == (*join == Join::And)) {
                // A survey has forced this side, and `set -e` must not see the other's status.
                status = Status::Code(i32::from(*join == Join::And));
            }
        }
        Ok(status)
    }

    /// Which way the condition written at `span` sends control.
    fn holds(&mut self, status: &Status, span: Span) -> bool {
        let loc = self.file.loc(span);
        let succeeded = self.run.succeeds(status, &loc);
        self.run.branch(succeeded, &loc)
    }

    pub fn tested<T>(&mut self, tested: bool, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.state.testing;
        self.state.testing |= tested;
        let result = body(self);
        self.state.testing = outer;
        result
    }

    fn pipeline(&mut self, pipeline: &Pipeline, tested: bool) -> Exec<Status> {
        self.span = pipeline.span;
        let mut status =
            self.tested(tested || pipeline.negated, |shell| match pipeline.commands.as_slice() {
                [command] => shell.command(command),
                commands => shell.pipe(commands),
            })?;
        self.span = pipeline.span;
        // Other compound commands have met `set -e` inside, or are exempt from it.
        let checked = match pipeline.commands.as_slice() {
            [command] => {
                use CommandKind::{Arithmetic, Simple, Subshell, Test};
                let plain = matches!(command.kind, Simple(_) | Subshell(_) | Test(_) | Arithmetic(_));
                if plain {
                    self.state.pipe_statuses.clear();
                }
                plain
            }
            _ => true,
        };
        if pipeline.negated {
            status = Status::Code(i32::from(self.run.succeeds(&status, &self.file.loc(pipeline.span))));
        }
        (self.state.status, self.state.status_born) = (status.clone(), self.run.epoch());
        if checked && !tested && !pipeline.negated {
            self.check(&status)?;
        }
        Ok(status)
    }

    /// Applies the `ERR` trap and `set -e`.
    pub fn check(&mut self, status: &Status) -> Exec<()> {
        let trapped = self.state.traps.iter().any(|(signal, _)| signal == "ERR");
        if self.state.testing
            || *status == SUCCESS
            || !(trapped || self.state.options.has("errexit"))
            || self.run.succeeds(status, &self.file.loc(self.span))
        {
            return Ok(());
        }
        self.spring("ERR")?;
        if !self.state.options.has("errexit") {
            return Ok(());
        }
        self.note(Act::Abort { status: if let Status::Code(code) = status { *code } else { 1 } });
        Err(Stop::Exit(status.clone()))
    }

    fn pipe(&mut self, commands: &[Command]) -> Exec<Status> {
        let (mut statuses, mut input, mut pipes) = (Vec::new(), None, Vec::new());
        for (index, command) in commands.iter().enumerate() {
            let stdin = input.take();
            let stage = |shell: &mut Self| {
                stdin.into_iter().for_each(|stdin| shell.bind(0, stdin));
                shell.command(command)
            };
            if index + 1 == commands.len() {
                statuses.push(self.subshell(stage)?);
            } else {
                let (status, text) = self.capture(stage)?;
                statuses.push(status);
                let start = text[..text.floor_char_boundary(200)].to_owned();
                let pipe = Stdin::pipe(text);
                pipes.push((pipe.clone(), start));
                input = Some(Descriptor::Input(pipe, Some(self.file.loc(command.span))));
            }
        }
        if self.state.options.has("pipefail") {
            for ((pipe, start), (status, writer)) in pipes.iter().zip(statuses.iter_mut().zip(commands)) {
                if self.kills_writer(pipe, start, writer.span) {
                    *status = KILLED_BY_SIGPIPE;
                }
            }
        }
        self.state.pipe_statuses.clone_from(&statuses);
        while let Some(status) = statuses.pop() {
            let decides =
                !self.state.options.has("pipefail") || statuses.iter().all(|earlier| *earlier == SUCCESS);
            if decides || !self.run.succeeds(&status, &self.file.loc(self.span)) {
                return Ok(status);
            }
        }
        Ok(SUCCESS)
    }

    /// Whether the reader of a pipe, whose text begins with `start`, was gone before the writer had finished.
    fn kills_writer(&mut self, pipe: &Stdin, start: &str, writer: Span) -> bool {
        let Some(unread) = pipe.left_early() else { return false };
        let loc = self.file.loc(writer);
        // The reader's last read may have emptied the pipe once more.
        let fatal = unread > 2 * PIPE_BYTES
            || (unread > PIPE_BYTES && {
                let race = self.run.fresh("the write to a full pipe");
                !self.run.choose(&race, Claim::Succeeds, true, &loc)
            });
        self.run.risk(Hazard::EarlyReader { fatal }, start, &loc);
        fatal
    }

    pub fn command(&mut self, command: &Command) -> Exec<Status> {
        self.span = command.span;
        self.spend(1)?;
        if let CommandKind::Simple(simple) = &command.kind {
            return self.simple(simple, &command.redirects);
        }
        self.redirected(&command.redirects, |shell| shell.compound(command))
    }

    fn compound(&mut self, command: &Command) -> Exec<Status> {
        match &command.kind {
            CommandKind::Simple(simple) => self.simple(simple, &[]),
            CommandKind::Group(body) => self.list(body),
            CommandKind::Subshell(body) => {
                let text = self.file.text.get(command.span.range()).unwrap_or("");
                if !self.bash && text.starts_with("((") && text.ends_with("))") && !text.contains(';') {
                    self.bashism("((");
                    return self.complain(127, "not found");
                }
                self.subshell(|shell| shell.list(body))
            }
            CommandKind::If(arms, otherwise) => self.conditional(arms, otherwise.as_deref()),
            CommandKind::While { until, condition, body } => self.repeat_while(*until, condition, body),
            CommandKind::For { name, words, body } => self.iterate(name, words.as_deref(), body),
            CommandKind::Count { header, body } => self.count(header, body),
            CommandKind::Case(subject, arms) => self.case(subject, arms),
            CommandKind::Function(name, body) => {
                Rc::make_mut(&mut self.state.functions)
                    .insert(name.clone(), (body.clone(), self.file.clone()));
                self.state.history = digest((self.state.history, command.span));
                Ok(SUCCESS)
            }
            CommandKind::Test(condition) => Ok(Status::Code(self.condition(condition)?)),
            CommandKind::Arithmetic(word) => {
                let expression = self.text(word)?;
                self.arithmetic_status(&expression)
            }
        }
    }

    fn conditional(&mut self, arms: &[(List, List)], otherwise: Option<&[Item]>) -> Exec<Status> {
        for (condition, body) in arms {
            let status = self.tested(true, |shell| shell.list(condition))?;
            if self.holds(&status, span_of(condition)) {
                return self.list(body);
            }
        }
        self.list(otherwise.unwrap_or(&[]))
    }

    fn case(&mut self, subject: &Word, arms: &[Arm]) -> Exec<Status> {
        let subject = self.text(subject)?;
        let (mut status, mut falling) = (SUCCESS, false);
        for arm in arms {
            if falling || self.selects(arm, &subject)? {
                status = self.list(&arm.body)?;
                falling = arm.end == ArmEnd::Fall;
                if arm.end == ArmEnd::Break {
                    break;
                }
            }
        }
        Ok(status)
    }

    fn selects(&mut self, arm: &Arm, subject: &str) -> Exec<bool> {
        let mut matched = false;
        for word in &arm.patterns {
            self.span = word.span;
            if word.bare() == Some("*") {
                return Ok(true);
            }
            if !self.state.options.has("extglob") && word.parts.iter().any(super::glob::is_extended) {
                return self.give_up("an extended pattern without `shopt -s extglob`");
            }
            let pattern = self.test_pattern(word)?;
            matched = self.matches(&pattern, subject)?;
            if matched {
                break;
            }
        }
        let (first, last) = (arm.patterns.first(), arm.patterns.last());
        let span = first
            .zip(last)
            .map_or(self.span, |(first, last)| Span { start: first.span.start, end: last.span.end });
        Ok(self.run.branch(matched, &self.file.loc(span)))
    }
}

pub fn span_of(list: &[Item]) -> Span {
    let ends = list.first().zip(list.last());
    ends.map(|(first, last)| Span { start: first.span.start, end: last.span.end }).unwrap_or_default()
}
