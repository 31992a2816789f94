//===- RelocatableCalls.cpp - Host data for functions in other files ------===//
//
// With -fgpu-rdc, a function that other files can call must keep its signature,
// and their kernels are planned without sight of it. So it gets a plan of its
// own, each plan lists the exports that it calls, and the runtime joins them.
// runtime/format/Directory.h says how the function then finds its frame.
//
// Shared memory keeps what an earlier kernel left there. The directory's
// address is therefore stored with the number of its grid, which tells it from
// a stale one under a kernel that brought none.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/RelocatableCalls.h"

#include "llvm-passes/support/DeviceTraps.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <map>
#include <set>

using namespace llvm;

bool ferry::isExport(const Function &F) {
  return !F.hasKernelCallingConv() && !F.isDeclaration() &&
         (!F.isDiscardableIfUnused() || isCalledThroughPointer(F));
}

static bool isDirectCall(Use &U) {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  return Call && Call->isCallee(&U);
}

void ferry::separateLocalCalls(ArrayRef<Function *> Exports) {
  SmallVector<std::pair<Function *, Function *>> Copies;
  for (Function *F : Exports) {
    if (F->isInterposable() || none_of(F->uses(), isDirectCall))
      continue;
    ValueToValueMapTy Unused;
    Copies.emplace_back(F, CloneFunction(F, Unused));
    Copies.back().second->setLinkage(GlobalValue::InternalLinkage);
  }
  for (auto [F, Copy] : Copies)
    F->replaceUsesWithIf(Copy, isDirectCall);
}

static std::string symbolOfPointerTo(const FunctionType &Type) {
  std::string Symbol = "*";
  raw_string_ostream Out(Symbol);
  // Two files need not give one struct the same name.
  for (llvm::Type *Part : Type.subtypes())
    Out << Part->getTypeID() << ':' << Part->getScalarSizeInBits() << ' ';
  return Symbol;
}

std::vector<std::string> ferry::findExportCalls(const Function &F) {
  std::set<std::string> Symbols;
  SetVector<const Function *> Reached;
  Reached.insert(&F);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    for (const Instruction &I : instructions(*Reached[Next])) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || Call->isInlineAsm())
        continue;
      const Function *Callee = Call->getCalledFunction();
      if (!Callee)
        Symbols.insert(symbolOfPointerTo(*Call->getFunctionType()));
      else if (isMissingOnDevice(*Callee) || Callee->isInterposable())
        Symbols.insert(Callee->getName().str());
      else
        Reached.insert(Callee);
    }
  }
  return {Symbols.begin(), Symbols.end()};
}

void ferry::describeExports(Module &M, ExportPlans &Plans,
                            format::Manifest &Manifest) {
  std::map<std::string, std::vector<std::string>> Pointees;
  for (Function &F : M) {
    bool NeedsManifestEntry = isMissingOnDevice(F);
    if (isExport(F)) {
      format::Kernel Export = Plans.lookup(&F);
      Export.Symbol = F.getName();
      Export.Calls = findExportCalls(F);
      NeedsManifestEntry = Plans.contains(&F) || !Export.Calls.empty();
      if (NeedsManifestEntry)
        Manifest.Exports.push_back(std::move(Export));
    }
    if (NeedsManifestEntry && isCalledThroughPointer(F))
      Pointees[symbolOfPointerTo(*F.getFunctionType())].emplace_back(
          F.getName());
  }
  for (auto &[Symbol, Functions] : Pointees) {
    Manifest.Exports.emplace_back().Symbol = Symbol;
    Manifest.Exports.back().Calls = std::move(Functions);
  }

  // Static variables of one name in two files are not the same.
  std::string File = M.getSourceFileName() + getUniqueModuleId(&M);
  File += std::to_string(xxh3_64bits(format::encode(Manifest)));
  for (format::Kernel &Export : Manifest.Exports)
    if (!Export.Roots.empty())
      Plans[M.getFunction(Export.Symbol)].Key = Export.Key =
          std::max<uint64_t>(xxh3_64bits(File + Export.Symbol), 1);
}

/// The directory's address is at the start, and the grid's number after it.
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

Value *ferry::findFrame(IRBuilderBase &Outer, const format::Kernel &Export) {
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
