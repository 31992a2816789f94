//===- DiskCache.cpp - A private cache with atomic writes -----------------===//
//
// An entry is one file: the data, the notes, and a trailer with their sizes and
// a checksum. It is written under another name and renamed, so a reader sees
// the old one or the new one. What a killed writer leaves is pruned with the
// rest.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/preamble/DiskCache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace ferry;
using namespace llvm;

namespace {
struct Trailer {
  uint64_t Version, DataSize, DataHash, NotesHash;
};
constexpr uint64_t EntryVersion = 1;
} // namespace

Expected<DiskCache> DiskCache::open(StringRef Root, uint64_t MostBytes) {
  std::string Own = (Root + "/user-" + Twine(geteuid())).str();
  struct stat Status;
  if (lstat(Own.c_str(), &Status)) {
    (void)sys::fs::create_directories(Root, true, sys::fs::all_all);
    mkdir(Own.c_str(), S_IRWXU);
    if (lstat(Own.c_str(), &Status))
      return createStringError("the folder '" + Own + "' cannot be made");
  }
  if (!S_ISDIR(Status.st_mode) || Status.st_uid != geteuid() ||
      Status.st_mode & (S_IRWXG | S_IRWXO))
    return createStringError("the folder '" + Own +
                             "' is not this user's alone");
  return DiskCache(Own, MostBytes);
}

/// pruneCache() touches only files that are named so.
std::string DiskCache::pathOf(StringRef Key) const {
  return Path + "/llvmcache-" +
         toHex(BLAKE3::hash<20>(arrayRefFromStringRef(Key)),
               /*LowerCase=*/true);
}

std::optional<DiskCache::Entry> DiskCache::read(StringRef Key) const {
  std::string Name = pathOf(Key);
  auto File = MemoryBuffer::getFile(Name, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!File || (*File)->getBufferSize() < sizeof(Trailer))
    return std::nullopt;
  StringRef Bytes = (*File)->getBuffer().drop_back(sizeof(Trailer));
  Trailer End;
  std::memcpy(&End, Bytes.end(), sizeof End);
  Entry Found = {std::move(*File), Bytes.take_front(End.DataSize),
                 Bytes.substr(End.DataSize)};
  if (End.Version != EntryVersion || xxh3_64bits(Found.Data) != End.DataHash ||
      xxh3_64bits(Found.Notes) != End.NotesHash)
    return std::nullopt;
  // Pruning goes by access time, which some file systems do not update on a
  // read.
  const timespec Used[] = {{0, UTIME_NOW}, {0, UTIME_OMIT}};
  utimensat(AT_FDCWD, Name.c_str(), Used, 0);
  return Found;
}

bool DiskCache::hasRoom() const {
  constexpr uint64_t LargeEntry = uint64_t(64) << 20;
  ErrorOr<sys::fs::space_info> Space = sys::fs::disk_space(Path);
  return sys::fs::can_write(Path) && Space && Space->available > LargeEntry;
}

bool DiskCache::write(StringRef Key, StringRef Data, StringRef Notes) const {
  std::string Name = pathOf(Key);
  int File = -1;
  SmallString<0> Draft;
  // createUniqueFile() would also replace a % in the folder's name.
  for (unsigned Try = 0; File < 0 && Try < 8; ++Try) {
    Draft = Name + "." + std::to_string(sys::Process::GetRandomNumber());
    File = ::open(Draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  S_IRUSR | S_IWUSR);
  }
  if (File < 0)
    return false;
  Trailer End = {EntryVersion, Data.size(), xxh3_64bits(Data),
                 xxh3_64bits(Notes)};
  raw_fd_ostream Out(File, /*shouldClose=*/true);
  Out << Data << Notes
      << StringRef(reinterpret_cast<const char *>(&End), sizeof End);
  Out.close();
  bool Stored = !Out.has_error() && !sys::fs::rename(Draft, Name);
  if (!Stored)
    (void)sys::fs::remove(Draft);
  Out.clear_error();

  CachePruningPolicy Policy;
  Policy.Interval = std::chrono::seconds(0);
  Policy.Expiration = std::chrono::hours(30 * 24);
  Policy.MaxSizePercentageOfAvailableSpace = 0;
  Policy.MaxSizeBytes = MostBytes;
  pruneCache(Path, Policy);
  return Stored && sys::fs::exists(Name);
}
