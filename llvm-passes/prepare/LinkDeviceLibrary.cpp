//===- LinkDeviceLibrary.cpp - The C library, for ordinary functions ------===//
//
// An ordinary function calls the host's C and C++ libraries, which the device
// lacks. Where the module has no definition of its own, this pass supplies one:
// math functions from libdevice, string functions from runtime/device/, and a
// trap for whatever ends a program.
//
//   call void @_ZSt19__throw_logic_errorPKc(ptr @text)
//   call void @__assertfail(ptr @"threw std::logic_error: ...", ...)
//
// Code that stock Clang accepts may count on the optimizer to fold a call, as
// in pow(x, 2). For such a module ferry-library only leaves a request, and
// ferry-library-late supplies what is still called after the optimizer.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/prepare/ThreadingQueries.h"
#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/DeviceLibrary.h"
#include "llvm-passes/support/DeviceTraps.h"
#include "llvm-passes/support/IRUtils.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace ferry;
using namespace llvm;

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

/// Named metadata with libdevice's path, which asks for
/// linkDeviceLibraryLate().
constexpr StringLiteral LateRequest = "ferry.library";

/// The C function that does what \p I does, if the back end cannot.
std::string libraryFunctionFor(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call && I.getOpcode() != Instruction::FRem)
    return "";
  Type *T = I.getNumOperands() ? I.getOperand(0)->getType() : nullptr;
  if (!T || !(T->isFloatTy() || T->isDoubleTy()))
    return "";
  bool Inferred = I.getFunction()->hasMetadata(InferredFunctionTag);
  const char *Suffix = T->isFloatTy() ? "f" : "";
  if (!Call)
    return Inferred ? std::string("fmod") + Suffix : "";
  Intrinsic::ID ID = Call->getIntrinsicID();
  // The back end multiplies a constant power out.
  if (ID == Intrinsic::powi && !isa<Constant>(Call->getArgOperand(1)))
    return std::string("powi") + Suffix;
  bool Approximate = isa<FPMathOperator>(I) && I.hasApproxFunc() &&
                     T->isFloatTy() &&
                     (ID == Intrinsic::sin || ID == Intrinsic::cos);
  bool NeedsLibrary = is_contained(LibraryIntrinsics, ID)
                          ? !Approximate
                          : is_contained(ApproximateIntrinsics, ID) &&
                                (Inferred || T->isDoubleTy());
  if (!NeedsLibrary)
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

/// frexp and modf return two values as intrinsics, and one as functions.
bool returnsPair(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && is_contained({Intrinsic::frexp, Intrinsic::modf},
                              Call->getIntrinsicID());
}

void callLibraryForPair(IntrinsicInst &Call) {
  assert(returnsPair(Call) && "neither frexp nor modf");
  Value *Operand = Call.getArgOperand(0);
  Type *Second = Call.getType()->getStructElementType(1);
  IRBuilder<> Builder(Call.getContext());
  Builder.SetInsertPointPastAllocas(Call.getFunction());
  Value *Temporary = Builder.CreateAlloca(Second);
  Builder.SetInsertPoint(&Call);
  std::string Name = Intrinsic::getBaseName(Call.getIntrinsicID())
                         .drop_front(sizeof "llvm")
                         .str();
  Value *First =
      callNamed(Builder, Name + (Operand->getType()->isFloatTy() ? "f" : ""),
                Operand->getType(), {Operand, Temporary});
  Call.replaceAllUsesWith(Builder.CreateInsertValue(
      Builder.CreateInsertValue(PoisonValue::get(Call.getType()), First, 0),
      Builder.CreateLoad(Second, Temporary), 1));
  Call.eraseFromParent();
}

/// The back end converts integers of up to 64 bits, and of more than 128.
bool isWideConversion(const Instruction &I) {
  if (!isa<SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(I))
    return false;
  Type *Integer = I.getOperand(0)->getType(), *Real = I.getType();
  if (Real->isIntegerTy())
    std::swap(Integer, Real);
  return Integer->isIntegerTy() && Integer->getIntegerBitWidth() > 64 &&
         Integer->getIntegerBitWidth() <= 128 &&
         (Real->isHalfTy() || Real->isFloatTy() || Real->isDoubleTy());
}

void callLibraryToConvert(CastInst &Cast) {
  IRBuilder<> Builder(&Cast);
  const bool Signed = isa<SIToFPInst, FPToSIInst>(Cast);
  const bool ToReal = Cast.getDestTy()->isFloatingPointTy();
  // A float has each integer that is in the range of a half.
  const bool IsDouble =
      (ToReal ? Cast.getDestTy() : Cast.getSrcTy())->isDoubleTy();
  Type *Real = IsDouble ? Builder.getDoubleTy() : Builder.getFloatTy();
  Type *Integer = Builder.getInt128Ty();
  StringRef Format = IsDouble ? "df" : "sf";
  Value *Given = Cast.getOperand(0);
  Value *Result =
      ToReal
          ? Builder.CreateFPTrunc(
                callNamed(Builder,
                          (Signed ? "__floatti" : "__floatunti") + Format, Real,
                          Builder.CreateIntCast(Given, Integer, Signed)),
                Cast.getDestTy())
          : Builder.CreateTrunc(
                callNamed(Builder,
                          (Signed ? "__fix" : "__fixuns") + Format + "ti",
                          Integer, Builder.CreateFPExt(Given, Real)),
                Cast.getDestTy());
  Cast.replaceAllUsesWith(Result);
  Cast.eraseFromParent();
}

bool needsLibrary(const Module &M) {
  return any_of(M, [](const Function &F) {
    return isMissingOnDevice(F) ||
           (!isLibdevice(F) &&
            any_of(instructions(F), [](const Instruction &I) {
              return returnsPair(I) || isWideConversion(I) ||
                     !libraryFunctionFor(I).empty();
            }));
  });
}

bool leadsToHostData(const Annotations &Notes, uint32_t Index) {
  if (Index == format::None)
    return false;
  const format::Type &T = Notes.Types[Index];
  if (T.Kind == format::TypeKind::Array)
    return leadsToHostData(Notes, T.Element);
  return T.Kind == format::TypeKind::Reference ||
         T.Kind == format::TypeKind::Container ||
         any_of(T.Fields, [&](const format::Field &F) {
           return leadsToHostData(Notes, F.Type);
         });
}

/// Whether the access analysis needs to see what memcmp and its kin do.
bool mayReadHostData(const Module &M, const Annotations &Notes) {
  auto TakesPointer = [](const Function &F) {
    return isMissingOnDevice(F) && any_of(F.args(), [](const Argument &A) {
             return A.getType()->isPointerTy();
           });
  };
  auto IsOnHost = [](const GlobalNote &G) {
    return G.Lives == GlobalNote::Host;
  };
  auto GetsHostData = [&](const KernelNote &K) {
    return any_of(K.Arguments, [&](const format::Argument &A) {
      return leadsToHostData(Notes, A.Type);
    });
  };
  return any_of(M, TakesPointer) && (any_of(Notes.Globals, IsOnHost) ||
                                     any_of(Notes.Kernels, GetsHostData));
}

bool useLibrary(Module &M, StringRef Libdevice) {
  bool Converts = false;
  for (Function &F : M) {
    if (isLibdevice(F))
      continue;
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (returnsPair(I)) {
        callLibraryForPair(cast<IntrinsicInst>(I));
      } else if (isWideConversion(I)) {
        callLibraryToConvert(cast<CastInst>(I));
        Converts = true;
      } else if (std::string Name = libraryFunctionFor(I); !Name.empty()) {
        callLibrary(I, Name);
      }
    }
  }
  if (!Converts && none_of(M, isMissingOnDevice))
    return true;
  if (!linkOwnLibrary(M))
    return false;
  // Its operator new throws.
  insertTraps(M);
  return linkLibdevice(M, Libdevice);
}

} // namespace

bool ferry::linkLibdevice(Module &M, StringRef Path) {
  if (!needsLibdevice(M))
    return true;
  SMDiagnostic Ignored;
  std::unique_ptr<Module> Libdevice =
      getLazyIRFileModule(Path, Ignored, M.getContext());
  return !Libdevice || (!errorToBool(Libdevice->materializeMetadata()) &&
                        linkNeeded(M, std::move(Libdevice)));
}

void ferry::unlinkLibdevice(Module &M, StringRef Path) {
  auto MayBeLinked = [](const Function &F) {
    return F.hasLocalLinkage() && isLibdevice(F);
  };
  if (none_of(M, MayBeLinked))
    return;
  LLVMContext Apart;
  SMDiagnostic Ignored;
  std::unique_ptr<Module> Libdevice = getLazyIRFileModule(Path, Ignored, Apart);
  for (Function &F : make_early_inc_range(M)) {
    // A function that was linked twice has a number after its name.
    std::string Name = F.getName().split('.').first.str();
    if (!Libdevice || !MayBeLinked(F) || !Libdevice->getFunction(Name))
      continue;
    F.deleteBody();
    F.setAttributes({});
    if (Function *First = M.getFunction(Name); First && First != &F)
      F.replaceAllUsesWith(First);
    else
      F.setName(Name);
  }
}

bool ferry::linkDeviceLibrary(Module &M, Annotations &Notes) {
  answerThreadingQueries(M, Notes);
  insertTraps(M);
  if (!needsLibrary(M))
    return true;
  if (isStockCode(M, Notes) && !mayReadHostData(M, Notes) &&
      none_of(M, [](const Function &F) { return F.hasOptNone(); })) {
    LLVMContext &Context = M.getContext();
    M.getOrInsertNamedMetadata(LateRequest)
        ->addOperand(MDTuple::get(
            Context, MDString::get(Context, Notes.Module.Libdevice)));
    return true;
  }
  // Linking replaces declarations, and the notes may name one.
  Notes.write(M);
  bool Linked = useLibrary(M, Notes.Module.Libdevice);
  Notes = cantFail(Annotations::read(M));
  Annotations::erase(M);
  return Linked;
}

bool ferry::linkDeviceLibraryLate(Module &M) {
  NamedMDNode *Request = M.getNamedMetadata(LateRequest);
  if (!Request)
    return false;
  StringRef Libdevice =
      cast<MDString>(Request->getOperand(0)->getOperand(0))->getString();
  M.eraseNamedMetadata(Request);
  auto Definitions = [&] {
    return count_if(M, [](const Function &F) { return !F.isDeclaration(); });
  };
  auto Before = Definitions();
  return useLibrary(M, Libdevice) && Definitions() != Before;
}
