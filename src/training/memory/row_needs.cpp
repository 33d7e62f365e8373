#include "training/memory/needs.h"
#include "training/training_data.h"

namespace manywing {
namespace {

using Cause = Need::Cause;
using Holder = Need::Holder;

double rows_of(const TrainingSplits& partition, const char* split, size_t drawn) {
  return static_cast<double>(partition.data.has(split) ? partition.data.split(split).rows() : drawn);
}

/// What the root takes to fit a projection of `inputs` columns on `outputs`.
double projection_bytes(double sample_rows, double sample_bytes, double inputs, double outputs) {
  const double axes = 1.25 * outputs + 16;
  const bool takes_all_axes = inputs <= std::clamp(8 * axes, 512.0, std::max(4096.0, axes));
  const double order = takes_all_axes ? inputs : axes;
  return 2 * sample_bytes + floats(3 * (sample_rows + inputs) * std::min(axes, inputs) + 7 * order * order);
}

}  // namespace

Moment operator+(Moment some, const Moment& more) {
  const auto kind_of = [](const Need& need) { return std::tuple(need.cause, need.holder, need.is_touched); };
  for (const Need& need : more) {
    const auto same = std::ranges::find(some, kind_of(need), kind_of);
    if (same == some.end()) {
      some.push_back(need);
    } else {
      same->bytes += need.bytes;
    }
  }
  return some;
}

Job::Job(const TrainedModel& trained, const TrainingSplits& partition, RowSizes row_sizes)
    : model(&trained),
      sizes(std::move(row_sizes)),
      file_rows(static_cast<double>(partition.whole.rows())),
      training_rows(static_cast<double>(partition.assignment.training_rows())),
      lanes(static_cast<double>(partition.assignment.lanes())) {
  for (const ParameterShape& shape : trained.shapes()) shapes.emplace(shape.path(), shape);
  const HeldOut drawn = held_out_rows(trained.settings.data, facts_of(partition.data));
  validation_rows = rows_of(partition, "validation", drawn.validation);
  test_rows = rows_of(partition, "test", drawn.test);
}

double Job::row_bytes() const {
  double bytes = floats(kept_outputs(*model));
  for (const Encoding* array : arrays_to_load(model->schema))
    bytes += std::max(sizes.at(array->key).read_bytes(), sizes.at(array->key).bytes());
  return bytes;
}

bool Job::spills() const {
  const auto limit = static_cast<double>(settings().data.memory.bytes);
  return limit > 0 && row_bytes() * own_rows() > limit;
}

Moment loaded_rows(const Job& job) {
  // A rank lists its own rows three times over, and the training rows of all ranks twice.
  Moment needs{{Cause::kRows, sizeof(std::uint32_t) * (3 * job.own_rows() + 2 * job.file_rows)}};
  const bool spills = job.spills();
  if (spills) needs.push_back({Cause::kRows, 0.6 * static_cast<double>(job.settings().data.memory.bytes)});
  for (const Encoding* array : arrays_to_load(job.model->schema)) {
    const RowSize& size = job.sizes.at(array->key);
    if (!spills) needs.push_back({Cause::kRows, size.bytes() * job.own_rows()});
    needs.push_back({Cause::kValidation, size.bytes() * job.validation_rows / job.ranks * (size.is_sparse ? 2 : 1)});
    double inputs = size.read_width;
    for (const Transform& step : array->transforms) {
      const auto outputs = static_cast<double>(step.columns);
      needs.push_back({Cause::kProjection, floats(inputs * (outputs + 2))});
      if (outputs > 0) inputs = outputs;
    }
  }
  return needs;
}

std::vector<Moment> loading_needs(const Job& job) {
  constexpr double kStatisticsBytes = 100;  // for each column
  const Moment loaded = Moment() + loaded_rows(job);
  const double parameters = job.parameters();
  const bool spills = job.spills();
  std::vector<Moment> moments;
  for (const Encoding* array : arrays_to_load(job.model->schema)) {
    const RowSize& size = job.sizes.at(array->key);
    Moment needs = loaded;
    needs.push_back({Cause::kModel, floats(parameters) + kStatisticsBytes * size.read_width});
    // These make new rows beside the old. Gaps are listed as they come, so their lists grow in leaps.
    const double held = (spills ? 0 : job.own_rows()) + job.validation_rows / job.ranks;
    if (array->is_projected() || array->coding() != nullptr || !array->marked.empty())
      needs.push_back({Cause::kRows, size.read_bytes() * held});
    if (size.gaps) needs.push_back({Cause::kRows, floats(3 * *size.gaps * held)});
    moments.push_back(needs);

    const double sample = std::min(kProjectionRows, job.training_rows);
    double inputs = size.read_width;
    double row = size.read_bytes();
    for (const Transform& step : array->transforms) {
      const auto outputs = static_cast<double>(step.columns);
      if (outputs == 0) continue;
      const double fitting = step.type->projection == &kLandmarkKernel
                                 ? 2 * sample * row + floats(2 * inputs * outputs)
                                 : projection_bytes(sample, sample * row, inputs, outputs);
      moments.push_back(needs + Moment{{Cause::kProjection, fitting, Holder::kRoot}});
      inputs = outputs;
      row = floats(outputs);
    }
  }
  return moments;
}

}  // namespace manywing
