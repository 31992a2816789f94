//===- LibstdcxxLayouts.h - Fields of standard containers -------*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_LIBSTDCXXLAYOUTS_H
#define FERRY_PLUGIN_ANNOTATE_LIBSTDCXXLAYOUTS_H

#include "clang-plugin/annotate/TypeDescriber.h"

namespace clang {
class Preprocessor;
} // namespace clang

namespace ferry {

/// Whether \p Record has the name of a container that Ferry knows.
bool isStandardContainer(const clang::RecordDecl &Record);

/// The element type of a std::span or a std::string_view, or else null.
clang::QualType standardViewElement(clang::QualType T);

/// Returns the types that an optional, a variant or an expected may hold, and
/// none for any other class.
llvm::SmallVector<clang::QualType>
standardAlternatives(const clang::RecordDecl &Record);

/// Fills in \p Result if \p Record is a known container, and returns whether it
/// is.
bool describeStandardType(const clang::RecordDecl &Record,
                          TypeDescriber &Describer, format::Type &Result);

/// For a standard container that describeStandardType() has not recognized,
/// and whose elements are in host memory for certain: sets the Type::Mismatch
/// of \p Result to the cause, and returns the element type. Otherwise returns
/// null.
clang::QualType describeUnknownContainer(const clang::RecordDecl &Record,
                                         const clang::Preprocessor &PP,
                                         format::Type &Result);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_LIBSTDCXXLAYOUTS_H
