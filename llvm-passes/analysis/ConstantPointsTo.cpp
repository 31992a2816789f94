//===- ConstantPointsTo.cpp - Where constants and globals point -----------===//

#include "llvm-passes/analysis/ConstantPointsTo.h"

#include "llvm-passes/analysis/GEPOffsets.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace llvm;

MemoryObject *ConstantPointsTo::objectOf(const GlobalValue &Global) {
  if (MemoryObject *Known = Globals.lookup(&Global))
    return Known;
  bool IsShared = Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
  if (IsShared && Global.isDeclaration()) {
    if (!DynamicSharedMemory)
      DynamicSharedMemory = Memory.create(MemoryObject::Local, &Global);
    return Globals[&Global] = DynamicSharedMemory;
  }
  const GlobalNote *Note = HostVariables.lookup(&Global);
  MemoryObject *Object =
      Note ? Memory.create(MemoryObject::Variable, &Global, Note->Info.Type)
      : isa<Function>(Global) ? Memory.create(MemoryObject::Function, &Global)
      : IsShared              ? Memory.create(MemoryObject::Local, &Global)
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
  if (isa<GlobalValue, GEPOperator>(C)) {
    const auto *GEP = dyn_cast<GEPOperator>(&C);
    PointsToSet Result =
        GEP ? applyGEP(evaluate(*cast<Constant>(GEP->getPointerOperand())),
                       *GEP, Layout)
            : PointsToSet(objectOf(cast<GlobalValue>(C)));
    for (PointsTo &T : Result)
      Memory.guessArray(T);
    return Result;
  }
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
    return Result.atMost(PointsTo::Number);
  }
  if (Expression && (Expression->getOpcode() == Instruction::Xor ||
                     Expression->getOpcode() == Instruction::Trunc))
    Memory.observeBits(Result, AbstractMemory::PageAlignment);
  if (!Expression || !Expression->isCast()) {
    for (PointsTo &T : Result)
      T.Array = {};
    return Result + StridedInterval::multiplesOf(1);
  }
  if (C.getType()->isPointerTy() && C.getType()->getPointerAddressSpace())
    for (const PointsTo &T : Result)
      T.Object->NeedsGlobalMemory = true;
  if (Expression->getOpcode() == Instruction::IntToPtr) {
    Result = Result.asAddresses();
    Result.add(PointsToSet(Memory.unknown()));
  }
  return Result;
}
