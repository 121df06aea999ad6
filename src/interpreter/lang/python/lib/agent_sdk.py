"""What the Agent SDK's callbacks return."""

HookJSONOutput: type = dict
SyncHookJSONOutput: type = dict
PreToolUseHookSpecificOutput: type = dict


class PermissionResultAllow:
    def __init__(self, updated_input: Any = None, **options: Any) -> None: self.behavior, self.updated_input = "allow", updated_input


class PermissionResultDeny:
    def __init__(self, message: str = "", **options: Any) -> None: self.behavior, self.message = "deny", message


def wire_form(result: Any) -> Any:
    """The JSON that the SDK sends to the host."""
    if host.is_open(result):
        return result
    renamed = {"continue_": "continue", "async_": "async", "updated_input": "updatedInput"}
    fields = result if isinstance(result, dict) else vars(result)
    return {renamed.get(name, name): value for name, value in fields.items() if value is not None}
