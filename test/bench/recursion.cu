// Times a recursive path tracer, and compares its picture with the host's.
#include "expect.h"
#include "tracer.h"
#include <algorithm>
#include <chrono>
#include <vector>

int main() {
  constexpr int Width = 512, Count = Width * Width, Samples = 16, Depth = 20;
  Scene World = makeScene(Scene::Capacity), *Copy = onDevice<Scene>();
  double *Out = onDevice<double>(Count), Best = INFINITY;
  OK(cudaMemcpy(Copy, &World, sizeof World, cudaMemcpyHostToDevice));
#ifdef ANNOTATED
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 16 << 10));
#endif
  for (int Round = 0; Round < 5; ++Round) {
    auto Start = std::chrono::steady_clock::now();
    render<<<Count / 64, 64>>>(Out, Copy, Width, Samples, Depth);
    OK(cudaDeviceSynchronize());
    std::chrono::duration<double, std::milli> Taken =
        std::chrono::steady_clock::now() - Start;
    Best = std::min(Best, Taken.count());
  }

  std::vector<double> Picture(Count);
  OK(cudaMemcpy(Picture.data(), Out, Count * sizeof *Out, cudaMemcpyDefault));
  double OnDevice = 0, OnHost = 0;
  for (int I = 0; I < Count; I += 61) {
    OnDevice += Picture[I];
    OnHost += pixel(World, I, Width, Samples, Depth);
  }
  std::printf("%.1f %.3f\n", Best, OnDevice / OnHost);
}
