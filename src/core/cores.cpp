#include "core/cores.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/control_group.h"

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

}  // namespace manywing
