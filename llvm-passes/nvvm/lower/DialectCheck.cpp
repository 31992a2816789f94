//===- DialectCheck.cpp - Refuse all that is not known to work ------------===//
//
// nvvmVerifyProgram accepts much that libNVVM then miscompiles. So what the
// passes have left is checked against lists of what it compiles correctly.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

namespace {

/// Each function gives the reason to refuse, or null.
class Checker {
public:
  const char *check(Type *T);
  const char *check(const Constant &C);
  const char *check(const Instruction &I);
  const char *checkGlobal(const GlobalValue &Global);

private:
  const char *checkUncached(Type *T);
  const char *checkCall(const CallInst &Call);

  DenseMap<const Type *, const char *> Types;
  DenseSet<const Constant *> Accepted;
};

const char *checkCast(const Type *From, const Type *To) {
  unsigned A = From->getPointerAddressSpace(), B = To->getPointerAddressSpace();
  return (A && B) || A + B > NVPTXAS::ADDRESS_SPACE_LOCAL
             ? "a pointer can be cast only to and from the generic address "
               "space"
             : nullptr;
}

} // namespace

const char *Checker::checkUncached(Type *T) {
  if (T->isPointerTy()) {
    unsigned Space = T->getPointerAddressSpace();
    if (Space == 2 || Space > NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER)
      return "it has no such address space";
  } else if (T->isFloatingPointTy()) {
    if (T->getScalarSizeInBits() > 64)
      return "it has no floating-point type wider than double";
  } else if (!isa<IntegerType, StructType, ArrayType, FixedVectorType,
                  FunctionType>(T) &&
             !T->isVoidTy() && !T->isLabelTy()) {
    return "it has no such type";
  }
  for (Type *Part : T->subtypes())
    if (const char *Why = check(Part))
      return Why;
  // It has 64 bits there.
  if (T->isAggregateType() && any_of(T->subtypes(), [](Type *Part) {
        return Part->isPointerTy() &&
               Part->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_TENSOR;
      }))
    return "an aggregate cannot hold a pointer to tensor memory";
  return nullptr;
}

const char *Checker::check(Type *T) {
  if (auto Known = Types.find(T); Known != Types.end())
    return Known->second;
  const char *Why = checkUncached(T);
  return Types[T] = Why;
}

const char *Checker::check(const Constant &C) {
  if (isa<GlobalValue, ConstantData>(C) || Accepted.contains(&C))
    return check(C.getType());
  const auto *E = dyn_cast<ConstantExpr>(&C);
  if (!isa<ConstantAggregate>(C) &&
      !(E && !C.getType()->isVectorTy() &&
        (E->isCast() || isa<GEPOperator>(E) ||
         Instruction::isBinaryOp(E->getOpcode()))))
    return "it has no such constant";
  if (isa<AddrSpaceCastOperator>(C))
    if (const char *Why = checkCast(C.getOperand(0)->getType(), C.getType()))
      return Why;
  if (const auto *GEP = dyn_cast<GEPOperator>(&C))
    if (const char *Why = check(GEP->getSourceElementType()))
      return Why;
  for (const Value *Operand : C.operand_values())
    if (const char *Why = check(*cast<Constant>(Operand)))
      return Why;
  Accepted.insert(&C);
  return check(C.getType());
}

const char *Checker::checkCall(const CallInst &Call) {
  if (Call.isMustTailCall() || Call.hasOperandBundles() ||
      Call.hasInAllocaArgument() || Call.getFunctionType()->isVarArg())
    return "it has no such kind of call";
  if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
      Asm &&
      any_of(Asm->ParseConstraints(), [](auto &C) { return C.isIndirect; }))
    return "inline PTX cannot have a memory operand";
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index)
    if (Type *Copied = Call.getParamByValType(Index); Copied && check(Copied))
      return check(Copied);
  return nullptr;
}

const char *Checker::check(const Instruction &I) {
  if (!isa<BinaryOperator, CastInst, CmpInst, SelectInst, PHINode, CallInst,
           GetElementPtrInst, AllocaInst, LoadInst, StoreInst, AtomicRMWInst,
           AtomicCmpXchgInst, ExtractElementInst, InsertElementInst,
           ShuffleVectorInst, ExtractValueInst, InsertValueInst, BranchInst,
           SwitchInst, ReturnInst, UnreachableInst>(I))
    return "it has no such instruction";
  const char *Why = check(I.getType());
  for (const Value *Operand : I.operand_values())
    if (!Why)
      Why = isa<Constant>(Operand) ? check(*cast<Constant>(Operand))
                                   : check(Operand->getType());
  if (Why)
    return Why;
  if (const auto *Alloca = dyn_cast<AllocaInst>(&I))
    return Alloca->getAddressSpace()
               ? "a stack slot must be in the generic address space"
               : check(Alloca->getAllocatedType());
  if (const auto *GEP = dyn_cast<GetElementPtrInst>(&I))
    return check(GEP->getSourceElementType());
  if (isa<AddrSpaceCastInst>(I))
    return checkCast(I.getOperand(0)->getType(), I.getType());
  if (isa<LoadInst, StoreInst>(I) &&
      getLoadStoreType(&I) ==
          PointerType::get(I.getContext(), NVPTXAS::ADDRESS_SPACE_TENSOR))
    return "a pointer to tensor memory cannot be kept in memory";
  return isa<CallInst>(I) ? checkCall(cast<CallInst>(I)) : nullptr;
}

const char *Checker::checkGlobal(const GlobalValue &Global) {
  if (Global.isThreadLocal())
    return "it has no thread-local variables";
  if (const auto *F = dyn_cast<Function>(&Global)) {
    if (F->hasPrefixData() || F->hasPrologueData() || F->hasGC())
      return "it has no prefix data, prologue data or garbage collectors";
    for (const Argument &A : F->args())
      if (Type *Pointee = A.getPointeeInMemoryValueType();
          Pointee && check(Pointee))
        return check(Pointee);
    return check(F->getFunctionType());
  }
  const auto *Variable = dyn_cast<GlobalVariable>(&Global);
  if (!Variable)
    return "it has no such kind of symbol";
  if (Global.getName().starts_with("llvm.") && Global.getName() != "llvm.used")
    return "CUDA runs no global constructors or destructors";
  if (Global.getAddressSpace() == 2 ||
      Global.getAddressSpace() > NVPTXAS::ADDRESS_SPACE_CONST)
    return "a variable must be in global, shared or constant memory";
  if (Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
      Variable->hasInitializer() &&
      !isa<UndefValue>(Variable->getInitializer()))
    return "shared memory cannot have an initial value";
  return Variable->hasInitializer() ? check(*Variable->getInitializer())
                                    : check(Variable->getValueType());
}

void nvvm::checkDialect(Lowering &L) {
  // The writer would declare all of these.
  for (Function &F : make_early_inc_range(L.M))
    if (F.isDeclaration() && F.use_empty())
      F.eraseFromParent();
  for (StringRef Hint :
       {"llvm.global.annotations", "llvm.global_ctors", "llvm.global_dtors"})
    if (GlobalVariable *List = L.M.getNamedGlobal(Hint);
        List && (Hint.ends_with("annotations") || !List->hasInitializer() ||
                 List->getValueType()->isEmptyTy() ||
                 List->getInitializer()->isNullValue()))
      List->eraseFromParent();

  Checker Dialect;
  for (const Function &F : L.M)
    for (const Instruction &I : instructions(F))
      if (const char *Why = Dialect.check(I))
        L.refuse(I, Why);
  for (const GlobalValue &Global : L.M.global_values()) {
    const auto *F = dyn_cast<Function>(&Global);
    if (F && F->isIntrinsic() && !isNative(*F))
      L.refuse(*F, "it has no such intrinsic");
    else if (const char *Why = Dialect.checkGlobal(Global))
      L.refuse(Global, Why);
  }
}
