//===- Expand.cpp - Replace PTX with ordinary IR --------------------------===//
//
// The operands of a call become the registers %0, %1 and so on of a passage of
// PTX. For an `asm` the passage is its text, and for an intrinsic it is the
// instruction that the intrinsic stands for.
//
//   call i32 asm "add.u32 $0, $1, 4;", "=r,r"(i32 %a)   ->   add i32 %a, 4
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/ptx/Expand.h"

#include "runtime/sim/ptx/Emitter.h"
#include "runtime/sim/ptx/Intrinsics.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace ferry::sim;
using namespace ferry::sim::ptx;
using namespace llvm;

namespace {

/// The registers that a call gives its passage. The results come first.
struct Binding {
  SmallVector<unsigned> Widths;
  SmallVector<Value *> Values;
  SmallVector<std::optional<int64_t>> Immediates;

  void add(unsigned Width, Value *Initial) {
    Widths.push_back(Width);
    Values.push_back(Initial);
    Immediates.emplace_back();
  }
};

/// The integer type with the bits of \p T, or null.
Type *bitsOf(Type *T) {
  unsigned Width = T->isPointerTy() ? 64 : T->getPrimitiveSizeInBits();
  return Width ? Type::getIntNTy(T->getContext(), Width) : nullptr;
}

Value *toBits(Emitter &E, Value *V) {
  return E.CreateBitOrPointerCast(V, bitsOf(V->getType()));
}

SmallVector<Type *> resultTypes(const CallInst &Call) {
  if (auto *Several = dyn_cast<StructType>(Call.getType()))
    return to_vector(Several->elements());
  return SmallVector<Type *>(!Call.getType()->isVoidTy(), Call.getType());
}

bool bindConstraints(Emitter &E, CallInst &Call, const InlineAsm &Assembly,
                     Binding &Bound) {
  const Use *Argument = Call.arg_begin();
  for (const InlineAsm::ConstraintInfo &Info : Assembly.ParseConstraints()) {
    if (Info.Type == InlineAsm::isClobber)
      continue;
    if (Info.isIndirect || Info.Codes.size() != 1)
      return false;
    StringRef Code = Info.Codes[0];
    unsigned Width = StringSwitch<unsigned>(Code)
                         .Case("b", 1)
                         .Cases({"c", "h"}, 16)
                         .Cases({"r", "f"}, 32)
                         .Cases({"l", "d", "N"}, 64)
                         .Case("q", 128)
                         .Default(0);
    Value *Input =
        Info.Type == InlineAsm::isInput ? toBits(E, *Argument++) : nullptr;
    auto *Number = dyn_cast_or_null<ConstantInt>(Input);
    if (Width) {
      Bound.add(Width, Input);
    } else if (unsigned Tied = 0; !Code.getAsInteger(10, Tied)) {
      Bound.Values[Tied] = Input;
      Bound.add(Bound.Widths[Tied], Input);
    } else if ((Code == "n" || Code == "i") && Number &&
               Number->getBitWidth() <= 64 &&
               Argument[-1]->getType()->isIntegerTy()) {
      Bound.add(64, nullptr);
      Bound.Immediates.back() =
          Number->getBitWidth() == 1 ? Number->isOne() : Number->getSExtValue();
    } else {
      return false;
    }
  }
  return true;
}

/// \returns the call's result, or null if it has none or is refused.
Value *emitPassage(Emitter &E, CallInst &Call, StringRef Text,
                   const Binding &Bound) {
  Expected<Passage> Code = parse(Text, Bound.Widths);
  if (!Code) {
    E.refuse(toString(Code.takeError()));
    return nullptr;
  }
  E.emit(*Code, Bound.Values);
  Value *Whole = nullptr;
  for (auto [Index, T] : enumerate(resultTypes(Call))) {
    Value *Part = E.CreateBitOrPointerCast(
        E.CreateZExtOrTrunc(E.readRegister(Index), bitsOf(T)), T);
    Whole = !Call.getType()->isStructTy()
                ? Part
                : E.CreateInsertValue(Whole ? Whole
                                            : PoisonValue::get(Call.getType()),
                                      Part, Index);
  }
  return Whole;
}

bool hasOnlyBits(const CallInst &Call) {
  return all_of(resultTypes(Call), bitsOf) &&
         all_of(Call.getFunctionType()->params(), bitsOf);
}

void replaceCall(CallInst &Call, Value *Result) {
  if (!Call.getType()->isVoidTy())
    Call.replaceAllUsesWith(Result ? Result
                                   : Constant::getNullValue(Call.getType()));
  Call.eraseFromParent();
}

void expandAssembly(CallInst &Call, Slots &Frame) {
  const auto &Assembly = *cast<InlineAsm>(Call.getCalledOperand());
  Emitter E(Call, Frame, "");
  Binding Bound;
  bool IsBound = hasOnlyBits(Call) && bindConstraints(E, Call, Assembly, Bound);
  std::string Text = unescape(Assembly.getAsmString(), Bound.Immediates);
  if (!IsBound)
    E.refuse(Text,
             ("with the constraints " + Assembly.getConstraintString()).str());
  replaceCall(Call, IsBound ? emitPassage(E, Call, Text, Bound) : nullptr);
}

void expandIntrinsic(CallInst &Call, Slots &Frame) {
  StringRef FullName = Call.getCalledOperand()->getName(), Name = FullName;
  if (!Name.consume_front("llvm.nvvm."))
    return;
  Emitter E(Call, Frame, FullName);
  if (Name.starts_with("ldu.global."))
    return replaceCall(
        Call,
        E.CreateAlignedLoad(
            Call.getType(), Call.getArgOperand(0),
            cast<ConstantInt>(Call.getArgOperand(1))->getMaybeAlignValue()));
  SmallVector<Type *> Results = resultTypes(Call);
  std::string Text = instructionFor(Name, Results.size() + Call.arg_size());
  if (Text.empty() || !hasOnlyBits(Call))
    return;
  Binding Bound;
  for (Type *T : Results)
    Bound.add(bitsOf(T)->getIntegerBitWidth(), nullptr);
  for (Value *Argument : Call.args())
    Bound.add(bitsOf(Argument->getType())->getIntegerBitWidth(),
              toBits(E, Argument));
  replaceCall(Call, emitPassage(E, Call, Text, Bound));
}

uint64_t compute(const Form *F, uint64_t A, uint64_t B, uint64_t C,
                 uint64_t D) {
  return F->Rule->Compute(*F, {A, B, C, D});
}

} // namespace

void ptx::expand(Function &F) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      Calls.push_back(Call);
  Slots Frame;
  for (CallInst *Call : Calls)
    (Call->isInlineAsm() ? expandAssembly : expandIntrinsic)(*Call, Frame);
  if (!Frame.All.empty()) {
    DominatorTree Tree(F);
    PromoteMemToReg(Frame.All, Tree);
  }
}

ArrayRef<std::pair<const char *, void *>> ptx::hostFunctions() {
  static const std::pair<const char *, void *> Table[] = {
      {"compute", reinterpret_cast<void *>(&compute)}};
  return Table;
}
