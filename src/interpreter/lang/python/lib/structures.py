"""`dataclasses`, and the flags of `enum`."""
import copy
import enum

MISSING: object = object()
FrozenInstanceError: type = AttributeError


class field:
    def __init__(self, default: Any = MISSING, default_factory: Any = MISSING, init: bool = True, repr: bool = True,
                 compare: bool = True, hash: Any = None, metadata: Any = None, kw_only: bool = False) -> None:
        self.default, self.default_factory, self.init, self.repr = default, default_factory, init, repr
        self.compare, self.metadata, self.kw_only = compare, metadata or {}, kw_only


def _fill(record: Any, *args: Any, **named: Any) -> None:
    given = 0
    for name, spec in record.__dataclass_fields__.items():
        if spec.init and not spec.kw_only and given < len(args):
            value, given = args[given], given + 1
        elif spec.init and name in named:
            value = named.pop(name)
        elif host.same(spec.default_factory, MISSING):
            value = spec.default
        else:
            value = spec.default_factory()
        if not host.same(value, MISSING):
            setattr(record, name, value)
        elif spec.init:
            raise TypeError(f"__init__() missing required argument: '{name}'")
    if named or given < len(args):
        raise TypeError("__init__() got an unexpected argument")
    if record._after_init:
        record.__post_init__()
    if record._frozen:
        host.freeze(record)


def _compared(record: Any) -> tuple: return tuple(getattr(record, spec.name) for spec in fields(record) if spec.compare)


def _shown(record: Any) -> str:
    return f"{type(record).__name__}({', '.join(f'{spec.name}={getattr(record, spec.name)!r}' for spec in fields(record) if spec.repr)})"


def dataclass(cls: Any = None, *, frozen: bool = False, order: bool = False, eq: bool = True, repr: bool = True,
              unsafe_hash: bool = False, slots: bool = False, kw_only: bool = False) -> Any:
    if slots or kw_only:
        host.newer("dataclass(slots=)" if slots else "dataclass(kw_only=)")

    def apply(cls: Any) -> Any:
        own, specs = vars(cls), dict(getattr(cls, "__dataclass_fields__", {}))
        for name, annotation in host.annotations(cls):
            default = own.get(name, MISSING)
            spec = specs[name] = default if not host.is_open(default) and isinstance(default, field) else field(default)
            spec.name, spec.type, spec.kw_only = name, annotation, spec.kw_only or kw_only
        made = {"__init__": _fill, "__repr__": repr and _shown, "__hash__": (frozen or unsafe_hash) and _compared,
                "__eq__": eq and (lambda left, right: type(left) is type(right) and _compared(left) == _compared(right)),
                "__lt__": order and (lambda left, right: _compared(left) < _compared(right))}
        for name, method in made.items():
            if method and name not in own:
                setattr(cls, name, method)
        cls.__dataclass_fields__, cls._frozen, cls._after_init = specs, frozen, hasattr(cls, "__post_init__")
        return cls
    return apply if cls is None else apply(cls)


def fields(record: Any) -> tuple: return tuple(record.__dataclass_fields__.values())
def is_dataclass(value: Any) -> bool: return hasattr(value, "__dataclass_fields__")
def astuple(record: Any) -> tuple: return tuple(asdict(record).values())


def asdict(value: Any) -> Any:
    if host.is_open(value):
        return value
    if is_dataclass(value):
        value = {spec.name: getattr(value, spec.name) for spec in fields(value)}
    if isinstance(value, dict):
        return {key: asdict(item) for key, item in value.items()}
    return [asdict(item) for item in value] if isinstance(value, list) else copy.copy(value)


def replace(record: Any, **changes: Any) -> Any:
    return type(record)(**{**{spec.name: getattr(record, spec.name) for spec in fields(record) if spec.init}, **changes})


class Flag(enum.Enum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last: list) -> int: return max([0, *last]) * 2 or 1

    @classmethod
    def _missing_(cls, value: int) -> Any:
        made = host.instance(cls)
        made.name, made.value = "|".join(member.name for member in cls if member.value & value) or None, value
        return made

    def __or__(self, other: Any) -> Any: return type(self)(self.value | other.value)
    def __and__(self, other: Any) -> Any: return type(self)(self.value & other.value)
    def __xor__(self, other: Any) -> Any: return type(self)(self.value ^ other.value)
    def __eq__(self, other: Any) -> bool: return type(self) is type(other) and self.value == other.value
    def __hash__(self) -> int: return self.value
    def __bool__(self) -> bool: return self.value != 0
    def __contains__(self, other: Any) -> bool: return self.value & other.value == other.value
    def __iter__(self) -> list: return [member for member in type(self) if member in self]
