"""`time` and `calendar.timegm`."""
import datetime

_FIELDS = ("tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst")


def time() -> float: return host.now()
def time_ns() -> int: return int(host.now()) * 10 ** 9
def monotonic() -> float: return host.now()
def perf_counter() -> float: return host.now()
def localtime(seconds: Any = None) -> Any: return gmtime(seconds)
def timegm(parts: Any) -> int: return int(mktime(parts))
def mktime(parts: Any) -> float: return parts if host.is_open(parts) else host.epoch(*parts[:6])
def strptime(text: str, form: str) -> Any: return gmtime(datetime.datetime.strptime(text, form).timestamp())


def gmtime(seconds: Any = None) -> Any:
    seconds = host.now() if seconds is None else seconds
    if host.is_open(seconds):
        return seconds
    *parts, weekday, day = host.civil(seconds)
    return host.named_tuple([*parts, weekday - 1, day, 0], _FIELDS)


def strftime(form: str, parts: Any = ()) -> str:
    seconds = mktime(parts) if host.is_open(parts) or parts else host.now()
    return f"{host.derive(f'`{form}`', seconds)}" if host.is_open(seconds) else host.strftime(seconds, form)
