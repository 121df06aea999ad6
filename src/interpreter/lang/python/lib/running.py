"""`asyncio`, `threading`, `importlib`, `runpy` and `select`. Tasks and threads run one after another."""
import contextlib


def run(coroutine: Any, debug: Any = None) -> Any: return host.wait(coroutine)
def create_task(coroutine: Any, name: Any = None) -> Any: return coroutine
def ensure_future(coroutine: Any) -> Any: return coroutine


def wait_for(coroutine: Any, timeout: Any) -> Any:
    host.watchdog()
    return coroutine


def gather(*coroutines: Any, return_exceptions: bool = False) -> list:
    results = []
    for coroutine in coroutines:
        try:
            results.append(host.wait(coroutine))
        except Exception as error:
            if not return_exceptions:
                raise
            results.append(error)
    return results


class _Loop:
    def run_until_complete(self, coroutine: Any) -> Any: return host.wait(coroutine)
    def run_in_executor(self, executor: Any, function: Any, *args: Any) -> Any: return function(*args)
    def close(self) -> None: pass


def get_event_loop() -> _Loop: return _Loop()
def get_running_loop() -> _Loop: return _Loop()
def new_event_loop() -> _Loop: return _Loop()
def set_event_loop(loop: _Loop) -> None: pass
def sleep(seconds: float) -> None: host.sleep(seconds)
def to_thread(function: Any, *args: Any, **named: Any) -> Any: return function(*args, **named)
def select(readers: list, writers: list, others: list, timeout: Any = None) -> tuple: return readers, writers, []


class Lock(contextlib.nullcontext):
    def acquire(self, *options: Any, **named: Any) -> bool: return True
    def release(self) -> None: pass


RLock: type = Lock


class Thread:
    """A daemon that sleeps is left asleep, since the process does not wait for it."""

    asleep = False

    def __init__(self, target: Any = None, args: Any = (), kwargs: Any = None, daemon: Any = False, **options: Any) -> None:
        self.run, self.daemon = lambda: target(*args, **(kwargs or {})), daemon

    def start(self) -> None:
        try:
            if getattr(self, "daemon", False):
                self.asleep = host.until_asleep(self.run)
            else:
                self.run()
        except BaseException:
            pass

    def join(self, timeout: Any = None) -> None:
        if self.asleep:
            host.give_up("it waits for a thread that sleeps")

    def is_alive(self) -> bool: return self.asleep


class Timer(Thread):
    def __init__(self, *options: Any, **named: Any) -> None: self.run = host.watchdog
    def cancel(self) -> None: pass


class _Spec:
    def __init__(self, name: str, origin: Any) -> None: self.name, self.origin, self.loader = name, origin, self
    def exec_module(self, module: Any) -> None: host.run_file(module, self.origin, self.name)


def spec_from_file_location(name: str, location: Any) -> _Spec: return _Spec(name, location)
def module_from_spec(spec: _Spec) -> Any: return host.new_module()
def import_module(name: str, package: Any = None) -> Any: return host.module(f"{package}{name}" if name.startswith(".") else name)
def find_spec(name: str) -> Any: return _Spec(name, None) if host.local_module(name) or host.needs(name) else None


def run_path(path: Any, init_globals: Any = None, run_name: str = "<run_path>") -> dict:
    return vars(host.run_file(host.new_module(), path, run_name))
