#!/usr/bin/env bash
# The action's check: annotations, a job summary and, if asked for, SARIF. action.yml sets the inputs.
set -euo pipefail

command=("$INPUT_BINARY" check --isolated "--fail-on=$INPUT_FAIL_ON")
# GitHub gives zeros for the commit before the first push of a branch.
if [ -n "$INPUT_BASE" ] && ! [[ $INPUT_BASE =~ ^0{40,}$ ]]; then
  command+=("--base=$INPUT_BASE")
  if [ "$INPUT_BASE_CONFIG" = true ]; then command+=(--base-config); fi
fi
set -f
for word in $INPUT_ARGS; do command+=("$word"); done

# The summary's file may already hold text, so ours is added to it.
summary=$(mktemp)
trap 'rm -f "$summary"' EXIT
command+=(--format github "--report=markdown=$summary")
if [ -n "$INPUT_SARIF" ]; then command+=("--report=sarif=$INPUT_SARIF"); fi

status=0
"${command[@]}" -- "$INPUT_PATH" || status=$?
cat "$summary" >> "$GITHUB_STEP_SUMMARY"
exit "$status"
