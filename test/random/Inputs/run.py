#!/usr/bin/env python3
"""Generates a program for each seed, and compares its kernel with the same code on the host.

The status is 1 if a program gave a wrong result, crashed or timed out."""

import argparse
import os
import re
import shlex
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import actions
import heap_actions
from batch import Builder, Result, translation_unit
from program import Program

VERDICTS = ("right", "refused", "wrong", "crashed")
Results = dict[tuple[int, str], Result]


def seed_list(text: str) -> list[int]:
    seeds: set[int] = set()
    for part in text.split(","):
        first, _, last = part.partition("-")
        if not (span := range(int(first), int(last or first) + 1)):
            raise ValueError(part)
        seeds.update(span)
    return sorted(seeds)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("prefix", type=Path, help="Ferry's build folder or installation")
    add(
        "device",
        choices=["sim", "gpu", "host"],
        help="host checks the programs themselves, with sanitizers and without Ferry",
    )
    add("seeds", type=seed_list, help="such as 1-2000 or 7,12")
    add("--heap", action="store_true", help="add heap.cfg, and default to --programs=heap")
    add(
        "--programs",
        choices=["basic", "code", "heap"],
        help="basic (the default) has no code addresses, and only heap has pointers to any memory",
    )
    add("--levels", default="0,2", help="optimization levels (default: %(default)s)")
    add("--jobs", "-j", type=positive, default=len(os.sched_getaffinity(0)))
    add("--flags", default="", help="more flags for the compiler, as in --flags=-g")
    add("--arch", default="sm_90", help="the GPU's architecture (default: %(default)s)")
    add("--batch", type=positive, help="seeds in one file (default: 50 basic ones, or 5 others)")
    add("--timeout", type=positive, default=60, help="seconds for one seed (default: %(default)s)")
    add("--basic-writeback", action="store_true", help="put writeback on no view and no kernel")
    add("--strict", action="store_true", help="also fail if a program that must work is refused")
    add("--verbose", "-v", action="store_true", help="also print a line for each right seed")
    add("--source", action="store_true", help="print the source, and run nothing")
    options = parser.parse_args()
    options.programs = options.programs or ("heap" if options.heap else "basic")
    # Each indirect call may reach the functions of all seeds in its file, which slows the compiler.
    options.batch = options.batch or (50 if options.programs == "basic" else 5)
    options.header = "trial.h" if options.programs == "basic" else "heap.h"
    needs_ferry = options.device != "host" and not options.source
    if needs_ferry and options.programs == "heap" and not options.heap:
        parser.error("--programs=heap needs --heap")
    if needs_ferry and not (options.prefix / "share/ferry/common.cfg").exists():
        parser.error(f"{options.prefix} is no build folder or installation of Ferry")
    return options


def make_builder(options: argparse.Namespace, level: str, folder: Path) -> Builder:
    folder.mkdir()
    command = ["clang++-22", f"-O{level}"]
    if options.device == "host":
        command += [
            "-fsanitize=address,undefined",
            "-fno-sanitize-recover",
            "-D_GLIBCXX_ASSERTIONS",
        ]
    else:
        configs = [options.device] + ["heap"] * options.heap
        command += [f"--config={options.prefix.resolve()}/share/ferry/{c}.cfg" for c in configs]
        command += [
            f"--offload-arch={options.arch}",
            "--cuda-host-only",
            "-fplugin-arg-ferry-in-memory",
            f"-fplugin-arg-ferry-cache={folder}/cache",
        ]
        # Optimizing the host's half, or a cubin that the simulator ignores, would only take time.
        command += ["-Xarch_host", "-O0"]
        command += ["-Xcuda-ptxas", "-O0"] if options.device == "sim" else []
    command += shlex.split(options.flags)
    uses_ferry = options.device != "host"
    builder = Builder(command, options.header, folder, options.timeout, uses_ferry)
    builder.compile_support()
    return builder


def run_all(options: argparse.Namespace, sources: dict[int, str]) -> Results:
    levels, seeds = list(dict.fromkeys(options.levels.split(","))), list(sources)
    size = min(options.batch, -(-len(seeds) * len(levels) // options.jobs))
    batches = [seeds[start : start + size] for start in range(0, len(seeds), size)]
    results: Results = {}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        builders = list(pool.map(lambda o: make_builder(options, o, Path(folder, o)), levels))
        jobs = [
            (f"-O{level}", pool.submit(builder.results, {seed: sources[seed] for seed in batch}))
            for batch in batches
            for level, builder in zip(levels, builders)
        ]
        try:
            for level, job in jobs:
                for seed, result in sorted(job.result().items()):
                    results[seed, level] = result
                    if options.verbose or result.verdict != "right":
                        print(f"seed {seed} {level}: {result.verdict}: {result.detail}", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    return results


def kind_of(message: str) -> str:
    """Drops the names and numbers from a message."""
    message = re.sub(r"(?<!\w)'.*?'(?!\w)", "'…'", message)
    return re.sub(r"\b(0x[0-9a-f]+|\d+)\b", "N", message)


def print_refusals(title: str, refusals: Results) -> None:
    kinds = defaultdict(set)
    for (seed, _), result in refusals.items():
        kinds[kind_of(result.detail)].add(seed)
    if kinds:
        print(f"\n{title}")
    for kind, seeds in sorted(kinds.items(), key=lambda item: -len(item[1])):
        print(f"{len(seeds):6}, such as seed {min(seeds)}: {kind}")


def report(results: Results, doubtful: set[int], strict: bool) -> bool:
    """Prints the summary, and returns whether all is well."""
    refusals = {key: result for key, result in results.items() if result.verdict == "refused"}
    undue = {key: result for key, result in refusals.items() if key[0] not in doubtful}
    print_refusals("Refused, as Ferry may:", {k: r for k, r in refusals.items() if k not in undue})
    print_refusals("Refused, though they should work:", undue)

    checksums, refused = defaultdict(set), defaultdict(set)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for (seed, level), result in results.items():
        totals[level][result.verdict] += 1
        if result.verdict == "right":
            checksums[seed].add(result.detail)
        if result.verdict in ("right", "refused"):
            refused[seed].add(result.verdict == "refused")
    print()
    if uneven := [seed for seed, answers in refused.items() if len(answers) > 1]:
        print(f"These seeds are refused at only some levels: {uneven}")
    if unstable := [seed for seed, sums in checksums.items() if len(sums) > 1]:
        print(
            f"The generator is at fault, for the host's results vary with these seeds: {unstable}"
        )
    for level, counts in totals.items():
        print(f"{level}: {', '.join(f'{counts[verdict]} {verdict}' for verdict in VERDICTS)}")
    failed = any(counts["wrong"] or counts["crashed"] for counts in totals.values())
    return not (failed or unstable or (strict and (undue or uneven)))


def generate(options: argparse.Namespace, seed: int) -> Program:
    if options.programs == "basic":
        return actions.generate(seed, not options.basic_writeback)
    return heap_actions.generate(seed, heap=options.programs == "heap")


def main() -> int:
    options = parse_options()
    programs = {seed: generate(options, seed) for seed in options.seeds}
    doubtful = {seed for seed, program in programs.items() if program.doubts}
    # A compile error makes its whole batch compile again, so the likely ones share batches.
    order = sorted(programs, key=lambda seed: seed not in doubtful)
    sources = {seed: programs[seed].source() for seed in order}
    if options.source:
        print(translation_unit(sources, options.header), end="")
        return 0
    start = time.monotonic()
    results = run_all(options, sources)
    passed = report(results, doubtful, options.strict)
    seconds = time.monotonic() - start
    spent = os.times().children_user + os.times().children_system
    print(
        f"Of {len(sources)} programs, {len(sources) - len(doubtful)} should work. They took"
        f" {seconds:.0f} s: {len(sources) / seconds * 60:.0f} seeds a minute, and"
        f" {spent / len(results):.2f} core-seconds for each seed and level."
    )
    return not passed


if __name__ == "__main__":
    sys.exit(main())
