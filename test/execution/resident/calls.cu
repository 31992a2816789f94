// System calls, stdio and CUDA's copies get the values that kernels wrote.
// RUN: %{gcc} -c %S/Inputs/plain.cpp -o %t.o
// RUN: %{build} %{heap} -D_FORTIFY_SOURCE=2 -w %s %t.o -o %t
// RUN: %{run} %t && %{run} FERRY_RESIDENT=0 %t
#include "Inputs/resident.h"
#include <aio.h>
#include <fstream>
#include <functional>
#include <memory>
#include <string>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <thread>
#include <unistd.h>

long sumOf(const int *Data, size_t Count);
bool writeAll(int File, const void *Data, size_t Size);
cudaError_t copy(void *To, const void *From, size_t Size);

constexpr size_t Count = 32 * KiB;
constexpr ssize_t Bytes = Count * sizeof(int), Half = Bytes / 2;
using Transfer = std::function<bool(char *)>;

/// \p Save gets data that only the device has. \p Load puts the same bytes into
/// such a block, and into one that the device has only read.
void roundTrip(const Transfer &Save, const Transfer &Load) {
  for (bool Written : {true, false}) {
    std::vector<int> From(Count, 1), To(Count, 9);
    add(From.data(), Count, 4);
    add(To.data(), Count, 0);
    if (!Written)
      EXPECT(holds(To.data(), Count, 9, 9));
    EXPECT(Save(reinterpret_cast<char *>(From.data())));
    EXPECT(Load(reinterpret_cast<char *>(To.data())));
    add(To.data(), Count, 1);
    EXPECT(holds(To.data(), Count, 6));
  }
}

struct Halves {
  iovec Parts[2];
  msghdr Message = {nullptr, 0, Parts, 2};
  explicit Halves(char *Data) : Parts{{Data, Half}, {Data + Half, Half}} {}
};

void files() {
  FILE *Stream = std::tmpfile();
  const int File = fileno(Stream);
  auto Start = [=] { return lseek(File, 0, SEEK_SET), File; };
  roundTrip([&](char *P) { return write(Start(), P, Bytes) == Bytes; },
            [&](char *P) { return read(Start(), P, Bytes) == Bytes; });
  roundTrip([&](char *P) { return writeAll(File, P, Bytes); },
            [&](char *P) { return pread(File, P, Bytes, 0) == Bytes; });
  roundTrip(
      [&](char *P) { return writev(Start(), Halves(P).Parts, 2) == Bytes; },
      [&](char *P) { return readv(Start(), Halves(P).Parts, 2) == Bytes; });
  roundTrip(
      [&](char *P) { return pwritev(File, Halves(P).Parts, 2, 0) == Bytes; },
      [&](char *P) { return preadv(File, Halves(P).Parts, 2, 0) == Bytes; });
  roundTrip(
      [&](char *P) {
        return std::rewind(Stream), std::fwrite(P, Bytes, 1, Stream) == 1;
      },
      [&](char *P) {
        return std::rewind(Stream), std::fread(P, 1, Bytes, Stream) == Bytes;
      });
  const std::string Path = "/proc/self/fd/" + std::to_string(File);
  roundTrip([&](char *P) { return !!std::ofstream(Path).write(P, Bytes); },
            [&](char *P) { return !!std::ifstream(Path).read(P, Bytes); });
  auto Later = [=](int (*Begin)(aiocb *)) {
    return [=](char *P) {
      aiocb Request = {File, 0, 0, P, Bytes};
      Request.aio_sigevent.sigev_notify = SIGEV_NONE;
      const aiocb *List[] = {&Request};
      return !Begin(&Request) && !aio_suspend(List, 1, nullptr) &&
             aio_return(&Request) == Bytes;
    };
  };
  roundTrip(Later(aio_write), Later(aio_read));
  auto Listed = [=](int Operation) {
    return [=](char *P) {
      aiocb Request = {File, Operation, 0, P, Bytes}, *List[] = {&Request};
      Request.aio_sigevent.sigev_notify = SIGEV_NONE;
      return !lio_listio(LIO_WAIT, List, 1, nullptr) &&
             aio_return(&Request) == Bytes;
    };
  };
  roundTrip(Listed(LIO_WRITE), Listed(LIO_READ));
}

void sockets() {
  int Ends[2];
  EXPECT(!socketpair(AF_UNIX, SOCK_STREAM, 0, Ends));
  roundTrip(
      [&](char *P) { return send(Ends[0], P, Bytes, 0) == Bytes; },
      [&](char *P) { return recv(Ends[1], P, Bytes, MSG_WAITALL) == Bytes; });
  roundTrip(
      [&](char *P) {
        Halves Both(P);
        return sendmsg(Ends[0], &Both.Message, 0) == Bytes;
      },
      [&](char *P) {
        Halves Both(P);
        return recvmsg(Ends[1], &Both.Message, MSG_WAITALL) == Bytes;
      });

  // Launches use one half of a block while a call waits to fill the other.
  std::vector<int> Data(2 * Count, 1), Sent(Count, 7);
  std::thread Receiver([&] {
    EXPECT(recv(Ends[1], &Data[Count], Bytes, MSG_WAITALL) == Bytes);
  });
  usleep(100000);
  for (int I = 0; I < 3; ++I)
    add(Data.data(), Count, 1);
  EXPECT(send(Ends[0], Sent.data(), Bytes, 0) == Bytes);
  Receiver.join();
  add(Data.data(), 2 * Count, 1);
  EXPECT(holds(Data.data(), Count, 5) && holds(&Data[Count], Count, 8, 7));
}

__device__ int Symbol[Count];

void copies() {
  int *Device = onDevice<int>(Count);
  constexpr auto Any = cudaMemcpyDefault;
  roundTrip([&](char *P) { return !cudaMemcpy(Device, P, Bytes, Any); },
            [&](char *P) { return !cudaMemcpy(P, Device, Bytes, Any); });
  roundTrip([&](char *P) { return !copy(Device, P, Bytes); },
            [&](char *P) { return !copy(P, Device, Bytes); });
  roundTrip([&](char *P) { return !cudaMemcpyAsync(Device, P, Bytes, Any); },
            [&](char *P) {
              return !cudaMemcpyAsync(P, Device, Bytes, Any) &&
                     !cudaStreamSynchronize(nullptr);
            });
  roundTrip(
      [&](char *P) {
        return !cudaMemcpy2D(Device, Half, P, Half, Half, 2, Any);
      },
      [&](char *P) {
        return !cudaMemcpy2D(P, Half, Device, Half, Half, 2, Any);
      });
  roundTrip([&](char *P) { return !cudaMemcpyToSymbol(Symbol, P, Bytes); },
            [&](char *P) { return !cudaMemcpyFromSymbol(P, Symbol, Bytes); });

  std::vector<int> Data(Count, 1);
  add(Data.data(), Count, 1);
  OK(cudaHostRegister(Data.data(), Bytes, cudaHostRegisterDefault));
  for (int I = 0; I < 2; ++I)
    add(Data.data(), Count, 1);
  OK(cudaMemcpyAsync(Device, Data.data(), Bytes, Any));
  EXPECT(result(Device) == 4 && holds(Data.data(), Count, 4));
  OK(cudaHostUnregister(Data.data()));
  add(Data.data(), Count, 1);
  EXPECT(sumOf(Data.data(), Count) == Count + 4 * Count / Stride);
}

void pages() {
  auto *Data = static_cast<int *>(std::aligned_alloc(4096, Bytes));
  std::fill_n(Data, Count, 1);
  add(Data, Count, 1);
  EXPECT(!mprotect(Data, Bytes, PROT_READ) && holds(Data, Count, 2));
  EXPECT(!mprotect(Data, Bytes, PROT_READ | PROT_WRITE));
  add(Data, Count, 1);
  EXPECT(!madvise(Data, Bytes, MADV_DONTNEED));
  add(Data, Count, 1);
  EXPECT(holds(Data, Count, 1, 0));
  add(Data, Count, 1);
  EXPECT(mmap(Data, Bytes, PROT_READ | PROT_WRITE,
              MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == Data);
  std::fill_n(Data, Count, 1);
  add(Data, Count, 7);
  EXPECT(holds(Data, Count, 8));
  std::free(Data);
}

/// A repeated launch uses memory in place once it has been registered.
void registering() {
  std::vector<int> Data(Count, 1);
  int *Zeros = onDevice<int>(Count);
  OK(cudaMemset(Zeros, 0, Bytes));
  for (volatile int Step = 0; Step < 4; Step = Step + 1) {
    if (Step == 2)
      OK(cudaHostRegister(Data.data(), Bytes, cudaHostRegisterDefault));
    if (Step == 3)
      OK(cudaMemcpyAsync(Data.data(), Zeros, Bytes, cudaMemcpyDefault));
    add(Data.data(), Count, 1);
    OK(cudaDeviceSynchronize());
  }
  EXPECT(holds(Data.data(), Count, 1, 0));
  OK(cudaHostUnregister(Data.data()));
}

__global__ void raiseBy(int *Data, int Amount) { *Data += Amount; }

/// CUDA reads and writes members beside an array that kernels use.
void members() {
  struct State {
    int Amount = 2, *Device = nullptr, Cells[Count] = {};
  };
  auto Own = std::make_unique<State>();
  int *Cells = Own->Cells, Beside[1] = {};
  add(Cells, 1, 1);
  OK(cudaMalloc(&Own->Device, 4));
  add(Cells, 1, 1);
  OK(cudaGetDevice(&Own->Cells[1]));
  for (int *Target : {Cells, Cells, +Beside}) {
    add(Cells, 1, 1);
    void *Arguments[] = {&Target, &Own->Amount};
    OK(cudaLaunchKernel(raiseBy, 1, 1, Arguments));
  }
  EXPECT(Cells[0] == 9 && Beside[0] == 2);
  OK(cudaFree(Own->Device));
}

cudaGraphExec_t graphOf(cudaGraphNodeParams &Only) {
  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  cudaGraphExec_t Runnable;
  OK(cudaGraphCreate(&Graph, 0));
#if CUDART_VERSION >= 13000
  OK(cudaGraphAddNode(&Node, Graph, nullptr, nullptr, 0, &Only));
#else
  OK(cudaGraphAddNode(&Node, Graph, nullptr, 0, &Only));
#endif
  OK(cudaGraphInstantiate(&Runnable, Graph, 0));
  return Runnable;
}

/// A host node ends residency, so this comes last.
void nodes() {
  std::vector<int> Data(Count, 1), Other(Count, 1);
  int *Device = onDevice<int>(Count);
  cudaGraphNodeParams Copy = {cudaGraphNodeTypeMemcpy};
  cudaMemcpy3DParms &Sides = Copy.memcpy.copyParams;
  Sides.srcPtr = make_cudaPitchedPtr(Data.data(), Bytes, Bytes, 1);
  Sides.dstPtr = make_cudaPitchedPtr(Device, Bytes, Bytes, 1);
  Sides.extent = make_cudaExtent(Bytes, 1, 1);
  Sides.kind = cudaMemcpyHostToDevice;
  cudaGraphExec_t Graph = graphOf(Copy);
  add(Data.data(), Count, 1);
  OK(cudaGraphLaunch(Graph, nullptr));
  EXPECT(result(Device) == 2);

  cudaGraphNodeParams Call = {cudaGraphNodeTypeHost};
  Call.host.fn = [](void *First) { *static_cast<int *>(First) *= 5; };
  Call.host.userData = Other.data();
  Graph = graphOf(Call);
  add(Other.data(), Count, 1);
  OK(cudaGraphLaunch(Graph, nullptr));
  OK(cudaDeviceSynchronize());
  EXPECT(Other[0] == 10);
}

int main() {
  files();
  sockets();
  copies();
  pages();
  registering();
  members();
  nodes();
}
