#!/usr/bin/env python3
"""Counts the llvm.nvvm.* intrinsics that get through ferry-nvvm and ptxas, beside those
that get through LLVM's back end. Usage: intrinsics.py PREFIX [ARCHITECTURE [REGEX]]

Each is called in a kernel of its own, on loaded values and with plausible immediates.
An overloaded one counts if any of a few choices of type works.
"""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import CUDA, PREFIX, argument

Record = dict[str, Any]
ARCHITECTURE = argument(2, "sm_90a")
WANTED = argument(3, "")
FERRY = [f"{PREFIX}/bin/ferry-nvvm", f"--arch={ARCHITECTURE}"]
LLC = ["llc-22", f"-mcpu={ARCHITECTURE}", "-mattr=+ptx88"]
REALS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}
CHOICES = [("i32", "float", "ptr"), ("i32", "half", "ptr addrspace(3)"), ("i64", "double", "ptr")]


def output(command: list[str], text: str = "") -> str | None:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return None if done.returncode else done.stdout


def spell(kind: Record, choice: tuple[str, str, str], overloads: list[str]) -> str:
    if "LLVMMatchType" in kind["!superclasses"]:
        return overloads[kind["Number"]] if kind["Number"] < len(overloads) else choice[1]
    name = kind["VT"]["def"]
    if name == "iPTR":
        return f"ptr addrspace({kind['Sig'][1] if len(kind['Sig']) > 1 else 0})"
    if vector := re.fullmatch(r"v(\d+)(\w+)", name):
        return f"<{vector[1]} x {REALS.get(vector[2], vector[2])}>"
    return str({"iAny": choice[0], "fAny": choice[1], "pAny": choice[2], **REALS}.get(name, name))


def kernels(name: str, intrinsic: Record, records: dict[str, Record]) -> Iterator[str]:
    results, parameters = (
        [records[t["def"]] for t in intrinsic[key]] for key in ("RetTypes", "ParamTypes")
    )
    properties = [records[p["def"]] for p in intrinsic["IntrProperties"]]
    immediates = {p["ArgNo"] - 1: 0 for p in properties if "ImmArg" in p["!superclasses"]}
    immediates |= {
        p["ArgNo"] - 1: p["Lower"]
        for p in properties
        if "Lower" in p and p["ArgNo"] - 1 in immediates
    }
    overloaded = [k for k in results + parameters if "LLVMAnyType" in k["!superclasses"]]
    for choice in CHOICES if overloaded else CHOICES[:1]:
        overloads = [spell(kind, choice, []) for kind in overloaded]
        returned = [spell(kind, choice, overloads) for kind in results]
        result = (
            "void"
            if not returned
            else returned[0]
            if len(returned) == 1
            else f"{{{', '.join(returned)}}}"
        )
        lines, arguments = [], []
        for index, kind in enumerate(spell(kind, choice, overloads) for kind in parameters):
            lines.append(
                f"%a{index} = load volatile {kind}, ptr %p"
                if "(6)" not in kind
                else f"%a{index} = inttoptr i32 %n to {kind}"
            )
            arguments.append(f"{kind} {immediates.get(index, f'%a{index}')}")
        lines.append(f"{'%r = ' * bool(returned)}call {result} @{name}({', '.join(arguments)})")
        lines += [f"store {result} %r, ptr %p"] * bool(returned)
        yield (
            'target triple = "nvptx64-nvidia-cuda"\ndefine ptx_kernel void @k(ptr %p, i32 %n) {\n'
            + "\n".join(lines)
            + "\nret void\n}\n"
        )


def assembles(compiler: list[str], modules: list[str]) -> bool:
    ptxas = [f"{CUDA}/bin/ptxas", f"-arch={ARCHITECTURE}", "-O0", "-", "-o", os.devnull]
    return any(
        (ptx := output(compiler, module))
        and ".extern .func" not in ptx
        and output(ptxas, ptx) is not None
        for module in modules
    )


def main() -> None:
    include = (output(["llvm-config-22", "--includedir"]) or "").strip()
    records = json.loads(
        output(
            ["llvm-tblgen-22", "--dump-json", f"-I{include}", f"{include}/llvm/IR/Intrinsics.td"]
        )
        or ""
    )
    modules = {}
    for key in records["!instanceof"]["Intrinsic"]:
        name = records[key]["LLVMName"] or "llvm." + key[4:].replace("_", ".")
        if name.startswith("llvm.nvvm.") and re.search(WANTED, name):
            modules[name] = list(kernels(name, records[key], records))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        ours, theirs = (
            {
                name
                for name, fine in zip(
                    modules, pool.map(assembles, [c] * len(modules), modules.values())
                )
                if fine
            }
            for c in (FERRY, LLC)
        )
    print(
        f"\nOf {len(modules)} intrinsics, on {ARCHITECTURE}, {len(ours)} get through Ferry and {len(theirs)} through LLVM."
    )
    print("Through LLVM alone:", *sorted(theirs - ours) or ["none"])


if __name__ == "__main__":
    main()
