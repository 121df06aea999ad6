"""`logging` and `traceback`. All loggers share one level and one list of handlers."""
import re
import sys

DEBUG: int = 10
INFO: int = 20
WARNING: int = 30
ERROR: int = 40
CRITICAL: int = 50


class Handler:
    def __init__(self, *options: Any, **named: Any) -> None: self._level = 0
    _format = "%(message)s"

    def emit(self, line: str) -> None: pass
    def flush(self) -> None: pass
    def close(self) -> None: pass
    def setFormatter(self, formatter: Any) -> None: self._format = formatter.form
    def setLevel(self, level: Any) -> None: self._level = _LEVELS.get(level, level)


class Formatter:
    def __init__(self, fmt: Any = None, datefmt: Any = None) -> None:
        if type(self) is not Formatter:
            host.give_up("a log formatter of its own has no model")
        self.form = fmt or "%(message)s"


class StreamHandler(Handler):
    def __init__(self, stream: Any = None) -> None: self._level, self._stream = 0, stream or sys.stderr
    def emit(self, line: str) -> None: print(line, file=self._stream, flush=True)


class FileHandler(Handler):
    def __init__(self, filename: Any, *options: Any, **named: Any) -> None: self._level, self._path = 0, filename
    def emit(self, line: str) -> None: host.write(self._path, line + "\n", True)


class Logger(Handler):
    def __init__(self) -> None: self._level, self.handlers = WARNING, []
    def addHandler(self, handler: Handler) -> None: self.handlers.append(handler)
    def removeHandler(self, handler: Handler) -> None: self.handlers = [own for own in self.handlers if own is not handler]
    def isEnabledFor(self, level: int) -> bool: return level >= self._level
    def hasHandlers(self) -> bool: return bool(self.handlers)
    def getChild(self, name: str) -> Any: return self
    def debug(self, *args: Any, **named: Any) -> None: self.log(DEBUG, *args)
    def info(self, *args: Any, **named: Any) -> None: self.log(INFO, *args)
    def warning(self, *args: Any, **named: Any) -> None: self.log(WARNING, *args)
    def error(self, *args: Any, **named: Any) -> None: self.log(ERROR, *args)
    def critical(self, *args: Any, **named: Any) -> None: self.log(CRITICAL, *args)
    warn, exception = warning, error

    def log(self, level: int, message: Any, *args: Any, **named: Any) -> None:
        for handler in self.handlers or [StreamHandler()]:
            if level >= self._level and level >= handler._level:
                before, _, after = re.sub(r"%\((?!message)(\w+)\)[-\d.]*\w", r"\1", handler._format).partition("%(message)s")
                handler.emit(before + (str(message) % args if args else str(message)) + after)


_LEVELS = {"DEBUG": DEBUG, "INFO": INFO, "WARNING": WARNING, "ERROR": ERROR, "CRITICAL": CRITICAL}
root: Logger = Logger()

NullHandler: type = Handler
RotatingFileHandler: type = FileHandler
TimedRotatingFileHandler: type = FileHandler
debug: Any = root.debug
info: Any = root.info
warning: Any = root.warning
error: Any = root.error
exception: Any = root.error
critical: Any = root.critical


def getLogger(name: Any = None) -> Logger: return root
def format_exc(*options: Any, **named: Any) -> str: return f"Traceback (most recent call last):\n{sys.exception()}\n"
def print_exc(limit: Any = None, file: Any = None) -> None: print(format_exc(), end="", file=file or sys.stderr)


def basicConfig(level: Any = WARNING, filename: Any = None, stream: Any = None, handlers: Any = None, **named: Any) -> None:
    root.setLevel(level)
    root.handlers = list(handlers or [FileHandler(filename) if filename else StreamHandler(stream)])
    for handler in root.handlers:
        handler._format = named.get("format", "%(levelname)s:%(name)s:%(message)s")
