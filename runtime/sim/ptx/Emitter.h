//===- Emitter.h - Turn a passage of PTX into IR ----------------*- C++ -*-===//

#ifndef FERRY_SIM_PTX_EMITTER_H
#define FERRY_SIM_PTX_EMITTER_H

#include "runtime/sim/ptx/Forms.h"
#include "runtime/sim/ptx/Parser.h"
#include "llvm/IR/IRBuilder.h"

namespace ferry::sim::ptx {

/// The stack slots that stand for registers until a function is expanded.
struct Slots {
  llvm::SmallVector<llvm::AllocaInst *> All;
  /// The carry flag, which lasts from one `asm` to the next.
  llvm::AllocaInst *Carry = nullptr;
};

/// Emits a passage before a call. Each value is an integer with the operand's
/// bits, whatever its type in PTX. A vector is one wide integer, and only an
/// address is a pointer.
class Emitter : public llvm::IRBuilder<> {
public:
  /// \p Intrinsic is the name for refusals, if the passage stands for one.
  Emitter(llvm::CallInst &Call, Slots &Frame, llvm::StringRef Intrinsic)
      : IRBuilder(&Call), Frame(Frame), Intrinsic(Intrinsic) {}

  /// \p Given has the values that the first registers start with, or null.
  void emit(const Passage &Code, llvm::ArrayRef<llvm::Value *> Given);
  llvm::Value *readRegister(unsigned Index);
  /// Stops the kernel here, with a message that quotes \p Text.
  void refuse(llvm::StringRef Text, llvm::StringRef Detail = "");

  // The rest is for the rows, and concerns the current instruction.

  const Form &form() const { return *Current; }
  bool is(llvm::StringRef Opcode) const { return Current->Opcode == Opcode; }
  bool has(llvm::StringRef Word) const { return Current->has(Word); }
  bool isSigned() const { return Current->type().isSigned(); }
  /// An input, or null for an optional one that is left out.
  llvm::Value *operator[](unsigned Index) const { return Arguments[Index]; }

  /// Emits \p Body so that it runs only if \p Condition holds.
  void when(llvm::Value *Condition, llvm::function_ref<void()> Body);
  /// Emits a loop that applies \p Step, from \p First on, until it returns its
  /// argument. \returns that value.
  llvm::Value *iterate(llvm::Value *First,
                       llvm::function_ref<llvm::Value *(llvm::Value *)> Step);
  /// Refuses the instruction at run time if \p Condition holds.
  void refuseIf(llvm::Value *Condition, llvm::StringRef Detail);
  void branchTo(llvm::Value *Label);
  llvm::Value *readCarry();
  void writeCarry(llvm::Value *Flag);
  /// Calls llvm.nvvm.\p Name, which is not overloaded. Of a pair of results it
  /// returns the first, and the other is the instruction's second result.
  llvm::Value *callNVVM(const llvm::Twine &Name,
                        llvm::ArrayRef<llvm::Value *> Operands);
  /// Calls the host function of the row that \p F matches.
  llvm::Value *callHost(const Form &F, llvm::ArrayRef<llvm::Value *> Operands);

private:
  llvm::AllocaInst *makeSlot(llvm::Constant *Initial);
  llvm::AllocaInst *carrySlot();
  llvm::BasicBlock *startBlock();
  bool emitInstruction(const Statement &S);
  DataType typeOf(char Letter) const;
  bool fits(const Operand &O, unsigned Bits) const;
  unsigned elementsOf(const Operand &O, char Letter, DataType &Element) const;
  llvm::Value *read(const Operand &O, char Letter);
  llvm::Value *readScalar(const Operand &O, const DataType &Type);
  llvm::Value *readSpecial(llvm::StringRef Name, unsigned Bits);
  llvm::Value *readAddress(const Operand &O);
  bool write(const Operand &O, char Letter, llvm::Value *Result);

  Slots &Frame;
  llvm::StringRef Intrinsic;
  const Passage *Code = nullptr;
  llvm::SmallVector<llvm::AllocaInst *> Registers;
  /// Each branch with the index of its label.
  llvm::SmallVector<std::pair<llvm::Instruction *, unsigned>> Branches;

  const Form *Current = nullptr;
  llvm::StringRef CurrentText;
  llvm::SmallVector<llvm::Value *> Arguments;
  llvm::Value *SecondResult = nullptr;
};

/// For an instruction that changes nothing in the simulator.
inline llvm::Value *emitNothing(Emitter &) { return nullptr; }

} // namespace ferry::sim::ptx

#endif // FERRY_SIM_PTX_EMITTER_H
