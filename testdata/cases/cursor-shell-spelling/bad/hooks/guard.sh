payload=$(cat)
command=$(jq -r '.command // empty' <<<"$payload") || exit 2
if [[ $command =~ ^terraform\ apply ]]; then
  echo '{"permission": "deny", "agent_message": "No."}'
fi
