//===- PTXNames.h - Symbols that PTX can spell ------------------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_PTXNAMES_H
#define FERRY_PASSES_SUPPORT_PTXNAMES_H

#include "llvm/ADT/StringExtras.h"

namespace ferry {

/// \p Symbol with `$` and two hexadecimal digits for each byte that a PTX
/// identifier cannot have. All files, and the host code, must agree on this.
inline std::string ptxName(llvm::StringRef Symbol) {
  std::string Name;
  for (char C : Symbol)
    Name += llvm::isAlnum(C) || C == '_' || C == '$'
                ? std::string(1, C)
                : "$" + llvm::toHex(llvm::StringRef(&C, 1));
  return Name;
}

/// The symbol that ptxName() has made \p Name of, if it was not ASCII.
inline std::string fromPTXName(llvm::StringRef Name) {
  std::string Symbol, Byte;
  while (!Name.empty()) {
    bool Escaped = Name.size() >= 3 && Name.front() == '$' &&
                   llvm::tryGetFromHex(Name.substr(1, 2), Byte) &&
                   !llvm::isASCII(Byte) &&
                   Name.substr(1, 2) == llvm::toHex(Byte);
    Symbol += Escaped ? Byte.front() : Name.front();
    Name = Name.drop_front(Escaped ? 3 : 1);
  }
  return Symbol;
}

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_PTXNAMES_H
