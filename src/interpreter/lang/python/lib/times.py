"""`datetime`. The local zone is UTC. A time that is not known stays an open value."""
import re

_ISO = r"(\d{4})-?(\d\d)-?(\d\d)(?:.(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?(Z|[+-]\d\d(?::?\d\d)?)?)?"


def _are_open(*values: Any) -> bool: return any(host.is_open(value) for value in values)
def _seconds(span: Any) -> Any: return span.total_seconds() if not host.is_open(span) and isinstance(span, timedelta) else span


class timedelta:
    def __init__(self, days: float = 0, seconds: float = 0, microseconds: float = 0, milliseconds: float = 0,
                 minutes: float = 0, hours: float = 0, weeks: float = 0) -> None:
        self._span = (((weeks * 7 + days) * 24 + hours) * 60 + minutes) * 60 + seconds + milliseconds / 1e3 + microseconds / 1e6
        setattr(self, "<plain>", self._span)

    def total_seconds(self) -> float: return self._span
    @property
    def days(self) -> int: return int(self._span // 86400)
    @property
    def seconds(self) -> int: return int(self._span % 86400)
    def __bool__(self) -> bool: return self._span != 0
    def __add__(self, other: Any) -> Any: return other + self if isinstance(other, date) else timedelta(0, self._span + _seconds(other))
    def __sub__(self, other: Any) -> Any: return timedelta(0, self._span - _seconds(other))
    def __mul__(self, times: float) -> Any: return timedelta(0, self._span * times)
    def __rmul__(self, times: float) -> Any: return self * times
    def __truediv__(self, other: Any) -> Any: return self._span / other._span if isinstance(other, timedelta) else self * (1 / other)
    def __floordiv__(self, other: Any) -> int: return int(self._span // other._span)

    def __str__(self) -> str:
        if host.is_open(self._span):
            return f"{self._span}"
        days = f"{self.days} day{'' if abs(self.days) == 1 else 's'}, " if self.days else ""
        fraction = f".{round(self._span % 1 * 1e6):06d}" if self._span % 1 else ""
        return f"{days}{self.seconds // 3600}:{self.seconds // 60 % 60:02d}:{self.seconds % 60:02d}{fraction}"


class timezone:
    def __init__(self, offset: Any, name: Any = None) -> None: self._offset = int(_seconds(offset))
    def __eq__(self, other: Any) -> bool: return isinstance(other, timezone) and self._offset == other._offset
    def _text(self, colon: str) -> str:
        return f"{'-' if self._offset < 0 else '+'}{abs(self._offset) // 3600:02d}{colon}{abs(self._offset) // 60 % 60:02d}"


timezone.utc = timezone(0)
UTC: timezone = timezone.utc


class date:
    """`_wall` is what a clock in its own zone shows, in seconds since 1970."""

    def __init__(self, year: int, month: int, day: int, hour: int = 0, minute: int = 0, second: int = 0,
                 microsecond: int = 0, tzinfo: Any = None) -> None:
        if _are_open(year, month, day, hour, minute, second, tzinfo):
            host.give_up("it makes a time of parts that are not known")
        wall = host.epoch(year, month, day, hour, minute, second)
        if wall is None:
            raise ValueError("a part of the time is out of range")
        self._set(wall + microsecond / 1e6, tzinfo)

    def _set(self, wall: float, zone: Any) -> None:
        self._wall, self.tzinfo, self.microsecond = wall, zone, round(wall % 1 * 1e6)
        self.year, self.month, self.day, self.hour, self.minute, self.second, self._weekday, _ = host.civil(wall)

    @classmethod
    def _at(cls, wall: float, zone: Any = None) -> Any:
        made = host.instance(cls)
        made._set(wall if cls is not date else wall - wall % 86400, zone)
        return made

    @classmethod
    def fromtimestamp(cls, seconds: float, tz: Any = None) -> Any:
        if _are_open(seconds, tz):
            return host.derive("the time in its zone", seconds, tz) if host.is_open(tz) else seconds
        return cls._at(seconds + (tz._offset if tz else 0), tz)

    @classmethod
    def today(cls) -> Any: return cls.fromtimestamp(host.now())

    @classmethod
    def fromisoformat(cls, text: str) -> Any:
        if host.is_open(text):
            return host.convert("time", text)
        found = re.fullmatch(_ISO, text)
        if not found or (cls is date and found[4]):
            raise ValueError(f"Invalid isoformat string: {text!r}")
        *parts, fraction, zone = found.groups("")
        digits = zone[1:].replace(":", "").ljust(4, "0")
        offset = (int(digits[:2]) * 3600 + int(digits[2:]) * 60) * (-1 if zone.startswith("-") else 1)
        return cls(*[int(part or 0) for part in parts], int(fraction.ljust(6, "0")[:6]), timezone(offset) if zone else None)

    def timestamp(self) -> float: return self._wall - (self.tzinfo._offset if self.tzinfo else 0)
    def weekday(self) -> int: return self._weekday - 1
    def isoweekday(self) -> int: return self._weekday
    def isoformat(self) -> str: return self.strftime("%Y-%m-%d")
    def __str__(self) -> str: return self.isoformat()
    def __format__(self, spec: str) -> str: return self.strftime(spec)
    def __hash__(self) -> float: return self.timestamp()
    def __lt__(self, other: Any) -> bool: return self._since(other) < 0

    def __eq__(self, other: Any) -> bool:
        return type(self) is type(other) and bool(self.tzinfo) == bool(other.tzinfo) and self.timestamp() == other.timestamp()

    def __add__(self, span: Any) -> Any:
        return self.timestamp() + span if host.is_open(_seconds(span)) else self._at(self._wall + _seconds(span), self.tzinfo)

    def __sub__(self, other: Any) -> Any:
        if host.is_open(other):
            return self.timestamp() - other
        return timedelta(0, self._since(other)) if isinstance(other, date) else self + -_seconds(other)

    def _since(self, other: Any) -> float:
        if type(self) is not type(other) or bool(self.tzinfo) != bool(other.tzinfo):
            raise TypeError("can't mix offset-naive and offset-aware datetimes, or either with another type")
        return self.timestamp() - other.timestamp()

    def strftime(self, form: str) -> str:
        form = form.replace("%f", f"{self.microsecond:06d}").replace("%z", self.tzinfo._text("") if self.tzinfo else "")
        return host.strftime(self._wall, form.replace("%Z", "UTC" if self.tzinfo else ""))

    def replace(self, **changes: Any) -> Any:
        names = ("year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo")
        return type(self)(**{**{name: getattr(self, name) for name in names}, **changes})


class datetime(date):
    @classmethod
    def now(cls, tz: Any = None) -> Any: return cls.fromtimestamp(host.now(), tz)
    @classmethod
    def utcnow(cls) -> Any: return cls.now()
    @classmethod
    def utcfromtimestamp(cls, seconds: float) -> Any: return cls.fromtimestamp(seconds)

    @classmethod
    def strptime(cls, text: str, form: str) -> Any:
        if host.is_open(text):
            return host.convert("time", text)
        parsed = host.strptime(text, form)
        if parsed is None:
            raise ValueError(f"time data {text!r} does not match format {form!r}")
        return cls._at(parsed[0], None if parsed[1] is None else timezone(parsed[1]))

    def date(self) -> Any: return date._at(self._wall)
    def astimezone(self, tz: Any = None) -> Any: return self.fromtimestamp(self.timestamp(), tz or UTC)
    def __str__(self) -> str: return self.isoformat(" ")

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        width = {"hours": 2, "minutes": 5, "seconds": 8, "milliseconds": 12, "microseconds": 15, "auto": 15 if self.microsecond else 8}
        clock = self.strftime("%H:%M:%S.%f")[:width[timespec]]
        return self.strftime("%Y-%m-%d") + sep + clock + (self.tzinfo._text(":") if self.tzinfo else "")
