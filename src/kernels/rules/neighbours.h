#pragma once

#include <limits>

#include "kernels/rules/rule.h"

// The rules of the task that asks a row to choose the same neighbours by its embedding as by its target. "All rows" are
// those of all threads and ranks, among which the own rows start at `first`.
namespace manywing::rules {

/// Whether a vector of this length can be scaled to length 1.
constexpr bool is_usable_length(float length) {
  return length >= std::numeric_limits<float>::min() && length <= std::numeric_limits<float>::max();
}

/// Returns a vector's length. One that is not finite makes the loss so too.
MANYWING_ANYWHERE float checked_length(auto ops, std::span<const float> vector, ExactSum& loss) {
  const auto length = static_cast<float>(std::sqrt(ops.precise_dot(vector, vector)));
  if (!(length <= std::numeric_limits<float>::max())) ops.once([&] { ops.add(loss, length); });
  return length;
}

/// So far below any real logit that it counts for nothing.
constexpr float never_chosen(float sharpness) { return -sharpness - 50; }

/// Replaces the values for the rows whose weight is 0.
MANYWING_ANYWHERE void leave_out(auto ops, std::span<float> values, std::span<const float> weights, float instead) {
  ops.each(values.size(), [=](size_t other) {
    const float value = values[other];
    values[other] = weights[other] == 0 ? instead : value;
  });
}

/// Adds a gradient at vectors of unit length to `result`, as the gradient before they were scaled to that length.
/// Nothing along a vector itself gets past the scaling.
struct AddThroughUnitLength {
  Window slopes;  ///< are used up
  ConstWindow units;
  ConstWindow lengths;
  ConstWindow row_weights;
  float weight;
  float sharpness;
  Window result;

  void list(auto& uses) { uses.writes(slopes).reads(units).reads(lengths).reads(row_weights).writes(result); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    if (row_weights(r, 0) == 0) return;
    ops.add_scaled(units.row(r), -ops.dot(slopes.row(r), units.row(r)), slopes.row(r));
    ops.add_scaled(slopes.row(r), weight * row_weights(r, 0) * sharpness / lengths(r, 0), result.row(r));
  }
};

/// Writes the embedding at unit length and the weight of a row that takes part. Both start as zeros.
struct JoinNeighbours {
  ConstWindow embedding;
  Rows targets;
  Presence presence;
  Window units;
  Window row_weights;
  Window lengths;
  ExactSum* loss;

  void list(auto& uses) {
    uses.reads(embedding).reads(targets).reads(presence.marks);
    uses.writes(units).writes(row_weights).writes(lengths).adds_to(loss);
  }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const float length = checked_length(ops, embedding.row(r), *loss);
    ops.set(lengths(r, 0), length);
    if (!presence.has(r) || ops.are_zeros(ops.stored(targets, r)) || !is_usable_length(length)) return;
    ops.affine(embedding.row(r), 1 / length, 0, units.row(r));
    ops.set(row_weights(r, 0), presence.weight(r));
  }
};

/// Copies the target of a row that takes part, at unit length.
struct UnitTarget {
  Rows targets;
  ConstWindow row_weights;
  Window units;

  void list(auto& uses) { uses.reads(targets).reads(row_weights).writes(units); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    if (row_weights(r, 0) == 0) return;
    ops.copy_row(targets, r, units.row(r));
    ops.normalize_softly(units.row(r), 0);
  }
};

/// For all rows. It lays their weights out as one row, and the logarithms of those as another.
struct ListWeights {
  ConstWindow row_weights;
  Window lists;

  void list(auto& uses) { uses.reads(row_weights).writes_all(lists); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const float weight = row_weights(r, 0);
    ops.set(lists(0, r), weight);
    ops.set(lists(1, r), weight == 0 || weight == 1 ? 0 : std::log(weight));
  }
};

/// Turns a row's cosines with all rows into logits, notes the log of both softmax totals, and adds their KL divergence.
struct ChooseNeighbours {
  size_t first;
  float weight;
  float given_sharpness;
  float wanted_sharpness;
  ConstWindow weight_lists;
  Window given;
  Window wanted;
  Window log_totals;  ///< [own rows x 2]
  Window chances;
  ExactSum* loss;

  void list(auto& uses) {
    uses.reads_all(weight_lists).writes(given).writes(wanted).writes(log_totals).scratch(chances).adds_to(loss);
  }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const std::span<float> differences = chances.row(r).first(given.columns);
    const std::span<float> wanted_chances = chances.row(r).last(given.columns);
    const double given_total = choose(ops, given.row(r), given_sharpness, first + r, differences);
    const double wanted_total = choose(ops, wanted.row(r), wanted_sharpness, first + r, wanted_chances);
    ops.set(log_totals(r, 0), static_cast<float>(given_total));
    ops.set(log_totals(r, 1), static_cast<float>(wanted_total));
    const float row_weight = weight_lists(0, first + r);
    if (row_weight == 0) return;
    ops.subtract(wanted.row(r), given.row(r), differences);
    const double divergence = ops.dot(wanted_chances, differences) - wanted_total + given_total;
    ops.once([&] { ops.add(*loss, weight * row_weight * divergence); });
  }

  /// Returns the log of the softmax's total.
  MANYWING_ANYWHERE double choose(auto ops, std::span<float> logits, float sharpness, size_t row,
                                  std::span<float> own_chances) const {
    ops.affine(logits, sharpness, 0, logits);
    ops.add_scaled(weight_lists.row(1), 1, logits);
    leave_out(ops, logits, weight_lists.row(0), never_chosen(sharpness));
    ops.set(logits[row], never_chosen(sharpness));
    ops.copy(logits, own_chances);
    return ops.softmax(own_chances, 1);
  }
};

/// Turns the `given` logits into the gradient at them. Cosines are symmetric. So with the totals of all rows, a rank
/// can tell how they choose its own.
struct PullNeighbours {
  size_t first;
  ConstWindow weight_lists;
  ConstWindow log_totals;  ///< [all rows x 2], without gaps
  Window given;
  Window wanted;
  Window chances;

  void list(auto& uses) {
    uses.reads_all(weight_lists).reads_all(log_totals).writes(given).writes(wanted).scratch(chances);
  }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const std::span<float> own_chances = chances.row(r).first(given.columns);
    for (size_t side = 0; side < 2; ++side) {
      const std::span<float> logits = side == 0 ? given.row(r) : wanted.row(r);
      ops.affine(logits, 1, -log_totals(first + r, side), own_chances);
      ops.each(logits.size(),
               [=, totals = log_totals.data + side](size_t other) { logits[other] -= totals[2 * other]; });
      ops.exponentiate(own_chances);
      ops.exponentiate(logits);
      ops.add_scaled(own_chances, 1, logits);
    }
    ops.subtract(given.row(r), wanted.row(r), given.row(r));
    leave_out(ops, given.row(r), weight_lists.row(0), 0);
    ops.set(given(r, first + r), 0);
  }
};

}  // namespace manywing::rules
