// A program on the library whose rank 1 fails during training: failing_rank CONFIG.toml RUN callback|memory
#include <cstdlib>
#include <iostream>
#include <new>
#include <utility>

#include "manywing/train.h"

namespace {

bool memory_has_run_out = false;

}  // namespace

void* operator new(std::size_t size) {
  if (std::exchange(memory_has_run_out, false)) throw std::bad_alloc();
  return std::malloc(size);
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool in_callback = std::string(argv[3]) == "callback";
  manywing::TrainOptions options;
  options.run = argv[2];
  options.should_stop = [&, steps = 0]() mutable {
    if (++steps != 3 || rank != 1) return false;
    if (in_callback) throw std::runtime_error("the callback failed");
    memory_has_run_out = true;
    return false;
  };
  try {
    manywing::train(manywing::Config::from_file(argv[1]), options, MPI_COMM_WORLD);
  } catch (const std::exception& error) {
    std::cout << std::string("caught: ") + error.what() + "\n";
  }
  MPI_Finalize();
}
