#include "core/system_memory.h"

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

double host_available() {
  std::ifstream file("/proc/meminfo");
  for (std::string word; file >> word;) {
    if (double kibibytes = 0; word == "MemAvailable:" && file >> kibibytes) return 1024 * kibibytes;
  }
  return kUnlimited;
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

double memory_of_host() { return std::min(host_available(), control_group_limit()); }

double memory_for_rank(std::size_t ranks_on_host) {
  double bytes = memory_of_host() / static_cast<double>(ranks_on_host);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  return bytes;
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
