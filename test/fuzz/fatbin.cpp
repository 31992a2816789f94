// A libFuzzer target for all that reads a fatbin, a blob or a device image.
// RUN: %{fuzzer} %s %{source}/runtime/format/Fatbin*.cpp -o %t
// RUN: rm -rf %t.corpus && mkdir %t.corpus
// RUN: echo 'int G; __global__ void k(int *P) { *P = G; }' > %t.cu
// RUN: %{ferry} --cuda-device-only -S %t.cu -o %t.corpus/ptx
// RUN: ptxas -arch=sm_100 %t.corpus/ptx -o %t.corpus/cubin
// RUN: fatbinary --compress-mode=speed --create %t.corpus/fatbin \
// RUN:   --image3=kind=ptx,sm=90,file=%t.corpus/ptx --image3=kind=elf,sm=100,file=%t.corpus/cubin
// RUN: %t %{fuzz-for} %t.corpus
#include "runtime/format/Fatbin.h"

#include <cstdlib>

using namespace ferry::format;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  std::string_view Bytes(reinterpret_cast<const char *>(Data), Size);
  std::string Error, Written;
  std::vector<Image> Images;
  checkFatbin(Bytes, Error);
  readFatbin(Bytes, nullptr, Images, Error);
  Images.push_back({90, true, std::string(Bytes)});
  for (const Image &Each : Images)
    findBlobs(BlobKind::Manifest, Each);

  // What the writer accepts comes back.
  for (const char *Architecture : {"sm_90", "sm_100f"}) {
    Images.clear();
    if (writeFatbin({{Architecture, Bytes}}, Written, Error) &&
        !(checkFatbin(Written, Error) &&
          readFatbin(Written, nullptr, Images, Error) &&
          Images.at(0).Bytes.compare(0, Size, Bytes) == 0))
      std::abort();
  }
  return 0;
}
