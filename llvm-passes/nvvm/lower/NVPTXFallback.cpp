//===- NVPTXFallback.cpp - PTX from LLVM's back end -----------------------===//
//
// LLVM 22 knows the PTX for two thousand intrinsics that libNVVM lacks, and for
// `half` and `bfloat`. Each such operation is put in a function of its own,
// between markers, and what LLVM's back end makes of that becomes inline PTX:
//
//   %x = call i32 asm "mov.b32 $0, FERRY_OPERAND_1;"
//   %y = call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 -1)
//   call void asm "mov.b32 FERRY_OPERAND_0, $0;"(i32 %y)
//
// So both back ends give an operation the same meaning. The back end ends the
// process on what it cannot select, and therefore runs in a subprocess.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/nvvm/lower/InlinePTX.h"
#include "llvm-passes/nvvm/toolkit/Subprocess.h"
#include "llvm-passes/support/NVPTXTarget.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Regex.h"

#include <map>

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

namespace {

constexpr StringLiteral Marker = "FERRY_OPERAND_";

/// Whether \p T points into an address space that is newer than LLVM 7.
bool isNewPointer(const Type *T) {
  return T->isPointerTy() &&
         T->getPointerAddressSpace() > NVPTXAS::ADDRESS_SPACE_LOCAL &&
         T->getPointerAddressSpace() <= NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER;
}

/// Whether libNVVM lacks this instruction, for its types.
bool isUnsupportedByLibNVVM(const Instruction &I) {
  if (isa<LoadInst, StoreInst>(I))
    return isNewPointer(getLoadStorePointerOperand(&I)->getType());
  if (!isa<BinaryOperator, CastInst, FCmpInst>(I) || isa<BitCastInst>(I))
    return false;
  Type *From = I.getOperand(0)->getType()->getScalarType(),
       *To = I.getType()->getScalarType();
  if (isa<AddrSpaceCastInst>(I))
    return isNewPointer(From) || isNewPointer(To);
  bool Wide =
      std::max(From->getScalarSizeInBits(), To->getScalarSizeInBits()) > 128;
  return From->is16bitFPTy() || To->is16bitFPTy() ||
         (Wide && From->isFloatingPointTy() != To->isFloatingPointTy());
}

/// Integer and floating-point constants are not: some must be immediates.
bool isInRegister(const Use &Operand) {
  return !isa<ConstantInt, ConstantFP>(Operand) &&
         !(isa<CallInst>(Operand.getUser()) &&
           cast<CallInst>(Operand.getUser())->isCallee(&Operand));
}

/// Equal for instructions that come to the same PTX.
std::vector<uintptr_t> keyOf(const Instruction &I) {
  std::vector<uintptr_t> Key = {I.getOpcode(), I.getRawSubclassOptionalData(),
                                reinterpret_cast<uintptr_t>(I.getType())};
  if (const auto *Compare = dyn_cast<CmpInst>(&I))
    Key.push_back(Compare->getPredicate());
  if (isa<LoadInst, StoreInst>(I))
    Key.insert(Key.end(), {getLoadStoreAlignment(&I).value(), I.isVolatile()});
  for (const Use &Operand : I.operands())
    Key.push_back(isInRegister(Operand)
                      ? reinterpret_cast<uintptr_t>(Operand->getType())
                      : reinterpret_cast<uintptr_t>(Operand.get()));
  return Key;
}

/// Adds a function that holds a copy of \p I between its markers.
void addSample(Module &Samples, const Instruction &I, size_t Number,
               bool Flush) {
  LLVMContext &Context = I.getContext();
  Function *F = Function::Create(
      FunctionType::get(Type::getVoidTy(Context), false),
      GlobalValue::ExternalLinkage, "sample" + Twine(Number), Samples);
  if (Flush)
    F->addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
  IRBuilder<> Builder(BasicBlock::Create(Context, "", F));
  auto Moves = [&](Type *T, size_t &Next, bool IsInput) {
    std::string Text;
    for (auto [Index, Register] :
         enumerate(registersFor(T, I.getDataLayout()))) {
      std::string Own = "$" + std::to_string(Index),
                  Placeholder = (Marker + Twine(Next++)).str();
      Text += ("mov.b" + Twine(Register->getScalarSizeInBits()) + " " +
               (IsInput ? Own : Placeholder) + ", " +
               (IsInput ? Placeholder : Own) + ";\n")
                  .str();
    }
    return Text;
  };

  size_t NextOutput = 0,
         NextInput = registersFor(I.getType(), I.getDataLayout()).size();
  Instruction *Copy = I.clone();
  Copy->dropUnknownNonDebugMetadata();
  Copy->setDebugLoc({});
  for (Use &Operand : Copy->operands())
    if (isInRegister(Operand))
      Operand.set(emitPTX(Builder, Moves(Operand->getType(), NextInput, true),
                          Operand->getType(), {}, Ordered));
  if (auto *Call = dyn_cast<CallInst>(Copy)) {
    Call->setAttributes({});
    Call->setTailCall(false);
    Call->setCalledFunction(Samples.getOrInsertFunction(
        Call->getCalledFunction()->getName(), Call->getFunctionType()));
  }
  Builder.Insert(Copy);
  if (!I.getType()->isVoidTy())
    emitPTX(Builder, Moves(I.getType(), NextOutput, false), Builder.getVoidTy(),
            Copy, Ordered);
  Builder.CreateRetVoid();
}

Expected<std::string> compileSamples(const Lowering &L,
                                     ArrayRef<const Instruction *> Operations,
                                     unsigned PTXVersion) {
  Module Samples("samples", L.M.getContext());
  Samples.setTargetTriple(L.M.getTargetTriple());
  Samples.setDataLayout(DefaultLayout);
  for (auto [Number, I] : enumerate(Operations))
    addSample(Samples, *I, Number,
              L.For.FlushDenormals.value_or(false) || flushesByItself(L, *I));
  Expected<std::unique_ptr<TargetMachine>> Machine =
      createNVPTXMachine(L.For.Architecture, PTXVersion);
  if (!Machine)
    return Machine.takeError();
  SmallString<0> PTX;
  raw_svector_ostream Out(PTX);
  legacy::PassManager Passes;
  (*Machine)->addPassesToEmitFile(Passes, Out, nullptr,
                                  CodeGenFileType::AssemblyFile);
  Passes.run(Samples);
  return PTX.str().str();
}

/// Takes the next function off \p PTX, and gives its body as the text of inline
/// assembly, or nothing if the body needs anything outside itself.
std::string takeBody(StringRef &PTX) {
  static const Regex Register(R"(%(p|rs|rd|rq|r|fd|f)([0-9<]))"),
      Operand((Marker + "([0-9]+)").str());
  static const Regex NeedsFrameOrCall(
      R"((^|[[:space:]])(call[ .]|\.local|\.param|stack(save|restore)|alloca))");
  StringRef Body;
  std::tie(Body, PTX) =
      PTX.split(".func sample").second.split("\n{\n").second.split("\n\n}\n");
  std::string Text = "{\n";
  bool LeavesEarly = false;
  for (Body = Body.rtrim(); !Body.empty();) {
    StringRef Next;
    std::tie(Next, Body) = Body.split('\n');
    std::string Line;
    for (char C : Next.split("//").first.trim())
      Line.append(C == '$' ? 2 : 1, C);
    if (NeedsFrameOrCall.match(Line))
      return "";
    if (Line == "ret;") {
      bool More = Body.contains(';');
      LeavesEarly |= More;
      Line = More ? "bra FERRY_END;" : "";
    }
    // Its registers must not hide those of the function around it.
    while (Register.match(Line))
      Line = Register.sub(R"(%own_\1\2)", Line);
    while (Operand.match(Line))
      Line = Operand.sub(R"(${\1})", Line);
    if (!Line.empty())
      Text += "\t" + Line + "\n";
  }
  return Text + (LeavesEarly ? "FERRY_END:\n}" : "}");
}

/// Fills \p Texts with the PTX of each of \p Operations. If the back end fails,
/// this bisects to find the operations that it cannot select.
void selectPTX(Lowering &L, ArrayRef<const Instruction *> Operations,
               MutableArrayRef<std::string> Texts) {
  assert(!Operations.empty() && Operations.size() == Texts.size() &&
         "one text for each operation");
  unsigned PTXVersion = L.For.PTXVersion();
  Expected<std::string> PTX =
      runInSubprocess("LLVM's back end", L.For.TimeLimit, [&] {
        return compileSamples(L, Operations, PTXVersion);
      });
  const std::string Failure = toString(PTX.takeError());
  if (!Failure.empty() && Operations.size() > 1) {
    size_t Half = Operations.size() / 2;
    selectPTX(L, Operations.take_front(Half), Texts.take_front(Half));
    if (L.Errors < MaxErrors)
      selectPTX(L, Operations.drop_front(Half), Texts.drop_front(Half));
    return;
  }
  if (StringRef(Failure).contains("Cannot select"))
    return L.refuse(*Operations[0],
                    "neither it nor LLVM has an instruction for that on " +
                        L.For.Architecture + " with PTX " +
                        Twine(PTXVersion / 10) + "." + Twine(PTXVersion % 10));
  if (!Failure.empty())
    return L.refuse(*Operations[0], "it lacks that operation, and " +
                                        StringRef(Failure).split('\n').first);
  StringRef Rest = *PTX;
  for (auto [I, Text] : zip(Operations, Texts))
    if ((Text = takeBody(Rest)).empty())
      L.refuse(*I, "it lacks that operation, and LLVM's code for it needs a "
                   "call or a stack frame, which inline PTX cannot have");
}

} // namespace

void nvvm::lowerThroughNVPTX(Lowering &L) {
  DenseSet<const Function *> Unsupported;
  for (const Function &F : L.M)
    if (F.isIntrinsic() && !isNative(F))
      Unsupported.insert(&F);

  std::map<std::vector<uintptr_t>, size_t> Numbers;
  SmallVector<const Instruction *> Distinct;
  DenseMap<const Instruction *, size_t> NumberOf;
  for (const Function &F : L.M) {
    for (const Instruction &I : instructions(F)) {
      const auto *Call = dyn_cast<CallInst>(&I);
      if (!flushesByItself(L, I) &&
          (Call ? !Unsupported.contains(Call->getCalledFunction())
                : !isUnsupportedByLibNVVM(I)))
        continue;
      auto IsSized = [](const Value *V) {
        return V->getType()->isSized() && !V->getType()->isScalableTy();
      };
      if (!all_of(I.operand_values(), IsSized) ||
          !(I.getType()->isVoidTy() || IsSized(&I))) {
        L.refuse(I, "it lacks that operation, and inline PTX cannot take a "
                    "token, metadata or a scalable vector");
        continue;
      }
      std::vector<uintptr_t> Key = keyOf(I);
      Key.push_back(flushesByItself(L, I));
      auto [Entry, IsNew] = Numbers.try_emplace(Key, Distinct.size());
      if (IsNew)
        Distinct.push_back(&I);
      NumberOf[&I] = Entry->second;
    }
  }
  if (Distinct.empty())
    return;
  std::vector<std::string> Texts(Distinct.size());
  selectPTX(L, Distinct, Texts);
  if (L.Errors)
    return;
  L.rewrite([&](IRBuilderBase &Builder, Instruction &I) -> Value * {
    auto Known = NumberOf.find(&I);
    if (Known == NumberOf.end())
      return nullptr;
    const std::string &Text = Texts[Known->second];
    NumberOf.erase(Known);
    SmallVector<Value *> Operands(
        make_filter_range(I.operands(), isInRegister));
    return emitPTX(Builder, Text, I.getType(), Operands, effectsOf(I));
  });
}
