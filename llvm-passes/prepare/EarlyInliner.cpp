//===- EarlyInliner.cpp - Early inlining, and a guard on forced inlining --===//
//
// [[ferry::inline]] is acted on here and now, and tells the back end nothing.
// [[ferry::forceinline]] only sets alwaysinline. Either could double a
// function's size at each level of calls, so both are tallied first, callees
// before their callers, and a call that would pass the limit or recurse is
// kept.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/prepare/EarlyInliner.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/Diagnostics.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace ferry;
using namespace llvm;

namespace {

constexpr const char *PassName = "ferry-inline";
/// The most instructions that inlining may add to one function.
constexpr uint64_t GrowthLimit = 10000;

/// Leaves out the lifetime markers, which only an optimized build has.
uint64_t sizeOf(const Function &F) {
  return count_if(instructions(F), [](const Instruction &I) {
    return !I.isLifetimeStartOrEnd();
  });
}

/// What is left of unoptimized code once it is inlined and has its variables in
/// registers. Libraries such as CUB force layers of wrappers that come to
/// nothing.
uint64_t lastingSizeOf(const Function &F) {
  return count_if(instructions(F), [](const Instruction &I) {
    if (const auto *Call = dyn_cast<CallInst>(&I))
      return !I.isLifetimeStartOrEnd() &&
             !Call->hasFnAttr(Attribute::AlwaysInline);
    if (isa<LoadInst, StoreInst>(I))
      return !isa<AllocaInst>(
          getUnderlyingObject(getLoadStorePointerOperand(&I)));
    return isa<BinaryOperator, CmpInst, SelectInst, AtomicRMWInst>(I);
  });
}

class Inliner {
public:
  using Measure = uint64_t (*)(const Function &);
  Inliner(ArrayRef<InlineNote> Notes, Measure Size) : Size(Size) {
    for (const InlineNote &Note : Notes)
      if (!Note.Function->isDeclaration())
        Wishes[Note.Function] = &Note;
  }

  void run(Module &M);

private:
  void visit(Function &Caller, const SmallPtrSetImpl<Function *> &Cycle);
  bool wantsEarly(CallInst &Call, const InlineNote &Wish) const;
  void keep(CallInst &Call, const Twine &Why);

  Measure Size;
  DenseMap<const Function *, const InlineNote *> Wishes;
  /// Each function's size once all that is forced into it has been.
  DenseMap<const Function *, uint64_t> FinalSize;
  DenseSet<const Function *> Warned;
};

} // namespace

bool Inliner::wantsEarly(CallInst &Call, const InlineNote &Wish) const {
  uint64_t Size = sizeOf(*Wish.Function);
  if (Wish.Early == InlineNote::Always ||
      (Wish.Early == InlineNote::UpToLimit && Size <= Wish.Limit))
    return true;
  if (Wish.Early != InlineNote::Unset)
    OptimizationRemarkEmitter(Call.getFunction()).emit([&] {
      return OptimizationRemarkMissed(PassName, "NotInlined", &Call)
             << "'" + sourceName(Wish.Function->getName()) +
                    "' is not inlined early: " +
                    (Wish.Early == InlineNote::Never
                         ? "it is marked \"never\""
                         : "it has " + std::to_string(Size) +
                               " instructions, and its limit is " +
                               std::to_string(Wish.Limit));
    });
  return false;
}

void Inliner::keep(CallInst &Call, const Twine &Why) {
  Call.setIsNoInline();
  if (Warned.insert(Call.getCalledFunction()).second)
    report(DS_Warning, {{Call.getFunction(), Call.getDebugLoc()}},
           "'" + sourceName(Call.getCalledFunction()->getName()) +
               "' is not inlined into '" +
               sourceName(Call.getFunction()->getName()) + "', because " + Why,
           "drop its inlining attribute");
}

void Inliner::visit(Function &Caller,
                    const SmallPtrSetImpl<Function *> &Cycle) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(Caller))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Wishes.contains(Call->getCalledFunction()))
      Calls.push_back(Call);

  // Even empty functions take time to inline.
  uint64_t Own = std::max<uint64_t>(Size(Caller), Calls.empty()), Growth = 0;
  for (CallInst *Call : Calls) {
    Function &Callee = *Call->getCalledFunction();
    const InlineNote &Wish = *Wishes[&Callee];
    bool Early = wantsEarly(*Call, Wish);
    if (!Early && !Wish.Force)
      continue;
    if (Cycle.contains(&Callee)) {
      keep(*Call, "they are recursive");
      continue;
    }
    if (Growth + FinalSize[&Callee] > GrowthLimit) {
      keep(*Call, "that would grow it by more than " + Twine(GrowthLimit) +
                      " instructions");
      continue;
    }
    Growth += FinalSize[&Callee];
    if (!Early)
      continue;

    OptimizationRemark Done(PassName, "Inlined", Call);
    InlineFunctionInfo Unused;
    InlineResult Result =
        InlineFunction(*Call, Unused, /*MergeAttributes=*/true);
    if (!Result.isSuccess())
      keep(*Call, Result.getFailureReason());
    else
      OptimizationRemarkEmitter(&Caller).emit([&] {
        return Done << "'" + sourceName(Callee.getName()) +
                           "' is inlined early into '" +
                           sourceName(Caller.getName()) + "'";
      });
  }
  FinalSize[&Caller] = Own + Growth;

  if (const InlineNote *Wish = Wishes.lookup(&Caller); Wish && Wish->Force) {
    Caller.removeFnAttr(Attribute::OptimizeNone);
    Caller.removeFnAttr(Attribute::NoInline);
    Caller.addFnAttr(Attribute::AlwaysInline);
  }
}

void Inliner::run(Module &M) {
  if (Wishes.empty())
    return;
  std::vector<SmallVector<Function *, 1>> BottomUp;
  CallGraph Graph(M);
  for (auto Component = scc_begin(&Graph); !Component.isAtEnd(); ++Component) {
    BottomUp.emplace_back();
    for (CallGraphNode *Node : *Component)
      if (Function *F = Node->getFunction(); F && !F->isDeclaration())
        BottomUp.back().push_back(F);
  }

  for (ArrayRef<Function *> Component : BottomUp) {
    SmallPtrSet<Function *, 4> Cycle(from_range, Component);
    for (Function *F : Component)
      visit(*F, Cycle);
  }
}

bool ferry::inlineEarly(Module &M, Annotations &Notes) {
  Inliner(Notes.Inlines, sizeOf).run(M);
  Notes.Inlines.clear();
  return true;
}

void ferry::limitForcedInlining(Module &M) {
  std::vector<InlineNote> Forced;
  for (Function &F : M)
    if (F.hasFnAttribute(Attribute::AlwaysInline))
      Forced.push_back({&F, InlineNote::Unset, 0, /*Force=*/true});
  Inliner(Forced, lastingSizeOf).run(M);
}
