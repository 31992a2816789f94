// An ordinary function must not hold a long double that the device has rounded.
// RUN: not %{minimal} --cuda-device-only -S -emit-llvm %s -o %t.ll 2>&1 | FileCheck %s --implicit-check-not=error:

// CHECK-DAG: long-double.cu:[[@LINE+2]]:{{.*}}error: {{.*}} reaches a long double that would lose bits there
long throughLocal(long X) {
  long double Wide = X;
  return Wide;
}
// CHECK-DAG: long-double.cu:[[@LINE+1]]:{{.*}}error: {{.*}} would lose bits
void store(long double *Place, unsigned long X) { *Place = X; }
// CHECK-DAG: long-double.cu:[[@LINE+1]]:{{.*}}error: {{.*}} would lose bits
long fromKernel(long double X) { return X; }
long truncate(long double X) { return X; }
// CHECK-DAG: long-double.cu:[[@LINE+1]]:{{.*}}error: {{.*}} would lose bits
long asArgument(long X) { return truncate(X); }
// CHECK-DAG: long-double.cu:[[@LINE+1]]:{{.*}}error: {{.*}} would lose bits
long literal() { return truncate(9007199254740993.0L); }
const long double Table[] = {0, (long double)((1L << 60) + 1)};
// CHECK-DAG: long-double.cu:[[@LINE+1]]:{{.*}}error: {{.*}} would lose bits
long load(int Index) { return Table[Index]; }
// CHECK-DAG: long-double.cu:[[@LINE+1]]:{{.*}}error: {{.*}} reaches long double arithmetic
long next(long double X) { return ++X; }
struct Boxed {
  // CHECK-DAG: long-double.cu:[[@LINE+1]]:{{.*}}error: {{.*}} would lose bits
  explicit Boxed(long X) : Value(X) {}
  long double Value;
};

// All that follows must be accepted.
long exact(int X, double Y) { return truncate(X) + truncate(Y) + truncate(4L); }
float constant() { return 0.1L * 3; }
float fraction(int Index) {
  long double Parts[] = {0.1L, 0.2L};
  return Parts[Index];
}
double asDouble(long X, int Index) {
  long double Wide;
  Wide = X;
  return static_cast<double>(Wide) + static_cast<double>(Table[Index]);
}

__global__ void kernel(long *Out, long double *Place) {
  store(Place, *Out);
  *Out = throughLocal(*Out) + fromKernel(*Out) + asArgument(*Out) + literal() +
         load(*Out) + next(1) + Boxed(*Out).Value + exact(*Out, 1) +
         constant() + fraction(*Out) + asDouble(*Out, 1);
}
