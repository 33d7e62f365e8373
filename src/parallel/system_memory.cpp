#include "parallel/system_memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <memory>

#include "parallel/cores.h"

namespace manywing {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// From a file of the kernel with lines such as "MemAvailable: 100 kB".
double bytes_listed(const char* path, std::string_view name, double otherwise) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (double kibibytes = 0; word == name && file >> kibibytes) return 1024 * kibibytes;
  }
  return otherwise;
}

double host_available() { return bytes_listed("/proc/meminfo", "MemAvailable:", kUnlimited); }
double taken(std::string_view name) { return bytes_listed("/proc/self/status", name, 0); }

double limit_on(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  const bool is_set = ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  return is_set ? static_cast<double>(limit.rlim_cur) : kUnlimited;
}

}  // namespace

Allowance host_allowance(std::size_t processes) {
  const double used = taken("RssAnon:");
  const auto shares = static_cast<double>(processes);
  return {std::min(used + host_available() / shares, control_group_bytes() / shares), used};
}

Allowance address_allowance() { return {limit_on(RLIMIT_AS), taken("VmSize:")}; }
Allowance data_allowance() { return {limit_on(RLIMIT_DATA), taken("VmData:")}; }

void keep_heap_tight() {
#ifdef __GLIBC__
  // By default, freed blocks of up to 32 MB stay in the heap, and each thread reserves 64 MB for a heap of its own.
  constexpr int kLargestKept = 4 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kLargestKept);
  ::mallopt(M_TRIM_THRESHOLD, 4 * kLargestKept);
  if (limit_on(RLIMIT_AS) < kUnlimited) ::mallopt(M_ARENA_MAX, 1);
#endif
}

std::span<float> whole_pages(std::span<float> memory) {
  const auto page = static_cast<std::size_t>(::getpagesize());
  void* start = memory.data();
  std::size_t bytes = memory.size_bytes();
  if (std::align(page, page, start, bytes) == nullptr) return {};
  return {static_cast<float*>(start), bytes / page * page / sizeof(float)};
}

// Both are advice, which a system may ignore.

void prefer_huge_pages(std::span<float> memory) {
  const std::span pages = whole_pages(memory);
  ::madvise(pages.data(), pages.size_bytes(), MADV_HUGEPAGE);
}

void discard_shared_pages(std::span<float> memory) {
  const std::span pages = whole_pages(memory);
  ::madvise(pages.data(), pages.size_bytes(), MADV_REMOVE);
}

}  // namespace manywing
