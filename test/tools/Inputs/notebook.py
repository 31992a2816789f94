"""Runs the notebook that tunes a kernel. Usage: notebook.py FILE"""

import json
import sys
from pathlib import Path

from kernel import Kernel

shown = []
with Kernel() as kernel:
    for cell in json.loads(Path(sys.argv[1]).read_text())["cells"]:
        if cell["cell_type"] == "code":
            status, more = kernel.run("".join(cell["source"]))
            assert status == "ok", more
            shown += more
assert any(kind == "stdout" and "fastest" in text for kind, text in shown)
assert not any(kind == "stderr" for kind, _ in shown)
first, second = (rows for kind, rows in shown if kind == "image")
assert first != second and len(set(first)) > 10
