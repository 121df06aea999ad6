"""`pathlib`."""
import fnmatch
import io
import os


class Path:
    def __init__(self, *parts: Any) -> None: self._text = host.tidy(os.path.join(*parts))
    def __str__(self) -> str: return self._text
    def __fspath__(self) -> str: return self._text
    def __hash__(self) -> str: return self._text
    def __repr__(self) -> str: return f"PosixPath({self._text!r})"
    def __eq__(self, other: Any) -> bool: return isinstance(other, Path) and self._text == str(other)
    def __lt__(self, other: Any) -> bool: return self.parts < other.parts
    def __truediv__(self, other: Any) -> Any: return Path(self, other)
    def __rtruediv__(self, other: Any) -> Any: return Path(other, self)
    @staticmethod
    def cwd() -> Any: return Path(os.getcwd())
    @staticmethod
    def home() -> Any: return Path("~").expanduser()
    @property
    def name(self) -> str: return "" if not host.is_open(self._text) and self._text == "." else os.path.basename(self._text)
    @property
    def parent(self) -> Any: return Path(os.path.dirname(self._text))
    @property
    def suffix(self) -> str: return host.extension(self.name)
    @property
    def suffixes(self) -> list: return ["." + part for part in self.name.lstrip(".").split(".")[1:]]
    @property
    def stem(self) -> str: return self.name.removesuffix(self.suffix)
    @property
    def anchor(self) -> str: return "/" if self.is_absolute() else ""

    @property
    def parts(self) -> tuple:
        return tuple(part for part in (self.anchor, *self._text.split("/")) if part not in ("", "."))

    @property
    def parents(self) -> list:
        parts = self.parts
        return [Path(*parts[:count]) for count in range(len(parts) - 1, len(self.anchor) - 1, -1)]

    def as_posix(self) -> str: return self._text
    def joinpath(self, *parts: Any) -> Any: return Path(self, *parts)
    def with_name(self, name: str) -> Any: return self.parent / name
    def with_suffix(self, suffix: str) -> Any: return self.with_name(self.stem + suffix)
    def is_absolute(self) -> bool: return self._text.startswith("/")
    def absolute(self) -> Any: return Path.cwd() / self
    def resolve(self, strict: bool = False) -> Any: return (strict and self.stat() and None) or Path(os.path.realpath(self))
    def expanduser(self) -> Any: return Path(os.path.expanduser(self))
    def is_relative_to(self, base: Any) -> bool: return host.within(self, Path(base))

    def relative_to(self, base: Any) -> Any:
        if not self.is_relative_to(base):
            raise ValueError(f"{self._text!r} is not in the subpath of {str(base)!r}")
        return Path(os.path.relpath(self, base))

    def match(self, pattern: str) -> bool:
        wanted, parts = Path(pattern).parts, self.parts
        fits = len(wanted) == len(parts) if pattern.startswith("/") else len(wanted) <= len(parts)
        return fits and all(fnmatch.fnmatch(part, glob) for part, glob in zip(parts[::-1], wanted[::-1]))

    def exists(self) -> bool: return host.exists(self)
    def is_file(self) -> bool: return host.exists(self, "file")
    def is_dir(self) -> bool: return host.exists(self, "folder")
    def is_symlink(self) -> bool: return False
    def stat(self) -> Any: return os.stat(self)
    def open(self, *options: Any, **named: Any) -> Any: return open(self, *options, **named)
    def read_text(self, encoding: Any = None, errors: Any = None) -> str: return io.as_text(host.read(self), encoding, errors)
    def read_bytes(self) -> bytes: return host.bytes(host.read(self))
    def write_bytes(self, data: bytes) -> int: return open(self, "wb").write(data)
    def touch(self, mode: int = 0, exist_ok: bool = True) -> None: host.write(self, "", True) if exist_ok else open(self, "x")
    def mkdir(self, mode: int = 0, parents: bool = False, exist_ok: bool = False) -> None: host.mkdir(self, parents, not exist_ok)
    def rmdir(self) -> None: os.rmdir(self)
    def with_stem(self, stem: str) -> Any: return self.with_name(stem + self.suffix)
    def samefile(self, other: Any) -> bool: return os.path.samefile(self, other)

    def write_text(self, text: str, encoding: Any = None, errors: Any = None, newline: Any = None) -> int:
        if not host.is_open(text) and not isinstance(text, str):
            raise TypeError(f"data must be str, not {type(text).__name__}")
        return (None if encoding else host.check_encoding(text)) or host.write(self, text)

    def chmod(self, mode: int) -> None: pass
    def unlink(self, missing_ok: bool = False) -> None: host.remove(self) if missing_ok else os.remove(self)
    def rename(self, target: Any) -> Any: return os.rename(self, target) or Path(target)
    def glob(self, pattern: str) -> Any: return (self / name for name in host.list(self, pattern))
    def rglob(self, pattern: str) -> Any: return self.glob("**/" + pattern)
    def iterdir(self) -> Any: return (self / name for name in os.listdir(self))
    replace, lstat, root = rename, stat, anchor


PurePath: type = Path
PosixPath: type = Path
PurePosixPath: type = Path
