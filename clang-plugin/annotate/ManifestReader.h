//===- ManifestReader.h - Read the device's manifests -----------*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_MANIFESTREADER_H
#define FERRY_PLUGIN_ANNOTATE_MANIFESTREADER_H

#include "llvm-passes/Metadata.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace ferry {

/// On the host side: the manifest of each architecture in the device code that
/// this object will embed.
llvm::Expected<std::vector<ManifestNote>>
readDeviceManifests(clang::CompilerInstance &CI);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_MANIFESTREADER_H
