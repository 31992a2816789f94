#!/usr/bin/env python3
"""Tries each form in the simulator's table of instructions on edge values.

forms.py source           prints the CUDA program
forms.py inputs           prints what the program reads
forms.py record           reads what the program prints, and prints a summary
forms.py check SUMMARY    reads the same, and fails unless it agrees with the summary
forms.py compare ONE TWO  lists the cases in which two outputs of the program differ
forms.py corpus FOLDER    writes a form of each row as an input for the fuzzer
"""

import hashlib
import math
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from cases import Case, Column
from table import ROWS, Row, width
from values import CASES, EDGES, FORMATS, column, decode

# What these do is not a function of their operands. passages.cu tries them.
ELSEWHERE = {"bra", "exit", "trap", "bar", "nanosleep", "activemask", "mbarrier", "cp", "cvta"}
ELSEWHERE |= {"isspacep", "createpolicy", "applypriority", "discard", "pmevent"}
RECENT = ", from CUDA 12.8 on"
ALL, NAN = 2**64 - 1, 0x7FF8 << 48


def is_legal(words: list[str]) -> bool:
    """ptxas rejects .sat between integer types if no value could need it."""
    if words[:2] != ["cvt", "sat"] or "f" in words[2]:
        return True
    to, source = words[2:]
    if to[0] == source[0]:
        return width(to) < width(source)
    return to[0] == "u" or width(to) <= width(source)


def cases_of(row: Row) -> list[Case]:
    literals = [0, 0x80, 0x96, 0xCA, 0x1E, 0xFF] if "i" in row.inputs else [0]
    return [
        Case(row, words, literal) for words in filter(is_legal, row.forms()) for literal in literals
    ]


KERNELS = [(row, cases_of(row)) for row in ROWS if row.forms()[0][0] not in ELSEWHERE]


def columns_of(cases: list[Case]) -> list[Column]:
    read = [c for case in cases for c in case.inputs + ([case.initial()] if case.cell else [])]
    return list(dict.fromkeys(read))


# The first two are also the memory that no instruction writes.
COLUMNS = [("b64", 7), ("b64", 8), *columns_of([case for _, cases in KERNELS for case in cases])]


def source() -> None:
    print(f'constexpr unsigned Cases = {CASES};\n#include "harness.h"')
    for number, (row, cases) in enumerate(KERNELS):
        print(f"// {row.pattern}\nKERNEL(row{number}) {{\n  PROLOGUE;")
        for index in map(COLUMNS.index, columns_of(cases)):
            print(f"  uint64_t In{index} = In[{index} * Cases];")
        for case in cases:
            text = case.statement(lambda each: f"In{COLUMNS.index(each)}")
            print(f"  IF_RECENT({len(case.results())}, {text})" if case.is_recent else f"  {text}")
        print("}")
    sizes = [sum(len(case.results()) for case in cases) for _, cases in KERNELS]
    kernels = ", ".join(f"{{row{number}, {size}}}" for number, size in enumerate(sizes))
    print(f"int main() {{ return run({len(COLUMNS)}, {{{kernels}}}); }}")


def inputs() -> None:
    for each in COLUMNS:
        sys.stdout.buffer.write(array("Q", column(*each)))


def read(case: Case, stream: BinaryIO) -> list[array]:
    """The columns of results. All f64 NaNs count as one."""
    results = []
    for kind in case.results():
        words = array("Q")
        words.fromfile(stream, CASES)
        if kind == "f64" and case.words[0] not in ("mov", "selp", "copysign", "ld", "st"):
            words = array("Q", [NAN if word << 1 & ALL > 0x7FF << 53 else word for word in words])
        results.append(words)
    return results


def summary() -> Iterator[str]:
    """A hash for each row, and some results of each approximate instruction."""
    for row, cases in KERNELS:
        exact = defaultdict(list)
        for case in cases:
            results = read(case, sys.stdin.buffer)
            if "approx" in case.words or "full" in case.words:
                pairs = [a + (7 * a + 5) % EDGES * EDGES for a in range(EDGES)]
                sample = pairs if len(case.inputs) > 1 else range(EDGES)
                yield case.name + ": " + " ".join(f"{results[0][i]:x}" for i in sample)
            elif results:
                exact[row.pattern + RECENT * case.is_recent] += results
        for name, results in exact.items():
            yield name + ": " + hashlib.sha256(b"".join(results)).hexdigest()[:16]


def are_close(name: str, one: str, two: str) -> bool:
    opcode, *_, kind = name.split(".")
    lane = kind.removesuffix("x2")
    relative = 2.0 ** -min(FORMATS[lane][1] - 1, 15 if opcode == "tanh" else 19)
    absolute = 1e-6 if opcode in ("sin", "cos", "lg2") else decode(lane, 1)
    values = [
        [
            decode(lane, int(word, 16) >> start)
            for word in text.split()
            for start in range(0, width(kind), width(lane))
        ]
        for text in (one, two)
    ]
    return all(
        math.isclose(a, b, rel_tol=relative, abs_tol=absolute) or (math.isnan(a) and math.isnan(b))
        for a, b in zip(*values)
    )


def record() -> None:
    print(*summary(), sep="\n")


def check(path: str) -> None:
    recorded = dict(line.split(": ") for line in Path(path).read_text().splitlines())
    found = dict(line.split(": ") for line in summary())
    # The program ends its output with a mark if it has left these out.
    if sys.stdin.buffer.read() == b"old":
        found |= {name: text for name, text in recorded.items() if name.endswith(RECENT)}
    wrong = sorted(recorded.keys() ^ found.keys())
    for name in recorded.keys() & found.keys():
        is_sample = " " in found[name]
        if not (
            are_close(name, found[name], recorded[name])
            if is_sample
            else found[name] == recorded[name]
        ):
            wrong.append(name)
    for name in wrong:
        print(f"{name}\n  here:     {found.get(name)}\n  on a GPU: {recorded.get(name)}")
    sys.exit(bool(wrong))


def compare(first: str, second: str) -> None:
    with open(first, "rb") as one, open(second, "rb") as two:
        for case in (case for _, cases in KERNELS for case in cases):
            for a, b in zip(read(case, one), read(case, two)):
                wrong = [i for i in range(CASES) if a[i] != b[i]] if a != b else []
                for i in wrong[:: len(wrong) // 3 + 1]:
                    given = [case.initial()] * bool(case.cell) + case.inputs
                    values = " ".join(f"{column(*each)[i]:x}" for each in given)
                    print(f"{case.name} {values}: {a[i]:x} or {b[i]:x}, of {len(wrong)} cases")


def corpus(folder: str) -> None:
    """test/fuzz/ptx.cpp has the registers $0 to $2, of 16, 32 and 64 bits."""
    for number, row in enumerate(ROWS):
        if "j" not in row.inputs:
            case = Case(Row(row.pattern, row.results, row.inputs.replace("?", "")), row.forms()[-1])
            Path(folder, str(number)).write_text(case.seed())


if __name__ == "__main__":
    commands = {each.__name__: each for each in (source, inputs, record, check, compare, corpus)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
