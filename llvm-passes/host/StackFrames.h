//===- StackFrames.h - The real frames in a cubin ---------------*- C++ -*-===//

#ifndef FERRY_PASSES_HOST_STACKFRAMES_H
#define FERRY_PASSES_HOST_STACKFRAMES_H

#include "llvm/ADT/StringRef.h"

namespace ferry {

/// Gives the stack frames in the encoded \p Manifest the sizes that they have
/// in \p Cubin. The estimates stay if that has no call frame information.
void measureStackFrames(std::string &Manifest, llvm::StringRef Cubin);

} // namespace ferry

#endif // FERRY_PASSES_HOST_STACKFRAMES_H
