"""`functools`,  `contextlib`, `operator`, `textwrap` and `fnmatch.filter`."""
import fnmatch
import re
import sys


def partial(function: Any, *first: Any, **fixed: Any) -> Any: return lambda *args, **named: function(*first, *args, **{**fixed, **named})
def lru_cache(maxsize: Any = None, typed: bool = False) -> Any: return cache(maxsize) if callable(maxsize) else cache
def total_ordering(cls: type) -> type: return cls
def filter(names: Any, glob: str) -> list: return [name for name in names if fnmatch.fnmatch(name, glob)]
def translate(glob: str) -> str:
    def piece(found: Any) -> str:
        return f"[{'^' if found[1] else ''}{found[2]}]" if found[2] else {"*": ".*", "?": "."}.get(found[0], re.escape(found[0]))
    return "(?s:" + re.sub(r"\[(!?)([^\]\\^]+)\]|.", piece, glob) + r")\Z"
def itemgetter(key: Any, *more: Any) -> Any: return lambda item: tuple(item[one] for one in (key, *more)) if more else item[key]
def attrgetter(name: str) -> Any: return lambda item: reduce(getattr, name.split("."), item)
def methodcaller(name: str, *args: Any) -> Any: return lambda item: getattr(item, name)(*args)
def eq(left: Any, right: Any) -> bool: return left == right
def ne(left: Any, right: Any) -> bool: return left != right
def contains(holder: Any, item: Any) -> bool: return item in holder
def or_(left: Any, right: Any) -> Any: return left | right
def add(left: Any, right: Any) -> Any: return left + right
def indent(text: str, prefix: str) -> str: return re.sub(r"(?m)^(?=.*\S)", prefix, text)
def fill(text: str, width: int = 70, **options: Any) -> str: return _relaid(text, width, options)
def shorten(text: str, width: int, **options: Any) -> str: return _relaid(" ".join(text.split()), width, {})


def _relaid(text: str, width: int, options: dict) -> str:
    """Its first word stays, which is enough to tell it from JSON."""
    if not options and not host.is_open(text) and len(text) <= width and "\n" not in text:
        return text
    return f"{text.partition(' ')[0]} {host.unmodelled('text that is laid out anew')}"


def wraps(wrapped: Any) -> Any:
    def copy(wrapper: Any) -> Any:
        wrapper.__name__, wrapper.__doc__, wrapper.__wrapped__ = wrapped.__name__, wrapped.__doc__, wrapped
        return wrapper
    return copy


def cache(function: Any) -> Any:
    results = {}

    def cached(*args: Any, **named: Any) -> Any:
        key = (*args, *named.items())
        if key not in results:
            results[key] = function(*args, **named)
        return results[key]
    cached.cache_clear = results.clear
    return wraps(function)(cached)


def cached_property(function: Any) -> Any:
    def first(owner: Any) -> Any:
        value = function(owner)
        object.__setattr__(owner, function.__name__, value)
        return value
    return property(first)


def reduce(step: Any, items: Any, *start: Any) -> Any:
    total, *rest = *start, *items
    for item in rest:
        total = step(total, item)
    return total


def dedent(text: str) -> str:
    if host.is_open(text):
        return text
    margin = min((len(line) - len(line.lstrip()) for line in text.split("\n") if line.strip()), default=0)
    return "\n".join(line[margin:] if line.strip() else "" for line in text.split("\n"))


class nullcontext:
    def __init__(self, value: Any = None) -> None: self._value = value
    def __enter__(self) -> Any: return self._value
    def __exit__(self, *error: Any) -> None: pass


class ExitStack(nullcontext):
    def __init__(self) -> None: self._value, self._exits = self, []
    def callback(self, function: Any, *args: Any) -> None: self._exits.append(lambda *error: function(*args) and False)
    def close(self) -> None: self.__exit__(None, None, None)

    def enter_context(self, manager: Any) -> Any:
        self._exits.append(manager.__exit__)
        return manager.__enter__()

    def __exit__(self, *error: Any) -> bool:
        while self._exits:
            error = (None, None, None) if self._exits.pop()(*error) else error
        return error[0] is None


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
