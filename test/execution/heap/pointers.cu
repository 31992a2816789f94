// A raw pointer works wherever the kernel finds it, and wherever it points.
// RUN: %{build} %{heap} %s -o %t && %{run} %t
#include "Inputs/same.h"
#include <cstring>
#include <numeric>
#include <sys/mman.h>
#include <thread>
#include <vector>

__global__ void add(const int *From, int *To) {
  To[threadIdx.x] += From[threadIdx.x];
}

__global__ void sum(const int *Begin, const int *End, int *Out) {
  while (End != Begin)
    *Out += *--End;
}

int Table[64];
const int Primes[] = {2, 3, 5, 7};
const char *Name = "ferry";
float *Global;

void kinds() {
  int Local[64] = {}, Total = 0;
  auto *Block = static_cast<int *>(std::calloc(64, sizeof(int)));
  auto *Aligned = new (std::align_val_t(256)) int[64]();
  auto *Mapped = static_cast<int *>(mmap(nullptr, 8192, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  int *Device = onDevice<int>(64);
  int *Last = const_cast<int *>(Primes);
  for (int *Next : {Local + 60, Table + 1, Block + 7, Device, Aligned,
                    Mapped + 1022, Local})
    add<<<1, 4>>>(std::exchange(Last, Next), Next);
  OK(cudaGetLastError());
  EXPECT(Local[3] == 7 && Table[1] == 2 && Block[9] == 5 && Block[11] == 0 &&
         Mapped[1025] == 7);
  sum<<<1, 1>>>(Block, Block + 64, &Total);
  sum<<<1, 1>>>(Table, Table + 64, &Total);
  sum<<<1, 1>>>(Local, Local + 64, &Total);
  EXPECT(Total == 4 * 17);
  std::thread([&] { add<<<1, 4>>>(Local, Local + 8); }).join();
  EXPECT(Local[11] == 7);

  Global = new float[100000]();
  forEach(10, [](int I) { Global[I * 9999] = Name[I % 5]; });
  EXPECT(Global[9999] == 'e' && Global[9998] == 0);

  // Two ways to one object lead to one copy.
  std::vector<int> Values(8, 1);
  int *Middle = &Values[4];
  AGREE(*Middle = 5; return Values[4] + (Middle - Values.data()));
}

void tables() {
  // Only some rows are in use, and the others have stale pointers.
  auto **Rows = static_cast<double **>(std::malloc(8 * sizeof(double *)));
  for (int I = 0; I < 8; ++I)
    Rows[I] = new double[I + 1]();
  std::swap(Rows[1], Rows[2]);
  for (int I = 5; I < 8; ++I)
    delete[] Rows[I];
  forEach(5, [=](int I) { Rows[I][0] = I + 1; });
  EXPECT(Rows[4][0] == 5);
  double *Few[] = {Rows[3], nullptr, Rows[0]}, **OnStack = Few;
  AGREE(double Sum = 0;
        for (int I = 0; I < 3; ++I) Sum += OnStack[I] ? OnStack[I][0] : 0;
        return Sum);
  double *First = Rows[0];
  forEach(1, [=](int) { std::swap(Rows[0], Rows[4]); });
  EXPECT(Rows[4] == First && Rows[0][0] == 5);
}

struct Vertex {
  int Mark = 0;
  std::vector<Vertex *> Next;
  std::FILE *Unread = reinterpret_cast<std::FILE *>(0xdead0000);
};

int visit(Vertex *V) {
  if (V->Mark++)
    return 0;
  int Count = 1;
  for (Vertex *Each : V->Next)
    Count += visit(Each);
  return Count;
}

struct Hook {
  Hook *Next;
};
struct Item {
  int *Weight;
  Hook Link;
};

struct Packet {
  int Count;
  long Words[];
};

void graphs() {
  // Some vertices are in a pool, and some have a block of their own.
  std::vector<Vertex> Pool(10);
  std::vector<Vertex *> All;
  for (int I = 0; I < 20; ++I)
    All.push_back(I % 2 ? &Pool[I / 2] : new Vertex);
  for (int I = 0; I < 20; ++I)
    All[I]->Next = {All[(I + 1) % 20], All[I * 7 % 20]};
  Vertex *Start = All[0];
  EXPECT(DEVICE(visit(Start)) == 20);
  EXPECT(Start->Mark == 3 && Pool[3].Mark == 2);

  Hook Head = {nullptr};
  for (int I = 1; I < 5; ++I)
    Head.Next = &(new Item{new int(I), Head})->Link;
  AGREE(double Sum = 0; for (Hook *At = Head.Next; At; At = At->Next) Sum +=
                        *reinterpret_cast<Item *>(reinterpret_cast<char *>(At) -
                                                  offsetof(Item, Link))
                             ->Weight;
        return Sum);

  auto *Long = static_cast<Packet *>(std::malloc(sizeof(Packet) + 8000));
  Long->Count = 1000;
  std::iota(Long->Words, Long->Words + 1000, 0);
  void *Untyped = new Item{new int(6), {}};
  AGREE(return Long->Words[Long->Count - 1] +
               *static_cast<Item *>(Untyped)->Weight);

  // A pointer that was null comes back as the host's, and so does none other.
  auto *Pair = new Item[2]{{new int(1), {}}, {nullptr, {}}};
  forEach(1, [=](int) {
    Pair[1].Weight = std::exchange(Pair[0].Weight, nullptr);
    Pair[0].Link.Next = &Pair[1].Link;
  });
  EXPECT(*Pair[1].Weight == 1 && !Pair[0].Weight &&
         Pair[0].Link.Next == &Pair[1].Link);
}

/// A kernel frees what it has allocated itself, and a graph keeps its values.
void others() {
  int *Size = new int(5);
  AGREE(std::vector<int> Own(*Size, 2); return Own.back() + Own.size());
  int *Out = onDevice<int>();
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Ready;
  OK(cudaStreamCreate(&Stream));
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  add<<<1, 1, 0, Stream>>>(Size, Out);
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaGraphInstantiate(&Ready, Graph));
  delete Size;
  OK(cudaGraphLaunch(Ready, Stream));
  EXPECT(result(Out) == 5);
}

int main() {
  kinds();
  tables();
  graphs();
  others();
}
