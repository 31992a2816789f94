// One kernel, whose pointer is of another kind at each launch.
// RUN: %{build} %s -o %t
// RUN: %{run} %t 2>&1 | %{check} %s
// CHECK: 'Settings.From' points to host memory
#include "expect.h"

int Table[4] = {1, 2, 3, 4};
struct {
  int Unread;
  const int *From;
  int Added;
} Settings;
__global__ void read(int *Out) {
  *Out = Table[0] + Settings.Added + (Settings.From ? *Settings.From : -1);
}

int main() {
  int *Out = onDevice<int>(), *Zero = onDevice<int>(), Local = 5;
  auto With = [&](const int *From) {
    Settings = {0, From, Settings.Added + 100};
    read<<<1, 1>>>(Out);
  };
  With(Zero);
  EXPECT(result(Out) == 101);
  With(&Table[2]);
  EXPECT(result(Out) == 204);
  With(nullptr);
  EXPECT(result(Out) == 300);
  With(&Local);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  With(Zero);
  EXPECT(result(Out) == 501);
}
