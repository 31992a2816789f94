//===- Directory.h - How an exported function finds its data ----*- C++ -*-===//
//
// With -fgpu-rdc a function cannot know which kernel calls it. The kernel puts
// the address of a directory in shared memory, and the function looks its own
// key up there. A directory is a hash table of 64-bit words:
//
//   mask, then (key, offset) for each of mask + 1 buckets
//
// The search starts at bucket `key & mask` and probes linearly, wrapping
// around, until it meets the key or a 0. The offset leads from the directory to
// the function's frame. This layout is part of the manifest's version.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_FORMAT_DIRECTORY_H
#define FERRY_FORMAT_DIRECTORY_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ferry::format {

/// A directory with room for \p Keys, with few collisions.
inline std::vector<uint64_t> emptyDirectory(size_t Keys) {
  size_t Buckets = 2;
  while (Buckets < 4 * Keys)
    Buckets *= 2;
  std::vector<uint64_t> Words(1 + 2 * Buckets);
  Words[0] = Buckets - 1;
  return Words;
}

/// Adds \p Key, which must not be 0, to a directory that has room for it.
inline void enter(std::vector<uint64_t> &Words, uint64_t Key, uint64_t Offset) {
  for (uint64_t Bucket = Key;; ++Bucket) {
    uint64_t *Entry = &Words[1 + 2 * (Bucket & Words[0])];
    if (!Entry[0]) {
      Entry[0] = Key;
      Entry[1] = Offset;
      return;
    }
  }
}

} // namespace ferry::format

#endif // FERRY_FORMAT_DIRECTORY_H
