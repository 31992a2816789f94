//===- KernelReads.cpp - The marked bytes that a kernel reads -------------===//
//
// Only these bytes are in a variant's key. A byte too many costs a needless
// variant, and one too few stays live. Neither changes a result, so this simply
// follows the uses of the kernel's parameters.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/specialize/MarkedData.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

#include <map>

using namespace ferry;
using namespace llvm;
using format::Interval;

namespace {

class ReadFinder {
public:
  ReadFinder(const DataLayout &Layout, MarkedData &Data)
      : Layout(Layout), Data(Data) {}

  void run(const Function &Kernel);

private:
  /// A pointer into an object. It has no offset if that varies.
  struct Pointer {
    const Value *V;
    uint32_t Object;
    std::optional<int64_t> Offset;
  };
  enum Extent : uint8_t {
    Exact,   ///< One load of just these bytes.
    Indexed, ///< A load of some array element.
    Copied,  ///< Any of these bytes, and all that they lead to.
  };
  static constexpr Interval Everything = {INT32_MIN, INT64_MAX / 2};

  void push(Pointer P);
  void visit(const Pointer &P, const Use &U);
  void read(uint32_t Object, Interval Bytes, Extent How,
            const Value *Reader = nullptr);

  const DataLayout &Layout;
  MarkedData &Data;
  SmallVector<Pointer> Pending;
  std::map<std::pair<const Value *, uint32_t>,
           SmallVector<std::optional<int64_t>>>
      Seen;
};

} // namespace

void ReadFinder::push(Pointer P) {
  constexpr size_t MostOffsets = 8;
  auto &Offsets = Seen[{P.V, P.Object}];
  if (is_contained(Offsets, P.Offset))
    return;
  if (P.Offset && Offsets.size() >= MostOffsets)
    return push({P.V, P.Object, std::nullopt});
  Offsets.push_back(P.Offset);
  Pending.push_back(P);
}

void ReadFinder::read(uint32_t Object, Interval Bytes, Extent How,
                      const Value *Reader) {
  for (MarkedValue &Each : Data.Values) {
    for (format::KernelAddress At : Each.Whole.Addresses) {
      const Interval Shared = {
          std::max(Bytes.Begin, At.Offset),
          std::min(Bytes.End, At.Offset + Each.Whole.Size)};
      if (At.Object != Object || Shared.empty())
        continue;
      for (int64_t I = Shared.Begin - At.Offset; I < Shared.End - At.Offset;
           ++I)
        if (How != Indexed || Each.Bytes[I] == MarkedValue::Element ||
            Each.Bytes[I] == MarkedValue::Function)
          Each.Read.set(I);
      if (How == Exact)
        Each.Readers.push_back(Reader);
    }
  }
  for (const format::KnownPointer &Each : Data.Pointers) {
    if (Each.At.Object != Object ||
        !Bytes.overlaps({Each.At.Offset, Each.At.Offset + 1}))
      continue;
    if (How == Exact)
      push({Reader, Each.Target, 0});
    else if (How == Copied)
      read(Each.Target, Everything, Copied);
  }
}

void ReadFinder::visit(const Pointer &P, const Use &U) {
  const User *By = U.getUser();
  const auto *Call = dyn_cast<CallBase>(By);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (const auto *Load = dyn_cast<LoadInst>(By)) {
    const int64_t Size = Layout.getTypeStoreSize(Load->getType());
    if (Load->isSimple() && P.Offset)
      read(P.Object, {*P.Offset, *P.Offset + Size}, Exact, Load);
    else if (Load->isSimple())
      read(P.Object, Everything, Indexed);
  } else if (const auto *Step = dyn_cast<GEPOperator>(By)) {
    Pointer Next = {By, P.Object, std::nullopt};
    if (APInt Distance(Layout.getIndexTypeSizeInBits(By->getType()), 0);
        P.Offset && Step->accumulateConstantOffset(Layout, Distance) &&
        Distance.isSignedIntN(48))
      Next.Offset = *P.Offset + Distance.getSExtValue();
    push(Next);
  } else if (isa<PHINode, SelectInst, AddrSpaceCastInst, IntToPtrInst>(By)) {
    push({By, P.Object, P.Offset});
  } else if (const auto *Copy = dyn_cast<MemIntrinsic>(By)) {
    const auto *Length = dyn_cast<ConstantInt>(Copy->getLength());
    if (&U != &Copy->getRawDestUse())
      read(P.Object,
           P.Offset && Length
               ? Interval{*P.Offset, *P.Offset + Length->getSExtValue()}
               : Everything,
           Copied);
  } else if (Callee && !Callee->isDeclaration() &&
             U.getOperandNo() < Callee->arg_size()) {
    push({Callee->getArg(U.getOperandNo()), P.Object, P.Offset});
  } else if (!isa<ICmpInst, AtomicRMWInst, AtomicCmpXchgInst>(By) &&
             !(isa<StoreInst>(By) &&
               U.getOperandNo() == StoreInst::getPointerOperandIndex())) {
    read(P.Object, Everything, Copied);
  }
}

void ReadFinder::run(const Function &Kernel) {
  for (const Argument &A : Kernel.args()) {
    if (A.hasByValAttr())
      push({&A, A.getArgNo(), 0});
    else if (!A.use_empty())
      read(A.getArgNo(), {0, int64_t(Layout.getTypeStoreSize(A.getType()))},
           Exact, &A);
  }
  while (!Pending.empty()) {
    const Pointer Next = Pending.pop_back_val();
    for (const Use &U : Next.V->uses())
      visit(Next, U);
  }
}

void ferry::findReads(const Function &Kernel, MarkedData &Data) {
  ReadFinder(Kernel.getDataLayout(), Data).run(Kernel);
}

std::vector<format::KnownValue> ferry::splitReads(const MarkedValue &Value) {
  auto IsNumber = [&](size_t I) {
    return I < Value.Bytes.size() && Value.Read[I] &&
           is_contained({MarkedValue::Number, MarkedValue::Element},
                        Value.Bytes[I]);
  };
  std::vector<format::KnownValue> Runs;
  for (size_t I = 0; I < Value.Bytes.size();) {
    const bool IsFunction =
        Value.Read[I] && Value.Bytes[I] == MarkedValue::Function;
    size_t End = I + (IsFunction ? format::FrameLayout::PointerSize : 0);
    while (!IsFunction && IsNumber(End))
      ++End;
    if (End != I) {
      format::KnownValue &Run = Runs.emplace_back(Value.Whole);
      Run.Offset += I;
      Run.Size = End - I;
      Run.IsFunction = IsFunction;
      for (format::KernelAddress &At : Run.Addresses)
        At.Offset += I;
    }
    I = std::max(End, I + 1);
  }
  return Runs;
}
