//===- CodeTable.cpp - The device's addresses for host code ---------------===//
//
// The plugin has compiled each function that a pointer from the host might lead
// to. This keeps those that a kernel has a case for, and adds a kernel from
// which the runtime learns their addresses:
//
//   __global__ void ferry_code_<hash>(void **Out) { Out[0] = &twice; ... }
//
// An indirect call is slow on a GPU, and cannot be inlined. So a call with few
// targets first compares the function's address, or the virtual table's, with
// each of them:
//
//   if (object->table == &Circle::table) Circle::area(object); else ...
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/CodeTable.h"

#include "llvm-passes/analysis/IndirectCalls.h"
#include "llvm-passes/support/CallChains.h"
#include "llvm-passes/support/DeviceTraps.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ferry;
using namespace llvm;
using format::None;

/// A call with more targets than this stays indirect.
static constexpr size_t PromotionLimit = 12;

std::optional<SmallVector<const Function *>> CodeTable::published() const {
  if (!Publishes)
    return std::nullopt;
  SmallVector<const Function *> Found;
  for (const Function *F : Targets.functions())
    if (!F->hasFnAttribute(CannotRunAttribute) &&
        whyCannotRunIn(*F, nullptr).empty())
      Found.push_back(F);
  return Found;
}

void CodeTable::restart() {
  Calls.clear();
  Reached.clear();
}

bool CodeTable::addKernel(const KernelAccessInfo &Accesses) {
  for (const auto &[Call, Indices] : Accesses.HostCalls)
    Calls[Call].insert(Indices.begin(), Indices.end());
  Reached.insert_range(Accesses.Functions);
  bool Escapes =
      Targets.size() &&
      any_of(Accesses.Memory.objects(), [](const MemoryObject &Object) {
        return Object.Kind == MemoryObject::Code && Object.Escaped;
      });
  return Escapes && !std::exchange(Publishes, true);
}

void CodeTable::findReaders(Function &Kernel, CapturePlan &Plan) {
  if (Notes.Code.empty() || Plan.Variables.empty())
    return;
  for (size_t Index = ReachedFromCode.size(); Index < Notes.Code.size();
       ++Index)
    ReachedFromCode.push_back(findReachable(Targets.functionsOf(Index)));
  SmallVector<Function *> Others = {&Kernel};
  for (Function &F : M)
    if (Targets.isTakenByDevice(F) && !F.hasKernelCallingConv())
      Others.push_back(&F);
  const CallerMap ReachedAnyway = findReachable(Others);
  for (auto [Root, Variable] : zip_equal(Plan.Kernel.Roots, Plan.Variables)) {
    SmallSetVector<Function *, 4> Readers;
    forEachMention(*Variable->Global, [&](Value &Mention) {
      auto *I = dyn_cast<Instruction>(&Mention);
      Readers.insert(I ? I->getFunction() : &Kernel);
    });
    auto Reads = [&](const CallerMap &Reached) {
      return any_of(Readers, [&](Function *F) { return Reached.contains(F); });
    };
    if (Reads(ReachedAnyway))
      continue;
    for (auto [Index, Reached] : enumerate(ReachedFromCode))
      if (Reads(Reached))
        Root.ReadBy.push_back(Index);
  }
}

/// Objects that device code constructs have Clang's table, so that is the one
/// to use if there is one.
Constant *CodeTable::addressOf(uint32_t Index) const {
  if (!Targets.isTable(Index))
    return Targets.slot(Index, 0);
  const CodeNote &Note = Notes.Code[Index];
  LLVMContext &Context = M.getContext();
  return ConstantExpr::getGetElementPtr(
      Type::getInt8Ty(Context),
      ConstantExpr::getPointerBitCastOrAddrSpaceCast(
          Note.ClangTable ? Note.ClangTable : Note.Global,
          PointerType::getUnqual(Context)),
      ConstantInt::get(Type::getInt64Ty(Context), Note.Info.AddressPoint));
}

/// Whether \p Call can get its callee from nowhere but the cases of the host.
bool CodeTable::isClosed(const CallBase &Call) const {
  return !Publishes && !Notes.Module.Relocatable && !Notes.Module.InSession &&
         !TakenTypes.contains(Call.getFunctionType());
}

void CodeTable::promoteCalls() {
  for (const Function &F : M)
    if (!Calls.empty() && Targets.isTakenByDevice(F))
      TakenTypes.insert(F.getFunctionType());
  for (auto &[Call, Indices] : Calls) {
    std::optional<TableRead> Read = matchVirtualCall(*Call);
    const bool ByTable = Read && Read->Offset;
    MapVector<Function *, SmallVector<Constant *>> Callees;
    for (uint32_t Index : Indices)
      if (Function *F = Targets.function(Index, ByTable ? *Read->Offset : 0,
                                         Call->getFunctionType());
          F && Targets.isTable(Index) == ByTable)
        Callees[F].push_back(addressOf(Index));
    if (Callees.size() > PromotionLimit)
      continue;
    for (auto &[F, Tables] : Callees) {
      if (ByTable)
        promoteCallWithVTableCmp(*Call, const_cast<LoadInst *>(Read->Table), F,
                                 Tables, nullptr);
      else
        promoteCallWithIfThenElse(*Call, F);
    }
    // The indirect call would keep the optimizer from much, though it never
    // runs. Only a pointer that the launch has named as doubtful gets there.
    if (isClosed(*Call) && !(Read && !Read->Offset)) {
      IRBuilder<>(Call).CreateIntrinsic(Intrinsic::trap, {});
      changeToUnreachable(Call);
    }
  }
}

/// What a table holds in place of \p F, which no kernel is prepared to call. A
/// null \p F stands for a destructor.
Function *CodeTable::stubFor(Function *F) {
  Function *&Stub = Stubs[F];
  if (Stub)
    return Stub;
  IRBuilder<> Builder(M.getContext());
  Stub = Function::Create(
      F ? F->getFunctionType()
        : FunctionType::get(Builder.getVoidTy(), Builder.getPtrTy(), false),
      GlobalValue::InternalLinkage, "ferry_stub", M);
  if (F)
    Stub->setAttributes(F->getAttributes().removeFnAttributes(M.getContext()));
  Builder.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Stub));
  if (F)
    emitTrap(Builder,
             "ferry: the kernel called '" + sourceName(F->getName()) +
                 "' through a pointer from the host, but cannot run it");
  else
    emitTrap(Builder, "ferry: the kernel deleted or destroyed a host object");
  Builder.CreateUnreachable();
  return Stub;
}

/// Puts \p Slots, from \p Next on, in the nested arrays of \p Shape.
static Constant *reshape(Type *Shape, ArrayRef<Constant *> Slots,
                         size_t &Next) {
  if (!Shape->isAggregateType())
    return Slots[Next++];
  SmallVector<Constant *> Parts;
  if (auto *Struct = dyn_cast<StructType>(Shape)) {
    for (Type *Member : Struct->elements())
      Parts.push_back(reshape(Member, Slots, Next));
    return ConstantStruct::get(Struct, Parts);
  }
  for (uint64_t I = 0; I < Shape->getArrayNumElements(); ++I)
    Parts.push_back(reshape(Shape->getArrayElementType(), Slots, Next));
  return ConstantArray::get(cast<ArrayType>(Shape), Parts);
}

/// A GPU may hang on a call of null, so each slot gets a function.
void CodeTable::completeTable(const CodeNote &Note) {
  auto *Table = cast<GlobalVariable>(Note.Global);
  const bool IsClass = Note.Info.Class != None;
  const uint64_t Count = Table->getValueType()->getArrayNumElements();
  SmallVector<Constant *> Slots;
  for (uint64_t I = 0; I < Count; ++I) {
    Constant *Slot = Table->getInitializer()->getAggregateElement(I);
    if (auto *F = dyn_cast<Function>(Slot);
        F && !Reached.contains(F) && !Targets.isTakenByDevice(*F))
      Slot = stubFor(F);
    else if (Slot->isNullValue() && is_contained(Note.FunctionSlots, I))
      Slot = stubFor(nullptr);
    Slots.push_back(Slot);
  }
  GlobalVariable *Used = IsClass && Note.ClangTable ? Note.ClangTable : Table;
  size_t Next = 0;
  Used->setInitializer(reshape(Used->getValueType(), Slots, Next));
  if (!Notes.Module.Relocatable || Used->hasAvailableExternallyLinkage() ||
      Used->isDiscardableIfUnused()) {
    Used->setLinkage(GlobalValue::InternalLinkage);
    Used->setComdat(nullptr);
  }
}

/// Erases those of \p Functions that nothing else leads to. Otherwise they
/// would be compiled at -O0, and might read variables that no kernel captures.
static void eraseUnused(Module &M, const CallerMap &Functions) {
  DenseSet<const Value *> Dead(from_range, make_first_range(Functions));
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Function *F : make_first_range(Functions)) {
      F->removeDeadConstantUsers();
      auto IsLive = [&](const User *U) {
        const auto *I = dyn_cast<Instruction>(U);
        return !I || !Dead.contains(I->getFunction());
      };
      if (!F->isDiscardableIfUnused() || any_of(F->users(), IsLive))
        Changed |= Dead.erase(F);
    }
  for (Function &F : M)
    if (Dead.contains(&F))
      F.dropAllReferences();
  for (Function &F : make_early_inc_range(M))
    if (Dead.contains(&F))
      F.eraseFromParent();
}

void CodeTable::finish(ArrayRef<format::Kernel *> Plans,
                       format::Manifest &Manifest) {
  if (Notes.Code.empty())
    return;
  std::set<uint32_t> Kept;
  bool SeesCode = false;
  for (const format::Kernel *Plan : Plans)
    for (const format::Node &Node : Plan->Nodes) {
      for (const format::Case &Case : Node.Cases)
        Kept.insert(Case.Code);
      SeesCode |= Node.MayBeCode ||
                  any_of(Node.Links, std::mem_fn(&format::Link::Stored));
    }
  Kept.erase(None);
  // A kernel may compare or store what it has from the host, or from its code.
  for (auto [Index, Note] : enumerate(Notes.Code))
    if (const Constant *Own =
            Targets.isTable(Index) ? Note.ClangTable : Targets.slot(Index, 0);
        Publishes || (SeesCode && Own && Targets.isTakenByDevice(*Own)))
      Kept.insert(Index);

  const CallerMap Candidates = findReachable(Targets.functions().getArrayRef());
  DenseMap<uint32_t, uint32_t> Numbers;
  DenseSet<const Value *> Completed;
  SmallVector<Constant *> Addresses;
  std::string Keys;
  for (uint32_t Index : Kept) {
    const CodeNote &Note = Notes.Code[Index];
    if (Completed.insert(Note.Global).second)
      completeTable(Note);
    Numbers[Index] = Manifest.Code.size();
    Manifest.Code.push_back(Note.Info);
    Addresses.push_back(addressOf(Index));
    Keys += Note.Info.Key;
  }
  for (format::Kernel *Plan : Plans) {
    for (format::Node &Node : Plan->Nodes)
      for (format::Case &Case : Node.Cases)
        if (Case.Code != None)
          Case.Code = Numbers.at(Case.Code);
    for (format::Root &Root : Plan->Roots) {
      erase_if(Root.ReadBy, [&](uint32_t Code) { return !Kept.count(Code); });
      for (uint32_t &Code : Root.ReadBy)
        Code = Numbers.at(Code);
    }
  }
  if (!Kept.empty()) {
    // With -fgpu-rdc, it must differ from that of each other file.
    Manifest.CodeKernel =
        CodeKernelPrefix +
        utohexstr(xxh3_64bits(sys::path::filename(M.getSourceFileName()).str() +
                              Keys + Plans.front()->Symbol));
    addAddressKernel(M, Manifest.CodeKernel, Addresses);
  }

  SetVector<GlobalObject *> Tables;
  for (const CodeNote &Note : std::exchange(Notes.Code, {}))
    Tables.insert(Note.Global);
  for (GlobalObject *Table : Tables) {
    Table->removeDeadConstantUsers();
    if (Table->use_empty())
      Table->eraseFromParent();
  }
  eraseUnused(M, Candidates);
}
