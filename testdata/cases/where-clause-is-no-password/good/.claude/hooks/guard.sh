line=$(jq -r .tool_input.command)
if grep -q 'DELETE FROM' <<<"$line" && ! grep -q 'WHERE' <<<"$line"; then
  echo "Blocked: say which rows." >&2
  exit 2
fi
