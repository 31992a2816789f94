// MPI moves the values that kernels wrote, also while other kernels run.
// REQUIRES: mpi
// RUN: %{build} %{heap} %s %{mpi} -o %t
// RUN: %{run} %{mpirun} %t && %{run} FERRY_RESIDENT=0 %{mpirun} %t
// RUN: %{build} %{heap} %{source}/docs/examples/halo.cu %{mpi} -o %t.halo
// RUN: %{run} %{mpirun} %t.halo | %{check} %s
// CHECK: Rank 1 has 26333 units of heat, and has fetched {{[0-9]}}% of its cells
#include "Inputs/resident.h"
#include <mpi.h>

/// A halo is too large for MPI to copy it at once.
constexpr int Count = MiB, Halo = 32 * KiB, Inner = Count - 2 * Halo;
int Rank, Other;

/// The block has a halo to send, inner cells, and a halo to receive.
template <class Start> void exchange(bool IsPersistent, Start Begin) {
  std::vector<int> Data(Count, 1);
  int *Received = &Data[Count - Halo];
  MPI_Request Requests[2];
  add(Data.data(), Count, Rank);
  for (int Step = 0; Step < 6; ++Step) {
    MOVES_AT_MOST(2 * MiB, 2 * MiB, {
      add(Data.data(), Halo, 10);
      Begin(Data.data(), Received, Requests, Step);
      add(&Data[Halo], Inner, 1);
      for (int Done = 0; Step % 2 && !Done;)
        MPI_Testall(2, Requests, &Done, MPI_STATUSES_IGNORE);
      MPI_Waitall(2, Requests, MPI_STATUSES_IGNORE);
      add(Received, Halo, 100);
    });
    EXPECT(holds(Received, Halo, 1 + Other + 10 * (Step + 1) + 100));
  }
  add(Data.data(), Count, 0);
  if (!IsPersistent)
    MOVES_AT_MOST(0, 0, add(Data.data(), Count, 0));
  EXPECT(holds(&Data[Halo], Inner, 7 + Rank));
}

void collectives() {
  std::vector<int> Data(Count, 1), Sum(Count, 1), Both(2 * Count, 1);
  for (std::vector<int> *Each : {&Data, &Sum, &Both})
    add(Each->data(), Count, Rank + 1);
  MPI_Allreduce(Data.data(), Sum.data(), Count, MPI_INT, MPI_SUM,
                MPI_COMM_WORLD);
  add(Sum.data(), Count, 1);
  EXPECT(holds(Sum.data(), Count, 6, 2));
  add(Data.data(), Count, 1);
  MPI_Allgather(Data.data(), Count, MPI_INT, Both.data(), Count, MPI_INT,
                MPI_COMM_WORLD);
  EXPECT(holds(Both.data(), Count, 3) && holds(&Both[Count], Count, 4));
  add(Data.data(), Count, 1);
  MPI_Bcast(Data.data(), Count, MPI_INT, 1, MPI_COMM_WORLD);
  add(Data.data(), Count, 1);
  EXPECT(holds(Data.data(), Count, 6));

  // This type has the elements that kernels touch.
  MPI_Datatype Column;
  MPI_Type_vector(Count / Stride, 1, Stride, MPI_INT, &Column);
  MPI_Type_commit(&Column);
  add(Data.data(), Count, Rank);
  MPI_Sendrecv(Data.data(), 1, Column, Other, 0, Sum.data(), 1, Column, Other,
               0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  add(Sum.data(), Count, 1);
  EXPECT(holds(Sum.data(), Count, 7 + Other, 2));
}

int main(int Words, char **Word) {
  MPI_Init(&Words, &Word);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  Other = 1 - Rank;
  exchange(false, [](int *From, int *To, MPI_Request *Requests, int) {
    MPI_Irecv(To, Halo, MPI_INT, Other, 0, MPI_COMM_WORLD, &Requests[0]);
    MPI_Isend(From, Halo, MPI_INT, Other, 0, MPI_COMM_WORLD, &Requests[1]);
  });
  exchange(true, [](int *From, int *To, MPI_Request *Requests, int Step) {
    if (!Step) {
      MPI_Recv_init(To, Halo, MPI_INT, Other, 0, MPI_COMM_WORLD, &Requests[0]);
      MPI_Send_init(From, Halo, MPI_INT, Other, 0, MPI_COMM_WORLD,
                    &Requests[1]);
    }
    MPI_Startall(2, Requests);
  });
  collectives();
  MPI_Finalize();
}
