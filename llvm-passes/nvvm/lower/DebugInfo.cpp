//===- DebugInfo.cpp - Line tables and variables --------------------------===//
//
// libNVVM makes a debug target, which ptxas does not optimize, of a unit with
// line tables only. The kind that it takes for line information is "directives
// only". Locations of variables keep only the operations that LLVM 7 had.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

/// Null if LLVM 7 cannot say it. libNVVM finds the address space by itself.
static DIExpression *oldExpression(const DIExpression *Given) {
  unsigned AddressClass = 0;
  const DIExpression *Rest =
      DIExpression::extractAddressClass(Given, AddressClass);
  if (Rest && !all_of(Rest->expr_ops(), [](auto Operation) {
        return is_contained<uint64_t>({dwarf::DW_OP_deref,
                                       dwarf::DW_OP_plus_uconst,
                                       dwarf::DW_OP_LLVM_fragment},
                                      Operation.getOp());
      }))
    return nullptr;
  return DIExpression::get(Given->getContext(),
                           Rest ? Rest->getElements() : ArrayRef<uint64_t>());
}

static void lowerVariables(Module &M) {
  for (Function &F : M) {
    for (Instruction &I : instructions(F)) {
      for (DbgRecord &Record : make_early_inc_range(I.getDbgRecordRange())) {
        auto *Variable = dyn_cast<DbgVariableRecord>(&Record);
        DIExpression *Old = Variable && !Variable->hasArgList() &&
                                    Variable->getVariableLocationOp(0) &&
                                    !Variable->isKillLocation()
                                ? oldExpression(Variable->getExpression())
                                : nullptr;
        if (Old)
          Variable->setExpression(Old);
        else
          Record.eraseFromParent();
      }
    }
  }

  DenseMap<const DIGlobalVariable *, DIGlobalVariableExpression *> Kept;
  for (GlobalVariable &Global : M.globals()) {
    auto *Given = cast_or_null<DIGlobalVariableExpression>(
        Global.getMetadata(LLVMContext::MD_dbg));
    Global.eraseMetadata(LLVMContext::MD_dbg);
    // A string literal has a variable with no name, which LLVM 7 refuses.
    if (DIExpression *Old = Given && !Given->getVariable()->getName().empty()
                                ? oldExpression(Given->getExpression())
                                : nullptr)
      Global.addDebugInfo(Kept[Given->getVariable()] =
                              DIGlobalVariableExpression::get(
                                  M.getContext(), Given->getVariable(), Old));
  }
  for (DICompileUnit *Unit : M.debug_compile_units()) {
    SmallVector<Metadata *> Listed;
    for (const DIGlobalVariableExpression *Given : Unit->getGlobalVariables())
      if (Metadata *Old = Kept.lookup(Given->getVariable()))
        Listed.push_back(Old);
    Unit->replaceGlobalVariables(MDTuple::get(M.getContext(), Listed));
  }
}

/// libNVVM takes one unit. Each function's lines name their own file.
static void mergeUnits(Module &M, DICompileUnit::DebugEmissionKind Kind) {
  SmallVector<Metadata *> Globals;
  if (Kind == DICompileUnit::FullDebug)
    for (DICompileUnit *Unit : M.debug_compile_units())
      append_range(Globals, Unit->getGlobalVariables());
  const DICompileUnit &First = **M.debug_compile_units_begin();
  auto *Only = DICompileUnit::getDistinct(
      M.getContext(), First.getSourceLanguage(), First.getFile(),
      First.getProducer(), First.isOptimized(), "", 0, "", Kind, nullptr,
      nullptr, MDTuple::get(M.getContext(), Globals), nullptr, nullptr, 0, true,
      false, DICompileUnit::DebugNameTableKind::None, false, "", "");

  SmallPtrSet<const MDNode *, 32> Seen;
  SmallVector<MDNode *> Pending;
  auto Reach = [&](Metadata *MD) {
    if (auto *Node = dyn_cast_or_null<MDNode>(MD);
        Node && !isa<DICompileUnit>(Node) && Seen.insert(Node).second)
      Pending.push_back(Node);
  };
  for_each(Globals, Reach);
  for (Function &F : M) {
    if (F.isDeclaration())
      F.setSubprogram(nullptr);
    Reach(F.getSubprogram());
    for (Instruction &I : instructions(F)) {
      Reach(I.getDebugLoc().getAsMDNode());
      for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange())) {
        Reach(Record.getVariable());
        Reach(Record.getDebugLoc().getAsMDNode());
      }
    }
  }
  while (!Pending.empty()) {
    MDNode *Node = Pending.pop_back_val();
    for (unsigned Index = 0; Index < Node->getNumOperands(); ++Index) {
      if (isa_and_present<DICompileUnit>(Node->getOperand(Index).get()))
        Node->replaceOperandWith(Index, Only);
      else
        Reach(Node->getOperand(Index));
    }
  }
  NamedMDNode *Units = M.getNamedMetadata("llvm.dbg.cu");
  Units->clearOperands();
  Units->addOperand(Only);
}

void nvvm::lowerDebugInfo(Lowering &L) {
  Module &M = L.M;
  std::optional<DebugLevel> &Level = L.For.Debug;
  if (!Level || M.debug_compile_units().empty()) {
    Level.reset();
    StripDebugInfo(M);
    return;
  }
  if (none_of(M.debug_compile_units(), [](const DICompileUnit *Unit) {
        return Unit->getEmissionKind() == DICompileUnit::FullDebug;
      }))
    Level = DebugLevel::Lines;
  if (Level == DebugLevel::Lines)
    stripNonLineTableDebugInfo(M);
  else
    lowerVariables(M);
  mergeUnits(M, Level == DebugLevel::Lines ? DICompileUnit::DebugDirectivesOnly
                                           : DICompileUnit::FullDebug);
}
