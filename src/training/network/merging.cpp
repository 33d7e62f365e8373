#include "training/network/merging.h"

#include "kernels/cholesky.h"
#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

// The tiles give the same bits on any threads.
Matrix times(ConstWindow a, ConstWindow b) {
  Matrix result(a.rows, b.columns);
  Multiplier(Engine::kTiles).multiply(a, b, result.window());
  return result;
}

/// The heads side by side: a row for each dimension of the embedding, and a last one for the biases.
Matrix heads_of(const TrainedModel& model) {
  Matrix by_output(0, model.dimensions() + 1);
  for (size_t t = 0; t < model.settings.tasks.size(); ++t) {
    if (!model.settings.tasks[t].has_head()) continue;
    const Layer head = model.head(t);
    Matrix own(head.weight().values());
    own.append_rows(head.bias().values());
    by_output.append_rows(transposed(own.window()).window());
  }
  return transposed(by_output.window());
}

/// An affine map, as its matrix and a last row for the shift. It brings `own` near to `first`, and from its result the
/// first's heads give the scores that the own heads gave.
Matrix alignment(ConstWindow own, ConstWindow first, const Matrix& own_heads, const Matrix& first_heads) {
  constexpr float kRidge = 1e-3F;
  constexpr float kRounding = 1e-6F;
  constexpr size_t kRefinements = 4;
  const size_t dimensions = own.columns;
  Matrix map = least_squares(own, first, kRidge);
  map.resize_rows(dimensions + 1);

  const ConstWindow weights = first_heads.top(dimensions);
  Matrix identity(dimensions, dimensions);
  for (size_t d = 0; d < dimensions; ++d) identity(d, d) = 1;
  const Matrix from_scores = least_squares(weights, identity.window(), kRounding);
  for (size_t round = 0; round < kRefinements; ++round) {
    Matrix lacking = times(map.window(), weights);
    add_scaled(first_heads.row(dimensions), 1, lacking.row(dimensions));
    subtract(own_heads.flat(), lacking.flat(), lacking.flat());
    add_scaled(times(lacking.window(), from_scores.window()).flat(), 1, map.flat());
  }
  return map;
}

void map_output(const LayerId& layer, const Matrix& map, Parameters& parameters) {
  const ConstWindow matrix = map.top(map.columns());
  for (const Role role : {Role::kWeight, Role::kBias}) {
    const Window values = parameters.at(layer, role).values();
    copy(times(values, matrix).window(), values);
  }
  add_scaled(map.row(map.columns()), 1, parameters.at(layer, Role::kBias).flat());
}

}  // namespace

void merge_members(std::span<const TrainedModel* const> members, std::span<const Input> views, TrainedModel& model) {
  const TrainedModel& first = *members.front();
  const Matrix first_embedding = first.block_embedder().embed(views);
  const LayerId top = LayerId::joint(model.settings.joint.hidden.size() - 1);
  for (size_t m = 0; m < members.size(); ++m) {
    for (const ParameterShape& shape : first.shapes()) {
      const Parameter& own = members[m]->parameters.at(shape.layer, shape.role);
      const bool is_head = model.parameters.find(shape.layer, shape.role) != nullptr;
      Parameter& merged = model.parameters.at(is_head ? shape.layer : shape.layer.in_member(m), shape.role);
      if (!is_head || m == 0) {
        copy(own.values(), merged.values());
      } else if (shape.role == Role::kCutPoints) {
        const float share = 1 / static_cast<float>(m + 1);
        scale(merged.flat(), 1 - share);
        add_scaled(own.flat(), share, merged.flat());
      }
    }
    if (m == 0) continue;
    const Matrix embedding = members[m]->block_embedder().embed(views);
    map_output(top.in_member(m),
               alignment(embedding.window(), first_embedding.window(), heads_of(*members[m]), heads_of(first)),
               model.parameters);
  }
}

}  // namespace manywing
