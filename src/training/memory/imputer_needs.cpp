#include "imputation/cells.h"
#include "imputation/committee.h"
#include "imputation/imputer.h"
#include "training/memory/needs.h"

namespace manywing {

Need stored_imputer(const Job& job) {
  if (job.settings().impute.rows == 0) return {Need::Cause::kImputer, 0};
  const std::vector<Encoding> views = plain_views(job.model->schema);
  const std::vector<size_t> counts = coordinates_of(views);
  double coordinates = 0;
  double values = 0;
  for (size_t v = 0; v < views.size(); ++v) {
    coordinates += static_cast<double>(counts[v]);
    values += static_cast<double>(views[v].width() * (4 + (counts[v] < views[v].width() ? counts[v] : 0)));
  }
  // It is held twice while it is sent, written or read again.
  return {Need::Cause::kImputer, 2 * floats(values + kMostGaussians * coordinates * coordinates)};
}

std::vector<Moment> imputer_needs(const Job& job) {
  if (job.settings().impute.rows == 0) return {};
  const std::vector<Encoding> views = plain_views(job.model->schema);
  const std::vector<size_t> counts = coordinates_of(views);
  const double rows = std::min(static_cast<double>(job.settings().impute.rows), job.file_rows);
  const auto block = std::min(static_cast<double>(cell_block_rows(views)), job.file_rows);
  double sample = 0;
  double for_axes = 0;
  double coordinates = 0;
  double cells = 0;
  for (size_t v = 0; v < views.size(); ++v) {
    const double own = rows * job.sizes.at(views[v].key).read_bytes();
    const auto width = static_cast<double>(views[v].width());
    const auto count = static_cast<double>(counts[v]);
    sample += own;
    coordinates += count;
    cells += block * width;
    if (count < width) for_axes = std::max(for_axes, 3 * own + floats(4 * (count + 16) * (width + rows)));
  }
  const double for_committee = floats(7 * rows * coordinates);
  const double for_blocks = floats(8 * cells + 24 * block * coordinates + 256 * rows);
  const Moment own{
      {Need::Cause::kModel, floats(job.parameters())},
      stored_imputer(job),
      {Need::Cause::kImputer, sample + std::max(for_axes, for_committee) + for_blocks, Need::Holder::kRoot}};
  return {loaded_rows(job) + own};
}

}  // namespace manywing
