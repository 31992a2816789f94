// The disk cache is never stale, is bounded, and survives damage and crowds.
// UNSUPPORTED: stage-build, stage-run
// RUN: rm -rf %t.d && mkdir -p %t.d/lib && cd %t.d
// DEFINE: %{cached} = env FERRY_CACHE=cache FERRY_TRACE=1
// DEFINE: %{own} = sh -c 'LD_LIBRARY_PATH=$PWD/lib:$LD_LIBRARY_PATH exec "$@"' -
// DEFINE: %{says} = 2>&1 | FileCheck %s --check-prefix
// NEW: gets variant 1 from the compiler
// NEW: compiler loaded 1
// OLD: gets variant 1 from the disk cache
// OLD: compiler loaded 0
// RUN: %{build} -DOFFSET=1 %s -Wl,--enable-new-dtags -o one
// RUN: %{cached} ./one 5 %{says}=NEW && %{cached} ./one 5 %{says}=OLD
//
// Another value, other code, other flags and another compiler.
// RUN: %{cached} ./one 6 %{says}=NEW
// RUN: %{build} -DOFFSET=2 %s -o two && %{cached} ./two 5 %{says}=NEW
// RUN: %{build} -DOFFSET=1 -ffp-contract=off %s -o two && %{cached} ./two 5 %{says}=NEW
// RUN: %{build} -DOFFSET=1 %s -o two && %{cached} ./two 5 %{says}=OLD
// RUN: cp -p %{prefix}/lib/libferry_rt_core.so.1 %{prefix}/lib/libferry_jit.so lib
// RUN: %{cached} %{own} ./one 5 %{says}=OLD
// RUN: touch lib/libferry_jit.so
// RUN: %{cached} %{own} ./one 5 %{says}=NEW
// RUN: sh -c 'cp $(ldd lib/libferry_jit.so | grep -o "/.*libLLVM[^ ]*") lib'
// RUN: %{cached} %{own} ./one 7 %{says}=NEW
// RUN: %{cached} %{own} ./one 7 %{says}=OLD
// RUN: touch lib/libLLVM*
// RUN: %{cached} %{own} ./one 7 %{says}=NEW
// RUN: rm -r lib
//
// Damaged entries are made anew, also by several processes at once.
// RUN: sh -c 'for f in cache/*/*/*; do printf damage | dd of=$f bs=1 seek=500 conv=notrunc status=none; done'
// RUN: seq 8 | xargs -P 8 -I{} %{cached} ./one 5 2>&1 | FileCheck %s --check-prefix=NEW
// RUN: %{cached} ./one 5 %{says}=OLD
// RUN: truncate -s 40 cache/*/*/* && %{cached} ./one 5 %{says}=NEW
//
// What a killed writer has left counts toward the limit.
// RUN: sh -c 'cd cache/variants/*; truncate -s 2M llvmcache-1.draft; touch -d yesterday llvmcache-1.draft'
// RUN: %{cached} FERRY_CACHE_SIZE=1 ./one 8 %{says}=NEW && not ls cache/*/*/*.draft
// RUN: %{cached} ./one 8 %{says}=OLD
// RUN: find cache/variants -mindepth 1 -perm /077 | count 0
// RUN: chmod -R go+w cache && %{cached} ./one 8 2>&1 | FileCheck %s --check-prefix=SHARED
// SHARED: variants are not cached, because the folder '{{.*}}' is not this user's alone
// SHARED: from the compiler
//
// RUN: env -u FERRY_CACHE HOME=%t.d ./one 5 && ls .cache/ferry/variants/*/llvmcache-*
#include "Inputs/known.h"
#include <fstream>
#include <string>

[[ferry::specialize]] int Value;
__device__ int Shared = 100;

int main(int, char **Arguments) {
  Value = std::atoi(Arguments[1]);
  EXPECT(DEVICE(known(Value) + OFFSET + Shared) == Value + OFFSET + 100);
  std::ifstream Maps("/proc/self/maps");
  bool Loaded = false;
  for (std::string Line; std::getline(Maps, Line);)
    Loaded |= Line.find("libferry_jit") != Line.npos;
  std::printf("compiler loaded %d\n", Loaded);
}
