//! Launches that lose a guard, and callbacks that are never asked.

use serde_json::json;

use super::{guard, repo, reported};

fn unhooked(files: &[(&str, &str)]) -> Vec<String> {
    let repo = repo(files);
    guard(&repo, "git push", &[]);
    reported(&repo, "unhooked-launch")
}

fn python(options: &str) -> String {
    format!(
        "from claude_agent_sdk import ClaudeAgentOptions, query\ndef go(**more):\n    return query(prompt='x', options=ClaudeAgentOptions({options}))\n"
    )
}

#[test]
fn omitted_sources_follow_the_locked_version() {
    let code = python("allowed_tools=['Bash']");
    for (pin, expected) in [("==0.1.40", vec!["error a.py:3"]), ("==0.1.60", vec![]), (">=0.1.0", vec![])] {
        assert_eq!(
            unhooked(&[("a.py", &code), ("requirements.txt", &format!("claude-agent-sdk{pin}"))]),
            expected,
            "{pin}"
        );
    }
}

#[test]
fn only_definite_options_make_a_finding() {
    for (options, expected) in [
        ("setting_sources=[], permission_mode='bypassPermissions'", vec!["error a.py:3"]),
        ("extra_args={'bare': None}, allowed_tools=['Bash']", vec!["error a.py:3"]),
        ("setting_sources=['user']", vec!["note a.py:3"]),
        ("setting_sources=[], disallowed_tools=['Bash']", vec![]),
        ("setting_sources=[], tools=['Read']", vec![]),
        ("setting_sources=[], settings='.claude/settings.json'", vec![]),
        ("setting_sources=[], allowed_tools=['Bash'], **more", vec![]),
    ] {
        assert_eq!(unhooked(&[("a.py", &python(options))]), expected, "{options}");
    }
}

#[test]
fn the_program_is_found_wherever_it_is_started() {
    let workflow = "jobs:\n  fix:\n    env:\n      CLAUDE_CODE_SIMPLE: 1\n    steps:\n      - run: npx @anthropic-ai/claude-code -p ${{ inputs.task }} --allowedTools Bash\n";
    let action = "jobs:\n  fix:\n    steps:\n      - uses: anthropics/claude-code-action@v1\n        with:\n          claude_args: --setting-sources user --allowedTools Bash\n";
    for (path, text, line) in [
        (".github/workflows/fix.yml", workflow, 6),
        (".github/workflows/act.yml", action, 6),
        ("Makefile", "FLAGS := --safe-mode\nfix:\n\t@claude $(FLAGS) --dangerously-skip-permissions\n", 3),
        ("package.json", r#"{"scripts": {"fix": "claude --bare --allowedTools Bash"}}"#, 1),
        ("fix.sh", "args=(--bare)\nargs+=(--allowedTools 'Bash(git *)')\nclaude \"${args[@]}\"\n", 3),
        (
            "fix.py",
            "import subprocess\ndef fix():\n    subprocess.run(['claude', '--bare', '--allowedTools', 'Bash'])\n",
            3,
        ),
        (
            "main.go",
            "package main\nimport \"os/exec\"\nfunc main() { exec.Command(\"claude\", \"--bare\", \"--allowedTools\", \"Bash\").Run() }\n",
            3,
        ),
        (
            "main.rs",
            "fn main() {\n    std::process::Command::new(\"claude\").args([\"--bare\", \"--allowedTools\", \"Bash\"]).status();\n}\n",
            2,
        ),
    ] {
        assert_eq!(unhooked(&[(path, text)]), [format!("error {path}:{line}")]);
    }
    assert_eq!(
        unhooked(&[("a.sh", "echo claude --bare\ngit clone --bare a\nclaude --setting-sources project\n")]),
        [""; 0]
    );
}

#[test]
fn an_allow_rule_or_a_mode_shadows_the_callback() {
    let callback = "from claude_agent_sdk import PermissionResultAllow, PermissionResultDeny\nasync def check(tool, data, context):\n    if tool == 'Write' and data['file_path'].endswith('.lock'):\n        return PermissionResultDeny(message='No.')\n    return PermissionResultAllow()\n";
    for (options, allow, count) in [
        ("permission_mode='acceptEdits'", "Read", 1),
        ("", "Write", 1),
        ("setting_sources=[]", "Write", 0),
        ("", "Bash", 0),
    ] {
        let code = format!("from checks import check\n{}", python(&format!("can_use_tool=check, {options}")));
        let repo = repo(&[("a.py", &code), ("checks.py", callback)]);
        repo.settings(json!({"permissions": {"allow": [allow]}}));
        assert_eq!(repo.findings("shadowed-callback").len(), count, "{options} {allow}");
    }
}

#[test]
fn callbacks_are_copies_only_when_they_are_one_function() {
    let twice = |[first, second]: [&str; 2]| {
        let code = format!(
            "import {{ query }} from '@anthropic-ai/claude-agent-sdk';\n\
             const sync = (to) => async () => ({{}});\nasync function count() {{ return {{}}; }}\n\
             query({{ prompt: 'x', options: {{ hooks: {{ PostToolUse: [\n\
             {{ matcher: 'Bash', hooks: [{first}] }},\n{{ hooks: [{second}] }}] }} }} }});\n"
        );
        repo(&[("a.ts", &code)]).findings("duplicate-hook").len()
    };
    assert_eq!(
        [["count", "count"], ["sync('a')", "sync('b')"], ["sync('a')", "count"]].map(twice),
        [1, 0, 0]
    );
}

#[test]
fn a_launch_in_a_folder_outside_the_repository_lends_its_mode_to_no_project_hook() {
    let named = |cwd: &str| {
        let options = format!(
            "cwd='{cwd}', permission_mode='bypassPermissions', setting_sources=['project'], hooks={{}}"
        );
        let repo = repo(&[("a.py", &python(&options))]);
        guard(&repo, "git push", &[]);
        repo.run(&["check", ".", "--min-severity", "note"]).stdout.contains("bypassPermissions")
    };
    assert_eq!([".", "/workspace/group"].map(named), [true, false]);
}
