// Clang emits the virtual table of a class whose key function is device code before
// it instantiates kernel templates, and leaves the host functions out of it.
// RUN: %{verify} --cuda-device-only %s

struct Shape {
  virtual int area() = 0;
};
struct Late : Shape {
  __device__ virtual void key();
  // expected-error@+1 {{ferry: a kernel template may call 'Late::area', but its class's virtual table was complete before that was known}}
  int area() override { return 1; }
};
__device__ void Late::key() {}

// A class with no key function must be accepted.
struct Inline : Shape {
  int area() override { return 2; }
};

// So must the fix that the error suggests.
struct DeviceShape {
  __host__ __device__ virtual int area() = 0;
};
struct Annotated : DeviceShape {
  __device__ virtual void key();
  __host__ __device__ int area() override { return 3; }
};
__device__ void Annotated::key() {}

template <class Base, class Derived> __global__ void kernel(int *Out) {
  Derived Object;
  Base *Pointer = &Object;
  *Out = Pointer->area();
}
void launch(int *Out) {
  kernel<Shape, Late><<<1, 1>>>(Out);
  kernel<Shape, Inline><<<1, 1>>>(Out);
  kernel<DeviceShape, Annotated><<<1, 1>>>(Out);
}
