//===- Atomics.cpp - Atomics, with orderings and scopes -------------------===//
//
// libNVVM makes every atomic relaxed and as wide as the device, and says
// nothing. So only those that ask for just that are left to it. The others
// become the PTX that the PTX memory model prescribes, or a loop around
// `atom.cas`:
//
//   atomicrmw add ptr %p, i32 %x seq_cst
//   call i32 asm "fence.sc.sys; atom.acq_rel.sys.add.u32 $0, [$1], $2;"
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/nvvm/lower/InlinePTX.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Regex.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

namespace {

struct Operation {
  AtomicRMWInst::BinOp Kind;
  StringLiteral PTX; ///< The width follows.
  bool Has64Bits, Native;
};

constexpr Operation Operations[] = {
    {AtomicRMWInst::Xchg, "exch.b", true, true},
    {AtomicRMWInst::Add, "add.u", true, true},
    {AtomicRMWInst::And, "and.b", true, true},
    {AtomicRMWInst::Or, "or.b", true, true},
    {AtomicRMWInst::Xor, "xor.b", true, true},
    {AtomicRMWInst::Max, "max.s", true, true},
    {AtomicRMWInst::Min, "min.s", true, true},
    {AtomicRMWInst::UMax, "max.u", true, true},
    {AtomicRMWInst::UMin, "min.u", true, true},
    {AtomicRMWInst::FAdd, "add.f", true, false},
    {AtomicRMWInst::UIncWrap, "inc.u", false, false},
    {AtomicRMWInst::UDecWrap, "dec.u", false, false},
};

/// CUDA's atomicAdd and its like are relaxed, within the device. Clang's
/// headers build them on builtins that are seq_cst in IR, and its back end
/// ignores that.
void relaxCudaAtomics(Function &F) {
  static const Regex Builtin(
      "^_ZL[0-9]+__(u|i|f|d|ll|ull|ill|us)Atomic[A-Za-z]+P");
  if (!F.getName().contains("Atomic") || !Builtin.match(F.getName()))
    return;
  for (Instruction &I : instructions(F)) {
    if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
      Update->setOrdering(AtomicOrdering::Monotonic);
    if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I)) {
      Exchange->setSuccessOrdering(AtomicOrdering::Monotonic);
      Exchange->setFailureOrdering(AtomicOrdering::Monotonic);
    }
    if (I.isAtomic())
      setAtomicSyncScopeID(&I, F.getContext().getOrInsertSyncScopeID("device"));
  }
}

bool isInSharedMemory(const Value *Pointer) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects);
  return all_of(Objects, [](const Value *Object) {
    return Object->getType()->getPointerAddressSpace() ==
           NVPTXAS::ADDRESS_SPACE_SHARED;
  });
}

/// One atomic instruction, and what it asks for.
class Atomic {
public:
  Atomic(Lowering &L, IRBuilderBase &Builder, Instruction &I)
      : L(L), Builder(Builder), I(I) {}
  Value *lower();

private:
  Value *refuse(const Twine &Why) {
    L.refuse(I, Why);
    return nullptr;
  }
  /// Whether it has the ordering and the scope that libNVVM gives every atomic.
  bool isPlain() const {
    return Order == AtomicOrdering::Monotonic &&
           (Scope == "gpu" || (Scope == "sys" && Space == ".shared")) &&
           Pointer->getType()->getPointerAddressSpace() <=
               NVPTXAS::ADDRESS_SPACE_SHARED;
  }
  Value *emit(StringRef Opcode, const Twine &Rest, Type *Result,
              ArrayRef<Value *> Operands);
  Value *lowerUnshared();
  Value *lowerUpdate(AtomicRMWInst &Update);
  Value *lowerExchange(AtomicCmpXchgInst &Exchange);
  Value *emitCmpXchgLoop(function_ref<Value *(Value *Old)> Compute,
                         Value *Expected);
  Value *bitsOf(Value *V) {
    return Builder.CreateBitOrPointerCast(V, Builder.getIntNTy(Bits));
  }
  Value *pair(Value *Old, Value *Expected);

  Lowering &L;
  IRBuilderBase &Builder;
  Instruction &I;
  AtomicOrdering Order = AtomicOrdering::Monotonic;
  StringRef Scope, Space;
  Value *Pointer = nullptr;
  Type *T = nullptr;
  unsigned Bits = 0;
};

} // namespace

Value *Atomic::emit(StringRef Opcode, const Twine &Rest, Type *Result,
                    ArrayRef<Value *> Operands) {
  assert(!Scope.empty() && Bits <= 128 && "lower() refuses the others");
  bool Acquires = isAcquireOrStronger(Order) && Opcode != "st",
       Releases = isReleaseOrStronger(Order) && Opcode != "ld";
  StringRef Semantics = Acquires && Releases ? "acq_rel"
                        : Acquires           ? "acquire"
                        : Releases           ? "release"
                                             : "relaxed";
  std::string Fence = Order == AtomicOrdering::SequentiallyConsistent
                          ? ("fence.sc." + Scope + "; ").str()
                          : "";
  std::string Text = (Fence + Opcode + "." + Semantics + "." + Scope + Space +
                      "." + Rest + ";")
                         .str();
  if (Bits == 128) {
    // A value's two operands are gathered in a register of 128 bits.
    bool Reads = Opcode != "st";
    unsigned First = Reads ? 3 : 1;
    std::string Gather;
    for (unsigned Index = 1; Index < Operands.size(); ++Index, First += 2)
      Gather += ("mov.b128 %wide" + Twine(Index) + ", {$" + Twine(First) +
                 ", $" + Twine(First + 1) + "}; ")
                    .str();
    Text = "{ .reg .b128 %wide<3>; " + Gather + Text +
           (Reads ? " mov.b128 {$0, $1}, %wide0; }" : " }");
  }
  return emitPTX(Builder, Text, Result, Operands, Ordered);
}

/// The result of a cmpxchg that has found \p Old.
Value *Atomic::pair(Value *Old, Value *Expected) {
  Value *Result =
      Builder.CreateInsertValue(PoisonValue::get(I.getType()), Old, 0);
  return Builder.CreateInsertValue(Result, Builder.CreateICmpEQ(Old, Expected),
                                   1);
}

/// Emits a cmpxchg loop that stores \p Compute of the old value, and returns
/// the old value. With \p Expected, the loop also ends once the old value
/// differs from that. A value of under 32 bits is updated within the word
/// around it.
Value *Atomic::emitCmpXchgLoop(function_ref<Value *(Value *)> Compute,
                               Value *Expected) {
  unsigned WordBits = std::max(Bits, 32U);
  Type *Word = Builder.getIntNTy(WordBits);
  Align WordAlignment(WordBits / 8);
  SyncScope::ID Within = *getAtomicSyncScopeID(&I);
  Value *Address = Pointer, *Shift = ConstantInt::get(Word, 0);
  if (Bits < WordBits) {
    Value *Byte = Builder.CreateAnd(
        Builder.CreatePtrToInt(Pointer, Builder.getInt64Ty()), 3);
    Address = Builder.CreatePtrAdd(Pointer, Builder.CreateNeg(Byte));
    Shift = Builder.CreateShl(Builder.CreateTrunc(Byte, Word), 3);
  }
  LoadInst *First = Builder.CreateAlignedLoad(Word, Address, WordAlignment);
  First->setAtomic(AtomicOrdering::Monotonic, Within);

  BasicBlock *Before = I.getParent(), *After = Before->splitBasicBlock(&I);
  BasicBlock *Again =
      BasicBlock::Create(I.getContext(), "", I.getFunction(), After);
  Before->getTerminator()->setSuccessor(0, Again);
  Builder.SetInsertPoint(Again);
  auto PartOf = [&](Value *Whole) {
    return Builder.CreateBitOrPointerCast(
        Bits < WordBits ? Builder.CreateTrunc(Builder.CreateLShr(Whole, Shift),
                                              Builder.getIntNTy(Bits))
                        : Whole,
        T);
  };
  auto With = [&](Value *Whole, Value *Part) {
    if (Bits == WordBits)
      return bitsOf(Part);
    Value *Mask =
        Builder.CreateShl(ConstantInt::get(Word, (1U << Bits) - 1), Shift);
    return Builder.CreateOr(
        Builder.CreateAnd(Whole, Builder.CreateNot(Mask)),
        Builder.CreateShl(Builder.CreateZExt(bitsOf(Part), Word), Shift));
  };
  PHINode *Seen = Builder.CreatePHI(Word, 2);
  Value *Assumed = Expected ? With(Seen, Expected) : Seen;
  Value *Tried = Builder.CreateAtomicCmpXchg(
      Address, Assumed, With(Seen, Compute(PartOf(Seen))), WordAlignment, Order,
      AtomicCmpXchgInst::getStrongestFailureOrdering(Order), Within);
  Value *Found = Builder.CreateExtractValue(Tried, 0), *Old = PartOf(Found),
        *Done = Builder.CreateExtractValue(Tried, 1);
  if (Expected)
    Done = Builder.CreateOr(Done, Builder.CreateICmpNE(Old, Expected));
  Builder.CreateCondBr(Done, After, Again);
  Seen->addIncoming(First, Before);
  Seen->addIncoming(Found, Again);
  Builder.SetInsertPoint(&I);
  return Old;
}

Value *Atomic::lowerUpdate(AtomicRMWInst &Update) {
  Value *Operand = Update.getValOperand();
  AtomicRMWInst::BinOp Kind = Update.getOperation();
  auto Instead = [&](AtomicRMWInst::BinOp Other, Value *With) {
    return Builder.CreateAtomicRMW(Other, Pointer, With, Update.getAlign(),
                                   Order, Update.getSyncScopeID());
  };
  if (Kind == AtomicRMWInst::Sub)
    return Instead(AtomicRMWInst::Add, Builder.CreateNeg(Operand));
  if (Kind == AtomicRMWInst::Xchg && !T->isIntegerTy())
    return Builder.CreateBitOrPointerCast(Instead(Kind, bitsOf(Operand)), T);
  if (Kind == AtomicRMWInst::Xchg && Bits == 128)
    return emit("atom", "exch.b128 %wide0, [$2], %wide1", T,
                {Pointer, Operand});

  const Operation *Row =
      find_if(Operations, [&](const Operation &O) { return O.Kind == Kind; });
  if (Row == std::end(Operations) || T->isVectorTy() ||
      !(Bits == 32 || (Bits == 64 && Row->Has64Bits)))
    return emitCmpXchgLoop(
        [&](Value *Old) {
          return buildAtomicRMWValue(Kind, Builder, Old, Operand);
        },
        nullptr);
  if (!isPlain())
    return emit("atom", Row->PTX + Twine(Bits) + " $0, [$1], $2", T,
                {Pointer, Operand});
  if (Row->Native)
    return nullptr;

  std::string Mangled = (T->isIntegerTy() ? "i" : "f") + std::to_string(Bits);
  std::string Name = Kind == AtomicRMWInst::FAdd
                         ? "add." + Mangled
                         : Row->PTX.take_front(4).str() + "32";
  CallInst *Call =
      callLegacy(Builder,
                 "nvvm.atomic.load." + Name + ".p" +
                     Twine(Update.getPointerAddressSpace()) + Mangled,
                 T, {Pointer, Operand});
  Attribute Pointee = Attribute::getWithByRefType(I.getContext(), T);
  Call->getCalledFunction()->addParamAttr(0, Pointee);
  Call->addParamAttr(0, Pointee);
  return Call;
}

Value *Atomic::lowerExchange(AtomicCmpXchgInst &Exchange) {
  Value *Expected = Exchange.getCompareOperand(),
        *New = Exchange.getNewValOperand();
  if (Bits < 32)
    return pair(emitCmpXchgLoop([&](Value *) { return New; }, Expected),
                Expected);
  if (Bits < 128 && T->isIntegerTy() && isPlain())
    return nullptr;
  return pair(emit("atom",
                   "cas.b" + Twine(Bits) +
                       (Bits == 128 ? " %wide0, [$2], %wide1, %wide2"
                                    : " $0, [$1], $2, $3"),
                   T, {Pointer, Expected, New}),
              Expected);
}

/// PTX has no atomics for memory that no other thread can write.
Value *Atomic::lowerUnshared() {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return Builder.CreateStore(Store->getValueOperand(), Pointer);
  Value *Old = Builder.CreateLoad(T, Pointer);
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    Builder.CreateStore(buildAtomicRMWValue(Update->getOperation(), Builder,
                                            Old, Update->getValOperand()),
                        Pointer);
  auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I);
  if (!Exchange)
    return Old;
  Value *Result = pair(Old, Exchange->getCompareOperand());
  Builder.CreateStore(
      Builder.CreateSelect(Builder.CreateExtractValue(Result, 1),
                           Exchange->getNewValOperand(), Old),
      Pointer);
  return Result;
}

Value *Atomic::lower() {
  StringRef Named = *I.getContext().getSyncScopeName(*getAtomicSyncScopeID(&I));
  Scope = StringSwitch<StringRef>(Named)
              .Case("", "sys")
              .Case("device", "gpu")
              .Case("cluster", L.smVersion() >= 90 ? "cluster" : "gpu")
              .Cases({"block", "singlethread"}, "cta")
              .Default("");
  if (Scope.empty())
    return refuse("PTX has no scope '" + Named + "'");
  if (auto *Fence = dyn_cast<FenceInst>(&I)) {
    bool Total = Fence->getOrdering() == AtomicOrdering::SequentiallyConsistent;
    return emitPTX(
        Builder,
        Named == "singlethread"
            ? ""
            : ((Total ? "fence.sc." : "fence.acq_rel.") + Scope + ";").str(),
        I.getType(), {}, Ordered);
  }

  auto *Load = dyn_cast<LoadInst>(&I);
  auto *Store = dyn_cast<StoreInst>(&I);
  auto *Update = dyn_cast<AtomicRMWInst>(&I);
  auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I);
  Order = Load     ? Load->getOrdering()
          : Store  ? Store->getOrdering()
          : Update ? Update->getOrdering()
                   : Exchange->getMergedOrdering();
  Align Alignment = Update     ? Update->getAlign()
                    : Exchange ? Exchange->getAlign()
                               : getLoadStoreAlignment(&I);
  Pointer = I.getOperand(Store ? 1 : 0);
  T = I.getAccessType();
  Bits = I.getDataLayout().getTypeSizeInBits(T);
  if (Bits > 128 || Alignment.value() * 8 < Bits)
    return refuse("an atomic must be aligned to its size, of at most 16 bytes");

  // libNVVM cannot work out the address space for inline PTX.
  if (!Pointer->getType()->getPointerAddressSpace() &&
      isInSharedMemory(Pointer))
    I.setOperand(Store ? 1 : 0,
                 Pointer = Builder.CreateAddrSpaceCast(
                     Pointer, Builder.getPtrTy(NVPTXAS::ADDRESS_SPACE_SHARED)));
  switch (Pointer->getType()->getPointerAddressSpace()) {
  case NVPTXAS::ADDRESS_SPACE_GENERIC:
    break;
  case NVPTXAS::ADDRESS_SPACE_GLOBAL:
    Space = ".global";
    break;
  case NVPTXAS::ADDRESS_SPACE_SHARED:
    Space = ".shared";
    break;
  case NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER:
    Space = ".shared::cluster";
    break;
  default:
    return lowerUnshared();
  }
  if (isa<AllocaInst>(getUnderlyingObject(Pointer)))
    return lowerUnshared();
  if (Bits == 128 &&
      (L.For.PTXVersion() < 84 || (L.smVersion() < 90 && !Load && !Store)))
    return refuse("atomics of 128 bits need sm_90, and the libNVVM of CUDA "
                  "12.4 or later");
  if (Update)
    return lowerUpdate(*Update);
  if (Exchange)
    return lowerExchange(*Exchange);
  Type *Integer = Builder.getIntNTy(Bits);
  if (Load)
    return Builder.CreateBitOrPointerCast(
        emit("ld",
             "b" + Twine(Bits) + (Bits == 128 ? " %wide0, [$2]" : " $0, [$1]"),
             Integer, {Pointer}),
        T);
  return emit("st",
              "b" + Twine(Bits) + (Bits == 128 ? " [$0], %wide1" : " [$0], $1"),
              I.getType(), {Pointer, bitsOf(Store->getValueOperand())});
}

void nvvm::lowerAtomics(Lowering &L) {
  for (Function &F : L.M)
    relaxCudaAtomics(F);
  L.rewrite([&](IRBuilderBase &Builder, Instruction &I) {
    return I.isAtomic() ? Atomic(L, Builder, I).lower() : nullptr;
  });
}
