//===- Fatbin.h - Device images, and what Ferry stores in them --*- C++ -*-===//
//
// A fatbin holds one image for each architecture. Ferry stores its own data in
// an image as a blob: a byte array in device code, which survives ptxas and
// is found again by its header.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_FORMAT_FATBIN_H
#define FERRY_FORMAT_FATBIN_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::format {

struct Image {
  uint32_t Architecture = 0; ///< 90 for sm_90.
  bool IsPTX = false;
  std::string Bytes; ///< Not compressed.
};

/// Expands zstd data into exactly \p Size bytes, and says whether it could.
using ZstdExpander = bool (*)(std::string_view Packed, char *Out, size_t Size);

/// The size of the fatbin that starts at \p Start, or 0 if none does.
size_t fatbinSize(const void *Start);

/// \returns false, with the reason in \p Error, if \p Bytes are not a fatbin.
bool readFatbin(std::string_view Bytes, ZstdExpander ExpandZstd,
                std::vector<Image> &Images, std::string &Error);

/// The same without decompressing, and with a look into each plain image.
bool checkFatbin(std::string_view Bytes, std::string &Error);

struct NewImage {
  std::string_view Architecture; ///< As "sm_90a".
  std::string_view Bytes;        ///< PTX or a cubin.
};

/// \returns false, with the reason in \p Error, if an image is not what it
/// says.
bool writeFatbin(const std::vector<NewImage> &Images, std::string &Fatbin,
                 std::string &Error);

enum class BlobKind : char { Manifest = 'M', Bitcode = 'B' };

std::string wrapBlob(BlobKind Kind, std::string_view Contents);

/// The contents of each intact blob of this kind in \p In. An image that was
/// linked from several files has one from each.
std::vector<std::string> findBlobs(BlobKind Kind, const Image &In);

} // namespace ferry::format

#endif // FERRY_FORMAT_FATBIN_H
