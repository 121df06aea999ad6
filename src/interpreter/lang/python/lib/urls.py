"""`urllib`."""
import io
import re
import socket


class URLError(OSError):
    def __init__(self, reason: Any) -> None: self.reason = reason


class HTTPError(URLError):
    def __init__(self, code: int, body: str) -> None: self.code, self.status, self.reason, self._body = code, code, "error", body
    def read(self) -> bytes: return host.bytes(self._body)


class Request:
    def __init__(self, url: str, data: Any = None, headers: Any = None, method: Any = None) -> None:
        self.full_url, self.data, self.method = url, data, method

    def add_header(self, name: str, value: str) -> None: pass


class _Reply(io.BytesIO):
    def getcode(self) -> int: return self.status


def urlopen(url: Any, data: Any = None, timeout: Any = None, context: Any = None) -> _Reply:
    request = url if not host.is_open(url) and isinstance(url, Request) else Request(url, data)
    method = request.method or ("GET" if request.data is None and data is None else "POST")
    answer = host.http(method, request.full_url, timeout or socket.getdefaulttimeout(), data or request.data or "")
    if answer.outcome == "timed out":
        raise TimeoutError("timed out")
    if answer.outcome == "failed":
        raise URLError("Connection refused")
    if not host.is_success(answer.status) if host.is_open(answer.status) else answer.status >= 400:
        raise HTTPError(answer.status, answer.body)
    reply = _Reply(answer.body)
    reply.status = reply.code = answer.status
    return reply


class urlsplit:
    def __init__(self, url: str) -> None:
        url = url if host.is_open(url) else re.sub(r"[\t\r\n]", "", url).lstrip()
        found = re.match(r"(?s)(?:([A-Za-z][\w+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?", url)
        scheme, self.netloc, self.path, self.query, self.fragment = found.groups("")
        user, _, place = self.netloc.rpartition("@")
        name, port = re.match(r"(\[[^\]]*\]|[^:]*):?(.*)", place).groups()
        self.scheme, self.hostname, self._url = scheme.lower(), name.strip("[]").lower() or None, url
        self.username, self.password = user.partition(":")[0] or None, user.partition(":")[2] or None
        self.port = int(port) if port.isdigit() else None

    def geturl(self) -> str: return self._url
    def _parts(self) -> tuple: return self.scheme, self.netloc, self.path, self.query, self.fragment
    def __iter__(self) -> Any: return iter(self._parts())
    def __getitem__(self, at: Any) -> Any: return self._parts()[at]


class urlparse(urlsplit):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.params = ""
        if not host.is_open(self.path) and ";" in self.path.rpartition("/")[2]:
            folder, slash, name = self.path.rpartition("/")
            name, _, self.params = name.partition(";")
            self.path = folder + slash + name

    def _parts(self) -> tuple: return self.scheme, self.netloc, self.path, self.params, self.query, self.fragment


def quote(text: str, safe: str = "/") -> str:
    return re.sub(r"[^A-Za-z0-9_.~-]", lambda found: found[0] if found[0] in safe else "".join(f"%{byte:02x}" for byte in found[0].encode()).upper(), text)


def unquote(text: str) -> str: return re.sub("(?:%[0-9a-fA-F]{2})+", lambda found: bytes.fromhex(found[0].replace("%", "")).decode(errors="replace"), text)
def quote_plus(text: str, safe: str = "") -> str: return quote(text, safe + " ").replace(" ", "+")
def urlencode(values: dict) -> str: return "&".join(f"{name}={quote_plus(str(value))}" for name, value in dict(values).items())


def parse_qsl(query: str) -> list:
    pairs = (part.replace("+", " ").partition("=") for part in query.split("&"))
    return [(unquote(name), unquote(value)) for name, _, value in pairs if value]


def parse_qs(query: str) -> dict:
    values = {}
    for name, value in parse_qsl(query):
        values.setdefault(name, []).append(value)
    return values
