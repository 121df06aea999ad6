//! Clients beside a gateway.

use super::{guard, repo, reported};

#[test]
fn a_gateway_needs_a_control_two_callers_and_the_same_service() {
    let hooked = "import boto3\ndef storage():\n    client = boto3.client('s3')\n    client.meta.events.register('before-call', print)\n    return client\n";
    let plain = "import boto3\ndef storage():\n    return boto3.client('s3')\n";
    let caller = "from gateway import storage\nstorage()\n";
    for (gateway, second, service, count) in [
        (hooked, caller, "s3", 1),
        (plain, caller, "s3", 0),
        (hooked, "", "s3", 0),
        (hooked, caller, "sqs", 0),
    ] {
        let own = format!("import boto3\nclient = boto3.client('{service}')\n");
        let repo = repo(&[
            ("gateway.py", gateway),
            ("a.py", caller),
            ("b.py", second),
            ("own.py", &own),
            ("tests/own.py", &own),
        ]);
        assert_eq!(reported(&repo, "direct-client"), vec!["warning own.py:2"; count]);
    }
}

#[test]
fn typescript_and_go_gateways_are_evident_too() {
    let caller = "import { model } from './llm/index.js';";
    let typescript = repo(&[
        (
            "llm/index.ts",
            "import Anthropic from '@anthropic-ai/sdk';\nexport const model = new Anthropic({ baseURL: process.env.PROXY });",
        ),
        ("a.ts", caller),
        ("b.ts", caller),
        ("own.ts", "import Model from '@anthropic-ai/sdk';\nexport const ask = () => new Model();"),
    ]);
    assert_eq!(reported(&typescript, "direct-client"), ["warning own.ts:2"]);
    let caller = "package a\nimport \"example.com/app/llm\"\nvar client = llm.New()\n";
    let sdk = "import \"github.com/anthropics/anthropic-sdk-go\"";
    let go = repo(&[
        ("go.mod", "module example.com/app\nrequire github.com/anthropics/anthropic-sdk-go v1.0.0\n"),
        (
            "llm/llm.go",
            &format!(
                "package llm\n{sdk}\nfunc New() any {{ return anthropic.NewClient(option.WithMiddleware(audit)) }}\n"
            ),
        ),
        ("a/a.go", caller),
        ("b/b.go", caller),
        ("own/own.go", &format!("package own\n{sdk}\nvar client = anthropic.NewClient()\n")),
    ]);
    assert_eq!(reported(&go, "direct-client"), ["warning own/own.go:3"]);
}

#[test]
fn a_declared_gateway_reserves_its_calls() {
    let policy =
        "version = 1\n[[gateway]]\nname = 'models'\ncalls = ['openai.OpenAI']\npaths = ['gateway.py']\n";
    let code = "from openai import OpenAI as Model\ndef ask():\n    return Model()\n";
    let repo = repo(&[("hookproof.toml", policy), ("gateway.py", code), ("own.py", code)]);
    assert_eq!(reported(&repo, "direct-client"), ["error own.py:3"]);
}

#[test]
fn a_loop_on_the_raw_api_runs_its_tools_unseen() {
    let code = r#"import subprocess, anthropic
def work(task):
    reply = anthropic.Anthropic().messages.create(messages=task, tools=[{"name": "shell"}])
    for block in reply.content:
        if block.type == "tool_use":
            subprocess.run(block.input["command"], shell=True)
"#;
    let repo = repo(&[("loop.py", code)]);
    assert_eq!(reported(&repo, "direct-client"), [""; 0]);
    guard(&repo, "git push", &[]);
    assert_eq!(reported(&repo, "direct-client"), ["warning loop.py:3"]);
}

#[test]
fn a_listener_that_only_sets_up_a_connection_makes_no_gateway() {
    let (head, caller) = (
        "from sqlalchemy import create_engine, event\nengine = create_engine('sqlite://')\n",
        "from gateway import engine\n",
    );
    for (event, count) in [("connect", 0), ("before_cursor_execute", 1)] {
        let gateway = format!("{head}event.listen(engine, '{event}', print)\n");
        let repo = repo(&[
            ("gateway.py", &gateway),
            ("a.py", caller),
            ("b.py", caller),
            ("own.py", head),
            ("migrations/env.py", head),
        ]);
        assert_eq!(reported(&repo, "direct-client"), vec!["warning own.py:2"; count]);
    }
}

#[test]
fn the_address_of_another_vendor_makes_no_gateway() {
    for (address, count) in [("https://api.deepseek.com", 0), ("https://llm.internal", 1)] {
        let (gateway, caller) = (
            format!("import openai\nmodel = openai.OpenAI(base_url='{address}')\n"),
            "from gateway import model\n",
        );
        let repo = repo(&[
            ("gateway.py", &gateway),
            ("a.py", caller),
            ("b.py", caller),
            ("own.py", "import openai\nopenai.OpenAI()\n"),
        ]);
        assert_eq!(reported(&repo, "direct-client").len(), count);
    }
}
