"""Measures the installed ESGen and prints the tables of docs/performance.md."""

import argparse
import tempfile
from pathlib import Path

from comparison import compare
from contenders import WORKLOADS, available
from scaling import scale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--protos", type=Path, default=WORKLOADS.parents[1] / "ops", help="a folder of REG_OP headers")
    parser.add_argument("--only", choices=["comparison", "scaling"], help="measure one table")
    parser.add_argument("--without-original", action="store_true", help="leave out its builds, which take minutes")
    args = parser.parse_args()

    contenders = available(with_original=not args.without_original)
    with tempfile.TemporaryDirectory() as work:
        if args.only != "scaling":
            compare(contenders, args.protos.resolve(), Path(work))
        if args.only != "comparison":
            scale(contenders[0], Path(work))


if __name__ == "__main__":
    main()
