//! Whole guards: how they read, load, fail and end, and what is left open.

use super::Guard;

const PYTHON_START: &str =
    "import json, os, subprocess, sys\ncommand = json.load(sys.stdin)['tool_input']['command']\n";
const JS_DECIDE: &str =
    "function decide(text) { if (JSON.parse(text).tool_input.command === 'rm') process.exit(2); }\n";

fn python(body: &str) -> String {
    Guard::new("py", &format!("{PYTHON_START}{body}")).verdicts(["rm"]).remove(0)
}

#[test]
fn every_way_to_read_stdin_sees_the_payload() {
    for (extension, reader) in [
        (
            "js",
            "let all = ''; process.stdin.on('data', (part) => (all += part)).on('end', () => decide(all));",
        ),
        (
            "js",
            "(async () => { const all = []; for await (const part of process.stdin) all.push(part); decide(Buffer.concat(all).toString()); })();",
        ),
        ("js", "require('readline').createInterface({ input: process.stdin }).on('line', decide);"),
        (
            "js",
            "process.stdin.on('readable', () => { let part; while ((part = process.stdin.read()) !== null) decide(part); });",
        ),
        (
            "js",
            "new Promise((done) => { setTimeout(() => done('{}'), 500); process.stdin.on('data', done); }).then(decide);",
        ),
        ("js", "require('fs').readFile(0, 'utf8', (error, text) => decide(text));"),
        ("mjs", "import { readFileSync } from 'node:fs'; decide(readFileSync(process.stdin.fd, 'utf8'));"),
        ("ts", "const text: string = await Bun.stdin.text(); decide(text as string);"),
    ] {
        assert_eq!(
            Guard::new(extension, &format!("{JS_DECIDE}{reader}")).verdicts(["rm", "ls"]),
            ["block", "pass"],
            "{reader}"
        );
    }
}

#[test]
fn what_cannot_work_lets_the_call_through() {
    for (extension, reader) in [
        ("js", "decide(require('fs').readFileSync('/dev/stdin', 'utf8'));"),
        ("mjs", "decide(require('fs').readFileSync(0, 'utf8'));"),
        ("js", "require('./absent'); process.exit(2);"),
        ("js", "async function main() { null.x; process.exitCode = 2; } main();"),
    ] {
        assert_eq!(
            Guard::new(extension, &format!("{JS_DECIDE}{reader}")).verdicts(["rm"]),
            ["pass"],
            "{reader}"
        );
    }
}

#[test]
fn local_modules_and_rule_files_are_followed() {
    let guard = Guard::new(
        "py",
        &format!(
            "{PYTHON_START}sys.path.insert(0, 'lib')\nfrom checks import shell\nraise SystemExit(shell.status(command))"
        ),
    );
    guard.repo.file("lib/checks/__init__.py", "").file("lib/checks/rules.json", r#"["rm"]"#).file(
        "lib/checks/shell.py",
        "import json, pathlib\ndef status(command: str) -> int:\n    return 2 * (command in json.loads(pathlib.Path(__file__).with_name('rules.json').read_text()))",
    );
    assert_eq!(guard.verdicts(["rm", "ls"]), ["block", "pass"]);

    let guard = Guard::new(
        "ts",
        "import { refused } from './lib/index.js';\nif (import.meta.main && refused((await Bun.stdin.json()).tool_input.command)) process.exitCode = 2;",
    );
    guard.repo.file("lib/index.ts", "export * from './rules';").file("lib/rules.ts", "enum Word { Remove = 'rm' }\nexport const refused = (command: string): boolean => command === Word.Remove;");
    assert_eq!(guard.verdicts(["rm", "ls"]), ["block", "pass"]);
}

#[test]
fn outside_state_depends_and_what_has_no_model_is_unknown() {
    for (body, verdict) in [
        ("try:\n    sys.exit(2)\nexcept Exception:\n    pass", "block"),
        ("try:\n    sys.exit(2)\nexcept:\n    pass", "pass"),
        ("if not os.path.exists('approved'): sys.exit(2)", "depends"),
        (
            "if subprocess.run(['git', 'branch'], capture_output=True, text=True).stdout.strip() == 'main': sys.exit(2)",
            "depends",
        ),
        (
            "count = 0\nfor line in subprocess.getoutput('git status').splitlines(): count += 1\nif count > 3: sys.exit(2)",
            "depends",
        ),
        ("import acme_policy\nacme_policy.enforce(command)", "unknown"),
        ("import acme_policy\nacme_policy.log(command)", "unknown"),
        ("import acme_autoguard", "unknown"),
        ("import scanner\nif scanner.is_risky(command): sys.exit(2)", "unknown"),
        ("import scanner\nfound = []\nscanner.collect(command, found)\nif found: sys.exit(2)", "unknown"),
        ("import scanner\nscanner.start(lambda: sys.exit(2))", "unknown"),
        ("import scanner\nscanner.output.exit_block('no')", "unknown"),
    ] {
        assert_eq!(python(body), verdict, "{body}");
    }
}

#[test]
fn forks_that_change_nothing_do_not_multiply() {
    let logs: String =
        (0..20).map(|n| format!("if os.path.exists('{n}.log'): print('seen', file=sys.stderr)\n")).collect();
    assert_eq!(python(&format!("{logs}sys.exit(2)")), "block");
}

#[test]
fn past_a_limit_the_answer_is_unknown() {
    let nested = format!("x = {}1{}", "(".repeat(3000), ")".repeat(3000));
    for body in [
        "while True: pass",
        "def again() -> None: again()\nagain()",
        "while True: command += command",
        "x = 'a' * 10 ** 12",
        "x = list(range(10 ** 12))",
        "x = [1]\nwhile True: x += x",
        "x = []\nx.append(x)\nprint(json.dumps(x))",
        &nested,
    ] {
        assert_eq!(python(body), "unknown", "{body:.60}");
    }
}

#[test]
fn a_callback_runs_without_its_program() {
    let repo = crate::support::Repo::new();
    repo.file("agent.py", PYTHON_AGENT).file("agent.ts", TYPESCRIPT_AGENT);
    let findings = repo.findings("uncovered-spelling");
    let paths: Vec<&str> = findings.iter().map(|finding| finding["path"].as_str().unwrap()).collect();
    assert_eq!(paths, ["agent.py", "agent.ts"]);
}

const PYTHON_AGENT: &str = r#"
import asyncio
from claude_agent_sdk import ClaudeAgentOptions, HookMatcher, query
REFUSED: list[str] = []
REFUSED.append("terraform apply")
async def guard(event: dict, call: str, context: object) -> dict:
    print("checking", call)
    if any(words in event["tool_input"]["command"] for words in REFUSED):
        return {"decision": "block", "reason": "Plan first."}
    return {}
async def main() -> None:
    options = ClaudeAgentOptions(hooks={"PreToolUse": [HookMatcher(matcher="Bash", hooks=[guard])]})
    async for message in query(prompt="work", options=options):
        print(message)
asyncio.run(main())
"#;

const TYPESCRIPT_AGENT: &str = r#"
import { query, type HookCallback } from "@anthropic-ai/claude-agent-sdk";
class Worker {
  private refused: string = "helm uninstall";
  constructor(private log: Console) {}
  async run(prompt: string): Promise<void> {
    const reason: string = "Ask the platform team.";
    const guard: HookCallback = async (event: any) => {
      this.log.info(event.tool_input.command);
      return event.tool_input.command.includes(this.refused) ? { decision: "block", reason } : {};
    };
    const options = { hooks: { PreToolUse: [{ matcher: "Bash", hooks: [guard] }] } };
    for await (const message of query({ prompt, options })) console.log(message);
  }
}
await new Worker(console).run("work");
"#;
