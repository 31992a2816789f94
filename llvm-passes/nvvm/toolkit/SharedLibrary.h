//===- SharedLibrary.h - Call NVIDIA's libraries by name --------*- C++ -*-===//
//
// Neither libNVVM nor nvJitLink is linked, so that Ferry starts without them
// and the user can choose their version. Their interfaces are the same from
// CUDA 12.2 on.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_NVVM_TOOLKIT_SHAREDLIBRARY_H
#define FERRY_PASSES_NVVM_TOOLKIT_SHAREDLIBRARY_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

#include <dlfcn.h>

namespace ferry::nvvm {

/// Calls a function of a library that returns 0 on success, or gives -1.
template <class... Types>
int call(void *Library, const llvm::Twine &Name, Types... Arguments) {
  auto *Function =
      reinterpret_cast<int (*)(Types...)>(dlsym(Library, Name.str().c_str()));
  return Function ? Function(Arguments...) : -1;
}

/// Both libraries give the size of a result, then its bytes.
template <class Caller>
std::string fetch(Caller Call, llvm::StringRef What, void *Handle) {
  size_t Size = 0;
  if (Call(What + "Size", Handle, &Size) || !Size)
    return "";
  std::string Bytes(Size, '\0');
  return Call(What, Handle, Bytes.data()) ? "" : Bytes;
}

inline llvm::SmallVector<const char *>
pointersTo(llvm::ArrayRef<std::string> Words) {
  return llvm::SmallVector<const char *>(llvm::map_range(
      Words, [](const std::string &Word) { return Word.c_str(); }));
}

inline llvm::Expected<void *> open(const std::string &Path) {
  // Without a slash, the loader would search its own folders.
  llvm::SmallString<0> Whole(Path);
  (void)llvm::sys::fs::make_absolute(Whole);
  if (void *Library = dlopen(Whole.c_str(), RTLD_LAZY | RTLD_LOCAL))
    return Library;
  return llvm::createStringError(llvm::Twine("cannot load ") + dlerror());
}

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_TOOLKIT_SHAREDLIBRARY_H
