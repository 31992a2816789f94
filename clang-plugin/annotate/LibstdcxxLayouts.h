//===- LibstdcxxLayouts.h - Fields of standard containers -------*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_LIBSTDCXXLAYOUTS_H
#define FERRY_PLUGIN_ANNOTATE_LIBSTDCXXLAYOUTS_H

#include "clang-plugin/annotate/TypeDescriber.h"

namespace ferry {

/// Whether \p Record has the name of a container that Ferry knows.
bool isStandardContainer(const clang::RecordDecl &Record);

/// What an optional or a variant may hold. Empty for any other class.
llvm::SmallVector<clang::QualType>
standardAlternatives(const clang::RecordDecl &Record);

/// Fills in \p Result if \p Record is one of those, and says whether it did.
bool describeStandardType(const clang::RecordDecl &Record,
                          TypeDescriber &Describer, format::Type &Result);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_LIBSTDCXXLAYOUTS_H
