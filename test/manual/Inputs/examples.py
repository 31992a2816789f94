"""Runs the manual's console blocks, and checks its source blocks and its links.
Usage: examples.py SOURCE PREFIX sim|gpu SCRATCH"""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

source, prefix, device, scratch = *map(Path, sys.argv[1:3]), sys.argv[3], Path(sys.argv[4])
pages = [source / "README.md", *sorted((source / "docs").rglob("*.md"))]


def lines(text):
    return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"


def make_prefix():
    """Without a GPU, gpu.cfg stands for the simulator."""
    shutil.copytree(prefix / "share/ferry", scratch / "P/share/ferry", symlinks=True)
    for folder in ("bin", "include", "lib"):
        (scratch / "P" / folder).symlink_to(prefix / folder)
    if device == "sim":
        shutil.copy(prefix / "share/ferry/sim.cfg", scratch / "P/share/ferry/gpu.cfg")
    return scratch / "P"


def run(block, environment):
    for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, *rest = step.splitlines()
        command = command.replace("opt-22", "opt")
        if device == "sim":
            command = command.replace("cmake -B", "cmake -DFERRY_SIMULATOR=ON -B")
        typed = "".join(f"{line[7:]}\n" for line in rest if line.startswith("ferry> "))
        print("$", command, flush=True)
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"],
            cwd=scratch / "examples",
            env=environment,
            input=typed,
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout
        printed = iter(done.stdout.splitlines())
        for line in (line for line in rest if not line.startswith("ferry> ")):
            whole = re.compile(rf"(?<![\w.]){re.escape(line)}(?!\w)")
            assert any(map(whole.search, printed)), f"{line!r} is not in:\n{done.stdout}"


def check_links(page, text):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = (re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles)
            assert anchor in anchors, f"{page.name}: {anchor}"


shutil.copytree(source / "docs/examples", scratch / "examples")
examples = [lines(f.read_text()) for f in (scratch / "examples").rglob("*") if f.is_file()]
environment = {**os.environ, "P": str(make_prefix()), "XDG_CACHE_HOME": str(scratch)}
blocks = 0
for page in pages:
    text = page.read_text()
    check_links(page, re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL))
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if kind == "console":
            run(textwrap.dedent(block), environment)
            blocks += 1
        elif kind not in ("sh", "text"):
            assert any(lines(block) in each for each in examples), f"in no example:\n{block}"
assert blocks
