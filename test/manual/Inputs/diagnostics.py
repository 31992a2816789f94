"""Checks docs/diagnostics.md against the messages in the source. Usage: diagnostics.py SOURCE"""

import re
import sys
from pathlib import Path

source = Path(sys.argv[1])
REPORT = re.compile(
    r"\b(error|diagnose|report|[rR]efuse\w*|say|warn|createStringError|[fF]ail|die|stop|unsupported"
    r"|emitTrap|replaceByTrap|emitError|keep)\("
)
LITERAL = re.compile(r'R"\((.*?)\)"|"((?:\\.|[^"\\])*)"|\'(?:\\.|[^\'\\])\'|//[^\n]*', re.DOTALL)
# Those of llvm::formatv and of printf. A session's commands, such as %undo, are not among them.
PLACEHOLDER = re.compile(r"\{\d*(?:[,:][^{}\s]*)?\}|%(?:z|ll?)?[dsux]\b")
SHORTEST = 9
# These only add to a message that is listed.
ADDITIONS = ["in kernel '", "warning: kernel '"]


def words(code, start, whole):
    """The literals from `start`, to the end of the call or of the code. … stands for all else."""
    text, depth = "", 1
    while start < len(code) and (depth or whole):
        if literal := LITERAL.match(code, start):
            text += (literal[1] or literal[2] or "").replace('\\"', '"')
            start = literal.end()
            continue
        depth += (code[start] == "(") - (code[start] == ")")
        text += "" if code[start].isspace() or text.endswith("…") else "…"
        start += 1
    return re.sub("…+", "…", PLACEHOLDER.sub("…", text))


everything, messages = "", []
for folder in ("clang-plugin", "llvm-passes", "runtime", "tools"):
    for path in sorted((source / folder).rglob("*")):
        if path.suffix in (".cpp", ".h"):
            code = path.read_text()
            everything += words(code, 0, whole=True)
            messages += [(path, words(code, m.end(), whole=False)) for m in REPORT.finditer(code)]

page = (source / "docs/diagnostics.md").read_text()
cells = re.findall(r"^\| (.*?) \|", page, re.MULTILINE) + re.findall(
    r"^After `.*?`", page, re.MULTILINE
)
listed = [span for cell in cells for span in re.findall("`(.*?)`", cell)]
parts = [span for span in listed if len(span) >= SHORTEST]

problems = [f"write … for the placeholder {raw!r}" for raw in PLACEHOLDER.findall(page)]
problems += [f"in no source file: {part!r}" for part in parts if part not in everything]
problems += [
    f"not listed: {path.name}: {text!r}"
    for path, text in messages
    if re.search("[a-z] [a-z]", text) and not any(part in text for part in parts + ADDITIONS)
]
assert len(messages) > 100
sys.exit("\n".join(problems) or None)
