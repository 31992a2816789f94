// The kernels of specialize.cu. NVRTC compiles this file too, one kernel at a
// time. FORM says how a kernel gets the settings.
#pragma once
#define MARKED 1
#define CONSTANT 2
#define ARGUMENT 3

struct Settings {
  int Width = 4096, Radius = 3;
  float Weights[49] = {};
  long long Extents[3] = {256, 256, 256};
  int Order = 4;
  unsigned Modulus = 1000003;
  bool Damped = true, Clamped = false;
  float Exponent = 2;
  int Length = 1 << 24, Degree = 12;
  int Shape[4] = {48, 60, 70, 83};
  int Centers = 6, Dimensions = 4;
  /// Each kernel adds it, so that another value gives another variant.
  int Seed;

  __host__ __device__ constexpr Settings(int Seed) : Seed(Seed) {
    for (int I = 0; I < 49; ++I)
      Weights[I] = I / 7 == 3 || I % 7 == 3 ? 1.f / (2 + I) : .01f;
  }
};

#if FORM == ARGUMENT
#define SETTINGS , const __grid_constant__ Settings S
#else
#define SETTINGS
#endif
#if FORM == MARKED
[[ferry::specialize]] Settings S(0);
#elif FORM == CONSTANT
__device__ constexpr Settings S(SEED);
#endif

#define KERNEL(Name)                                                           \
  extern "C" __global__ void Name(const float *__restrict__ In,                \
                                  float *__restrict__ Out SETTINGS)
#define WANTED(Number) (!ONLY || ONLY == Number)

__device__ inline int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

#if WANTED(1)
KERNEL(convolution) {
  const int I = thread(), Side = 2 * S.Radius + 1;
  float Sum = S.Seed;
  for (int Y = 0; Y < Side; ++Y)
    for (int X = 0; X < Side; ++X)
      Sum += S.Weights[Y * Side + X] * In[I + Y * S.Width + X];
  Out[I] = Sum;
}
#endif

#if WANTED(2)
KERNEL(stencil) {
  const long long I = thread(), Row = S.Extents[0], Plane = Row * S.Extents[1];
  const long long X = I % Row, Y = I / Row % S.Extents[1], Z = I / Plane;
  if (X && Y && Z && X < Row - 1 && Y < S.Extents[1] - 1 &&
      Z < S.Extents[2] - 1)
    Out[I] = In[I - 1] + In[I + 1] + In[I - Row] + In[I + Row] + In[I - Plane] +
             In[I + Plane] - 6 * In[I] + S.Seed;
}
#endif

#if WANTED(3)
KERNEL(elimination) {
  const int I = thread(), N = S.Order;
  float A[8 * 8], Product = 1;
  for (int K = 0; K < N * N; ++K)
    A[K] = In[I] * (K + 1) + (K % (N + 1) ? 0 : 50);
  for (int K = 0; K < N; ++K) {
    Product *= A[K * N + K];
    for (int Row = 0; Row < N; ++Row) {
      const float Factor = __fdividef(A[Row * N + K], A[K * N + K]);
      for (int Column = 0; Column < N; ++Column)
        if (Row > K)
          A[Row * N + Column] -= Factor * A[K * N + Column];
    }
  }
  Out[I] = Product + S.Seed;
}
#endif

#if WANTED(4)
KERNEL(modular) {
  unsigned long long X = thread() + S.Seed;
  for (int Round = 0; Round < 16; ++Round)
    X = X * X % S.Modulus;
  Out[thread()] = X;
}
#endif

#if WANTED(5)
KERNEL(model) {
  float X = In[thread()];
  for (int Step = 0; Step < 4; ++Step) {
    X = powf(X + .25f, S.Exponent);
    if (S.Damped)
      X *= .25f;
    if (S.Clamped)
      X = tanhf(X);
  }
  Out[thread()] = X + S.Seed;
}
#endif

#if WANTED(6)
KERNEL(copy) {
  if (thread() < S.Length)
    Out[thread()] = In[thread()] + S.Seed;
}
#endif

#if WANTED(7)
KERNEL(series) {
  const float X = In[thread()];
  float Term = 1, Sum = S.Seed;
  for (int K = 1; K <= S.Degree; ++K)
    Sum += Term *= X * (1.f / K);
  Out[thread()] = Sum;
}
#endif

#if WANTED(8)
KERNEL(permutation) {
  int Rest = thread(), Index[4];
  for (int K = 0; K < 4; ++K) {
    Index[K] = Rest % S.Shape[K];
    Rest /= S.Shape[K];
  }
  Out[thread()] =
      In[((Index[1] * S.Shape[3] + Index[3]) * S.Shape[2] + Index[2]) *
             S.Shape[0] +
         Index[0]] +
      S.Seed;
}
#endif

#if WANTED(9)
KERNEL(nearest) {
  float Point[8], Least = 1e30f;
  for (int K = 0; K < S.Dimensions; ++K)
    Point[K] = In[thread() + K * S.Width];
  for (int Center = 0; Center < S.Centers; ++Center) {
    float Distance = 0;
    for (int K = 0; K < S.Dimensions; ++K) {
      const float Step = Point[K] - S.Weights[Center * S.Dimensions + K];
      Distance += Step * Step;
    }
    Least = fminf(Least, Distance);
  }
  Out[thread()] = Least + S.Seed;
}
#endif
