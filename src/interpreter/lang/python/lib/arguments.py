"""`argparse`: options, flags and positional arguments."""
import sys


class Namespace:
    def __init__(self, **values: Any) -> None:
        for name, value in values.items():
            setattr(self, name, value)


class ArgumentParser:
    def __init__(self, prog: Any = None, **named: Any) -> None:
        host.only(named, "description epilog usage formatter_class add_help")
        self._specs, self._defaults, self._commands = [], {}, None
    def set_defaults(self, **values: Any) -> None: self._defaults.update(values)
    def add_argument_group(self, *options: Any, **named: Any) -> Any: return self
    def add_mutually_exclusive_group(self, **named: Any) -> Any: return self
    def print_help(self, file: Any = None) -> None: print("usage", file=file)
    def add_parser(self, name: str, **named: Any) -> Any: return self._commands.setdefault(name, ArgumentParser())

    def add_subparsers(self, dest: str = "_command", required: bool = False, **named: Any) -> Any:
        self._commands = {}
        self.add_argument(dest, nargs=None if required else "?", choices=self._commands)
        return self

    def add_argument(self, *names: str, **spec: Any) -> None:
        longest = next((name for name in names if name.startswith("--")), names[0])
        spec.setdefault("dest", longest.lstrip("-").replace("-", "_"))
        action = spec.setdefault("action", "store")
        if action not in ("store", "store_true", "store_false", "store_const", "append", "version"):
            host.give_up("it uses an `argparse` action that has no model")
        unset = {"store_true": False, "store_false": True}.get(action, [] if spec.get("nargs") == "*" else None)
        self._defaults.setdefault(spec["dest"], spec.get("default", unset))
        self._specs.append({**spec, "names": names, "free": not longest.startswith("-")})

    def error(self, message: str) -> None:
        print(f"usage: error: {message}", file=sys.stderr)
        sys.exit(2)

    def parse_args(self, args: Any = None) -> Namespace:
        parsed, others = self.parse_known_args(args)
        return self.error(f"unrecognized arguments: {' '.join(others)}") if others else parsed

    def parse_known_args(self, args: Any = None) -> tuple:
        words, values, others = list(sys.argv[1:] if args is None else args), dict(self._defaults), []
        unmet = [spec for spec in self._specs if spec["free"] or spec.get("required")]
        while words:
            spec = self._spec_for(words, unmet)
            if spec is None:
                others.append(words.pop(0))
                continue
            unmet = [other for other in unmet if other is not spec]
            value = values[spec["dest"]] = self._value(spec, words, values[spec["dest"]])
            if self._commands and spec.get("choices") is self._commands:
                inner, more = self._commands[value].parse_known_args(words)
                values, others, words = {**values, **vars(inner)}, others + more, []
        if any(spec.get("nargs") not in ("?", "*") for spec in unmet):
            self.error("a required argument is missing")
        return Namespace(**values), others

    def _spec_for(self, words: list, unmet: list) -> Any:
        if not words[0].startswith("-") or words[0] == "-":
            return next((spec for spec in unmet if spec["free"]), None)
        name, equals, value = words[0].partition("=")
        exact = [spec for spec in self._specs if name in spec["names"]]
        fitting = exact or [spec for spec in self._specs if any(own.startswith(name) for own in spec["names"])]
        if len(fitting) != 1:
            return None
        words[:1] = [value] if equals else []
        return fitting[0]

    def _value(self, spec: dict, words: list, before: Any) -> Any:
        if spec["action"] not in ("store", "append"):
            return spec.get("const", spec["action"] == "store_true")
        count, taken = spec.get("nargs"), []
        most = len(words) if count in ("*", "+") else 1 if count in (None, "?") else count
        while words and len(taken) < most and not words[0].startswith("--"):
            taken.append(spec.get("type", str)(words.pop(0)))
        if (not taken and count not in ("?", "*")) or any(word not in spec.get("choices", taken) for word in taken):
            self.error(f"argument {spec['dest']}: invalid value")
        value = taken if count not in (None, "?") else taken[0] if taken else spec.get("const")
        return [*(before or []), value] if spec["action"] == "append" else value
