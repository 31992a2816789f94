// RUN: %{build} %s -o %t
// RUN: %{run} %t
// The syntax of inline PTX, and the instructions that test/runtime/ptx/forms.test
// leaves out. The simulator and a GPU must agree on all of this.
#include "Inputs/require.h"

#include <cstdint>

__constant__ int Fixed = 5;

__device__ unsigned inShared(const void *Pointer) {
  return __cvta_generic_to_shared(Pointer);
}

__global__ void syntax(unsigned Ten) {
  unsigned A, B;
  asm("{ .reg .u32 n<2>; .reg.pred done; // a loop\n"
      "  mov.u32 n0, 0; mov.u32 n1, %1;\n"
      "again%=: setp.eq.u32 done, n1, 0; @done bra.uni end%=;\n"
      "  add.u32 n0, n0, n1; /* ; */ add.s32 n1, n1, -1; bra again%=;\n"
      "end%=: mov.u32 %0, n0; }"
      : "=r"(A)
      : "r"(Ten));
  REQUIRE(A == 55);
  // An inner block hides a name, and a guard keeps the old value.
  asm("{ .reg .b32 x; .reg .pred p, q; mov.b32 x, 0x10U;"
      "  { .reg .b32 x; mov.b32 x, 010; add.u32 %0, %0, x; }"
      "  setp.gt.u32 p|q, %0, 100; @p mov.u32 %0, 0; @!q mov.u32 %0, 1;"
      "  mad.lo.u32 %1, x, WARP_SZ, %2; }"
      : "+r"(A), "=r"(B)
      : "n"(-12));
  REQUIRE(A == 63 && B == 500);
  float F;
  double D;
  asm("fma.rn.f32 %0, 0f40000000, 1.5, -0.25; mov.f64 %1, 0d4008000000000000;"
      : "=f"(F), "=d"(D));
  REQUIRE(F == 2.75f && D == 3);
  unsigned short Low;
  uint64_t Wide;
  asm("mov.b32 {%0, _}, %1;" : "=h"(Low) : "r"(Ten << 16 | 7));
  asm("mov.b64 %0, {%1, %2, %2, %1};"
      : "=l"(Wide)
      : "h"(Low), "h"(uint16_t(1)));
  REQUIRE(Wide == 0x0007'0001'0001'0007);
  // The carry lasts from one statement to the next.
  asm volatile("sub.cc.u32 %0, 3, %1;" : "=r"(A) : "r"(Ten));
  asm volatile("subc.u32 %0, %1, 0;" : "=r"(B) : "r"(Ten));
  REQUIRE(A == -7U && B == 9);
  asm volatile("" : "+r"(B));
  asm volatile("nanosleep.u32 1; pmevent 1; exit;");
  REQUIRE(B != 9);
}

__global__ void spaces(int *Global) {
  __shared__ int Shared[2];
  int Local = 0;
  Shared[0] = 3, Shared[1] = 4;
  const void *Pointers[] = {Global, Shared, &Local, &Fixed};
  for (unsigned I = 0; I < 3; ++I) {
    unsigned Found;
    asm("{ .reg .pred p; isspacep.global p, %1; selp.u32 %0, 1, 0, p;"
        "  isspacep.shared p, %1; @p add.u32 %0, %0, 2;"
        "  isspacep.local p, %1; @p add.u32 %0, %0, 4; }"
        : "=r"(Found)
        : "l"(Pointers[I]));
    REQUIRE(Found == 1U << I);
  }
  int Value;
  asm volatile("ld.shared.s32 %0, [%1+-4];"
               : "=r"(Value)
               : "r"(inShared(Shared + 1))
               : "memory");
  REQUIRE(Value == 3);
  asm volatile("{ .reg .u64 a; cvt.u64.u32 a, %1; cvta.shared.u64 a, a;"
               "  ld.s32 %0, [a+4]; }"
               : "=r"(Value)
               : "r"(inShared(Shared))
               : "memory");
  REQUIRE(Value == 4);
  asm volatile("{ .reg .u64 a; cvta.to.const.u64 a, %1; ld.const.s32 %0, [a]; }"
               : "=r"(Value)
               : "l"(Pointers[3]));
  REQUIRE(Value == 5);
  asm volatile("applypriority.global.L2::evict_normal [%0], 128;"
               "discard.global.L2 [%0+128], 128;" ::"l"(Global)
               : "memory");
}

__global__ void barriers() {
  __shared__ unsigned Message;
  unsigned T = threadIdx.x, Lane, Below, Active, Count, Both;
  asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_lt;"
      : "=r"(Lane), "=r"(Below));
  REQUIRE(Lane == T % 32 && Below == (1U << Lane) - 1);
  asm volatile("bar.warp.sync -1; activemask.b32 %0;" : "=r"(Active));
  REQUIRE(Active >> Lane & 1);
  // The first warp hands a value to the second, and the third takes no part.
  if (T == 0)
    Message = 42;
  if (T < 32) {
    asm volatile("barrier.arrive 1, 64;" ::: "memory");
  } else if (T < 64) {
    asm volatile("barrier.sync 1, 64;" ::: "memory");
    REQUIRE(Message == 42);
  }
  asm volatile(
      "{ .reg .pred p, q; setp.lt.u32 p, %2, 10; bar.sync 0;"
      "  bar.red.popc.u32 %0, 2, !p;"
      "  barrier.cta.red.or.aligned.pred q, 3, 96, p; selp.u32 %1, 1, 0, q;"
      "  bar.red.and.pred q, 0, p; @q add.u32 %1, %1, 2; }"
      : "=r"(Count), "=r"(Both)
      : "r"(T)
      : "memory");
  REQUIRE(Count == 86 && Both == 1);
}

__device__ bool hasEnded(unsigned Barrier, unsigned Parity) {
  unsigned Ended;
  asm volatile(
      "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2;"
      "  selp.u32 %0, 1, 0, p; }"
      : "=r"(Ended)
      : "r"(Barrier), "r"(Parity)
      : "memory");
  return Ended;
}

__device__ void await(unsigned Barrier, uint64_t State) {
  asm volatile(
      "{ .reg .pred p; wait%=: mbarrier.try_wait.shared::cta.b64 p, [%0], %1;"
      "  @!p bra wait%=; }" ::"r"(Barrier),
      "l"(State)
      : "memory");
}

#define ON_BARRIER(Text)                                                       \
  asm volatile(Text                                                            \
               : "+l"(State)                                                   \
               : "r"(Barrier), "r"(inShared(Tile)), "l"(Global)                \
               : "memory")

__global__ void phases(int *Global) {
  __shared__ uint64_t Word;
  __shared__ __align__(16) int Tile[8];
  unsigned Barrier = inShared(&Word), Pending;
  uint64_t State = 0;
  ON_BARRIER("mbarrier.init.shared.b64 [%1], 4;"
             "mbarrier.arrive.noComplete.shared.b64 %0, [%1], 2;");
  asm("mbarrier.pending_count.b64 %0, %1;" : "=r"(Pending) : "l"(State));
  REQUIRE(Pending == 4 && !hasEnded(Barrier, 0) && hasEnded(Barrier, 1));
  ON_BARRIER("mbarrier.arrive_drop.shared.b64 _, [%1], 2;");
  REQUIRE(hasEnded(Barrier, 0) && !hasEnded(Barrier, 1));
  // Two arrivals are left for each phase, and this one also waits for bytes.
  ON_BARRIER("mbarrier.expect_tx.shared.b64 [%1], 8;"
             "mbarrier.arrive.expect_tx.shared.b64 %0, [%1], 8;"
             "mbarrier.arrive.shared.b64 %0, [%1];"
             "mbarrier.complete_tx.shared.b64 [%1], 12;");
  REQUIRE(!hasEnded(Barrier, 1));
  ON_BARRIER("mbarrier.complete_tx.shared.b64 [%1], 4;");
  await(Barrier, State);

  for (int I = 0; I < 8; ++I)
    Global[I] = I + 1, Tile[I] = -1;
  ON_BARRIER("membar.gl; cp.async.cg.shared.global [%2], [%3], 16, 8;"
             "cp.async.commit_group; cp.async.wait_group 0;");
  REQUIRE(Tile[1] == 2 && Tile[2] == 0 && Tile[3] == 0 && Tile[4] == -1);
  ON_BARRIER(
      "cp.async.ca.shared.global [%2+16], [%3+4], 4; cp.async.wait_all;");
  REQUIRE(Tile[4] == 2 && Tile[5] == -1);
  ON_BARRIER("cp.async.ca.shared.global [%2+24], [%3], 8;"
             "cp.async.mbarrier.arrive.shared.b64 [%1];"
             "cp.async.mbarrier.arrive.noinc.shared.b64 [%1];"
             "mbarrier.arrive.shared.b64 %0, [%1];");
  await(Barrier, State);
  REQUIRE(Tile[6] == 1 && Tile[7] == 2);

  ON_BARRIER(
      "fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 %0, [%1], 32;"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
      "  [%2], [%3], 32, [%1];"
      "mbarrier.arrive.shared.b64 _, [%1];");
  await(Barrier, State);
  REQUIRE(Tile[2] == 3 && Tile[7] == 8);
  ON_BARRIER("cp.async.bulk.global.shared::cta.bulk_group [%3+32], [%2+16], 16;"
             "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
             "mbarrier.inval.shared.b64 [%1];");
}

int main() {
  int *Global = onDevice<int>(64);
  syntax<<<1, 1>>>(10);
  spaces<<<1, 1>>>(Global);
  barriers<<<1, 96>>>();
  phases<<<1, 1>>>(Global);
  EXPECT(result(Global + 8) == 5 && result(Global + 11) == 8 &&
         result(Global + 12) == 0);
  return failures();
}
