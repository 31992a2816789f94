//===- KnownValues.cpp - Put a launch's values into the code --------------===//
//
// A read is replaced only if its address is proven to be that of known bytes.
// Any other stays as it is, and finds the same value in the launch's data.
//
//   load i32, ptr (%frame + 16)          becomes   3
//   load float, ptr (%frame + 32 + 4i)             a load from a constant table
//   memcpy(%local, %frame, 64)                     the same, and then the known
//                                                  bytes are copied over it
//
//===----------------------------------------------------------------------===//

#include "runtime/jit/KnownValues.h"

#include "llvm-passes/specialize/ExtractKernel.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ferry;
using namespace ferry::jit;
using namespace llvm;
using namespace llvm::NVPTXAS;

static constexpr Align TableAlignment = Align::Constant<16>();

/// Finds every address that a pointer may have, or fails.
class KnownValues::Resolver {
public:
  static Addresses resolve(const KnownValues &All, const Value *Pointer) {
    unsigned StepsLeft = 256;
    Resolver Search(All, StepsLeft);
    return Search.add(Pointer, 0) ? Search.Found : Addresses();
  }

private:
  Resolver(const KnownValues &All, unsigned &StepsLeft)
      : All(All), StepsLeft(StepsLeft) {}
  bool add(const Value *Pointer, int64_t Offset);
  bool addTarget(format::KernelAddress OfPointer, int64_t Offset);
  bool addParameter(const Argument &A, int64_t Offset);
  bool addLoaded(const LoadInst &Load, int64_t Offset);

  const KnownValues &All;
  unsigned &StepsLeft;
  SmallDenseSet<std::pair<const Value *, int64_t>, 8> Seen;
  Addresses Found;
};

bool KnownValues::Resolver::addTarget(format::KernelAddress OfPointer,
                                      int64_t Offset) {
  auto Target = All.Targets.find({OfPointer.Object, OfPointer.Offset});
  if (Target != All.Targets.end())
    Found.push_back({Target->second, Offset});
  return Target != All.Targets.end();
}

bool KnownValues::Resolver::addParameter(const Argument &A, int64_t Offset) {
  const Function &F = *A.getParent();
  if (&F == &All.Kernel) {
    if (!A.hasByValAttr())
      return addTarget({A.getArgNo(), 0}, Offset);
    Found.push_back({A.getArgNo(), Offset});
    return true;
  }
  // An indirect call never reaches the variant's own copy of a function.
  return (!A.hasByValAttr() || A.onlyReadsMemory()) &&
         all_of(F.uses(), [&](const Use &U) {
           const auto *Call = dyn_cast<CallBase>(U.getUser());
           return !Call || !Call->isCallee(&U) ||
                  (Call->getCalledFunction() &&
                   add(Call->getArgOperand(A.getArgNo()), Offset));
         });
}

bool KnownValues::Resolver::addLoaded(const LoadInst &Load, int64_t Offset) {
  if (!Load.isSimple() ||
      Load.getDataLayout().getTypeSizeInBits(Load.getType()) != 64)
    return false;
  // A function that is called through a pointer finds host data by such a cell.
  if (const auto *Cell = dyn_cast<GlobalVariable>(Load.getPointerOperand());
      Cell && Cell->hasLocalLinkage() && Cell->getValueType()->isPointerTy() &&
      Cell->getAddressSpace() == ADDRESS_SPACE_SHARED)
    return all_of(Cell->users(), [&](const User *U) {
      const auto *Store = dyn_cast<StoreInst>(U);
      return Store ? add(Store->getValueOperand(), Offset) : isa<LoadInst>(U);
    });
  Resolver Outer(All, StepsLeft);
  return Outer.add(Load.getPointerOperand(), 0) && !Outer.Found.empty() &&
         all_of(Outer.Found, [&](format::KernelAddress At) {
           return addTarget(At, Offset);
         });
}

/// The copy that fills \p Local, if nothing else may write it.
static const MemTransferInst *soleCopyInto(const AllocaInst &Local) {
  const MemTransferInst *Found = nullptr;
  for (SmallVector<const Use *> Uses(make_pointer_range(Local.uses()));
       !Uses.empty();) {
    const Use &U = *Uses.pop_back_val();
    const auto *I = cast<Instruction>(U.getUser());
    const auto *Call = dyn_cast<CallBase>(I);
    if (isa<GetElementPtrInst>(I))
      append_range(Uses, make_pointer_range(I->uses()));
    else if (isa<MemTransferInst>(I) && !U.getOperandNo() && U == &Local &&
             !Found)
      Found = cast<MemTransferInst>(I);
    else if (!isa<LoadInst>(I) && !I->isLifetimeStartOrEnd() &&
             !(Call && Call->isArgOperand(&U) &&
               Call->onlyReadsMemory(U.getOperandNo()) &&
               Call->doesNotCapture(U.getOperandNo())))
      return nullptr;
  }
  return Found;
}

bool KnownValues::Resolver::add(const Value *Pointer, int64_t Offset) {
  if (!StepsLeft || !Pointer->getType()->isPointerTy())
    return false;
  --StepsLeft;
  const DataLayout &Layout = All.Kernel.getDataLayout();
  APInt Step(Layout.getIndexTypeSizeInBits(Pointer->getType()), 0);
  Pointer = Pointer->stripAndAccumulateConstantOffsets(
      Layout, Step, /*AllowNonInbounds=*/true);
  if (!Step.isSignedIntN(48))
    return false;
  Offset += Step.getSExtValue();
  if (!Seen.insert({Pointer, Offset}).second)
    return true;
  if (const auto *A = dyn_cast<Argument>(Pointer))
    return addParameter(*A, Offset);
  if (const auto *Local = dyn_cast<AllocaInst>(Pointer)) {
    const MemTransferInst *Copy = soleCopyInto(*Local);
    return Copy && add(Copy->getSource(), Offset);
  }
  if (const auto *Choice = dyn_cast<SelectInst>(Pointer))
    return add(Choice->getTrueValue(), Offset) &&
           add(Choice->getFalseValue(), Offset);
  if (const auto *Join = dyn_cast<PHINode>(Pointer))
    return all_of(Join->incoming_values(),
                  [&](const Value *Each) { return add(Each, Offset); });
  if (const auto *Cast = dyn_cast<IntToPtrInst>(Pointer))
    Pointer = Cast->getOperand(0);
  const auto *Load = dyn_cast<LoadInst>(Pointer);
  return Load && addLoaded(*Load, Offset);
}

/// The function with the index \p Symbol. The kernel may only compare it, and
/// then does not have it yet.
static Function *functionOf(Module &M, uint64_t Symbol) {
  const std::string Index = std::to_string(Symbol);
  for (Function &F : M)
    if (F.getFnAttribute(SymbolAttribute).getValueAsString() == Index)
      return &F;
  Function *Added = Function::Create(
      FunctionType::get(Type::getVoidTy(M.getContext()), false),
      GlobalValue::ExternalLinkage, "ferry_function", M);
  Added->addFnAttr(SymbolAttribute, Index);
  return Added;
}

KnownValues::KnownValues(Function &Kernel, const format::Specialization &Of,
                         StringRef Key)
    : Kernel(Kernel) {
  Module &M = *Kernel.getParent();
  SmallVector<GlobalValue *> Functions;
  for (const format::KnownValue &Each : Of.Values) {
    const bool IsKnown = Key.front();
    Known Added = {&Each, Key.substr(1, Each.Size)};
    Key = Key.drop_front(keySizeOf(Each));
    if (!IsKnown)
      continue;
    if (Each.IsFunction) {
      Added.Function =
          Constant::getNullValue(PointerType::getUnqual(M.getContext()));
      if (uint64_t Number = support::endian::read64le(Added.Bytes.data()))
        Added.Function = Functions.emplace_back(functionOf(M, Number - 1));
    }
    Values.push_back(Added);
  }
  // The other functions may go as soon as no call is left.
  removeFromUsedLists(M, [](Constant *Used) { return isa<Function>(Used); });
  appendToCompilerUsed(M, Functions);

  for (const Known &Each : Values) {
    for (format::KernelAddress At : Each.Described->Addresses) {
      if (Each.Described->Bits == format::AllBits) {
        ValuesAt[{At.Object, At.Offset}] = &Each;
        continue;
      }
      auto &[Mask, Bits] = BitsAt[{At.Object, At.Offset}];
      Mask |= Each.Described->Bits;
      Bits |= Each.Bytes.front();
    }
  }
  for (const format::KnownPointer &Each : Of.Pointers)
    Targets[{Each.At.Object, Each.At.Offset}] = Each.Target;
  for (Argument &A : Kernel.args())
    if (Constant *Value = valueOf(A))
      A.replaceAllUsesWith(Value);
}

Constant *KnownValues::valueOf(const Argument &Parameter) const {
  return Parameter.hasByValAttr()
             ? nullptr
             : valueAt({{Parameter.getArgNo(), 0}}, Parameter.getType());
}

KnownValues::Place KnownValues::placeOf(const Addresses &From,
                                        int64_t Offset) const {
  Place Found;
  for (format::KernelAddress At : From) {
    auto After = ValuesAt.upper_bound({At.Object, At.Offset + Offset});
    if (After == ValuesAt.begin())
      return {};
    const auto &[Start, Value] = *--After;
    const Place Here = {Value, uint64_t(At.Offset + Offset - Start.second)};
    if (Start.first != At.Object || Here.Offset >= Value->Bytes.size() ||
        (Found.In && !(Found == Here)))
      return {};
    Found = Here;
  }
  return Found;
}

Constant *KnownValues::valueAt(const Addresses &From, Type *T) const {
  const DataLayout &Layout = Kernel.getDataLayout();
  const uint64_t Size = Layout.getTypeStoreSize(T);
  std::string Bytes;
  while (Bytes.size() < Size) {
    const Place Next = placeOf(From, Bytes.size());
    if (!Next.In)
      return nullptr;
    if (Next.In->Function)
      return Bytes.empty() && !Next.Offset && Size == Next.In->Bytes.size()
                 ? ConstantFoldLoadFromConst(Next.In->Function, T, Layout)
                 : nullptr;
    Bytes += Next.In->Bytes.substr(Next.Offset, Size - Bytes.size());
  }
  if (T->isIntegerTy(1))
    return ConstantInt::getBool(T, Bytes.front() & 1);
  return Size ? ConstantFoldLoadFromConst(
                    ConstantDataArray::getString(T->getContext(), Bytes, false),
                    T, Layout)
              : nullptr;
}

/// The optimizer deletes a table that has no use, so none is remembered.
Constant *KnownValues::tableOf(const Known &Value, unsigned AddressSpace) {
  Module &M = *Kernel.getParent();
  Constant *Bytes =
      ConstantDataArray::getString(M.getContext(), Value.Bytes, false);
  for (GlobalVariable &Each : M.globals())
    if (Each.getName().starts_with("ferry_known") && Each.hasInitializer() &&
        Each.getInitializer() == Bytes &&
        Each.getAddressSpace() == AddressSpace)
      return &Each;
  auto *Table = new GlobalVariable(
      M, Bytes->getType(), /*isConstant=*/true, GlobalValue::InternalLinkage,
      Bytes, "ferry_known", nullptr, GlobalValue::NotThreadLocal, AddressSpace);
  Table->setAlignment(TableAlignment);
  Table->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return Table;
}

/// Makes a loop over a known array read a table, for an unroller to see. All
/// threads then read the same element, which suits constant memory.
bool KnownValues::redirect(LoadInst &Load, FunctionAnalysisManager &FAM) {
  auto *Element = dyn_cast<GetElementPtrInst>(Load.getPointerOperand());
  if (!Element || Element->hasAllConstantIndices())
    return false;
  SmallVector<GetElementPtrInst *> Steps;
  Value *Base = Element;
  while (auto *Step = dyn_cast<GetElementPtrInst>(Base))
    Base = Steps.emplace_back(Step)->getPointerOperand();
  const Addresses From = Resolver::resolve(*this, Base);
  if (From.empty())
    return false;

  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(*Load.getFunction());
  const SCEV *Offset = SE.getMinusSCEV(SE.getSCEV(Element), SE.getSCEV(Base));
  if (isa<SCEVCouldNotCompute>(Offset) ||
      SCEVExprContains(Offset, IsaPred<SCEVUnknown>))
    return false;
  const ConstantRange Range = SE.getSignedRange(Offset);
  if (Range.isEmptySet() || Range.getMinSignedBits() > 32)
    return false;
  const int64_t First = Range.getSignedMin().getSExtValue(),
                Last = Range.getSignedMax().getSExtValue();
  const Place Start = placeOf(From, First);
  if (!Start.In || Start.In->Function ||
      Start.Offset + (Last - First) +
              Load.getDataLayout().getTypeStoreSize(Load.getType()) >
          Start.In->Bytes.size())
    return false;

  const int64_t Shift = int64_t(Start.Offset) - First;
  const Align Alignment = commonAlignment(
      std::min(Load.getAlign(), TableAlignment),
      uint64_t(1) << std::min(
          SE.getMinTrailingZeros(SE.getAddExpr(
              Offset, SE.getConstant(Offset->getType(), Shift, true))),
          Log2(TableAlignment)));
  IRBuilder<> Builder(&Load);
  Value *Address = Builder.CreatePtrAdd(tableOf(*Start.In, ADDRESS_SPACE_CONST),
                                        Builder.getInt64(Shift));
  for (GetElementPtrInst *Step : reverse(Steps))
    Address = Builder.CreateGEP(Step->getSourceElementType(), Address,
                                SmallVector<Value *>(Step->indices()));
  Load.replaceAllUsesWith(
      Builder.CreateAlignedLoad(Load.getType(), Address, Alignment));
  Load.eraseFromParent();
  return true;
}

/// The optimizer forwards a constant from a copy to its loads, and deletes a
/// copy that is overwritten.
bool KnownValues::completeCopy(MemTransferInst &Copy) {
  constexpr StringLiteral Done = "ferry.completed";
  const auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  const auto *Local =
      dyn_cast<AllocaInst>(Copy.getDest()->stripInBoundsConstantOffsets());
  if (!Length || Copy.isVolatile() || Copy.hasMetadata(Done) || !Local ||
      soleCopyInto(*Local))
    return false;
  const Addresses From = Resolver::resolve(*this, Copy.getSource());
  if (From.empty())
    return false;
  Copy.setMetadata(Done, MDNode::get(Copy.getContext(), {}));
  IRBuilder<> Builder(Copy.getNextNode());
  for (uint64_t Offset = 0; Offset < Length->getZExtValue(); ++Offset) {
    const Place Next = placeOf(From, Offset);
    if (!Next.In)
      continue;
    const uint64_t Size = std::min(Next.In->Bytes.size() - Next.Offset,
                                   Length->getZExtValue() - Offset);
    Value *To = Builder.CreateInBoundsPtrAdd(Copy.getRawDest(),
                                             Builder.getInt64(Offset));
    const Align Alignment =
        commonAlignment(Copy.getDestAlign().valueOrOne(), Offset);
    if (!Next.In->Function)
      Builder.CreateMemCpy(
          To, Alignment,
          Builder.CreateInBoundsPtrAdd(
              Builder.CreateAddrSpaceCast(
                  tableOf(*Next.In, ADDRESS_SPACE_GLOBAL), Builder.getPtrTy()),
              Builder.getInt64(Next.Offset)),
          commonAlignment(TableAlignment, Next.Offset), Size);
    else if (Size == Next.In->Bytes.size())
      Builder.CreateAlignedStore(Next.In->Function, To, Alignment);
    Offset += Size - 1;
  }
  return true;
}

/// A bit-field is loaded with its neighbors. The optimizer drops those that the
/// code then masks out.
bool KnownValues::mergeKnownBits(LoadInst &Load, const Addresses &From) const {
  constexpr StringLiteral Done = "ferry.merged";
  auto *T = dyn_cast<IntegerType>(Load.getType());
  if (!T || T->getBitWidth() % 8 || From.empty() || Load.hasMetadata(Done))
    return false;
  APInt Mask(T->getBitWidth(), 0), Bits = Mask;
  for (unsigned Byte = 0; Byte < T->getBitWidth() / 8; ++Byte) {
    auto PartAt = [&](format::KernelAddress At) {
      auto Found = BitsAt.find({At.Object, At.Offset + Byte});
      return Found == BitsAt.end() ? std::pair<uint8_t, uint8_t>()
                                   : Found->second;
    };
    std::pair<uint8_t, uint8_t> Part;
    if (const Place Whole = placeOf(From, Byte);
        Whole.In && !Whole.In->Function)
      Part = {format::AllBits, Whole.In->Bytes[Whole.Offset]};
    else if (all_equal(map_range(From, PartAt)))
      Part = PartAt(From.front());
    Mask.insertBits(Part.first, 8 * Byte, 8);
    Bits.insertBits(Part.second, 8 * Byte, 8);
  }
  if (Mask.isZero())
    return false;
  Load.setMetadata(Done, MDNode::get(Load.getContext(), {}));
  SmallVector<Use *> Uses(make_pointer_range(Load.uses()));
  IRBuilder<> Builder(Load.getNextNode());
  Value *Merged = Builder.CreateOr(Builder.CreateAnd(&Load, ~Mask), Bits);
  for (Use *U : Uses)
    U->set(Merged);
  return true;
}

bool KnownValues::fold(Function &F, FunctionAnalysisManager &FAM) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (auto *Copy = dyn_cast<MemTransferInst>(&I))
      Changed |= completeCopy(*Copy);
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Load->isSimple())
      continue;
    const Addresses From = Resolver::resolve(*this, Load->getPointerOperand());
    if (Constant *Value = valueAt(From, I.getType())) {
      Load->replaceAllUsesWith(Value);
      Load->eraseFromParent();
      Changed = true;
    } else {
      Changed |= mergeKnownBits(*Load, From) || redirect(*Load, FAM);
    }
  }
  return Changed;
}
