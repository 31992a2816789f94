// RUN: %{ferry} -Rpass=ferry -MD -MF %t.d -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=REMARK
// REMARK-DAG: kernel 'read' captures 'Gain': 4 bytes, in a kernel parameter
// REMARK-DAG: kernel 'read' captures 'Table': 40000 bytes, in a buffer for each launch
// RUN: grep -q driver.cu %t.d
// RUN: not clang++ %t.o -o %t 2>&1 | FileCheck %s --check-prefix=LINK
// LINK: ferry_register__link_with_libferry_rt
// RUN: %{ferry} -fsyntax-only %s
// RUN: %{ferry} --cuda-host-only -E %s | FileCheck %s --check-prefix=MACRO
// MACRO: int Loaded = 1;
// RUN: not %{ferry} -fplugin-arg-ferry-fast -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: unknown option 'fast'; the options are: help, annotate-only, embed-bitcode
// RUN: not %{ferry} -fplugin-arg-ferry-in-memory= -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: the option 'in-memory=' should be in-memory=sm_XX
// RUN: %{ferry} -fplugin-arg-ferry-libnvvm=%t/a= -fsyntax-only %s

// opt finishes annotated IR to the same PTX.
// RUN: %{ferry} --cuda-device-only -S -emit-llvm -fplugin-arg-ferry-annotate-only %s -o %t.ll
// RUN: grep -q '^!ferry.globals' %t.ll
// RUN: %{opt} -passes='ferry,default<O0>' %t.ll | llc -O0 -mcpu=sm_90 -o %t.opt.ptx
// RUN: %{ferry} --cuda-device-only -c -emit-llvm %s -o - | llc -O0 -mcpu=sm_90 -o %t.clang.ptx
// RUN: diff %t.opt.ptx %t.clang.ptx

// A plain C++ file is left alone.
// RUN: echo 'int G; int main() { return G; }' >%t.cpp
// RUN: clang++ -c %t.cpp -o %t.stock.o && clang++ -fplugin=%{prefix}/lib/FerryClang.so -c %t.cpp -o %t.ferry.o
// RUN: cmp %t.stock.o %t.ferry.o
// RUN: %if clang-14 %{ not clang-14 -fplugin=%{prefix}/lib/FerryClang.so -c %t.cpp -o %t.o 2>&1 | grep 'built for Clang 22.*loaded into Clang 14' %}
int Loaded = __FERRY__;
float Gain, Table[10000];
__global__ void read(float *Out) { *Out = Gain * Table[threadIdx.x]; }
int main() { read<<<1, 1>>>(nullptr); }
