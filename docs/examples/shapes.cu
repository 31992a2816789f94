// A kernel makes virtual calls on the host's objects, and calls through the
// host's function pointer.

#include <cstdio>
#include <memory>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual float area() const = 0;
};
struct Square : Shape {
  float Side = 3;
  float area() const override { return Side * Side; }
};
struct Strip : Shape {
  std::vector<float> Widths = {1, 4};
  float area() const override { return Widths[0] + Widths[1]; }
};
struct Asked : Shape {
  float area() const override { return std::getchar(); }
};

float twice(float X) { return 2 * X; }

std::vector<std::unique_ptr<Shape>> Shapes;
float (*Scale)(float) = twice;
[[ferry::writeback]] float Total;

__global__ void add() { atomicAdd(&Total, Scale(Shapes[threadIdx.x]->area())); }

int main(int Count, char **) {
  Shapes.push_back(std::make_unique<Square>());
  Shapes.push_back(std::make_unique<Strip>());
  if (Count > 1)
    Shapes.push_back(std::make_unique<Asked>());
  add<<<1, Shapes.size()>>>();
  if (cudaGetLastError())
    return 1;
  std::printf("%g\n", Total);
}
