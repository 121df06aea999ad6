"""The less common functions of `os`, `os.path`, `shutil`, `glob` and `tempfile`."""
import os
import re


class _Stat:
    def __init__(self, path: Any) -> None: self._path = path
    @property
    def st_mtime(self) -> float: return host.time(self._path)
    @property
    def st_size(self) -> int: return host.size(self._path)
    @property
    def st_mode(self) -> int: return host.ambient(f"the mode of {self._path}")
    @property
    def st_mtime_ns(self) -> int: return self.st_mtime if host.is_open(self.st_mtime) else int(self.st_mtime) * 10 ** 9
    st_ctime = st_mtime


def stat(path: Any) -> _Stat:
    if not host.exists(path):
        host.fail("ENOENT", str(path))
    return _Stat(path)


def lstat(path: Any) -> _Stat: return stat(path)
def getmtime(path: Any) -> float: return stat(path).st_mtime
def getsize(path: Any) -> int: return stat(path).st_size
def islink(path: Any) -> bool: return False
def listdir(path: Any = ".") -> list: return stat(path) and host.list(path, "*")
def remove(path: Any) -> None: return stat(path) and host.remove(path)
def unlink(path: Any) -> None: remove(path)
def rmdir(path: Any) -> None: remove(path)
def rmtree(path: Any, ignore_errors: bool = False) -> None: host.remove(path) if ignore_errors else remove(path)
def mkdir(path: Any, mode: int = 0) -> None: host.mkdir(path, False, True)
def makedirs(name: Any, mode: int = 0, exist_ok: bool = False) -> None: host.mkdir(name, True, not exist_ok)
def utime(path: Any, times: Any = None) -> None: stat(path) and host.set_time(path, times and times[1])
def getctime(path: Any) -> float: return getmtime(path)
def copy(source: Any, target: Any) -> None: host.write(target, host.read(source))
def copy2(source: Any, target: Any) -> None: copy(source, target) or host.set_time(target, getmtime(source))
def copyfile(source: Any, target: Any) -> None: copy(source, target)
def rename(source: Any, target: Any) -> None: copy2(source, target) or host.remove(source)
def replace(source: Any, target: Any) -> None: rename(source, target)
def move(source: Any, target: Any) -> None: rename(source, target)
def split(path: Any) -> tuple: return os.path.dirname(path), os.path.basename(path)
def splitdrive(path: Any) -> tuple: return "", path
def samefile(left: Any, right: Any) -> bool: return os.path.abspath(left) == os.path.abspath(right)
def which(program: str) -> Any: return f"/usr/bin/{program}" if host.needs(program) else None
def read(descriptor: Any, most: int) -> bytes: return __import__("sys").stdin.buffer.read(most) if descriptor == 0 else descriptor.read(most)
def write(descriptor: Any, text: str) -> int: return host.write_through(descriptor, text) if descriptor in (1, 2) else descriptor.write(text)
def close(descriptor: Any) -> None: pass
def isatty(descriptor: int) -> bool: return False
def fdopen(descriptor: Any, mode: str = "r", **options: Any) -> Any: return __import__("io").open(descriptor, mode, **options)
def gettempdir() -> str: return os.environ.get("TMPDIR", "/tmp")
def _temporary(suffix: Any, prefix: Any, dir: Any) -> str:
    return f"{dir or gettempdir()}/{prefix or 'tmp'}{host.temporary_name()}{suffix or ''}"


def mkdtemp(suffix: Any = None, prefix: Any = None, dir: Any = None) -> str:
    folder = _temporary(suffix, prefix, dir)
    return host.mkdir(folder) or folder


def NamedTemporaryFile(mode: str = "w+b", encoding: Any = None, suffix: Any = None, prefix: Any = None, dir: Any = None,
                       delete: bool = True, newline: Any = None) -> Any:
    return fdopen(_temporary(suffix, prefix, dir), mode, encoding=encoding)


def mkstemp(suffix: Any = None, prefix: Any = None, dir: Any = None, text: bool = False) -> tuple:
    file = NamedTemporaryFile("wb", None, suffix, prefix, dir)
    return file, file.name


O_RDONLY: int = 0
O_WRONLY: int = 1
O_RDWR: int = 2
O_CREAT: int = 64
O_EXCL: int = 128
O_TRUNC: int = 512
O_APPEND: int = 1024
O_NOFOLLOW: int = 0
O_CLOEXEC: int = 0
SEEK_END: int = 2


def open(path: Any, flags: int, mode: int = 0) -> Any:
    return fdopen(path, "xb" if flags & O_EXCL else "wb" if flags & O_TRUNC else "ab" if flags & O_CREAT else "rb")


def splitext(path: Any) -> tuple:
    suffix = host.extension(os.path.basename(path))
    return os.fspath(path).removesuffix(suffix), suffix


def expandvars(path: Any) -> str:
    return re.sub(r"\$(\w+)|\$\{(\w+)\}", lambda found: os.environ.get(found[1] or found[2], found[0]), os.fspath(path))


def commonprefix(texts: list) -> str:
    first, last = min(texts), max(texts)
    return first[:next((at for at, letter in enumerate(first) if letter != last[at]), len(first))]


def commonpath(paths: list) -> str:
    shared = []
    for parts in zip(*[os.path.normpath(path).split("/") for path in paths]):
        if len(set(parts)) > 1:
            break
        shared.append(parts[0])
    return "/" if shared == [""] else "/".join(shared)


def glob(pattern: str, recursive: bool = False) -> list:
    folder = pattern
    while not host.is_open(folder) and re.search(r"[*?[]", folder):
        folder = os.path.dirname(folder)
    if host.is_open(folder):
        return host.derive("the list", folder)
    if folder == pattern:
        return [pattern] if host.exists(pattern) else []
    rest = pattern[len(folder):].lstrip("/")
    names = host.list(folder, rest if recursive else rest.replace("**", "*"))
    return [os.path.join(folder, name) for name in names if host.is_open(name) or "/." in "/" + rest or "/." not in "/" + name]


def iglob(pattern: str, recursive: bool = False) -> list: return glob(pattern, recursive)
def walk(top: Any, **options: Any) -> Any: return folders if host.is_open(folders := host.list(top, "**/<folders>")) else host.unmodelled("`os.walk`")
