"""Checks the source's includes against a page's table of folders: layers.py PAGE ROOT."""

import re
import sys
from pathlib import Path

page, root = map(Path, sys.argv[1:])
rows = re.findall(r"^\| `([\w/.-]+(?:/|\.h))` \|", page.read_text(), re.MULTILINE)
tops = sorted({row.split("/")[0] for row in rows})


def row_of(path):
    """A header's own row, with its source file, or else the row of its folder."""
    own = str(Path(path).with_suffix(".h"))
    return own if own in rows else f"{Path(path).parent}/"


problems = set()
for file in (f for top in tops for f in (root / top).rglob("*") if f.suffix in (".h", ".cpp")):
    name = file.relative_to(root)
    if row_of(name) not in rows:
        problems.add(f"{row_of(name)} has no row in {page.name}")
        continue
    above = rows[: rows.index(row_of(name))]
    for included in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
        if row_of(included) in above or included.startswith(".."):
            problems.add(f"{name} includes {included}, which is not below it")
print(*sorted(problems), sep="\n")
sys.exit(bool(problems))
