// Stands in for the CUDA module, where there is no GPU. It runs the same rules and the same schedule on the processor,
// in memory of its own that starts as NaN, and it shuffles whatever a GPU would run at the same time. It cannot show
// that kernels/cuda/module.cu is right, nor how fast anything is.
//
// EMULATED_GPUS is the number of cards, EMULATED_GPU_BYTES their memory, and EMULATED_GPU_THREADS the threads of a
// block. With EMULATED_GPU_LOG, each queue, graph and product adds a line to that file.
// EMULATED_GPU_FAULT spoils the products.
#include <cblas.h>

#include <atomic>
#include <barrier>
#include <bit>
#include <fstream>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "kernels/cuda/block_ops.h"
#include "kernels/cuda/driver.h"

namespace manywing::cuda {
namespace {

size_t setting(const char* name, size_t usual) {
  const char* value = std::getenv(name);
  return value == nullptr ? usual : std::stoull(value);
}

void log_line(const std::string& line) {
  if (const char* file = std::getenv("EMULATED_GPU_LOG")) std::ofstream(file, std::ios::app) << line + "\n";
}

struct LoneThread {
  size_t index() const { return 0; }
  size_t size() const { return 1; }
  void meet() const {}
  std::int64_t add(std::int64_t& word, std::int64_t amount) const { return std::exchange(word, word + amount); }
  auto join(auto value, auto /*how*/) const { return value; }
};

struct OneOfThreads {
  size_t own;
  std::barrier<>* barrier;
  std::span<std::uint64_t> slots;

  size_t index() const { return own; }
  size_t size() const { return slots.size(); }
  void meet() const { barrier->arrive_and_wait(); }
  std::int64_t add(std::int64_t& word, std::int64_t amount) const {
    return __atomic_fetch_add(&word, amount, __ATOMIC_RELAXED);
  }

  template <class T>
  T join(T value, auto how) const {
    std::memcpy(&slots[own], &value, sizeof value);
    meet();
    std::memcpy(&value, slots.data(), sizeof value);
    for (const std::uint64_t& slot : slots.subspan(1)) {
      T other{};
      std::memcpy(&other, &slot, sizeof other);
      value = how(value, other);
    }
    meet();
    return value;
  }
};

/// A factor's values as the GPU would multiply them, with the same stride.
std::vector<float> rounded(const Product::Side& side, int rows, int columns, Arithmetic arithmetic) {
  if (side.transposed) std::swap(rows, columns);
  if (side.stride < rows) throw std::runtime_error("cublasGemmEx failed: a stride is too short");
  std::vector<float> values(static_cast<size_t>(side.stride) * columns);
  for (size_t start = 0; start < values.size(); start += side.stride) {
    for (size_t i = start; i < start + rows; ++i) {
      std::uint32_t bits = arithmetic == Arithmetic::kBfloat16
                               ? std::uint32_t{static_cast<const std::uint16_t*>(side.values)[i]} << 16
                               : static_cast<const std::uint32_t*>(side.values)[i];
      if (arithmetic == Arithmetic::kTf32 && bits << 1 < 0xFF000000) bits = (bits + 0x1000) & ~0x1FFFU;
      std::memcpy(&values[i], &bits, sizeof bits);
    }
  }
  return values;
}

void multiply(const Product& product) {
  const auto form = [](const Product::Side& side) { return side.transposed ? CblasTrans : CblasNoTrans; };
  const std::vector<float> a = rounded(product.a, product.m, product.k, product.arithmetic);
  const std::vector<float> b = rounded(product.b, product.k, product.n, product.arithmetic);
  log_line("product with " + std::to_string(product.m) + " columns");
  const float alpha = setting("EMULATED_GPU_FAULT", 0) == 0 ? 1 : 1.01F;
  cblas_sgemm(CblasColMajor, form(product.a), form(product.b), product.m, product.n, product.k, alpha, a.data(),
              product.a.stride, b.data(), product.b.stride, product.beta, product.c, product.c_stride);
}

class EmulatedQueue final : public Queue {
 public:
  void upload(std::span<const std::byte> from, std::byte* to) override { std::ranges::copy(from, to); }
  void download(const std::byte* from, std::span<std::byte> to) override { std::copy_n(from, to.size(), to.data()); }
  void clear(std::byte* start, size_t bytes) override { std::fill_n(start, bytes, std::byte{0}); }
  void wait() override {}

  void run(std::span<const Level> levels) override {
    for (const Level& level : levels) {
      for (const size_t i : shuffled(level.products.size() + 1))
        i < level.products.size() ? multiply(level.products[i]) : launch(level.launch);
    }
  }

  std::unique_ptr<Graph> capture(std::span<const Level> levels) override {
    struct Copy final : Graph {
      Queue* queue;
      std::vector<Level> levels;
      void replay() override { queue->run(levels); }
    };
    auto graph = std::make_unique<Copy>();
    graph->queue = this;
    graph->levels.assign(levels.begin(), levels.end());
    std::string line = "graph";
    for (const Level& level : levels)
      line += " " + std::to_string(level.launch.job_count) + "+" + std::to_string(level.products.size());
    log_line(line);
    return graph;
  }

 private:
  std::vector<size_t> shuffled(size_t count) {
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    return order;
  }

  void launch(const Launch& launch) {
    const std::vector<size_t> jobs = shuffled(launch.job_count);
    if (threads_ == 1 || jobs.empty()) {
      for (const size_t job : jobs) launch.run(job, BlockOps<LoneThread>());
      return;
    }
    std::barrier barrier(static_cast<std::ptrdiff_t>(threads_));
    std::vector<std::uint64_t> slots(threads_);
    std::vector<std::jthread> threads;
    for (size_t own = 0; own < threads_; ++own) {
      threads.emplace_back([&, own] {
        for (const size_t job : jobs) launch.run(job, BlockOps<OneOfThreads>{{own, &barrier, slots}});
      });
    }
  }

  size_t threads_ = setting("EMULATED_GPU_THREADS", 1);
  std::minstd_rand random_{1};
};

class EmulatedDriver final : public Driver {
 public:
  std::vector<Card> cards() override {
    const size_t count = setting("EMULATED_GPUS", 1);
    if (count == 0) throw std::runtime_error("no card is emulated");
    return std::vector<Card>(count, {"Emulated GPU", bytes_, true});
  }

  size_t free_bytes(size_t /*card*/) override {
    const std::scoped_lock lock(mutex_);
    return bytes_ - used_;
  }

  std::byte* allocate(size_t /*card*/, size_t bytes) override {
    const std::scoped_lock lock(mutex_);
    if (used_ + bytes > bytes_) throw std::bad_alloc();
    auto* const memory = static_cast<std::byte*>(::operator new(bytes, kAlignment));
    std::fill_n(memory, bytes, std::byte{0xFF});
    used_ += sizes_[memory] = bytes;
    return memory;
  }

  void release(size_t /*card*/, std::byte* memory) noexcept override {
    const std::scoped_lock lock(mutex_);
    used_ -= sizes_.extract(memory).mapped();
    ::operator delete(memory, kAlignment);
  }

  std::unique_ptr<Queue> open_queue(size_t card) override {
    log_line("queue on card " + std::to_string(card));
    return std::make_unique<EmulatedQueue>();
  }

 private:
  static constexpr std::align_val_t kAlignment{256};

  size_t bytes_ = setting("EMULATED_GPU_BYTES", size_t{4} << 30);
  std::mutex mutex_;
  size_t used_ = 0;
  std::map<std::byte*, size_t> sizes_;
};

}  // namespace
}  // namespace manywing::cuda

manywing::cuda::Driver* manywing_cuda_driver(const char* build_mark) {
  static auto* const driver = new manywing::cuda::EmulatedDriver();
  return build_mark == manywing::cuda::build_mark() ? driver : nullptr;
}
