#include "core/system_memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <memory>

namespace manywing {
namespace {

namespace fs = std::filesystem;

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

/// The tightest limit of this process's control group and those above it, as Slurm and containers set them.
double control_group_limit() {
  double least = kUnlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    for (fs::path group = line.substr(line.find(':', line.find(':') + 1) + 1);; group = group.parent_path()) {
      const fs::path file = is_unified ? "/sys/fs/cgroup" / group.relative_path() / "memory.max"
                                       : "/sys/fs/cgroup/memory" / group.relative_path() / "memory.limit_in_bytes";
      if (double limit = 0; std::ifstream(file) >> limit) least = std::min(least, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

}  // namespace

Allowance host_allowance(std::size_t processes) {
  const double used = taken("RssAnon:");
  const auto shares = static_cast<double>(processes);
  return {std::min(used + host_available() / shares, control_group_limit() / shares), used};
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
