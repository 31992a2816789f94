//===- ManifestPrinter.h - A manifest as text -------------------*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_MANIFESTPRINTER_H
#define FERRY_PASSES_CAPTURE_MANIFESTPRINTER_H

#include "runtime/format/Manifest.h"
#include "llvm/Support/raw_ostream.h"

namespace ferry {

/// Prints all of \p Manifest, which must be valid, as it is after decode().
void printManifest(llvm::raw_ostream &Out, const format::Manifest &Manifest);

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_MANIFESTPRINTER_H
