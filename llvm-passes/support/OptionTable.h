//===- OptionTable.h - Read NAME=VALUE words by a table ---------*- C++ -*-===//
//
// cl::opt is global, but each compilation in a process, and each caller of a
// library, has options of its own.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_SUPPORT_OPTIONTABLE_H
#define FERRY_PASSES_SUPPORT_OPTIONTABLE_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

namespace ferry {

template <class Settings> struct TableOption {
  /// Values is empty for an option that takes none.
  llvm::StringLiteral Name, Values, Help;
  /// \returns whether the value is one of Values.
  bool (*Set)(Settings &, llvm::StringRef Value);

  std::string usage() const {
    return (Name + (Values.empty() ? "" : "=") + Values).str();
  }
};

template <class Settings, size_t N>
llvm::Error applyOption(const TableOption<Settings> (&Table)[N],
                        llvm::StringRef Word, Settings &To) {
  llvm::StringRef Name = Word.split('=').first, Value = Word.split('=').second;
  const auto *Known =
      llvm::find_if(Table, [&](auto &Each) { return Each.Name == Name; });
  if (Known == std::end(Table)) {
    auto NameOf = [](auto &Each) -> llvm::StringRef { return Each.Name; };
    return llvm::createStringError(
        "unknown option '" + Word + "'; the options are: " +
        llvm::join(llvm::map_range(Table, NameOf), ", "));
  }
  if ((Name != Word && (Known->Values.empty() || Value.empty())) ||
      !Known->Set(To, Value))
    return llvm::createStringError("the option '" + Word + "' should be " +
                                   Known->usage() + ": " + Known->Help);
  return llvm::Error::success();
}

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_OPTIONTABLE_H
