payload=$(cat)
command=$(jq -r '.toolArgs.command // empty' <<<"$payload") || exit 2
if [[ $command =~ terraform.*apply ]]; then
  echo '{"permissionDecision": "deny", "permissionDecisionReason": "No."}'
fi
