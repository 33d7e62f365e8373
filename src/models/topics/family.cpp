#include "models/model_family.h"
#include "models/topics/topic_model.h"

namespace manywing {
namespace {

std::vector<ParameterShape> topic_model_shapes(const Settings& settings, const Widths& widths) {
  const size_t topics = settings.joint.hidden.front();
  std::vector<ParameterShape> all;
  for (size_t v = 0; v < settings.views.size(); ++v) {
    const bool is_real = settings.views[v].type == ViewType::kReal;
    for (const Role role : is_real ? std::vector{Role::kMean, Role::kSigma} : std::vector{Role::kLogProbability})
      all.push_back({LayerId::of_view(settings.views[v].name), role, widths.views[v], topics});
  }
  if (settings.model == ModelKind::kGmMix) all.push_back({LayerId::joint(0), Role::kLogProbability, 1, topics});
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    all.push_back({LayerId::head(settings.tasks[t].name), Role::kWeight, topics, widths.tasks[t]});
    all.push_back({LayerId::head(settings.tasks[t].name), Role::kBias, 1, widths.tasks[t]});
  }
  return all;
}

std::vector<Operation> mixture_operations(const Settings& settings, const Parameters& parameters) {
  const size_t views = settings.views.size();
  std::vector<Operation> list;
  Operation total{Operation::Kind::kSum, {}};
  for (size_t v = 0; v < views; ++v) {
    const LayerId id = LayerId::of_view(settings.views[v].name);
    if (settings.views[v].type == ViewType::kReal) {
      list.push_back(
          {Operation::Kind::kLogDensity, {v}, &parameters.at(id, Role::kMean), &parameters.at(id, Role::kSigma)});
    } else {
      list.push_back({Operation::Kind::kDense, {v}, &parameters.at(id, Role::kLogProbability)});
    }
    total.inputs.push_back(views + v);
  }
  list.push_back(total);
  list.push_back(
      {Operation::Kind::kSoftmax, {2 * views}, nullptr, &parameters.at(LayerId::joint(0), Role::kLogProbability)});
  return list;
}

/// The embedding is the posterior mean of a row's proportions of the topics.
class Proportions final : public Embedder {
 public:
  Proportions(const Settings& settings, const Parameters& parameters, size_t most_rows)
      : model_(settings, parameters), proportions_(most_rows, settings.joint.hidden.front()) {
    if (settings.model == ModelKind::kGmMix) operations_ = mixture_operations(settings, parameters);
  }

  size_t dimensions() const override { return proportions_.columns(); }
  size_t most_rows() const override { return proportions_.rows(); }
  std::vector<Operation> operations() const override { return operations_; }

  ConstWindow embed(std::span<const Input> views) override {
    const Window result = proportions_.top(views.front().values.rows());
    model_.prepare();
    for (size_t r = 0; r < result.rows; ++r) {
      model_.take_row(views, r);
      std::ranges::copy(model_.infer().proportions, result.row(r).begin());
    }
    return result;
  }

 private:
  TopicModel model_;
  Matrix proportions_;
  std::vector<Operation> operations_;
};

std::unique_ptr<Embedder> topic_model_embedder(const Settings& settings, const Parameters& parameters,
                                               Compute compute) {
  return std::make_unique<Proportions>(settings, parameters, compute.most_rows);
}

}  // namespace

const ModelFamily kTopicModels{topic_model_shapes, topic_model_embedder};

}  // namespace manywing
