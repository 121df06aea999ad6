"""The less common built-in functions."""


def _extreme(name: str, args: tuple, key: Any, default: Any) -> Any:
    items = args[0] if len(args) == 1 else args
    if host.is_open(items) or (len(args) > 1 and key is None and any(host.is_open(item) for item in items)):
        return host.derive(f"the {name}", *args)
    ranked = sorted(items, key=key, reverse=name == "largest")
    if ranked:
        return ranked[0]
    if default is _extreme:
        raise ValueError("arg is an empty sequence")
    return default


def max(*args: Any, key: Any = None, default: Any = _extreme) -> Any: return _extreme("largest", args, key, default)
def min(*args: Any, key: Any = None, default: Any = _extreme) -> Any: return _extreme("smallest", args, key, default)
def abs(number: float) -> float: return host.derive("the size", number) if host.is_open(number) else max(number, -number)
def divmod(left: int, right: int) -> tuple: return left // right, left % right
def pow(base: float, exponent: float) -> float: return base ** exponent
def hex(number: int) -> str: return f"-0x{-number:x}" if number < 0 else f"0x{number:x}"


def map(change: Any, *columns: Any) -> Any:
    for row in zip(*columns):
        yield change(*row)


def filter(test: Any, items: Any) -> Any:
    for item in items:
        if item if test is None else test(item):
            yield item


def until(fetch: Any, last: Any) -> Any:
    """`iter` with two arguments."""
    while (item := fetch()) != last:
        yield item


def revive(value: Any, from_pairs: Any, from_dict: Any) -> Any:
    """The hooks of `json.loads`."""
    if host.is_open(value):
        return host.unmodelled("what a hook makes of JSON")
    if isinstance(value, list):
        return [revive(item, from_pairs, from_dict) for item in value]
    if not isinstance(value, dict):
        return value
    pairs = [(key, revive(item, from_pairs, from_dict)) for key, item in value.items()]
    return from_dict(dict(pairs)) if from_pairs is None else from_pairs(pairs)
def reversed(items: Any) -> Any: return items if host.is_open(items) else iter(list(items)[::-1])


def sum(items: Any, start: Any = 0) -> Any:
    seen = list(items)
    if host.is_open(seen) or host.is_open(len(seen)):
        return host.derive("the sum", len(seen))
    for item in seen:
        start = start + item
    return start


def input(prompt: str = "") -> str:
    print(prompt, end="")
    line = host.stdin(True)
    if not line:
        raise EOFError("EOF when reading a line")
    return line.removesuffix("\n")
