// Heat flows along a rod, of which each MPI rank has a part. The arrays are
// plain vectors: they stay on the GPU, and only the pages with the halos come
// home.
#include <cstdio>
#include <ferry/ferry.h>
#include <mpi.h>
#include <numeric>
#include <vector>

__global__ void diffuse(const double *Now, double *Next, int First, int End) {
  if (int I = First + blockIdx.x * blockDim.x + threadIdx.x; I < End)
    Next[I] = (Now[I - 1] + 2 * Now[I] + Now[I + 1]) / 4;
}

int main(int Count, char **Arguments) {
  MPI_Init(&Count, &Arguments);
  int Rank, Ranks, Devices;
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  MPI_Comm_size(MPI_COMM_WORLD, &Ranks);
  cudaGetDeviceCount(&Devices);
  cudaSetDevice(Rank % Devices);
  const int Left = (Rank + Ranks - 1) % Ranks, Right = (Rank + 1) % Ranks;

  constexpr int Cells = 1 << 18, Steps = 8;
  std::vector<double> Now(Cells + 2), Next(Cells + 2);
  Now[Cells] = Rank == 0 ? 65536 : 0;
  for (int Step = 0; Step < Steps; ++Step, Now.swap(Next)) {
    MPI_Request Halos[4];
    MPI_Irecv(&Now[0], 1, MPI_DOUBLE, Left, 0, MPI_COMM_WORLD, &Halos[0]);
    MPI_Irecv(&Now[Cells + 1], 1, MPI_DOUBLE, Right, 1, MPI_COMM_WORLD,
              &Halos[1]);
    MPI_Isend(&Now[Cells], 1, MPI_DOUBLE, Right, 0, MPI_COMM_WORLD, &Halos[2]);
    MPI_Isend(&Now[1], 1, MPI_DOUBLE, Left, 1, MPI_COMM_WORLD, &Halos[3]);
    // The inner cells need no halo, so this overlaps with the exchange.
    diffuse<<<Cells / 256, 256>>>(Now.data(), Next.data(), 2, Cells);
    MPI_Waitall(4, Halos, MPI_STATUSES_IGNORE);
    diffuse<<<1, 1>>>(Now.data(), Next.data(), 1, 2);
    diffuse<<<1, 1>>>(Now.data(), Next.data(), Cells, Cells + 1);
  }
  const double Fetched = ferry::stats().bytes_to_host;
  if (Rank == 1)
    std::printf("Rank 1 has %g units of heat, and has fetched %.0f%% of its "
                "cells a step.\n",
                std::accumulate(&Now[1], &Now[Cells + 1], 0.0),
                100 * Fetched / Steps / (Cells * sizeof(double)));
  MPI_Finalize();
}
