// Each wrong call of the API gets the answer that NVIDIA's library gives.
//
// RUN: clang++ %s -I%{cuda}/nvvm/include -I%{cuda}/include -L%{prefix}/lib/ferry -lnvvm -o %t
// RUN: env LD_LIBRARY_PATH=%{cuda}/nvvm/lib64:%{cuda}/lib64:%{cuda}/lib %t > %t.nvidia
// RUN: env LD_LIBRARY_PATH=%{prefix}/lib/ferry %t > %t.ferry
// RUN: diff %t.nvidia %t.ferry
// RUN: grep -c NVVM_ERROR_INVALID_PROGRAM %t.ferry

#include <cstdio>
#include <nvvm.h>

#define SHOW(Call) std::printf("%s: %s\n", #Call, nvvmGetErrorString(Call))

int main() {
  int Version[6] = {};
  SHOW(nvvmVersion(&Version[0], &Version[1]));
  SHOW(nvvmIRVersion(&Version[2], &Version[3], &Version[4], &Version[5]));
  for (int Part : Version)
    std::printf("%d\n", Part);

  nvvmProgram Program = nullptr;
  size_t Size = 7;
  char Text[8] = "unset";
  SHOW(nvvmCreateProgram(nullptr));
  SHOW(nvvmDestroyProgram(nullptr));
  SHOW(nvvmDestroyProgram(&Program));
  SHOW(nvvmAddModuleToProgram(nullptr, "", 0, ""));
  SHOW(nvvmLazyAddModuleToProgram(nullptr, "", 0, ""));
  SHOW(nvvmCompileProgram(nullptr, 0, nullptr));
  SHOW(nvvmVerifyProgram(nullptr, 0, nullptr));
  SHOW(nvvmGetProgramLogSize(nullptr, &Size));
  SHOW(nvvmGetCompiledResult(nullptr, Text));

  SHOW(nvvmCreateProgram(&Program));
  SHOW(nvvmAddModuleToProgram(Program, nullptr, 3, nullptr));
  SHOW(nvvmGetProgramLogSize(Program, &Size));
  std::printf("%zu\n", Size);
  SHOW(nvvmGetCompiledResultSize(Program, &Size));
  std::printf("%zu\n", Size);
  SHOW(nvvmGetProgramLog(Program, Text));
  std::puts(Text);
  SHOW(nvvmCompileProgram(Program, 0, nullptr));
  SHOW(nvvmVerifyProgram(Program, 0, nullptr));
  SHOW(nvvmDestroyProgram(&Program));
  std::printf("%p\n", static_cast<void *>(Program));
}
