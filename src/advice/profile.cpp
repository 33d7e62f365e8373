#include "advice/profile.h"

#include <cmath>
#include <set>

#include "advice/column_scan.h"
#include "advice/text_scan.h"
#include "core/column_sums.h"
#include "core/errors.h"
#include "core/names.h"
#include "core/text.h"
#include "data/sources/derived_arrays.h"
#include "data/sources/read_ahead.h"

namespace manywing {
namespace {

using Kind = ArrayProfile::Kind;

/// Numbers with more values are no classes.
constexpr size_t kMostDistinct = 10'000;

std::string replaced(std::string text, const std::string& word, const std::string& by) {
  const size_t at = text.find(word);
  return at == std::string::npos ? text : text.replace(at, word.size(), by);
}

/// If there are pairs such as x_train and x_test, keeps only the training arrays, as x_{split}.
bool pair_by_split(const ArraySource& source, std::vector<std::string>& names) {
  const auto is_training = [](const std::string& name) { return name.find("train") != std::string::npos; };
  if (std::ranges::none_of(names, [&](const std::string& name) {
        return is_training(name) && source.has("/" + replaced(name, "train", "test"));
      }))
    return false;
  std::erase_if(names, std::not_fn(is_training));
  for (std::string& name : names) name = replaced(name, "train", "{split}");
  return true;
}

/// Whether a row's `count` values are the places 1 to n.
bool holds_places(std::span<const float> row, int count) {
  const auto last = static_cast<float>(count);
  int reaches = 0;
  int passes = 0;
  for (const float value : row) {
    reaches |= static_cast<int>(value == last);
    passes |= static_cast<int>(value > last);
  }
  if (reaches == 0 || passes != 0) return false;
  double total = 0;
  for (const float value : row) total += std::isnan(value) ? 0 : value;
  return total == count * (count + 1.0) / 2;
}

/// Some rows of an array, with what can be told of each by itself.
struct Block {
  Block(const Array& array, const SharedArray& mask, Range rows)
      : present(mask ? mask->read_exact(rows.first, rows.count()) : std::vector<double>(rows.count(), 1)) {
    if (array.holds_text()) {
      texts = array.read_texts(rows.first, rows.count());
      return;
    }
    numbers = array.read(rows.first, rows.count());
    for (size_t r = 0; r < rows.count(); ++r) counts.emplace_back(numbers.values(r));
  }

  std::vector<double> present;
  Words texts;
  RowStore numbers;
  std::vector<CellCounts> counts;
};

class Profiler {
 public:
  explicit Profiler(const std::string& name) { profile_.name = name; }

  void add(const Split& split) {
    const SharedArray array = split.open(profile_.name);
    start(split, *array);
    const SharedArray mask = mask_of(split, *array);
    for_each_stretch(
        split.whole(), array->block_rows(), row_work(*array),
        [&](const Stretch& own) { return Block(*array, mask, own.rows); },
        [&](const Stretch& own, const Block& block) {
          profile_.is_text ? add_texts(block.texts, block.present) : add_numbers(*array, own.rows.first, block);
        });
  }

  ArrayProfile finish() {
    if (known_ == 0 && gaps_ + masked_without_gaps_ > 0) return fail("All its values are missing.");
    profile_.nonzero_share = nonzeros_ / std::max(1.0, known_);
    profile_.missing_share = gaps_ / std::max(1.0, known_ + gaps_);
    profile_.lowest = nonzeros_ < known_ ? std::min(lowest_, 0.0F) : lowest_;
    profile_.highest = nonzeros_ < known_ ? std::max(highest_, 0.0F) : highest_;
    profile_.is_whole = whole_;
    profile_.distinct = profile_.is_text ? texts_.distinct() : distinct_.size();
    const std::vector<ColumnSums> sums = sums_.columns();
    profile_.kind = kind(sums);
    profile_.is_one_hot = profile_.kind == Kind::kBinary && one_hot_;
    if (profile_.kind == Kind::kUnusable) profile_.problem = texts_.problem();
    // Such a mask would hide a whole row for one missing cell.
    if (gaps_ > 0 && masked_without_gaps_ == 0) profile_.mask.clear();
    for (size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].counts_rows()) profile_.counters.push_back(c);
      if (const auto flaw = columns_[c].flaw()) profile_.useless[c] = *flaw;
      if (sums[c].count() == 0) continue;
      // Beyond this, float32 has only whole numbers, whatever the data has.
      const bool is_exact = std::max(-sums[c].lowest(), sums[c].highest()) < 0x1p24;
      if (sums[c].is_whole() && is_exact) profile_.whole_ranges[c] = {sums[c].lowest(), sums[c].highest()};
    }
    return profile_;
  }

  ArrayProfile fail(const std::string& problem) {
    profile_.problem = problem;
    return profile_;
  }

 private:
  void start(const Split& split, const Array& array) {
    if (!profile_.rows.empty() && array.columns() != profile_.columns)
      refuse("{} has {} columns, and {} in another split.", array.where(), array.columns(), profile_.columns);
    if (profile_.rows.empty()) {
      profile_.columns = array.columns();
      profile_.headings = split.headings(profile_.name);
      is_of_cells_ = split.source().is_single_cell() && profile_.name.find("obs") == std::string::npos;
      sums_ = ArraySums(array.columns());
      const bool is_by_column = !array.is_sparse() && !array.holds_text() && array.columns() <= kMostProfiledColumns;
      for (size_t c = 0; c < array.columns() && is_by_column; ++c) columns_.emplace_back(profile_.heading(c));
    }
    profile_.rows[split.name()] = array.rows();
    profile_.is_sparse = array.is_sparse();
    profile_.is_text = array.holds_text();
    has_picture_shape_ = array.shape().size() > 2;
    if (array.is_sparse()) columns_.clear();
    for (ColumnScan& column : columns_) column.start_split();
  }

  SharedArray mask_of(const Split& split, const Array& array) {
    if (!split.has(profile_.name + "_mask")) return nullptr;
    profile_.mask = profile_.name + "_mask";
    SharedArray mask = split.open(profile_.mask);
    if (mask->columns() != 1 || mask->holds_text())
      refuse("{} is no mask for {}: it is not one column of 0s and 1s.", mask->where(), array.where());
    return mask;
  }

  /// Counts a row's cells. False if they say nothing about the array's values.
  bool count_row(bool is_masked, size_t gaps) {
    if (is_masked && gaps == 0) ++masked_without_gaps_;
    gaps_ += static_cast<double>(gaps);
    if ((is_masked && gaps == 0) || gaps == profile_.columns) return false;
    known_ += static_cast<double>(profile_.columns - gaps);
    ++rows_;
    return true;
  }

  void add_texts(const Words& texts, const std::vector<double>& present) {
    for (size_t r = 0; r < present.size(); ++r) {
      const auto row = std::span(texts).subspan(r * profile_.columns, profile_.columns);
      if (!count_row(present[r] == 0, std::ranges::count(row, ""))) continue;
      for (const std::string& text : row) {
        if (!text.empty()) texts_.add(text);
      }
    }
  }

  void add_numbers(const Array& array, size_t first, const Block& block) {
    const bool counts_distinct = profile_.columns == 1 && distinct_.size() < kMostDistinct;
    const Words texts = counts_distinct ? array.read_texts(first, block.present.size()) : Words();
    std::vector<std::uint32_t> counted;
    for (std::uint32_t r = 0; r < block.present.size(); ++r) {
      const auto row = block.numbers.window().values(r);
      if (!count_row(block.present[r] == 0, is_blank(row) ? profile_.columns : block.counts[r].missing)) continue;
      if (counts_distinct) distinct_.insert(texts[r]);
      add_row(row, block.counts[r], array, first + r);
      counted.push_back(r);
    }
    sums_.add(block.numbers.window(), counted);
    for (size_t c = 0; c < columns_.size(); ++c) {
      for (size_t i = 0; i < counted.size() && !columns_[c].is_settled(); ++i) {
        const float value = block.numbers.window().dense()(counted[i], c);
        if (!std::isnan(value)) columns_[c].add(value);
      }
    }
  }

  void add_row(std::span<const float> row, const CellCounts& cells, const Array& reader, size_t number) {
    // Most rows change neither end, which a loop without branches can tell.
    int news = 0;
    for (const float value : row)
      news |= static_cast<int>(value != 0) & (static_cast<int>(value < lowest_) | static_cast<int>(value > highest_));
    if (news != 0) widen(row, reader, number);
    whole_ = whole_ && !cells.has_fractions;
    nonzeros_ += static_cast<double>(cells.nonzeros);
    one_hot_ = one_hot_ && cells.nonzeros == 1;
    if (whole_ && cells.nonzeros > 0 && holds_places(row, static_cast<int>(cells.nonzeros))) ++ranked_rows_;
  }

  void widen(std::span<const float> row, const Array& reader, size_t number) {
    for (const float value : row) {
      if (value == 0 || std::isnan(value)) continue;
      if (std::isinf(value))
        refuse("{} row {} has the value {}. Put NaN there if it is missing.", reader.where(), number, value);
      lowest_ = std::min(lowest_, value);
      highest_ = std::max(highest_, value);
    }
  }

  Kind kind(std::span<const ColumnSums> sums) const {
    const std::string last = profile_.name.substr(profile_.name.rfind('/') + 1);
    const bool binary = whole_ && profile_.lowest >= 0 && profile_.highest <= 1;
    const bool repeats =
        profile_.is_text ? texts_.repeat() : profile_.distinct < kMostDistinct && 2 * profile_.distinct <= rows_;
    if (last == "ids" || (is_id_name(last) && profile_.columns == 1 && whole_ && !repeats)) return Kind::kIds;
    if (profile_.is_text) return texts_.kind(profile_.columns);
    if (last == "thumbnails" && has_picture_shape_) return Kind::kPictures;
    if (profile_.columns == 1 && binary && last.ends_with("mask")) return Kind::kMask;
    if (profile_.columns == 1) return whole_ && repeats ? Kind::kClasses : Kind::kReal;
    if (binary) return Kind::kBinary;
    if (!whole_ || profile_.lowest < 0) return Kind::kReal;
    if (profile_.highest <= static_cast<double>(profile_.columns) &&
        (2 * ranked_rows_ > rows_ || last.starts_with("rank")) && profile_.nonzero_share > 0.1)
      return Kind::kRanking;
    // Measurements are often whole numbers too, but they have few columns, few zeros, or each a scale of its own.
    const bool are_counts = profile_.columns >= 20 && profile_.nonzero_share < 0.9 && (is_of_cells_ || are_alike(sums));
    return are_counts ? Kind::kCount : Kind::kReal;
  }

  ArrayProfile profile_;
  size_t rows_ = 0;
  size_t ranked_rows_ = 0;
  double known_ = 0;
  double gaps_ = 0;
  double masked_without_gaps_ = 0;  ///< rows
  double nonzeros_ = 0;
  TextScan texts_;
  ArraySums sums_;
  std::vector<ColumnScan> columns_;
  float lowest_ = std::numeric_limits<float>::max();
  float highest_ = std::numeric_limits<float>::lowest();
  bool whole_ = true;
  bool one_hot_ = true;
  bool has_picture_shape_ = false;
  bool is_of_cells_ = false;        ///< a matrix of a single-cell file, whose columns are alike by its format
  std::set<std::string> distinct_;  ///< numbers
};

std::string describe_values(const ArrayProfile& array) {
  const std::string range = fmt::format("{:.4g} to {:.4g}", array.lowest, array.highest);
  const std::string filled = fmt::format("{:.2g}% not zero", 100 * array.nonzero_share);
  switch (array.kind) {
    case Kind::kReal:
      return "real values, " + range;
    case Kind::kCount:
      return fmt::format("counts, {}, {}", range, filled);
    case Kind::kBinary:
      return array.is_one_hot ? "one-hot" : "0 or 1, " + filled;
    case Kind::kClasses:
      return fmt::format("{} classes, {}", array.distinct, array.is_text ? "as text" : range);
    case Kind::kRanking:
      return "rankings";
    case Kind::kFreeText:
      return "free text";
    case Kind::kDates:
      return "dates";
    case Kind::kTags:
      return "lists of tags";
    case Kind::kIds:
      return array.headings.size() == 1 && lower(array.headings[0]) != "id"
                 ? "the rows' ids, from the column " + shown(array.headings[0])
                 : "the rows' ids";
    case Kind::kMask:
      return fmt::format("a mask, {:.3g}% present", 100 * array.nonzero_share);
    case Kind::kPictures:
      return "pictures for the report";
    default:
      return "not usable. " + array.problem;
  }
}

}  // namespace

std::string ArrayProfile::heading(size_t column) const {
  return headings.empty() ? fmt::format("#{}", column) : headings[column];
}

std::string ArrayProfile::description() const {
  return missing_share > 0 && kind != Kind::kUnusable
             ? fmt::format("{}, {:.2g}% missing", describe_values(*this), 100 * missing_share)
             : describe_values(*this);
}

const ArrayProfile* FileProfile::find(const std::string& name) const {
  const auto found = std::ranges::find(arrays, name, &ArrayProfile::name);
  return found == arrays.end() ? nullptr : &*found;
}

ArrayProfile profile_array(const Dataset& data, const Words& splits, const std::string& name) {
  Profiler scan(name);
  if (!is_utf8(name)) return scan.fail("Its name is not UTF-8, so a config cannot name it.");
  try {
    for (const std::string& split : splits) {
      if (data.has_array(split, name)) scan.add(Split(data.anchored_at(name), split));
    }
    return scan.finish();
  } catch (const InputError& error) {
    return scan.fail(error.what());
  }
}

FileProfile profile_data(const Dataset& data) {
  const ArraySource& source = data.source();
  source.require_known_layout();
  FileProfile profile;
  profile.is_synthetic = source.is_synthetic();
  for (const char* split : {"train", "validation", "test"}) {
    if (data.has(split)) profile.splits.emplace_back(split);
  }
  for (const std::string& other : profile.splits.empty() ? std::vector<std::string>() : source.children("/")) {
    if (other != "names" && std::ranges::count(profile.splits, other) == 0 && data.has(other))
      profile.splits.push_back(other);
  }
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const std::string& split : profile.splits) {
    for (const std::string& name : arrays_under(source, "/" + split)) {
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  if (profile.splits.empty()) {
    names = arrays_under(source, "/");
    profile.splits = pair_by_split(source, names) ? Words{"train", "test"} : Words{"all"};
  }
  for (const std::string& name : names) profile.arrays.push_back(profile_array(data, profile.splits, name));
  return profile;
}

}  // namespace manywing
