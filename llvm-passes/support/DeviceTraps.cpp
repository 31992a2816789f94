//===- DeviceTraps.cpp - Trap with a message ------------------------------===//
//
// A bare trap tells the user nothing. The driver prints the arguments of
// __assertfail, so each of Ferry's traps calls that first:
//
//   call void @abort()
//
//   call void @__assertfail(ptr @"ferry: the kernel called abort", ...)
//   call void @llvm.trap()
//   unreachable
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/support/DeviceTraps.h"

#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ferry;
using namespace llvm;

void ferry::emitTrap(IRBuilderBase &Builder, const Twine &Reason) {
  assert(Builder.GetInsertBlock() && "the builder has no insertion point");
  Function &F = *Builder.GetInsertBlock()->getParent();
  auto Text = [&](StringRef String) {
    return Builder.CreateGlobalString(String, "ferry_text");
  };
  DebugLoc At = Builder.getCurrentDebugLocation();
  callNamed(Builder, "__assertfail", Builder.getVoidTy(),
            {Text(Reason.str()),
             Text(At ? At->getFilename() : F.getParent()->getSourceFileName()),
             Builder.getInt32(At ? At.getLine() : 0),
             Text(sourceName(F.getName())), Builder.getInt64(1)});
  Builder.CreateIntrinsic(Intrinsic::trap, {});
}

void ferry::replaceByTrap(Instruction &I, const Twine &Reason) {
  IRBuilder<> Builder(&I);
  emitTrap(Builder, Reason);
  changeToUnreachable(&I);
}

/// A colon and the first string literal among the arguments, if there is one.
static std::string firstText(const CallBase &Call) {
  for (const Value *Argument : Call.args())
    if (StringRef Text; Argument->getType()->isPointerTy() &&
                        getConstantStringInfo(Argument, Text) && !Text.empty())
      return ": " + Text.str();
  return "";
}

/// Names the exception that is built in \p Allocation, by its constructor.
static std::string describeThrow(const CallBase &Allocation) {
  for (const User *U : Allocation.users()) {
    const auto *Call = dyn_cast<CallBase>(U);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (Callee && Callee->getName().starts_with("_ZN"))
      return "threw " +
             StringRef(sourceName(Callee->getName())).rsplit("::").first.str() +
             firstText(*Call);
  }
  return "threw an exception";
}

/// The message of the trap that replaces \p Call, or "" if the call stays.
static std::string trapReason(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration() || Callee->isIntrinsic())
    return "";
  if (Callee->getName() == "__cxa_allocate_exception")
    return describeThrow(Call);
  if (Callee->getName() == "__cxa_rethrow")
    return "threw an exception";
  std::string Demangled = sourceName(Callee->getName());
  StringRef Name = Demangled;
  if (Name.consume_front("std::__throw_")) {
    Name.consume_back("_fmt");
    return ("threw std::" + Name + firstText(Call)).str();
  }
  if (Name == "__assert_fail")
    return "failed an assertion" + firstText(Call);
  if (is_contained({"abort", "exit", "_exit", "_Exit", "quick_exit",
                    "std::terminate", "__cxa_bad_cast",
                    "__cxa_throw_bad_array_new_length",
                    "std::__glibcxx_assert_fail"},
                   Name))
    return ("called " + Name + firstText(Call)).str();
  return "";
}

void ferry::insertTraps(Module &M) {
  for (Function &F : M) {
    for (BasicBlock &Block : F) {
      for (Instruction &I : Block) {
        auto *Call = dyn_cast<CallInst>(&I);
        if (std::string Reason = Call ? trapReason(*Call) : "";
            !Reason.empty()) {
          replaceByTrap(I, "ferry: the kernel " + Reason);
          break;
        }
      }
    }
  }
}
