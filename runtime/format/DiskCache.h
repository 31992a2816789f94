//===- DiskCache.h - A private cache with atomic writes ---------*- C++ -*-===//
//
// It holds precompiled headers for the plugin, and variants for the runtime.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_FORMAT_DISKCACHE_H
#define FERRY_FORMAT_DISKCACHE_H

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace ferry::format {

/// A failure to read or write is no error: the entry is just not there.
class DiskCache {
public:
  /// It names the files, and finds damage.
  using Hash = uint64_t (*)(std::string_view);

  /// Opens this user's folder in \p Root, unless somebody else can write to it.
  static std::optional<DiskCache> open(const std::string &Root,
                                       uint64_t MostBytes, Hash HashOf,
                                       std::string &Error);

  struct Entry {
    std::shared_ptr<const void> Storage;
    std::string_view Data, Notes;
  };
  std::optional<Entry> read(std::string_view Key) const;
  /// \returns whether the entry is there afterwards.
  bool write(std::string_view Key, std::string_view Data,
             std::string_view Notes) const;
  /// Whether an entry of many megabytes is worth making.
  bool hasRoom() const;

private:
  DiskCache(std::string Path, uint64_t MostBytes, Hash HashOf)
      : Path(std::move(Path)), MostBytes(MostBytes), HashOf(HashOf) {}
  std::string pathOf(std::string_view Key) const;
  void prune() const;

  std::string Path;
  uint64_t MostBytes;
  Hash HashOf;
};

} // namespace ferry::format

#endif // FERRY_FORMAT_DISKCACHE_H
