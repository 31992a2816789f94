//===- MemoryInstructions.cpp - Loads, stores, atomics and fences ---------===//
//
// A vector is accessed as one wide integer, which must be aligned as a whole.
// The hints for caches change nothing here.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/ptx/Emitter.h"

#include "runtime/sim/ptx/Expand.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry::sim;
using namespace ferry::sim::ptx;
using namespace llvm;

static AtomicOrdering orderingOf(const Emitter &E, AtomicOrdering Otherwise) {
  return E.has("relaxed")   ? AtomicOrdering::Monotonic
         : E.has("acquire") ? AtomicOrdering::Acquire
         : E.has("release") ? AtomicOrdering::Release
         : E.has("acq_rel") ? AtomicOrdering::AcquireRelease
         : E.has("sc")      ? AtomicOrdering::SequentiallyConsistent
                            : Otherwise;
}

/// The scope as LLVM's NVPTX back end names it.
static SyncScope::ID scopeOf(const Emitter &E) {
  return E.getContext().getOrInsertSyncScopeID(E.has("sys")       ? ""
                                               : E.has("cta")     ? "block"
                                               : E.has("cluster") ? "cluster"
                                                                  : "device");
}

/// Threads signal each other with accesses that bypass the first cache.
static bool isVolatile(const Emitter &E) {
  return E.has("volatile") || E.has("mmio") || E.has("cg") || E.has("cv") ||
         E.has("wt");
}

template <class Access> static Access *ordered(const Emitter &E, Access *A) {
  AtomicOrdering Ordering = orderingOf(E, AtomicOrdering::NotAtomic);
  if (Ordering != AtomicOrdering::NotAtomic)
    A->setAtomic(Ordering, scopeOf(E));
  return A;
}

static unsigned accessBits(const Emitter &E) {
  return E.form().type().bits() * E.form().vectorSize();
}

static Align alignmentOf(const Emitter &E) { return Align(accessBits(E) / 8); }

static Value *emitLoad(Emitter &E) {
  return ordered(E, E.CreateAlignedLoad(E.getIntNTy(accessBits(E)), E[0],
                                        alignmentOf(E), isVolatile(E)));
}

static Value *emitStore(Emitter &E) {
  return ordered(
      E, E.CreateAlignedStore(E[1], E[0], alignmentOf(E), isVolatile(E)));
}

AtomicRMWInst::BinOp ptx::atomicOperation(StringRef Word, bool IsSigned) {
  return StringSwitch<AtomicRMWInst::BinOp>(Word)
      .Case("and", AtomicRMWInst::And)
      .Case("or", AtomicRMWInst::Or)
      .Case("xor", AtomicRMWInst::Xor)
      .Case("exch", AtomicRMWInst::Xchg)
      .Case("add", AtomicRMWInst::Add)
      .Case("inc", AtomicRMWInst::UIncWrap)
      .Case("dec", AtomicRMWInst::UDecWrap)
      .Case("min", IsSigned ? AtomicRMWInst::Min : AtomicRMWInst::UMin)
      .Case("max", IsSigned ? AtomicRMWInst::Max : AtomicRMWInst::UMax)
      .Default(AtomicRMWInst::BAD_BINOP);
}

static Value *emitUpdate(Emitter &E) {
  auto Operation = AtomicRMWInst::BAD_BINOP;
  for (StringRef Word : E.form().Modifiers)
    if (Operation == AtomicRMWInst::BAD_BINOP)
      Operation = atomicOperation(Word, E.isSigned());
  return E.CreateAtomicRMW(Operation, E[0], E[1], alignmentOf(E),
                           orderingOf(E, AtomicOrdering::Monotonic),
                           scopeOf(E));
}

/// \returns what was in memory.
static Value *compareAndSwap(Emitter &E, Value *Expected, Value *Desired) {
  AtomicOrdering Ordering = orderingOf(E, AtomicOrdering::Monotonic);
  return E.CreateExtractValue(
      E.CreateAtomicCmpXchg(
          E[0], Expected, Desired, alignmentOf(E), Ordering,
          AtomicCmpXchgInst::getStrongestFailureOrdering(Ordering), scopeOf(E)),
      0);
}

/// The host's own addition would give other NaNs, so this is a loop around the
/// table's `add`.
static Value *emitFloatSum(Emitter &E) {
  const DataType &T = E.form().type();
  bool InShared = is_contained(E.form().Spaces, NVPTXAS::ADDRESS_SPACE_SHARED);
  const Form &Add = *findForm(
      ((T.Format == &F32 && !InShared ? "add.ftz." : "add.") + T.Name).str());
  Type *Whole = E[1]->getType(), *Element = E.getIntNTy(T.bits());
  LoadInst *First = E.CreateAlignedLoad(Whole, E[0], alignmentOf(E));
  First->setAtomic(AtomicOrdering::Monotonic, scopeOf(E));
  return E.iterate(First, [&](Value *Old) {
    Value *New = Constant::getNullValue(Whole);
    for (unsigned Start = 0; Start < accessBits(E); Start += T.bits()) {
      auto Part = [&](Value *V) {
        return E.CreateTrunc(E.CreateLShr(V, Start), Element);
      };
      Value *Sum = E.callHost(Add, {Part(Old), Part(E[1])});
      New =
          E.CreateOr(New, E.CreateShl(E.CreateZExtOrTrunc(Sum, Whole), Start));
    }
    return compareAndSwap(E, Old, New);
  });
}

static Value *emitCompareAndSwap(Emitter &E) {
  return compareAndSwap(E, E[1], E[2]);
}

static Value *emitFence(Emitter &E) {
  return E.CreateFence(orderingOf(E, AtomicOrdering::AcquireRelease),
                       scopeOf(E));
}

static Value *emitSpaceTest(Emitter &E) {
  StringRef Space = E.form().Modifiers[0];
  return E.callNVVM("isspacep." + Space.split(':').first,
                    E.CreateIntToPtr(E[0], E.getPtrTy()));
}

static Value *emitPolicy(Emitter &E) { return E.getInt64(0); }

ArrayRef<Row> ptx::memoryRows() {
  static constexpr Row Rows[] = {
      {"ld [weak] [<space>|local|const] [ca|cg|cs|lu|cv] [v2|v4] <narrow>",
       "t=m", emitLoad},
      {"ld [weak] [<space>|local|const] [ca|cg|cs|lu|cv] [v2] <wide>", "t=m",
       emitLoad},
      {"ld global [ca|cg|cs|<evict>] [nc] [L2::cache_hint] [<prefetch>] "
       "[v2|v4] <narrow>",
       "t=m", emitLoad},
      {"ld global [ca|cg|cs|<evict>] [nc] [L2::cache_hint] [<prefetch>] [v2] "
       "<wide>",
       "t=m", emitLoad},
      {"ld volatile [<space>] [v2|v4] <narrow>", "t=m", emitLoad},
      {"ld volatile [<space>] [v2] <wide>", "t=m", emitLoad},
      {"ld [volatile] [<space>] b128", "t=m", emitLoad},
      {"ld relaxed|acquire <scope> [<space>] [v2|v4] <narrow>", "t=m",
       emitLoad},
      {"ld relaxed|acquire <scope> [<space>] [v2] <wide>", "t=m", emitLoad},
      {"ld relaxed|acquire <scope> [<space>] b128", "t=m", emitLoad},
      {"ld mmio relaxed sys [global] <narrow>|<wide>|b128", "t=m", emitLoad},
      {"ld global [<evict>] [nc] [L2::cache_hint] [<prefetch>] b128", "t=m",
       emitLoad},
      {"ldu [global] <narrow>|<wide>", "t=m", emitLoad},

      {"st [weak] [<space>|local] [wb|cg|cs|wt] [v2|v4] <narrow>", "=mt",
       emitStore},
      {"st [weak] [<space>|local] [wb|cg|cs|wt] [v2] <wide>", "=mt", emitStore},
      {"st global [<evict>] [L2::cache_hint] [v2|v4] <narrow>", "=mt",
       emitStore},
      {"st global [<evict>] [L2::cache_hint] [v2] <wide>", "=mt", emitStore},
      {"st volatile [<space>] [v2|v4] <narrow>", "=mt", emitStore},
      {"st volatile [<space>] [v2] <wide>", "=mt", emitStore},
      {"st [volatile] [<space>] b128", "=mt", emitStore},
      {"st relaxed|release <scope> [<space>] [v2|v4] <narrow>", "=mt",
       emitStore},
      {"st relaxed|release <scope> [<space>] [v2] <wide>", "=mt", emitStore},
      {"st relaxed|release <scope> [<space>] b128", "=mt", emitStore},
      {"st mmio relaxed sys [global] <narrow>|<wide>|b128", "=mt", emitStore},
      {"st global [<evict>] [L2::cache_hint] b128", "=mt", emitStore},

      {"atom [<semantics>] [<scope>] [<space>] <logic> b32|b64", "t=mt",
       emitUpdate},
      {"atom [<semantics>] [<scope>] [<space>] exch b32|b64|b128", "t=mt",
       emitUpdate},
      {"atom [<semantics>] [<scope>] [<space>] add u32|s32|u64", "t=mt",
       emitUpdate},
      {"atom [<semantics>] [<scope>] [<space>] inc|dec u32", "t=mt",
       emitUpdate},
      {"atom [<semantics>] [<scope>] [<space>] min|max <long>", "t=mt",
       emitUpdate},
      {"atom [<semantics>] [<scope>] [<space>] cas <bits>|b128", "t=mtt",
       emitCompareAndSwap},
      {"atom [<semantics>] [<scope>] [<space>] add f32|f64", "t=mt",
       emitFloatSum},
      {"atom [<semantics>] [<scope>] [<space>] add noftz f16|f16x2|bf16|bf16x2",
       "t=mt", emitFloatSum},
      {"atom [<semantics>] [<scope>] [global] add v2|v4 f32", "t=mt",
       emitFloatSum},
      {"red [relaxed|release] [<scope>] [<space>] <logic> b32|b64", "=mt",
       emitUpdate},
      {"red [relaxed|release] [<scope>] [<space>] add u32|s32|u64", "=mt",
       emitUpdate},
      {"red [relaxed|release] [<scope>] [<space>] inc|dec u32", "=mt",
       emitUpdate},
      {"red [relaxed|release] [<scope>] [<space>] min|max <long>", "=mt",
       emitUpdate},
      {"red [relaxed|release] [<scope>] [<space>] add f32|f64", "=mt",
       emitFloatSum},
      {"red [relaxed|release] [<scope>] [<space>] add noftz "
       "f16|f16x2|bf16|bf16x2",
       "=mt", emitFloatSum},

      {"fence [sc|acq_rel|acquire|release] <scope>", "=", emitFence},
      {"fence mbarrier_init release cluster", "=", emitFence},
      // An asynchronous copy uses the same memory as all else.
      {"fence proxy async [global|shared::cta|shared::cluster]", "=",
       emitNothing},
      {"isspacep <space>|local|const", "p=l", emitSpaceTest},
      {"prefetch [global] L1|L2", "=m", emitNothing},
      {"prefetch global L2::evict_last|L2::evict_normal", "=m", emitNothing},
      {"applypriority [global] L2::evict_normal", "=mr", emitNothing},
      {"discard [global] L2", "=mr", emitNothing},
      {"createpolicy fractional "
       "L2::evict_last|L2::evict_normal|L2::evict_first|"
       "L2::evict_unchanged [L2::evict_first|L2::evict_unchanged] b64",
       "t=f?", emitPolicy},
  };
  return Rows;
}
