//===- Suggestions.cpp - The values that would be worth a mark ------------===//
//
// A constant helps most where it lets a loop unroll, turns a division into a
// multiplication, or lets a local array live in registers. So for
// -Rpass-analysis=ferry, this follows each host value to such uses:
//
//   in kernel 'blur', 'radius' bounds a loop; if it seldom changes, ...
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/specialize/Specializer.h"

#include "llvm-passes/specialize/ExtractKernel.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

#include <map>

using namespace ferry;
using namespace llvm;

namespace {

class UseFinder {
public:
  /// What \p U does with a value that is worth knowing, or null.
  const char *benefitOf(const Use &U);

private:
  std::map<const Function *, LoopInfo> Loops;
};

} // namespace

const char *UseFinder::benefitOf(const Use &U) {
  auto *I = cast<Instruction>(U.getUser());
  if (I->isIntDivRem() || I->getOpcode() == Instruction::FDiv ||
      I->getOpcode() == Instruction::FRem)
    return U.getOperandNo() == 1 ? "is a divisor" : nullptr;
  if (isa<GetElementPtrInst>(I))
    return isa<AllocaInst>(getUnderlyingObject(I)) ? "indexes a local array"
                                                   : nullptr;
  if (!isa<ICmpInst, FCmpInst>(I))
    return nullptr;
  auto [Entry, IsNew] = Loops.try_emplace(I->getFunction());
  if (IsNew)
    Entry->second.analyze(DominatorTree(*I->getFunction()));
  const Loop *Around = Entry->second.getLoopFor(I->getParent());
  if (!Around || Around->hasLoopInvariantOperands(I))
    return nullptr;
  // Two tests may be joined before the branch.
  SmallVector<const User *> Tests(I->users());
  for (const User *Joined : I->users())
    if (Joined->getType()->isIntegerTy(1))
      append_range(Tests, Joined->users());
  return any_of(Tests,
                [&](const User *Test) {
                  const auto *Branch = dyn_cast<BranchInst>(Test);
                  return Branch && Around->contains(Branch) &&
                         Around->isLoopExiting(Branch->getParent());
                })
             ? "bounds a loop"
             : nullptr;
}

/// The value that \p U makes of a known one, if that would be known too.
static const Value *resultOf(const Use &U,
                             const SmallSetVector<const Value *, 8> &Known) {
  const auto *I = cast<Instruction>(U.getUser());
  if (const auto *Call = dyn_cast<CallBase>(I))
    if (const Function *Callee = Call->getCalledFunction();
        Callee && !Callee->isDeclaration())
      return U.getOperandNo() < Callee->arg_size()
                 ? Callee->getArg(U.getOperandNo())
                 : nullptr;
  // Any other value that is read from the host could be marked as well.
  auto MayBeKnown = [&](const Value *V) {
    if (const auto *Cast = dyn_cast<CastInst>(V))
      V = Cast->getOperand(0);
    return isa<Constant, Argument, LoadInst>(V) || Known.contains(V);
  };
  return isa<BinaryOperator, UnaryOperator, CastInst, SelectInst,
             MinMaxIntrinsic>(I) &&
                 all_of(I->operands(), MayBeKnown)
             ? I
             : nullptr;
}

bool ferry::wantsSuggestions(LLVMContext &Context) {
  return Context.getDiagHandlerPtr()->isAnalysisRemarkEnabled("ferry");
}

void ferry::suggestMarks(const FinishedKernel &Kernel,
                         const Annotations &Notes) {
  MarkedData Data = MarkFinder(Notes.Types)
                        .find(*Kernel.Code, *Kernel.Plan, Kernel.Variables,
                              MarkFinder::Unmarked);
  if (Data.Values.empty())
    return;
  const ExtractedKernel Copy =
      extractKernel(*Kernel.Code, Kernel.Callees, {}, Notes);
  findReads(*Copy.Kernel, Data);

  LLVMContext &Context = Kernel.Code->getContext();
  UseFinder Finder;
  StringSet<> Said;
  for (const MarkedValue &Each : Data.Values) {
    SmallSetVector<const Value *, 8> Known(from_range, Each.Readers);
    for (size_t Next = 0; Next < Known.size(); ++Next) {
      for (const Use &U : Known[Next]->uses()) {
        if (const Value *Result = resultOf(U, Known))
          Known.insert(Result);
        const char *Benefit = Finder.benefitOf(U);
        if (!Benefit || !Said.insert(Each.Whole.Name + Benefit).second)
          continue;
        format::FileLocation Place = Kernel.Plan->Place;
        if (const DebugLoc &At = cast<Instruction>(U.getUser())->getDebugLoc();
            At && At.getLine())
          Place = {At->getFilename().str(), At.getLine(), At.getCol()};
        Context.diagnose(
            OptimizationRemarkAnalysis("ferry", "Suggest",
                                       locate(Context, Place),
                                       &Kernel.Code->getEntryBlock())
            << "in kernel '" + Kernel.Plan->Name + "', '" + Each.Whole.Name +
                   "' " + Benefit +
                   "; if it seldom changes, mark it [[ferry::specialize]]");
      }
    }
  }
}
