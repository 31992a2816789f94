// What the device side checks at the end of the file, when it applies overlays to
// calls. The first group of errors stops it before it looks for the second.
// DEFINE: %{compile} = %{minimal} --cuda-device-only -fsyntax-only -Rpass-missed=ferry-overlays %s
// RUN: %{compile} -Xclang -verify=first -DFIRST
// RUN: %{compile} -Xclang -verify=second

#ifdef FIRST
int bodiless(int);
// first-error@+1 {{ferry: the "executable" overlay 'declared' cannot be evaluated at compile time, as it has no body here}}
[[ferry::overlay(bodiless, "executable")]] __device__ int declared(int);

constexpr int next(int X) { return X + 1; }
[[ferry::overlay(next, "executable")]] __device__ int further(int X) {
  return X + 2;
}
__global__ void capture(int *Out) {
  const int Changed = next(1), Same = 1;
  constexpr int Required = next(1);
  // first-error@+1 {{ferry: this lambda does not capture 'Changed', which Clang took for a constant}}
  *Out = [] { return Changed; }();
  *Out = [] { return Same + Required; }();
}

#else
int divide(int);
[[ferry::overlay(divide, "executable")]] __device__ int quotient(int X) {
  return 100 / X;
}
int indirect(int X) { return divide(X); }

template <class T> T convert(T);
template <class T>
// second-warning@+1 {{ferry: the signature of the overlay 'ofPointer' does not match 'convert<int>', which device code calls without it}}
[[ferry::overlay(convert)]] __device__ T *ofPointer(T *X) {
  return X;
}

__global__ void calls(int *Out) {
  // second-error@+1 {{ferry: the "executable" overlay 'quotient' cannot be evaluated for this call: division by zero}}
  *Out = divide(0);
  // second-remark@+1 {{ferry: the call of 'indirect' is not folded: division by zero}}
  *Out = indirect(0);
  *Out = convert(1);

  // These must be accepted.
  *Out = divide(5) + divide(*Out) + indirect(5) + *convert(Out);
}
#endif
