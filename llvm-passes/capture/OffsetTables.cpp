//===- OffsetTables.cpp - Two addresses in place of thousands -------------===//
//
// A function gets one parameter for each host variable that it needs, and ptxas
// cannot parse a call with 5,000 of them. Where there are that many, nearly all
// are in the kernel's frame. So the function gets the frame's address instead,
// with a constant table of offsets, since each kernel has a layout of its own:
//
//   load float, ptr @gain
//
// becomes
//
//   %entry = load i64, ptr getelementptr (i64, ptr @ferry.offsets, i64 7)
//   %gain = getelementptr i8, ptr @ferry.frame, i64 (%entry >> 1)
//   load float, ptr %gain
//
// The low bit of an entry is set if the frame holds a pointer to the variable,
// and not its bytes. All of this folds away if the function is inlined.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/OffsetTables.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace llvm;

/// A kernel with up to this many variables in its frame needs no table.
static constexpr size_t ParameterLimit = 256;

namespace {
/// The variables that the tables list, in order. A variable maps to whether any
/// frame holds a pointer to it.
using TableLayout = MapVector<GlobalVariable *, bool>;
} // namespace

static TableLayout chooseVariables(ArrayRef<GlobalVariable *> Variables,
                                   ArrayRef<KernelEntry> Kernels) {
  DenseSet<const GlobalVariable *> Wanted, Elsewhere, Indirect;
  for (const KernelEntry &Kernel : Kernels) {
    for (const GlobalVariable *Variable : make_first_range(Kernel.Addresses)) {
      auto Place = Kernel.Places.find(Variable);
      if (Place == Kernel.Places.end()) {
        Elsewhere.insert(Variable);
        continue;
      }
      if (Kernel.Places.size() > ParameterLimit)
        Wanted.insert(Variable);
      if (Place->second.Indirect)
        Indirect.insert(Variable);
    }
  }
  TableLayout Layout;
  for (GlobalVariable *Variable : Variables)
    if (Wanted.contains(Variable) && !Elsewhere.contains(Variable))
      Layout[Variable] = Indirect.contains(Variable);
  return Layout;
}

static Value *lookUp(Instruction &Before, Value *Frame, Value *Table,
                     size_t Index, bool MayBeIndirect) {
  IRBuilder<> Builder(&Before);
  Type *Word = Builder.getInt64Ty();
  Value *Entry =
      Builder.CreateLoad(Word, Builder.CreateConstGEP1_64(Word, Table, Index));
  Value *Place = Builder.CreatePtrAdd(Frame, Builder.CreateAShr(Entry, 1));
  if (!MayBeIndirect)
    return Place;
  // The table can always be loaded from, which saves a branch.
  Value *Indirect = Builder.CreateTrunc(Entry, Builder.getInt1Ty());
  Value *Pointer = Builder.CreateLoad(
      Builder.getPtrTy(), Builder.CreateSelect(Indirect, Place, Table));
  return Builder.CreateSelect(Indirect, Pointer, Place);
}

static Constant *buildTable(Module &M, const TableLayout &Layout,
                            const KernelEntry &Kernel) {
  SmallVector<uint64_t> Entries;
  for (const GlobalVariable *Variable : make_first_range(Layout)) {
    FramePlace Place = Kernel.Places.lookup(Variable);
    Entries.push_back(Place.Offset * 2 + Place.Indirect);
  }
  Constant *Values = ConstantDataArray::get(M.getContext(), Entries);
  auto *Table = new GlobalVariable(
      M, Values->getType(), /*isConstant=*/true, GlobalValue::InternalLinkage,
      Values, "ferry_offsets", nullptr, GlobalValue::NotThreadLocal,
      NVPTXAS::ADDRESS_SPACE_GLOBAL);
  Table->setAlignment(Align(8));
  return ConstantExpr::getAddrSpaceCast(Table,
                                        PointerType::getUnqual(M.getContext()));
}

void ferry::useOffsetTables(SmallVectorImpl<GlobalVariable *> &Variables,
                            MutableArrayRef<KernelEntry> Kernels) {
  TableLayout Layout = chooseVariables(Variables, Kernels);
  if (Layout.empty())
    return;
  Module &M = *Variables.front()->getParent();
  auto Declare = [&](StringRef Name) {
    return Variables.emplace_back(new GlobalVariable(
        M, Type::getInt8Ty(M.getContext()), /*isConstant=*/false,
        GlobalValue::ExternalLinkage, nullptr, Name));
  };
  GlobalVariable *Frame = Declare("ferry.frame");
  GlobalVariable *Table = Declare("ferry.offsets");

  DenseSet<const Function *> Entries;
  for (const KernelEntry &Kernel : Kernels)
    Entries.insert(Kernel.Start->getFunction());
  bool AnyLookUps = false;
  for (auto [Index, Listed] : enumerate(Layout)) {
    // All values of a phi for one predecessor must be the same.
    DenseMap<Instruction *, Value *> Found;
    for (Use &U : make_early_inc_range(Listed.first->uses())) {
      auto *User = dyn_cast<Instruction>(U.getUser());
      if (!User || Entries.contains(User->getFunction()))
        continue;
      if (auto *Phi = dyn_cast<PHINode>(User))
        User = Phi->getIncomingBlock(U)->getTerminator();
      Value *&Address = Found[User];
      if (!Address)
        Address = lookUp(*User, Frame, Table, Index, Listed.second);
      U.set(Address);
      AnyLookUps = true;
    }
  }
  if (!AnyLookUps)
    return;
  convertUsersOfConstantsToInstructions({Frame, Table});
  for (KernelEntry &Kernel : Kernels) {
    if (none_of(make_first_range(Layout), [&](const GlobalVariable *Variable) {
          return Kernel.Places.contains(Variable);
        }))
      continue;
    Kernel.Addresses[Frame] = Kernel.Frame;
    Kernel.Addresses[Table] = buildTable(M, Layout, Kernel);
  }
}
