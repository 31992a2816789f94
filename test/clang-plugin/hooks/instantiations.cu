// Sema::TemplateInstCallbacks tells FunctionBodyTracker when each substitution
// begins and ends.
// RUN: %{verify} %s
// expected-no-diagnostics

int scale(int);
template <class T> T twice(T X) { return X + X; }

// The calls are dependent, so Sema checks them only in the instantiation.
template <class T> __device__ T helper(T X) { return scale(X); }
template <class T> __global__ void kernel(T *Out) { *Out = helper(*Out); }
template __global__ void kernel(int *);

template <class T> struct Box {
  __device__ Box(T X) : Value(scale(X)) {}
  T Value;
};
__global__ void construct() { Box<int> B(1); }

// A substitution that a kernel triggers must see the real side. Clang caches the
// result, and host code may use it later.
char side(int);
__device__ long side(int);
#ifdef __CUDA_ARCH__
constexpr int Expected = sizeof(long);
#else
constexpr int Expected = sizeof(char);
#endif
template <class T> __host__ __device__ auto deduced(T X) { return side(X); }
template <class T> __host__ __device__ auto declared(T X) -> decltype(side(X));

template <class T> struct Trait {
  using Type = T;
};
template <class T = int> int defaulted();
struct Convertible {
  template <class T> operator T *();
};

__global__ void nested(int *Out, Convertible C) {
  static_assert(sizeof(deduced(1)) == Expected);
  static_assert(sizeof(declared(1)) == Expected);
  // The kernel's scope must be active again as soon as a substitution ends.
  scale(Trait<int>::Type());
  twice(1);
  defaulted();
  Out = C;
}
