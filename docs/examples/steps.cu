#include <cstdio>
#include <ferry/ferry.h>
#include <vector>

template <class Body> __global__ void forEach(Body Run) { Run(threadIdx.x); }

int main() {
  constexpr size_t Count = 1 << 20;
  [[ferry::writeback]] std::vector<float> Now(Count, 1), Next(Count, 1);
  for (int Step = 0; Step < 100; ++Step, Now.swap(Next))
    forEach<<<1, 256>>>([&](int I) { Next[I] = Now[I] + 1; });
  const float First = Now[0];
  const ferry::statistics Moved = ferry::stats();
  std::printf("The first is %g. %lu MiB went to the device, and under %lu MiB "
              "came back.\n",
              First, Moved.bytes_to_device >> 20,
              (Moved.bytes_to_host >> 20) + 1);
}
