"""`bytes`, round the text that holds them."""


def _inner(value: Any) -> Any:
    if host.is_open(value):
        return value
    if isinstance(value, str):
        raise TypeError("a bytes-like object is required, not 'str'")
    if isinstance(value, (list, tuple)):
        return type(value)(_inner(item) for item in value)
    return value._raw if isinstance(value, bytes) else value


def _outer(value: Any) -> Any:
    if host.is_text(value):
        return host.bytes(value)
    return type(value)(_outer(item) for item in value) if not host.is_open(value) and isinstance(value, (list, tuple)) else value


class bytes:
    def __init__(self, source: Any = None, encoding: Any = None, errors: str = "strict") -> None:
        if source is not None and not encoding and not isinstance(source, bytes):
            host.give_up("it makes bytes of numbers")
        self._raw = "" if source is None else host.encode(source, encoding, errors) if encoding else source._raw

    @staticmethod
    def fromhex(text: str) -> Any:
        data = host.unspell(text, "hex")
        if data is None:
            raise ValueError("non-hexadecimal number found in fromhex() arg")
        return host.bytes(data)

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str: return host.decode(self._raw, encoding, errors)
    def hex(self) -> str: return host.spell(self._raw, "hex")
    def __bool__(self) -> bool: return bool(self._raw)
    def __len__(self) -> int: return len(host.decode(self._raw, "latin-1"))
    def __hash__(self) -> tuple: return "bytes", self._raw
    def __repr__(self) -> str: return f"b{self._raw!r}"
    def __eq__(self, other: Any) -> bool: return isinstance(other, bytes) and self._raw == other._raw
    def __contains__(self, part: Any) -> bool: return (chr(part) if isinstance(part, int) else _inner(part)) in self._raw
    def __add__(self, other: Any) -> Any: return host.bytes(self._raw + _inner(other))
    def __iter__(self) -> list: return [ord(letter) for letter in host.decode(self._raw, "latin-1")]
    def __getitem__(self, at: int) -> int: return ord(host.decode(self._raw, "latin-1")[at])
    def __getslice__(self, start: Any, end: Any, step: Any) -> Any: return host.decode(self._raw, "latin-1")[start:end:step].encode("latin-1")

    def __getattr__(self, name: str) -> Any:
        if name in ("encode", "format", "casefold"):
            raise AttributeError(f"'bytes' object has no attribute '{name}'")
        method = getattr(self._raw, name)
        return lambda *args: _outer(method(*[_inner(arg) for arg in args]))
