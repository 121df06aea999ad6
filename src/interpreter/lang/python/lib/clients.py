"""`requests`, and what `httpx` shares with it."""
import json
import urllib


class RequestException(OSError):
    def __init__(self, message: str = "", response: Any = None) -> None: self.args, self.response = (message,), response


class ConnectionError(RequestException): pass
class Timeout(RequestException): pass
class ReadTimeout(Timeout): pass
class ConnectTimeout(Timeout, ConnectionError): pass
class SSLError(ConnectionError): pass
class HTTPError(RequestException): pass
class JSONDecodeError(RequestException, json.JSONDecodeError): pass


class Response:
    _errors = (HTTPError, JSONDecodeError)

    def __init__(self, status: int, body: str) -> None: self.status_code, self.text = status, body
    @property
    def content(self) -> bytes: return self.text.encode()
    @property
    def ok(self) -> bool: return host.is_success(self.status_code) if host.is_open(self.status_code) else self.status_code < 400
    @property
    def headers(self) -> Any: return host.derive("the headers", self.status_code) if host.is_open(self.status_code) else host.unmodelled("the headers")
    def __bool__(self) -> bool: return self.ok
    def __enter__(self) -> Any: return self
    def __exit__(self, *error: Any) -> None: pass

    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except ValueError as error:
            raise self._errors[1](str(error))

    def raise_for_status(self) -> Any:
        if not self.ok:
            raise self._errors[0](f"{self.status_code} Error", self)
        return self


class Session:
    _response, _errors, _timeout, _base = Response, (ReadTimeout, ConnectionError), None, ""

    def __init__(self) -> None: self.headers = {}
    def __enter__(self) -> Any: return self
    def __exit__(self, *error: Any) -> None: pass
    def close(self) -> None: pass
    def get(self, url: str, params: Any = None, **options: Any) -> Response: return self.request("GET", url, params=params, **options)
    def head(self, url: str, **options: Any) -> Response: return self.request("HEAD", url, **options)
    def delete(self, url: str, **options: Any) -> Response: return self.request("DELETE", url, **options)
    def post(self, url: str, data: Any = None, **options: Any) -> Response: return self.request("POST", url, data=data, **options)
    def put(self, url: str, data: Any = None, **options: Any) -> Response: return self.request("PUT", url, data=data, **options)
    def patch(self, url: str, data: Any = None, **options: Any) -> Response: return self.request("PATCH", url, data=data, **options)

    def request(self, method: str, url: str, params: Any = None, **options: Any) -> Response:
        host.only(options, "timeout data json content files headers auth cookies verify cert proxies stream allow_redirects follow_redirects")
        limit = options.get("timeout", self._timeout)
        query = ("&" if "?" in url else "?") + urllib.parse.urlencode(params) if params else ""
        body = str([options.get(name) for name in ("data", "json", "content")]) if method != "GET" else ""
        answer = host.http(method, self._base + url + query, limit[-1] if type(limit) is tuple else limit, body)
        if answer.outcome != "answered":
            raise self._errors[0]("timed out") if answer.outcome == "timed out" else self._errors[1]("Connection refused")
        return self._response(answer.status, answer.body)


request: Any = Session().request
get: Any = Session().get
head: Any = Session().head
post: Any = Session().post
put: Any = Session().put
patch: Any = Session().patch
delete: Any = Session().delete
