// The CUDA module: the one kernel that runs all rules, cuBLAS, and graphs. It is the only code that calls CUDA.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <stdexcept>

#include "kernels/cuda/block_ops.h"
#include "kernels/cuda/driver.h"

namespace manywing::cuda {
namespace {

constexpr unsigned kWarpThreads = 32;
constexpr unsigned kWarps = 4;
constexpr unsigned kThreads = kWarps * kWarpThreads;

struct ThreadBlock {
  __device__ unsigned index() const { return threadIdx.x; }
  __device__ unsigned size() const { return kThreads; }
  __device__ void meet() const { __syncthreads(); }

  __device__ std::int64_t add(std::int64_t& word, std::int64_t amount) const {
    return static_cast<std::int64_t>(
        atomicAdd(reinterpret_cast<unsigned long long*>(&word), static_cast<unsigned long long>(amount)));
  }

  template <class T, class How>
  __device__ T join(T value, How how) const {
    __shared__ T of_warps[kWarps];
    for (unsigned distance = kWarpThreads / 2; distance > 0; distance /= 2)
      value = how(value, __shfl_down_sync(0xFFFFFFFF, value, distance));
    if (threadIdx.x % kWarpThreads == 0) of_warps[threadIdx.x / kWarpThreads] = value;
    __syncthreads();
    value = of_warps[0];
    for (unsigned warp = 1; warp < kWarps; ++warp) value = how(value, of_warps[warp]);
    __syncthreads();
    return value;
  }
};

__global__ void __launch_bounds__(kThreads) run_jobs(Launch launch) { launch.run(blockIdx.x, BlockOps<ThreadBlock>()); }

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or else a later launch would report it again.
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw std::runtime_error(std::string(call) + " failed: " + cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw std::bad_alloc();
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string(call) + " failed: " + cublasGetStatusString(status));
}

#define CHECKED(function, ...) check(function(__VA_ARGS__), #function)

/// Calls that wait for the whole GPU must not fall into another thread's capture.
std::recursive_mutex capture_mutex;

/// A static object may hold handles until after CUDA itself has ended.
std::atomic<bool> is_exiting = false;

/// Owns one of CUDA's handles. An error at its end is that of earlier work, whose own call reports it.
template <class Handle, auto kEnd>
struct Ender {
  void operator()(Handle handle) const {
    if (is_exiting) return;
    const std::scoped_lock lock(capture_mutex);
    kEnd(handle);
    cudaGetLastError();
  }
};
template <class Handle, auto kEnd>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Ender<Handle, kEnd>>;
using Memory = Owned<void*, cudaFree>;

void use_card(size_t card) { CHECKED(cudaSetDevice, static_cast<int>(card)); }

Memory allocate_here(size_t bytes) {
  const std::scoped_lock lock(capture_mutex);
  void* memory = nullptr;
  CHECKED(cudaMalloc, &memory, bytes);
  return Memory(memory);
}

using Event = Owned<cudaEvent_t, cudaEventDestroy>;

Event new_event() {
  cudaEvent_t event = nullptr;
  CHECKED(cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
  return Event(event);
}

/// Pinned memory, from which the GPU can copy while the host goes on.
struct Parcel {
  static constexpr size_t kBytes = size_t{1} << 20;

  Parcel() {
    const std::scoped_lock lock(capture_mutex);
    void* pinned = nullptr;
    CHECKED(cudaMallocHost, &pinned, kBytes);
    memory.reset(pinned);
  }

  Owned<void*, cudaFreeHost> memory;
  Event copied = new_event();
};

/// A stream for one product at a time. With a workspace of its own, cuBLAS gives the same bits in any company.
struct Branch {
  static constexpr size_t kWorkspaceBytes = size_t{8} << 20;

  Branch() : workspace(allocate_here(kWorkspaceBytes)) {
    cudaStream_t new_stream = nullptr;
    CHECKED(cudaStreamCreateWithFlags, &new_stream, cudaStreamNonBlocking);
    stream.reset(new_stream);
  }

  /// Lets this branch go on only once `other` has come as far as it is now.
  void follow(const Branch& other) const {
    CHECKED(cudaEventRecord, other.reached.get(), other.stream.get());
    CHECKED(cudaStreamWaitEvent, stream.get(), other.reached.get(), 0);
  }

  Memory workspace;
  Owned<cudaStream_t, cudaStreamDestroy> stream;
  Event reached = new_event();
};

class CudaGraph final : public Graph {
 public:
  CudaGraph(size_t card, cudaGraph_t graph, cudaStream_t stream) : card_(card), stream_(stream) {
    cudaGraphExec_t ready = nullptr;
    CHECKED(cudaGraphInstantiateWithFlags, &ready, graph, 0);
    ready_.reset(ready);
  }

  void replay() override {
    use_card(card_);
    CHECKED(cudaGraphLaunch, ready_.get(), stream_);
  }

 private:
  size_t card_;
  cudaStream_t stream_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> ready_;
};

class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(size_t card) : card_(card) {
    use_card(card_);
    const std::scoped_lock lock(capture_mutex);
    branches_.emplace_back();
    cublasHandle_t blas = nullptr;
    CHECKED(cublasCreate, &blas);
    blas_.reset(blas);
    std::atexit([] { is_exiting = true; });
  }

  /// Waiting for a free parcel keeps the host from running more than a few steps ahead.
  void upload(std::span<const std::byte> from, std::byte* to) override {
    constexpr size_t kMostParcels = 8;
    use_card(card_);
    for (size_t done = 0; done < from.size(); done += Parcel::kBytes) {
      const size_t bytes = std::min(Parcel::kBytes, from.size() - done);
      if (parcels_.size() < kMostParcels) parcels_.emplace_back();
      const Parcel& parcel = parcels_[parcels_sent_++ % kMostParcels];
      CHECKED(cudaEventSynchronize, parcel.copied.get());
      std::memcpy(parcel.memory.get(), &from[done], bytes);
      CHECKED(cudaMemcpyAsync, to + done, parcel.memory.get(), bytes, cudaMemcpyHostToDevice, trunk());
      CHECKED(cudaEventRecord, parcel.copied.get(), trunk());
    }
  }

  void download(const std::byte* from, std::span<std::byte> to) override {
    use_card(card_);
    CHECKED(cudaMemcpyAsync, to.data(), from, to.size(), cudaMemcpyDeviceToHost, trunk());
    wait();
  }

  void clear(std::byte* start, size_t bytes) override {
    use_card(card_);
    CHECKED(cudaMemsetAsync, start, 0, bytes, trunk());
  }

  void run(std::span<const Level> levels) override {
    use_card(card_);
    for (const Level& level : levels) run_level(level);
  }

  std::unique_ptr<Graph> capture(std::span<const Level> levels) override {
    use_card(card_);
    const std::scoped_lock lock(capture_mutex);
    CHECKED(cudaStreamBeginCapture, trunk(), cudaStreamCaptureModeThreadLocal);
    std::exception_ptr error;
    try {
      run(levels);
    } catch (...) {
      error = std::current_exception();  // The stream must leave the capture first.
    }
    cudaGraph_t graph = nullptr;
    const cudaError_t status = cudaStreamEndCapture(trunk(), &graph);
    const Owned<cudaGraph_t, cudaGraphDestroy> owned(graph);
    if (error) std::rethrow_exception(error);
    check(status, "cudaStreamEndCapture");
    return std::make_unique<CudaGraph>(card_, graph, trunk());
  }

  void wait() override {
    use_card(card_);
    CHECKED(cudaStreamSynchronize, trunk());
  }

 private:
  cudaStream_t trunk() const { return branches_.front().stream.get(); }

  /// The kernel stays on the trunk, and the products spread over the branches.
  void run_level(const Level& level) {
    constexpr size_t kMostBranches = 8;
    const size_t first = level.launch.job_count > 0 ? 1 : 0;
    const size_t used = std::min(kMostBranches, first + level.products.size());
    while (branches_.size() < used) branches_.emplace_back();
    for (size_t b = 1; b < used; ++b) branches_[b].follow(branches_.front());
    if (level.launch.job_count > 0) {
      run_jobs<<<level.launch.job_count, kThreads, 0, trunk()>>>(level.launch);
      check(cudaGetLastError(), "a kernel's launch");
    }
    for (size_t i = 0; i < level.products.size(); ++i) multiply(level.products[i], branches_[(first + i) % used]);
    for (size_t b = 1; b < used; ++b) branches_.front().follow(branches_[b]);
  }

  void multiply(const Product& product, const Branch& branch) const {
    const auto form = [](const Product::Side& side) { return side.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const cudaDataType_t type = product.arithmetic == Arithmetic::kBfloat16 ? CUDA_R_16BF : CUDA_R_32F;
    const cublasComputeType_t sums =
        product.arithmetic == Arithmetic::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    const float alpha = 1;
    CHECKED(cublasSetStream, blas_.get(), branch.stream.get());  // That forgets the workspace.
    CHECKED(cublasSetWorkspace, blas_.get(), branch.workspace.get(), Branch::kWorkspaceBytes);
    CHECKED(cublasGemmEx, blas_.get(), form(product.a), form(product.b), product.m, product.n, product.k, &alpha,
            product.a.values, type, product.a.stride, product.b.values, type, product.b.stride, &product.beta,
            product.c, CUDA_R_32F, product.c_stride, sums, CUBLAS_GEMM_DEFAULT);
  }

  size_t card_;
  std::vector<Branch> branches_;
  std::vector<Parcel> parcels_;
  size_t parcels_sent_ = 0;
  Owned<cublasHandle_t, cublasDestroy> blas_;
};

class CudaDriver final : public Driver {
 public:
  std::vector<Card> cards() override {
    int count = 0;
    CHECKED(cudaGetDeviceCount, &count);
    std::vector<Card> all;
    for (int card = 0; card < count; ++card) {
      cudaDeviceProp properties{};
      CHECKED(cudaGetDeviceProperties, &properties, card);
      all.push_back({properties.name, properties.totalGlobalMem, properties.major >= 8});
    }
    return all;
  }

  size_t free_bytes(size_t card) override {
    use_card(card);
    size_t unused = 0;
    size_t total = 0;
    CHECKED(cudaMemGetInfo, &unused, &total);
    return unused;
  }

  std::byte* allocate(size_t card, size_t bytes) override {
    use_card(card);
    return static_cast<std::byte*>(allocate_here(bytes).release());
  }

  void release(size_t card, std::byte* memory) noexcept override {
    if (is_exiting) return;
    const Memory ending(memory);
    const std::scoped_lock lock(capture_mutex);
    if (cudaSetDevice(static_cast<int>(card)) == cudaSuccess) cudaDeviceSynchronize();
  }

  std::unique_ptr<Queue> open_queue(size_t card) override { return std::make_unique<CudaQueue>(card); }
};

}  // namespace
}  // namespace manywing::cuda

manywing::cuda::Driver* manywing_cuda_driver(const char* build_mark) {
  static auto* const driver = new manywing::cuda::CudaDriver();  // It must outlive every static object.
  return build_mark == manywing::cuda::build_mark() ? driver : nullptr;
}
