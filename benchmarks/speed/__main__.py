"""Times every job, each in a fresh process, and prints the tables in Markdown."""

import argparse
import os
import platform
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd
from rich.console import Console

from benchmarks.speed.harness import jobs, measure

MODULES = (
    "tensors",
    "gpu",
    "tables",
    "public",
    "emulation",
    "goals",
    "ax_loop",
    "solver",
    "scans",
    "commands",
    "designer",
    "files",
    "maps",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", help=f"any of {', '.join(MODULES)}; all by default")
    parser.add_argument("--only", default="", help="run the jobs whose name holds this text")
    parser.add_argument("--tables", default="", help="the folder of the measured tables")
    options, console, rows = parser.parse_args(), Console(stderr=True, markup=False), []
    os.environ["BENCHMARK_TABLES"] = options.tables  # The jobs' processes inherit it.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        for module in options.modules or MODULES:
            for number, job in enumerate(jobs(module)):
                if options.only in job.name:
                    rows.append(processes.submit(measure, module, number).result())
                    console.print(str(rows[-1]), soft_wrap=True)
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for with_peer in (True, False):
        if part := [row for row in rows if ("peer" in row) == with_peer]:
            print("\n" + pd.DataFrame(part).to_markdown(index=False, floatfmt=".3g", missingval=""))


if __name__ == "__main__":
    main()
