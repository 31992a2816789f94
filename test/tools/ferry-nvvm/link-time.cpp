// The C interface, from several threads. Its LTO-IR is inlined into NVRTC's.
// NVRTC loads libnvrtc-builtins with dlopen. That search follows the program's
// RPATH but not its RUNPATH, and the toolkit may be missing from ld.so.conf.
// RUN: clang++ -I%{prefix}/include -I%{cuda}/include %s -o %t -pthread -L%{prefix}/lib -lferry_nvvm %{cudart} -lnvrtc -lnvJitLink -Wl,--disable-new-dtags
// RUN: %t | FileCheck %s --implicit-check-not=call
// CHECK: .entry k(
// The bits of 42.
// CHECK: 1109917696
#include <cstdio>
#include <cstring>
#include <ferry/nvvm.h>
#include <future>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <string>

const char *const Callee = R"(
target triple = "nvptx64-nvidia-cuda"
define { float, float } @pick(ptr byval({ float, float }) align 4 %pair, i1 zeroext %second) {
  %index = zext i1 %second to i64
  %at = getelementptr float, ptr %pair, i64 %index
  %x = load float, ptr %at
  %result = insertvalue { float, float } zeroinitializer, float %x, 0
  ret { float, float } %result
})";
const char *const Caller = R"(
struct Pair { float A, B; };
extern "C" __device__ Pair pick(Pair, bool);
extern "C" __global__ void k(float *Out) { *Out = pick({1, 21}, true).A * 2; })";

std::string compile(const char *Text) {
  FerryNvvmInput Input = {"input", Text, std::strlen(Text)};
  const char *Options[] = {"--arch=sm_90", "--emit=ltoir"};
  const FerryNvvmResult *Result = ferry_nvvm_compile(&Input, 1, Options, 2);
  std::string Answer =
      Result->Data ? std::string(Result->Data, Result->Size) : Result->Log;
  ferry_nvvm_free(Result);
  return Answer;
}

bool compileFails(nvrtcProgram Program) {
  const char *Options[] = {"-arch=compute_90", "-dlto", "-rdc=true"};
  if (nvrtcCompileProgram(Program, 3, Options) == NVRTC_SUCCESS)
    return false;
  static char Log[1 << 20];
  nvrtcGetProgramLog(Program, Log);
  std::fputs(Log, stderr);
  return true;
}

int main() {
  auto Good = std::async(compile, Callee), Bad = std::async(compile, Caller);
  std::string Ours = compile(Callee);
  if (Good.get() != Ours || Bad.get().find("is not LLVM IR") == Ours.npos)
    return 1;

  nvrtcProgram Program;
  nvJitLinkHandle Linker;
  const char *Linking[] = {"-arch=sm_90", "-lto", "-ptx"};
  static char Theirs[1 << 20], PTX[1 << 20];
  size_t Size = 0;
  return nvrtcCreateProgram(&Program, Caller, "k.cu", 0, nullptr, nullptr) ||
         compileFails(Program) || nvrtcGetLTOIRSize(Program, &Size) ||
         nvrtcGetLTOIR(Program, Theirs) ||
         nvJitLinkCreate(&Linker, 3, Linking) ||
         nvJitLinkAddData(Linker, NVJITLINK_INPUT_LTOIR, Theirs, Size, "k") ||
         nvJitLinkAddData(Linker, NVJITLINK_INPUT_LTOIR, Ours.data(),
                          Ours.size(), "pick") ||
         nvJitLinkComplete(Linker) || nvJitLinkGetLinkedPtx(Linker, PTX) ||
         std::puts(PTX) < 0;
}
