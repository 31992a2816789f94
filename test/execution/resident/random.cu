// A seeded mix of launches, host accesses and calls, checked against a model
// that no kernel sees. The arguments are the first seed, the seeds and the steps.
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} %t 1 4 2500 && %{run} FERRY_RESIDENT=0 %t 1 1 1000
// RUN: %{run} FERRY_RESIDENT_LIMIT=2 %t 5 2 1500
#include "Inputs/resident.h"
#include <memory>
#include <random>
#include <sys/uio.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using Word = unsigned;
constexpr size_t Blocks = 6, Probes = 64, MostWords = 200000;
Word Global[40001];

struct Block {
  Word *Data = nullptr;
  std::vector<Word> Model;
};

/// Kernels reach the blocks through this, so it is data with pointers inside.
struct Directory {
  Word *Rows[Blocks];
  Word Bias[20000];
};

__global__ void mix(Word *To, const Word *From, size_t Step, Word Salt) {
  for (size_t I = 0; I < 16; ++I)
    To[I * Step] = To[I * Step] * 3 + From[I * Step] + Salt;
}
__global__ void probe(const Word *From, size_t At, Word *Out) {
  *Out = From[At];
}
__global__ void lookUp(const Directory *In, size_t Row, size_t At, Word *Out) {
  *Out = In->Rows[Row][At] + In->Bias[At % std::size(In->Bias)];
}

class Run {
public:
  explicit Run(unsigned Seed) : Random(Seed) {
    for (cudaStream_t &Each : {std::ref(Streams[1]), std::ref(Streams[2])})
      OK(cudaStreamCreateWithFlags(&Each, cudaStreamNonBlocking));
    Table->Rows[0] = All[0].Data = Global;
    All[0].Model.assign(std::begin(Global), std::end(Global));
    for (size_t I = 1; I < Blocks; ++I)
      replace(I);
  }
  ~Run() {
    checkProbes();
    for (Block &Each : All) {
      check(Each, 0, Each.Model.size());
      if (Each.Data != Global)
        std::free(Each.Data);
    }
  }

  void step() {
    const size_t Which = below(Blocks);
    Block &B = All[Which];
    const size_t At = below(B.Model.size());
    const size_t Most = B.Model.size() - At;
    const size_t Size =
        1 + below(below(4) ? std::min<size_t>(Most, 2000) : Most);
    const size_t Kind = below(100);
    if (Kind < 30)
      launchWriter(B, All[below(Blocks)]);
    else if (Kind < 55)
      launchReader(Which, At);
    else if (Kind < 65)
      check(B, At, Size);
    else if (Kind < 75)
      scribble(B, At, Size);
    else if (Kind < 83)
      moveByCall(B, At, Size);
    else if (Kind < 87 && Which)
      replace(Which);
    else if (Kind < 89 && Which)
      resize(Which);
    else if (Kind < 93)
      Table->Bias[below(std::size(Table->Bias))] = Random();
    else if (Kind < 95)
      OK(cudaStreamSynchronize(anyStream()));
    else if (Kind < 98)
      useFromThreads(B);
    else if (!below(20))
      checkInChild(B);
    else if (!below(5))
      OK(cudaLaunchHostFunc(
          anyStream(), [](void *) {}, nullptr)),
          checkProbes();
  }

private:
  size_t below(size_t Limit) { return Random() % Limit; }
  cudaStream_t anyStream() { return Streams[below(2) ? 0 : below(3)]; }
  /// A few sizes recur, so that freed blocks are used again.
  size_t anySize() {
    return below(3) ? 16384 * (1 + below(3)) : 10000 + below(MostWords - 10000);
  }

  static void check(const Block &B, size_t At, size_t Size) {
    EXPECT(std::equal(B.Data + At, B.Data + At + Size, &B.Model[At]));
  }
  void checkProbes() {
    Word Got[Probes];
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(Got, Out, sizeof Got, cudaMemcpyDeviceToHost));
    EXPECT(std::equal(Expected.begin(), Expected.end(), Got));
    Expected.clear();
  }
  void scribble(Block &B, size_t At, size_t Size) {
    std::iota(&B.Model[At], &B.Model[At] + Size, Word(Random()));
    std::copy_n(&B.Model[At], Size, B.Data + At);
  }

  void launchWriter(Block &To, const Block &From) {
    const size_t Size = std::min(To.Model.size(), From.Model.size());
    const size_t Step = 1 + below(Size / 32), At = below(Size / 2);
    const Word Salt = Random();
    mix<<<1, 1, 0, anyStream()>>>(To.Data + At, From.Data + At, Step, Salt);
    OK(cudaGetLastError());
    for (size_t I = At; I < At + 16 * Step; I += Step)
      To.Model[I] = To.Model[I] * 3 + From.Model[I] + Salt;
  }
  void launchReader(size_t Which, size_t At) {
    if (Expected.size() == Probes)
      checkProbes();
    Word Value = All[Which].Model[At], *To = Out + Expected.size();
    if (below(3)) {
      probe<<<1, 1, 0, anyStream()>>>(All[Which].Data, At, To);
    } else {
      lookUp<<<1, 1, 0, anyStream()>>>(Table.get(), Which, At, To);
      Value += Table->Bias[At % std::size(Table->Bias)];
    }
    OK(cudaGetLastError());
    Expected.push_back(Value);
  }

  /// Moves a part of \p From to any block, through a file or the device.
  void moveByCall(const Block &From, size_t At, size_t Size) {
    Block &To = All[below(Blocks)];
    Size = std::min(Size, To.Model.size());
    const size_t Target = below(To.Model.size() - Size + 1);
    const ssize_t Bytes = Size * sizeof(Word);
    const iovec Saved = {From.Data + At, size_t(Bytes)};
    switch (below(3)) {
    case 0:
      EXPECT(pwritev(fileno(File), &Saved, 1, 0) == Bytes);
      EXPECT(pread(fileno(File), To.Data + Target, Bytes, 0) == Bytes);
      break;
    case 1:
      EXPECT(std::fwrite(From.Data + At, Bytes, 1, Buffered) == 1);
      std::rewind(Buffered);
      EXPECT(std::fread(To.Data + Target, Bytes, 1, Buffered) == 1);
      std::rewind(Buffered);
      break;
    default:
      OK(cudaMemcpy(Spare, From.Data + At, Bytes, cudaMemcpyDefault));
      OK(cudaMemcpy(To.Data + Target, Spare, Bytes, cudaMemcpyDefault));
    }
    std::memmove(&To.Model[Target], &From.Model[At], Bytes);
  }

  void replace(size_t Which) {
    Block &B = All[Which];
    std::free(B.Data);
    B.Model.assign(anySize(), 0);
    Table->Rows[Which] = B.Data =
        static_cast<Word *>(std::calloc(B.Model.size(), sizeof(Word)));
  }
  void resize(size_t Which) {
    Block &B = All[Which];
    const size_t Before = B.Model.size(), Size = anySize();
    Table->Rows[Which] = B.Data =
        static_cast<Word *>(std::realloc(B.Data, Size * sizeof(Word)));
    B.Model.resize(Size);
    if (Size > Before)
      scribble(B, Before, Size - Before);
  }

  /// Other threads change the end of the block, which no kernel does, while this
  /// one launches.
  void useFromThreads(Block &B) {
    const size_t Last = B.Model.size() - 1;
    auto Count = [&](size_t At) {
      for (int I = 0; I < 200; ++I)
        ++*static_cast<volatile Word *>(&B.Data[At]);
    };
    std::thread First(Count, Last), Second(Count, Last - 1);
    launchWriter(B, B);
    First.join();
    Second.join();
    B.Model[Last] += 200;
    B.Model[Last - 1] += 200;
  }
  static void checkInChild(const Block &B) {
    int Status = 0;
    if (const pid_t Child = fork())
      waitpid(Child, &Status, 0);
    else
      _exit(!std::equal(B.Model.begin(), B.Model.end(), B.Data));
    EXPECT(!Status);
  }

  std::mt19937 Random;
  Block All[Blocks];
  std::unique_ptr<Directory> Table = std::make_unique<Directory>();
  cudaStream_t Streams[3] = {};
  Word *Out = onDevice<Word>(Probes), *Spare = onDevice<Word>(MostWords);
  std::vector<Word> Expected;
  FILE *File = std::tmpfile(), *Buffered = std::tmpfile();
};

int main(int, char **Words) {
  const int First = std::atoi(Words[1]), Steps = std::atoi(Words[3]);
  for (int Seed = First; Seed < First + std::atoi(Words[2]); ++Seed) {
    std::printf("seed %d\n", Seed);
    Run Each(Seed);
    for (int Step = 0; Step < Steps; ++Step)
      Each.step();
  }
}
