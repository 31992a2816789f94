//===- Messages.h - What the library and its worker exchange ----*- C++ -*-===//
//
// Each message is a list of strings, each after its size. A request has the
// number of options, the options, and a name and the bytes for each module. The
// answer has the log, and then the output if there is any.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_TOOLS_LIBNVVM_MESSAGES_H
#define FERRY_TOOLS_LIBNVVM_MESSAGES_H

#include <cstdio>
#include <string>
#include <vector>

namespace ferry::nvvm {

inline bool writeMessage(const std::vector<std::string_view> &Parts, FILE *To) {
  for (std::string_view Part : Parts) {
    const size_t Size = Part.size();
    std::fwrite(&Size, sizeof Size, 1, To);
    std::fwrite(Part.data(), 1, Size, To);
  }
  return !std::fflush(To) && !std::ferror(To);
}

/// It leaves out a part that is cut short.
inline std::vector<std::string> readMessage(FILE *From) {
  std::vector<std::string> Parts;
  if (std::fseek(From, 0, SEEK_SET))
    return Parts;
  for (size_t Size = 0; std::fread(&Size, sizeof Size, 1, From);) {
    std::string Part(Size, '\0');
    if (std::fread(Part.data(), 1, Size, From) != Size)
      break;
    Parts.push_back(std::move(Part));
  }
  return Parts;
}

} // namespace ferry::nvvm

#endif // FERRY_TOOLS_LIBNVVM_MESSAGES_H
