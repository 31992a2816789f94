//===- IRUtils.h - Small edits that several passes make ---------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_IRUTILS_H
#define FERRY_PASSES_SUPPORT_IRUTILS_H

#include "llvm-passes/Metadata.h"
#include "runtime/format/Fatbin.h"
#include "llvm/IR/IRBuilder.h"

namespace ferry {

/// Whether \p F is used, but neither defined nor supplied by the driver, whose
/// functions have names that start with `cuda` or with two underscores.
bool isMissingOnDevice(const llvm::Function &F);

bool isLibdevice(const llvm::Function &F);
/// Whether \p M declares a function of libdevice, and lacks its body.
bool needsLibdevice(const llvm::Module &M);

/// Whether \p M is nothing but code that stock Clang compiles too. What such
/// code lacks may be folded away, or linked in later.
bool isStockCode(const llvm::Module &M, const Annotations &Notes);

/// Whether code can get the address of \p F. Being in llvm.used does not count.
bool isCalledThroughPointer(const llvm::Function &F);

/// Calls \p Visit with each instruction and global that uses \p Global,
/// directly or through constant expressions and aggregates.
void forEachMention(llvm::Value &Global,
                    llvm::function_ref<void(llvm::Value &)> Visit);

/// Stores \p Contents in \p M where format::findBlobs() will find them.
void addBlob(llvm::Module &M, format::BlobKind Kind, llvm::StringRef Contents);

/// The manifests that addBlob() has stored in \p M, each with its variable.
llvm::SmallVector<std::pair<llvm::GlobalVariable *, std::string>, 1>
findManifests(const llvm::Module &M);
/// Removes the manifest from \p M. It is empty if there was none.
format::Manifest takeManifest(llvm::Module &M);

/// Finds or defines format::StackFloorVariable or format::ErrorLogVariable.
llvm::GlobalVariable *setUpVariable(llvm::Module &M, llvm::StringRef Name);

/// Adds a kernel that stores \p Addresses in the array that it is given.
void addAddressKernel(llvm::Module &M, llvm::StringRef Symbol,
                      llvm::ArrayRef<llvm::Constant *> Addresses);

/// Defines an internal `void()` function that only returns.
llvm::Function *defineEmptyFunction(llvm::Module &M, const llvm::Twine &Name);

/// Moves the static allocas of \p F to its start, and returns the place after
/// them. The entry block can be split there without making any of them dynamic.
llvm::BasicBlock::iterator gatherAllocas(llvm::Function &F);

/// Whether \p U does nothing with its pointer but load through it.
bool isOnlyLoadedFrom(const llvm::Use &U);

/// Replaces \p Old by a variable in \p AddressSpace, and returns that.
llvm::GlobalVariable *moveToAddressSpace(llvm::GlobalVariable &Old,
                                         unsigned AddressSpace);

/// Moves the body of \p Old into a new function that takes \p Extra after the
/// same parameters. \p Old is left as a declaration.
llvm::Function *appendParameters(llvm::Function &Old,
                                 llvm::ArrayRef<llvm::Type *> Extra);

/// Empties \p M. Clang goes on to the back end after an error, and the back end
/// may not survive what was refused.
void discardCode(llvm::Module &M);

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_IRUTILS_H
