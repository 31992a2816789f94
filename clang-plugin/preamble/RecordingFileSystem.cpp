//===- RecordingFileSystem.cpp - What a compilation saw of the files ------===//

#include "clang-plugin/preamble/RecordingFileSystem.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <sys/stat.h>

using namespace ferry;
using namespace llvm;

namespace {
enum : uint64_t { Missing, Folder, Present, Read };

/// Some file systems keep times to two seconds.
constexpr time_t Granularity = 2;

uint64_t stampOf(const struct stat &File) {
  if (std::max(File.st_ctime, File.st_mtime) + Granularity >= time(nullptr))
    return 0;
  const int64_t Parts[] = {File.st_size,  int64_t(File.st_ino),
                           File.st_mtime, File.st_mtim.tv_nsec,
                           File.st_ctime, File.st_ctim.tv_nsec};
  return xxh3_64bits(
      ArrayRef(reinterpret_cast<const uint8_t *>(Parts), sizeof Parts));
}

/// Hands Clang the very bytes that were hashed.
class ReadFile : public vfs::File {
public:
  ReadFile(vfs::Status About, std::unique_ptr<MemoryBuffer> Bytes)
      : About(std::move(About)), Bytes(std::move(Bytes)) {}
  ErrorOr<vfs::Status> status() override { return About; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &Name, int64_t,
                                                   bool, bool) override {
    return MemoryBuffer::getMemBufferCopy(Bytes->getBuffer(), Name);
  }
  std::error_code close() override { return {}; }

private:
  vfs::Status About;
  std::unique_ptr<MemoryBuffer> Bytes;
};
} // namespace

ErrorOr<vfs::Status> RecordingFileSystem::status(const Twine &Path) {
  ErrorOr<vfs::Status> Found = ProxyFileSystem::status(Path);
  Records.try_emplace(Path.str(), Record{!Found                 ? Missing
                                         : Found->isDirectory() ? Folder
                                                                : Present,
                                         0, 0});
  return Found;
}

ErrorOr<std::unique_ptr<vfs::File>>
RecordingFileSystem::openFileForRead(const Twine &Path) {
  std::string Name = Path.str();
  struct stat Before;
  ErrorOr<vfs::Status> About = status(Name);
  if (!About || About->isDirectory() || stat(Name.c_str(), &Before))
    return ProxyFileSystem::openFileForRead(Path);
  auto Bytes =
      getUnderlyingFS().getBufferForFile(Name, -1, true, /*IsVolatile=*/true);
  if (!Bytes)
    return Bytes.getError();
  // If two readings differ, the first will not match later.
  if (Record &Known = Records[Name]; Known.Kind != Read)
    Known = {Read, stampOf(Before), xxh3_64bits((*Bytes)->getBuffer())};
  uint64_t Size = (*Bytes)->getBufferSize();
  return std::make_unique<ReadFile>(vfs::Status::copyWithNewSize(*About, Size),
                                    std::move(*Bytes));
}

bool RecordingFileSystem::hasReadThroughDot() const {
  return any_of(Records, [](const auto &Each) {
    return Each.second.Kind == Read && Each.first().starts_with("./");
  });
}

std::string RecordingFileSystem::serialize() const {
  std::string Bytes;
  for (const auto &[Path, Known] : Records) {
    Bytes.append(reinterpret_cast<const char *>(&Known), sizeof Known);
    (Bytes += Path) += '\0';
  }
  return Bytes;
}

bool RecordingFileSystem::isUpToDate(StringRef Serialized) {
  while (Serialized.size() > sizeof(Record) && Serialized.back() == '\0') {
    Record Known;
    std::memcpy(&Known, Serialized.data(), sizeof Known);
    StringRef Path;
    std::tie(Path, Serialized) =
        Serialized.drop_front(sizeof Known).split('\0');
    struct stat Now;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
    uint64_t Kind = stat(Path.data(), &Now) ? Missing
                    : S_ISDIR(Now.st_mode)  ? Folder
                                            : Present;
    if (Kind != std::min<uint64_t>(Known.Kind, Present))
      return false;
    if (Known.Kind != Read || (Known.Stamp && Known.Stamp == stampOf(Now)))
      continue;
    auto Bytes = MemoryBuffer::getFile(Path);
    if (!Bytes || xxh3_64bits((*Bytes)->getBuffer()) != Known.Contents)
      return false;
  }
  return Serialized.empty();
}
