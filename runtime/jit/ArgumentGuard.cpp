//===- ArgumentGuard.cpp - Trap on arguments that were changed ------------===//
//
// Code that Ferry has not compiled can take a variant from a graph's node, and
// put it back with other arguments. The variant would ignore those that it has
// as constants. So the blocks with blockIdx.x 0 compare them first. The trap
// has no message, since ptxas makes slower code for a kernel that calls one.
//
//===----------------------------------------------------------------------===//

#include "runtime/jit/KnownValues.h"

#include "llvm-passes/support/IRUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ferry;
using namespace llvm;

/// Each takes two instructions, and time to compile.
static constexpr size_t MostWords = 64;

static Constant *integerOf(IRBuilderBase &Builder, StringRef Bytes) {
  APInt Bits(8 * Bytes.size(), 0);
  LoadIntFromMemory(Bits, Bytes.bytes_begin(), Bytes.size());
  return Builder.getInt(Bits);
}

static bool isGuarded(const jit::KnownValues::Known &Value) {
  return Value.Described->isInOwnArgument() && !Value.Function &&
         Value.Described->Bits == format::AllBits;
}

void jit::guardArguments(Function &Kernel, const KnownValues &Compiled) {
  if (none_of(Compiled.values(), isGuarded))
    return;
  const BasicBlock::iterator Start = gatherAllocas(Kernel);
  IRBuilder<> Builder(&*Start);
  MDNode *Unlikely =
      MDBuilder(Kernel.getContext()).createUnlikelyBranchWeights();
  Instruction *End =
      SplitBlockAndInsertIfThen(Builder.CreateIsNull(Builder.CreateIntrinsic(
                                    Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {})),
                                Start, /*Unreachable=*/false, Unlikely);
  Builder.SetInsertPoint(End);

  SmallVector<Value *> Differences = {Builder.getFalse()};
  for (const auto &Each : make_filter_range(Compiled.values(), isGuarded)) {
    Argument &A = *Kernel.getArg(Each.Described->Argument);
    if (!A.hasByValAttr()) {
      Type *Bits = Builder.getIntNTy(A.getType()->getPrimitiveSizeInBits());
      if (Constant *Expected = Compiled.valueOf(A))
        Differences.push_back(
            Builder.CreateICmpNE(Builder.CreateBitCast(&A, Bits),
                                 Builder.CreateBitCast(Expected, Bits)));
      continue;
    }
    // The optimizer may have found that nothing reads it.
    if (A.hasAttribute(Attribute::ReadNone)) {
      A.removeAttr(Attribute::ReadNone);
      A.addAttr(Attribute::ReadOnly);
    }
    for (size_t Done = 0;
         Done < Each.Bytes.size() && Differences.size() <= MostWords;) {
      const uint64_t Offset = Each.Described->Offset + Done;
      const Align Alignment =
          commonAlignment(A.getParamAlign().valueOrOne(), Offset);
      Constant *Expected = integerOf(
          Builder, Each.Bytes.substr(
                       Done, std::min({Alignment.value(), uint64_t(4),
                                       bit_floor(Each.Bytes.size() - Done)})));
      Differences.push_back(Builder.CreateICmpNE(
          Builder.CreateAlignedLoad(
              Expected->getType(),
              Builder.CreateInBoundsPtrAdd(&A, Builder.getInt64(Offset)),
              Alignment),
          Expected));
      Done += Expected->getType()->getIntegerBitWidth() / 8;
    }
  }
  Kernel.removeFnAttr(Attribute::Memory);
  Kernel.removeFnAttr(Attribute::WillReturn);
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      Builder.CreateOr(Differences), End, /*Unreachable=*/true, Unlikely));
  Builder.CreateIntrinsic(Intrinsic::trap, {});
}
