"""Rerun the active-learning paper's experiments on the built-in simulator (assumed kinetics)."""

import argparse
from pathlib import Path

from benchmarks.paper.data import FULL, QUICK
from benchmarks.paper.experiments import STEPS, rerun
from benchmarks.paper.page import paper_page
from benchmarks.paper.tables import all_tables
from botorch_galvanic.io import write_table
from botorch_galvanic.progress import progress
from botorch_galvanic.saving import write_file


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("paper-results"), metavar="DIR")
    parser.add_argument("--quick", action="store_true", help="toy sizes, to check that it runs")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    if options.seed < 0:
        parser.error(f"--seed must be at least 0, not {options.seed}")
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder {options.out}: {error.strerror}")

    sizes = QUICK if options.quick else FULL
    with progress(
        "Rerunning the paper", len(sizes.pools) * (STEPS + sizes.random_seeds)
    ) as advance:
        reruns = {pool: rerun(pool, sizes, options.seed, advance) for pool in sizes.pools}
    tables = all_tables(reruns)
    for name, table in tables.items():
        write_table(table, options.out / f"{name}.csv")
    page = write_file(options.out / "report.html", paper_page(reruns, tables, sizes))
    print(tables["claims"].to_markdown(index=False))
    print(f"\nWrote {page}, and its tables as CSV files beside it.")


if __name__ == "__main__":
    main()
