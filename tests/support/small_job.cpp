#include "support/small_job.h"

#include "config/read.h"

namespace manywing {

SmallJob::SmallJob(const std::string& toml, float weight_deviation) {
  constexpr size_t kRows = 12;
  write_hdf5(folder / "data.h5", kDataFormat, [&](const Node& root) {
    const auto add = [&](const std::string& name, const Matrix& values) {
      root.write("train/" + name, values.flat(), {kRows, values.columns()}, Stored::kFloat32);
    };
    add("real", random_matrix(kRows, 3, 1));
    add("count", random_counts(kRows, 5, 2, 3));
    add("flags", random_counts(kRows, 4, 3, 1));
    add("tags", random_counts(kRows, 30, 4, 1, 0.06F));
    add("class", random_counts(kRows, 1, 5, 2, 0.7F));
    add("codes", random_counts(kRows, 2, 6, 2, 0.7F));
    add("places", random_counts(kRows, 5, 7, 3, 0.7F));
    add("mask", random_counts(kRows, 1, 8, 1, 0.6F));
  });
  Settings settings =
      read_settings({toml,
                     folder / "job.toml",
                     {"data.file=" + (folder / "data.h5").string(), "data.validation_fraction=0", "batch_size=7"}});
  const Partition partition(settings, 1);
  complete_settings(settings, partition.assignment.steps_per_epoch());
  model = TrainedModel::plan(settings);
  for (Encoding& view : model.views) survey(view, {partition.whole});
  for (Encoding& task : model.tasks) survey(task, {partition.whole});
  std::vector<ParameterShape> shapes = model.shapes();
  for (ParameterShape& shape : shapes) shape.deviation = weight_deviation;
  model.parameters = make_parameters(shapes, Key(1));
  data.emplace(partition, model, collective);
}

Step SmallJob::step(size_t number) {
  const Batch batch = data->stream.batch(Key(1), number % data->stream.steps());
  return {batch, {Key(2).with(number), batch.rows}, number};
}

}  // namespace manywing
