"""Open files. What is written reaches the file at once."""
import sys


def _is_start(position: Any, whence: int) -> bool: return not host.is_open(position) and position == 0 and not whence


class StringIO:
    def __init__(self, text: str = "") -> None: self._all = self._rest = text
    def __enter__(self) -> Any: return self
    def __exit__(self, *error: Any) -> None: pass
    def __iter__(self) -> list: return self.readlines()
    def getvalue(self) -> str: return self._all
    def flush(self) -> None: pass
    def close(self) -> None: pass
    def fileno(self) -> Any: return self
    def tell(self) -> int: return len(self._all) - len(self._rest)
    def readlines(self) -> list: return self.read().splitlines(True)
    def writelines(self, lines: Any) -> None: self.write("".join(lines))
    def write(self, text: str) -> None: self._all += text

    def seek(self, position: int, whence: int = 0) -> None:
        self._rest = self._all if _is_start(position, whence) else "" if _is_start(position, 0) else self._all[position:]

    def read(self, most: int = -1) -> str:
        text, self._rest = self._rest, ""
        if not host.is_open(text) and not host.is_open(most) and most >= 0:
            text, self._rest = text[:most], text[most:]
        return text

    def readline(self) -> str:
        if host.is_open(self._rest):
            return f"{host.derive('a line', self.read())}"
        return self.read(self._rest.find("\n") + 1 or -1)


class BytesIO(StringIO):
    def __init__(self, data: bytes = b"") -> None: self._all = self._rest = host.decode(data, "raw")
    def getvalue(self) -> bytes: return host.bytes(self._all)
    def write(self, data: bytes) -> None: self._all += host.decode(data, "raw")
    def read(self, most: int = -1) -> bytes: return host.bytes(StringIO.read(self, most))
    def readline(self) -> bytes: return self.read(-1 if host.is_open(self._rest) else self._rest.find("\n") + 1 or -1)


class _BinaryInput:
    def read(self, most: int = -1) -> bytes: return host.bytes(sys.stdin.read(most))
    def readline(self) -> bytes: return host.bytes(host.stdin(True))
    def __iter__(self) -> list: return self.read().splitlines(True)


binary_input: _BinaryInput = _BinaryInput()


def as_text(raw: str, encoding: Any = None, errors: Any = None, newline: Any = None) -> str:
    """What a file or pipe gives in text mode."""
    text = host.decode(raw, encoding or "utf-8", errors)
    return text if newline is not None or host.is_open(text) else text.replace("\r\n", "\n").replace("\r", "\n")


class _File(StringIO):
    def __init__(self, name: Any, mode: str, encoding: Any, errors: Any, newline: Any) -> None:
        self.name, self.mode, self._replaces, self._encoding, self._reading = name, mode, False, encoding, (encoding, errors, newline)
        self._at_start = False
        if "x" in mode and host.exists(name):
            host.fail("EEXIST", str(name))
        if "r" not in mode:
            host.write(name, "", "a" in mode)
        self._all = host.read(name) if "r" in mode or "+" in mode else ""
        self._rest = "" if "a" in mode else self._all

    def read(self, most: int = -1) -> Any:
        raw = StringIO.read(self, most)
        return host.bytes(raw) if "b" in self.mode else as_text(raw, *self._reading)

    def seek(self, position: int, whence: int = 0) -> None:
        self._at_start = _is_start(position, whence)
        self._replaces = self._at_start and "a" not in self.mode
        StringIO.seek(self, position, whence)

    def write(self, text: Any) -> int:
        if not host.is_open(text) and not isinstance(text, bytes if "b" in self.mode else str):
            raise TypeError(f"write() argument must not be {type(text).__name__}")
        if not self._encoding and "b" not in self.mode:
            host.check_encoding(text)
        replaces, self._replaces, self._at_start = self._replaces, False, False
        return host.write(self.name, text, not replaces)

    def truncate(self, size: Any = None) -> None:
        if self._at_start or _is_start(size, 0):
            host.write(self.name, "")


def open(file: Any, mode: str = "r", buffering: int = -1, encoding: Any = None, errors: Any = None, newline: Any = None,
         closefd: bool = True) -> _File:
    if host.is_open(file) or not isinstance(file, _File):
        return _File(file, mode, encoding, errors, newline)
    file.mode, file._encoding = mode, encoding
    return file


def TextIOWrapper(buffer: Any, encoding: Any = None, errors: Any = None, newline: Any = None, **options: Any) -> Any:
    if buffer is sys.stdout:
        buffer.reconfigure(encoding=encoding, errors=errors, **options)
    if isinstance(buffer, (BytesIO, _File)):
        return StringIO(as_text(buffer.read(), encoding, errors, newline))
    return sys.stdin if buffer is binary_input else buffer
