"""Running a user's simulator through any `concurrent.futures.Executor`."""

import math
import multiprocessing
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

# Returns a number, a pair of a number and its standard error, or a mapping of names to those.
Simulator = Callable[..., Any]
Measured = float | tuple[float, float]


@dataclass(frozen=True)
class Outcome:
    """What a run returned, in plain floats, or else why it has no result."""

    value: Measured | dict[str, Measured] | None
    failure: str = ""

    def results(self, name: str) -> dict[str, tuple[float, float]]:
        """Each result that the run has, with its standard error or NaN. A bare one gets `name`."""
        found = self.value if isinstance(self.value, dict) else {name: self.value}
        pairs = {
            key: result if isinstance(result, tuple) else (result, math.nan)
            for key, result in found.items()
            if result is not None
        }
        return {key: pair for key, pair in pairs.items() if not math.isnan(pair[0])}


class SimulatorPool:
    """Calls `simulator(**inputs)` on an executor, so that no run can take down another.

    Without an executor, runs share this machine's cores. Each run has a process of its own, except
    in a `ThreadPoolExecutor` without a `timeout` (in seconds, from the run's start). That process
    and any programs that it started are killed when its time is up, when it crashes, and when the
    process that started it ends. Lambdas and notebook functions are fine.
    """

    def __init__(
        self, simulator: Simulator, executor: Executor | None = None, timeout: float | None = None
    ) -> None:
        if not callable(simulator):
            raise ValueError(f"The simulator must be callable, not {simulator!r}.")
        if timeout is not None and not 0 < timeout < math.inf:
            raise ValueError(f"timeout must be a positive number of seconds, not {timeout}.")
        self._simulator, self._timeout, self._owned = simulator, timeout, executor is None
        self._executor = executor or ThreadPoolExecutor(os.cpu_count())
        self._futures: list[Future] = []
        self._packed = None
        if timeout or not isinstance(executor, ThreadPoolExecutor):
            import cloudpickle

            try:
                self._packed = cloudpickle.dumps(simulator)
            except (TypeError, pickle.PicklingError) as error:
                problem = f"The simulator cannot be sent to another process ({error})."
                raise ValueError(f"{problem} Pass a ThreadPoolExecutor and no timeout.") from None

    def submit(self, inputs: Mapping[str, Any]) -> Future:
        """Start a run. `outcome` reads the future."""
        if self._packed is None:
            future = self._executor.submit(_call, self._simulator, dict(inputs))
        else:
            run = _in_process_pool if isinstance(self._executor, ProcessPoolExecutor) else _isolated
            future = self._executor.submit(run, self._packed, dict(inputs), self._timeout)
        self._futures.append(future)
        return future

    def close(self) -> None:
        """Cancel the runs that have not started. A caller's executor stays open."""
        for future in self._futures:
            future.cancel()
        if self._owned:
            self._executor.shutdown(wait=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def outcome(future: Future) -> Outcome:
    """What became of a finished run."""
    if future.cancelled():
        return Outcome(None, "cancelled")
    error = future.exception()
    if error is not None:
        plain = isinstance(error, ChildProcessError)
        return Outcome(None, (str(error) if plain else f"{type(error).__name__}: {error}")[:500])
    found = Outcome(future.result())
    values = [value for value, _ in found.results("").values()]
    is_usable = values and all(map(math.isfinite, values))
    return found if is_usable else Outcome(None, f"it returned {found.value}")


def _call(simulator: Simulator, inputs: dict[str, Any]) -> Measured | dict[str, Measured]:
    return _plain(simulator(**inputs))


def _plain(returned: Any) -> Measured | dict[str, Measured]:
    def measured(result: Any) -> Measured:
        if not isinstance(result, tuple | list):
            return math.nan if result is None else float(result)
        value, error = (math.nan if number is None else float(number) for number in result)
        if error < 0 or error == math.inf:
            raise ValueError(f"{error} is no standard error.")
        return value, error

    if hasattr(returned, "items"):  # A mapping, or a pandas Series.
        return {str(name): measured(result) for name, result in returned.items()}
    return measured(returned)


# The run imports only what the simulator needs, so it starts in a few hundredths of a second.
_RUN = """
import pathlib, pickle, sys
folder = pathlib.Path(sys.argv[1])
sys.path[:], simulator, inputs = pickle.loads((folder / "job").read_bytes())
import cloudpickle
try:
    (folder / "value").write_bytes(cloudpickle.dumps(pickle.loads(simulator)(**inputs)))
except Exception as error:
    (folder / "error").write_text(ascii(f"{type(error).__name__}: {error}")[1:-1])
"""

# A process that is killed cannot clean up, and a busy run cannot watch, so a third one does both.
# It remembers the run's programs as it goes, because a crash would leave them without a parent.
_GUARD = """
import contextlib, os, shutil, signal, sys, time
for name in ("SIGINT", "SIGTERM"):
    signal.signal(getattr(signal, name), signal.SIG_IGN)
time.sleep(0.1)
import psutil

def lives(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

folder, parent, run, family = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), []
while lives(run):
    with contextlib.suppress(psutil.NoSuchProcess):
        root = psutil.Process(run)
        known = (process for process in family if process.is_running())
        family = list(dict.fromkeys([root, *root.children(recursive=True), *known]))
    if not lives(parent) or os.path.exists(os.path.join(folder, "stop")):
        break
    time.sleep(0.2)
for process in family:
    with contextlib.suppress(psutil.Error):
        process.kill()
if not lives(parent):
    shutil.rmtree(folder, ignore_errors=True)
"""


def _isolated(
    simulator: bytes, inputs: dict[str, Any], timeout: float | None
) -> Measured | dict[str, Measured]:
    def start(script: str, *arguments: object) -> subprocess.Popen:
        command = [sys.executable, "-P", "-c", script, *map(str, arguments)]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        job, value, error, stop = (Path(folder, name) for name in ("job", "value", "error", "stop"))
        job.write_bytes(pickle.dumps((sys.path, simulator, inputs)))
        with start(_RUN, folder) as run, start(_GUARD, folder, os.getpid(), run.pid) as guard:
            try:
                if run.wait(timeout) == 0 and value.exists():
                    guard.kill()
            except subprocess.TimeoutExpired:
                raise ChildProcessError(f"timed out after {timeout:g} s") from None
            finally:
                stop.touch()
        if value.exists():
            return _plain(pickle.loads(value.read_bytes()))
        crash = f"crashed with exit code {run.returncode}"
        raise ChildProcessError(error.read_text() if error.exists() else crash)


def _in_process_pool(*job: Any) -> Measured | dict[str, Measured]:
    _end_with_parent()
    return _isolated(*job)


@cache
def _end_with_parent() -> None:
    """The workers of a `ProcessPoolExecutor` would outlive a parent that is killed."""
    import psutil

    def watch(pid: int) -> None:
        try:
            psutil.Process(pid).wait()
        finally:
            os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=(parent.pid,), daemon=True).start()
