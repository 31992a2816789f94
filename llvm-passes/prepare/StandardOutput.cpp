//===- StandardOutput.cpp - Print to stdout and stderr --------------------===//
//
// The device has one function that prints, which takes its arguments packed in
// memory. The C library's others become calls of that, or of its twin for
// stderr:
//
//   %stream = load ptr, ptr @stdout
//   call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @format, i32 %x)
//
//   store i32 %x, ptr %packed
//   call i32 @vprintf(ptr @format, ptr %packed)
//
// A FILE means nothing to the device, so the call must name its stream.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/prepare/StandardOutput.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/Calls.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace ferry;
using namespace llvm;

namespace {

constexpr int Absent = -1;

struct OutputFunction {
  StringLiteral Name;
  /// The index of the FILE. Without one it prints to stdout.
  int Stream;
  /// The index of what it prints: a format, or the one value for Format.
  int First;
  StringLiteral Format = "";
};

constexpr OutputFunction OutputFunctions[] = {
    {"fprintf", 0, 1},           {"__fprintf_chk", 0, 2},
    {"__printf_chk", Absent, 1}, {"puts", Absent, 0, "%s\n"},
    {"fputs", 1, 0, "%s"},       {"putchar", Absent, 0, "%c"},
    {"fputc", 1, 0, "%c"},       {"putc", 1, 0, "%c"},
    {"fflush", 0, Absent}};

const OutputFunction *rowOf(const CallInst &Call) {
  const auto *Row = find_if(OutputFunctions, [&](const OutputFunction &F) {
    return F.Name == Call.getCalledOperand()->getName() &&
           std::max(F.Stream, F.First) < int(Call.arg_size());
  });
  return Row == std::end(OutputFunctions) ? nullptr : Row;
}

StringRef streamOf(const CallInst &Call, const OutputFunction &Row) {
  if (Row.Stream == Absent)
    return "stdout";
  const auto *Load = dyn_cast<LoadInst>(Call.getArgOperand(Row.Stream));
  const auto *Variable =
      Load ? dyn_cast<GlobalVariable>(Load->getOperand(0)->stripPointerCasts())
           : nullptr;
  return Variable ? Variable->getName() : "";
}

/// The values for the format.
SmallVector<Value *> valuesOf(const CallInst &Call, const OutputFunction &Row) {
  if (Row.First == Absent)
    return {};
  if (!Row.Format.empty())
    return {Call.getArgOperand(Row.First)};
  return SmallVector<Value *>(drop_begin(Call.args(), Row.First + 1));
}

/// Whether each value that \p Text can have is a string literal. It sees
/// through the local variables and the parameters of unoptimized code.
bool isLiteral(const Value *Text, SmallPtrSetImpl<const Value *> &Seen) {
  if (StringRef Ignored;
      !Seen.insert(Text).second || getConstantStringInfo(Text, Ignored))
    return true;
  auto Holds = [&](const Value *V) { return isLiteral(V, Seen); };
  if (const auto *Choice = dyn_cast<SelectInst>(Text))
    return Holds(Choice->getTrueValue()) && Holds(Choice->getFalseValue());
  if (const auto *Join = dyn_cast<PHINode>(Text))
    return all_of(Join->incoming_values(), Holds);
  if (const auto *Parameter = dyn_cast<Argument>(Text))
    return !Parameter->getParent()->hasKernelCallingConv() &&
           all_of(Parameter->getParent()->uses(), [&](const Use &U) {
             const auto *Call = dyn_cast<CallBase>(U.getUser());
             return Call && Call->isCallee(&U) &&
                    Parameter->getArgNo() < Call->arg_size() &&
                    Holds(Call->getArgOperand(Parameter->getArgNo()));
           });
  const auto *Load = dyn_cast<LoadInst>(Text);
  const auto *Slot = Load ? dyn_cast<AllocaInst>(Load->getOperand(0)) : nullptr;
  return Slot && isAllocaPromotable(Slot) &&
         all_of(Slot->users(), [&](const User *U) {
           return !isa<StoreInst>(U) || Holds(U->getOperand(0));
         });
}

Value *pack(IRBuilderBase &Builder, ArrayRef<Value *> Values) {
  if (Values.empty())
    return Constant::getNullValue(Builder.getPtrTy());
  auto *Packed = StructType::get(
      Builder.getContext(),
      map_to_vector(Values, [](Value *V) { return V->getType(); }));
  BasicBlock &Entry = Builder.GetInsertBlock()->getParent()->getEntryBlock();
  Value *Memory = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Packed);
  for (auto [Index, V] : enumerate(Values))
    Builder.CreateStore(V, Builder.CreateStructGEP(Packed, Memory, Index));
  return Memory;
}

} // namespace

bool ferry::isStandardOutput(const CallInst &Call) {
  const OutputFunction *Row = rowOf(Call);
  // The device does not know how many characters a format comes to.
  return Row && Call.getType()->isIntegerTy(32) &&
         (Call.use_empty() || !Call.getFunctionType()->isVarArg()) &&
         is_contained({"stdout", "stderr"}, streamOf(Call, *Row));
}

bool ferry::keepOnlyLiterals(CallInst &Call) {
  const OutputFunction &Row = *rowOf(Call);
  for (Use &Argument : Call.args()) {
    int Index = static_cast<int>(Argument.getOperandNo());
    if (SmallPtrSet<const Value *, 8> Seen;
        Index == Row.Stream || !Argument->getType()->isPointerTy() ||
        isLiteral(Argument, Seen))
      continue;
    if (Index == Row.First && Row.Format.empty())
      return false;
    Argument = IRBuilder<>(&Call).CreateGlobalString("(?)", "ferry_text");
  }
  return true;
}

void ferry::lowerOutput(CallInst &Call) {
  const OutputFunction &Row = *rowOf(Call);
  IRBuilder<> Builder(&Call);
  SmallVector<Value *> Values = valuesOf(Call, Row);
  if (Row.First != Absent)
    callNamed(Builder,
              streamOf(Call, Row) == "stderr" ? PrintToStderr : "vprintf",
              Builder.getInt32Ty(),
              {Row.Format.empty()
                   ? Call.getArgOperand(Row.First)
                   : Builder.CreateGlobalString(Row.Format, "ferry_text"),
               pack(Builder, Values)});
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Row.Format == "%c"
                                ? Builder.CreateAnd(Values.front(), 0xff)
                                : Builder.getInt32(0));
  auto *Stream = Row.Stream == Absent
                     ? nullptr
                     : cast<Instruction>(Call.getArgOperand(Row.Stream));
  Call.eraseFromParent();
  if (Stream && Stream->use_empty())
    Stream->eraseFromParent();
}
