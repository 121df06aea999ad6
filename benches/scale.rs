//! Time and peak memory on a generated repository, and with ten times as much of each thing in it.
//!
//! A ratio of 10 is linear. Since the rest of the repository stays the same, it should be well below that.

mod measure;

use std::fs;
use std::path::Path;
use std::time::Duration;

use measure::{Outcome, hookproof, measure, megabytes};
use serde_json::{Value, json};

/// Of which the quickest counts.
const RUNS: usize = 5;
const COMMANDS: [&str; 5] =
    ["terraform apply", "git push", "kubectl delete", "helm uninstall", "npm publish"];

#[derive(Clone, Copy)]
struct Size {
    hooks: usize,
    /// Files that the hooks source or import.
    scripts: usize,
    /// Entries in one guard's list.
    patterns: usize,
    /// Projects nested in the repository, each with a guard of its own.
    projects: usize,
    wrappers: usize,
    sources: usize,
    repositories: usize,
}

const USUAL: Size =
    Size { hooks: 10, scripts: 10, patterns: 100, projects: 4, wrappers: 40, sources: 500, repositories: 1 };
const FLEET: Size = Size { repositories: 5, ..USUAL };
const TENFOLD: Size = Size { hooks: 100, scripts: 100, wrappers: 400, sources: 5000, ..USUAL };

fn write(path: &Path, text: impl AsRef<[u8]>) -> Outcome<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, text)?)
}

/// Guards in shell and Python by turns, each with a pattern of its own, and the scripts dealt out among them.
fn write_hooks(root: &Path, size: Size) -> Outcome<()> {
    let mut groups: Vec<Value> = Vec::new();
    for (n, command) in (0..size.hooks).zip(COMMANDS.iter().cycle()) {
        let (program, extension) = if n % 2 == 0 { ("bash", "sh") } else { ("python3", "py") };
        let mut text = String::new();
        for script in (n..size.scripts).step_by(size.hooks) {
            let (library, load) = match extension {
                "sh" => (
                    format!("say() {{ echo \"$1 ({script})\" >&2; }}\n"),
                    format!(". \"${{0%/*}}/lib{script}.sh\"\n"),
                ),
                _ => (
                    format!("def say(text: str) -> str:\n    return text + ' ({script})'\n"),
                    format!("import lib{script}\n"),
                ),
            };
            write(&root.join(format!(".claude/hooks/lib{script}.{extension}")), library)?;
            text += &load;
        }
        text += &match extension {
            "sh" => format!(
                "if jq -r .tool_input.command | grep -qE '{command}|wipe{n} '; then\n  echo Blocked >&2\n  exit 2\nfi\n"
            ),
            _ => format!(
                "import json, re, sys\nif re.search('{command}|wipe{n} ', json.load(sys.stdin)['tool_input']['command']):\n    print('Blocked', file=sys.stderr)\n    sys.exit(2)\n"
            ),
        };
        let path = format!(".claude/hooks/guard{n}.{extension}");
        write(&root.join(&path), text)?;
        let command = format!("{program} \"$CLAUDE_PROJECT_DIR\"/{path}");
        groups.push(json!({"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}));
    }
    write(&root.join(".claude/settings.json"), format!("{:#}", json!({"hooks": {"PreToolUse": groups}})))
}

/// Nested projects. The first guard reads a long rule file, and the others a short one.
fn write_projects(root: &Path, size: Size) -> Outcome<()> {
    const GUARD: &str = "c=$(jq -r .tool_input.command) || exit 2\n\
        grep -qEf \"${0%/*}/deny.txt\" <<< \"$c\" && { echo Blocked >&2; exit 2; }\nexit 0\n";
    for n in 0..size.projects {
        let folder = root.join(format!("services/service{n}/.claude"));
        let entries = (0..if n == 0 { size.patterns } else { 5 })
            .map(|entry| format!("opsctl{n} +purge-{entry}( |$)\n"));
        write(&folder.join("hooks/deny.txt"), entries.collect::<String>())?;
        write(&folder.join("hooks/guard.sh"), GUARD)?;
        let hook =
            json!({"type": "command", "command": "bash \"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh"});
        write(
            &folder.join("settings.json"),
            json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}}).to_string(),
        )?;
    }
    Ok(())
}

/// A TypeScript MCP server whose functions close over one another, as a leak of scopes would need.
fn write_server(root: &Path, _: Size) -> Outcome<()> {
    let mut text = String::from(
        "import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';\nimport { execSync } from 'node:child_process';\n\
         const server = new McpServer({ name: 'ops', version: '1' });\n",
    );
    for n in 0..40 {
        text += &format!(
            "function runner{n}(verb: string) {{ const line = (name: string) => `kubectl ${{verb}} ${{name}}`; \
             return (name: string) => execSync(line(name)); }}\n\
             server.tool('get_{n}', {{}}, async ({{ name }}) => runner{n}('get')(name));\n"
        );
    }
    write(&root.join("tools/ops/server.ts"), text)
}

/// Make targets, of which one in four runs a script that runs a guarded command.
fn write_wrappers(root: &Path, size: Size) -> Outcome<()> {
    let mut makefile = String::new();
    for (n, command) in (0..size.wrappers).step_by(4).zip(COMMANDS.iter().cycle()) {
        write(&root.join(format!("scripts/ship{n}.sh")), format!("#!/bin/sh\nset -e\n{command} part{n}\n"))?;
        makefile += &format!("build{n}:\n\tcc -o part{n} part{n}.c\ntest{n}: build{n}\n\t./part{n} --test\n");
        makefile += &format!("ship{n}: test{n}\n\tsh scripts/ship{n}.sh\nclean{n}:\n\trm part{n}\n");
    }
    write(&root.join("Makefile"), makefile)
}

/// Python modules, of which one in fifty declares a tool that runs a guarded command.
fn write_sources(root: &Path, size: Size) -> Outcome<()> {
    let function = |n| format!("def scale{n}(values: list[int]) -> int:\n    return sum(values) * {n}\n\n");
    let filler: String = (0..50).map(function).collect();
    for n in 0..size.sources {
        let tool = format!(
            "import os\nfrom fastmcp import FastMCP\napp = FastMCP('ops{n}')\n@app.tool\ndef ship{n}() -> None:\n    os.system('terraform apply')\n"
        );
        write(
            &root.join(format!("src/part{}/module{n}.py", n / 25)),
            if n % 50 == 0 { &tool } else { &filler },
        )?;
    }
    Ok(())
}

/// Of `check` on one repository, or of `audit` on several.
fn cost(size: Size) -> Outcome<(Duration, Option<u64>)> {
    let scratch = tempfile::tempdir()?;
    let mut command = hookproof(scratch.path());
    command.args([if size.repositories == 1 { "check" } else { "audit" }, "--isolated"]);
    for root in (0..size.repositories).map(|n| scratch.path().join(format!("repository{n}"))) {
        [write_hooks, write_projects, write_server, write_wrappers, write_sources]
            .iter()
            .try_for_each(|write| write(&root, size))?;
        command.arg(root);
    }
    let runs = (0..RUNS).map(|_| measure(&mut command)).collect::<Outcome<Vec<_>>>()?;
    Ok(runs.into_iter().min().unwrap_or_default())
}

fn main() -> Outcome<()> {
    let (usual, fleet) = (cost(USUAL)?, cost(FLEET)?);
    let rows = [
        ("hooks", usual, Size { hooks: TENFOLD.hooks, ..USUAL }),
        ("scripts", usual, Size { scripts: TENFOLD.scripts, ..USUAL }),
        ("wrappers", usual, Size { wrappers: TENFOLD.wrappers, ..USUAL }),
        ("source files", usual, Size { sources: TENFOLD.sources, ..USUAL }),
        ("those four", usual, TENFOLD),
        ("list entries", usual, Size { patterns: 10 * USUAL.patterns, ..USUAL }),
        ("projects", usual, Size { projects: 10 * USUAL.projects, ..USUAL }),
        ("repositories", fleet, Size { repositories: 10 * FLEET.repositories, ..FLEET }),
    ];
    println!(
        "{:14}{:>10}{:>10}{:>7}{:>10}{:>10}{:>7}",
        "ten times the", "time", "then", "ratio", "memory", "then", "ratio"
    );
    for (name, (time, peak), size) in rows {
        let (more_time, more_peak) = cost(size)?;
        let slower = more_time.div_duration_f64(time);
        let larger = more_peak.zip(peak).map_or(f64::NAN, |(more, peak)| more as f64 / peak as f64);
        let (time, more_time, peak, more_peak) =
            (time.as_millis(), more_time.as_millis(), megabytes(peak), megabytes(more_peak));
        println!("{name:14}{time:>7} ms{more_time:>7} ms{slower:>7.1}{peak:>10}{more_peak:>10}{larger:>7.1}");
    }
    Ok(())
}
