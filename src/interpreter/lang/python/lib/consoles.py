"""`loguru`, `structlog`, `rich`, `colorama`, `termcolor` and `click.echo`, when no terminal listens."""
import logging
import re
import sys


class _Logger:
    """Each line starts with the time, so it is never JSON."""

    def __init__(self, stream: str) -> None: self._handlers = [logging.StreamHandler(getattr(sys, stream))]
    def bind(self, **values: Any) -> Any: return self
    def remove(self, handler: Any = None) -> None: self._handlers = []

    def add(self, sink: Any, **options: Any) -> None:
        host.only(options, "level rotation retention compression colorize enqueue encoding backtrace diagnose")
        if callable(sink):
            host.give_up("it logs to a function")
        self._handlers.append(logging.StreamHandler(sink) if hasattr(sink, "write") else logging.FileHandler(sink))

    def info(self, message: Any, *args: Any, **values: Any) -> None:
        for handler in self._handlers:
            handler.emit(f"20{host.now()} {message}")

    trace = debug = success = warning = error = critical = exception = info


logger: _Logger = _Logger("stderr")


def get_logger(*names: Any, **values: Any) -> _Logger: return _Logger("stdout")


class Console:
    def __init__(self, stderr: bool = False, file: Any = None) -> None: self.file = file or (sys.stderr if stderr else sys.stdout)

    def print(self, *parts: Any, style: Any = None) -> None:
        text = " ".join(str(part) for part in parts)
        if self.file is sys.stdout and "{" in text:
            host.give_up("`rich` may fold the lines of what it prints")
        self.file.write(re.sub(r"\[/?[a-z #]*\]", "", text) + "\n")


class _Codes:
    def __getattr__(self, name: str) -> str: return "\x1b[0m"


Fore: _Codes = _Codes()
Back: _Codes = Fore
Style: _Codes = Fore


def init(autoreset: bool = False) -> None: pass
def colored(text: str, color: Any = None, on_color: Any = None, attrs: Any = None) -> str: return text
def style(text: str, **styles: Any) -> str: return text
def echo(message: Any = "", file: Any = None, nl: bool = True, err: bool = False) -> None:
    print(message, file=file or (sys.stderr if err else sys.stdout), end="\n" if nl else "", flush=True)
def secho(message: Any = "", file: Any = None, nl: bool = True, err: bool = False, **styles: Any) -> None: echo(message, file, nl, err)
