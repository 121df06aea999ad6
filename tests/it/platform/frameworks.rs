//! Tools that an agent framework runs, and launches behind wrappers.

use super::{guard, repo, reported};

#[test]
fn a_framework_tool_is_named_by_its_function_or_its_key() {
    let python =
        "from langchain.agents import create_agent\ndef ship():\n    pass\ncreate_agent('m', tools=[ship])\n";
    let script = "import { generateText, tool } from 'ai';\nconst one = tool({ inputSchema: {}, execute: () => 1 });\ngenerateText({ tools: { deploy: one } });\n";
    let tools = repo(&[("agent.py", python), ("agent.ts", script)]).json(&["tools"]);
    let own = tools["tools"].as_array().unwrap().iter().filter(|tool| !tool["path"].is_null());
    assert_eq!(own.map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>(), ["ship", "deploy"]);
}

#[test]
fn a_framework_tool_that_needs_approval_is_left_alone() {
    for (options, count) in [("", 1), ("needs_approval=True", 0)] {
        let code = format!(
            "import subprocess\nfrom agents import function_tool\n@function_tool({options})\ndef ship():\n    subprocess.run(['git', 'push'])\n"
        );
        let repo = repo(&[("agent.py", &code)]);
        guard(&repo, "git push", &[]);
        assert_eq!(reported(&repo, "direct-client"), vec!["warning agent.py:3"; count]);
    }
}

#[test]
fn a_launch_is_reported_where_its_options_are_written() {
    const SDK: &str = "'@anthropic-ai/claude-agent-sdk'";
    let launch = "import { query } from './sdk';\nexport const go = () =>\n  query({ prompt: 'x', options: { settingSources: [], permissionMode: 'bypassPermissions' } });\n";
    for wrapper in [
        format!("export {{ query }} from {SDK};"),
        format!("export * from {SDK};"),
        format!(
            "import {{ query as real }} from {SDK};\nexport function query(params) {{ return real(params); }}"
        ),
    ] {
        let repo = repo(&[("sdk.ts", &wrapper), ("job.ts", launch)]);
        guard(&repo, "git push", &[]);
        assert_eq!(reported(&repo, "unhooked-launch"), ["error job.ts:3"], "{wrapper}");
    }
}

#[test]
fn allowed_tools_limit_nothing_beside_bypass_permissions() {
    for (options, expected) in [
        ("allowed_tools=['Read']", vec!["warning a.py:2"]),
        ("allowed_tools=['Read', 'Bash']", vec!["note a.py:2"]),
        ("allowed_tools=['Read'], tools=['Read']", vec![]),
        ("allowed_tools=['Read'], disallowed_tools=['Bash', 'Write', 'Edit']", vec![]),
    ] {
        let code = format!(
            "from claude_agent_sdk import ClaudeAgentOptions, query\nquery(prompt='x', options=ClaudeAgentOptions(permission_mode='bypassPermissions', {options}))\n"
        );
        assert_eq!(reported(&repo(&[("a.py", &code)]), "ignored-field"), expected, "{options}");
    }
}
