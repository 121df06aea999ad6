"""Refuses a change to a migration that exists. The handler turns a crash into a refusal."""

import json
import os
import sys
from pathlib import Path

event = json.load(sys.stdin)
call = event["tool_input"]
# Links and `..` are resolved, and case is ignored as macOS ignores it.
path = os.path.realpath(os.path.join(event["cwd"], call.get("file_path") or call["notebook_path"]))
folder = os.path.realpath(os.path.join(os.environ["CLAUDE_PROJECT_DIR"], "migrations"))

if Path(folder.lower()) in Path(path.lower()).parents and os.path.exists(path):
    print("Blocked: a migration may have run already. Add a new one instead.", file=sys.stderr)
    sys.exit(2)
