"""`subprocess`, and the functions of `os` that start programs."""
import atexit
import io
import os
import sys

PIPE: str = "pipe"
DEVNULL: str = "ignore"
STDOUT: str = "stdout"


class SubprocessError(Exception):
    def __str__(self) -> str: return f"Command '{self.cmd}' {self._outcome}"


class TimeoutExpired(SubprocessError):
    def __init__(self, cmd: Any, timeout: float) -> None:
        self.cmd, self.timeout, self.output, self.stdout, self.stderr = cmd, timeout, None, None, None
        self._outcome = f"timed out after {timeout} seconds"


class CalledProcessError(SubprocessError):
    def __init__(self, returncode: int, cmd: Any, output: Any = None, stderr: Any = None) -> None:
        self.returncode, self.cmd, self.output, self.stdout, self.stderr = returncode, cmd, output, output, stderr
        self._outcome = f"returned non-zero exit status {returncode}."


class CompletedProcess:
    def __init__(self, args: Any, returncode: int, stdout: Any = None, stderr: Any = None) -> None:
        self.args, self.returncode, self.stdout, self.stderr = args, returncode, stdout, stderr

    def check_returncode(self) -> None:
        if self.returncode:
            raise CalledProcessError(self.returncode, self.args, self.stdout, self.stderr)


def _route(stream: Any, own: Any) -> str:
    return "inherit" if stream is None or stream is own else stream if stream in (DEVNULL, STDOUT) else PIPE


def _argv(args: Any, shell: bool, executable: Any) -> list:
    argv = [args] if host.is_open(args) or not isinstance(args, (list, tuple)) else list(args)
    return [executable or "/bin/sh", "-c", *argv] if shell else [executable, *argv[1:]] if executable else argv


def _is_text(options: dict) -> bool: return any(options.get(name) for name in ("text", "universal_newlines", "encoding", "errors"))


def _deliver(raw: str, stream: Any, options: dict) -> Any:
    """What the script sees of a child's output."""
    if stream == PIPE:
        return io.as_text(raw, options.get("encoding"), options.get("errors")) if _is_text(options) else host.bytes(raw)
    if isinstance(stream, io.StringIO):
        host.write(stream.name, raw, True)


def run(args: Any, input: Any = None, capture_output: bool = False, timeout: Any = None, check: bool = False,
        shell: bool = False, cwd: Any = None, env: Any = None, stdin: Any = None, stdout: Any = None,
        stderr: Any = None, executable: Any = None, **options: Any) -> CompletedProcess:
    host.only(options, "text universal_newlines encoding errors bufsize close_fds start_new_session creationflags")
    argv = _argv(args, shell, executable)
    if input is not None and not host.is_open(input) and isinstance(input, str) != _is_text(options):
        raise TypeError("the input and the mode of the pipe differ in whether they are text")
    if input is None and _route(stdin, sys.stdin) != "inherit":
        input = stdin.read() if isinstance(stdin, io.StringIO) else ""
    if capture_output:
        stdout = stderr = PIPE
    ran = host.spawn(argv, input, env, cwd, timeout, _route(stdout, sys.stdout), _route(stderr, sys.stderr))
    if ran.missing:
        host.fail("ENOENT", str(argv[0]))
    if ran.timed_out:
        raise TimeoutExpired(args, timeout)
    if stdout is sys.stderr:
        sys.stderr.write(ran.stdout)
    if stderr is sys.stdout:
        host.write_through(1, ran.stderr)
    done = CompletedProcess(args, ran.status, _deliver(ran.stdout, stdout, options), _deliver(ran.stderr, stderr, options))
    if check:
        done.check_returncode()
    return done


def call(args: Any, **options: Any) -> int: return run(args, **options).returncode
def check_call(args: Any, **options: Any) -> int: return run(args, check=True, **options).returncode
def check_output(args: Any, **options: Any) -> str: return run(args, check=True, stdout=PIPE, **options).stdout
def getoutput(command: str) -> str: return getstatusoutput(command)[1]
def popen(command: str) -> Any: return io.StringIO(run(command, shell=True, stdout=PIPE, text=True).stdout)
def execvpe(program: str, args: list, env: Any) -> None: host.drop_unflushed() or os._exit(call([program, *args[1:]], env=env))
def execvp(program: str, args: list) -> None: execvpe(program, args, None)
def execv(program: str, args: list) -> None: execvpe(program, args, None)


def system(command: str) -> int:
    status = call(command, shell=True)
    return status if host.is_open(status) else status * 256


def getstatusoutput(command: str) -> tuple:
    done = run(command, shell=True, stdout=PIPE, stderr=STDOUT, text=True)
    return done.returncode, done.stdout.rstrip("\n")


class Popen:
    """The child runs when the script first waits for it, or else as the script ends."""

    def __init__(self, args: Any, **options: Any) -> None:
        self.args, self._options, self._done, self.pid = args, options, None, os.getpid()
        self._pipe = io.StringIO if _is_text(options) else io.BytesIO
        self.stdin = self._pipe()
        atexit.register(self._leave)

    def _leave(self) -> None:
        if self._done is None:
            argv = _argv(self.args, self._options.get("shell"), self._options.get("executable"))
            host.detach(argv, "", self._options.get("env"), self._options.get("cwd"))

    def communicate(self, input: Any = None, timeout: Any = None) -> tuple:
        if self._done is None:
            self._done = CompletedProcess(self.args, -9, "", "")
            self._done = run(self.args, input=input or self.stdin.getvalue() or None, timeout=timeout, **self._options)
        return self._done.stdout, self._done.stderr

    def wait(self, timeout: Any = None) -> int: return self.communicate(timeout=timeout) and self._done.returncode
    def poll(self) -> int: return self.wait()
    def kill(self) -> None: pass
    def terminate(self) -> None: pass
    def __enter__(self) -> Any: return self
    def __exit__(self, *error: Any) -> None: pass
    @property
    def returncode(self) -> int: return self.wait()
    @property
    def stdout(self) -> Any: return self._pipe(self.communicate()[0])
    @property
    def stderr(self) -> Any: return self._pipe(self.communicate()[1])
