#include "models/harmonium/topics.h"

namespace manywing {
namespace {

std::vector<ParameterShape> harmonium_shapes(const Settings& settings, const Widths& widths) {
  constexpr double kSmall = 0.01;
  const size_t topics = settings.joint.hidden.front();
  std::vector<ParameterShape> all;
  const auto add_wing = [&](const LayerId& wing, const UnitType& type, size_t columns) {
    all.push_back({wing, Role::kWeight, columns, topics, kSmall});
    for (const Role role : type.wing_arrays) all.push_back({wing, role, 1, columns});
  };
  for (size_t v = 0; v < settings.views.size(); ++v) {
    add_wing(LayerId::of_view(settings.views[v].name), units_of(settings.views[v].type), widths.views[v]);
  }
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    const std::string& task = settings.tasks[t].name;
    all.push_back({LayerId::head(task), Role::kWeight, topics, widths.tasks[t], settings.has_hinge() ? 1.0 : 0.0});
    all.push_back({LayerId::head(task), Role::kBias, 1, widths.tasks[t]});
    if (settings.has_label_wing()) add_wing(LayerId::label_wing(task), kCategoricalUnits, widths.tasks[t]);
  }
  return all;
}

std::unique_ptr<Embedder> harmonium_embedder(const Settings& settings, const Parameters& parameters, Compute compute) {
  return std::make_unique<Topics>(settings, parameters, compute);
}

}  // namespace

const ModelFamily kHarmoniums{harmonium_shapes, harmonium_embedder};

Topics::Topics(const Settings& settings, const Parameters& parameters, Compute compute)
    : multiplier_(compute.multiplier), topics_(compute.most_rows, settings.joint.hidden.front()) {
  for (const ViewSettings& view : settings.views)
    weights_.push_back(&parameters.at(LayerId::of_view(view.name), Role::kWeight));
  for (const TaskSettings& task : settings.tasks) {
    scores_ = Matrix(compute.most_rows, parameters.at(LayerId::head(task.name), Role::kWeight).columns());
  }
}

std::vector<Operation> Topics::operations() const {
  std::vector<Operation> list;
  Operation total{Operation::Kind::kSum, {}};
  for (size_t v = 0; v < weights_.size(); ++v) {
    list.push_back({Operation::Kind::kDense, {v}, weights_[v]});
    total.inputs.push_back(weights_.size() + v);
  }
  list.push_back(total);
  return list;
}

ConstWindow Topics::embed(std::span<const Input> views) {
  const Window topics = topics_.top(views.front().values.rows());
  for (size_t v = 0; v < views.size(); ++v) {
    multiplier_.multiply(views[v].values, weights_[v]->values(), topics, v == 0 ? Write::kReplace : Write::kAdd);
  }
  return topics;
}

void Topics::add_hinge(std::span<const Input> views, const Input& labels, ConstWindow classifier, float weight,
                       GradientSum& gradient, ExactSum& loss) {
  const Window scores = scores_.top(labels.values.rows());
  multiplier_.multiply(embed(views), classifier, scores);
  // The paper's printed sub-gradient is garbled. With c the rival of the true class y, the loss is
  // [c != y] + (V_c - V_y) . v at the data's own topics v, so its gradient with respect to v is V_c - V_y.
  const Window slope = topics_.top(scores.rows);
  fill(slope, 0);
  for (size_t r = 0; r < scores.rows; ++r) {
    labels.values.for_each_nonzero(r, [&](size_t truth, float /*one*/) {
      const auto row = scores.row(r);
      row[truth] -= 1;
      const size_t rival = index_of_largest(row);
      loss.add(weight * (row[rival] - row[truth]));
      for (size_t k = 0; k < slope.columns; ++k) slope(r, k) = weight * (classifier(k, rival) - classifier(k, truth));
    });
  }
  for (size_t v = 0; v < views.size(); ++v) gradient.add_products(*weights_[v], views[v].values, slope);
}

}  // namespace manywing
