"""Builds and runs many seeds as one program, and keeps a seed that fails from harming the rest."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from program import namespace

HERE = Path(__file__).resolve().parent
# With this status, a program says that the last seed that it reported has ended the CUDA context.
STATUS_AFTER_FAULT = 3
COMPILER_CRASH = re.compile(
    r"PLEASE submit|Stack dump|error in backend|nvJitLink failed|LLVM ERROR"
)


@dataclass(frozen=True)
class Result:
    # This is "right", "wrong", "refused" or "crashed".
    verdict: str
    # For a right result, this is its checksum.
    detail: str


def translation_unit(sources: dict[int, str], header: str) -> str:
    """Each seed's lines count as a file of their own, so that messages name the seed."""
    parts = [f'#line 1 "{namespace(seed)}"\n{source}' for seed, source in sources.items()]
    table = ", ".join(f"{{{seed}, {namespace(seed)}::run}}" for seed in sources)
    main = (
        '#line 1 "main"\n'
        "int main(int count, char **arguments) {\n"
        f"  const Seed seeds[] = {{{table}}};\n"
        "  return runSeeds(std::begin(seeds), std::end(seeds), count, arguments);\n"
        "}\n"
    )
    return "\n".join([f"#include <{header}>\n", *parts, main])


def execute(command: list[str], seconds: float, **environment: str) -> tuple[int, str]:
    """Returns the status and the output. A command that takes too long ends with SIGALRM."""
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env=os.environ | environment,
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            return -signal.SIGALRM, process.communicate()[0]
    return process.returncode, output


def ending(status: int) -> str:
    if status == -signal.SIGALRM:
        return "timed out"
    return f"ended with {signal.Signals(-status).name if status < 0 else f'status {status}'}"


def refusals(diagnostics: str, seeds: list[int]) -> dict[int, Result]:
    """Gives each seed the first error that, with its notes, names no other seed."""
    results: dict[int, Result] = {}
    for error in re.split(r"^(?=.*\berror: )", diagnostics, flags=re.MULTILINE):
        message = re.search(r"\berror: (.*)", error)
        named = [seed for seed in seeds if namespace(seed) in error]
        if message and len(named) == 1:
            results.setdefault(named[0], Result("refused", f"compiling: {message[1]}"))
    return results


class Builder:
    """Compiles with one command. `seconds` limits the time that one seed may take."""

    def __init__(
        self, command: list[str], header: str, folder: Path, seconds: int, uses_ferry: bool
    ) -> None:
        self.header = header
        self.command = [*command, "-std=c++20", "-w", "-ferror-limit=0", f"-I{HERE}"]
        self.command += ["-fno-crash-diagnostics", "-fno-caret-diagnostics"]
        self.folder, self.seconds, self.uses_ferry = folder, seconds, uses_ferry
        self.suffix = ".cu" if uses_ferry else ".cpp"
        self.support = folder / "trial.o"

    def compile_support(self) -> None:
        source = self.folder / f"support{self.suffix}"
        # With the same first line as a batch, it fills the cache of headers for all of them.
        source.write_text(f'#include <{self.header}>\n#include "trial.cpp"\n#include "heap.cpp"\n')
        status, output = execute([*self.command, "-c", str(source), "-o", str(self.support)], 600)
        if status:
            raise SystemExit(f"{output}The compiler {ending(status)} on trial.cpp.")

    def results(self, sources: dict[int, str]) -> dict[int, Result]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            source, program = Path(folder, f"batch{self.suffix}"), f"{folder}/batch"
            source.write_text(translation_unit(sources, self.header))
            command = [*self.command, str(source), str(self.support), "-o", program]
            status, output = execute(command, self.seconds + 5 * len(sources))
            if status == 0:
                results = self.run(program, list(sources))
                # If no seed survives, the fault may be one that keeps the module from loading.
                if len(sources) > 1 and all(r.verdict == "crashed" for r in results.values()):
                    return self.split(sources, [], next(iter(results.values())))
                return results
        failure = self.compile_failure(status, output)
        if len(sources) == 1:
            return dict.fromkeys(sources, failure)
        if failure.verdict == "refused" and (refused := refusals(output, list(sources))):
            rest = {seed: text for seed, text in sources.items() if seed not in refused}
            return refused | (self.results(rest) if rest else {})
        return self.split(sources, [seed for seed in sources if namespace(seed) in output], failure)

    def split(
        self, sources: dict[int, str], suspects: list[int], failure: Result
    ) -> dict[int, Result]:
        """Tries each suspect alone and the others together, or else the two halves."""
        seeds = list(sources)
        groups = [seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :]]
        if suspects:
            groups = [[seed] for seed in suspects] + [[s for s in seeds if s not in suspects]]
        results: dict[int, Result] = {}
        for group in filter(None, groups):
            results |= self.results({seed: sources[seed] for seed in group})
        if all(result.verdict != failure.verdict for result in results.values()):
            detail = f"only in one file with the seeds {seeds}: {failure.detail}"
            results[seeds[0]] = Result("crashed", detail)
        return results

    def compile_failure(self, status: int, output: str) -> Result:
        error = re.search(r"\berror: (.*)", output)
        message = error[1] if error else output.strip().partition("\n")[0]
        if status == 1 and error and self.uses_ferry and not COMPILER_CRASH.search(output):
            return Result("refused", f"compiling: {message}")
        return Result("crashed", f"the compiler {ending(status)}: {message}")

    def run(self, program: str, seeds: list[int]) -> dict[int, Result]:
        """Runs the seeds in the file's order, in a new process after each crash."""
        results: dict[int, Result] = {}
        while left := [seed for seed in seeds if seed not in results]:
            status, output = execute(
                [program, *map(str, left)],
                self.seconds * (len(left) + 1),
                SECONDS_FOR_EACH_SEED=str(self.seconds),
                # Programs leave the blocks behind their raw pointers allocated.
                ASAN_OPTIONS="detect_leaks=0",
            )
            said: list[str] = []
            last = None
            for line in output.splitlines():
                if not (match := re.fullmatch(r"seed (\d+): (\w+) ?(.*)", line)):
                    said.append(line.strip())
                    continue
                last = int(match[1])
                results[last] = self.judge(match[2], match[3], "\n".join(said))
                said = []
            unfinished = [seed for seed in left if seed not in results]
            reported = last is not None and status == STATUS_AFTER_FAULT
            if (status or unfinished) and not reported:
                detail = f"the program {ending(status)}: {' '.join(said)[:400]}"
                results[(unfinished or left[-1:])[0]] = Result("crashed", detail)
        return results

    @staticmethod
    def judge(verdict: str, detail: str, messages: str) -> Result:
        if verdict == "refused":
            reason = re.search(
                r"the launch of kernel .*? failed:? *(?:.* may follow\n)?(.*)", messages
            )
            if not reason:
                return Result("wrong", "the launch failed without a message from Ferry")
            return Result(verdict, f"launching: {reason[1]}")
        if verdict == "failed":
            if detail in messages:
                return Result("right", f"failed with '{detail}'")
            return Result("wrong", f"the message lacks '{detail}': {' '.join(messages.split())}")
        if verdict == "crashed":
            detail += ": " + messages.replace("\n", " ")
        return Result(verdict, detail)
