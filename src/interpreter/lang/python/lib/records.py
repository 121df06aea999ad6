"""`collections`, `copy` and `types`."""
import argparse

OrderedDict: type = dict
MappingProxyType: type = dict
SimpleNamespace: type = argparse.Namespace


class defaultdict(dict):
    def __init__(self, factory: Any = None, entries: Any = ()) -> None:
        self.default_factory = factory
        self.update(entries)

    def __missing__(self, key: Any) -> Any: return self.setdefault(key, self.default_factory()) if self.default_factory else {}[key]


class Counter(dict):
    def __init__(self, items: Any = ()) -> None: self.update(items)
    def __missing__(self, key: Any) -> int: return 0
    def most_common(self, count: Any = None) -> list: return sorted(self.items(), key=lambda pair: pair[1], reverse=True)[:count]

    def update(self, items: Any) -> None:
        for item in items:
            self[item] += items[item] if isinstance(items, dict) else 1


def ChainMap(*maps: Any) -> dict: return {key: value for part in maps[::-1] for key, value in part.items()}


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


def copy(value: Any, inner: Any = lambda part: part) -> Any:
    if host.is_open(value) or type(value) not in (dict, list, set, tuple) and not host.is_instance(value):
        return value
    if type(value) is dict:
        return {key: inner(item) for key, item in value.items()}
    if type(value) in (list, set, tuple):
        return type(value)(inner(item) for item in value)
    if isinstance(value, (dict, list, set, tuple)):
        host.give_up("it copies a collection of a class of its own")
    made = host.instance(type(value))
    for name, part in vars(value).items():
        setattr(made, name, inner(part))
    return made


def deepcopy(value: Any) -> Any: return copy(value, deepcopy)
