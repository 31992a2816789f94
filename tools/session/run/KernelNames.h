//===- KernelNames.h - The kernel of a carrier ------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_KERNELNAMES_H
#define FERRY_TOOLS_SESSION_RUN_KERNELNAMES_H

#include "llvm/ADT/Twine.h"

namespace ferry::repl {

/// The kernel that \p Symbol is the carrier of, or else \p Symbol.
inline std::string withoutCarrier(llvm::StringRef Symbol) {
  if (Symbol.starts_with("_ZZ") && Symbol.consume_back("E5ferry"))
    return ("_Z" + Symbol.drop_front(3)).str();
  Symbol.consume_back("$ferry");
  return Symbol.str();
}

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_KERNELNAMES_H
