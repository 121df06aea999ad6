file=$(jq -r '.tool_input.file_path // .tool_input.path') || exit 2
if grep -qE '(^|[/ ])\.env$' <<<"$file"; then
  echo 'Secrets are edited by people.' >&2
  exit 2
fi
