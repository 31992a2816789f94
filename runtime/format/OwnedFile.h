//===- OwnedFile.h - A FILE that closes itself ------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_FORMAT_OWNEDFILE_H
#define FERRY_RUNTIME_FORMAT_OWNEDFILE_H

#include <cstdio>
#include <memory>

namespace ferry::format {

struct CloseFile {
  void operator()(FILE *File) const { std::fclose(File); }
};
using OwnedFile = std::unique_ptr<FILE, CloseFile>;

} // namespace ferry::format

#endif // FERRY_RUNTIME_FORMAT_OWNEDFILE_H
