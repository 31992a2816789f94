//===- AsyncInstructions.cpp - mbarrier and asynchronous copies -----------===//
//
// A copy is done when it is issued, so there is never one to wait for.
//
// The layout of an mbarrier is opaque to programs. Here its counts are fields
// of one word, so that each operation is an atomic addition. The operation that
// brings the pending arrivals and bytes to zero then starts the next phase.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/ptx/Emitter.h"

using namespace ferry::sim;
using namespace ferry::sim::ptx;
using namespace llvm;

namespace {

/// Where each field starts. The pending arrivals are at bit 0.
constexpr unsigned BytesAt = 21, ExpectedAt = 42, PhaseAt = 63;
constexpr uint64_t MostCount = (1 << 20) - 1;
/// Bytes can arrive before they are expected, so their field has a bias.
constexpr uint64_t NothingPending = (MostCount + 1) << BytesAt;

/// Extends \p Count to a word, and refuses one that is out of range.
Value *checkedCount(Emitter &E, Value *Count, unsigned Least) {
  E.refuseIf(E.CreateICmpUGT(E.CreateSub(Count, E.getInt32(Least)),
                             E.getInt32(MostCount - Least)),
             "with a count that is out of range");
  return E.CreateZExt(Count, E.getInt64Ty());
}

Value *add(Emitter &E, Value *Barrier, Value *Change) {
  return E.CreateAtomicRMW(AtomicRMWInst::Add, Barrier, Change, Align(8),
                           AtomicOrdering::Release);
}

/// Adds \p Change, and starts the next phase if this ends one. \returns the
/// state before.
Value *update(Emitter &E, Value *Barrier, Value *Change) {
  auto IsComplete = [&](Value *State) {
    return E.CreateICmpEQ(E.CreateAnd(State, maxUIntN(ExpectedAt)),
                          E.getInt64(NothingPending));
  };
  Value *Before = add(E, Barrier, Change), *After = E.CreateAdd(Before, Change);
  E.refuseIf(E.CreateIsNotNull(E.CreateAnd(After, MostCount + 1)),
             "with more arrivals than the mbarrier expects");
  E.when(E.CreateICmpUGT(IsComplete(After), IsComplete(Before)), [&] {
    Value *Expected = E.CreateAnd(E.CreateLShr(After, ExpectedAt), MostCount);
    add(E, Barrier, E.CreateOr(Expected, uint64_t(1) << PhaseAt));
  });
  return Before;
}

Value *bytesField(Emitter &E, Value *Bytes) {
  return E.CreateShl(checkedCount(E, Bytes, 0), BytesAt);
}

Value *emitInit(Emitter &E) {
  Value *Count = checkedCount(E, E[1], 1);
  Value *Counts = E.CreateOr(Count, E.CreateShl(Count, ExpectedAt));
  return E.CreateAlignedStore(E.CreateOr(Counts, NothingPending), E[0],
                              Align(8));
}

Value *emitArrive(Emitter &E) {
  bool TakesBytes = E.has("expect_tx");
  Value *Count = E[1] && !TakesBytes ? checkedCount(E, E[1], 1) : E.getInt64(1);
  if (E.has("arrive_drop"))
    Count = E.CreateOr(Count, E.CreateShl(Count, ExpectedAt));
  Value *Bytes = TakesBytes ? bytesField(E, E[1]) : E.getInt64(0);
  return update(E, E[0], E.CreateSub(Bytes, Count));
}

Value *emitBytes(Emitter &E) {
  Value *Bytes = bytesField(E, E[1]);
  return update(E, E[0], E.has("expect_tx") ? Bytes : E.CreateNeg(Bytes));
}

Value *emitWait(Emitter &E) {
  LoadInst *State = E.CreateAlignedLoad(E.getInt64Ty(), E[0], Align(8));
  State->setAtomic(AtomicOrdering::Acquire);
  Value *Awaited = E.has("parity") ? E[1] : E.CreateLShr(E[1], PhaseAt);
  return E.CreateICmpNE(
      E.CreateTrunc(E.CreateLShr(State, PhaseAt), E.getInt1Ty()),
      E.CreateTrunc(Awaited, E.getInt1Ty()));
}

/// Without .noinc, the arrival is one that the instruction itself announces.
Value *emitCopyArrive(Emitter &E) {
  return update(E, E[0], E.getInt64(E.has("noinc") ? -1 : 0));
}

/// A load from a misaligned address gets the usual fault and its message.
void checkAlignment(Emitter &E, Value *Pointer, unsigned Bytes) {
  Value *Address = E.CreatePtrToInt(Pointer, E.getInt64Ty());
  E.when(E.CreateIsNotNull(E.CreateAnd(Address, Bytes - 1)), [&] {
    E.CreateAlignedLoad(E.getIntNTy(8 * Bytes), Pointer, Align(Bytes),
                        /*isVolatile=*/true);
  });
}

void copy(Emitter &E, Value *Size, unsigned Alignment) {
  E.when(E.CreateIsNotNull(Size), [&] {
    checkAlignment(E, E[0], Alignment);
    checkAlignment(E, E[1], Alignment);
    E.CreateMemCpy(E[0], Align(), E[1], Align(), Size);
  });
}

/// Zeros take the place of what a shorter source lacks.
Value *emitCopy(Emitter &E) {
  auto *Size = dyn_cast<ConstantInt>(E[2]);
  uint64_t Bytes = Size ? Size->getZExtValue() : 0;
  if (Bytes != 16 && (E.has("cg") || (Bytes != 4 && Bytes != 8))) {
    E.refuseIf(E.getTrue(), "with this size");
    return nullptr;
  }
  if (E[3] && E[3] != Size) {
    E.refuseIf(E.CreateICmpUGT(E[3], Size),
               "with a source that is larger than the copy");
    E.CreateAlignedStore(E.getIntN(8 * Bytes, 0), E[0], Align(Bytes));
  }
  copy(E, E[3] ? E[3] : Size, Bytes);
  return nullptr;
}

Value *emitBulkCopy(Emitter &E) {
  E.refuseIf(E.CreateIsNotNull(E.CreateAnd(E[2], 15)),
             "with a size that is no multiple of 16");
  copy(E, E[2], 16);
  return E.has("bulk_group")
             ? nullptr
             : update(E, E[3], E.CreateNeg(bytesField(E, E[2])));
}

} // namespace

ArrayRef<Row> ptx::asyncRows() {
  static constexpr Row Rows[] = {
      {"mbarrier init [<own>] b64", "=mr", emitInit},
      {"mbarrier inval [<own>] b64", "=m", emitNothing},
      {"mbarrier arrive|arrive_drop [release|relaxed] [cta|cluster] [<shared>] "
       "b64",
       "t=mr?", emitArrive},
      {"mbarrier arrive|arrive_drop expect_tx|noComplete [release|relaxed] "
       "[cta|cluster] [<shared>] b64",
       "t=mr", emitArrive},
      {"mbarrier expect_tx|complete_tx [relaxed] [cta|cluster] [<shared>] b64",
       "=mr", emitBytes},
      {"mbarrier test_wait|try_wait [acquire|relaxed] [cta|cluster] [<own>] "
       "b64",
       "p=mtr?", emitWait},
      {"mbarrier test_wait|try_wait parity [acquire|relaxed] [cta|cluster] "
       "[<own>] b64",
       "p=mrr?", emitWait},
      {"mbarrier pending_count b64", "r=t",
       [](Emitter &E) { return E.CreateAnd(E[0], MostCount); }},
      {"cp async mbarrier arrive [noinc] [<own>] b64", "=m", emitCopyArrive},
      {"cp async ca|cg <own> global [L2::cache_hint] [<prefetch>]", "=mmrr?",
       emitCopy},
      {"cp async [bulk] commit_group", "=", emitNothing},
      {"cp async [bulk] wait_group [read]", "=r", emitNothing},
      {"cp async wait_all", "=", emitNothing},
      {"cp async bulk shared::cta|shared::cluster global "
       "mbarrier::complete_tx::bytes [L2::cache_hint]",
       "=mmrm", emitBulkCopy},
      {"cp async bulk global shared::cta bulk_group [L2::cache_hint]", "=mmr",
       emitBulkCopy},
  };
  return Rows;
}
