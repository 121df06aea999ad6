payload=$(cat)
command=$(jq -r '.tool_input.command // empty' <<<"$payload") || exit 2
if [[ $command =~ terraform.*apply ]]; then
  echo 'Only the pipeline applies.' >&2
  exit 2
fi
