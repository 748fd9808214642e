"""What a timing job is, and how it is measured."""

import statistics
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import psutil


@dataclass(frozen=True)
class Contest:
    """The calls to time, with their data already built.

    `peer_scale` multiplies the peer's time where it runs on a sample of the work. `compare`
    takes our result and the peer's, and describes their accuracy in a few words. A repeat in which
    the peer raises one of `failures` is left out, as its retries would flatter us.
    """

    ours: Callable[[], object]
    peer: Callable[[], object] | None = None
    peer_scale: float = 1.0
    compare: Callable[..., str] | None = None
    failures: tuple[type[Exception], ...] = ()


@dataclass(frozen=True)
class Job:
    """A row of the table. `prepare` is not timed, and takes the number of the repeat as a seed."""

    name: str
    prepare: Callable[[int], Contest]
    peer: str = ""
    repeats: int = 3


def timed(call: Callable[[], object]) -> tuple[object, float, float]:
    """The result of `call`, its seconds, and the peak resident memory meanwhile in GB."""
    process, finished, peak = psutil.Process(), threading.Event(), [0]

    def watch() -> None:
        while True:
            peak[0] = max(peak[0], process.memory_info().rss)
            if finished.wait(0.02):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        result = call()
        seconds = time.perf_counter() - start
    finally:
        finished.set()
        watcher.join()
    return result, seconds, peak[0] / 1e9


def jobs(module: str) -> list[Job]:
    return import_module(f"benchmarks.speed.{module}").JOBS


def measure(module: str, number: int) -> dict[str, object]:
    """Medians over the repeats, with us and the peer alternating on the same data."""
    job = jobs(module)[number]
    ours, peers, memory, peer_memory, notes = [], [], [], [], []
    for repeat in range(job.repeats):
        contest = job.prepare(repeat)
        result, seconds, peak = timed(contest.ours)
        if contest.peer is not None:
            try:
                peer_result, peer_seconds, peer_peak = timed(contest.peer)
            except contest.failures:
                notes.append("the peer failed")
                continue
            peers.append(peer_seconds * contest.peer_scale)
            peer_memory.append(peer_peak)
            if contest.compare is not None:
                notes.append(contest.compare(result, peer_result))
        ours.append(seconds)
        memory.append(peak)
    row: dict[str, object] = {"job": job.name, "s": statistics.median(ours), "GB": max(memory)}
    if peers:
        ratios = [b / a for a, b in zip(ours, peers, strict=True)]
        row |= {
            "peer": job.peer,
            "peer s": statistics.median(peers),
            "peer GB": max(peer_memory),
            "ratio": statistics.median(ratios),
            "each": " ".join(f"{ratio:.3g}" for ratio in ratios),
            "accuracy": "; ".join(notes),
        }
    return row
