#include "data/batches/range_learning.h"

#include <cmath>

#include "core/random.h"
#include "core/text.h"
#include "data/batches/statistics.h"

namespace manywing {
namespace {

/// More values than these at one end of a column are no accident.
constexpr size_t kMostStrays = 3;

/// The few largest of some values, falling.
struct Largest {
  std::array<float, kMostStrays + 1> values;

  Largest() { values.fill(-std::numeric_limits<float>::infinity()); }
  void add(float value) {
    if (value <= values.back()) return;
    values.back() = value;
    std::ranges::sort(values, std::greater());
  }
  /// Goes outwards from the innermost, up to the first that is a stray in a range from `other_end` to its neighbour.
  float last_before_strays(double other_end) const {
    size_t i = kMostStrays;
    while (i > 0 && values[i - 1] <= values[i] + Ranges::kStrayReach * (values[i] - other_end)) --i;
    return values[i];
  }
};

/// Both ends of one column's known values.
struct Ends {
  Largest top;
  Largest bottom;  ///< of the negated values
  std::int64_t nonzeros = 0;

  void add(float value) {
    top.add(value);
    bottom.add(-value);
  }
  std::pair<float, float> range() const {
    if (std::isinf(top.values.front())) return {0, 0};
    const float inner_low = -bottom.values.back();
    const float inner_high = top.values.back();
    if (std::cmp_less(nonzeros, Ranges::kFewestValues) || inner_low >= inner_high)
      return {-bottom.values.front(), top.values.front()};
    return {-bottom.last_before_strays(-inner_high), top.last_before_strays(inner_low)};
  }
};

/// The ends of each column in some rows, or with a `count` of 1 of all columns together.
struct EndsOfRows {
  explicit EndsOfRows(size_t count) : ends(count), gaps(count) {}

  void add(const Rows& rows) {
    for (size_t r = 0; r < rows.rows(); ++r) {
      rows.for_each_nonzero(r, [&](size_t column, float value) {
        const size_t c = ends.size() == 1 ? 0 : column;
        if (std::isnan(value)) {
          ++gaps[c];
          return;
        }
        ends[c].add(value);
        ++ends[c].nonzeros;
      });
    }
  }
  void add(const EndsOfRows& other) {
    for (size_t c = 0; c < ends.size(); ++c) {
      for (const float value : other.ends[c].top.values) ends[c].top.add(value);
      for (const float value : other.ends[c].bottom.values) ends[c].bottom.add(value);
      ends[c].nonzeros += other.ends[c].nonzeros;
      gaps[c] += other.gaps[c];
    }
  }

  std::vector<Ends> ends;
  std::vector<std::int64_t> gaps;
};

/// The same over the rows of all ranks, with their zeros.
std::vector<Ends> ends_of(const Scan& local, size_t count, std::int64_t all_rows, Collective& collective) {
  EndsOfRows of_rank(count);
  for (const EndsOfRows& part : local.sum_on_threads(of_rank, [](auto&own, const Input&rows) { own.add(rows.values); }))
    of_rank.add(part);
  std::vector<std::int64_t>& gaps = of_rank.gaps;
  std::vector<float> outermost;
  std::vector<std::int64_t> nonzeros;
  for (const Ends& column : of_rank.ends) {
    std::ranges::copy(column.top.values, std::back_inserter(outermost));
    std::ranges::copy(column.bottom.values, std::back_inserter(outermost));
    nonzeros.push_back(column.nonzeros);
  }
  Floats of_all_ranks;
  collective.gather(outermost, of_all_ranks);
  collective.sum(std::span(nonzeros));
  collective.sum(std::span(gaps));

  std::vector<Ends> all(count);
  for (size_t i = 0; i < of_all_ranks.size(); ++i) {
    const size_t list = i / (kMostStrays + 1);
    Ends& column = all[list / 2 % count];
    (list % 2 == 0 ? column.top : column.bottom).add(of_all_ranks[i]);
  }
  const std::int64_t cells = all_rows * static_cast<std::int64_t>(local.columns() / count);
  for (size_t c = 0; c < count; ++c) {
    all[c].nonzeros = nonzeros[c];
    const std::int64_t zeros = std::min<std::int64_t>(cells - nonzeros[c] - gaps[c], kMostStrays + 1);
    for (std::int64_t i = 0; i < zeros; ++i) all[c].add(0);
  }
  return all;
}

constexpr size_t kShapeNumbers = 4;

/// About a thousand rows of all ranks, in any order. Each has the numbers of its RowShape, and then a table's cells.
Matrix gather_sample(const Encoding& view, const Scan& local, std::span<const std::uint32_t> numbers,
                     std::int64_t all_rows, Collective& collective) {
  constexpr std::uint64_t kSampleRows = 1000;
  const WildCells wild(view, Ranges::kLongReach);
  const bool is_table = view.columns <= Ranges::kMostTableColumns;
  const size_t width = kShapeNumbers + (is_table ? view.columns : 0);
  std::vector<float> own;
  local.for_each_block([&](const Input& block) {
    for (size_t r = 0; r < block.values.rows(); ++r) {
      if (!block.has(r) || mix(numbers[r]) % all_rows >= kSampleRows) continue;
      const RowShape shape(block.values, r, wild);
      for (const float number : {shape.peak, shape.total, shape.contrast(), shape.fraction})
        own.push_back(shape.is_telling() ? number : std::nanf(""));
      if (!is_table) continue;
      own.resize(own.size() + view.columns);
      block.values.copy_row(r, std::span(own).last(view.columns));
    }
    numbers = numbers.subspan(block.values.rows());
  });
  Floats all;
  collective.gather(own, all);
  return Matrix(ConstWindow{all.data(), all.size() / width, width, width});
}

void learn_usual_values(const Matrix& sample, Ranges& ranges) {
  constexpr double kPercentile = 0.01;
  const auto known_in = [&](size_t column) {
    std::vector<float> values;
    for (size_t r = 0; r < sample.rows(); ++r) {
      if (!std::isnan(sample(r, column))) values.push_back(sample(r, column));
    }
    return values;
  };
  const auto usual_ends = [](std::vector<float> values) -> std::vector<float> {
    if (values.size() < Ranges::kFewestValues) return {};
    return {quantile_of(values, kPercentile), quantile_of(values, 1 - kPercentile)};
  };
  ranges.peaks = usual_ends(known_in(0));
  ranges.totals = usual_ends(known_in(1));
  ranges.contrasts = usual_ends(known_in(2));
  ranges.fractions = usual_ends(known_in(3));
  const size_t columns = sample.columns() - kShapeNumbers;
  ranges.usual_low = ranges.usual_high = ranges.small = ranges.typical = std::vector<float>(columns);
  for (size_t c = 0; c < columns; ++c) {
    std::vector<float> values = known_in(kShapeNumbers + c);
    std::erase_if(values,
                  [&](float value) { return value == 0 || value < ranges.lowest[c] || value > ranges.highest[c]; });
    if (values.size() < Ranges::kFewestValues) continue;
    ranges.usual_low[c] = quantile_of(values, kPercentile);
    ranges.usual_high[c] = quantile_of(values, 1 - kPercentile);
    for (float& value : values) value = std::abs(value);
    ranges.small[c] = quantile_of(values, kPercentile);
    ranges.typical[c] = quantile_of(values, 0.5);
  }
}

std::optional<std::string> warning_of_wild_ends(const Encoding& view, const WildCells& wild,
                                                std::span<const Ends> ends) {
  size_t cells = 0;
  std::string example;
  for (size_t c = 0; c < ends.size(); ++c) {
    for (size_t i = 0; i < kMostStrays; ++i) {
      for (const float value : {ends[c].top.values[i], -ends[c].bottom.values[i]}) {
        if (std::isinf(value) || !wild.is_wild(c, value)) continue;
        if (cells++ > 0) continue;
        example = fmt::format("{:.6g}", value + view.offset(c));
        if (ends.size() == view.columns) example += " in the column " + view.shown_column(c);
      }
    }
  }
  if (cells == 0) return std::nullopt;
  return fmt::format("{} has {} far from all others, such as {}. Training takes such a cell as {}.",
                     printable(view.key), counted(cells, "training cell"), example,
                     view.allows_gaps() ? "missing" : "the nearest other value");
}

}  // namespace

std::optional<std::string> learn_ranges(Encoding& view, Shard& shard, std::span<const std::uint32_t> numbers,
                                        Collective& collective) {
  if (!view.holds_amounts()) return std::nullopt;
  const std::int64_t rows = present_rows(shard.training, collective);
  const bool shares_one_range = view.columns > Ranges::kMostTableColumns && view.keeps_zeros();
  const std::vector<Ends> ends = ends_of(shard.training, shares_one_range ? 1 : view.columns, rows, collective);
  Ranges& ranges = view.ranges;
  ranges.lowest.resize(ends.size(), std::numeric_limits<float>::max());
  ranges.highest.resize(ends.size(), std::numeric_limits<float>::lowest());
  for (size_t c = 0; c < ends.size(); ++c) {
    const auto [lowest, highest] = ends[c].range();
    ranges.lowest[c] = std::min(ranges.lowest[c], lowest);
    ranges.highest[c] = std::max(ranges.highest[c], highest);
  }
  learn_usual_values(gather_sample(view, shard.training, numbers, rows, collective), ranges);

  const WildCells wild(view);
  std::optional<std::string> warning = warning_of_wild_ends(view, wild, ends);
  collective.together("replacing wild cells", [&] {
    wild.replace(shard.validation);
    if (warning) shard.training.change([&](size_t /*block*/, OwnedInput& block) { wild.replace(block); });
  });
  shard.is_complete = shard.is_complete && !warning;
  return warning;
}

}  // namespace manywing
