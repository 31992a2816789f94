//===- DeviceLibrary.cpp - The C library, for ordinary functions ----------===//
//
// An ordinary function calls the host's C and C++ libraries. Where the device
// has no definition of its own, this pass supplies one: mathematics from
// libdevice, strings from runtime/device/, and a stop for whatever ends a
// program.
//
//   call void @_ZSt19__throw_logic_errorPKc(ptr @text)
//   call void @__assertfail(ptr @"threw std::logic_error: ...", ...)
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Calls.h"
#include "llvm-passes/DeviceIR.h"
#include "llvm-passes/Passes.h"
#include "llvm-passes/Stops.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace ferry;
using namespace llvm;

asm(".pushsection .rodata\n"
    ".balign 16\n"
    "FerryLibraryBegin: .incbin \"" FERRY_DEVICE_LIBRARY "\"\n"
    "FerryLibraryEnd:\n"
    ".popsection");
extern "C" LLVM_LIBRARY_VISIBILITY const char FerryLibraryBegin[],
    FerryLibraryEnd[];

namespace {

/// The intrinsics for which the back end has no instruction. It has one for
/// frem, but that is not exact.
constexpr Intrinsic::ID LibraryIntrinsics[] = {
    Intrinsic::sin,     Intrinsic::cos,   Intrinsic::tan,   Intrinsic::asin,
    Intrinsic::acos,    Intrinsic::atan,  Intrinsic::atan2, Intrinsic::sinh,
    Intrinsic::cosh,    Intrinsic::exp,   Intrinsic::exp10, Intrinsic::log,
    Intrinsic::log10,   Intrinsic::pow,   Intrinsic::ldexp, Intrinsic::lround,
    Intrinsic::llround, Intrinsic::lrint, Intrinsic::llrint};
/// It has an approximate one for these, which device code may have asked for.
constexpr Intrinsic::ID ApproximateIntrinsics[] = {
    Intrinsic::exp2, Intrinsic::log2, Intrinsic::tanh};

/// The C function that does what \p I does, if the back end cannot.
std::string libraryFunctionFor(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call && I.getOpcode() != Instruction::FRem)
    return "";
  Type *T = I.getNumOperands() ? I.getOperand(0)->getType() : nullptr;
  if (!T || !(T->isFloatTy() || T->isDoubleTy()))
    return "";
  bool Ordinary = I.getFunction()->hasMetadata(InferredFunctionTag);
  const char *Suffix = T->isFloatTy() ? "f" : "";
  if (!Call)
    return Ordinary ? std::string("fmod") + Suffix : "";
  Intrinsic::ID ID = Call->getIntrinsicID();
  bool Approximate = isa<FPMathOperator>(I) && I.hasApproxFunc() &&
                     T->isFloatTy() &&
                     (ID == Intrinsic::sin || ID == Intrinsic::cos);
  if (is_contained(LibraryIntrinsics, ID)
          ? Approximate
          : !is_contained(ApproximateIntrinsics, ID) ||
                !(Ordinary || T->isDoubleTy()))
    return "";
  return (Intrinsic::getBaseName(ID).drop_front(sizeof "llvm") + Suffix).str();
}

void callLibrary(Instruction &I, StringRef Name) {
  auto *Call = dyn_cast<CallInst>(&I);
  SmallVector<Value *> Operands(Call ? Call->args() : I.operands());

  IRBuilder<> Builder(&I);
  I.replaceAllUsesWith(callNamed(Builder, Name, I.getType(), Operands));
  I.eraseFromParent();
}

/// frexp, modf and sincos return two values as intrinsics, and one as
/// functions.
void callLibraryForPair(IntrinsicInst &Call) {
  Value *Operand = Call.getArgOperand(0);
  Type *Second = Call.getType()->getStructElementType(1);
  IRBuilder<> Builder(Call.getContext());
  Builder.SetInsertPointPastAllocas(Call.getFunction());
  Value *Room = Builder.CreateAlloca(Second);
  Builder.SetInsertPoint(&Call);
  std::string Name = Intrinsic::getBaseName(Call.getIntrinsicID())
                         .drop_front(sizeof "llvm")
                         .str();
  Value *First =
      callNamed(Builder, Name + (Operand->getType()->isFloatTy() ? "f" : ""),
                Operand->getType(), {Operand, Room});
  Call.replaceAllUsesWith(Builder.CreateInsertValue(
      Builder.CreateInsertValue(PoisonValue::get(Call.getType()), First, 0),
      Builder.CreateLoad(Second, Room), 1));
  Call.eraseFromParent();
}

/// Links what \p M needs of \p Library, as local definitions.
bool linkNeeded(Module &M, std::unique_ptr<Module> Library) {
  if (!Library)
    return true;
  Library->setTargetTriple(M.getTargetTriple());
  Library->setDataLayout(M.getDataLayout());
  for (NamedMDNode &Named : make_early_inc_range(Library->named_metadata()))
    Library->eraseNamedMetadata(&Named);
  // Its functions are to run on whatever this module is compiled for.
  for (Function &F : *Library) {
    F.removeFnAttr("target-cpu");
    F.removeFnAttr("target-features");
  }
  return !Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded,
                              [](Module &Linked, const StringSet<> &Added) {
                                internalizeModule(
                                    Linked, [&](const GlobalValue &G) {
                                      return !Added.contains(G.getName());
                                    });
                              });
}

bool linkLibraries(Module &M, Annotations &Notes) {
  SMDiagnostic Ignored;
  // Linking replaces declarations, and the notes may name one.
  Notes.write(M);
  bool Linked =
      linkNeeded(M, parseIR({StringRef(FerryLibraryBegin,
                                       FerryLibraryEnd - FerryLibraryBegin),
                             "ferry device library"},
                            Ignored, M.getContext()));
  Linked &= linkLibdevice(M, Notes.Module.Libdevice);
  Notes = cantFail(Annotations::read(M));
  Annotations::erase(M);
  return Linked;
}

} // namespace

bool ferry::linkLibdevice(Module &M, StringRef Path) {
  if (none_of(M, [](const Function &F) {
        return F.isDeclaration() && F.getName().starts_with("__nv_");
      }))
    return true;
  SMDiagnostic Ignored;
  std::unique_ptr<Module> Libdevice =
      getLazyIRFileModule(Path, Ignored, M.getContext());
  return !Libdevice || (!errorToBool(Libdevice->materializeMetadata()) &&
                        linkNeeded(M, std::move(Libdevice)));
}

bool ferry::supplyLibrary(Module &M, Annotations &Notes) {
  for (Function &F : M) {
    if (F.getName().starts_with("__nv_"))
      continue;
    for (BasicBlock &Block : F) {
      for (Instruction &I : make_early_inc_range(Block)) {
        auto *Call = dyn_cast<CallInst>(&I);
        if (std::string Reason = Call ? reasonToStop(*Call) : "";
            !Reason.empty()) {
          replaceByStop(I, "ferry: the kernel " + Reason);
          break;
        }
        if (Call && is_contained({Intrinsic::frexp, Intrinsic::modf},
                                 Call->getIntrinsicID()))
          callLibraryForPair(*cast<IntrinsicInst>(Call));
        else if (std::string Name = libraryFunctionFor(I); !Name.empty())
          callLibrary(I, Name);
      }
    }
  }
  return none_of(M, isMissingOnDevice) || linkLibraries(M, Notes);
}
