"""The less common methods of built-in types. Each takes its receiver first."""


def str_partition(text: str, mark: str) -> tuple:
    parts = text.split(mark, 1)
    return (parts[0], mark, parts[1]) if len(parts) == 2 else (text, "", "")


def str_rpartition(text: str, mark: str) -> tuple:
    parts = text.rsplit(mark, 1)
    return (parts[0], mark, parts[1]) if len(parts) == 2 else ("", "", text)


def _found(position: int) -> int:
    if position < 0:
        raise ValueError("not found")
    return position


def str_index(text: str, *args: Any) -> int: return _found(text.find(*args))
def str_rindex(text: str, *args: Any) -> int: return _found(text.rfind(*args))
def str_count(text: str, part: str, start: int, end: Any = None) -> int: return text[start:end].count(part)
def str_removeprefix(text: str, start: str) -> str: return text[len(start):] if text.startswith(start) else text
def str_removesuffix(text: str, end: str) -> str: return text[:len(text) - len(end)] if text.endswith(end) else text
def str_capitalize(text: str) -> str: return text[:1].upper() + text[1:].lower()
def str_title(text: str) -> str: return __import__("re").sub("[A-Za-z]+", lambda word: word[0].capitalize(), text)
def str_ljust(text: str, width: int, fill: str = " ") -> str: return text + fill * (width - len(text))
def str_rjust(text: str, width: int, fill: str = " ") -> str: return fill * (width - len(text)) + text
def str_center(text: str, width: int, fill: str = " ") -> str: return format(text, f"{fill}^{width}")
def str_zfill(text: str, width: int) -> str: return text.rjust(width, "0")
def str_expandtabs(text: str, tabsize: int = 8) -> str: return host.unmodelled("`str.expandtabs`") if "\t" in text else text
def str_swapcase(text: str) -> str: return "".join(letter.lower() if letter.isupper() else letter.upper() for letter in text)
def str_istitle(text: str) -> bool: return text == text.title() != text.lower()


def str_format_map(text: str, values: dict) -> str:
    return text.format(**{name: values[name] for name in __import__("re").findall(r"\{([A-Za-z_]\w*)", text.replace("{{", ""))})


def str_maketrans(old: Any, new: str = "", dropped: str = "") -> dict:
    pairs = old.items() if isinstance(old, dict) else [*zip(old, map(ord, new)), *((letter, None) for letter in dropped)]
    return {ord(key) if isinstance(key, str) else key: value for key, value in pairs}


def str_translate(text: str, table: dict) -> str:
    codes = [table.get(ord(letter), letter) for letter in text]
    return "".join(chr(code) if isinstance(code, int) else code or "" for code in codes)


def list_index(items: list, wanted: Any, start: int = 0) -> int:
    return _found(next((at for at, item in enumerate(items) if at >= start and item == wanted), -1))


def list_count(items: list, wanted: Any) -> int: return len([item for item in items if item == wanted])
def list_remove(items: list, wanted: Any) -> None: items.pop(items.index(wanted))
def list_copy(items: list) -> list: return list(items)
def list_clear(items: list) -> None:
    items[:] = []
def list_reverse(items: list) -> None:
    items[:] = items[::-1]
def tuple_index(items: tuple, wanted: Any) -> int: return list_index(items, wanted)
def tuple_count(items: tuple, wanted: Any) -> int: return list_count(items, wanted)
def tuple__asdict(items: tuple) -> dict: return vars(items)


def list___setslice__(items: list, start: Any, end: Any, new: Any) -> None:
    host.splice(items, start, len(items[start:end]), new)


def dict_fromkeys(keys: Any, value: Any = None) -> dict: return {key: value for key in keys}


def dict_popitem(table: dict) -> tuple:
    key = list(table)[-1]
    return key, table.pop(key)


def set_intersection_update(items: set, other: Any) -> None: set_difference_update(items, items - set(other))


def dict_setdefault(table: dict, key: Any, default: Any = None) -> Any:
    if key not in table:
        table[key] = default
    return table[key]


def set_copy(items: set) -> set: return set(items)
def set_union(items: set, *others: Any) -> set: return {item for part in (items, *others) for item in part}
def set_intersection(items: set, *others: Any) -> set:
    kept = [set(other) for other in others]
    return {item for item in kept[0] if item in items and all(item in other for other in kept[1:])}


def set_difference(items: set, *others: Any) -> set:
    dropped = set_union(set(), *others)
    return {item for item in items if item not in dropped}
def set_symmetric_difference(items: set, other: Any) -> set: return (items - set(other)) | (set(other) - items)
def set_issubset(items: set, other: Any) -> bool: return all(item in other for item in items)
def set_issuperset(items: set, other: Any) -> bool: return all(item in items for item in other)
def set_isdisjoint(items: set, other: Any) -> bool: return not any(item in items for item in other)


def set_remove(items: set, item: Any) -> None:
    if item not in items:
        raise KeyError(item)
    items.discard(item)


def set_difference_update(items: set, other: Any) -> None:
    for item in other:
        items.discard(item)


def set_pop(items: set) -> Any:
    item = next(iter(items))
    items.discard(item)
    return item


def generator_send(frame: Any, value: Any, failed: bool = False) -> Any:
    step = host.resume(frame, value, failed)
    if step.done:
        raise StopIteration(step.value)
    return step.value


def generator___next__(frame: Any) -> Any: return generator_send(frame, None)
def generator_throw(frame: Any, error: Any) -> Any: return generator_send(frame, error() if callable(error) else error, True)
def coroutine_close(frame: Any) -> None: pass


def generator_close(frame: Any) -> None:
    try:
        host.resume(frame, GeneratorExit(), True)
    except GeneratorExit:
        pass
