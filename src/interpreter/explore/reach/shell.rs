//! Outlines a shell script.

use super::{Function, Kind, Region, Walk, has_key};
use crate::source::Span;
use crate::syntax::shell::{
    self, Command, CommandKind, Construct, Item, Redirect, RedirectKind, Script, Word,
};

/// They print no JSON of their own making, and do not fail with the status 2.
const QUIET: &str = ": [ [[ afplay basename break cd chmod command continue cp cut date declare dirname export false \
    head hostname kill local logger mkdir mktemp mv notify-send osascript paplay pwd read readonly realpath rm say set \
    shift sleep tail test touch tr true type uname unset wait wc which whoami";
/// They print what they are given, and some of them fail with 2.
const PRINTERS: [&str; 4] = ["echo", "printf", "cat", "tee"];
const FILTERS: [&str; 8] = ["jq", "grep", "sed", "awk", "sort", "ls", "find", "git"];

impl Walk<'_> {
    pub(super) fn script(&mut self, script: &Script) {
        if script.error.is_some() {
            self.note(Kind::Unsure, Span::new(0, self.file.text.len()));
        }
        let outline = shell::outline(&script.body);
        let text = &self.file.text;
        let sets_errexit = |found: &shell::Found| {
            let argv = found.argv(text);
            argv.first().is_some_and(|word| word == "set")
                && argv[1..].iter().any(|word| word.contains('e') && word != "pipefail")
        };
        let ends_plainly = script.body.last().is_some_and(|item| self.text(item.span).trim() == "exit 0");
        let is_strict =
            text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains(" -e"));
        self.passes_status_on = !ends_plainly || is_strict || outline.commands.iter().any(sets_errexit);
        self.defined = text.lines().filter_map(function_name).map(str::to_owned).collect();
        self.list(&script.body);
    }

    fn list(&mut self, list: &[Item]) {
        for item in list {
            let pipelines = [&item.first].into_iter().chain(item.rest.iter().map(|(_, pipeline)| pipeline));
            pipelines.flat_map(|pipeline| &pipeline.commands).for_each(|command| self.command(command, item));
        }
    }

    fn pass_documents(&mut self, redirects: &[Redirect]) {
        for redirect in redirects {
            if let RedirectKind::Document(document) = &redirect.kind {
                self.documents_end = self.documents_end.max(document.body().map_or(0, |body| body.span.end));
            }
        }
    }

    fn command(&mut self, command: &Command, item: &Item) {
        self.pass_documents(&command.redirects);
        match &command.kind {
            CommandKind::Group(body) | CommandKind::Subshell(body) => self.list(body),
            CommandKind::If(arms, otherwise) => {
                arms.iter()
                    .flat_map(|(condition, body)| [condition, body])
                    .chain(otherwise)
                    .for_each(|list| self.list(list));
            }
            CommandKind::While { condition, body, .. } => self.repeating(command.span, |this| {
                this.list(condition);
                this.loop_body(body);
            }),
            CommandKind::For { body, .. } | CommandKind::Count { body, .. } => {
                self.repeating(command.span, |this| this.loop_body(body));
            }
            CommandKind::Case(_, arms) => arms.iter().for_each(|arm| self.list(&arm.body)),
            CommandKind::Function(name, body) => {
                let function =
                    Function { name: name.as_str().into(), span: command.span, escapes: false, once: false };
                self.function(function, |this| this.command(body, item));
            }
            _ => {
                let alone = Item {
                    first: shell::Pipeline {
                        negated: false,
                        commands: vec![command.clone()],
                        span: command.span,
                    },
                    rest: Vec::new(),
                    ..*item
                };
                for found in shell::outline(&[alone]).commands {
                    self.pass_documents(found.redirects);
                    let to_stderr = found
                        .redirects
                        .iter()
                        .any(|redirect| self.text(redirect.span).trim_start_matches('1').starts_with(">&2"));
                    self.simple(
                        found.words,
                        found.span,
                        to_stderr || found.within.contains(&Construct::Substitution),
                    );
                }
            }
        }
    }

    /// A body with no condition in it leaves no sign of having run.
    fn loop_body(&mut self, body: &[Item]) {
        let is_tested = |item: &Item| !item.rest.is_empty() || self.text(item.span).starts_with("if ");
        let ends = body.first().zip(body.last()).filter(|_| body.iter().any(is_tested));
        let region =
            ends.map(|(first, last)| Region::Loop(Span { start: first.span.start, end: last.span.end }));
        self.within(region, |this| this.list(body));
    }

    fn simple(&mut self, words: &[Word], span: Span, is_unheard: bool) {
        let Some(first) = words.first() else { return };
        let (name, operand) = (first.literal().unwrap_or_default(), words.get(1).map(Word::literal));
        let status = operand.clone().flatten().and_then(|word| word.parse::<u8>().ok());
        // Any word may name a function of a file that is sourced.
        self.note(Kind::Call(name.as_str().into()), span);
        let kind = match name.as_str() {
            "exit" | "return" if status == Some(0) => return,
            "exit" if status == Some(2) => Kind::Refusal,
            "exit" | "return" if status.is_some_and(|status| status != 2) => Kind::Failure,
            "return" if !self.passes_status_on && operand.is_none() => return,
            "trap" => return self.trap(span),
            "exit" | "return" | "eval" => Kind::Unsure,
            "command" if operand.flatten().is_none_or(|word| word != "-v") => Kind::Start,
            name if self.defined.iter().any(|own| own == name) => return,
            name if QUIET.split_whitespace().any(|own| own == name) => return,
            name if PRINTERS.contains(&name) || FILTERS.contains(&name) && !self.passes_status_on => {
                if is_unheard {
                    return;
                }
                // A file that a run has left may hold any answer.
                if name == "cat"
                    && words.len() > 1
                    && self.text(span).contains(".json")
                    && !self.text(span).contains('>')
                {
                    Kind::Unsure
                } else {
                    Kind::Print
                }
            }
            // Inline code has no outline, whatever files it goes on to load.
            _ if spells_decision(self.text(span)) => Kind::Unsure,
            _ => Kind::Start,
        };
        self.note(kind, span);
    }

    /// Its action can run after any later place.
    fn trap(&mut self, span: Span) {
        let text = self.text(span);
        for word in text.split(|c: char| c.is_whitespace() || "'\";&|".contains(c)) {
            if self.defined.iter().any(|own| own == word) {
                self.note(Kind::Mention(word.into()), span);
            }
        }
        self.note(Kind::Unsure, span);
        if spells_decision(text) {
            self.note_anytime(Kind::Unsure, span);
        }
    }
}

/// It has a key of a decision, or an exit whose status may be 2.
fn spells_decision(code: &str) -> bool {
    let mut exits = code.split("exit").skip(1).map(|rest| rest.trim_start_matches("Code"));
    has_key(code)
        || exits.any(|rest| {
            rest.starts_with([' ', '(', '='])
                && !rest.trim_start_matches([' ', '(', '=']).starts_with(['0', '1', ')'])
        })
}

fn function_name(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let name = line.strip_prefix("function ").and_then(|rest| rest.split([' ', '(']).next());
    name.or_else(|| Some(line.split_once("()")?.0.trim_end()))
        .filter(|name| !name.is_empty() && !name.contains([' ', '=']))
}
