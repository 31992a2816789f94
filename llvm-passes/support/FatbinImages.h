//===- FatbinImages.h - Read a fatbin with LLVM's zstd ----------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_FATBINIMAGES_H
#define FERRY_PASSES_SUPPORT_FATBINIMAGES_H

#include "runtime/format/Fatbin.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Error.h"

namespace ferry {

inline llvm::Expected<std::vector<format::Image>>
readFatbinImages(llvm::StringRef Fatbin) {
  auto Expand = [](std::string_view Packed, char *Out, size_t Size) {
    namespace zstd = llvm::compression::zstd;
    size_t Written = Size;
    return zstd::isAvailable() &&
           !errorToBool(zstd::decompress(llvm::arrayRefFromStringRef(Packed),
                                         reinterpret_cast<uint8_t *>(Out),
                                         Written)) &&
           Written == Size;
  };
  std::vector<format::Image> Images;
  if (std::string Reason; !format::readFatbin(Fatbin, Expand, Images, Reason))
    return llvm::createStringError(Reason);
  return Images;
}

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_FATBINIMAGES_H
