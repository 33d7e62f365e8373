#include <sys/resource.h>

#include <fstream>

#include "data/field_reader.h"
#include "storage/files.h"
#include "training/fit.h"

namespace manywing {
namespace {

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

std::string gigabytes(double bytes) { return fmt::format("{:.1f} GB", bytes / 1e9); }

}  // namespace

double memory_for_rank(size_t ranks_on_host) {
  double bytes = std::min(host_available(), control_group_limit()) / static_cast<double>(ranks_on_host);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  return bytes;
}

void require_memory(const TrainedModel& model, const Partition& partition, size_t ranks, double available) {
  // The parameters, their gradient and at least one more copy: an optimiser's, or a checkpoint's.
  double fixed = 0;
  for (const ParameterShape& shape : model.shapes())
    fixed += 3.0 * sizeof(float) * static_cast<double>(shape.rows * shape.columns);
  double row = sizeof(float) * static_cast<double>(plan_training(model).kept_floats_per_row);
  for (const Encoding& view : model.schema.views) row += FieldReader(partition.whole, view).bytes_per_row();
  for (const Encoding& task : model.schema.tasks) {
    const bool is_view =
        std::ranges::any_of(model.schema.views, [&](const Encoding& view) { return view.array == task.array; });
    if (!is_view && task.reads_array) row += FieldReader(partition.whole, task).bytes_per_row();
  }

  // Ranks hold whole lanes.
  const auto lanes = static_cast<double>(partition.assignment.lanes());
  const double lane = row * static_cast<double>(partition.assignment.steps_per_epoch());
  const double need = fixed + lane * std::ceil(lanes / static_cast<double>(ranks));
  if (need <= available) return;

  // The advice leaves room for what the estimate omits.
  const double room = 0.8 * available - fixed;
  const std::string problem = fmt::format("On {} rank{}, each needs at least {} of memory, but has only {}.", ranks,
                                          ranks == 1 ? "" : "s", gigabytes(need), gigabytes(available));
  if (room <= row)
    refuse("{} The model alone takes {}: use smaller `hidden` sizes, or fewer ranks on each host.", problem,
           gigabytes(fixed));
  if (lane <= room)
    refuse("{} With that much each, {} ranks would do.", problem, std::ceil(lanes / std::floor(room / lane)));
  const double enough = std::ceil(static_cast<double>(partition.assignment.training_rows()) / std::floor(room / row));
  refuse("{0} With that much each, {1} ranks would do, and they need batch_size = {1}.", problem, enough);
}

}  // namespace manywing
