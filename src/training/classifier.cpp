#include "training/classifier.h"

#include "kernels/cpu/vectors.h"
#include "models/harmonium/topics.h"
#include "parallel/row_exchange.h"

namespace manywing {
namespace {

double hinge_losses(ConstWindow topics, std::span<const std::uint32_t> classes, ConstWindow classifier) {
  Matrix scores(1, classifier.columns);
  double total = 0;
  for (size_t r = 0; r < topics.rows; ++r) {
    Multiplier(Engine::kTiles).multiply(topics.slice_rows(r, 1), classifier, scores.window());
    scores(0, classes[r]) -= 1;
    total += std::ranges::max(scores.flat()) - scores(0, classes[r]);
  }
  return total;
}

}  // namespace

double fit_classifier(const Context& context, double c1, double c2, const std::function<Matrix(size_t)>& topics_of) {
  const Stream& stream = context.data.stream;
  RowGatherer all_topics(context.collective);
  RowGatherer all_labels(context.collective);
  OwnedInput space;
  for (size_t block = 0; block < stream.blocks(); ++block) {
    const Rows target = context.data.training.targets.front()->read(block, space).values;
    std::vector<std::uint32_t> numbers(stream.rows_in(block).begin(), stream.rows_in(block).end());
    for (size_t r = 0; r < numbers.size(); ++r) {
      if (all_within(target.values(r), 0)) numbers[r] = kLeftOut;
    }
    RowStore own_labels(target.columns(), true);
    own_labels.append(target);
    all_topics.add(topics_of(block).window(), numbers);
    all_labels.add(own_labels.window(), numbers);
  }
  const RowStore topics = std::move(all_topics).sorted();
  const RowStore labels = std::move(all_labels).sorted();
  Parameter& classifier =
      context.model.parameters.at(LayerId::head(context.settings().tasks.front().name), Role::kWeight);
  double losses = 0;
  context.collective.on_root("solving the SVM", [&] {
    std::vector<std::uint32_t> classes;
    for (size_t r = 0; r < labels.rows(); ++r) classes.push_back(labels.window().indices(r).front());
    const double cost = c2 / (c1 * static_cast<double>(std::max<size_t>(1, classes.size())));
    copy(solve_svm(topics.window().dense(), classes, classifier.columns(), cost).window(), classifier.values());
    losses = hinge_losses(topics.window().dense(), classes, classifier.values());
  });
  context.collective.broadcast_values(classifier.flat());
  return losses;
}

void add_candidates(const HarmoniumSettings& search, const std::function<StagePlan(double, double)>& plan_stage,
                    Plan& plan) {
  const bool searches = search.c1.size() * search.c2.size() > 1;
  plan.select_key = "harmonium.select";
  plan.select = searches ? search.select : Selector::kLast;
  for (const double c1 : search.c1) {
    for (const double c2 : search.c2) {
      plan.stages.push_back(plan_stage(c1, c2));
      if (searches) plan.stages.back().candidate = {{"c1", c1}, {"c2", c2}};
    }
  }
}

}  // namespace manywing
