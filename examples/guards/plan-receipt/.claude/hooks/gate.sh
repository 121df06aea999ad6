#!/usr/bin/env bash
# Lets Terraform apply only a saved plan that has a receipt, here or at the plan service. Any failure refuses.

refuse() {
  echo "Blocked: $1" >&2
  exit 2
}

event=$(cat)
command=$(jq -r '.tool_input.command' <<<"$event") || refuse "the call cannot be read without jq."
prefixes='(([A-Za-z_]+=[^ ]*|sudo|env|time|timeout +[^ ]+) +)*'
start=$'(^|[;&|(\n]) *'
changes="$start$prefixes([^ ]*/)?(terraform|tofu|terragrunt)( +-[^ ]+)* +(apply|destroy)([^-a-z.]|$)"
[[ $command =~ $changes ]] || exit 0

# One form only, so that nothing can swap the plan or the folder after this check.
[ "$command" = "terraform apply tfplan" ] || refuse "only a saved plan is applied, as terraform apply tfplan."
folder=$(jq -r '.cwd' <<<"$event")
plan=$(shasum -a 256 <"$folder/tfplan") || refuse 'there is no plan. Run `terraform plan -out=tfplan` first.'
plan=${plan%% *}

receipt="$CLAUDE_PROJECT_DIR/.claude/state/plan"
[ -f "$receipt" ] && [ "$(cat "$receipt")" = "$plan" ] && exit 0

# The plan was made elsewhere. The time limit is well within the hook's own, which would let the call through.
answer=$(curl --silent --fail --max-time 5 "$PLAN_SERVICE/plans/$plan") || refuse "the plan service does not answer."
[ "$answer" = approved ] || refuse 'this plan has no receipt. Run `terraform plan -out=tfplan` first.'
