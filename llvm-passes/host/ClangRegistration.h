//===- ClangRegistration.h - How Clang registers kernels --------*- C++ -*-===//
//
// Ferry adds to the code through which Clang registers a file's kernels with
// the CUDA runtime. Clang does not promise the shape of that code, so all that
// the passes assume about it is behind this interface.
//
// Assumptions:
// - A kernel is registered by __cudaRegisterFunction(fatbin, stub, symbol,
//   symbol, ...), or with -fgpu-rdc and the new offload driver by an offload
//   entry: a global in the section llvm_offload_entries whose fields 4 and 5
//   are the stub and the symbol.
// - The functions __cudaRegister... take each symbol as a constant string.
// - A variable is registered by __cudaRegisterVar(fatbin, shadow, ...), or by
//   an offload entry whose field 4 is the shadow.
// - The calls are made from the global constructor __cuda_module_ctor.
//
// test/llvm-passes/host/clang-registration.cu fails if Clang's output changes.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_HOST_CLANGREGISTRATION_H
#define FERRY_PASSES_HOST_CLANGREGISTRATION_H

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace ferry {

/// The call or the offload entry that registers one kernel.
class KernelRegistration {
public:
  /// All those in \p M, by the kernel's symbol in device code.
  static llvm::StringMap<KernelRegistration> findAll(llvm::Module &M);

  /// The kernel's host stub. Null for the offload entry of a variable.
  llvm::Function *stub() const;

  /// Registers another kernel of the same fatbin in the same way. \p Symbol
  /// points to its name, and the host launches it through \p Handle.
  void cloneFor(llvm::Constant *Handle, llvm::Constant *Symbol) const;

private:
  llvm::CallInst *Call = nullptr;
  llvm::GlobalVariable *Entry = nullptr;
};

/// Registers each kernel and variable by the name that escapeNames() gives it.
void escapeRegisteredNames(llvm::Module &M);

/// The host's stand-ins for the __device__ and __constant__ variables of \p M.
llvm::SmallVector<llvm::GlobalVariable *> findShadows(llvm::Module &M);

/// Makes Clang register the kernels of \p M at \p Priority. By itself it does
/// so only after the file's static constructors.
void setKernelRegistrationPriority(llvm::Module &M, int Priority);

} // namespace ferry

#endif // FERRY_PASSES_HOST_CLANGREGISTRATION_H
