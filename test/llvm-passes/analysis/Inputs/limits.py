"""Prints a module that strains one limit of the access analysis. Usage: limits.py LIMIT SIZE"""

import sys


def cells(size):
    """Stores @a in `size` elements of a local array and @b in the next, then loads the first."""
    stores = "".join(
        f"%at{i} = getelementptr ptr, ptr %array, i64 {i}\n"
        f"store ptr {'@a' if i < size else '@b'}, ptr %at{i}\n"
        for i in range(size + 1)
    )
    return f"%array = alloca [{size + 1} x ptr]\n{stores}%first = load ptr, ptr %array", ""


def host_objects(size):
    """Follows all size * size references behind @refs. Those of the last row come last."""
    rows = "".join(
        f"%row{i} = load ptr, ptr getelementptr (ptr, ptr @refs, i64 {i})\n"
        f"call void @llvm.memcpy.p0.p0.i64(ptr %copy{i}, ptr %row{i}, i64 {8 * size}, i1 false)\n"
        for i in range(size)
    )
    copies = "".join(f"%copy{i} = alloca [{size} x ptr]\n" for i in range(size))
    return f"{copies}{rows}%last = load ptr, ptr %row{size - 1}", ""


def contexts(size):
    """Makes size * (size + 1) contexts, then passes @a and @b through one function."""

    def calls(callee):
        return "".join(f"%l{i} = alloca ptr\ncall void @{callee}(ptr %l{i})\n" for i in range(size))

    kernel = calls("middle")
    kernel += "%first = call ptr @same(ptr @a)\n%second = call ptr @same(ptr @b)"
    leaves = calls("leaf")
    return kernel, (
        f"define void @middle(ptr %p) {{\n{leaves}ret void\n}}\n"
        "define void @leaf(ptr %p) { ret void }\n"
        "define ptr @same(ptr %p) { ret ptr %p }"
    )


def nesting(size):
    """Passes @a down a chain of `size` functions, and back up."""
    chain = "".join(
        f"define ptr @f{i}(ptr %p) {{\n%q = call ptr @f{i + 1}(ptr %p)\nret ptr %q\n}}\n"
        for i in range(1, size)
    )
    return "%result = call ptr @f1(ptr @a)", f"{chain}define ptr @f{size}(ptr %p) {{ ret ptr %p }}"


def record_of(element, size):
    fields = ", ".join(
        f'!{{!"name", !"r{i}", !"bit-offset", i64 {64 * i}, !"type", i64 {element}}}'
        for i in range(size)
    )
    return f'!{{!"kind", !"record", !"size", i64 {8 * size}, !"fields", !{{{fields}}}}}'


LIMITS = {"cells": cells, "host-objects": host_objects, "contexts": contexts, "nesting": nesting}
size = int(sys.argv[2])
kernel, functions = LIMITS[sys.argv[1]](size)
print(f"""target triple = "nvptx64-nvidia-cuda"
@a = external global i32
@b = external global i32
@refs = external global [{size} x ptr]
define ptx_kernel void @k() {{
{kernel}
ret void
}}
{functions}
!ferry.module = !{{!0}}
!ferry.types = !{{!10, !11, !12, !13, !14}}
!ferry.globals = !{{!20, !21, !22}}
!ferry.kernels = !{{!30}}
!0 = !{{!"version", i64 1}}
!10 = !{{!"size", i64 4}}
!11 = !{{!"kind", !"reference", !"size", i64 8, !"element", i64 0}}
!12 = {record_of(1, size)}
!13 = !{{!"kind", !"reference", !"size", i64 8, !"element", i64 2}}
!14 = {record_of(3, size)}
!20 = !{{!"global", ptr @a, !"type", i64 0}}
!21 = !{{!"global", ptr @b, !"type", i64 0}}
!22 = !{{!"global", ptr @refs, !"type", i64 4}}
!30 = !{{!"kernel", ptr @k}}""")
