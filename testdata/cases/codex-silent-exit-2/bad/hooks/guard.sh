payload=$(cat)
command=$(jq -r '.tool_input.command // empty' <<<"$payload") || exit 2
if [[ $command =~ terraform.*apply ]]; then
  exit 2
fi
