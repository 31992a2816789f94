//===- DiskCache.h - A private cache with atomic writes ---------*- C++ -*-===//

#ifndef FERRY_PLUGIN_PREAMBLE_DISKCACHE_H
#define FERRY_PLUGIN_PREAMBLE_DISKCACHE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <optional>

namespace ferry {

/// A failure to read or write is no error: the entry is just not there.
class DiskCache {
public:
  /// Opens this user's folder in \p Root, unless somebody else can write to it.
  static llvm::Expected<DiskCache> open(llvm::StringRef Root,
                                        uint64_t MostBytes);

  struct Entry {
    std::unique_ptr<llvm::MemoryBuffer> File;
    llvm::StringRef Data, Notes;
  };
  std::optional<Entry> read(llvm::StringRef Key) const;
  /// \returns whether the entry is there afterwards.
  bool write(llvm::StringRef Key, llvm::StringRef Data,
             llvm::StringRef Notes) const;
  /// Whether an entry is worth making.
  bool hasRoom() const;

private:
  DiskCache(std::string Path, uint64_t MostBytes)
      : Path(std::move(Path)), MostBytes(MostBytes) {}
  std::string pathOf(llvm::StringRef Key) const;

  std::string Path;
  uint64_t MostBytes;
};

} // namespace ferry

#endif // FERRY_PLUGIN_PREAMBLE_DISKCACHE_H
