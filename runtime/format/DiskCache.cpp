//===- DiskCache.cpp - A private cache with atomic writes -----------------===//
//
// An entry is one file: the data, the notes, the key, and a trailer with their
// sizes and checksums. It is written under another name and renamed, so a
// reader sees the old one or the new one, and nobody holds a lock. What a
// killed writer leaves is pruned with the rest.
//
//===----------------------------------------------------------------------===//

#include "runtime/format/DiskCache.h"

#include "runtime/format/OwnedFile.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

using namespace ferry::format;
namespace fs = std::filesystem;

namespace {

struct Trailer {
  uint64_t Version, DataSize, DataHash, NotesHash;
};
constexpr uint64_t EntryVersion = 2;
/// No other file is ever deleted. LLVM's tools prune files of this name too.
constexpr const char *Prefix = "llvmcache-";

/// A mapped file faults if a process on another machine replaces it. So only
/// one that would take long to copy is mapped.
std::shared_ptr<const void> load(FILE &From, size_t Size) {
  constexpr size_t LargestCopied = 8 << 20;
  if (Size <= LargestCopied) {
    auto Copy = std::make_shared<std::vector<char>>(Size);
    if (std::fread(Copy->data(), 1, Size, &From) != Size)
      return nullptr;
    return {Copy, Copy->data()};
  }
  void *Start = mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, fileno(&From), 0);
  if (Start == MAP_FAILED)
    return nullptr;
  return {Start, [Size](void *Mapped) { munmap(Mapped, Size); }};
}

} // namespace

std::optional<DiskCache> DiskCache::open(const std::string &Root,
                                         uint64_t MostBytes, Hash HashOf,
                                         std::string &Error) {
  std::string Own = Root + "/user-" + std::to_string(geteuid());
  struct stat Status;
  if (lstat(Own.c_str(), &Status)) {
    std::error_code Ignored;
    fs::create_directories(Root, Ignored);
    mkdir(Own.c_str(), S_IRWXU);
    if (lstat(Own.c_str(), &Status)) {
      Error = "the folder '" + Own + "' cannot be made";
      return std::nullopt;
    }
  }
  if (!S_ISDIR(Status.st_mode) || Status.st_uid != geteuid() ||
      Status.st_mode & (S_IRWXG | S_IRWXO)) {
    Error = "the folder '" + Own + "' is not this user's alone";
    return std::nullopt;
  }
  return DiskCache(Own, MostBytes, HashOf);
}

std::string DiskCache::pathOf(std::string_view Key) const {
  return Path + "/" + Prefix + std::to_string(HashOf(Key));
}

std::optional<DiskCache::Entry> DiskCache::read(std::string_view Key) const {
  const OwnedFile In(std::fopen(pathOf(Key).c_str(), "rbe"));
  struct stat Status;
  if (!In || fstat(fileno(In.get()), &Status) ||
      size_t(Status.st_size) < Key.size() + sizeof(Trailer))
    return std::nullopt;
  Entry Found = {load(*In, Status.st_size), {}, {}};
  if (!Found.Storage)
    return std::nullopt;
  const std::string_view Bytes(static_cast<const char *>(Found.Storage.get()),
                               Status.st_size - sizeof(Trailer));
  Trailer End;
  std::memcpy(&End, Bytes.end(), sizeof End);
  const size_t KeyOffset = Bytes.size() - Key.size();
  if (End.Version != EntryVersion || End.DataSize > KeyOffset ||
      Bytes.substr(KeyOffset) != Key)
    return std::nullopt;
  Found.Data = Bytes.substr(0, End.DataSize);
  Found.Notes = Bytes.substr(End.DataSize, KeyOffset - End.DataSize);
  if (HashOf(Found.Data) != End.DataHash ||
      HashOf(Found.Notes) != End.NotesHash)
    return std::nullopt;
  // Pruning goes by access time, which some file systems do not update on a
  // read.
  const timespec Used[] = {{0, UTIME_NOW}, {0, UTIME_OMIT}};
  futimens(fileno(In.get()), Used);
  return Found;
}

bool DiskCache::hasRoom() const {
  constexpr uint64_t LargeEntry = uint64_t(64) << 20;
  std::error_code Failed;
  const fs::space_info Space = fs::space(Path, Failed);
  return !access(Path.c_str(), W_OK) && !Failed && Space.available > LargeEntry;
}

/// Deletes what has not been used for a month, and then the least recently used
/// entries until the rest fit.
void DiskCache::prune() const {
  constexpr time_t Month = time_t(30) * 24 * 60 * 60;
  std::vector<std::tuple<time_t, long, uint64_t, std::string>> Entries;
  uint64_t Total = 0;
  std::error_code Failed;
  for (fs::directory_iterator Each(Path, Failed), End; !Failed && Each != End;
       Each.increment(Failed)) {
    struct stat Status;
    if (Each->path().filename().native().rfind(Prefix, 0) ||
        lstat(Each->path().c_str(), &Status))
      continue;
    Entries.emplace_back(Status.st_atim.tv_sec, Status.st_atim.tv_nsec,
                         Status.st_size, Each->path());
    Total += Status.st_size;
  }
  std::sort(Entries.begin(), Entries.end());
  for (const auto &[Seconds, Nanoseconds, Size, Name] : Entries) {
    if (Total <= MostBytes && Seconds > time(nullptr) - Month)
      break;
    unlink(Name.c_str());
    Total -= Size;
  }
}

bool DiskCache::write(std::string_view Key, std::string_view Data,
                      std::string_view Notes) const {
  const std::string Name = pathOf(Key);
  std::string Draft = Name + ".XXXXXX";
  const int Descriptor = mkostemp(Draft.data(), O_CLOEXEC);
  if (Descriptor < 0)
    return false;
  const Trailer End = {EntryVersion, Data.size(), HashOf(Data), HashOf(Notes)};
  bool Stored = true;
  for (std::string_view Part :
       {Data, Notes, Key, {reinterpret_cast<const char *>(&End), sizeof End}})
    while (Stored && !Part.empty()) {
      const ssize_t Written = ::write(Descriptor, Part.data(), Part.size());
      Stored = Written > 0 || errno == EINTR;
      Part.remove_prefix(std::max<ssize_t>(Written, 0));
    }
  Stored = !close(Descriptor) && Stored && !rename(Draft.c_str(), Name.c_str());
  if (!Stored)
    unlink(Draft.c_str());
  prune();
  return Stored && !access(Name.c_str(), F_OK);
}
