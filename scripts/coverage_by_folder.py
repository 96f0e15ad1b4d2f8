"""Prints the share of the lines and branches that the tests reach in each folder, from coverage.py's JSON report."""

import json
import sys
from collections import Counter
from pathlib import Path

reached, total = Counter(), Counter()
for name, file in json.loads(Path(sys.argv[1]).read_text())["files"].items():
    folder, counts = Path(name).relative_to("src/muster").parent.parts[:1], file["summary"]
    for key in ("".join(folder) or "(top)", "all"):
        reached[key] += counts["covered_lines"] + counts["covered_branches"]
        total[key] += counts["num_statements"] + counts["num_branches"]
for key in sorted(total):
    print(f"{key:12} {reached[key] / total[key]:6.1%} of {total[key]:,}")
