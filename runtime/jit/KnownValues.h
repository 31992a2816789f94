//===- KnownValues.h - Put a launch's values into the code ------*- C++ -*-===//

#ifndef FERRY_RUNTIME_JIT_KNOWNVALUES_H
#define FERRY_RUNTIME_JIT_KNOWNVALUES_H

#include "runtime/format/Specialization.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PassManager.h"

#include <map>

namespace ferry::jit {

class KnownValues {
public:
  struct Known {
    const format::KnownValue *Described;
    llvm::StringRef Bytes;
    /// For a function pointer, the function or null.
    llvm::Constant *Function = nullptr;
  };

  /// Replaces the parameters that are not structs at once. \p Of and \p Key
  /// must outlive this object.
  KnownValues(llvm::Function &Kernel, const format::Specialization &Of,
              llvm::StringRef Key);

  /// Replaces what \p F is now seen to read of the values. Inlining and
  /// unrolling show more, so this is for the optimizer to call many times.
  bool fold(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

  llvm::ArrayRef<Known> values() const { return Values; }
  /// What has replaced a parameter that is no struct, or null.
  llvm::Constant *valueOf(const llvm::Argument &Parameter) const;

private:
  using Addresses = llvm::SmallVector<format::KernelAddress, 2>;
  /// A byte of a value.
  struct Place {
    const Known *In = nullptr;
    uint64_t Offset = 0;
    bool operator==(const Place &Other) const {
      return In == Other.In && Offset == Other.Offset;
    }
  };
  class Resolver;

  /// The byte at \p Offset from each of \p From, if that is the same one.
  Place placeOf(const Addresses &From, int64_t Offset) const;
  llvm::Constant *valueAt(const Addresses &From, llvm::Type *T) const;
  llvm::Constant *tableOf(const Known &Value, unsigned AddressSpace);
  bool redirect(llvm::LoadInst &Load, llvm::FunctionAnalysisManager &FAM);
  bool completeCopy(llvm::MemTransferInst &Copy);
  bool mergeKnownBits(llvm::LoadInst &Load, const Addresses &From) const;

  llvm::Function &Kernel;
  std::vector<Known> Values;
  using Address = std::pair<uint32_t, int64_t>;
  /// By the address of its first byte.
  std::map<Address, const Known *> ValuesAt;
  /// The mask and the bits of each byte that is known in part.
  std::map<Address, std::pair<uint8_t, uint8_t>> BitsAt;
  std::map<Address, uint32_t> Targets;
};

/// Makes \p Kernel trap if its own arguments are not the values that it was
/// compiled for.
void guardArguments(llvm::Function &Kernel, const KnownValues &Compiled);

} // namespace ferry::jit

#endif // FERRY_RUNTIME_JIT_KNOWNVALUES_H
