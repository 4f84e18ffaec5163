"""Times shrinkpath beside R glmnet and scikit-learn, on one thread, and prints a Markdown table.

An error is the objective's relative excess over the best one found, at the worst alpha. shrinkpath
runs at its defaults. A peer runs at the loosest tolerance with an error under 1e-6, and at its
default tolerance. A speed-up is over the faster peer, and ">" marks one that ran out of time.
"""

import argparse
import shutil
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from . import report
from .measure import HERE, measure
from .workloads import HEADLINE, SWEEP


def main():
    parser = argparse.ArgumentParser(prog="python -m benches.compare", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", default=["*"], help="workloads, or patterns such as 'sparse-*'")
    add("--sweep", action="store_true", help="use the sweep's workloads, not the headline ones")
    add("--list", action="store_true", help="describe the workloads and stop")
    add("--fresh", action="store_true", help="time the peers even where their times are cached")
    add("--limit", type=float, help="seconds for one run of a peer (10, or 4 in the sweep)")
    add("--rscript", default="Rscript", help="of an R with glmnet 5.0 or later")
    add("--cache", type=Path, default=HERE.parents[1] / ".asv" / "compare", help="data and times")
    add("--chart", type=Path, help="draw the speed-ups to this .svg or .png file")
    args = parser.parse_args()

    known, chosen = SWEEP if args.sweep else HEADLINE, {}
    for pattern in args.names:
        matches = {name: work for name, work in known.items() if fnmatchcase(name, pattern)}
        if not matches:
            parser.error(f"{pattern!r} matches none of: {' '.join(known)}")
        chosen |= matches
    if args.list:
        print(*(f"{name:18} {work}" for name, work in chosen.items()), sep="\n")
        return
    if not (rscript := shutil.which(args.rscript)):
        parser.error(f"{args.rscript} was not found: install R and glmnet, or pass --rscript")

    limit = args.limit or (4 if args.sweep else 10)
    settings = dict(
        cache=args.cache, rscript=Path(rscript).absolute(), limit=limit, fresh=args.fresh
    )
    results = []
    print(report.header())
    for name, work in chosen.items():
        results.append(measure(name, work, **settings))
        print(report.row(results[-1]), flush=True)
    print("\n" + report.summary(results))
    if args.chart:
        report.draw(results, args.chart)
    sys.exit(bool(report.inaccurate(results)))


if __name__ == "__main__":
    main()
