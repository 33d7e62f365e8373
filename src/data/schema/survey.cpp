// What an encoding learns of its array before any transform is fitted.
#include <cmath>
#include <numeric>

#include "core/limits.h"
#include "core/text.h"
#include "data/schema/field_reader.h"
#include "data/schema/matching.h"
#include "data/schema/offsets.h"
#include "data/schema/text_survey.h"

namespace manywing {
namespace {

[[noreturn]] void refuse_without_classes(const Array& array) {
  refuse("{} has no row that is present, so its classes are unknown.", array.where());
}

/// The distinct values of each column. Sets `one_hot` to whether every row is a single 1 among zeros.
std::vector<std::set<std::int64_t>> distinct_values(const Encoding& encoding, const std::vector<Split>& splits,
                                                    bool& one_hot) {
  std::vector<std::set<std::int64_t>> seen(encoding.columns);
  one_hot = true;
  for (const Split& split : splits) {
    const FieldReader reader(split, encoding);
    for (size_t first = 0; first < split.file_rows(); first += reader.block_rows()) {
      const size_t count = std::min(reader.block_rows(), split.file_rows() - first);
      const std::vector<float> present = reader.read_mask(first, count);
      const std::vector<std::int64_t> numbers = reader.read_class_numbers(first, count, present);
      for (size_t r = 0; r < count; ++r) {
        if (!present.empty() && present[r] == 0) continue;
        const auto row = std::span(numbers).subspan(r * encoding.columns, encoding.columns);
        const bool is_one_hot = std::ranges::count(row, 1) == 1 && std::ranges::count(row, 0) + 1 == std::ssize(row);
        one_hot = one_hot && (is_one_hot || std::ranges::count(row, kMissingClass) > 0);
        for (size_t c = 0; c < row.size(); ++c) {
          if (row[c] == kMissingClass && encoding.missing != Missing::kMark) continue;
          if (seen[c].insert(row[c]).second && seen[c].size() > limits::kClasses) {
            refuse("{} has more than {} different class numbers in one column, which is the limit. Check {}.",
                   reader.where(), limits::kClasses, encoding.key);
          }
        }
      }
    }
  }
  return seen;
}

void survey_texts(Encoding& encoding, const std::vector<Split>& splits) {
  constexpr size_t kBlockValues = 1 << 16;
  std::vector<std::set<std::string>> seen(encoding.columns);
  for (const Split& split : splits) {
    const SharedArray array = open_matched(split, encoding);
    const SharedArray mask = open_mask(split, encoding);
    const Array& reader = *array;
    const size_t block_rows = std::max<size_t>(1, kBlockValues / reader.columns());
    for (size_t first = 0; first < reader.rows() && reader.columns() == seen.size(); first += block_rows) {
      const size_t count = std::min(block_rows, reader.rows() - first);
      const auto present = mask ? mask->read_exact(first, count) : std::vector<double>(count, 1);
      const std::vector<std::string> texts = reader.read_texts(first, count);
      for (size_t i = 0; i < texts.size(); ++i) {
        if (texts[i].empty() && encoding.missing == Missing::kIgnore) continue;
        if (present[i / seen.size()] == 1) seen[i % seen.size()].insert(texts[i]);
        if (seen[i % seen.size()].size() > limits::kClasses)
          refuse("{} has more than {} different texts in one column, which is the limit. Check {}.", reader.where(),
                 limits::kClasses, encoding.key);
      }
    }
  }
  encoding.names.clear();
  for (const auto& column : seen) {
    if (column.empty()) refuse_without_classes(*splits.front().open(encoding.array));
    encoding.class_texts.emplace_back(column.begin(), column.end());
    std::vector<std::int64_t>& numbers = encoding.classes.emplace_back(column.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    for (const std::string& text : column)
      encoding.names.push_back(text.empty() && encoding.allows_gaps() ? "missing" : text);
  }
}

void survey_columns(Encoding& encoding, const std::vector<Split>& splits) {
  const Split& split = splits.front();
  const SharedArray array = split.open(encoding.array);
  const Words headings = split.headings(encoding.array);
  const std::vector<size_t> kept = columns_kept(encoding, *array, headings);
  for (size_t i = 0; i < kept.size() && !headings.empty(); ++i) encoding.headings.push_back(headings[kept[i]]);
  const Words synonyms = headings.empty() ? Words() : split.synonyms(encoding.array);
  for (size_t i = 0; i < kept.size() && !synonyms.empty(); ++i) encoding.synonyms.push_back(synonyms[kept[i]]);
  encoding.columns = kept.size();
  encoding.names = encoding.exclude.empty() ? split.names(encoding.array) : encoding.headings;
  survey_text_coding(encoding, splits, kept);
}

std::vector<std::int64_t> columns_with_gaps(const Encoding& encoding, const Split& split) {
  const FieldReader reader(split, encoding);
  std::set<std::int64_t> found;
  reader.read_all(split.whole(), [&](const Stretch& /*own*/, const Input& block) {
    for (size_t r = 0; r < block.values.rows(); ++r) {
      if (!has_gap(block.values.values(r))) continue;
      block.values.for_each_nonzero(r, [&](size_t column, float value) {
        if (std::isnan(value)) found.insert(static_cast<std::int64_t>(column));
      });
    }
  });
  return {found.begin(), found.end()};
}

void fit_coding(Encoding& encoding, const Split& split) {
  Transform& step = encoding.transforms.front();
  const FieldReader reader(split, encoding);
  if (encoding.columns % step.type->coding->columns != 0) {
    refuse("{} has {}, but {} takes pairs of a lower and an upper bound.", reader.where(),
           counted(encoding.columns, "column"), encoding.key);
  }
  const auto pass = [&](const UnitCoding::Visit& visit) {
    reader.read_all(split, [&](const Stretch& own, const Input& block) {
      for (size_t index = own.indices.first; index < own.indices.end; ++index) {
        const size_t r = split.file_row(index) - own.rows.first;
        if (block.has(r)) visit(block.values.values(r));
      }
    });
  };
  step.statistics = step.type->coding->fit(pass, encoding.columns, encoding.key);
}

/// Only later files may lack it.
void require_mask(const Encoding& encoding, const Split& split) {
  if (encoding.mask.empty() || open_mask(split, encoding)) return;
  if (encoding.mask == encoding.array + "_mask") {
    refuse("{} has no array {}. Missing values need no mask: if it was for those, remove {}.mask.", split.where(),
           shown(encoding.mask), encoding.key);
  }
  split.open(encoding.mask);
}

}  // namespace

void survey(Encoding& encoding, const std::vector<Split>& splits) {
  if (!encoding.reads_array) return;
  survey_columns(encoding, splits);
  const SharedArray array = open_matched(splits.front(), encoding);
  require_mask(encoding, splits.front());
  const bool is_class_vector =
      encoding.columns == 1 && !encoding.is_coded_text() &&
      (encoding.domain == Domain::kLabels || encoding.domain == Domain::kClass || encoding.domain == Domain::kSide);
  const bool has_classes = is_class_vector || encoding.domain == Domain::kCategories;
  encoding.offsets = find_offsets(encoding, *array, splits.front());
  if (encoding.coding() != nullptr) fit_coding(encoding, splits.front());
  if (encoding.is_ordered && array->holds_text())
    refuse("{} holds text, whose order {} cannot know. Give its levels as numbers.", array->where(), encoding.key);
  if (has_classes && array->holds_text()) {
    survey_texts(encoding, splits);
  } else if (has_classes) {
    bool one_hot = false;
    const auto seen = distinct_values(encoding, splits, one_hot);
    if (std::ranges::any_of(seen, &std::set<std::int64_t>::empty)) refuse_without_classes(*array);
    if (encoding.columns == 1 || !one_hot) {
      for (const auto& column : seen) encoding.classes.emplace_back(column.begin(), column.end());
    }
  }
  if (encoding.width() > limits::kColumns) {
    refuse("{} has {} categories in all, and the limit is {}.", encoding.key, encoding.width(), limits::kColumns);
  }
  if (encoding.names.size() != encoding.width() || encoding.is_projected()) encoding.names.clear();
  if (encoding.missing == Missing::kMark && !has_classes) encoding.marked = columns_with_gaps(encoding, splits.front());
  size_t inputs = encoding.read_width();
  for (const Transform& step : encoding.transforms) {
    if (inputs * step.columns > limits::kParameters)
      refuse("{}.transform would keep {} x {} numbers, and the limit is {}.", encoding.key, inputs, step.columns,
             limits::kParameters);
    inputs = step.width_after(inputs);
  }
}

Encoding relevance_encoding(const std::string& array, const std::vector<Split>& splits) {
  Encoding encoding;
  encoding.key = "evaluate.relevance";
  encoding.array = array;
  encoding.domain = Domain::kLabels;
  encoding.missing = Missing::kIgnore;
  survey(encoding, splits);
  return encoding;
}

}  // namespace manywing
