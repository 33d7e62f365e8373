#include "parallel/cores.h"
#include <sched.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <limits>
#include "core/text.h"

namespace manywing {

std::vector<int> allowed_cores() {
  cpu_set_t set;
  std::vector<int> cores;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return {0};
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

std::size_t usable_cores() {
  return static_cast<std::size_t>(std::clamp(control_group_cores(), 1.0, static_cast<double>(allowed_cores().size())));
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

namespace {

/// The group's own folder and those above it, in either version of control groups.
std::vector<std::filesystem::path> folders_of(const std::string& controller) {
  const std::filesystem::path top = "/sys/fs/cgroup";
  std::vector<std::filesystem::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && std::ranges::count(split_at(split_at(line, ':').at(1), ','), controller) == 0) continue;
    const std::string own = line.substr(line.find(':', line.find(':') + 1) + 1);
    for (std::filesystem::path group = own;; group = group.parent_path()) {
      folders.push_back((is_unified ? top : top / controller) / group.relative_path());
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

}  // namespace

double control_group_bytes() {
  double least = std::numeric_limits<double>::infinity();
  for (const std::filesystem::path& folder : folders_of("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (double limit = 0; std::ifstream(folder / name) >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

double control_group_cores() {
  double least = std::numeric_limits<double>::infinity();
  for (const std::filesystem::path& folder : folders_of("cpu")) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) least = std::min(least, quota / period);
  }
  return least;
}

}  // namespace manywing
