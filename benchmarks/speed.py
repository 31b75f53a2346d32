"""Time every feature through the command line and through Python, each beside its floor. Run it on a quiet machine.

    python benchmarks/speed.py                      every row, on large inputs
    python benchmarks/speed.py --small              the same on small inputs, where start-up counts most
    python benchmarks/speed.py plain photo --runs 5

A floor is the least that such a job could cost: encoding, copying, parsing, or the bare library. Each run times the
floor, the command and the function in turn, and the table has the median of each and of their ratios.
"""

import argparse
import logging
import tempfile
from pathlib import Path
from statistics import median

from timings import datasets, detecting, generating
from timings.inputs import Inputs

ROWS = generating.ROWS | datasets.ROWS | detecting.ROWS


def cells(timings, side):
    """The median seconds of the command or of the function, and its median ratio to the floor."""
    if getattr(timings[0], side) is None:
        return f"{'':18}"
    seconds = median(getattr(each, side) for each in timings)
    return f"{seconds:10.2f}{median(getattr(each, side) / each.floor for each in timings):8.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--inputs", type=Path, help="a folder to keep the inputs in, for the next time")
    given = parser.parse_args()
    if unknown := set(given.rows) - ROWS.keys():
        parser.error(f"no such row: {', '.join(unknown)}")
    logging.getLogger("synthdet").setLevel(logging.ERROR)

    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs((given.inputs or Path(scratch)).resolve(), given.small)
        print(f"{'':20}{'floor s':>9}{'command s':>10}{'ratio':>8}{'Python s':>10}{'ratio':>8}  floor")
        for name in given.rows or ROWS:
            timings = []
            for _ in range(given.runs):
                with tempfile.TemporaryDirectory() as out:
                    timings.append(ROWS[name](inputs, Path(out)))
            floor = median(each.floor for each in timings)
            figures = f"{floor:9.2f}{cells(timings, 'command')}{cells(timings, 'python')}"
            print(f"{name:20}{figures}  {timings[0].floor_name}", flush=True)


if __name__ == "__main__":
    main()
