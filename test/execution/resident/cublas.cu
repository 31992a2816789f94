// cuBLAS gets the values that kernels wrote, also with a static CUDA runtime.
// REQUIRES: gpu, cublas
// RUN: %{build} %{heap} %s -lcublas -o %t
// RUN: %{run} %t && %{run} FERRY_RESIDENT=0 %t
// RUN: %{build} %{heap} %s -lcublas -lcudart_static -o %t.static
// RUN: %{run} %t.static
#include "Inputs/resident.h"
#include <cublasXt.h>

int main() {
  constexpr int Order = 256, Count = Order * Order;
  std::vector<float> A(Count, 1), B(Count, 1), C(Count, 1);
  auto Double = [](std::vector<float> &Which) {
    launch(Count, [Data = Which.data()](size_t I) { Data[I] *= 2; });
  };
  float *Device = onDevice<float>(Count);
  Double(A), Double(B);
  EXPECT(!cublasSetVector(Count, sizeof(float), A.data(), 1, Device, 1));
  EXPECT(!cublasGetVector(Count, sizeof(float), Device, 1, B.data(), 1));
  Double(B);
  EXPECT(B[0] == 4);
  Double(A);
  OK(cudaMemcpy(Device, A.data(), sizeof(float), cudaMemcpyHostToDevice));
  EXPECT(result(Device) == 4);

  // This function is in no list, and takes matrices in host memory.
  cublasXtHandle_t Handle;
  int First = 0;
  EXPECT(!cublasXtCreate(&Handle) && !cublasXtDeviceSelect(Handle, 1, &First));
  Double(A), Double(B), Double(C);
  const float One = 1;
  EXPECT(!cublasXtSgemm(Handle, CUBLAS_OP_N, CUBLAS_OP_N, Order, Order, Order,
                        &One, A.data(), Order, B.data(), Order, &One, C.data(),
                        Order));
  Double(C);
  float Expected = 2;
  for (int K = 0; K < Order; ++K)
    Expected += A[K * Order] * B[K];
  EXPECT(C[0] == 2 * Expected);
}
