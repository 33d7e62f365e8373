#include "training/row_budget.h"

#include <cmath>

#include "config/byte_count.h"
#include "core/text.h"
#include "training/stage.h"

namespace manywing {
namespace {

/// A stage holds the current block and the next, and a pass over all rows holds a third and what it makes of it.
constexpr double kBlocksInMemory = 8;
/// The buffers of the blocks grow in leaps, and each to its own high mark.
constexpr size_t kBuffersInMemory = 4;

void require_scratch_space(double bytes) {
  const std::filesystem::path folder = scratch_folder();
  const auto available = static_cast<double>(std::filesystem::space(folder).available);
  if (bytes <= available) return;
  refuse(
      "The rows beyond data.memory need {} in {}, which has {} free. Set TMPDIR to a larger disk, or use more hosts.",
      format_bytes(bytes), folder.string(), format_bytes(available));
}

}  // namespace

RowBudget budget_rows(const TrainedModel& model, const Partition& partition, Collective& collective) {
  const ByteCount limit = model.settings.data.memory;
  if (limit.bytes == 0) return {};
  double row = sizeof(float) * static_cast<double>(plan_training(model).kept_floats_per_row);
  double rewritten = 0;  // An array is on the disk twice while it is transformed.
  for (const Encoding* encoding : arrays_to_load(model.schema)) {
    const RowBytes bytes = measure_rows(partition.whole, *encoding, collective);
    row += std::max(bytes.read, bytes.transformed);
    if (!encoding->transforms.empty() || encoding->allows_gaps()) rewritten = std::max(rewritten, bytes.read);
  }
  const RowAssignment& assignment = partition.assignment;
  const auto memory = static_cast<double>(limit.bytes);
  const auto steps = static_cast<double>(assignment.steps_per_epoch());
  const double batch = row * static_cast<double>(assignment.lanes());
  if (batch * steps <= memory) return {};
  const auto block_steps = static_cast<size_t>(std::max(1.0, memory / kBlocksInMemory / batch));

  const auto own_lanes = static_cast<double>(assignment.first_lane(1));
  if (row * own_lanes * steps <= memory) return {block_steps};
  collective.together("planning for data.memory", [&] {
    if (2 * row * own_lanes > memory) {
      refuse("data.memory is \"{}\", but a rank's rows of two batches take {}. Raise it, or lower batch_size.",
             text_of(limit), format_bytes(2 * row * own_lanes));
    }
    require_scratch_space((row + rewritten) * own_lanes * steps * static_cast<double>(collective.ranks_on_host()));
  });
  return {block_steps, std::max<size_t>(1, limit.bytes / kBuffersInMemory)};
}

}  // namespace manywing
