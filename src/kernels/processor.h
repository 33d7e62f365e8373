#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <string>
#include <vector>

namespace manywing {

std::size_t blas_threads();

/// Sets OpenBLAS's threads, which are one number for the whole process. The newest that lives counts, in whatever order
/// they end.
class BlasThreads {
 public:
  /// With `wanted` 0: as many as `cores`, but no more than the environment already allows.
  BlasThreads(std::size_t wanted, std::size_t cores);
  ~BlasThreads();
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;

 private:
  std::list<std::size_t>::iterator place_;
};

/// What OpenBLAS maps at its first call. If it cannot, it tries again for ever.
inline constexpr std::size_t kBlasBufferBytes = 136'000'000;
/// Has it map that now, unless it has, and throws std::bad_alloc if there is no room. Every BlasCall does so.
void map_blas_buffer();
bool has_blas_buffer();

/// Must live around every call of OpenBLAS. A build of that with OpenMP takes as many threads as OpenMP would give the
/// calling thread, which is one for each core unless this has lowered it.
class BlasCall {
 public:
  BlasCall();
  ~BlasCall();
  BlasCall(const BlasCall&) = delete;
  BlasCall& operator=(const BlasCall&) = delete;

 private:
  int saved_;
};

/// In the order of OpenBLAS's own numbers.
enum class BlasThreading { kNone, kPthreads, kOpenMp };
BlasThreading blas_threading();
/// Such as "OpenBLAS 0.3.21 with pthreads".
std::string blas_version();

/// The name of the kernels that OpenBLAS chose, such as "Zen".
std::string blas_kernel();
/// A warning with the remedy, if OpenBLAS chose `kernel` although the processor runs far faster ones.
std::optional<std::string> slow_kernel_warning(const std::string& kernel, bool has_avx2);
bool processor_has_avx2();
bool processor_has_avx512();

/// While it lives, this thread treats subnormal floats as zero. Optimiser state of rarely seen inputs decays into
/// that range, where some processors are a hundred times slower.
class FlushSubnormals {
 public:
  FlushSubnormals();
  ~FlushSubnormals();
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  unsigned saved_ = 0;
};

}  // namespace manywing
