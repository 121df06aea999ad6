"""`httpx`, which has exceptions of its own and gives up after five seconds."""
import json
import requests


class HTTPError(Exception):
    def __init__(self, message: str = "", response: Any = None) -> None: self.args, self.response = (message,), response


class HTTPStatusError(HTTPError): pass
class RequestError(HTTPError): pass
class TransportError(RequestError): pass
class NetworkError(TransportError): pass
class ConnectError(NetworkError): pass
class TimeoutException(TransportError): pass
class ReadTimeout(TimeoutException): pass
class ConnectTimeout(TimeoutException): pass


class Response(requests.Response):
    _errors = (HTTPStatusError, json.JSONDecodeError)
    is_success = requests.Response.__dict__["ok"]

    def __bool__(self) -> bool: return True


def Timeout(timeout: Any = None, read: Any = None, connect: Any = None, write: Any = None, pool: Any = None) -> Any: return read or timeout


class Client(requests.Session):
    _response, _errors = Response, (ReadTimeout, ConnectError)

    def __init__(self, timeout: Any = 5, base_url: str = "", **options: Any) -> None:
        host.only(options, "headers auth verify follow_redirects")
        self._timeout, self._base, self.headers = timeout, base_url, {}


AsyncClient: type = Client
request: Any = Client().request
get: Any = Client().get
post: Any = Client().post
put: Any = Client().put
