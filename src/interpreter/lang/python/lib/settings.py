"""`configparser`, `csv` and `string.Template`."""
import re


class Error(Exception): pass
class NoSectionError(Error): pass
class NoOptionError(Error): pass


_UNSET = object()
_FLAGS = {"1": True, "yes": True, "true": True, "on": True, "0": False, "no": False, "false": False, "off": False}


def _flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError(f"Not a boolean: {text}")
    return _FLAGS[text.lower()]


class _Section(dict):
    def getboolean(self, name: str, fallback: Any = None) -> Any: return _flag(self[name]) if name in self else fallback
    def getint(self, name: str, fallback: Any = None) -> Any: return int(self[name]) if name in self else fallback
    def getfloat(self, name: str, fallback: Any = None) -> Any: return float(self[name]) if name in self else fallback
    def get(self, name: str, fallback: Any = None) -> Any: return self[name] if name.lower() in self else fallback
    def __missing__(self, name: str) -> str: return dict(self)[name.lower()]


class RawConfigParser:
    def __init__(self, interpolation: Any = _UNSET) -> None: self._all, self._interpolates = {"DEFAULT": {}}, False
    def sections(self) -> list: return list(self._all)[1:]
    def has_section(self, name: str) -> bool: return name in self.sections()
    def has_option(self, section: str, name: str) -> bool: return section in self and name.lower() in self[section]
    def options(self, section: str) -> list: return list(self[section])
    def items(self, section: str) -> list: return list(self[section].items())
    def __contains__(self, name: str) -> bool: return name in self._all
    def __getitem__(self, name: str) -> _Section: return _Section({**self._all["DEFAULT"], **self._all[name]})
    def get(self, section: str, name: str, fallback: Any = _UNSET) -> Any: return self._get(section, name, fallback, str)
    def getint(self, section: str, name: str, fallback: Any = _UNSET) -> Any: return self._get(section, name, fallback, int)
    def getfloat(self, section: str, name: str, fallback: Any = _UNSET) -> Any: return self._get(section, name, fallback, float)
    def getboolean(self, section: str, name: str, fallback: Any = _UNSET) -> Any: return self._get(section, name, fallback, _flag)
    def read_file(self, file: Any) -> None: self.read_string(file.read())

    def _get(self, section: str, name: str, fallback: Any, convert: Any) -> Any:
        if self.has_option(section, name):
            return convert(self[section][name])
        if fallback is _UNSET:
            raise NoOptionError(name) if section in self else NoSectionError(section)
        return fallback

    def read(self, files: Any, encoding: Any = None) -> list:
        found = [file for file in (files if isinstance(files, (list, tuple)) else [files]) if host.exists(file, "file")]
        for file in found:
            self.read_file(open(file, encoding=encoding))
        return found

    def read_string(self, text: str) -> None:
        if host.is_open(text) or (self._interpolates and "%" in text):
            host.give_up("it reads settings that are not known, or that refer to others")
        section, name, margin = None, None, 0
        for line in text.split("\n"):
            words, indent = line.strip(), len(line) - len(line.lstrip())
            if not words or words[0] in "#;":
                continue
            if name and indent > margin:
                section[name] += "\n" + words
            elif header := re.match(r"\[(.+)\]", words):
                section, name = self._all.setdefault(header[1], {}), None
            elif section is not None and (pair := re.match(r"(.*?)\s*[=:]\s*(.*)", words)):
                name, margin = pair[1].lower(), indent
                section[name] = pair[2]
            else:
                raise Error(f"Source contains parsing errors: {line!r}")


class ConfigParser(RawConfigParser):
    def __init__(self, interpolation: Any = _UNSET) -> None: self._all, self._interpolates = {"DEFAULT": {}}, interpolation is not None


def reader(lines: Any, delimiter: str = ",") -> Any:
    for line in lines:
        if host.is_open(line):
            yield host.derive("the cells", line)
            continue
        if line.count('"') % 2:
            host.give_up("a cell of its table runs over several lines")
        mark = re.escape(delimiter)
        cells = re.findall(f'{mark}(?:"((?:[^"]|"")*)"|([^{mark}]*))', delimiter + line.rstrip("\r\n"))
        yield [quoted.replace('""', '"') or plain for quoted, plain in cells] if line.strip("\r\n") else []


def DictReader(lines: Any, fieldnames: Any = None, delimiter: str = ",") -> Any:
    rows = (row for row in reader(lines, delimiter) if row)
    names = fieldnames or next(rows, [])
    return (row if host.is_open(row) else {**dict.fromkeys(names), **dict(zip(names, row))} for row in rows)


class Template:
    def __init__(self, template: str) -> None: self.template = template
    def substitute(self, values: Any = (), **named: Any) -> str: return self._fill({**dict(values), **named}, False)
    def safe_substitute(self, values: Any = (), **named: Any) -> str: return self._fill({**dict(values), **named}, True)

    def _fill(self, values: dict, safe: bool) -> str:
        def piece(found: Any) -> str:
            name = found[1] or found[2]
            return "$" if not name else found[0] if safe and name not in values else str(values[name])
        return re.sub(r"\$(?:\$|([A-Za-z_]\w*)|\{(\w+)\})", piece, self.template)
