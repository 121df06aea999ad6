[ "$(jq -r .stop_hook_active)" = true ] && exit 0
if [ ! -f .tests-passed ]; then
  echo '{"decision": "block", "reason": "Run the tests."}'
fi
