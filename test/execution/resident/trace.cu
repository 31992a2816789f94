// FERRY_TRACE says what moves and why, and data that bounces gets one note.
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} FERRY_TRACE=1 %t 2>&1 | %{check} %s
// RUN: %{run} %t bounce 2>&1 | %{check} %s --check-prefix=NOTE --implicit-check-not=ferry
#include "Inputs/resident.h"
#include <sys/mman.h>

constexpr size_t Count = 64 * KiB;
__global__ void bump(int *Cells) { ++Cells[threadIdx.x]; }
__global__ void drift(int *Quiet) { ++Quiet[threadIdx.x]; }

int main(int Words, char **) {
  std::vector<int> Data(Count, 1), Other(Count, 1);
  if (Words > 1) {
    // NOTE: ferry: 'Cells' moves between the host and the device at every step
    for (int Step = 0; Step < 400; ++Step) {
      bump<<<1, 1>>>(Data.data());
      drift<<<1, 1>>>(Other.data());
      EXPECT(holds(&Data[Stride], Count - Stride, 1));
      EXPECT(Step % 20 || holds(&Other[Stride], Count - Stride, 1));
    }
    return 0;
  }
  // CHECK: kernel 'bump' gets 'Cells': 262144 bytes that stay on the device, of which 262144 are sent
  // CHECK-NEXT: of which 0 are sent
  for (int I = 0; I < 2; ++I)
    bump<<<1, 1>>>(Data.data());
  // CHECK-NEXT: the host, at {{.*}}+0x{{.*}}, reads 'Cells' at byte 131072: 65536 bytes are fetched
  EXPECT(*static_cast<volatile int *>(&Data[Count / 2]) == 1);
  // CHECK-NEXT: fwrite reads 'Cells' at byte 0: 196608 bytes are fetched
  std::fwrite(Data.data(), sizeof(int), Count, std::tmpfile());
  // CHECK-NEXT: writes 'Cells' at byte 131072: 0 bytes are fetched, and 65536 will be sent again
  *static_cast<volatile int *>(&Data[Count / 2]) = 2;
  // CHECK-NEXT: cannot keep 'Cells' on the device, because it is neither in a heap block nor in a global
  bump<<<1, 1>>>(static_cast<int *>(mmap(nullptr, MiB, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
}
