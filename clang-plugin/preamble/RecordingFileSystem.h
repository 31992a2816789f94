//===- RecordingFileSystem.h - Record the files that are read ---*- C++ -*-===//

#ifndef FERRY_PLUGIN_PREAMBLE_RECORDINGFILESYSTEM_H
#define FERRY_PLUGIN_PREAMBLE_RECORDINGFILESYSTEM_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace ferry {

/// Notes each file that is read, and each path that is only asked about. A
/// header that was looked for in vain matters too: one that appears there later
/// would hide the one that was found.
class RecordingFileSystem : public llvm::vfs::ProxyFileSystem {
public:
  using ProxyFileSystem::ProxyFileSystem;

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  bool exists(const llvm::Twine &Path) override { return bool(status(Path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &Path) override;

  /// This makes a precompiled header keep each path as it was given, for
  /// __FILE__.
  std::error_code makeAbsolute(llvm::SmallVectorImpl<char> &) const override {
    return {};
  }
  /// Clang still drops a leading `./`.
  bool hasReadThroughDot() const;

  std::string serialize() const;
  /// Returns whether a compilation would see the same files now.
  static bool isUpToDate(llvm::StringRef Serialized);

private:
  struct Record {
    uint64_t Kind;
    /// A hash of the file's size, inode and times. It is 0 if the file is so
    /// new that it could change and keep them.
    uint64_t Stamp;
    uint64_t Contents;
  };

  llvm::StringMap<Record> Records;
};

} // namespace ferry

#endif // FERRY_PLUGIN_PREAMBLE_RECORDINGFILESYSTEM_H
