//===- ThreadInstructions.cpp - Control flow, barriers and warps ----------===//
//
// What involves other threads becomes LLVM's intrinsic for the instruction.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/ptx/Emitter.h"

using namespace ferry::sim;
using namespace ferry::sim::ptx;
using namespace llvm;

/// The one of \p Words that the instruction has.
static StringRef oneOf(const Emitter &E, ArrayRef<StringRef> Words) {
  return *find_if(Words, [&](StringRef Word) { return E.has(Word); });
}

static Value *emitBranch(Emitter &E) {
  E.branchTo(E[0]);
  return nullptr;
}

static Value *emitTrap(Emitter &E) {
  return E.CreateIntrinsic(Intrinsic::trap, {});
}

static Value *emitBarrier(Emitter &E) {
  std::string Name = oneOf(E, {"sync", "arrive", "red"}).str();
  SmallVector<Value *> Operands = {E[0]};
  if (E[1])
    Operands.push_back(E[1]);
  if (E.has("red")) {
    Name += "." + oneOf(E, {"popc", "and", "or"}).str();
    Operands.push_back(E[2]);
  }
  if (E.is("bar") || E.has("aligned"))
    Name += ".aligned";
  return E.callNVVM("barrier.cta." + Name + (E[1] ? ".count" : ".all"),
                    Operands);
}

static Value *emitShuffle(Emitter &E) {
  return E.callNVVM("shfl.sync." + oneOf(E, {"up", "down", "bfly", "idx"}) +
                        ".i32p",
                    {E[3], E[0], E[1], E[2]});
}

static Value *emitVote(Emitter &E) {
  return E.callNVVM("vote." + oneOf(E, {"all", "any", "uni", "ballot"}) +
                        ".sync",
                    {E[1], E[0]});
}

static Value *emitMatch(Emitter &E) {
  return E.callNVVM("match." + oneOf(E, {"all", "any"}) + ".sync.i" +
                        Twine(E.form().type().bits()) +
                        (E.has("all") ? "p" : ""),
                    {E[1], E[0]});
}

static Value *emitReduction(Emitter &E) {
  bool Unsigned = (E.has("min") || E.has("max")) && !E.isSigned();
  return E.callNVVM((Unsigned ? "redux.sync.u" : "redux.sync.") +
                        oneOf(E, {"add", "min", "max", "and", "or", "xor"}),
                    {E[0], E[1]});
}

ArrayRef<Row> ptx::threadRows() {
  static constexpr Row Rows[] = {
      {"bra [uni]", "=j", emitBranch},
      {"exit", "=", [](Emitter &E) { return E.callNVVM("exit", {}); }},
      {"trap|brkpt", "=", emitTrap},
      {"nanosleep u32", "=c",
       [](Emitter &E) { return E.callNVVM("nanosleep", E[0]); }},
      {"pmevent", "=i", emitNothing},
      // A kernel starts only when the one before it has ended.
      {"griddepcontrol launch_dependents|wait", "=", emitNothing},
      {"membar cta|gl|sys", "=",
       [](Emitter &E) {
         return E.callNVVM("membar." + E.form().Modifiers[0], {});
       }},
      {"bar|barrier [cta] sync [aligned]", "=rr?", emitBarrier},
      {"bar|barrier [cta] arrive [aligned]", "=rr", emitBarrier},
      {"bar|barrier [cta] red popc [aligned] u32", "t=rr?p", emitBarrier},
      {"bar|barrier [cta] red and|or [aligned] pred", "t=rr?p", emitBarrier},
      {"bar warp sync", "=k",
       [](Emitter &E) { return E.callNVVM("bar.warp.sync", E[0]); }},
      {"activemask b32",
       "t=", [](Emitter &E) { return E.callNVVM("activemask", {}); }},
      {"elect sync", "rp=k",
       [](Emitter &E) { return E.callNVVM("elect.sync", E[0]); }},
      {"shfl sync up|down|bfly|idx b32", "tp=tcrk", emitShuffle},
      {"vote sync all|any|uni pred", "t=pk", emitVote},
      {"vote sync ballot b32", "t=pk", emitVote},
      {"match any sync b32|b64", "r=tk", emitMatch},
      {"match all sync b32|b64", "rp=tk", emitMatch},
      {"redux sync add|min|max u32|s32", "t=tk", emitReduction},
      {"redux sync <logic> b32", "t=tk", emitReduction},
  };
  return Rows;
}
