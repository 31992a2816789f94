//===- KernelReads.cpp - The marked bytes that a kernel reads -------------===//
//
// Only these bytes are in a variant's key. A byte too many costs a needless
// variant, and one too few stays live. Neither changes a result, so this simply
// follows the uses of the kernel's parameters.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/specialize/MarkedData.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/DemandedBits.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

#include <map>
#include <numeric>

using namespace ferry;
using namespace llvm;

namespace {

class ReadFinder {
public:
  ReadFinder(const DataLayout &Layout, MarkedData &Data)
      : Layout(Layout), Data(Data) {}

  void run(Function &Kernel);

private:
  /// A pointer into an object, or into a local copy of it. If it has a Stride,
  /// it may be at any multiple of that from Offset, within one array.
  struct Pointer {
    Value *V;
    uint32_t Object;
    int64_t Offset = 0, Stride = 0;
  };
  struct Demands {
    explicit Demands(Function &F)
        : Assumed(F), Tree(F), Bits(F, Assumed, Tree) {}
    AssumptionCache Assumed;
    DominatorTree Tree;
    DemandedBits Bits;
  };

  void push(Pointer P);
  void visit(const Pointer &P, Use &U);
  void step(Pointer P, GEPOperator &By);
  bool followCopy(const Pointer &P, User &By);
  APInt usedBitsOf(Value &Loaded);
  void load(const Pointer &From, Value &Loaded);
  void readAll(uint32_t Object);

  const DataLayout &Layout;
  MarkedData &Data;
  SmallVector<Pointer> Pending;
  std::map<std::pair<const Value *, uint32_t>, SmallVector<Pointer, 1>> Seen;
  std::map<const Function *, Demands> ByFunction;
};

} // namespace

void ReadFinder::push(Pointer P) {
  constexpr size_t MostOffsets = 16;
  auto &Earlier = Seen[{P.V, P.Object}];
  // This is how a loop moves a pointer.
  if (auto *Join = dyn_cast<PHINode>(P.V); Join && !Earlier.empty()) {
    P.Stride = std::gcd(std::gcd(P.Stride, Earlier.back().Stride),
                        P.Offset - Earlier.back().Offset);
    P.Offset = Earlier.back().Offset;
  }
  if (Earlier.size() == MostOffsets ||
      any_of(Earlier, [&](const Pointer &Each) {
        return Each.Offset == P.Offset && Each.Stride == P.Stride;
      }))
    return;
  Earlier.push_back(P);
  Pending.push_back(P);
}

APInt ReadFinder::usedBitsOf(Value &Loaded) {
  auto *I = dyn_cast<Instruction>(&Loaded);
  const uint64_t Width = Layout.getTypeStoreSizeInBits(Loaded.getType());
  if (!I || !I->getType()->isIntegerTy(Width))
    return APInt::getAllOnes(Width);
  return ByFunction.try_emplace(I->getFunction(), *I->getFunction())
      .first->second.Bits.getDemandedBits(I);
}

void ReadFinder::load(const Pointer &From, Value &Loaded) {
  const int64_t Size = Layout.getTypeStoreSize(Loaded.getType());
  for (MarkedValue &Each : Data.Values) {
    for (format::KernelAddress At : Each.Whole.Addresses) {
      const int64_t Start = From.Offset - At.Offset,
                    End = From.Stride ? Each.Whole.Size
                                      : std::min<int64_t>(Start + Size,
                                                          Each.Whole.Size);
      for (int64_t I = From.Stride ? 0 : std::max<int64_t>(Start, 0);
           At.Object == From.Object && I < End; ++I) {
        MarkedValue::Byte &Byte = Each.Bytes[I];
        const int64_t Within =
            From.Stride ? mod(I - Start, From.Stride) : I - Start;
        if (From.Stride &&
            (Within >= Size || !Byte.Array.overlaps({Start, Start + 1})))
          continue;
        Byte.Read |=
            Byte.Is == MarkedValue::Byte::BitField
                ? usedBitsOf(Loaded).extractBitsAsZExtValue(8, 8 * Within)
                : format::AllBits;
        if (!From.Stride && Byte.Read & Byte.Marked &&
            !is_contained(Each.Readers, &Loaded))
          Each.Readers.push_back(&Loaded);
      }
    }
  }
  for (const format::KnownPointer &Each : Data.Pointers)
    if (Each.At.Object == From.Object && Each.At.Offset == From.Offset &&
        !From.Stride)
      push({&Loaded, Each.Target});
}

void ReadFinder::readAll(uint32_t Object) {
  for (MarkedValue &Each : Data.Values)
    for (format::KernelAddress At : Each.Whole.Addresses)
      if (At.Object == Object)
        for (MarkedValue::Byte &Byte : Each.Bytes)
          Byte.Read = format::AllBits;
  for (const format::KnownPointer &Each : Data.Pointers)
    if (Each.At.Object == Object)
      readAll(Each.Target);
}

void ReadFinder::step(Pointer P, GEPOperator &By) {
  const unsigned Width = Layout.getIndexTypeSizeInBits(By.getType());
  SmallMapVector<Value *, APInt, 4> Scales;
  APInt Distance(Width, 0);
  if (!By.collectOffset(Layout, Width, Scales, Distance) ||
      !Distance.isSignedIntN(48))
    return;
  P.V = &By;
  P.Offset += Distance.getSExtValue();
  for (const APInt &Scale : make_second_range(Scales))
    P.Stride = std::gcd(P.Stride, Scale.getSExtValue());
  push(P);
}

/// Follows a copy of the object to a local variable, and one of the pointer to
/// a shared one. \returns false if \p By is neither.
bool ReadFinder::followCopy(const Pointer &P, User &By) {
  if (auto *Copy = dyn_cast<MemTransferInst>(&By)) {
    APInt Offset(64, 0);
    Value *To = Copy->getDest()->stripAndAccumulateInBoundsConstantOffsets(
        Layout, Offset);
    if (isa<AllocaInst>(To))
      push({To, P.Object, P.Offset - Offset.getSExtValue(), P.Stride});
    return isa<AllocaInst>(To);
  }
  auto *Cell =
      isa<StoreInst>(By) ? dyn_cast<GlobalVariable>(By.getOperand(1)) : nullptr;
  if (!Cell)
    return false;
  for (User *Reader : Cell->users())
    if (isa<LoadInst>(Reader))
      push({Reader, P.Object, P.Offset, P.Stride});
  return true;
}

/// Whether \p U only writes through its pointer, or only looks at the address.
static bool readsNothing(const Use &U) {
  const auto *I = cast<Instruction>(U.getUser());
  return isa<ICmpInst, AtomicRMWInst, AtomicCmpXchgInst>(I) ||
         I->isVolatile() || I->isAtomic() || I->isLifetimeStartOrEnd() ||
         (isa<StoreInst>(I) && U.getOperandNo() == 1) ||
         (isa<MemIntrinsic>(I) && U.getOperandNo() == 0);
}

void ReadFinder::visit(const Pointer &P, Use &U) {
  User *By = U.getUser();
  const auto *Call = dyn_cast<CallBase>(By);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (readsNothing(U))
    return;
  if (isa<LoadInst>(By))
    load(P, *By);
  else if (auto *Step = dyn_cast<GEPOperator>(By))
    step(P, *Step);
  else if (isa<PHINode, SelectInst, AddrSpaceCastInst, IntToPtrInst>(By))
    push({By, P.Object, P.Offset, P.Stride});
  else if (Callee && !Callee->isDeclaration() &&
           U.getOperandNo() < Callee->arg_size())
    push({Callee->getArg(U.getOperandNo()), P.Object, P.Offset, P.Stride});
  else if (!followCopy(P, *By))
    readAll(P.Object);
}

void ReadFinder::run(Function &Kernel) {
  for (Argument &A : Kernel.args()) {
    if (A.hasByValAttr())
      push({&A, A.getArgNo()});
    else if (!A.use_empty())
      load({nullptr, A.getArgNo()}, A);
  }
  while (!Pending.empty()) {
    const Pointer Next = Pending.pop_back_val();
    for (Use &U : Next.V->uses())
      visit(Next, U);
  }
}

void ferry::findReads(Function &Kernel, MarkedData &Data) {
  ReadFinder(Kernel.getDataLayout(), Data).run(Kernel);
}

std::vector<format::KnownValue> ferry::splitReads(const MarkedValue &Value) {
  using Byte = MarkedValue::Byte;
  std::vector<format::KnownValue> Runs;
  bool MayGrow = false;
  for (auto [Index, Each] : enumerate(Value.Bytes)) {
    const uint8_t Bits =
        Each.Is == Byte::FunctionRest ? 0 : Each.Marked & Each.Read;
    const bool IsFunction = Each.Is == Byte::Function,
               IsPlain = Bits == format::AllBits && !IsFunction;
    if (std::exchange(MayGrow, IsPlain) && IsPlain) {
      ++Runs.back().Size;
    } else if (Bits) {
      format::KnownValue &Run = Runs.emplace_back(Value.Whole);
      Run.Offset += Index;
      Run.Size = IsFunction ? format::FrameLayout::PointerSize : 1;
      Run.IsFunction = IsFunction;
      Run.Bits = Bits;
      for (format::KernelAddress &At : Run.Addresses)
        At.Offset += Index;
    }
  }
  return Runs;
}
