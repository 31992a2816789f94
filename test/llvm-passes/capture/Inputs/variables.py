"""Prints a module in which two kernels call a function that reads COUNT variables.

Usage: variables.py COUNT. The second kernel writes one of them back, so it has none in a parameter.
"""

import sys

numbers = range(int(sys.argv[1]))
print('target triple = "nvptx64-nvidia-cuda"')
for i in numbers:
    print(f"@v{i} = external global i32")
    keys = f'!"global", ptr @v{i}, !"key", !"v{i}", !"type", i64 0, !"writeback", i64 1'
    print(f"!{i + 10} = !{{{keys}}}")
notes = ", ".join(f"!{i + 10}" for i in numbers)
loads = "".join(f"%x{i} = load i32, ptr @v{i}\n" for i in numbers)
print(f"""define internal void @sum() {{
{loads}ret void
}}
define ptx_kernel void @reads() "target-cpu"="sm_70" "target-features"="+ptx81" {{
call void @sum()
ret void
}}
define ptx_kernel void @writes() {{
call void @sum()
%old = atomicrmw add ptr @v0, i32 1 monotonic
ret void
}}
!ferry.module = !{{!0}}
!ferry.types = !{{!1}}
!ferry.kernels = !{{!2, !3}}
!ferry.globals = !{{{notes}}}
!0 = !{{!"version", i64 1}}
!1 = !{{!"size", i64 4, !"align", i64 4}}
!2 = !{{!"kernel", ptr @reads}}
!3 = !{{!"kernel", ptr @writes}}""")
