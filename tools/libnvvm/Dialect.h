//===- Dialect.h - Whether libNVVM may read a module itself -----*- C++ -*-===//
//
// libNVVM can crash on newer IR, or drop what it does not know. So it is given
// a module directly only if that looks like the IR of LLVM 7.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_TOOLS_LIBNVVM_DIALECT_H
#define FERRY_TOOLS_LIBNVVM_DIALECT_H

#include <string_view>

namespace ferry::nvvm {

/// Whether \p Module is bitcode that no LLVM after 7 has written.
bool isOldBitcode(std::string_view Module);
/// Whether it is that, or text with typed pointers and only usual types.
bool looksOld(std::string_view Module);

} // namespace ferry::nvvm

#endif // FERRY_TOOLS_LIBNVVM_DIALECT_H
