//===- Layout.h - Types that libNVVM arranges otherwise ---------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_LOWER_LAYOUT_H
#define FERRY_PASSES_NVVM_LOWER_LAYOUT_H

#include "llvm-passes/nvvm/lower/Settings.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Constant.h"
#include "llvm/IR/DataLayout.h"

namespace ferry::nvvm {

/// PTX allows no more.
constexpr llvm::Align MaxParameterAlignment = llvm::Align::Constant<128>();

/// Compares a module's data layout with libNVVM's.
class Layouts {
public:
  explicit Layouts(const llvm::DataLayout &Given) : Given(Given) {}

  /// Whether \p T has another size there, or other offsets.
  bool differs(llvm::Type *T);
  /// Whether it differs, or has a part that libNVVM gets wrong in a variable or
  /// a byval parameter: an odd integer, or an unusual vector.
  bool needsBytes(llvm::Type *T);
  /// An array of the size of \p T, with the widest integers that \p At allows.
  llvm::Type *asWords(llvm::Type *T, llvm::Align At) const;

  const llvm::DataLayout Given, Wanted{DefaultLayout};

private:
  llvm::DenseMap<llvm::Type *, bool> Differs, NeedsBytes;
};

/// An array of the bytes of \p Value, or a packed struct of such arrays and the
/// addresses between them. \returns null if an address is not of 64 bits.
llvm::Constant *spellOut(llvm::Constant &Value, const llvm::DataLayout &Layout);

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_LOWER_LAYOUT_H
