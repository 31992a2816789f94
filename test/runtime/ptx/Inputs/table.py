"""Reads the simulator's table of instructions, which runtime/sim/ptx/Forms.h explains."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[4] / "runtime/sim/ptx"
TEXT = re.sub(r'"\s+"', "", "".join(path.read_text() for path in sorted(FOLDER.glob("*.cpp"))))
SETS = dict(re.findall(r'\{"(<[\w-]+>)",\s*"([^"]*)"\}', TEXT))
TYPE = re.compile(r"pred|(?:[busf]|bf|tf)(\d+)(x2)?|e\dm\dx2")
# For an access to memory, each combination of these and of the types is a case of its own.
OPERATIONS = {"v2", "and", "inc", "min"}


def alternatives(group: str) -> list[str]:
    words = [""] if group[0] == "[" else []
    for word in group.strip("[]").split("|"):
        words += alternatives(SETS[word]) if word in SETS else [word]
    return words


def width(kind: str) -> int:
    match = TYPE.fullmatch(kind)
    assert match
    return 1 if kind == "pred" else int(match[1] or 8) * (2 if kind.endswith("x2") else 1)


@dataclass
class Row:
    pattern: str
    results: str
    inputs: str

    def forms(self) -> list[list[str]]:
        """Each mnemonic, in words. The orderings, scopes and hints of an access take turns."""
        groups = [alternatives(group) for group in self.pattern.split()]
        takes_turns = [
            "m" in self.inputs and not TYPE.fullmatch(group[-1]) and OPERATIONS.isdisjoint(group)
            for group in groups
        ]
        cases = list(itertools.product(*([""] if t else g for g, t in zip(groups, takes_turns))))
        forms = []
        for number in range(max(len(cases), *map(len, groups))):
            choices = zip(groups, takes_turns, cases[number % len(cases)])
            words = [group[number % len(group)] if turn else word for group, turn, word in choices]
            forms.append([word for word in words if word])
        return forms


ROWS = [Row(*row) for row in re.findall(r'\{"([^"]*)",\s*"([a-z]*)=([a-z?]*)",', TEXT)]
