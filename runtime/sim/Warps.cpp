//===- Warps.cpp - Shuffles, votes and reductions -------------------------===//

#include "runtime/sim/Threads.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

using namespace ferry;
using namespace ferry::sim;

using Op = WarpOperation;

static constexpr uint64_t Predicate = uint64_t(1) << 32;
/// In Thread::Source: the shuffle's lane is out of range, so it reads its own.
static constexpr uint32_t OutOfRange = WarpSize;

static bool isShuffle(Op Operation) {
  return Op::ShuffleIndex <= Operation && Operation <= Op::ShuffleXor;
}

/// The lane that a shuffle reads, as PTX defines it.
static uint32_t shuffleSource(Op Operation, int Lane, int Operand,
                              int Control) {
  Operand &= 31;
  int Segment = Control >> 8 & 31;
  int First = Lane & Segment, Limit = First | (Control & 31 & ~Segment);
  int Source = Operation == Op::ShuffleUp     ? Lane - Operand
               : Operation == Op::ShuffleDown ? Lane + Operand
               : Operation == Op::ShuffleXor  ? Lane ^ Operand
                                              : First | (Operand & ~Segment);
  bool Valid = Operation == Op::ShuffleUp ? Source >= Limit : Source <= Limit;
  return Valid ? Source : OutOfRange;
}

uint64_t sim::warp(Op Operation, uint32_t Mask, uint64_t Value, int Operand,
                   int Control, SiteId Site) {
  Thread &T = *Now.Current;
  T.Site = Site;
  int Lane = static_cast<int>(T.Index % WarpSize);
  // The active lanes are those that have come to the same place.
  if (Operation == Op::ActiveMask)
    Value = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  else if (!(Mask >> Lane & 1))
    stop(cudaErrorIllegalInstruction,
         "is not in the mask of its warp operation");
  T.Operation = Operation;
  T.Mask = Mask;
  T.Value = Value;
  if (isShuffle(Operation))
    T.Source = shuffleSource(Operation, Lane, Operand, Control);
  giveWay(Thread::AtWarp);
  return T.Result;
}

static uint32_t reduce(Op Operation, uint32_t A, uint32_t B) {
  switch (Operation) {
  case Op::ReduceAdd:
    return A + B;
  case Op::ReduceAnd:
    return A & B;
  case Op::ReduceOr:
    return A | B;
  case Op::ReduceXor:
    return A ^ B;
  case Op::ReduceMin:
    return std::min(int32_t(A), int32_t(B));
  case Op::ReduceMax:
    return std::max(int32_t(A), int32_t(B));
  case Op::ReduceUnsignedMin:
    return std::min(A, B);
  default:
    return std::max(A, B);
  }
}

static uint32_t laneBit(const Thread *T) { return 1U << T->Index % WarpSize; }

/// Gives each thread of \p Group its result.
static void exchange(llvm::ArrayRef<Thread *> Group, Warp Lanes,
                     uint32_t Members) {
  auto LanesWith = [&](uint64_t Value) {
    uint32_t Found = 0;
    for (const Thread *T : Group)
      Found |= T->Value == Value ? laneBit(T) : 0;
    return Found;
  };
  auto GiveEach = [&](auto ResultOf) {
    for (Thread *T : Group)
      T->Result = ResultOf(*T);
  };
  auto GiveAll = [&](uint64_t Result) {
    GiveEach([&](const Thread &) { return Result; });
  };
  const Thread &Leader = *Group.front();
  switch (Leader.Operation) {
  case Op::Sync:
  case Op::ActiveMask:
    return GiveAll(Members);
  case Op::Elect:
    return GiveEach([&](const Thread &T) {
      return Leader.Index % WarpSize | (&T == &Leader ? Predicate : 0);
    });
  case Op::ShuffleIndex:
  case Op::ShuffleUp:
  case Op::ShuffleDown:
  case Op::ShuffleXor:
    return GiveEach([&](const Thread &T) {
      if (T.Source == OutOfRange)
        return T.Value;
      return (Members >> T.Source & 1 ? Lanes[T.Source].Value : 0) | Predicate;
    });
  case Op::All:
    return GiveAll(LanesWith(1) == Members);
  case Op::Any:
    return GiveAll(LanesWith(1) != 0);
  case Op::Uniform:
    return GiveAll(LanesWith(Leader.Value) == Members);
  case Op::Ballot:
    return GiveAll(LanesWith(1));
  case Op::MatchAny:
    return GiveEach([&](const Thread &T) { return LanesWith(T.Value); });
  case Op::MatchAll:
    return GiveAll(LanesWith(Leader.Value) == Members ? Members | Predicate
                                                      : 0);
  default:
    uint32_t Total = Leader.Value;
    for (const Thread *T : Group.drop_front())
      Total = reduce(Leader.Operation, Total, T->Value);
    return GiveAll(Total);
  }
}

bool sim::releaseWarp(Warp Lanes) {
  uint32_t Live = 0, Waiting = 0;
  for (const Thread &T : Lanes) {
    Live |= T.Is != Thread::Ended ? laneBit(&T) : 0;
    Waiting |= T.Is == Thread::AtWarp ? laneBit(&T) : 0;
  }
  bool Any = false;
  while (Waiting) {
    const Thread &Leader = Lanes[llvm::countr_zero(Waiting)];
    bool Open = Leader.Operation == Op::ActiveMask;
    llvm::SmallVector<Thread *, WarpSize> Group;
    uint32_t Members = 0;
    for (Thread &T : Lanes) {
      if (Waiting & laneBit(&T) && T.Operation == Leader.Operation &&
          (Open ? T.Value == Leader.Value && T.Calls == Leader.Calls
                : T.Mask == Leader.Mask)) {
        Group.push_back(&T);
        Members |= laneBit(&T);
      }
    }
    Waiting &= ~Members;
    if (!Open && Live & ~Members & Leader.Mask)
      continue;
    exchange(Group, Lanes, Members);
    for (Thread *T : Group)
      T->Is = Thread::Ready;
    if (!Open)
      races::passWarpOperation(Group);
    Any = true;
  }
  return Any;
}
