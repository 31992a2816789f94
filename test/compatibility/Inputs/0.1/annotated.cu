// A small program, whose annotated IR is kept.
struct Settings {
  int Gain, Table[2000];
} Live;
[[ferry::writeback]] int Result;

[[ferry::inline("always")]] int scaled(int I) {
  return Live.Gain * Live.Table[I];
}
int offset() { return 0; }
[[ferry::overlay(offset)]] __device__ int deviceOffset() { return 2; }
__global__ void compute(int I) {
  if (threadIdx.x == 0)
    Result = scaled(I) + offset();
}

int main() {
  Live.Gain = 5;
  Live.Table[1500] = 8;
  compute<<<1, 1>>>(1500);
  __builtin_printf("result %d\n", Result);
}
