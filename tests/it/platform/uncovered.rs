//! Implemented tools beside a guard, and matchers against a server's own names.

use serde_json::json;

use super::{guard, repo, reported};
use crate::support::Repo;

fn python_server(body: &str) -> Repo {
    let text = format!(
        "import os, git\nfrom mcp.server.fastmcp import FastMCP\napp = FastMCP()\n@app.tool()\ndef act(text: str):\n    {body}\n"
    );
    repo(&[
        ("server.py", &text),
        (".mcp.json", r#"{"mcpServers": {"ops": {"command": "uv", "args": ["run", "server.py"]}}}"#),
    ])
}

#[test]
fn a_tool_is_reported_for_the_guarded_effect_only() {
    for (body, expected) in [
        ("git.Repo().remote().push()", true),
        ("os.system(text)", true),
        ("os.system('git -C app push')", true),
        ("os.system(f'git {text}')", true),
        ("os.system(f'git log {text}')", false),
        ("git.Repo().index.commit(text)", false),
    ] {
        let repo = python_server(body);
        guard(&repo, "git push", &["mcp__ops"]);
        assert_eq!(
            reported(&repo, "uncovered-tool").contains(&"error server.py:4".to_owned()),
            expected,
            "{body}"
        );
    }
}

#[test]
fn a_deny_rule_is_evidence_too() {
    let repo = python_server("open(text, 'w').write('x')");
    repo.settings(json!({"permissions": {"deny": ["Edit(.env)"]}}));
    assert_eq!(reported(&repo, "uncovered-tool"), ["warning server.py:4"]);
    repo.settings(json!({"permissions": {"deny": ["Edit(.env)", "mcp__ops__act"]}}));
    assert_eq!(reported(&repo, "uncovered-tool"), [""; 0]);
}

#[test]
fn compiled_output_is_linked_to_its_source() {
    let server = r#"import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { execSync } from "child_process";
new McpServer({}).tool("ship", {}, async () => execSync("npm publish"));
"#;
    let repo = repo(&[
        ("ops/src/index.ts", server),
        (".mcp.json", r#"{"mcpServers": {"ops": {"command": "node", "args": ["ops/dist/index.js"]}}}"#),
    ]);
    guard(&repo, "npm publish", &[]);
    assert!(reported(&repo, "uncovered-tool").contains(&"warning ops/src/index.ts:3".to_owned()));
}

#[test]
fn a_matcher_is_dead_only_against_a_closed_server() {
    let repo = python_server("pass");
    repo.hook("PreToolUse", "mcp__ops__other", "exit 2");
    assert_eq!(repo.findings("dead-matcher").len(), 1);
    let open = "import os\nfrom fastmcp import FastMCP\napp = FastMCP()\n@app.tool\ndef a(): ...\n@app.tool(name=os.environ['NAME'])\ndef b(): ...\n";
    repo.file("server.py", open);
    assert_eq!(repo.findings("dead-matcher").len(), 0);
}

#[test]
fn a_launch_is_a_project_with_its_own_tools_and_matchers() {
    let agent = r#"import { createSdkMcpServer, query, tool } from "@anthropic-ai/claude-agent-sdk";
import { execSync } from "child_process";
const ship = tool("ship", "", {}, async () => execSync("git push"));
const noPush = async (event: any) =>
  event.tool_input.command.includes("git push") ? { decision: "block", reason: "The pipeline pushes." } : {};
query({ prompt: "go", options: {
  mcpServers: { ops: createSdkMcpServer({ name: "other", tools: [ship] }) },
  allowedTools: ["mcp__ops__ship"],
  hooks: { PreToolUse: [{ matcher: "Bash", hooks: [noPush] }, { matcher: "mcp__ops__sail", hooks: [noPush] }] },
} });
"#;
    let repo = repo(&[("agent.ts", agent)]);
    assert!(reported(&repo, "uncovered-tool").contains(&"error agent.ts:3".to_owned()));
    assert_eq!(reported(&repo, "dead-matcher"), ["error agent.ts:9"]);
}

#[test]
fn a_name_with_an_ending_of_its_own_cannot_be_the_guarded_file() {
    let repo = python_server("open(os.path.join(os.environ.get('W', '.'), f'{text}.json'), 'w').write('x')");
    repo.settings(json!({"permissions": {"deny": ["Edit(.env)"]}}));
    assert_eq!(reported(&repo, "uncovered-tool"), [""; 0]);
}

#[test]
fn a_tool_that_is_not_followed_is_listed_beside_a_guard() {
    let listed = |body: &str, is_guarded: bool| {
        let repo = python_server(body);
        if is_guarded {
            guard(&repo, "git push", &[]);
        }
        repo.run(&["check"]).stdout.contains("`mcp__ops__act` was not followed")
    };
    let unknown = "import boto3x; boto3x.client().rewrite_object(text)";
    assert_eq!(
        [listed(unknown, true), listed(unknown, false), listed("return text", true)],
        [true, false, false]
    );
}
