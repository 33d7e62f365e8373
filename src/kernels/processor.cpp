#include "kernels/processor.h"

#include <cblas.h>
#include <fmt/core.h>
#include <hwy/targets.h>

#include <algorithm>
#include <atomic>
#include <future>

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

namespace manywing {

BlasThreads::BlasThreads(std::size_t wanted, std::size_t cores) : saved_(blas_threads()) {
  constexpr std::size_t kMostUseful = 4;
  openblas_set_num_threads(static_cast<int>(wanted > 0 ? wanted : std::min({cores, saved_, kMostUseful})));
}

BlasThreads::~BlasThreads() { openblas_set_num_threads(static_cast<int>(saved_)); }

std::size_t blas_threads() { return static_cast<std::size_t>(openblas_get_num_threads()); }

void in_parallel(std::size_t items, std::size_t workers, const ItemWork& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_items = [&](std::size_t worker) {
    for (std::size_t item = next++; item < items; item = next++) work(worker, item);
  };
  std::vector<std::future<void>> others;
  for (std::size_t worker = 1; worker < std::min(workers, items); ++worker)
    others.push_back(std::async(std::launch::async, take_items, worker));
  take_items(0);
  for (std::future<void>& other : others) other.get();
}

void in_parallel_blocks(std::size_t total, std::size_t block,
                        const std::function<void(std::size_t, std::size_t)>& work) {
  in_parallel((total + block - 1) / block, blas_threads(), [&](std::size_t /*worker*/, std::size_t item) {
    work(item * block, std::min(block, total - item * block));
  });
}

std::string blas_kernel() { return openblas_get_corename(); }

bool processor_has_avx2() { return (hwy::SupportedTargets() & HWY_AVX2) != 0; }

bool processor_has_avx512() { return (hwy::SupportedTargets() & HWY_AVX3) != 0; }

std::optional<std::string> slow_kernel_warning(const std::string& kernel, bool has_avx2) {
  if (!has_avx2 || (kernel != "Prescott" && kernel != "Katmai")) return std::nullopt;
  return fmt::format(
      "OpenBLAS does not know this processor and uses its {} kernels, which are several times slower. Set "
      "OPENBLAS_CORETYPE=Haswell, or use a newer OpenBLAS.",
      kernel);
}

#ifdef __SSE2__
FlushSubnormals::FlushSubnormals() : saved_(_mm_getcsr()) {
  _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}
FlushSubnormals::~FlushSubnormals() { _mm_setcsr(saved_); }
#else
FlushSubnormals::FlushSubnormals() = default;
FlushSubnormals::~FlushSubnormals() = default;
#endif

}  // namespace manywing
