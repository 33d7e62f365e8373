#include "data/batches/held_out.h"

#include "core/text.h"
#include "data/batches/shard.h"
#include "data/schema/field_reader.h"
#include "data/sources/derived_arrays.h"

namespace manywing {
namespace {

/// Calls `visit(index, row)` for each selected row, which is not transformed.
template <class Visit>
void for_each_plain_row(const Split& rows, const FieldReader& reader, const Visit& visit) {
  for (size_t index = 0; index < rows.rows();) {
    const size_t first = rows.file_row(index);
    size_t end = index;
    while (end < rows.rows() && rows.file_row(end) < first + reader.block_rows()) ++end;
    const OwnedInput block = reader.read(first, rows.file_row(end - 1) + 1 - first);
    for (; index < end; ++index) visit(index, block.window().slice(rows.file_row(index) - first, 1));
  }
}

/// A hash of all views of each row, wherever that stands in its file.
std::vector<std::int64_t> marks_of(const Split& rows, const Schema& schema) {
  std::vector<std::int64_t> marks(rows.rows());
  for (const Encoding& view : schema.views) {
    for_each_plain_row(rows, FieldReader(rows, view, FieldReader::Use::kApplying), [&](size_t index, const Input& row) {
      marks[index] = static_cast<std::int64_t>(mix(static_cast<std::uint64_t>(marks[index])) + fingerprint(row, 0));
    });
  }
  return marks;
}

RowNumbering number_rows(const Split& whole, const std::string& array) {
  const size_t columns = whole.open(array)->columns();
  std::vector<double> summaries(whole.rows(), std::nan(""));
  for_each_known_row(whole, array, [&](size_t row, std::span<const CellValue> cells) {
    summaries[row] = summary_of_row(cells, columns);
  });
  return RowNumbering(summaries);
}

}  // namespace

RowNumbering read_groups(const Split& whole, const std::string& array) {
  if (!whole.has(array)) refuse("data.groups: {} has no array or column {}.", whole.where(), shown(array));
  RowNumbering groups = number_rows(whole, array);
  if (groups.count == 1)
    refuse("data.groups: all rows have the same {}, so no group can be held out. Name another column.", shown(array));
  return groups;
}

std::optional<size_t> count_groups(const Split& whole, const std::string& array) {
  try {
    const size_t count = whole.has(array) ? number_rows(whole, array).count : 0;
    if (count > 1 && count < whole.rows()) return count;
  } catch (const InputError&) {  // Ids may be of any type, since they are only copied.
  }
  return std::nullopt;
}

std::vector<RowUse> hold_out_groups(const RowNumbering& groups, HeldOut wanted, const DataSettings& settings) {
  std::vector<size_t> sizes(groups.count);
  for (const std::uint32_t group : groups.of_row) ++sizes[group];
  std::vector<RowUse> of_group(groups.count, RowUse::kTraining);
  size_t training_groups = groups.count;
  const auto hold_out = [&](size_t group, RowUse use) {
    of_group[group] = use;
    --training_groups;
  };
  const Permutation order(Key(settings.split_seed).with("groups"), groups.count);
  const auto take = [&](RowUse use, size_t rows, size_t most) {
    size_t taken = 0;
    for (size_t i = 0; i < groups.count && taken < rows && training_groups > 1; ++i) {
      const size_t group = order(i);
      const bool fits = 2 * taken + sizes[group] <= 2 * rows && taken + sizes[group] <= most;
      if (!fits || of_group[group] != RowUse::kTraining) continue;
      hold_out(group, use);
      taken += sizes[group];
    }
    return taken;
  };
  if (wanted.test > 0 && take(RowUse::kTest, wanted.test, groups.of_row.size()) == 0)
    hold_out(std::ranges::min_element(sizes) - sizes.begin(), RowUse::kTest);
  take(RowUse::kValidation, wanted.validation, settings.max_validation_rows);

  std::vector<RowUse> uses;
  for (const std::uint32_t group : groups.of_row) uses.push_back(of_group[group]);
  return uses;
}

std::vector<std::uint8_t> deal_folds(const Split& whole, const std::string& strata,
                                     const std::optional<RowNumbering>& groups, const std::vector<RowUse>& uses,
                                     const Settings& settings) {
  struct Group {
    size_t rows = 0;
    size_t stratum = 0;
    std::uint8_t fold = kNoFold;
  };
  const auto group_of = [&](size_t row) -> size_t { return groups ? groups->of_row[row] : row; };
  const std::vector<std::uint32_t> stratum_of =
      strata.empty() ? std::vector<std::uint32_t>(uses.size()) : number_rows(whole, strata).of_row;
  std::vector<Group> all(groups ? groups->count : uses.size());
  for (size_t row = 0; row < uses.size(); ++row) {
    if (uses[row] != RowUse::kTraining) continue;
    ++all[group_of(row)].rows;
    all[group_of(row)].stratum = stratum_of[row];
  }
  const Key key = Key(settings.data.split_seed).with("folds");
  const Permutation shuffled(key, all.size());
  std::vector<Group*> order;
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[shuffled(i)].rows > 0) order.push_back(&all[shuffled(i)]);
  }
  if (order.size() < 2) return {};
  std::ranges::stable_sort(order, {}, [&](const Group* group) { return key.with(group->stratum).bits(); });
  std::vector<size_t> sizes(settings.members);
  for (Group* group : order) {
    group->fold = static_cast<std::uint8_t>(std::ranges::min_element(sizes) - sizes.begin());
    sizes[group->fold] += group->rows;
  }
  std::vector<std::uint8_t> folds(uses.size(), kNoFold);
  for (size_t row = 0; row < uses.size(); ++row) {
    if (uses[row] == RowUse::kTraining) folds[row] = all[group_of(row)].fold;
  }
  return folds;
}

void share_lone_classes(const Split& whole, Encoding task, const std::optional<RowNumbering>& groups,
                        const std::vector<RowUse>& uses, std::vector<std::uint8_t>& folds) {
  if (folds.empty() || task.is_projected()) return;
  survey(task, {whole});
  std::vector<size_t> first_row(task.read_width(), kNowhere);
  std::vector<bool> is_spread(task.read_width());
  for_each_plain_row(whole, FieldReader(whole, task), [&](size_t row, const Input& labels) {
    if (uses[row] != RowUse::kTraining) return;
    labels.values.for_each_nonzero(0, [&](size_t label, float /*one*/) {
      if (first_row[label] == kNowhere) first_row[label] = row;
      if (folds[row] != folds[first_row[label]]) is_spread[label] = true;
    });
  });
  const auto group_of = [&](size_t row) -> size_t { return groups ? groups->of_row[row] : row; };
  std::set<size_t> shared;
  for (size_t label = 0; label < first_row.size(); ++label) {
    if (first_row[label] != kNowhere && !is_spread[label]) shared.insert(group_of(first_row[label]));
  }
  for (size_t row = 0; row < folds.size(); ++row) {
    if (shared.contains(group_of(row))) folds[row] = kNoFold;
  }
}

bool train_on_every_class(const Split& whole, Encoding task, const std::optional<RowNumbering>& groups,
                          std::vector<RowUse>& uses) {
  const bool holds_out = std::ranges::count(uses, RowUse::kTraining) < std::ssize(uses);
  if (!holds_out || task.is_projected()) return false;
  survey(task, {whole});
  std::vector<size_t> spared(task.read_width(), kNowhere);  // for each class, the row that can best be trained on
  for_each_plain_row(whole, FieldReader(whole, task), [&](size_t row, const Input& labels) {
    labels.values.for_each_nonzero(0, [&](size_t label, float /*one*/) {
      if (spared[label] == kNowhere || uses[row] < uses[spared[label]]) spared[label] = row;
    });
  });
  const auto group_of = [&](size_t row) -> size_t { return groups ? groups->of_row[row] : row; };
  std::set<size_t> returned;
  for (const size_t row : spared) {
    if (row != kNowhere && uses[row] != RowUse::kTraining) returned.insert(group_of(row));
  }
  for (size_t row = 0; row < uses.size(); ++row) {
    if (returned.contains(group_of(row))) uses[row] = RowUse::kTraining;
  }
  return !returned.empty();
}

std::vector<std::int64_t> mark_some_rows(const Split& training, const Schema& schema) {
  constexpr size_t kMarkedRows = 1000;
  return marks_of(training.select(draw_rows(Key(0).with("marked rows"), training.rows(), kMarkedRows)), schema);
}

bool holds_marked_rows(const Split& whole, const Schema& schema) {
  if (schema.row_marks.empty() || whole.rows() == 0 || std::ranges::any_of(schema.views, &Encoding::is_withheld))
    return false;
  std::vector<std::int64_t> marks = marks_of(whole, schema);
  std::ranges::sort(marks);
  const auto share_that_comes = [&](const std::vector<std::int64_t>& some, size_t times) {
    const auto comes = [&](std::int64_t mark) {
      const auto [first, end] = std::equal_range(marks.begin(), marks.end(), mark);
      return static_cast<size_t>(end - first) >= times;
    };
    return static_cast<double>(std::ranges::count_if(some, comes)) / static_cast<double>(some.size());
  };
  // Rows of a few categories come again by chance. A marked row is then as likely to be here as any row here is to have
  // a twin (Good and Turing).
  const double found = share_that_comes(schema.row_marks, 1);
  const double by_chance = share_that_comes(marks, 2);
  const double mean = (found + by_chance) / 2;
  const double variance =
      mean * (1 - mean) * (1 / static_cast<double>(schema.row_marks.size()) + 2 / static_cast<double>(marks.size()));
  constexpr double kHarmlessShare = 0.05;
  constexpr double kDeviations = 4;
  return found - by_chance > kHarmlessShare + kDeviations * std::sqrt(variance);
}

}  // namespace manywing
