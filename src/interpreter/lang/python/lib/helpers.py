"""`functools`, `itertools`, `contextlib`, `operator`, `textwrap` and `fnmatch.filter`."""
import fnmatch
import re
import sys


def partial(function: Any, *first: Any, **fixed: Any) -> Any: return lambda *args, **named: function(*first, *args, **{**fixed, **named})
def wraps(wrapped: Any) -> Any: return cache
def cache(function: Any) -> Any: return function
def lru_cache(maxsize: Any = None, typed: bool = False) -> Any: return maxsize if callable(maxsize) else cache
def filter(names: Any, glob: str) -> list: return [name for name in names if fnmatch.fnmatch(name, glob)]
def itemgetter(key: Any) -> Any: return lambda item: item[key]
def attrgetter(name: str) -> Any: return lambda item: getattr(item, name)
def islice(items: Any, *bounds: Any) -> list: return list(items)[bounds[0]:bounds[1]] if len(bounds) > 1 else list(items)[:bounds[0]]
def pairwise(items: Any) -> Any: return zip(list(items), list(items)[1:])
def chain(*parts: Any) -> Any: return (item for part in parts for item in part)
def indent(text: str, prefix: str) -> str: return re.sub(r"(?m)^(?=.*\S)", prefix, text)
def fill(text: str, *options: Any, **named: Any) -> str: return text
def shorten(text: str, width: int, placeholder: str = " [...]") -> str: return text if len(text) <= width else text[:width] + placeholder


chain.from_iterable = lambda parts: chain(*parts)


def seconds_in(days: float = 0, seconds: float = 0, milliseconds: float = 0, minutes: float = 0, hours: float = 0, weeks: float = 0) -> float:
    """`datetime.timedelta`, as a number."""
    return (((weeks * 7 + days) * 24 + hours) * 60 + minutes) * 60 + seconds + milliseconds / 1000


def reduce(step: Any, items: Any, *start: Any) -> Any:
    total, *rest = *start, *items
    for item in rest:
        total = step(total, item)
    return total


def takewhile(test: Any, items: Any) -> Any:
    for item in items:
        if not test(item):
            break
        yield item


def dropwhile(test: Any, items: Any) -> list: return list(items)[len(list(takewhile(test, items))):]


def dedent(text: str) -> str:
    if host.is_open(text):
        return text
    margin = min((len(line) - len(line.lstrip()) for line in text.split("\n") if line.strip()), default=0)
    return "\n".join(line[margin:] if line.strip() else "" for line in text.split("\n"))


class nullcontext:
    def __init__(self, value: Any = None) -> None: self._value = value
    def __enter__(self) -> Any: return self._value
    def __exit__(self, *error: Any) -> None: pass


class suppress(nullcontext):
    def __init__(self, *classes: type) -> None: self._value, self._classes = None, classes
    def __exit__(self, kind: Any, error: Any, trace: Any) -> bool: return isinstance(error, self._classes)


class redirect_stdout(nullcontext):
    _stream = "stdout"

    def __enter__(self) -> Any:
        self._before = getattr(sys, self._stream)
        setattr(sys, self._stream, self._value)
        return self._value

    def __exit__(self, *error: Any) -> None: setattr(sys, self._stream, self._before)


class redirect_stderr(redirect_stdout):
    _stream = "stderr"


class _Generated:
    def __init__(self, function: Any, args: tuple, named: dict) -> None: self._start = lambda: function(*args, **named)

    def __enter__(self) -> Any:
        self._frame = self._start()
        return next(self._frame)

    def __exit__(self, kind: Any, error: Any, trace: Any) -> bool:
        if not host.resume(self._frame, error, kind is not None).done:
            raise RuntimeError("generator didn't stop")
        return True

    def __call__(self, function: Any) -> Any:
        def within(*args: Any, **named: Any) -> Any:
            with self:
                return function(*args, **named)
        return within


def contextmanager(function: Any) -> Any: return lambda *args, **named: _Generated(function, args, named)


closing: type = nullcontext
asynccontextmanager: Any = contextmanager
