jq -r .tool_input.command | grep -q 'git config' || exit 0
echo 'Blocked. Use `npm run repair` for that.' >&2
exit 2
