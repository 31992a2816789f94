//===- FrameDirectory.cpp - How an export finds its frame -----------------===//
//
// An export cannot take hidden parameters, and does not know which kernel calls
// it. So the carrier stores the address of the launch's directory in shared
// memory, and the export looks its own key up there:
//
//   define float @f() { load float, ptr @gain }
//
// becomes
//
//   define float @f() {
//     %frame = call ptr @ferry_find_frame()
//     %gain = load ptr, ptr %frame
//     load float, ptr %gain
//   }
//
// runtime/format/Directory.h has the directory's layout. Shared memory keeps
// what an earlier kernel left there, so the address is stored with %gridid. If
// that is another grid's, the running kernel brought no directory, and the
// export traps.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/FrameDirectory.h"

#include "llvm-passes/support/DeviceTraps.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace llvm;

/// The directory's address is at the start, and the grid's ID after it.
static Value *directoryCell(IRBuilderBase &Builder, unsigned Word) {
  constexpr StringLiteral Name = "ferry_directory";
  Module &M = *Builder.GetInsertBlock()->getModule();
  GlobalVariable *Cell = M.getNamedGlobal(Name);
  if (!Cell) {
    Type *T = ArrayType::get(Builder.getInt64Ty(), 2);
    Cell = new GlobalVariable(M, T, /*isConstant=*/false,
                              GlobalValue::WeakAnyLinkage, UndefValue::get(T),
                              Name, nullptr, GlobalValue::NotThreadLocal,
                              NVPTXAS::ADDRESS_SPACE_SHARED);
    Cell->setAlignment(Align(8));
  }
  return Builder.CreateConstGEP1_32(Builder.getInt64Ty(), Cell, Word);
}

static Value *gridID(IRBuilderBase &Builder) {
  return Builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_gridid, {});
}

void ferry::publishDirectory(IRBuilderBase &Builder, Value &Directory) {
  Builder.CreateStore(&Directory, directoryCell(Builder, 0));
  Builder.CreateStore(gridID(Builder), directoryCell(Builder, 1));
}

/// Emits a function that probes the directory for \p Export, and a call of it.
static Value *findFrame(IRBuilderBase &Outer, const format::Kernel &Export) {
  LLVMContext &Context = Outer.getContext();
  Function *Finder = Function::Create(
      FunctionType::get(Outer.getPtrTy(), false), GlobalValue::InternalLinkage,
      "ferry_find_frame", Outer.GetInsertBlock()->getModule());
  auto Block = [&] { return BasicBlock::Create(Context, "", Finder); };
  BasicBlock *Entry = Block(), *Probe = Block(), *Other = Block(),
             *Found = Block(), *Missing = Block();
  IRBuilder<> B(Entry);
  Type *Word = B.getInt64Ty();
  Value *Key = B.getInt64(Export.Key), *One = B.getInt64(1);
  Value *Directory = B.CreateLoad(B.getPtrTy(), directoryCell(B, 0));
  Value *Grid = B.CreateLoad(B.getInt32Ty(), directoryCell(B, 1));
  Value *IsFresh = B.CreateICmpEQ(Grid, gridID(B));
  B.CreateCondBr(B.CreateAnd(IsFresh, B.CreateIsNotNull(Directory)), Probe,
                 Missing);

  B.SetInsertPoint(Probe);
  auto WordAt = [&](Value *Index) {
    return B.CreateLoad(Word, B.CreateGEP(Word, Directory, Index));
  };
  PHINode *Bucket = B.CreatePHI(Word, 2);
  Value *Index = B.CreateAdd(
      B.CreateShl(B.CreateAnd(Bucket, WordAt(B.getInt64(0))), One), One);
  Value *BucketKey = WordAt(Index);
  B.CreateCondBr(B.CreateICmpEQ(BucketKey, Key), Found, Other);

  B.SetInsertPoint(Other);
  Bucket->addIncoming(Key, Entry);
  Bucket->addIncoming(B.CreateAdd(Bucket, One), Other);
  B.CreateCondBr(B.CreateIsNull(BucketKey), Missing, Probe);

  B.SetInsertPoint(Found);
  B.CreateRet(B.CreatePtrAdd(Directory, WordAt(B.CreateAdd(Index, One))));

  B.SetInsertPoint(Missing);
  emitTrap(B, "ferry: function '" + Export.Name +
                  "' reads host data, but its kernel did not bring that; "
                  "compile the kernel with Ferry, launch it from the host "
                  "through the CUDA runtime API, and leave it 16 bytes of "
                  "static shared memory");
  B.CreateUnreachable();
  return Outer.CreateCall(Finder);
}

void ferry::buildExport(Function &Export, CapturePlan &Plan,
                        KernelEntry &Entry) {
  assert(!Plan.Kernel.Frame.dataSize() && "an export's frame is all pointers");
  Entry.Start = &Export.getEntryBlock().front();
  IRBuilder<> Builder(Entry.Start);
  Value *Frame = findFrame(Builder, Plan.Kernel);
  for (auto [Root, Variable] : zip_equal(Plan.Kernel.Roots, Plan.Variables))
    Entry.Addresses[Variable->Global] = Builder.CreateLoad(
        Builder.getPtrTy(),
        Builder.CreatePtrAdd(Frame, Builder.getInt64(Root.FrameOffset)));
}
