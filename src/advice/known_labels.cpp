#include "advice/known_labels.h"

#include <numeric>

#include "data/batches/splits.h"
#include "data/sources/row_values.h"

namespace manywing {
namespace {

/// As a network with labels would have them. No other model holds out more.
DataSettings data_settings(const Dataset& anchored, Words overrides) {
  std::erase_if(overrides, [](const std::string& entry) { return !entry.starts_with("data"); });
  Draft draft = read_draft({"views.any.type = 'real'", {}, overrides});
  draft.by_default("data.test_fraction", draft.settings.data.test_fraction, usual_test_fraction(facts_of(anchored)));
  return draft.settings.data;
}

}  // namespace

Split rows_to_look_at(const Dataset& anchored, const FileProfile& file, const Words& groupings,
                      const Words& overrides) {
  Split whole(anchored, file.splits[0]);
  if (whole.rows() == 0 || (whole.name() != "train" && whole.name() != "all")) return whole;
  DataSettings settings = data_settings(anchored, overrides);
  std::vector<std::uint32_t> rows = draw_rows(Key(0), whole.rows(), 0);
  for (const std::string& groups : groupings) {
    settings.groups = groups;
    const std::vector<std::uint32_t> tested = drawn_test_rows(anchored, settings);
    std::erase_if(rows, [&](std::uint32_t row) { return std::ranges::binary_search(tested, row); });
  }
  return whole.select(rows);
}

std::vector<bool> present_by_mask(const Split& rows, const ArrayProfile& array) {
  std::vector<bool> is_present(rows.rows(), true);
  if (array.mask.empty() || !rows.has(array.mask)) return is_present;
  for_each_known_row(rows, array.mask,
                     [&](size_t index, std::span<const CellValue> cells) { is_present[index] = !cells.empty(); });
  return is_present;
}

KnownLabels::KnownLabels(const Split& among, const ArrayProfile& label, bool are_quantities)
    : rows(among),
      are_numbers(!label.is_text && label.columns == 1),
      is_quantity(are_quantities),
      is_one_class(label.kind == ArrayProfile::Kind::kClasses) {
  constexpr size_t kMostRows = 10'000;
  const std::vector<bool> is_present = present_by_mask(among, label);
  std::vector<std::pair<std::uint32_t, double>> labelled;
  for_each_known_row(among, label.name, [&](size_t index, std::span<const CellValue> cells) {
    const double summary = summary_of_row(cells, label.columns);
    if (is_present[index] && !std::isnan(summary)) labelled.emplace_back(index, summary);
  });
  std::vector<std::uint32_t> indices;
  std::vector<double> summaries;
  for (const size_t i : draw_rows(Key(0).with("known labels"), labelled.size(), kMostRows)) {
    indices.push_back(labelled[i].first);
    summaries.push_back(labelled[i].second);
  }
  rows = among.select(indices);
  const RowNumbering numbering(summaries);
  numbers = numbering.of_row;
  values.resize(numbering.count);
  for (size_t r = 0; r < numbers.size(); ++r) values[numbers[r]] = summaries[r];
}

bool KnownLabels::are_sorted() const {
  size_t rises = 0;
  size_t falls = 0;
  size_t lone_rows = 0;
  for (size_t r = 1; r < numbers.size(); ++r) {
    if (numbers[r] == numbers[r - 1]) continue;
    ++(values[numbers[r]] > values[numbers[r - 1]] ? rises : falls);
    if (r + 1 < numbers.size() && numbers[r + 1] != numbers[r]) ++lone_rows;
  }
  if (is_quantity && are_numbers) return 100 * std::min(rises, falls) <= numbers.size();
  // A few rows may be out of place, or several sorted files may follow each other.
  const size_t runs = rises + falls + 1;
  return runs <= 2 * values.size() || 4 * lone_rows < runs;
}

bool KnownLabels::drift() const {
  constexpr size_t kStretches = 8;
  constexpr double kDeviations = 4.5;
  if (numbers.size() < kStretches) return false;
  std::vector<double> sorted;
  for (const std::uint32_t number : numbers) sorted.push_back(values[number]);
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];

  // Pearson's test of the stretches against the classes, or against the sides of a quantity's median.
  std::map<size_t, std::array<double, kStretches>> counts;
  for (size_t r = 0; r < numbers.size(); ++r) {
    const double value = values[numbers[r]];
    const size_t side = (value > median ? 1 : 0) + (value >= median ? 1 : 0);
    ++counts[is_quantity && are_numbers ? side : numbers[r]][r * kStretches / numbers.size()];
  }
  double chi_square = 0;
  for (const auto& [label, seen] : counts) {
    const double expected = std::accumulate(seen.begin(), seen.end(), 0.0) / kStretches;
    for (const double count : seen) chi_square += (count - expected) * (count - expected) / expected;
  }
  const auto freedom = static_cast<double>((kStretches - 1) * std::max<size_t>(1, counts.size() - 1));
  return chi_square > freedom + kDeviations * std::sqrt(2 * freedom);
}

}  // namespace manywing
