//! Controls round a model call or a tool, and the code that goes round them.

use serde_json::json;

use super::{repo, reported};
use crate::support::Repo;

const SEND: &str = "messages.create(model='m', max_tokens=99, messages=messages)";
const USER: &str = "from app.llm import ask\ndef run():\n    return ask('team', [])\n";
const NONE: [&str; 0] = [];

fn bare(name: &str) -> String {
    format!("import anthropic\ndef {name}(messages):\n    return anthropic.Anthropic().{SEND}\n")
}

/// A wrapper with this statement before its call, two users, and the other files.
fn platform(control: &str, files: &[(&str, &str)]) -> Repo {
    let gateway = format!(
        "import anthropic\nclient = anthropic.Anthropic()\ndef ask(team, messages):\n    {control}\n    return client.{SEND}\n"
    );
    repo(&[&[("app/llm.py", gateway.as_str()), ("app/a.py", USER), ("app/b.py", USER)], files].concat())
}

fn found(control: &str, files: &[(&str, &str)]) -> Vec<String> {
    reported(&platform(control, files), "direct-client")
}

#[test]
fn a_wrapper_is_a_gateway_by_its_control() {
    for (control, expected) in [
        ("check_budget(team)", vec!["warning app/c.py:3"]),
        ("limiter.acquire()", vec!["warning app/c.py:3"]),
        ("messages = redact(messages)", vec!["warning app/c.py:3"]),
        ("if spent(team): raise OverBudget(team)", vec!["warning app/c.py:3"]),
        ("record_usage(team)", vec!["note app/c.py:3"]),
        ("log_memory_usage(team)", vec![]),
        ("logger.info(redact(messages))", vec![]),
        ("print(team)  # check_budget(team)", vec![]),
        ("note = 'check_budget(team)'", vec![]),
    ] {
        assert_eq!(found(control, &[("app/c.py", &bare("triage"))]), expected, "{control}");
    }
}

#[test]
fn each_way_round_is_found() {
    let raw = "import requests\nURL = 'https://api.anthropic.com/v1/messages'\ndef go(body):\n    return requests.post(URL, json=body)\n";
    let borrowed = format!("from app.llm import client\ndef go(messages):\n    return client.{SEND}\n");
    let twin = "from anthropic import AsyncAnthropicBedrock as Model\nmodel = Model()\n";
    for (code, line) in [(raw, 4), (&borrowed, 3), (twin, 2)] {
        let found = found("check_budget(team)", &[("app/c.py", code), ("app/client.py", "")]);
        assert_eq!(found, [format!("warning app/c.py:{line}")], "{code}");
    }
}

#[test]
fn exemptions_are_by_function() {
    let applied = bare("go").replace("    return", "    check_budget('team')\n    return");
    let by_caller = bare("inner") + "def outer():\n    check_budget('team')\n    return inner([])\n";
    let listing = "import anthropic\ndef names():\n    client = anthropic.Anthropic()\n    return client.models.list()\n";
    let other = "import openai\nclient = openai.OpenAI()\n";
    for (path, code) in [
        ("app/c.py", bare("validate_api_key")),
        ("scripts/once.py", bare("go")),
        ("app/c.py", applied),
        ("app/c.py", by_caller),
        ("app/c.py", listing.into()),
        ("app/c.py", other.into()),
    ] {
        assert_eq!(found("check_budget(team)", &[(path, &code)]), NONE, "{code}");
    }
    let both = bare("health_check") + &bare("triage");
    assert_eq!(found("check_budget(team)", &[("app/c.py", &both)]), ["warning app/c.py:6"]);
}

#[test]
fn a_claim_stands_in_for_the_majority_within_its_folders() {
    let code = bare("go");
    let files = [("app/c.py", code.as_str()), ("app/d.py", &code), ("jobs/e.py", &code)];
    let notes = ["note app/c.py:3", "note app/d.py:3", "note jobs/e.py:3"];
    assert_eq!(found("check_budget(team)", &files), notes);
    let guide = ("AGENTS.md", "Every model call in `app/` must go through `app/llm.py`.\n");
    let claimed = found("check_budget(team)", &[&files[..], &[guide]].concat());
    assert_eq!(claimed, ["warning app/c.py:3", "warning app/d.py:3", "note jobs/e.py:3"]);
}

#[test]
fn adapters_are_beneath_the_gateway_and_their_other_callers_are_not() {
    let adapter = "import OpenAI from 'openai';\nexport class OpenAIProvider {\n  private sdk = new OpenAI();\n  async chat(messages: Message[]): Promise<{ text: string }> {\n    return this.sdk.chat.completions.create({ model: `m${/'/.test('')}`, messages });\n  }\n}\n";
    let gateway = "export const complete = async (provider: Provider, messages: Message[]) => {\n  await hooks.runBeforeModel(messages);\n  return provider.chat(messages);\n};\n";
    let user = "import { complete } from './llm';\nexport const go = () => complete(p, []);\n";
    let repo = repo(&[
        ("src/providers/openai.ts", adapter),
        ("src/llm.ts", gateway),
        ("src/a.ts", user),
        ("src/b.ts", user),
        ("src/title.ts", "export function title(provider: Provider) {\n  return provider.chat([]);\n}\n"),
        ("src/room.ts", "export function say(room: Room) {\n  return room.chat('hello');\n}\n"),
    ]);
    assert_eq!(reported(&repo, "direct-client"), ["warning src/title.ts:2"]);
}

const EXECUTOR: &str = "def run_call(tool, call):\n    if hooks.fire('PreToolUse', call).blocked:\n        return None\n    return tool.execute(call.input)\n";
const JOBS: &str = "def nightly(registry, cursor):\n    cursor.execute('select 1')\n    shell = registry.get_tool('shell')\n    return shell.execute({})\n";

#[test]
fn another_caller_of_execute_goes_round_the_executor() {
    let python = repo(&[("executor.py", EXECUTOR), ("jobs.py", JOBS)]);
    assert_eq!(reported(&python, "direct-client"), ["warning jobs.py:4"]);
    let unhooked = repo(&[("executor.py", &EXECUTOR.replace("PreToolUse", "Stop")), ("jobs.py", JOBS)]);
    assert_eq!(reported(&unhooked, "direct-client"), NONE);
    let code = "#[cfg(test)]\nmod tests {\n    fn one() { execute_tool(a); }\n}\nfn turn<'a>(call: &'a Call) {\n    if call.is_fast {\n        return execute_tool(call);\n    }\n    hooks.before_tool(call);\n    execute_tool(call)\n}\n";
    let rust = repo(&[("Cargo.toml", "[dependencies]\nreqwest = '1'\n"), ("src/lib.rs", code)]);
    assert_eq!(reported(&rust, "direct-client"), ["warning src/lib.rs:7"]);
}

#[test]
fn an_executor_can_be_declared_and_a_declaration_has_to_match() {
    for (keys, expected) in [
        ("methods = ['execute']\npaths = ['executor.py']", vec!["error jobs.py:4"]),
        (
            "methods = ['exceute']\npaths = ['executor.py']",
            vec!["warning hookproof.toml:3", "warning jobs.py:4"],
        ),
        ("methods = ['execute']\npaths = ['*.py', 'gone/**']", vec!["warning hookproof.toml:5"]),
    ] {
        let policy = format!("version = 1\n[[gateway]]\nname = 'tools'\n{keys}\n");
        let repo = repo(&[("hookproof.toml", &policy), ("executor.py", EXECUTOR), ("jobs.py", JOBS)]);
        assert_eq!(reported(&repo, "direct-client"), expected, "{keys}");
    }
}

#[test]
fn an_http_client_is_a_gateway_only_if_its_hook_can_refuse() {
    let user = "from net import http\nhttp().get('/')\n";
    for (body, count) in [("raise PermissionError()", 1), ("print(request)", 0)] {
        let gateway = format!(
            "import httpx\ndef vet(request):\n    {body}\ndef http():\n    return httpx.Client(event_hooks={{'request': [vet]}})\n"
        );
        let own = "import httpx\nclient = httpx.Client()\n";
        let repo = repo(&[("net.py", &gateway), ("a.py", user), ("b.py", user), ("own.py", own)]);
        assert_eq!(reported(&repo, "direct-client"), vec!["warning own.py:2"; count]);
    }
}

#[test]
fn the_inventory_shows_what_passes_through_and_round() {
    let other = "import openai\nclient = openai.OpenAI()\n";
    let repo = platform("check_budget(team)", &[("app/c.py", &bare("triage")), ("app/d.py", other)]);
    let tools = repo.json(&["tools"]);
    let gateway = &tools["gateways"][0];
    assert_eq!(gateway["controls"], json!([{"name": "budget check", "path": "app/llm.py", "line": 4}]));
    assert_eq!(gateway["through"], json!([{"path": "app/a.py", "line": 3}, {"path": "app/b.py", "line": 3}]));
    assert_eq!(gateway["round"][0]["path"], "app/c.py");
    assert_eq!(tools["ungoverned"], json!([{"service": "openai", "path": "app/d.py", "line": 2}]));
}

#[test]
fn broken_source_is_outlined_without_a_crash() {
    let seeds = [
        (
            "a.py",
            "import anthropic\n@x\nasync def é(a, b='\\''):\n  \"\"\"ü\"\"\"\n  with s: tool.execute(anthropic.Anthropic(base_url='é/v1/messages')) # PreTool\n",
        ),
        (
            "a.ts",
            "import A, {b as c} from 'openai';\nconst {d} = require('ai');\nexport const é = async <T>(a): B => { f<T>(`${`é`}`, /[/]/, new A({fetch: g})) }\nclass K { m(): {a} { fetch('/chat/completions') } }",
        ),
        (
            "a.go",
            "package a\nimport (\n x \"net/http\"\n)\nfunc (r *T[K]) F() { x.Post(`é/chat/completions`, 'a') }\n",
        ),
        (
            "a.rs",
            "use reqwest::{self, a::{b as c}};\nimpl<'a> T for U { fn f() { c::<V>(r#\"é/chat/completions\"#, '\\'') } }\n#[cfg(test)]\nmod t {\n}",
        ),
    ];
    let repo = repo(&[("Cargo.toml", "reqwest = '1'"), ("go.mod", "module m")]);
    for (name, text) in seeds {
        for (at, letter) in text.char_indices() {
            repo.file(&format!("cut{at}{name}"), &text[..at]);
            repo.file(&format!("gap{at}{name}"), [&text[..at], &text[at + letter.len_utf8()..]].concat());
        }
    }
    assert_eq!(repo.json(&["check"])["findings"], json!([]));
}

#[test]
fn the_factory_that_a_gateway_itself_calls_is_no_way_round_it() {
    let factory = format!(
        "import anthropic\ndef connect():\n    return anthropic.Anthropic()\ndef trial(messages):\n    return connect().{SEND}\n"
    );
    let gateway = format!(
        "from app import client\ndef ask(team, messages):\n    check_budget(team)\n    return client.connect().{SEND}\n"
    );
    let files = [
        ("app/client.py", factory.as_str()),
        ("app/llm.py", &gateway),
        ("app/a.py", USER),
        ("app/b.py", USER),
    ];
    let found = reported(&repo(&files), "direct-client");
    assert!(!found.contains(&"warning app/client.py:3".to_owned()), "{found:?}");
}
