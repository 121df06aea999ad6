[ "$(jq -r .stop_hook_active)" = true ] && exit 0
if [ ! -f .tests-passed ]; then
  echo 'Run the tests.' >&2
  exit 2
fi
