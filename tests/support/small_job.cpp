#include "support/small_job.h"

#include "core/text.h"

#include <cmath>

namespace manywing {

Dataset small_data() {
  constexpr size_t kRows = 12;
  const auto source = std::make_shared<MemorySource>();
  const auto add = [&](const std::string& name, Matrix values) {
    const auto owner = std::make_shared<Matrix>(std::move(values));
    source->add("train/" + name, owner->window(), owner);
  };
  add("real", random_matrix(kRows, 3, 1));
  add("count", random_counts(kRows, 5, 2, 3));
  add("flags", random_counts(kRows, 4, 3, 1));
  add("tags", random_counts(kRows, 30, 4, 1, 0.06F));
  add("class", random_counts(kRows, 1, 5, 2, 0.7F));
  add("codes", random_counts(kRows, 2, 6, 2, 0.7F));
  add("places", random_counts(kRows, 5, 7, 3, 0.7F));
  add("mask", random_counts(kRows, 1, 8, 1, 0.6F));
  for (const std::string name : {"real", "count", "flags"}) {
    Matrix values(kRows, source->open("/train/" + name)->columns());
    source->open("/train/" + name)->read(0, kRows).window().copy_to(values.window());
    for (size_t i = 0; i < values.flat().size(); i += 7) values.flat()[i] = std::nanf("");
    add(name + "_with_gaps", std::move(values));
  }
  return Dataset(source);
}

Collective& alone() {
  static SingleProcess collective;
  return collective;
}

/// Its lines that choose the method become overrides, so that the method passes over the shared keys that it cannot
/// use.
static Config small_config(const std::string& toml) {
  Config config{"model = 'dbn'\n", {}, {"data.validation_fraction=0", "batch_size=7"}};
  for (const std::string& line : split_at(toml, '\n')) {
    const bool is_method = line.starts_with("model =") || line.starts_with("finetune.optimizer =");
    if (is_method) config.overrides.push_back(line);
    if (!is_method) config.toml += line + "\n";
  }
  return config;
}

SmallJob::SmallJob(const std::string& toml, float weight_deviation, Collective& ranks)
    : collective(ranks),
      start(fresh_start({small_config(toml), small_data()}, ranks)),
      data(start.data, model.settings, model.schema, ranks) {
  for (ParameterShape shape : model.shapes()) {
    shape.deviation = weight_deviation;
    model.parameters.set(shape.path(), shape.starting_values(Key(1)));
  }
}

Step SmallJob::step(size_t number) {
  const Batch batch = data.batch(Key(1), number % data.stream.steps());
  return {batch, {Key(2).with(number), batch.rows}, number};
}

void SmallJob::expect_steps_allocate_nothing() {
  for (const StagePlan& plan : plan_training(model).stages) {
    const auto stage = plan.make(context());
    stage->begin();
    std::vector<ExactSum> losses(stage->loss_names().size());
    const size_t before = allocations();
    for (size_t number = 0; number < 3; ++number) stage->step(step(number), losses);
    EXPECT_EQ(allocations(), before) << plan.name;
    context().collective.sum(std::span(losses));
    EXPECT_NE(losses[0].value(), 0);
  }
}

}  // namespace manywing
