// A libFuzzer target for the simulator's inline PTX. Any text becomes valid IR
// without an `asm`. The parser is compiled here to guide the fuzzer, and the
// rest comes from the build, since it would take a minute to compile.
// REQUIRES: build-tree
// RUN: llvm-config --cppflags --ldflags --libs > %t.flags
// RUN: llvm-config --libdir | sed 's/^/-Wl,-rpath,/' >> %t.flags
// RUN: %{fuzzer} -g1 -std=c++17 %s %{source}/runtime/sim/ptx/Parser.cpp \
// RUN:   %{prefix}/lib/libferry_sim_ptx.a @%t.flags -o %t
// RUN: rm -rf %t.corpus && mkdir %t.corpus
// RUN: python3 -B %S/../runtime/ptx/Inputs/forms.py corpus %t.corpus
// RUN: cp %S/Inputs/*.ptx %t.corpus
// RUN: %t %{fuzz-for} -max_len=400 %t.corpus
#include "runtime/sim/ptx/Expand.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  static LLVMContext Context;
  Module M("", Context);
  IRBuilder<> Builder(Context);
  SmallVector<Type *> Registers = {Builder.getInt16Ty(), Builder.getFloatTy(),
                                   Builder.getPtrTy(), Builder.getInt1Ty(),
                                   Builder.getInt128Ty()};
  SmallVector<Type *> Parameters(Registers);
  Parameters.push_back(Builder.getInt32Ty());
  auto *Signature =
      FunctionType::get(StructType::get(Context, Registers), Parameters, false);
  Function *F = Function::Create(Signature, Function::ExternalLinkage, "f", M);
  Builder.SetInsertPoint(BasicBlock::Create(Context, "", F));
  SmallVector<Value *> Arguments(make_pointer_range(F->args()));
  Arguments.back() = Builder.getInt32(16);
  StringRef Text(reinterpret_cast<const char *>(Data), Size);
  Builder.CreateRet(Builder.CreateCall(
      InlineAsm::get(Signature, Text, "=h,=f,=l,=b,=q,0,1,2,3,4,n", true),
      Arguments));

  ferry::sim::ptx::expand(*F);
  if (verifyModule(M, &errs()) || any_of(instructions(F), [](Instruction &I) {
        return isa<CallInst>(I) && cast<CallInst>(I).isInlineAsm();
      }))
    std::abort();
  return 0;
}
