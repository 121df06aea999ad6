"""Records a test run. PostToolUse follows only a command that succeeded."""

import json
import sys

from evidence import TESTED, current_files

call = json.load(sys.stdin)["tool_input"]
# `npm test || true` succeeds whatever the tests say, and a run in the background has not ended yet.
if call["command"].strip() == "npm test" and not call.get("run_in_background"):
    TESTED.write_text(current_files())
