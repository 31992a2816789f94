//===- EarlyInliner.cpp - Early inlining, and a limit on forced inlining --===//
//
// LLVM's inliner cannot be told to inline a function early, or only up to a
// given size. So [[ferry::inline]] is acted on here, before the optimizer, and
// leaves no attribute behind. [[ferry::forceinline]] only sets alwaysinline.
//
// Either could double a function's size at each level of calls. So the sizes
// are added up bottom-up over the call graph, and a call that would pass
// GrowthLimit or recurse is marked noinline, with a warning.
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

/// Estimates the size of unoptimized code after inlining and SROA. Libraries
/// such as CUB force the inlining of layers of wrappers that leave no code.
uint64_t optimizedSizeOf(const Function &F) {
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
        NoteOf[Note.Function] = &Note;
  }

  void run(Module &M);

private:
  void visit(Function &Caller, const SmallPtrSetImpl<Function *> &SCC);
  bool wantsEarly(CallInst &Call, const InlineNote &Note) const;
  void keep(CallInst &Call, const Twine &Why);

  Measure Size;
  DenseMap<const Function *, const InlineNote *> NoteOf;
  /// Each function's size once all that is forced into it has been.
  DenseMap<const Function *, uint64_t> FinalSize;
  DenseSet<const Function *> Warned;
};

} // namespace

bool Inliner::wantsEarly(CallInst &Call, const InlineNote &Note) const {
  uint64_t Size = sizeOf(*Note.Function);
  if (Note.Early == InlineNote::Always ||
      (Note.Early == InlineNote::UpToLimit && Size <= Note.Limit))
    return true;
  if (Note.Early != InlineNote::Unset)
    OptimizationRemarkEmitter(Call.getFunction()).emit([&] {
      return OptimizationRemarkMissed(PassName, "NotInlined", &Call)
             << "'" + sourceName(Note.Function->getName()) +
                    "' is not inlined early: " +
                    (Note.Early == InlineNote::Never
                         ? "it is marked \"never\""
                         : "it has " + std::to_string(Size) +
                               " instructions, and its limit is " +
                               std::to_string(Note.Limit));
    });
  return false;
}

/// Keeps \p Call from being inlined, and warns once for each callee.
void Inliner::keep(CallInst &Call, const Twine &Why) {
  Call.setIsNoInline();
  if (Warned.insert(Call.getCalledFunction()).second)
    report(DS_Warning, {{Call.getFunction(), Call.getDebugLoc()}},
           "'" + sourceName(Call.getCalledFunction()->getName()) +
               "' is not inlined into '" +
               sourceName(Call.getFunction()->getName()) + "', because " + Why,
           "drop its inlining attribute");
}

void Inliner::visit(Function &Caller, const SmallPtrSetImpl<Function *> &SCC) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(Caller))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && NoteOf.contains(Call->getCalledFunction()))
      Calls.push_back(Call);

  // Even empty functions take time to inline.
  uint64_t OwnSize = std::max<uint64_t>(Size(Caller), Calls.empty()),
           Growth = 0;
  for (CallInst *Call : Calls) {
    Function &Callee = *Call->getCalledFunction();
    const InlineNote &Note = *NoteOf[&Callee];
    bool Early = wantsEarly(*Call, Note);
    if (!Early && !Note.Force)
      continue;
    if (SCC.contains(&Callee)) {
      keep(*Call, "they are recursive");
      continue;
    }
    assert(FinalSize.contains(&Callee) && "callees are visited first");
    if (Growth + FinalSize[&Callee] > GrowthLimit) {
      keep(*Call, "that would grow it by more than " + Twine(GrowthLimit) +
                      " instructions");
      continue;
    }
    Growth += FinalSize[&Callee];
    if (!Early)
      continue;

    OptimizationRemark Remark(PassName, "Inlined", Call);
    InlineFunctionInfo Unused;
    InlineResult Result =
        InlineFunction(*Call, Unused, /*MergeAttributes=*/true);
    if (!Result.isSuccess())
      keep(*Call, Result.getFailureReason());
    else
      OptimizationRemarkEmitter(&Caller).emit([&] {
        return Remark << "'" + sourceName(Callee.getName()) +
                             "' is inlined early into '" +
                             sourceName(Caller.getName()) + "'";
      });
  }
  FinalSize[&Caller] = OwnSize + Growth;

  if (const InlineNote *Note = NoteOf.lookup(&Caller); Note && Note->Force) {
    Caller.removeFnAttr(Attribute::OptimizeNone);
    Caller.removeFnAttr(Attribute::NoInline);
    Caller.addFnAttr(Attribute::AlwaysInline);
  }
}

void Inliner::run(Module &M) {
  if (NoteOf.empty())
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
    SmallPtrSet<Function *, 4> SCC(from_range, Component);
    for (Function *F : Component)
      visit(*F, SCC);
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
  Inliner(Forced, optimizedSizeOf).run(M);
}
