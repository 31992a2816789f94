//===- LinkTimeSignatures.cpp - Signatures as NVRTC has them --------------===//
//
// nvJitLink inlines a call only if both modules give the function the same
// type. NVRTC passes a `bool` as `i8`, and a struct as a value of a named type.
// So each external function that differs becomes internal, and its name goes to
// a function with NVRTC's signature. The one without a body calls the other.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

using namespace ferry;
using namespace llvm;

namespace {
class Adapter {
public:
  void adapt(Function &F);

private:
  Type *inNVRTC(Type *T);
  Type *inNVRTC(const Argument &A);

  DenseMap<Type *, Type *> Named;
};
} // namespace

Type *Adapter::inNVRTC(Type *T) {
  if (T->isIntegerTy(1))
    return Type::getInt8Ty(T->getContext());
  auto *Struct = dyn_cast<StructType>(T);
  if (!Struct || !Struct->isLiteral())
    return T;
  if (!Named.contains(T)) {
    SmallVector<Type *> Members(map_range(
        Struct->elements(), [&](Type *Member) { return inNVRTC(Member); }));
    Named[T] = StructType::create(T->getContext(), Members, "struct.value",
                                  Struct->isPacked());
  }
  return Named[T];
}

Type *Adapter::inNVRTC(const Argument &A) {
  // A value cannot say that it is aligned more than its type.
  Type *Copied = A.getParamByValType();
  bool AsValue =
      Copied && A.getParamAlign().valueOrOne() <=
                    A.getParent()->getDataLayout().getABITypeAlign(Copied);
  return inNVRTC(AsValue ? Copied : A.getType());
}

static Value *convert(IRBuilderBase &Builder, Value *V, Type *To) {
  if (V->getType() == To || To->isIntegerTy())
    return V->getType() == To ? V : Builder.CreateZExtOrTrunc(V, To);
  Value *Whole = PoisonValue::get(To);
  for (auto [Index, Member] : enumerate(To->subtypes()))
    Whole = Builder.CreateInsertValue(
        Whole, convert(Builder, Builder.CreateExtractValue(V, Index), Member),
        Index);
  return Whole;
}

static void forward(Function &From, Function &To) {
  IRBuilder<> Builder(BasicBlock::Create(From.getContext(), "", &From));
  SmallVector<Value *> Arguments;
  for (auto [Given, Taken] : zip(From.args(), To.args())) {
    Value *V = &Given;
    if (Given.hasByValAttr() && !Taken.hasByValAttr())
      V = Builder.CreateAlignedLoad(Given.getParamByValType(), V,
                                    Given.getParamAlign());
    if (Taken.hasByValAttr() && !Given.hasByValAttr()) {
      Arguments.push_back(Builder.CreateAlloca(Taken.getParamByValType()));
      Builder.CreateStore(convert(Builder, V, Taken.getParamByValType()),
                          Arguments.back());
    } else {
      Arguments.push_back(convert(Builder, V, Taken.getType()));
    }
  }
  CallInst *Call = Builder.CreateCall(&To, Arguments);
  Call->setAttributes(To.getAttributes().removeFnAttributes(To.getContext()));
  Builder.CreateRet(Call->getType()->isVoidTy()
                        ? nullptr
                        : convert(Builder, Call, From.getReturnType()));
}

void Adapter::adapt(Function &F) {
  SmallVector<Type *> Parameters(
      map_range(F.args(), [&](const Argument &A) { return inNVRTC(A); }));
  FunctionType *Signature =
      FunctionType::get(inNVRTC(F.getReturnType()), Parameters, false);
  if (Signature == F.getFunctionType())
    return;
  Function *Adapted =
      Function::Create(Signature, F.getLinkage(), "", F.getParent());
  Adapted->takeName(&F);
  Adapted->setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
  Adapted->setConvergent();
  for (auto [Old, New] : zip(F.args(), Adapted->args()))
    if (Old.getType()->isPointerTy() && Old.getType() != New.getType())
      Adapted->setAttributes(Adapted->getAttributes().removeParamAttributes(
          F.getContext(), New.getArgNo()));
  F.setLinkage(GlobalValue::InternalLinkage);
  if (F.isDeclaration()) {
    F.setSubprogram(nullptr);
    forward(F, *Adapted);
  } else {
    forward(*Adapted, F);
  }
  if (!F.hasFnAttribute(Attribute::NoInline))
    F.addFnAttr(Attribute::AlwaysInline);
}

void nvvm::adaptSignatures(Module &M) {
  Adapter Work;
  for (Function *F : SmallVector<Function *>(make_pointer_range(M)))
    if (!F->hasLocalLinkage() && !F->hasKernelCallingConv() &&
        !F->getName().contains("llvm.") && !F->isVarArg())
      Work.adapt(*F);
}
