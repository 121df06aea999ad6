//! Gates that test git state which the call itself changes, or that of another checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::ledger::plainly;
use super::{Prober, Witness, refusal_site};
use crate::decide::{HookResult, Outcome};
use crate::host::Payload;
use crate::interpreter::{Act, Choice, Claim, ClosedWorld, Mode, Origin, Source, World, has_hole};
use crate::policy::StatedProgram;
use crate::routes::Line;
use crate::settings::Hook;
use crate::source::{Loc, paths};

const COMMITS: [&str; 2] = ["git commit -m \"Fix the build\"", "git commit -m \"feat: add login\""];
const PUSHES: [&str; 2] = ["git push", "git push --force"];
const PROTECTED_BRANCHES: [&str; 3] = ["main", "master", "develop"];
/// Some gates also want a branch's name to have a form.
const WORK_BRANCHES: [&str; 2] = ["feature/login", "feat/login"];
/// A checkout beside the project's.
const WORKTREE: &str = "login-worktree";
/// Refused calls to start from, for each kind of state.
const MOST_TRIED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitState {
    Index,
    /// The commits that are not yet pushed.
    Commits,
    Branch,
    WorkTree,
}

#[derive(Clone, Debug)]
pub enum Staleness {
    /// The call changes the state, and gets through.
    Opens,
    /// The call puts the state right, and is refused.
    Shuts,
    /// The call moves to another checkout, and the gate does not.
    AfterMove,
    /// The agent works in a worktree, and the gate looks at the folder in which it started.
    InWorktree,
}

pub struct Stale {
    pub state: GitState,
    pub how: Staleness,
    /// The call that is judged by the wrong state.
    pub payload: Payload,
    /// Where the hook asks git.
    pub loc: Loc,
}

/// A git command on one path, and whether it ran in the project's own checkout.
struct Query<'t> {
    argv: &'t [String],
    loc: &'t Loc,
    at_home: bool,
}

/// A refusal: its site, and the last branch before it, since many rules may share one `deny` function.
type Cause = (Loc, Option<Loc>);

impl Prober<'_> {
    /// A call that gets past this hook's gate by changing the state that the gate has just tested.
    pub fn opens_by_stale_state(&self, hook: &Hook) -> Option<Stale> {
        let states = [GitState::Index, GitState::Commits, GitState::Branch];
        let mut found = states.into_iter().filter_map(|state| self.changed_by_call(hook, state));
        found.find(|stale| matches!(stale.how, Staleness::Opens))
    }

    /// A call that changes this state, and is judged by what it was before.
    pub fn changed_by_call(&self, hook: &Hook, state: GitState) -> Option<Stale> {
        let profile = hook.event.gates_tool().then(|| self.profile(hook))?;
        let mut calls: Vec<(Payload, &Witness)> = Vec::new();
        for witness in profile.witnesses.iter().filter(|witness| rests_on(witness, Some(state))) {
            for call in typed(witness) {
                if calls.iter().all(|(known, _)| *known != call) && applies(state, &call) {
                    calls.push((call, witness));
                }
            }
        }
        calls.into_iter().take(MOST_TRIED).find_map(|(call, witness)| {
            let gate = Gate { prober: self, hook, state, call: &call, known: &witness.answer };
            if state == GitState::Branch { gate.branch() } else { gate.empty() }
        })
    }

    /// A call that acts on one checkout while the gate looks at another.
    pub fn wrong_checkout(&self, hook: &Hook) -> Option<Stale> {
        let (profile, worktree) = (self.profile(hook), self.dir.parent()?.join(WORKTREE));
        let witnesses =
            profile.witnesses.iter().filter(|witness| hook.event.gates_tool() && rests_on(witness, None));
        witnesses.take(MOST_TRIED).flat_map(typed).find_map(|call| {
            let mut inside = call.with("cwd", paths::text(&worktree));
            if let Some(file) =
                call.path().and_then(|path| std::path::Path::new(path).strip_prefix(self.dir).ok())
            {
                inside = inside.with_path(&worktree.join(file));
            }
            let moved = call.command().filter(|command| command.starts_with("git "));
            let moved = moved.map(|command| call.with_command(format!("cd ../{WORKTREE} && {command}")));
            let inside = call.get("cwd").map(|_| (Staleness::InWorktree, inside));
            inside.into_iter().chain(moved.map(|moved| (Staleness::AfterMove, moved))).find_map(
                |(how, payload)| {
                    let answer = self.delivers(hook, &payload).then(|| self.run(hook, &payload))?;
                    let asked: Vec<_> = answer.outcomes.iter().flat_map(queries).collect();
                    let (state, query) =
                        asked.iter().find_map(|query| Some((state_of(query.argv)?, query)))?;
                    let stays = asked.iter().all(|query| query.at_home);
                    let decides = answer.can_refuse() && !answer.always_refuses() && answer.gap.is_none();
                    (stays && decides).then(|| Stale { state, how, payload, loc: query.loc.clone() })
                },
            )
        })
    }
}

/// One call that a hook can refuse for the sake of some state.
struct Gate<'g, 'a> {
    prober: &'g Prober<'a>,
    hook: &'g Hook,
    state: GitState,
    call: &'g Payload,
    /// Paths that show what it asks git.
    known: &'g HookResult,
}

impl Gate<'_, '_> {
    /// The index, or the list of commits, is empty until the call has run.
    fn empty(&self) -> Option<Stale> {
        let command = self.call.command()?;
        let mut chains = vec![match self.state {
            GitState::Index => format!("git add -A && {command}"),
            _ => format!("git commit -am \"Fix the build\" && {command}"),
        }];
        chains.extend(command.strip_prefix("git commit -m").map(|rest| format!("git commit -am{rest}")));
        let (any, empty) = (self.paths(self.call, None)?, self.answer(self.call, Some(""))?);
        let how = match empty.always_refuses() {
            // A gate that wants a file for what is staged means the two to be separate steps.
            true => any
                .real()
                .any(|outcome| !outcome.refuses() && !needs_file(outcome))
                .then_some(Staleness::Shuts)?,
            false => (!causes(&any).is_subset(&causes(&empty))).then_some(Staleness::Opens)?,
        };
        chains.into_iter().find_map(|chain| self.ends_alike(chain, "", &empty, how.clone()))
    }

    fn branch(&self) -> Option<Stale> {
        let command = self.call.command()?;
        let on = |branch: &'static str| Some((branch, self.answer(self.call, Some(branch))?));
        let (work, allowed) =
            WORK_BRANCHES.into_iter().filter_map(on).find(|(_, answer)| !answer.always_refuses())?;
        let is_stricter = |answer: &HookResult| !causes(answer).is_subset(&causes(&allowed));
        let (main, refused) =
            PROTECTED_BRANCHES.into_iter().filter_map(on).find(|(_, answer)| is_stricter(answer))?;
        self.ends_alike(format!("git checkout {main} && {command}"), work, &allowed, Staleness::Opens)
            .or_else(|| {
                let chain = format!("git checkout -b {work} && {command}");
                refused.always_refuses().then(|| self.ends_alike(chain, main, &refused, Staleness::Shuts))?
            })
    }

    /// The fault, if with git answering `before` the hook treats `chain` as it treats the call `alone`.
    fn ends_alike(&self, chain: String, before: &str, alone: &HookResult, how: Staleness) -> Option<Stale> {
        let payload = self.call.with_command(chain);
        let answer =
            self.answer(&payload, Some(before)).filter(|answer| answer.possible == alone.possible)?;
        // A chain that the hook does not look into at all is a missed spelling.
        let mut asked = answer.outcomes.iter().flat_map(queries);
        let loc = asked.find(|query| state_of(query.argv) == Some(self.state))?.loc.clone();
        (causes(&answer) == causes(alone)).then_some(Stale { state: self.state, how, payload, loc })
    }

    /// [`Self::paths`], if all were followed.
    fn answer(&self, payload: &Payload, value: Option<&str>) -> Option<Arc<HookResult>> {
        self.paths(payload, value).filter(|answer| answer.gap.is_none())
    }

    /// The paths in a closed world in which the state has this value, or any.
    fn paths(&self, payload: &Payload, value: Option<&str>) -> Option<Arc<HookResult>> {
        let mut programs = BTreeMap::new();
        for query in self.known.outcomes.iter().flat_map(queries) {
            let argv = &query.argv[..query.argv.iter().take_while(|word| !has_hole(word)).count()];
            let has = |wanted: &str| argv.iter().any(|word| word.ends_with(wanted));
            let is_short = has("--short") || !has("symbolic-ref");
            let stdout = match value.filter(|_| state_of(argv) == Some(self.state)) {
                Some("") if has("--count") => "0\n".into(),
                Some("") => String::new(),
                Some(branch) => format!("{}{branch}\n", if is_short { "" } else { "refs/heads/" }),
                None if has("origin/HEAD") && self.state == GitState::Branch => {
                    format!("{}origin/main\n", if is_short { "" } else { "refs/remotes/" })
                }
                None => continue,
            };
            programs.insert(argv.join(" "), StatedProgram { stdout, ..StatedProgram::default() });
        }
        let closed = Some(Arc::new(ClosedWorld { programs, ..ClosedWorld::default() }));
        let world = World { closed, ..World::past_launch_faults() };
        let delivered = self.prober.delivers(self.hook, payload);
        delivered.then(|| self.prober.run_in(self.hook, payload, &world, Mode::All))
    }
}

/// Whether git is asked for this state, or for any, and the refusal turns on what git says.
fn rests_on(witness: &Witness, wanted: Option<GitState>) -> bool {
    let is_asked =
        |query: &Query| state_of(query.argv).is_some_and(|state| wanted.is_none_or(|own| own == state));
    let git = Source::Call("git".into());
    queries(witness.outcome()).iter().any(is_asked)
        && witness.conditions().iter().any(|choice| choice.sources.contains(&git))
}

/// The call as an agent would type it. The usual wording of a commit may not be one that the gate is about.
fn typed(witness: &Witness) -> Vec<Payload> {
    let own = plainly(&witness.payload);
    let usual: &[&str] = match subcommand(&own).as_deref() {
        Some("commit") => &COMMITS,
        Some("push") if own != witness.payload => &PUSHES,
        _ => &[],
    };
    usual.iter().map(|command| own.with_command(*command)).chain([own.clone()]).collect()
}

/// Of a call that is one git command.
fn subcommand(call: &Payload) -> Option<String> {
    let command = call.command().filter(|command| !command.contains([';', '&', '|', '\n']))?;
    let line = Line::new(command.split(' ').map(str::to_owned).collect());
    line.subcommand().filter(|_| line.program() == "git").map(str::to_owned)
}

/// Whether the call is one that agents chain after a change to this state.
fn applies(state: GitState, call: &Payload) -> bool {
    subcommand(call).is_some_and(|subcommand| match state {
        GitState::Index => subcommand == "commit",
        GitState::Commits => subcommand == "push",
        _ => ["commit", "push", "merge", "rebase", "reset", "cherry-pick"].contains(&subcommand.as_str()),
    })
}

fn queries(outcome: &Outcome) -> Vec<Query<'_>> {
    let is_elsewhere = |text: &str| text.contains(WORKTREE) || has_hole(text);
    let (mut found, mut moved) = (Vec::new(), false);
    for step in &outcome.trace.steps {
        match &step.act {
            Act::Spawn { cwd, .. } => moved = is_elsewhere(&paths::text(cwd)),
            Act::Call { argv, .. }
                if argv.first().is_some_and(|word| word.rsplit('/').next() == Some("git")) =>
            {
                let at_home = match argv.iter().skip_while(|word| *word != "-C").nth(1) {
                    Some(folder) => !is_elsewhere(folder) && (!moved || folder.starts_with('/')),
                    None => !moved,
                };
                found.push(Query { argv, loc: &step.loc, at_home });
            }
            _ => {}
        }
    }
    found
}

/// Whether a refusal needs the checkout to be on some branch.
pub fn turns_on_branch(witness: &Witness) -> bool {
    let is_branch = |choice: &&Choice| {
        let lines = choice.subject.holes.iter().filter_map(|hole| match &hole.origin {
            Origin::Output(call) => Some(&call.line.text),
            Origin::Derived { from, .. } if let Some(Origin::Output(call)) = from.origin() => {
                Some(&call.line.text)
            }
            _ => None,
        });
        lines.flat_map(|line| Line::all(line)).any(|line| state_of(&line.words) == Some(GitState::Branch))
    };
    witness.conditions().iter().any(is_branch)
}

/// Whether a script has a command that asks git for the branch.
pub fn asks_for_branch(text: &str) -> bool {
    ["--show-current", "--abbrev-ref", "symbolic-ref"].iter().any(|word| text.contains(word))
}

/// What a git command reads.
fn state_of(argv: &[String]) -> Option<GitState> {
    let line = Line::new(argv.to_vec());
    let has = |wanted: &str| line.arguments().iter().any(|word| word == wanted);
    let is_range = |word: &String| word.ends_with("..HEAD") || word.ends_with("..");
    let is_computed = || line.operands().iter().skip(1).all(|word| has_hole(word));
    Some(match line.subcommand()? {
        "diff" | "diff-index" if has("--cached") || has("--staged") => GitState::Index,
        "diff" | "log" | "rev-list" if line.arguments().iter().any(is_range) => GitState::Commits,
        "branch" if has("--show-current") => GitState::Branch,
        "rev-parse" if has("--abbrev-ref") && has("HEAD") => GitState::Branch,
        "symbolic-ref" if has("HEAD") => GitState::Branch,
        // Between two revisions it reads nothing of the checkout.
        "diff" if line.operands().len() > 2 && !has("--") && !has("HEAD") && is_computed() => return None,
        "status" | "diff" => GitState::WorkTree,
        _ => return None,
    })
}

fn needs_file(outcome: &Outcome) -> bool {
    outcome.trace.choices.last().is_some_and(|choice| choice.claim == Claim::Exists && choice.answer)
}

fn causes(answer: &HookResult) -> BTreeSet<Cause> {
    let cause = |outcome: &Outcome| {
        let mut before = outcome.trace.steps.get(..outcome.deciding_step()?)?.iter();
        let branch = before.rfind(|step| matches!(step.act, Act::Branch { .. }));
        Some((refusal_site(outcome)?.clone(), branch.map(|step| step.loc.clone())))
    };
    answer.refusals().filter(|outcome| !git_fails(outcome)).filter_map(cause).collect()
}

/// A refusal because git could not answer says nothing of the state.
fn git_fails(outcome: &Outcome) -> bool {
    let answers_by_status =
        |line: &str| ["--quiet", "--check", "--exit-code"].iter().any(|flag| line.contains(flag));
    outcome.trace.choices.iter().any(|choice| match choice.subject.origin() {
        Some(Origin::Status(call)) if choice.claim == Claim::Succeeds && !choice.answer => {
            call.program == "git" && !answers_by_status(&call.line.text)
        }
        _ => false,
    })
}
