// The host side reads a manifest from each device image, and rejects images that
// it cannot use.
// DEFINE: %{compile} = %{minimal} -c %s -o %t.o -Xclang -verify
// RUN: %{compile} -DLTO -fgpu-rdc -foffload-lto
// RUN: %{compile} -DDIFFER --offload-arch=sm_90a
// RUN: %{compile} --offload-arch=sm_90a

#if defined(LTO) && !defined(__CUDA_ARCH__)
// expected-error@*:* {{device link-time optimization is not supported; build without -foffload-lto}}
#elif defined(DIFFER) && !defined(__CUDA_ARCH__)
// expected-error@*:* {{ferry: kernels read other host data on one variant of sm_90 than on another}}
#else
// expected-no-diagnostics
#endif

int Gain, Offset;
__global__ void kernel(int *Out) {
  *Out = Gain;
#if defined(DIFFER) && defined(__CUDA_ARCH_FEAT_SM90_ALL)
  *Out += Offset;
#endif
}
