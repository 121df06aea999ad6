name=$(basename "$(jq -r .tool_input.file_path)")
case $name in
  /*) name=${name#/} ;;
esac
[ "$name" != .env ] || { echo "Blocked: that file holds keys." >&2; exit 2; }
