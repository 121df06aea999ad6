#!/usr/bin/env bash
# Writes the receipt for a plan. PostToolUse follows only a command that succeeded.

event=$(cat)
jq -e '.tool_input | .command == "terraform plan -out=tfplan" and (.run_in_background | not)' <<<"$event" >/dev/null || exit 0
plan=$(shasum -a 256 <"$(jq -r '.cwd' <<<"$event")/tfplan") || exit 0
mkdir -p "$CLAUDE_PROJECT_DIR/.claude/state"
echo "${plan%% *}" >"$CLAUDE_PROJECT_DIR/.claude/state/plan"
