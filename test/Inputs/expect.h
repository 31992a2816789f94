// What the execution tests share. A test fails by exiting with 1.
#pragma once
#include <cmath>
#include <cstdio>
#include <cstdlib>

#define EXPECT(Condition)                                                      \
  ((Condition) ? void()                                                        \
               : (std::fprintf(stderr, "%s:%d: expected %s\n", __FILE__,       \
                               __LINE__, #Condition),                          \
                  std::exit(1)))
#define OK(Call) EXPECT((Call) == cudaSuccess)
/// The call fails with cudaError<Name>, which becomes the last error.
#define FAILS(Name, ...)                                                       \
  EXPECT((__VA_ARGS__) == cudaError##Name &&                                   \
         cudaGetLastError() == cudaError##Name)

template <class T> T *onDevice(size_t Count = 1) {
  T *Memory = nullptr;
  OK(cudaMalloc(&Memory, Count * sizeof(T)));
  OK(cudaMemset(Memory, 0, Count * sizeof(T)));
  OK(cudaDeviceSynchronize());
  return Memory;
}

template <class T> T result(const T *Pointer) {
  T Value;
  OK(cudaGetLastError());
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&Value, Pointer, sizeof Value, cudaMemcpyDeviceToHost));
  return Value;
}

template <class Body> __global__ void store(double *Out, Body Compute) {
  *Out = Compute();
}

/// What one thread on the device gets from the closure.
template <class Body> double evaluate(Body Compute) {
  static double *Out = onDevice<double>();
  store<<<1, 1>>>(Out, Compute);
  return result(Out);
}

template <class Body> bool isRefused(Body Compute) {
  static double *Out = onDevice<double>();
  store<<<1, 1>>>(Out, Compute);
  return cudaGetLastError() != cudaSuccess &&
         cudaDeviceSynchronize() == cudaSuccess;
}

inline bool near(double A, double B) {
  return std::fabs(A - B) <= 1e-5 * (1 + std::fabs(B));
}

#define DEVICE(...) evaluate([=] __device__() -> double { return __VA_ARGS__; })
#define REFUSED(...)                                                           \
  isRefused([=] __device__() -> double { return __VA_ARGS__; })
#define SAME(...) EXPECT(near(DEVICE(__VA_ARGS__), (__VA_ARGS__)))
