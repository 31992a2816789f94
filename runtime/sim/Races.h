//===- Races.h - Find data races --------------------------------*- C++ -*-===//
//
// Accesses to shared memory and to written-back data are checked. Races.cpp
// explains how. All functions here are for the running launch.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_SIM_RACES_H
#define FERRY_SIM_RACES_H

#include "runtime/sim/Shadow.h"

namespace ferry::sim {

struct Block;
struct Region;
struct Thread;

struct ThreadOrder {
  /// It has synchronized with the accesses before these times: those of its
  /// warp, and those of any thread.
  Time WarpHorizon = 0, Horizon = 0;
  /// The horizon that its next fence gives it.
  Time Seen = 0;
  /// When it last did something that another thread can synchronize with.
  Time Published = 0;
  /// It has passed a fence, so each of its strong writes is a release.
  bool Fenced = false;
};

struct BlockOrder {
  Time Start = 0;
  /// When all of its threads were last at one barrier.
  Time Barrier = 0;
  Shadow Shared;
};

namespace races {

void startBlock(Block &Started);
void endLaunch();

void arrive(Thread &AtBarrier);
void passBarrier(Block &In, llvm::ArrayRef<Thread *> Waiting, bool ForAll);
void passWarpOperation(llvm::ArrayRef<Thread *> Group);
void fence();

enum class Watch : uint8_t { Nothing, Shared, WrittenBack };
/// To be called before each access of the running thread outside its stack.
void access(const Region &In, const char *Pointer, size_t Size, unsigned Flags,
            Watch What);
/// To be called once the thread has made a write.
void stored();

} // namespace races
} // namespace ferry::sim

#endif // FERRY_SIM_RACES_H
