file=$(jq -r .tool_input.file_path)
case ${file#*/shop/} in
  deploy/keys.yml) echo "Blocked: the keys are edited by hand." >&2; exit 2 ;;
esac
