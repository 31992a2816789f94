// Options that do not go together. These errors have no source location.
// RUN: %{minimal} --cuda-host-only -fplugin-arg-ferry-annotate-only -S -o %t.s -Xclang -verify=code %s
// code-error@*:* {{ferry: annotate-only leaves IR that is not finished, so it needs -emit-llvm}}

// RUN: %{minimal} --cuda-host-only -fplugin-arg-ferry-annotate-only -fplugin-arg-ferry-in-memory=sm_90 \
// RUN:   -fsyntax-only -Xclang -verify=annotate %s
// annotate-error@*:* {{ferry: in-memory does not work with annotate-only}}

// RUN: clang++ -cc1 -load %{prefix}/lib/FerryClang.so -plugin-arg-ferry in-memory=sm_90 -fsyntax-only -verify=cc1 %s
// cc1-error@*:* {{ferry: in-memory needs the command line of the clang driver}}

// RUN: %{minimal} --cuda-host-only -fplugin-arg-ferry-annotate-only -S -emit-llvm -o %t.ll -Xclang -verify=silent %s
// silent-no-diagnostics
