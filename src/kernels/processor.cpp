#include "kernels/processor.h"

#include <cblas.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <hwy/targets.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

namespace manywing {

namespace {

/// That of the newest BlasThreads, or 0. An OpenBLAS with OpenMP forgets what it was told.
std::atomic<std::size_t> thread_limit = 0;

std::mutex limits_mutex;
/// OpenBLAS's own number, and then that of each BlasThreads that lives. It is empty while none does.
std::list<std::size_t> limits;

std::atomic<bool> is_buffer_mapped = false;

/// Null unless OpenBLAS has brought OpenMP with it.
template <class Function>
Function* openmp_function(const char* name) {
  return blas_threading() == BlasThreading::kOpenMp ? reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name))
                                                    : nullptr;
}

/// For the calling thread alone. Returns the number before, or 0 if it did nothing.
int exchange_openmp_threads(int threads) {
  static const auto get = openmp_function<int()>("omp_get_max_threads");
  static const auto set = openmp_function<void(int)>("omp_set_num_threads");
  if (threads == 0 || get == nullptr || set == nullptr) return 0;
  const int before = get();
  set(threads);
  return before;
}

}  // namespace

BlasThreads::BlasThreads(std::size_t wanted, std::size_t cores) {
  const std::scoped_lock lock(limits_mutex);
  if (limits.empty()) limits.push_back(blas_threads());
  openblas_set_num_threads(static_cast<int>(wanted > 0 ? wanted : std::min(cores, limits.back())));
  thread_limit = static_cast<std::size_t>(openblas_get_num_threads());
  place_ = limits.insert(limits.end(), thread_limit);
}

BlasThreads::~BlasThreads() {
  const std::scoped_lock lock(limits_mutex);
  limits.erase(place_);
  openblas_set_num_threads(static_cast<int>(limits.back()));
  if (limits.size() == 1) limits.clear();
  thread_limit = limits.empty() ? 0 : limits.back();
}

std::size_t blas_threads() {
  const std::size_t limit = thread_limit;
  return limit > 0 ? limit : static_cast<std::size_t>(openblas_get_num_threads());
}

void map_blas_buffer() {
  if (is_buffer_mapped) return;
  void* const room = ::mmap(nullptr, kBlasBufferBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) throw std::bad_alloc();
  ::munmap(room, kBlasBufferBytes);
  const double one = 1;
  double square = 0;
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, 1, 1, 1, &one, 1, 0, &square, 1);
  is_buffer_mapped = true;
}

bool has_blas_buffer() { return is_buffer_mapped; }

BlasCall::BlasCall() : saved_(exchange_openmp_threads(static_cast<int>(thread_limit))) { map_blas_buffer(); }

BlasCall::~BlasCall() { exchange_openmp_threads(saved_); }

BlasThreading blas_threading() { return static_cast<BlasThreading>(openblas_get_parallel()); }

std::string blas_version() {
  constexpr std::array kThreads{"without threads", "with pthreads", "with OpenMP"};
  const std::string config = openblas_get_config();
  const std::string name_and_version = config.substr(0, config.find(' ', config.find(' ') + 1));
  return fmt::format("{} {}", name_and_version, kThreads.at(static_cast<std::size_t>(blas_threading())));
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
