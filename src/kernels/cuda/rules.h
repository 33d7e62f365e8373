#pragma once

#include "kernels/cpu/sort.h"
#include "kernels/cuda/scalar_lanes.h"
#include "kernels/rules/rule.h"

// The rules that only the GPU runs, because the processor takes a whole batch at once for the same work.
namespace manywing::rules {

using scalar::One;

struct Fill {
  Window rows;
  float value;

  void list(auto& uses) { uses.writes(rows); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const { ops.fill(rows.row(r), value); }
};

struct Copy {
  Rows from;
  Window to;

  void list(auto& uses) { uses.reads(from).writes(to); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const { ops.copy_row(from, r, to.row(r)); }
};

struct FillGaps {
  Rows gaps;  ///< 1 where a cell is missing
  Window rows;
  float value;

  void list(auto& uses) { uses.reads(gaps).writes(rows); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    ops.each(rows.columns, [&](size_t c) {
      if (gaps.dense()(r, c) != 0) rows(r, c) = value;
    });
  }
};

enum class Curve : std::uint8_t { kSigmoid, kRectifier, kStraight };

struct Activate {
  Curve curve;
  Window rows;
  ConstWindow bias;

  void list(auto& uses) { uses.writes(rows).reads_all(bias); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    if (curve == Curve::kSigmoid) return ops.add_bias_sigmoid(rows.row(r), bias.row(0));
    ops.each(rows.columns, [&](size_t c) {
      const float value = rows(r, c) + bias(0, c);
      rows(r, c) = curve == Curve::kRectifier ? scalar::rectified(One(), value) : value;
    });
  }
};

struct MultiplyBySlope {
  Curve curve;
  Window gradient;
  ConstWindow output;
  float kept;

  void list(auto& uses) { uses.writes(gradient).reads(output); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    ops.each(gradient.columns, [&](size_t c) {
      gradient(r, c) *= curve == Curve::kSigmoid ? scalar::sigmoid_slope(One(), output(r, c), kept)
                                                 : scalar::rectifier_slope(One(), output(r, c), kept);
    });
  }
};

struct SampleBernoulli {
  ConstWindow probability;
  RowNoise noise;
  Window sample;

  void list(auto& uses) { uses.reads(probability).sends(noise.numbers).writes(sample); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    ops.each(sample.columns,
             [&](size_t c) { sample(r, c) = scalar::bernoulli_sample(One(), probability(r, c), noise.uniform(r, c)); });
  }
};

struct DropOut {
  Window rows;
  float rate;
  RowNoise noise;

  void list(auto& uses) { uses.writes(rows).sends(noise.numbers); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const float gain = 1 / (1 - rate);
    ops.each(rows.columns, [&](size_t c) {
      if (rows(r, c) != 0) rows(r, c) = scalar::after_dropout(One(), rows(r, c), noise.uniform(r, c), rate, gain);
    });
  }
};

struct CodeByBins {
  ConstWindow values;
  ConstWindow bins;
  Window code;

  void list(auto& uses) { uses.reads(values).reads_all(bins).writes(code); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    ops.each(code.columns,
             [&](size_t j) { code(r, j) = scalar::bin_code(One(), &values(r, 0), values.columns, bins, j); });
  }
};

/// It goes by columns.
struct SumRows {
  ConstWindow rows;
  Window totals;  ///< [columns x 1]
  bool adds;

  void list(auto& uses) { uses.reads_all(rows).writes(totals); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t c) const {
    const float total = ops.sum_each(rows.rows, [&](size_t r) { return rows(r, c); });
    ops.set(totals(c, 0), adds ? totals(c, 0) + total : total);
  }
};

/// Writes 1 for each column in which a row has a value. It goes by stretches of kWidth columns.
struct MarkColumns {
  static constexpr size_t kWidth = 128;

  ConstWindow rows;
  Window marks;

  void list(auto& uses) { uses.reads_all(rows).writes_all(marks); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t stretch) const {
    const size_t first = stretch * kWidth;
    ops.each(std::min(+kWidth, rows.columns - first), [&](size_t i) {
      size_t values = 0;
      for (size_t r = 0; r < rows.rows; ++r) values += rows(r, first + i) != 0 ? 1 : 0;
      if (values > 0) marks(0, first + i) = 1;
    });
  }
};

/// For an array of which only some rows are updated. Both windows have a row for each of its rows, or else none.
struct TouchedRows {
  ConstWindow marks;
  Window last_steps;
  size_t step = 0;  ///< from 1
};

/// It goes by the rows of an array. With `second` it is AdamW, and otherwise momentum, for which `first` may be empty.
struct UpdateRows {
  Window values;
  ConstWindow gradient;
  Window first;
  Window second;
  UpdateRates rates;
  float momentum;
  AdamCorrections corrections;
  TouchedRows touched;

  void list(auto& uses) {
    uses.writes(values).reads(gradient).writes(first).writes(second).reads(touched.marks).writes(touched.last_steps);
  }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const bool is_sparse = touched.marks.rows > 0;
    if (is_sparse && touched.marks(r, 0) == 0) return;
    const size_t steps = is_sparse ? steps_since(touched.last_steps(r, 0), touched.step) : 1;
    if (is_sparse) ops.set(touched.last_steps(r, 0), static_cast<float>(touched.step));
    const UpdateRates own{rates.learning_rate, rates.gradient_scale, rates.weight_decay, steps};
    float* const row = &values(r, 0);
    float* const state = first.rows > 0 ? &first(r, 0) : nullptr;
    if (second.rows > 0) {
      const AdamFactors by(own, corrections);
      ops.each(values.columns,
               [&](size_t c) { scalar::move_by_adamw(One(), by, row, &gradient(r, 0), state, &second(r, 0), c); });
    } else {
      const MomentumFactors by(own, momentum);
      ops.each(values.columns, [&](size_t c) { scalar::move_by_momentum(One(), by, row, &gradient(r, 0), state, c); });
    }
  }
};

/// To the nearest, and among two to the even one.
struct RoundToBfloat16 {
  ConstWindow from;
  BasicWindow<std::uint16_t> to;

  void list(auto& uses) { uses.reads(from).writes(to); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    ops.each(from.columns, [&](size_t c) {
      const auto bits = static_cast<std::uint32_t>(scalar::hn::BitCast(scalar::hn::Integer(), from(r, c)));
      const bool is_nan = bits << 1 > 0xFF000000;
      to(r, c) = static_cast<std::uint16_t>((is_nan ? bits : bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
    });
  }
};

/// Copies rows from the host's memory, as dense ones. With `places` they come from rows that the GPU holds, and
/// otherwise they are sent with the step.
struct Gather {
  ConstList<std::uint32_t> places;
  ConstWindow values;  ///< if sparse, they are in one row. Without any, each entry is 1
  ConstList<size_t> starts;
  ConstList<std::uint32_t> indices;
  Window to;

  void list(auto& uses) {
    uses.sends(places).writes(to);
    places.rows > 0 ? uses.reads_all(values).reads_all(starts).reads_all(indices)
                    : uses.sends(values).sends(starts).sends(indices);
  }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const size_t place = places.rows > 0 ? places(r, 0) : r;
    if (starts.rows == 0) return ops.copy(values.row(place), to.row(r));
    const size_t first = starts(0, place) - starts(0, 0);
    ops.fill(to.row(r), 0);
    ops.each(starts(0, place + 1) - starts(0, place),
             [&](size_t i) { to(r, indices(0, first + i)) = values.rows > 0 ? values(0, first + i) : 1; });
  }
};

/// Finds the best of a long row of scores, in no order. There must be no fewer scores than places.
struct KeepBest {
  ConstWindow scores;
  BasicWindow<Match> best;
  BasicWindow<std::int64_t> filled;

  void list(auto& uses) { uses.reads(scores).writes(best).scratch(filled); }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const std::span<const float> row = scores.row(r);
    // Bit by bit, the highest bar that enough scores reach. No two have the same merit.
    std::uint64_t bar = 0;
    size_t reaching = row.size();
    for (std::uint64_t bit = std::uint64_t{1} << 63; reaching > best.columns; bit >>= 1) {
      const size_t count = ops.sum_each(row.size(), [&](size_t i) -> size_t { return ops.merit(row, i) >= bar + bit; });
      if (count < best.columns) continue;
      bar += bit;
      reaching = count;
    }
    ops.once([&] { filled(r, 0) = 0; });
    ops.each(row.size(), [&](size_t i) {
      if (ops.merit(row, i) >= bar) best(r, ops.block.add(filled(r, 0), 1)) = {row[i], static_cast<std::uint32_t>(i)};
    });
  }
};

}  // namespace manywing::rules
