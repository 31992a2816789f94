//===- LibstdcxxLayouts.h - Fields of standard containers -------*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_LIBSTDCXXLAYOUTS_H
#define FERRY_PLUGIN_ANNOTATE_LIBSTDCXXLAYOUTS_H

#include "clang-plugin/annotate/TypeDescriber.h"

namespace ferry {

/// Whether \p Record has the name of a container that Ferry knows.
bool isStandardContainer(const clang::RecordDecl &Record);

/// Returns the types that an optional or a variant may hold, and none for any
/// other class.
llvm::SmallVector<clang::QualType>
standardAlternatives(const clang::RecordDecl &Record);

/// Fills in \p Result if \p Record is a known container, and returns whether it
/// is.
bool describeStandardType(const clang::RecordDecl &Record,
                          TypeDescriber &Describer, format::Type &Result);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_LIBSTDCXXLAYOUTS_H
