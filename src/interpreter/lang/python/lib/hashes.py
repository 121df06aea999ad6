"""`hashlib`, `hmac` and `base64`."""
import binascii


def _raw(data: Any) -> str:
    if not host.is_open(data) and isinstance(data, str):
        raise TypeError("a bytes-like object is required, not 'str'")
    return host.decode(data, "raw")


class _Hash:
    def __init__(self, name: str, data: Any, key: Any = None) -> None:
        self.name, self._key, self._data = name, key, "" if data is None else _raw(data)

    def update(self, data: bytes) -> None: self._data += _raw(data)
    def hexdigest(self) -> str: return host.digest(self._data, self.name, self._key)
    def digest(self) -> bytes: return bytes.fromhex(self.hexdigest())


def md5(data: Any = None, usedforsecurity: bool = True) -> _Hash: return _Hash("md5", data)
def sha1(data: Any = None, usedforsecurity: bool = True) -> _Hash: return _Hash("sha1", data)
def sha256(data: Any = None, usedforsecurity: bool = True) -> _Hash: return _Hash("sha256", data)
def sha512(data: Any = None, usedforsecurity: bool = True) -> _Hash: return _Hash("sha512", data)
def digest(key: bytes, msg: bytes, digest: Any) -> bytes: return new(key, msg, digest).digest()


def new(key: Any, msg: Any = None, digestmod: Any = None) -> _Hash:
    """That of `hmac`, or with a name in place of the key, of `hashlib`."""
    if digestmod is None:
        return _Hash(key.lower(), msg)
    return _Hash(digestmod.lower() if isinstance(digestmod, str) else digestmod().name, msg, _raw(key))


def compare_digest(left: Any, right: Any) -> bool:
    if not host.is_open(left) and not host.is_open(right) and type(left) is not type(right):
        raise TypeError("unsupported operand types(s) or combination of types")
    return left == right


def b64encode(data: bytes) -> bytes: return host.spell(_raw(data), "base64").encode()
def urlsafe_b64encode(data: bytes) -> bytes: return b64encode(data).replace(b"+", b"-").replace(b"/", b"_")
def urlsafe_b64decode(text: Any) -> bytes: return b64decode(text)


def b64decode(text: Any) -> bytes:
    letters = host.decode(text, "raw")
    data = host.unspell(letters, "base64")
    if data is None or (not host.is_open(letters) and len(letters.strip()) % 4):
        raise binascii.Error("Incorrect padding")
    return host.bytes(data)
