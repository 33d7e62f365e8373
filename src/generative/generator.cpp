#include "generative/generator.h"

#include <numeric>

#include "models/model_family.h"

namespace manywing {
namespace {

VisibleUnits units_under(const Parameters& parameters, const LayerId& layer, const UnitType& type = kBinaryUnits,
                         std::vector<size_t> groups = {}) {
  const Parameter* sigma = parameters.find(layer, Role::kSigma);
  return {parameters.at(layer, Role::kWeight).values(), parameters.at(layer, Role::kVisibleBias).flat(), type,
          std::move(groups), sigma == nullptr ? std::span<const float>() : sigma->flat()};
}

VisibleUnits units_of_view(const GeneratorSource& source, size_t view) {
  const ViewSettings& own = source.settings.views[view];
  return units_under(source.parameters, LayerId::of_view(own.name), units_of(own.type), source.groups[view]);
}

Matrix draw_from(const VisibleUnits& units, ConstWindow hidden, std::span<const float> totals, Noise noise,
                 bool gives_means = false) {
  const Matrix like = units.rows_with(totals);
  Matrix values(hidden.rows, units.columns());
  units.draw(hidden, 1, units.bias(), like.window(), gives_means ? std::nullopt : std::optional(noise),
             values.window());
  return values;
}

/// Owns the evidence of units that no row has.
class Unknown {
 public:
  Unknown(size_t rows, size_t columns)
      : field_{RowStore(Matrix(rows, columns)), std::vector<float>(rows)}, ones_(rows, 1) {}
  Evidence evidence() const { return {field_.window(), ones_}; }

 private:
  OwnedInput field_;
  std::vector<float> ones_;
};

/// The views lie right under the hidden units. So may a harmonium's label, which is drawn with them and then dropped.
class FlatGenerator final : public Generator {
 public:
  FlatGenerator(TwoLayers layers, std::vector<size_t> views) : layers_(std::move(layers)), views_(std::move(views)) {}

  std::vector<Matrix> draw(std::span<const Evidence> evidence, const Chaining& how) const override {
    std::vector<Evidence> own;
    for (const size_t v : views_) own.push_back(evidence[v]);
    const bool has_label = layers_.parts.size() > views_.size();
    const Unknown label(how.noise.rows.size(), has_label ? layers_.parts.back().columns() : 0);
    if (has_label) own.push_back(label.evidence());
    const Matrix hidden = layers_.draw_hidden(own, how.steps, how.noise.with(0));

    std::vector<Matrix> drawn(evidence.size());
    for (size_t p = 0; p < views_.size(); ++p)
      drawn[views_[p]] =
          draw_from(layers_.parts[p], hidden.window(), own[p].totals, how.noise.with(p + 1), how.gives_means);
    return drawn;
  }

 private:
  TwoLayers layers_;
  std::vector<size_t> views_;
};

/// Gibbs sampling in the top RBM, and then one pass down through the layers (Hinton, Osindero and Teh 2006).
class DbnGenerator final : public Generator {
 public:
  DbnGenerator(const GeneratorSource& source, size_t top)
      : embedders_(layered_architecture(source.settings, source.parameters, {0, Multiplier(Engine::kTiles)}).towers) {
    const Parameters& parameters = source.parameters;
    for (size_t v = 0; v < embedders_.size(); ++v) {
      std::vector<VisibleUnits>& tower = towers_.emplace_back(1, units_of_view(source, v));
      for (const Layer& layer : embedders_[v].from(1).layers) tower.push_back(units_under(parameters, layer.id()));
    }
    const ConstWindow weight = parameters.at(LayerId::joint(0), Role::kWeight).values();
    const std::span bias = parameters.at(LayerId::joint(0), Role::kVisibleBias).flat();
    joint_.push_back({{}, parameters.at(LayerId::joint(0), Role::kBias).flat()});
    size_t first = 0;
    for (const Stack& tower : embedders_) {
      const size_t width = tower.outputs();
      joint_[0].parts.push_back({weight.slice_rows(first, width), bias.subspan(first, width), kBinaryUnits, {}});
      first += width;
    }
    for (size_t depth = 1; depth <= top; ++depth) {
      const LayerId layer = LayerId::joint(depth);
      joint_.push_back({{units_under(parameters, layer)}, parameters.at(layer, Role::kBias).flat()});
    }
  }

  std::vector<Matrix> draw(std::span<const Evidence> evidence, const Chaining& how) const override {
    const std::vector<float> ones(how.noise.rows.size(), 1);
    const Noise joint_noise = how.noise.with(0);
    Matrix hidden = draw_top(evidence, ones, how.steps, joint_noise.with(0));
    for (size_t depth = joint_.size() - 1; depth > 0; --depth)
      hidden = draw_from(joint_[depth].parts.front(), hidden.window(), ones, joint_noise.with(depth));

    std::vector<Matrix> drawn;
    for (size_t v = 0; v < towers_.size(); ++v) {
      const Noise noise = how.noise.with(v + 1);
      Matrix values = draw_from(joint_[0].parts[v], hidden.window(), ones, noise.with(towers_[v].size()));
      for (size_t depth = towers_[v].size() - 1; depth > 0; --depth)
        values = draw_from(towers_[v][depth], values.window(), ones, noise.with(depth));
      drawn.push_back(draw_from(towers_[v][0], values.window(), evidence[v].totals, noise.with(0), how.gives_means));
    }
    return drawn;
  }

 private:
  Matrix draw_top(std::span<const Evidence> evidence, std::span<const float> ones, size_t steps, Noise noise) const {
    if (joint_.size() > 1) {
      const Unknown below(ones.size(), joint_.back().parts.front().columns());
      return joint_.back().draw_hidden(std::array{below.evidence()}, steps, noise);
    }
    std::vector<Matrix> outputs;
    std::vector<Evidence> above_towers;
    outputs.reserve(evidence.size());
    for (size_t v = 0; v < evidence.size(); ++v) {
      outputs.emplace_back(Network(Architecture::of(embedders_[v]), ones.size()).embed({&evidence[v].given, 1}));
      above_towers.push_back({{outputs.back().window(), evidence[v].given.present}, ones});
    }
    return joint_.front().draw_hidden(above_towers, steps, noise);
  }

  std::vector<Stack> embedders_;
  std::vector<std::vector<VisibleUnits>> towers_;  ///< for each view, the units under each of its layers
  std::vector<TwoLayers> joint_;                   ///< the first has a part for each view
};

}  // namespace

std::unique_ptr<Generator> rbm_generator(const GeneratorSource& source, size_t view) {
  const ViewSettings& own = source.settings.views[view];
  TwoLayers rbm{{units_of_view(source, view)},
                source.parameters.at(LayerId::of_view(own.name), Role::kBias).flat(),
                units_of(own.type).bias_per_count};
  return std::make_unique<FlatGenerator>(std::move(rbm), std::vector{view});
}

std::unique_ptr<Generator> dbn_generator(const GeneratorSource& source, size_t top) {
  return std::make_unique<DbnGenerator>(source, top);
}

std::unique_ptr<Generator> harmonium_generator(const GeneratorSource& source) {
  std::vector<size_t> views(source.settings.views.size());
  std::iota(views.begin(), views.end(), 0);
  TwoLayers harmonium;
  for (const size_t v : views) harmonium.parts.push_back(units_of_view(source, v));
  if (source.settings.has_label_wing()) {
    const LayerId wing = LayerId::label_wing(source.settings.tasks.front().name);
    const size_t classes = source.parameters.at(wing, Role::kWeight).rows();
    harmonium.parts.push_back(units_under(source.parameters, wing, kCategoricalUnits, {classes}));
  }
  return std::make_unique<FlatGenerator>(std::move(harmonium), std::move(views));
}

}  // namespace manywing
