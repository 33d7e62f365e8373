// The tests of this folder run on every rank of an MPI job, which end_to_end/test_parallel.py starts.
#include <gmock/gmock.h>
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  ::testing::InitGoogleMock(&argc, argv);
  const int code = RUN_ALL_TESTS();
  MPI_Finalize();
  return code;
}
