"""`requests` and `httpx`."""
import json


class RequestException(OSError): pass
class ConnectionError(RequestException): pass
class Timeout(RequestException): pass
class HTTPStatusError(RequestException): pass


HTTPError: type = RequestException
RequestError: type = RequestException
ConnectError: type = ConnectionError
TimeoutException: type = Timeout
ReadTimeout: type = Timeout
JSONDecodeError: type = json.JSONDecodeError


class Response:
    def __init__(self, status: int, body: str) -> None: self.status_code, self.text, self.content = status, body, body
    def json(self) -> Any: return json.loads(self.text)
    @property
    def ok(self) -> bool: return not host.is_open(self.status_code) or host.is_success(self.status_code)
    is_success = ok

    def raise_for_status(self) -> Any:
        if not self.ok:
            raise HTTPStatusError(f"{self.status_code} Error")
        return self


class Session:
    def __init__(self, timeout: Any = None, base_url: str = "", **options: Any) -> None:
        self._timeout, self._base, self.headers = timeout, base_url, {}

    def __enter__(self) -> Any: return self
    def __exit__(self, *error: Any) -> None: pass
    def close(self) -> None: pass
    def get(self, url: str, *body: Any, **options: Any) -> Response: return self.request("GET", url, **options)
    def post(self, url: str, *body: Any, **options: Any) -> Response: return self.request("POST", url, **options)
    def put(self, url: str, *body: Any, **options: Any) -> Response: return self.request("PUT", url, **options)

    def request(self, method: str, url: str, timeout: Any = None, **options: Any) -> Response:
        limit = timeout or self._timeout
        answer = host.http(method, self._base + url, limit[-1] if type(limit) is tuple else limit)
        if answer.outcome != "answered":
            raise Timeout("timed out") if answer.outcome == "timed out" else ConnectionError("Connection refused")
        return Response(answer.status, answer.body)


Client: type = Session
AsyncClient: type = Session
request: Any = Session().request
get: Any = Session().get
post: Any = Session().post
put: Any = Session().put
