// A host pointer cannot equal the address of what only the device has.
// RUN: %{ferry} --cuda-device-only -S %s -o %t.s 2>&1 | FileCheck %s --implicit-check-not=warning:
#include <string_view>

const char *const Fast = "fast";
const char *Mode = Fast;
// CHECK-DAG: warning: {{.*}}kernel 'literal' compares a pointer from the host with the address of a string literal
__global__ void literal(int *Out) { *Out = Mode == Fast; }

struct Step {
  const char *Name;
};
constexpr Step Steps[] = {{"a"}, {"b"}};
const Step *Current = Steps;
// CHECK-DAG: warning: {{.*}}kernel 'named' compares a pointer from the host with the address of 'Steps'
__global__ void named(int *Out) {
  for (const Step &Each : Steps)
    *Out += &Each == Current ? Each.Name[0] : 0;
}

// The rest must stay silent.
constexpr char Slow[] = "slow";
__global__ void array(int *Out) { *Out = Mode == Slow; }

std::string_view View;
__global__ void views(int *Out) {
  *Out = View == "fast" || View.data() == Fast;
}

__global__ void loop(int *Out, int Size) {
  const char *Begin = Mode ? Mode : Fast;
  for (const char *At = Begin; At != Begin + Size; ++At)
    *Out += *At;
}

__global__ void plainCuda(int *Out, const char *Given) { *Out = Given == Fast; }
