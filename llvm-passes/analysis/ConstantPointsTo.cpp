//===- ConstantPointsTo.cpp - Where constants and globals point -----------===//

#include "llvm-passes/analysis/ConstantPointsTo.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace llvm;

StridedInterval ferry::stepOf(const GEPOperator &GEP,
                              const DataLayout &Layout) {
  StridedInterval Step;
  Type *Outer = nullptr;
  for (auto I = gep_type_begin(GEP), E = gep_type_end(GEP); I != E; ++I) {
    const auto *Index = dyn_cast<ConstantInt>(I.getOperand());
    if (StructType *Struct = I.getStructTypeOrNull()) {
      Step = Step + StridedInterval::exactly(static_cast<int64_t>(
                        Layout.getStructLayout(Struct)->getElementOffset(
                            Index->getZExtValue())));
    } else {
      auto Stride = static_cast<int64_t>(I.getSequentialElementStride(Layout));
      auto *Array = dyn_cast_or_null<ArrayType>(Outer);
      // A trailing `T data[1]` is meant to be overrun.
      bool Bounded = Array && Array->getNumElements() > 1;
      int64_t Product = 0;
      if (Index && !MulOverflow(Index->getSExtValue(), Stride, Product))
        Step = Step + StridedInterval::exactly(Product);
      else if (Bounded)
        Step = Step + StridedInterval::steps(Stride, Array->getNumElements());
      else
        Step = Step + StridedInterval::multiplesOf(Stride);
    }
    Outer = I.getIndexedType();
  }
  return Step;
}

int64_t ferry::offsetInAggregate(Type *Aggregate, ArrayRef<unsigned> Indices,
                                 const DataLayout &Layout) {
  Type *Int = Type::getInt32Ty(Aggregate->getContext());
  SmallVector<Value *> Path = {ConstantInt::get(Int, 0)};
  for (unsigned Index : Indices)
    Path.push_back(ConstantInt::get(Int, Index));
  return Layout.getIndexedOffsetInType(Aggregate, Path);
}

MemoryObject *ConstantPointsTo::objectOf(const GlobalValue &Global) {
  if (MemoryObject *Known = Globals.lookup(&Global))
    return Known;
  const GlobalNote *Note = HostVariables.lookup(&Global);
  MemoryObject *Object =
      Note ? Memory.create(MemoryObject::Variable, &Global, Note->Info.Type)
      : isa<Function>(Global) ? Memory.create(MemoryObject::Function, &Global)
      : Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED
          ? Memory.create(MemoryObject::Local, &Global)
          : Memory.create(MemoryObject::Device, &Global);
  Globals[&Global] = Object;
  if (Object->Kind == MemoryObject::Device) {
    const auto *Variable = dyn_cast<GlobalVariable>(&Global);
    Object->Escaped = !Variable || !Variable->isConstant() ||
                      Variable->isExternallyInitialized();
    if (Variable && Variable->hasInitializer())
      initialize(*Object, *Variable->getInitializer(), 0);
  }
  return Object;
}

void ConstantPointsTo::initialize(MemoryObject &Object, const Constant &Value,
                                  int64_t Offset) {
  if (!Value.getType()->isAggregateType())
    return Memory.initialize(Object, Offset, evaluate(Value));
  for (unsigned I = 0; I < Value.getNumOperands(); ++I)
    initialize(Object, *cast<Constant>(Value.getOperand(I)),
               Offset + offsetInAggregate(Value.getType(), I, Layout));
}

PointsToSet ConstantPointsTo::evaluate(const Constant &C) {
  if (isa<ConstantData>(C))
    return {};
  if (const auto *Alias = dyn_cast<GlobalAlias>(&C))
    return evaluate(*Alias->getAliasee());
  if (const auto *Global = dyn_cast<GlobalValue>(&C))
    return PointsToSet(objectOf(*Global));
  if (const auto *GEP = dyn_cast<GEPOperator>(&C))
    return evaluate(*cast<Constant>(GEP->getPointerOperand())) +
           stepOf(*GEP, Layout);
  if (C.getType()->isAggregateType()) {
    auto [Entry, IsNew] = Aggregates.try_emplace(&C);
    if (!IsNew)
      return PointsToSet(Entry->second);
    MemoryObject *Object = Entry->second = Memory.create(MemoryObject::Local);
    initialize(*Object, C, 0);
    return PointsToSet(Object);
  }

  PointsToSet Result;
  for (const Value *Operand : C.operands())
    if (const auto *Inner = dyn_cast<Constant>(Operand))
      Result.add(evaluate(*Inner));
  const auto *Expression = dyn_cast<ConstantExpr>(&C);
  if (Expression && Expression->getOpcode() == Instruction::Sub &&
      !isa<ConstantInt>(C.getOperand(1))) {
    Memory.compare(Result, Result);
    return {};
  }
  if (!Expression || !Expression->isCast())
    return Result + StridedInterval::multiplesOf(1);
  if (C.getType()->isPointerTy() && C.getType()->getPointerAddressSpace())
    for (const PointsTo &T : Result)
      T.Object->NeedsGlobalMemory = true;
  if (Expression->getOpcode() == Instruction::IntToPtr)
    Result.add(PointsToSet(Memory.unknown()));
  return Result;
}
