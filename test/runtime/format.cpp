// A manifest survives its encoding, and damaged input is refused.
// RUN: clang++ -std=c++17 -I%{source} %s %{source}/runtime/format/Manifest.cpp %{source}/runtime/format/Fatbin*.cpp -o %t
// RUN: %t
#include "runtime/format/Fatbin.h"
#include "runtime/format/Manifest.h"
#include <cassert>

using namespace ferry::format;

int main() {
  Manifest Made, Read;
  Made.Types.emplace_back().Size = 1ULL << 40;
  Made.Variables.emplace_back().Type = 0;
  std::string Bytes = encode(Made), Error;
  assert(decode(Bytes, Read, Error) && Read.Types[0].Size == 1ULL << 40);
  for (size_t Size = 0; Size < Bytes.size(); ++Size)
    assert(!decode(Bytes.substr(0, Size), Read, Error));
  Made.Variables[0].Type = 1;
  assert(!decode(encode(Made), Read, Error));
  assert(!decode("\x06", Read, Error) &&
         Error.find("version 6") != std::string::npos);

  // Version 3 is version 4 without a kernel's last three members.
  Manifest Older;
  Kernel &Only = Older.Kernels.emplace_back();
  Only.Nodes.emplace_back().Called = false;
  Only.OnHost = "mark";
  std::string Third = encode(Older);
  Third.erase(Third.find("mark") - 2, 7)[0] = 3;
  assert(decode(Third, Read, Error) && !Read.Kernels[0].Nodes[0].Called);

  Image Cubin = {90, false, "before" + wrapBlob(BlobKind::Manifest, Bytes)};
  assert(findBlobs(BlobKind::Manifest, Cubin).at(0) == Bytes);
  Cubin.Bytes[45] ^= 1;
  assert(findBlobs(BlobKind::Manifest, Cubin).empty());
  std::vector<Image> Images;
  assert(!readFatbin(Cubin.Bytes, nullptr, Images, Error));
}
