//===- Symbols.cpp - Functions and variables as a whole -------------------===//
//
// libNVVM has no aliases and no variadic functions, copies a name into PTX even
// if it is no PTX identifier, and under -gen-lto drops the kernels that are not
// in llvm.used. Dead code is removed here, so that it need not be lowered. An
// intrinsic that only libNVVM knows is kept for it, under its own name.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/nvvm/bitcode/Writer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Regex.h"
#include "llvm/Transforms/IPO/ExpandVariadics.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

static void keepKernels(Module &M) {
  SmallVector<GlobalValue *> Used;
  if (GlobalVariable *List =
          collectUsedGlobalVariables(M, Used, /*CompilerUsed=*/true))
    List->eraseFromParent();
  for (Function &F : M)
    if (F.hasKernelCallingConv() && !F.isDeclaration())
      Used.push_back(&F);
  appendToUsed(M, Used);
}

/// An alias that other modules can name becomes a thunk.
static void resolveAliases(Lowering &L) {
  for (GlobalAlias &Alias : make_early_inc_range(L.M.aliases())) {
    auto *Original =
        dyn_cast<Function>(Alias.getAliasee()->stripPointerCastsAndAliases());
    if (!Alias.isDiscardableIfUnused() &&
        (!Original || Original->hasKernelCallingConv() ||
         Original->isVarArg())) {
      L.refuse(Alias, "only a device function can have an external alias");
      continue;
    }
    Constant *Replacement = Alias.getAliasee();
    if (!Alias.isDiscardableIfUnused()) {
      Function *Thunk = Function::Create(Original->getFunctionType(),
                                         Alias.getLinkage(), "", L.M);
      Thunk->setAttributes(Original->getAttributes());
      Thunk->takeName(&Alias);
      IRBuilder<> Builder(BasicBlock::Create(L.M.getContext(), "", Thunk));
      CallInst *Call = Builder.CreateCall(
          Original, SmallVector<Value *>(make_pointer_range(Thunk->args())));
      Call->setAttributes(
          Original->getAttributes().removeFnAttributes(L.M.getContext()));
      Builder.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
    }
    Alias.replaceAllUsesWith(Replacement);
    Alias.eraseFromParent();
  }
}

static bool isPTXIdentifier(StringRef Name) {
  return !Name.empty() && !isDigit(Name[0]) && Name != "_" && Name != "$" &&
         all_of(Name,
                [](char C) { return isAlnum(C) || C == '_' || C == '$'; });
}

static void legalizeNames(Lowering &L) {
  unsigned Number = 0;
  for (GlobalValue &Global : L.M.global_values()) {
    StringRef Name = Global.getName();
    if (isPTXIdentifier(Name) || Name.starts_with("llvm.") ||
        Name.starts_with(LegacyPrefix))
      continue;
    if (!Global.hasLocalLinkage()) {
      L.refuse(Global, "the name of an external symbol in PTX may have only "
                       "letters, digits, '_' and '$'");
      continue;
    }
    std::string Stem = "_" + Name.str(), Legal;
    std::replace_if(
        Stem.begin(), Stem.end(), [](char C) { return !isAlnum(C); }, '_');
    do
      Legal = Stem + "$" + std::to_string(Number++);
    while (L.M.getNamedValue(Legal));
    Global.setName(Legal);
  }
}

/// The NVVM IR specification has intrinsics that LLVM never had. The end of
/// such a name says what its pointer points to, as in `.p3i32`.
static void keepNVVMIntrinsic(Function &F) {
  static const Regex Suffix(R"(\.p[0-9]+(i([0-9]+)|f32|float|f64)$)");
  LLVMContext &Context = F.getContext();
  if (SmallVector<StringRef> Parts; Suffix.match(F.getName(), &Parts)) {
    unsigned Bits = 0;
    Type *Pointee = to_integer(Parts[2], Bits) && Bits && Bits <= 128
                        ? Type::getIntNTy(Context, Bits)
                    : Parts[1] == "f64" ? Type::getDoubleTy(Context)
                                        : Type::getFloatTy(Context);
    for (Argument &A : F.args())
      if (A.getType()->isPointerTy())
        A.addAttr(Attribute::getWithByRefType(Context, Pointee));
  }
  // For these flags, libNVVM writes `membar.gpu`, which PTX does not have.
  for (User *U : make_early_inc_range(F.users())) {
    using namespace PatternMatch;
    auto *Call = dyn_cast<CallInst>(U);
    if (F.getName() != "llvm.nvvm.membar" || !Call || Call->arg_size() != 1 ||
        !Call->use_empty() || !match(Call->getArgOperand(0), m_Zero()))
      continue;
    IRBuilder<>(Call).CreateIntrinsic(Intrinsic::nvvm_membar_gl, {});
    Call->eraseFromParent();
  }
  F.setName(LegacyPrefix + F.getName());
}

/// As in LLVM's back end, the list is a pointer to the next argument.
static Value *readVariadic(IRBuilderBase &B, VAArgInst &I) {
  const DataLayout &Layout = I.getDataLayout();
  const Align Alignment = Layout.getABITypeAlign(I.getType());
  Value *Next = B.CreateLoad(B.getPtrTy(), I.getPointerOperand());
  Next = B.CreatePtrAdd(
      Next, B.CreateAnd(B.CreateNeg(B.CreatePtrToInt(Next, B.getInt64Ty())),
                        Alignment.value() - 1));
  B.CreateStore(
      B.CreatePtrAdd(Next, B.getInt64(Layout.getTypeAllocSize(I.getType()))),
      I.getPointerOperand());
  return B.CreateAlignedLoad(I.getType(), Next, Alignment);
}

static void lowerVariadics(Lowering &L) {
  bool AnyVariadic = any_of(
      L.M, [](const Function &F) { return F.isVarArg() && !F.isIntrinsic(); });
  L.rewrite([&](IRBuilderBase &B, Instruction &I) -> Value * {
    if (auto *Call = dyn_cast<CallInst>(&I))
      AnyVariadic |=
          Call->isIndirectCall() && Call->getFunctionType()->isVarArg();
    return isa<VAArgInst>(I) ? readVariadic(B, cast<VAArgInst>(I)) : nullptr;
  });
  ModuleAnalysisManager Unused;
  if (AnyVariadic)
    ExpandVariadicsPass(ExpandVariadicsMode::Lowering).run(L.M, Unused);
}

/// The tokens say no more than `convergent` does to a back end.
static void dropConvergenceTokens(Function &F) {
  SmallVector<Instruction *> Tokens;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (isa<ConvergenceControlInst>(I)) {
      Tokens.push_back(&I);
    } else if (Call && Call->getConvergenceControlToken()) {
      CallBase *Plain = CallBase::removeOperandBundle(
          Call, LLVMContext::OB_convergencectrl, Call->getIterator());
      Plain->copyMetadata(*Call);
      Call->replaceAllUsesWith(Plain);
      Call->eraseFromParent();
    }
  }
  for (Instruction *Token : Tokens)
    Token->dropAllReferences();
  for (Instruction *Token : Tokens)
    Token->eraseFromParent();
}

/// Front ends give every variable a value, and LLVM's back end ignores a zero.
static void forgetZeros(GlobalVariable &Variable) {
  if (Variable.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED ||
      Variable.isConstant() || !Variable.hasInitializer() ||
      !Variable.getInitializer()->isNullValue())
    return;
  Variable.setInitializer(UndefValue::get(Variable.getValueType()));
  if (Variable.hasCommonLinkage())
    Variable.setLinkage(GlobalValue::WeakAnyLinkage);
}

void nvvm::lowerSymbols(Lowering &L) {
  keepKernels(L.M);
  resolveAliases(L);
  for (Function &F : L.M)
    if (!F.isDeclaration())
      EliminateUnreachableBlocks(F);
  runPipeline(L.M, "globaldce");
  for_each(L.M.globals(), forgetZeros);
  for (Function &F : L.M) {
    if (!F.getIntrinsicID() && F.getName().starts_with("llvm.nvvm."))
      keepNVVMIntrinsic(F);
    dropConvergenceTokens(F);
  }
  lowerVariadics(L);
  if (L.For.ForLinkTime)
    adaptSignatures(L.M);
  legalizeNames(L);
}
