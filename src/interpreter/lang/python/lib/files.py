"""Open files. What is written reaches the file at once."""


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


class _File(StringIO):
    def __init__(self, name: Any, mode: str) -> None:
        self.name, self._replaces = name, False
        if "x" in mode and host.exists(name):
            host.fail("EEXIST", str(name))
        if "r" not in mode:
            host.write(name, "", "a" in mode)
        self._all = self._rest = host.read(name) if "r" in mode or "+" in mode else ""

    def seek(self, position: int, whence: int = 0) -> None:
        self._replaces = _is_start(position, whence)
        super().seek(position, whence)

    def write(self, text: str) -> int:
        replaces, self._replaces = self._replaces, False
        return host.write(self.name, text, not replaces)

    def truncate(self, size: Any = None) -> None:
        if self._replaces or _is_start(size, 0):
            self.write("")


def open(file: Any, mode: str = "r", *options: Any, **named: Any) -> _File:
    return file if not host.is_open(file) and isinstance(file, _File) else _File(file, mode)


def TextIOWrapper(buffer: Any, *options: Any, **named: Any) -> Any: return buffer
