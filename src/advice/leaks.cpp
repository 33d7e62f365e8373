#include "advice/leaks.h"

#include <numeric>
#include <set>
#include <unordered_map>

#include "core/random.h"
#include "data/sources/row_values.h"

namespace manywing {
namespace {

/// So many rows have this value and this label.
struct Sighting {
  double value;
  std::uint32_t label;
  std::uint32_t rows = 1;
};

/// A column's cells that are not 0, so that a sparse array takes no more work than it has values.
using Sightings = std::vector<Sighting>;

/// How many rows a copy may have wrong, where a column that says nothing would have so many.
double tolerance(double wrong_by_chance) {
  constexpr double kShare = 0.03;
  constexpr double kFewestToSpareOne = 20;
  return wrong_by_chance < kFewestToSpareOne ? 0 : std::max(1.0, kShare * wrong_by_chance);
}

/// The rows of each label.
struct LabelCounts {
  explicit LabelCounts(size_t labels) : of(labels) {}

  void add(std::uint32_t label, std::uint32_t count = 1) {
    labels_seen += of[label] == 0 ? 1 : 0;
    of[label] += count;
    rows += count;
    commonest = std::max<double>(commonest, of[label]);
  }
  /// The rows that always answering the commonest label gets wrong.
  double uncommon() const { return rows - commonest; }

  std::vector<std::uint32_t> of;
  double rows = 0;
  double commonest = 0;
  double labels_seen = 0;
};

/// With the zeros, and without the missing cells.
Sightings completed(Sightings column, const LabelCounts& all) {
  std::vector<std::uint32_t> zeros = all.of;
  for (const Sighting& cell : column) --zeros[cell.label];
  std::erase_if(column, [](const Sighting& cell) { return std::isnan(cell.value); });
  for (std::uint32_t label = 0; label < zeros.size(); ++label) {
    if (zeros[label] > 0) column.push_back({0, label, zeros[label]});
  }
  return column;
}

LabelCounts counts_in(const Sightings& column, size_t labels) {
  LabelCounts counts(labels);
  for (const Sighting& cell : column) counts.add(cell.label, cell.rows);
  return counts;
}

/// How well the values of a complete column and the labels tell each other.
class Relation {
 public:
  /// Gives up on a column with more than `most_values`, or with so many fractions that they are no codes.
  Relation(const Sightings& column, const LabelCounts& counts, double most_values) : counts_(counts) {
    constexpr size_t kMostFractions = 100;
    std::map<std::pair<double, std::uint32_t>, double> rows_with;
    std::unordered_map<double, double> most_of_value;
    std::unordered_map<std::uint32_t, double> most_of_label;
    size_t fractions = 0;
    for (const auto& [value, label, rows] : column) {
      const double together = rows_with[{value, label}] += rows;
      if (!most_of_value.contains(value) && value != std::floor(value)) ++fractions;
      wrong_labels_ += rows - raise(most_of_value[value], together);
      wrong_values_ += rows - raise(most_of_label[label], together);
      values_ = static_cast<double>(most_of_value.size());
      if (values_ > most_values || fractions > kMostFractions || wrong_labels_ > tolerance(counts.uncommon())) return;
    }
    is_close_ = counts.labels_seen > 1;
  }

  /// Rows that share a value share their label, but for a few.
  bool is_shared() const {
    return is_close_ && wrong_labels_ <= tolerance(counts_.uncommon() * (1 - values_ / counts_.rows));
  }
  bool renames() const {
    return is_close_ && counts_.rows >= 2 * values_ && wrong_values_ <= tolerance(counts_.uncommon());
  }
  /// With few rows for each value, chance must be expected to get many of them wrong.
  bool decides() const {
    constexpr double kMany = 10;
    const bool is_telling =
        counts_.rows >= kMany * values_ || counts_.uncommon() * (1 - values_ / counts_.rows) >= 2 * kMany;
    return is_close_ && wrong_labels_ == 0 && counts_.rows >= kRowsToDecide * values_ && is_telling;
  }

  static constexpr double kRowsToDecide = 3;

 private:
  /// Returns by how much.
  static double raise(double& most, double count) {
    return std::max(most, count) - std::exchange(most, std::max(most, count));
  }

  const LabelCounts& counts_;
  bool is_close_ = false;
  double values_ = 0;
  double wrong_labels_ = 0;  ///< rows without the commonest label of their value
  double wrong_values_ = 0;  ///< and the other way round
};

/// The most that a column can have which renames or decides the labels.
double most_values_for(const LabelCounts& counts) {
  const double of_a_copy = std::min(counts.rows / 2, counts.labels_seen + tolerance(counts.uncommon()));
  return std::max(of_a_copy, counts.rows / Relation::kRowsToDecide);
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The line is drawn by medians, so that a few wrong cells cannot move it.
bool is_linear(const Sightings& column, const LabelCounts& counts, const std::vector<double>& label_values) {
  constexpr size_t kPairs = 101;
  constexpr double kFewestLabels = 10;  // With fewer, a linear image renames them.
  constexpr double kRounding = 3e-3;
  if (counts.labels_seen < kFewestLabels) return false;
  const auto label_of = [&](const Sighting& cell) { return label_values[cell.label]; };
  const size_t half = column.size() / 2;
  Sightings sample;
  std::vector<double> slopes;
  for (size_t i = 0; i < half && slopes.size() < kPairs; ++i) {
    const Sighting& other = column[i + half];
    if (other.value == column[i].value) continue;
    slopes.push_back((label_of(other) - label_of(column[i])) / (other.value - column[i].value));
    sample.insert(sample.end(), {column[i], other});
  }
  if (slopes.empty()) return false;
  const double slope = median_of(slopes);
  const auto median_over_sample = [&](const auto& of_cell) {
    std::vector<double> values;
    for (const Sighting& cell : sample) values.push_back(of_cell(cell));
    return median_of(values);
  };
  const double offset = median_over_sample([&](const Sighting& cell) { return label_of(cell) - slope * cell.value; });
  const double centre = median_over_sample(label_of);
  const double spread = median_over_sample([&](const Sighting& cell) { return std::abs(label_of(cell) - centre); });
  double wrong = 0;
  for (const Sighting& cell : column)
    wrong += std::abs(label_of(cell) - slope * cell.value - offset) > 2 * kRounding * spread ? cell.rows : 0;
  return wrong <= tolerance(counts.uncommon());
}

/// The label for which a column is 1 and otherwise 0, as pandas.get_dummies makes them.
std::optional<std::uint32_t> marked_label(const Sightings& column, const LabelCounts& all) {
  std::map<std::uint32_t, double> ones;
  std::map<std::uint32_t, double> missing;
  double all_ones = 0;
  for (const Sighting& cell : column) {
    if (cell.value != 1 && !std::isnan(cell.value)) return std::nullopt;
    ++(cell.value == 1 ? ones : missing)[cell.label];
    all_ones += cell.value == 1 ? 1 : 0;
  }
  if (ones.empty()) return std::nullopt;
  const auto [label, hits] = *std::ranges::max_element(ones, {}, [](const auto& entry) { return entry.second; });
  const double wrong = (all_ones - hits) + (all.of[label] - missing[label] - hits);
  return wrong <= tolerance(all.of[label]) ? std::optional(label) : std::nullopt;
}

/// An array's cells in some of the labelled rows.
struct ArraySample {
  ArraySample(const KnownLabels& labels, const ArrayProfile& array) : counts(labels.values.size()) {
    constexpr double kMostCells = 2e6;
    constexpr double kFewestRows = 200;
    const double row_cells =
        static_cast<double>(array.columns) * (array.is_text ? 1 : array.nonzero_share + array.missing_share);
    const auto most_rows = static_cast<size_t>(std::max(kFewestRows, kMostCells / std::max(1.0, row_cells)));
    const std::vector<std::uint32_t> drawn = draw_rows(Key(0).with("leaks"), labels.rows.rows(), most_rows);
    const Split rows = labels.rows.select(drawn);
    const std::vector<bool> is_present = present_by_mask(rows, array);
    asked = static_cast<double>(drawn.size());
    for_each_known_row(rows, array.name, [&](size_t index, std::span<const CellValue> cells) {
      if (!is_present[index]) return;
      const std::uint32_t label = labels.numbers[drawn[index]];
      counts.add(label);
      whole.push_back({summary_of_row(cells, array.columns), label});
      for (const auto& [column, value] : cells) columns[column].push_back({value, label});
    });
  }

  double asked = 0;  ///< rows, with those that lack the array
  LabelCounts counts;
  Sightings whole;
  std::unordered_map<size_t, Sightings> columns;
};

/// Columns that are as many as it takes to tell all classes apart.
std::vector<size_t> one_hot_form(const ArraySample& sample) {
  std::vector<size_t> dummies;
  std::set<std::uint32_t> marked;
  for (const auto& [place, column] : sample.columns) {
    const std::optional<std::uint32_t> label = marked_label(column, sample.counts);
    if (!label) continue;
    dummies.push_back(place);
    marked.insert(*label);
  }
  const double classes = sample.counts.labels_seen;
  const bool are_repeated = sample.counts.rows >= 2 * classes;
  return classes > 2 && are_repeated && static_cast<double>(marked.size() + 1) >= classes ? dummies
                                                                                          : std::vector<size_t>();
}

}  // namespace

Leaks find_leaks(const KnownLabels& labels, const ArrayProfile& array) {
  const ArraySample sample(labels, array);
  const LabelCounts& all = sample.counts;
  // A few rows can agree by chance, and with a rare label, so can one of many columns.
  const auto has_enough = [&](const LabelCounts& own) { return own.rows >= std::min(50.0, sample.asked / 2); };
  const bool invites_chance = array.columns > 100 && all.uncommon() < 5;
  Leaks leaks;
  const Sightings whole = completed(sample.whole, all);
  const LabelCounts of_whole = counts_in(whole, all.of.size());
  leaks.is_copy = has_enough(of_whole) && Relation(whole, of_whole, most_values_for(of_whole)).renames();
  if (invites_chance || !has_enough(all)) return leaks;

  const std::vector<size_t> dummies = labels.is_one_class ? one_hot_form(sample) : std::vector<size_t>();
  std::set<size_t> copies(dummies.begin(), dummies.end());
  for (const auto& [place, cells] : sample.columns) {
    // All zeros stand for one label, so every other label needs a value.
    const bool has_too_many_zeros = static_cast<double>(cells.size()) + tolerance(all.uncommon()) < all.uncommon();
    if (has_too_many_zeros || copies.contains(place)) continue;
    const Sightings column = completed(cells, all);
    const LabelCounts own = counts_in(column, all.of.size());
    if (!has_enough(own)) continue;
    const Relation relation(column, own, most_values_for(own));
    if (relation.renames() || (labels.are_numbers && !array.is_text && is_linear(column, own, labels.values))) {
      copies.insert(place);
    } else if (relation.decides()) {
      leaks.deciding.push_back(place);
    }
  }
  leaks.copies.assign(copies.begin(), copies.end());
  std::ranges::sort(leaks.deciding);
  return leaks;
}

bool shares_labels(const KnownLabels& labels, const std::string& array) {
  Sightings column;
  for_each_known_row(labels.rows, array, [&](size_t index, std::span<const CellValue> cells) {
    column.push_back({summary_of_row(cells, 1), labels.numbers[index]});
  });
  const LabelCounts counts = counts_in(column, labels.values.size());
  const Relation relation(column, counts, counts.rows);
  return relation.is_shared() && (labels.is_quantity || !relation.renames());
}

}  // namespace manywing
