"""`collections`, `dataclasses`, `copy` and `types`."""
import argparse

OrderedDict: type = dict
MappingProxyType: type = dict
SimpleNamespace: type = argparse.Namespace


class defaultdict(dict):
    def __init__(self, factory: Any = None, entries: Any = ()) -> None:
        self.default_factory = factory
        self.update(entries)

    def __missing__(self, key: Any) -> Any: return self.setdefault(key, self.default_factory())


class Counter(dict):
    def __init__(self, items: Any = ()) -> None: self.update(items)
    def __missing__(self, key: Any) -> int: return 0
    def most_common(self, count: Any = None) -> list: return sorted(self.items(), key=lambda pair: pair[1], reverse=True)[:count]

    def update(self, items: Any) -> None:
        for item in items:
            self[item] += items[item] if isinstance(items, dict) else 1


class deque(list):
    def __init__(self, items: Any = (), maxlen: Any = None) -> None:
        self.maxlen = maxlen
        self.extend(items)
        self._trim()

    def _trim(self) -> None:
        if self.maxlen is not None and not host.is_open(len(self)):
            del self[:max(len(self) - self.maxlen, 0)]

    def append(self, item: Any) -> None: self.extend([item]) or self._trim()
    def appendleft(self, item: Any) -> None: self.insert(0, item)
    def popleft(self) -> Any: return self.pop(0)


def namedtuple(name: str, fields: Any, defaults: Any = ()) -> Any:
    names = fields.replace(",", " ").split() if isinstance(fields, str) else list(fields)
    unset = dict(zip(names[::-1], list(defaults)[::-1]))

    def make(*values: Any, **named: Any) -> tuple:
        given = {**unset, **dict(zip(names, values)), **named}
        return host.named_tuple([given[name] for name in names], names)
    return make


class field:
    def __init__(self, default: Any = None, default_factory: Any = None, **options: Any) -> None:
        self.make_default = default_factory or (lambda: default)

    def make_default(self) -> Any: return self.make_default()


def asdict(value: Any) -> Any:
    if host.is_open(value):
        return value
    if hasattr(value, "__dataclass_fields__"):
        value = vars(value)
    if isinstance(value, dict):
        return {key: asdict(item) for key, item in value.items()}
    return [asdict(item) for item in value] if isinstance(value, list) else value


def replace(record: Any, **changes: Any) -> Any: return type(record)(**{**vars(record), **changes})
def copy(value: Any) -> Any: return value.copy() if isinstance(value, (dict, list, set)) else value
def deepcopy(value: Any) -> Any: return asdict(value) if isinstance(value, (dict, list)) else copy(value)
