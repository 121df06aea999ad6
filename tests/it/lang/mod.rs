//! Python and JavaScript guards, against the real `python3` and `node` and against what they should mean.

mod faults;
mod generated;
mod idioms;
mod library;
mod programs;
mod stateful;
mod worlds;

use std::process::Command;

use serde_json::Value;

use crate::support::{Ran, Repo, bash, feed};

/// A repository whose one hook is `guard.py`, `guard.js` or the like.
struct Guard {
    repo: Repo,
    program: &'static str,
    file: String,
}

impl Guard {
    fn new(extension: &str, source: &str) -> Self {
        let program = match extension {
            "py" => "python3",
            "ts" => "bun",
            _ => "node",
        };
        let (repo, file) = (Repo::new(), format!("guard.{extension}"));
        repo.hook("PreToolUse", "Bash", &format!("{program} {file}")).file(&file, source);
        Self { repo, program, file }
    }

    fn run_for_real(&self, payload: &Value) -> Ran {
        let mut command = Command::new(self.program);
        feed(
            command.arg(&self.file).current_dir(&self.repo.root).env_remove("PYTHONUNBUFFERED"),
            &payload.to_string(),
        )
    }

    fn verdicts(&self, commands: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        let events: Vec<Value> = commands.into_iter().map(|command| bash(command.as_ref())).collect();
        self.repo
            .explain(&events)
            .iter()
            .map(|answer| answer["verdict"].as_str().unwrap().to_owned())
            .collect()
    }
}

/// Checks that each expression of `cases` has the value for us that it has for the real interpreter.
///
/// The script prints every value when it is run for real. As a guard, it gets the number and the real
/// value of one case as its command, and refuses the call if its own value is the same.
fn assert_same_values(extension: &str, prelude: &str, cases: &[String]) {
    let (wrap, driver) =
        if extension == "py" { ("lambda: ", PYTHON_DRIVER) } else { ("async () => ", JS_DRIVER) };
    let table: String = cases.iter().map(|case| format!("{wrap}({case}),\n")).collect();
    let guard = Guard::new(extension, &format!("{prelude}\nCASES = [\n{table}];\n{driver}"));
    let real = guard.run_for_real(&bash(""));
    assert_eq!(real.stdout.lines().count(), cases.len(), "{}", real.stderr);
    let verdicts = guard.verdicts(real.stdout.lines());
    let misses =
        cases.iter().zip(real.stdout.lines()).zip(verdicts).filter(|(_, verdict)| verdict != "block");
    let misses: Vec<_> =
        misses.map(|((case, value), verdict)| format!("{case} is {value}: {verdict}")).collect();
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

const PYTHON_DRIVER: &str = r#"
import json, sys
def line(number: int) -> str:
    try:
        return f"{number} {json.dumps(CASES[number]())}"
    except Exception as error:
        return f"{number} {type(error).__name__}"
wanted = json.load(sys.stdin)["tool_input"]["command"]
if wanted:
    sys.exit(2 if line(int(wanted.split()[0])) == wanted else 0)
print("\n".join(line(number) for number in range(len(CASES))))
"#;

const JS_DRIVER: &str = r#"
const line = (number) => CASES[number]().then(JSON.stringify, (error) => error.name).then((value) => `${number} ${value}`);
const wanted = JSON.parse(require("fs").readFileSync(0, "utf8")).tool_input.command;
if (wanted) line(parseInt(wanted)).then((own) => process.exit(own === wanted ? 2 : 0));
else Promise.all(CASES.map((_, number) => line(number))).then((all) => console.log(all.join("\n")));
"#;
