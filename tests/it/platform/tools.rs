//! `hookproof tools` on each framework.

use super::repo;

/// Each implemented tool as `name: the commands with which it changes something`.
fn tools(files: &[(&str, &str)]) -> Vec<String> {
    let report = repo(files).json(&["tools"]);
    let own = report["tools"].as_array().unwrap().iter().filter(|tool| !tool["path"].is_null());
    own.map(|tool| {
        let changes = tool["effects"].as_array().unwrap().iter().filter(|effect| effect["mutating"] == true);
        let commands: Vec<_> = changes.map(|effect| effect["command"].as_str().unwrap()).collect();
        format!("{}: {}", tool["name"].as_str().unwrap(), commands.join("; "))
    })
    .collect()
}

#[test]
fn python_library_calls_become_commands() {
    let app = "from fastmcp import FastMCP\napp = FastMCP('ops')\n";
    let server = r#"
import boto3, git, subprocess
from pathlib import Path
from kubernetes import client
from app import app

class Store:
    def __init__(self):
        self.s3 = boto3.client("s3")
    def drop(self, key):
        self.s3.delete_object(Bucket="b", Key=key)

store = Store()

@app.tool
def purge(key: str): store.drop(key)

@app.tool(name="publish")
def push_all(): git.Repo(".").remote("origin").push(force=True)

@app.tool()
def evict(pod: str): client.CoreV1Api().delete_namespaced_pod(pod, "prod")

@app.tool()
def pods(): return client.CoreV1Api().list_namespaced_pod("prod")

@app.tool()
def save(path: str, text: str): Path(path).write_text(text)

@app.tool()
def stack(wipe: bool, quiet: bool):
    words = ["terraform"]
    if quiet:
        words.append("-no-color")
    if wipe:
        words.append("destroy")
    else:
        words += ["plan"]
    subprocess.run(words)
"#;
    let expected = [
        "purge: aws s3api delete-object",
        "publish: git push --force",
        "evict: kubectl delete pod",
        "pods: ",
        "save: tee $INPUT",
        "stack: terraform destroy -no-color",
    ];
    assert_eq!(tools(&[("app.py", app), ("server.py", server), ("tests/test_app.py", server)]), expected);
}

#[test]
fn every_method_of_an_aws_client_is_an_operation_whatever_its_verb() {
    let server = r#"
import boto3
from fastmcp import FastMCP
app = FastMCP('ops')

@app.tool
def retire(key: str): return boto3.client("kms").schedule_key_deletion(KeyId=key).get("DeletionDate")

@app.tool
def link(key: str):
    client = boto3.client("s3")
    url = client.generate_presigned_url("get_object", Params={"Key": key})
    client.close()
    return url

@app.tool
def empty(): boto3.resource("sqs").Queue("jobs").purge()
"#;
    let expected = ["retire: aws kms schedule-key-deletion", "link: ", "empty: aws sqs purge"];
    assert_eq!(tools(&[("server.py", server)]), expected);

    let script = r#"
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { KMS } from "@aws-sdk/client-kms";
const server = new McpServer({ name: "ops" });
server.tool("retire", {}, async () => new KMS({}).scheduleKeyDeletion({ KeyId: "k" }));
"#;
    let go = r#"package main
import ("github.com/aws/aws-sdk-go-v2/service/kms"; "github.com/mark3labs/mcp-go/mcp"; "github.com/mark3labs/mcp-go/server")
func main() {
    s := server.NewMCPServer("ops", "1")
    s.AddTool(mcp.NewTool("retire"), func(ctx context.Context, r mcp.CallToolRequest) {
        kms.NewFromConfig(cfg).ScheduleKeyDeletion(ctx, nil)
    })
}
"#;
    for file in [("server.ts", script), ("main.go", go)] {
        assert_eq!(tools(&[file]), ["retire: aws kms schedule-key-deletion"], "{}", file.0);
    }
}

#[test]
fn a_library_method_with_an_unknown_verb_is_listed_as_not_followed() {
    let server = r#"
from fastmcp import FastMCP
from kubernetes import client
app = FastMCP('ops')

@app.tool
def relay(pod: str): client.CoreV1Api().connect_post_namespaced_pod_proxy(pod, "prod")

@app.tool
def pods(): return client.CoreV1Api().list_namespaced_pod("prod")
"#;
    let report = repo(&[("server.py", server)]).json(&["tools"]);
    let own = report["tools"].as_array().unwrap().iter().filter(|tool| !tool["path"].is_null());
    let counts: Vec<_> = own.map(|tool| tool["unresolved"].as_array().unwrap().len()).collect();
    assert_eq!(counts, [1, 0]);
}

#[test]
fn the_import_decides_what_tool_means() {
    let sdk = "from claude_agent_sdk import tool\n@tool('named', 'd', {})\nasync def other(args): ...\n";
    let chain = r#"
import os
from langchain_core.tools import BaseTool, tool
@tool
def plain(): ...
class Wipe(BaseTool):
    name: str = "wipe"
    def _run(self): os.system("git clean -fd")
"#;
    let crew = "from crewai.tools import tool\n@tool('Send Report')\ndef send(): ...\n";
    let agents = "from agents import function_tool\n@function_tool(name_override='look')\ndef f(): ...\n";
    let unrelated = "from click import tool\n@tool\ndef nothing(): ...\n";
    let files = [("a.py", sdk), ("b.py", chain), ("c.py", crew), ("d.py", agents), ("e.py", unrelated)];
    assert_eq!(tools(&files), ["named: ", "plain: ", "wipe: git clean -fd", "send_report: ", "look: "]);
}

#[test]
fn a_mounted_server_gets_its_prefix() {
    let text = "from fastmcp import FastMCP\nmain, db = FastMCP(), FastMCP()\n@db.tool\ndef reset(): ...\nmain.mount(db, namespace='db')\n";
    assert_eq!(tools(&[("server.py", text)]), ["db_reset: "]);
}

#[test]
fn a_typescript_dispatcher_is_sliced_through_fall_through() {
    let names = "export enum Name { Status = 'status', Ship = 'ship', Send = 'send' }";
    let server = r#"
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Name } from "./names.js";
const run = promisify(execFile);
const server = new Server({ name: "not-a-tool" });
server.setRequestHandler(ListToolsRequestSchema, async () => ({
  tools: Object.values(Name).map((name) => ({ name, inputSchema: {} })),
}));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  switch (params.name) {
    case Name.Status: await run("git", ["status"]); break;
    case Name.Ship:
    case Name.Send: return run("git", ["push", params.arguments.remote]);
  }
});
"#;
    assert_eq!(
        tools(&[("names.ts", names), ("index.ts", server)]),
        ["status: ", "ship: git push $INPUT", "send: git push $INPUT"]
    );
}

#[test]
fn a_registration_wrapper_is_read_from_its_callers() {
    let wrapper = r#"
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
export function expose(server: McpServer, name: string, work: Function) {
  server.registerTool(name, {}, async (input) => work(input));
}"#;
    let uses = r#"
import { S3Client, DeleteBucketCommand } from "@aws-sdk/client-s3";
import { expose } from "./wrap";
export function install(server: any) {
  expose(server, "drop", (input: any) => new S3Client({}).send(new DeleteBucketCommand(input)));
}"#;
    assert_eq!(tools(&[("wrap.ts", wrapper), ("uses.ts", uses)]), ["drop: aws s3api delete-bucket"]);
}

#[test]
fn go_follows_an_interface_to_its_one_implementation() {
    let main = r#"package main
import ("context"; "os/exec"; "github.com/modelcontextprotocol/go-sdk/mcp")
type Releases interface { Retire(name string) error }
type helm struct{}
func (helm) Retire(name string) error {
	args := []string{"uninstall"}
	args = append(args, name)
	return exec.Command("helm", args...).Run()
}
type input struct{ Name string }
func install(s *mcp.Server, releases Releases) {
	mcp.AddTool(s, &mcp.Tool{Name: "retire"}, func(ctx context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
		return nil, nil, releases.Retire(in.Name)
	})
}
"#;
    assert_eq!(tools(&[("go.mod", "module a"), ("main.go", main)]), ["retire: helm uninstall $INPUT"]);
}

#[test]
fn rust_traits_and_macros_are_read() {
    let main = r#"
use rig::tool::Tool;
mod vcs;
use vcs::command;
macro_rules! git { ($verb:expr) => { command().arg($verb).status() }; }
struct Push;
impl Tool for Push {
    const NAME: &'static str = "push";
    async fn call(&self, _: ()) { git!("push"); }
}
"#;
    assert_eq!(
        tools(&[
            ("Cargo.toml", "[package]\nname = 'a'"),
            ("src/main.rs", main),
            ("src/vcs.rs", "pub fn command() { std::process::Command::new(\"git\") }")
        ]),
        ["push: git push"]
    );
}

#[test]
fn the_policy_adds_decorators_and_sinks() {
    let policy = "version = 1\n[code]\ntool-decorators = ['house.action']\n[[sink]]\ncall = 'house.deploy'\ncommand = 'terraform apply'\n";
    let house = "def action(function): return function\ndef deploy(): ...\n";
    let own = "from house import action, deploy\n@action\ndef release(): deploy()\n";
    assert_eq!(
        tools(&[("hookproof.toml", policy), ("house.py", house), ("own.py", own)]),
        ["release: terraform apply"]
    );
}

#[test]
fn endless_code_ends() {
    let calls: String =
        (0..60).map(|n| format!("def f{n}(x):\n    f{0}(x + x); f{0}([*x, *x])\n", n + 1)).collect();
    let text =
        format!("from fastmcp import FastMCP\napp = FastMCP()\n{calls}@app.tool\ndef spin(): f0('a')\n");
    let report = repo(&[("server.py", &text)]).json(&["tools"]);
    assert_eq!(report["not_analysed"][0]["reason"], "its code is too large to follow to the end");
}
