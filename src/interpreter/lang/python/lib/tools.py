"""Parts of `fileinput`, `codecs`, `pprint`, `inspect` and `getopt`."""
import io
import sys


def input() -> Any: return sys.stdin if len(sys.argv) == 1 else host.give_up("`fileinput` reads files that it is given")
def getreader(encoding: str) -> Any: return lambda stream, errors=None: io.TextIOWrapper(stream, encoding, errors)
def getwriter(encoding: str) -> Any: return getreader(encoding)
def open(filename: Any, mode: str = "r", encoding: Any = None, errors: Any = None) -> Any: return io.open(filename, mode, -1, encoding, errors, "")
def pprint(value: Any, stream: Any = None, indent: int = 1, width: int = 80) -> None: print(repr(value), file=stream)
def isfunction(value: Any) -> bool: return callable(value) and not isclass(value) and not host.is_builtin(value)
def isclass(value: Any) -> bool: return host.is_class(value)


def getmembers(holder: Any, predicate: Any) -> list:
    if type(holder).__name__ != "module":
        host.give_up("`inspect.getmembers` has a model only for modules")
    members = vars(holder)
    return [(name, members[name]) for name in sorted(members) if predicate(members[name])]


class GetoptError(Exception): pass


def getopt(args: list, shortopts: str, longopts: Any = (), mixed: bool = False) -> tuple:
    words, options, operands = list(args), [], []
    while words and (mixed or (words[0].startswith("-") and words[0] != "-")):
        word = words.pop(0)
        if word == "--":
            break
        if word.startswith("--"):
            options.append(_long(word[2:], longopts, words))
        elif word.startswith("-") and word != "-":
            options.extend(_short(word[1:], shortopts, words))
        else:
            operands.append(word)
    return options, operands + words


def gnu_getopt(args: list, shortopts: str, longopts: Any = ()) -> tuple: return getopt(args, shortopts, longopts, True)


def _long(word: str, known: Any, words: list) -> tuple:
    name, equals, value = word.partition("=")
    fitting = [one for one in known if one.rstrip("=") == name] or [one for one in known if one.startswith(name)]
    takes = len(fitting) == 1 and fitting[0].endswith("=")
    if len(fitting) != 1 or (equals and not takes) or (takes and not equals and not words):
        raise GetoptError(f"option --{name} not recognized")
    return "--" + fitting[0].rstrip("="), words.pop(0) if takes and not equals else value


def _short(letters: str, known: str, words: list) -> Any:
    for at, letter in enumerate(letters):
        takes = letter + ":" in known
        if letter not in known.replace(":", "") or (takes and not letters[at + 1:] and not words):
            raise GetoptError(f"option -{letter} not recognized")
        yield "-" + letter, (letters[at + 1:] or words.pop(0)) if takes else ""
        if takes:
            break
