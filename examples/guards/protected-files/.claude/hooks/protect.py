"""Refuses a change to a migration that exists. The handler turns a crash into a refusal."""

import json
import os
import sys


def comparable(path: str) -> str:
    """With links and `..` resolved, forward slashes, and case ignored as macOS ignores it."""
    return os.path.realpath(path).replace("\\", "/").lower()


event = json.load(sys.stdin)
call = event["tool_input"]
path = os.path.join(event["cwd"], call.get("file_path") or call["notebook_path"])
folder = os.path.join(os.environ["CLAUDE_PROJECT_DIR"], "migrations")

if comparable(path).startswith(comparable(folder) + "/") and os.path.exists(os.path.realpath(path)):
    print("Blocked: a migration may have run already. Add a new one instead.", file=sys.stderr)
    sys.exit(2)
