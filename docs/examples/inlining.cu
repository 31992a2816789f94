// The two kinds of inlining.

[[ferry::inline("always")]] float square(float X) { return X * X; }
[[ferry::inline(3)]] float cube(float X) { return X * X * X; }
[[ferry::forceinline]] float twice(float X) { return X + X; }

[[ferry::writeback]] float Result;
__global__ void run(float X) {
  atomicAdd(&Result, square(X) + cube(X) + twice(X));
}

int main() {
  run<<<1, 1>>>(3);
  return Result != 42;
}
