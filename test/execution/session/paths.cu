// RUN: rm -rf %t && mkdir -p "%t/a b" %t/cling %t/lib %t/more && cd %t
// RUN: echo 'int first(int); inline int spaced() { return 1; }' > "a b/spaced.h"
// RUN: echo 'int second(int); inline int cling() { return 2; }' > cling/cling.h
// RUN: echo 'int first(int X) { return X + 10; }' | g++ -x c++ -shared -fPIC - -o lib/libfirst.so
// RUN: echo 'int second(int X) { return X + 20; }' | g++ -x c++ -shared -fPIC - -o more/libsecond.so
// RUN: env HERE=%t not %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=error:
// clang-format off

#include <spaced.h>
// CHECK: error: 'spaced.h' file not found
%include_path "a b"
%library_path lib // A comment is no part of it.
%load first
#include <spaced.h>
first(spaced())
// CHECK: {{^}}11{{$}}

#pragma cling add_include_path("$HERE/cling")
#pragma cling add_library_path "${HERE}/more"
#pragma cling load("libsecond")
#include "cling.h"
__global__ void k() { printf("device %d\n", cling() + spaced()); }
abort();
// CHECK-NEXT: error: the cell was ended by a signal
k<<<1, 1>>>(); second(first(0))
// CHECK: device 3
// CHECK-NEXT: {{^}}30{{$}}

%include_path absent
// CHECK-NEXT: error: there is no folder 'absent'
#pragma cling add_include_path(cling)
// CHECK-NEXT: error: ferry: this pragma takes paths in double quotes
#pragma cling load("absent")
// CHECK: error: ferry: cannot load libabsent.so
