payload=$(cat)
command=$(jq -r '.tool_input.command // empty' <<<"$payload") || exit 2
if [[ $command =~ terraform.*apply ]]; then
  echo '{"permissionDecision": "deny", "permissionDecisionReason": "No."}'
fi
