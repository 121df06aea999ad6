"""`python-dotenv`. Only a committed file counts, since variables that nothing sets are taken to be unset."""
import os
import re


def find_dotenv(filename: str = ".env", raise_error_if_not_found: bool = False, usecwd: bool = False) -> str:
    folder = os.getcwd() if usecwd else os.path.dirname(host.script())
    while folder not in ("/", ""):
        if host.is_committed(f"{folder}/{filename}"):
            return f"{folder}/{filename}"
        folder = os.path.dirname(folder)
    return ""


def dotenv_values(dotenv_path: Any = None, verbose: bool = False, encoding: str = "utf-8") -> dict:
    path = dotenv_path or find_dotenv()
    if not path or not host.is_committed(path):
        return {}
    line = r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?))(?:[ \t]+#.*)?[ \t]*$"""
    return {name: os.path.expandvars(double + plain) + single for name, double, single, plain in re.findall(line, open(path).read())}


def load_dotenv(dotenv_path: Any = None, verbose: bool = False, override: bool = False, encoding: str = "utf-8") -> bool:
    values = dotenv_values(dotenv_path)
    os.environ.update({name: value for name, value in values.items() if override or name not in os.environ})
    return bool(values)
