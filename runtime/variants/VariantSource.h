//===- VariantSource.h - A variant's code, from disk or anew ----*- C++ -*-===//

#ifndef FERRY_RUNTIME_VARIANTS_VARIANTSOURCE_H
#define FERRY_RUNTIME_VARIANTS_VARIANTSOURCE_H

#include "runtime/registry/Plan.h"

namespace ferry::rt {

enum class Obtained : uint8_t {
  FromCache,
  Compiled,
  Failed,
  /// The launch is going to fail anyway, or the program is ending and has
  /// destroyed what the compiler needs.
  NotNow
};

/// Gets the variant of \p P for \p Key. If that has Failed, \p Error says why.
Obtained obtainVariant(const Plan &P, const std::string &Key,
                       format::CompiledVariant &Result, std::string &Error);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_VARIANTS_VARIANTSOURCE_H
