//===- LinkTimeSignatures.cpp - Signatures as NVRTC has them --------------===//
//
// nvJitLink inlines a call only if both modules give the function the same
// type. NVRTC passes a `bool` as `i8`, and a struct as a value of a named type.
// So each external function that differs gets such a twin, and one of the two
// calls the other.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

using namespace ferry;
using namespace llvm;

namespace {
class Adapter {
public:
  void adapt(Function &Own);

private:
  Type *foreign(Type *T);
  Type *foreign(const Argument &A);

  DenseMap<Type *, Type *> Named;
};
} // namespace

Type *Adapter::foreign(Type *T) {
  if (T->isIntegerTy(1))
    return Type::getInt8Ty(T->getContext());
  auto *Struct = dyn_cast<StructType>(T);
  if (!Struct || !Struct->isLiteral())
    return T;
  if (!Named.contains(T)) {
    SmallVector<Type *> Members(map_range(
        Struct->elements(), [&](Type *Member) { return foreign(Member); }));
    Named[T] = StructType::create(T->getContext(), Members, "struct.value",
                                  Struct->isPacked());
  }
  return Named[T];
}

Type *Adapter::foreign(const Argument &A) {
  // A value cannot say that it is aligned more than its type.
  Type *Copied = A.getParamByValType();
  bool AsValue =
      Copied && A.getParamAlign().valueOrOne() <=
                    A.getParent()->getDataLayout().getABITypeAlign(Copied);
  return foreign(AsValue ? Copied : A.getType());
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

void Adapter::adapt(Function &Own) {
  SmallVector<Type *> Parameters(
      map_range(Own.args(), [&](const Argument &A) { return foreign(A); }));
  FunctionType *Signature =
      FunctionType::get(foreign(Own.getReturnType()), Parameters, false);
  if (Signature == Own.getFunctionType())
    return;
  Function *Twin =
      Function::Create(Signature, Own.getLinkage(), "", Own.getParent());
  Twin->takeName(&Own);
  Twin->setAttributes(Own.getAttributes().removeFnAttributes(Own.getContext()));
  Twin->setConvergent();
  for (auto [Old, New] : zip(Own.args(), Twin->args()))
    if (Old.getType()->isPointerTy() && Old.getType() != New.getType())
      Twin->setAttributes(Twin->getAttributes().removeParamAttributes(
          Own.getContext(), New.getArgNo()));
  Own.setLinkage(GlobalValue::InternalLinkage);
  if (Own.isDeclaration()) {
    Own.setSubprogram(nullptr);
    forward(Own, *Twin);
  } else {
    forward(*Twin, Own);
  }
  if (!Own.hasFnAttribute(Attribute::NoInline))
    Own.addFnAttr(Attribute::AlwaysInline);
}

void nvvm::adaptSignatures(Module &M) {
  Adapter Work;
  for (Function *F : SmallVector<Function *>(make_pointer_range(M)))
    if (!F->hasLocalLinkage() && !F->hasKernelCallingConv() &&
        !F->getName().contains("llvm.") && !F->isVarArg())
      Work.adapt(*F);
}
