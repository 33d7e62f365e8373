

#include "data/field_reader.h"
#include "training/fit.h"

namespace manywing {
namespace {

std::string gigabytes(double bytes) { return fmt::format("{:.1f} GB", bytes / 1e9); }

}  // namespace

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
  if (model.settings.data.memory.bytes > 0) row = 0;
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
