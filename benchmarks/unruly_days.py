"""Hold the dispatcher to its six properties on many days that mix all rules and all misbehaviour.

python benchmarks/unruly_days.py FIRST COUNT     # the days of these seeds; the tests have the first few
"""

import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from unruly import assert_keeps_the_properties


def main(first, count):
    totals = Counter()
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder:
            try:
                rehearsal = assert_keeps_the_properties(seed, Path(folder))
                totals.update(days=1, lines=rehearsal.lines, done=len(rehearsal.done))
            except Exception:
                totals.update(days=1, breaches=1)
                print(f"seed {seed}: {traceback.format_exc(limit=-2)[-1500:]}", flush=True)
        if not totals["days"] % 100 or totals["days"] == count:
            print(", ".join(f"{totals[name]:,} {name}" for name in ("days", "lines", "done", "breaches")), flush=True)
    return totals["breaches"]


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
