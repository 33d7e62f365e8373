#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/cuda/all_rules.h"

// What the CUDA module does for the program. It knows nothing of models. Its functions throw std::runtime_error if CUDA
// fails, and std::bad_alloc if that is for lack of memory.
namespace manywing::cuda {

/// A rule with its fields, for the rows below `rows`.
struct Call {
  std::uint32_t rule;
  std::uint32_t rows;
  std::uint32_t place;  ///< of its fields in the table
};

/// One block's work: it takes one row through some calls.
struct Job {
  std::uint32_t first_call;
  std::uint32_t calls;
  std::uint32_t row;
};

/// The jobs of one kernel. All pointers are the GPU's.
struct Launch {
  const std::byte* table = nullptr;
  const Call* calls = nullptr;
  const Job* jobs = nullptr;
  std::uint32_t job_count = 0;

  MANYWING_ANYWHERE void run(size_t index, auto ops) const {
    const Job job = jobs[index];
    for (std::uint32_t i = 0; i < job.calls; ++i) {
      const Call call = calls[job.first_call + i];
      if (job.row < call.rows) rules::All::run(call.rule, table + call.place, ops, job.row);
    }
  }
};

/// How products round their factors. They always sum in float32.
enum class Arithmetic : std::uint8_t { kFloat32, kTf32, kBfloat16 };

/// c [m x n] = a [m x k] b [k x n] + beta c, by columns as in BLAS. With bfloat16, the factors are stored so.
struct Product {
  struct Side {
    const void* values;
    int stride;
    bool transposed;
  };

  Arithmetic arithmetic;
  int m;
  int n;
  int k;
  Side a;
  Side b;
  float beta;
  float* c;
  int c_stride;
};

/// Work that may all run at the same time.
struct Level {
  Launch launch;
  std::vector<Product> products;
};

class Graph {
 public:
  virtual ~Graph() = default;
  virtual void replay() = 0;
};

/// Work on one GPU, in order. Only one thread at a time may use it.
class Queue {
 public:
  virtual ~Queue() = default;

  /// The host's memory may change as soon as this returns.
  virtual void upload(std::span<const std::byte> from, std::byte* to) = 0;
  /// It waits.
  virtual void download(const std::byte* from, std::span<std::byte> to) = 0;
  virtual void clear(std::byte* start, size_t bytes) = 0;
  virtual void run(std::span<const Level> levels) = 0;
  /// For levels that it has run before. The graph replays them in this queue.
  virtual std::unique_ptr<Graph> capture(std::span<const Level> levels) = 0;
  virtual void wait() = 0;
};

struct Card {
  std::string name;
  size_t bytes;
  bool has_bfloat16;  ///< and TF32
};

/// Any thread may use it.
class Driver {
 public:
  virtual ~Driver() = default;

  /// Those that this process may use. If there are none, it throws the reason.
  virtual std::vector<Card> cards() = 0;
  virtual size_t free_bytes(size_t card) = 0;
  /// It starts on a multiple of 256.
  virtual std::byte* allocate(size_t card, size_t bytes) = 0;
  /// It waits for the work that uses the memory.
  virtual void release(size_t card, std::byte* memory) noexcept = 0;
  virtual std::unique_ptr<Queue> open_queue(size_t card) = 0;
};

/// A module serves only the program that it was built with.
inline std::string build_mark() {
  return std::string(MANYWING_BUILD_MARK) + " " + std::to_string(rules::All::fingerprint());
}

}  // namespace manywing::cuda

/// The module's one symbol. It gives null for another `build_mark`.
extern "C" __attribute__((visibility("default"))) manywing::cuda::Driver* manywing_cuda_driver(const char* build_mark);
