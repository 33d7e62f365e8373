#include "data/schema/field_reader.h"

#include <cmath>

#include "core/text.h"
#include "data/schema/matching.h"
#include "data/schema/offsets.h"
#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

constexpr size_t kMostBlockValues = size_t{1} << 20;

size_t dense_block_rows(size_t columns) {
  return std::clamp<size_t>(kMostBlockValues / columns, 1, FieldReader::kMostBlockRows);
}

bool belongs(float value, Domain domain) {
  switch (domain) {
    case Domain::kReal:
    case Domain::kSide:
    case Domain::kBounds:
      return true;
    case Domain::kShare:
      return value >= 0 && value <= 1;
    case Domain::kCount:
      return value >= 0;
    case Domain::kRanking:
    case Domain::kPlaces:
      return value >= 0 && value == std::floor(value);
    default:
      return value == 0 || value == 1;
  }
}

/// The loops over the usual domains have no branch, and so are vectorised.
bool all_belong(std::span<const float> values, Domain domain) {
  if (domain == Domain::kReal || domain == Domain::kSide) return true;
  int strays = 0;
  if (domain == Domain::kCount) {
    for (const float value : values) strays += value < 0 ? 1 : 0;
  } else if (domain != Domain::kRanking && domain != Domain::kPlaces && domain != Domain::kShare) {
    for (const float value : values) strays += 1 - static_cast<int>(value == 0) - static_cast<int>(value == 1);
  } else {
    for (const float value : values) strays += belongs(value, domain) ? 0 : 1;
  }
  return strays == 0;
}

std::string rule_of(const Encoding& encoding) {
  const char* real = encoding.key.starts_with("tasks") ? "regression" : "real";
  switch (encoding.file_domain()) {
    case Domain::kCount:
      return encoding.domain == Domain::kCount
                 ? fmt::format("counts cannot be negative. Use type = \"{}\" for signed data.", real)
                 : fmt::format("{}.transform cannot take negative values.", encoding.key);
    case Domain::kBinary:
      return fmt::format("binary values are 0 or 1. Set {0}.transform = [\"binarize\"], or choose another {0}.type.",
                         encoding.key);
    case Domain::kShare:
      return "beta units take shares, from 0 to 1.";
    case Domain::kRanking:
    case Domain::kPlaces:
      return "a ranking holds places: 1 for the first, 2 for the second, and 0 for unranked.";
    default:
      return fmt::format("{} needs a matrix of 0s and 1s, or one column of class numbers.", encoding.key);
  }
}

}  // namespace

FieldReader::FieldReader(const Split& split, const Encoding& encoding, Use use)
    : encoding_(&encoding), array_(open_matched(split, encoding)), mask_(open_mask(split, encoding)), use_(use) {
  if (array_->columns() != encoding.columns) {
    refuse("{} has {} columns, but {} has {} in the training data.", where(), array_->columns(), encoding.key,
           encoding.columns);
  }
  if (!encoding.classes.empty() && array_->holds_text() == encoding.class_texts.empty()) {
    refuse("{} holds {}, unlike the classes of {} in the training data.", where(),
           array_->holds_text() ? "text" : "numbers", encoding.key);
  }
  array_ = less_offsets(array_, encoding.offsets);
  if (mask_ && mask_->columns() != 1)
    refuse("{} has {} columns, but a mask has one 0 or 1 for each row.", mask_->where(), mask_->columns());
  // Sparse products stop paying at about this share of values.
  constexpr double kDensest = 0.12;
  if (!encoding.keeps_zeros()) return;
  const double most_values = kDensest * static_cast<double>(encoding.read_width());
  values_per_row_ = encoding.classes.empty() ? values_in_first_rows() : static_cast<double>(encoding.columns);
  // The first rows of a sparse array may be far longer than the rest, which would not fit if they were held dense.
  if (values_per_row_ >= most_values && encoding.classes.empty() && array_->is_sparse())
    values_per_row_ = values_all_over();
  sparse_ = values_per_row_ < most_values;
}

size_t FieldReader::count_values(size_t first, size_t count) const {
  const RowStore rows = array_->read(first, count);
  size_t values = 0;
  for (size_t r = 0; r < count; ++r) rows.window().for_each_nonzero(r, [&](size_t, float) { ++values; });
  return values;
}

double FieldReader::values_in_first_rows() const {
  const size_t count = std::min(array_->rows(), dense_block_rows(array_->columns()));
  return static_cast<double>(count_values(0, count)) / static_cast<double>(std::max<size_t>(1, count));
}

double FieldReader::values_all_over() const {
  const size_t places = std::min<size_t>(array_->rows(), 64);
  size_t values = 0;
  for (size_t place = 0; place < places; ++place)
    values += count_values((2 * place + 1) * array_->rows() / (2 * places), 1);
  return static_cast<double>(values) / static_cast<double>(std::max<size_t>(1, places));
}

double FieldReader::bytes_per_row() const {
  if (!sparse_ || encoding_->is_projected()) return static_cast<double>(sizeof(float) * encoding_->width());
  return sizeof(size_t) + (sizeof(float) + sizeof(std::uint32_t)) * values_per_row_;
}

size_t FieldReader::block_rows() const {
  if (sparse_ && array_->is_sparse()) return kMostBlockRows;
  return dense_block_rows(sparse_ ? encoding_->columns : encoding_->read_width());
}

void FieldReader::reject(size_t row, size_t column, double value, const std::string& rule) const {
  refuse(
      "{} row {}, column {} is {}, but {}", where(), row, encoding_->shown_column(column),
      std::isnan(value) ? (array_->has_fill_value() ? "NaN or the fill value" : "NaN") : fmt::format("{:.8g}", value),
      rule);
}

std::string FieldReader::rule_for_not_finite(double value) const {
  if (!std::isnan(value)) return "values must be finite in float32. Rescale or clip the array.";
  return fmt::format("{0} takes no missing cells. Fill it in, or train with {0}.missing = \"ignore\".", encoding_->key);
}

std::vector<float> FieldReader::read_mask(size_t first, size_t count) const {
  if (!mask_) return std::vector<float>(encoding_->may_lack_rows() || use_ == Use::kApplying ? count : 0, 1);
  std::vector<double> marks = mask_->read_exact(first, count);
  for (size_t r = 0; r < count; ++r) {
    if (std::isnan(marks[r])) marks[r] = 0;  // As when it came from a file that lacks the row.
    if (marks[r] == 0 || marks[r] == 1) continue;
    refuse("{} row {} is {}, but a mask holds 1 for present and 0 for missing.", mask_->where(), first + r, marks[r]);
  }
  return {marks.begin(), marks.end()};
}

std::vector<std::int64_t> FieldReader::read_class_numbers(size_t first, size_t count,
                                                          std::span<const float> present) const {
  const size_t columns = array_->columns();
  if (!encoding_->class_texts.empty()) {
    std::vector<std::int64_t> places;
    for (const std::string& text : array_->read_texts(first, count)) {
      const auto& known = encoding_->class_texts[places.size() % columns];
      const auto found = std::ranges::lower_bound(known, text);
      const std::int64_t unknown = text.empty() ? kMissingClass : -1;
      places.push_back(found != known.end() && *found == text ? found - known.begin() : unknown);
    }
    return places;
  }
  const std::vector<double> values = array_->read_exact(first, count);
  std::vector<std::int64_t> numbers(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t r = i / columns;
    const bool is_absent = !present.empty() && present[r] == 0;
    if (std::isnan(values[i]) && (is_absent || encoding_->allows_gaps() || use_ == Use::kApplying)) {
      numbers[i] = kMissingClass;
      continue;
    }
    if (!std::isfinite(values[i])) reject(first + r, i % columns, values[i], rule_for_not_finite(values[i]));
    if (is_absent) continue;
    if (values[i] != std::floor(values[i]) || std::abs(values[i]) >= 0x1p53) {
      reject(first + r, i % columns, values[i],
             fmt::format("{} needs whole class numbers below 2^53.", encoding_->key));
    }
    numbers[i] = static_cast<std::int64_t>(values[i]);
  }
  return numbers;
}

bool FieldReader::is_lost(std::span<const float> stored) const {
  if (!encoding_->allows_gaps()) return use_ == Use::kApplying && is_blank(stored);
  // A row's labels, or its places, have no meaning apart from each other.
  return encoding_->holds_labels() ? has_gap(stored) : is_blank(stored);
}

bool FieldReader::is_lost(std::span<const std::int64_t> numbers) const {
  if (std::ranges::count(numbers, kMissingClass) < std::ssize(numbers)) return false;
  return encoding_->allows_gaps() ? encoding_->missing == Missing::kIgnore : use_ == Use::kApplying;
}

void FieldReader::check_bounds(const Rows& rows, size_t r, size_t file_row) const {
  std::vector<float> bounds(rows.columns());
  rows.copy_row(r, bounds);
  for (size_t c = 0; c + 1 < bounds.size(); c += 2) {
    if (std::isinf(bounds[c]) && bounds[c] > 0) reject(file_row, c, bounds[c], "it is a lower bound.");
    if (std::isinf(bounds[c + 1]) && bounds[c + 1] < 0) reject(file_row, c + 1, bounds[c + 1], "it is an upper bound.");
    if (bounds[c] > bounds[c + 1])
      reject(file_row, c, bounds[c], fmt::format("its upper bound, in the next column, is {:.8g}.", bounds[c + 1]));
  }
}

void FieldReader::check_row(const Input& block, size_t r, size_t file_row) const {
  // A real view may have got a root because training had no negative value. In new rows, such a cell is wild.
  const bool takes_any_sign = use_ == Use::kApplying && encoding_->domain == Domain::kReal &&
                              encoding_->allows_gaps() && encoding_->ranges.is_known();
  const Domain domain = block.has(r) && !takes_any_sign ? encoding_->file_domain() : Domain::kReal;
  const auto values = block.values.values(r);
  if (!all_within(values, std::numeric_limits<float>::max()) || !all_belong(values, domain)) {
    block.values.for_each_nonzero(r, [&](size_t column, float value) {
      if (std::isnan(value) && (encoding_->allows_gaps() || !block.has(r))) return;
      if (std::isinf(value) && encoding_->domain == Domain::kBounds) return;
      if (!std::isfinite(value)) reject(file_row, column, value, rule_for_not_finite(value));
      if (!belongs(value, domain)) reject(file_row, column, value, rule_of(*encoding_));
    });
  }
  if (domain == Domain::kBounds) check_bounds(block.values, r, file_row);
  if (domain == Domain::kClass && sum(values) != 1) {
    refuse(
        "{} row {} has {} labels, but {} needs exactly one. Use type = \"multilabel\", or a `mask` for rows with none.",
        where(), file_row, sum(values), encoding_->key);
  }
}

void FieldReader::append_one_hot(std::span<const std::int64_t> numbers, RowStore& rows) const {
  std::vector<std::uint32_t> indices;
  size_t offset = 0;
  for (size_t c = 0; c < numbers.size(); ++c) {
    const auto& classes = encoding_->classes[c];
    const auto found = std::ranges::lower_bound(classes, numbers[c]);
    if (found != classes.end() && *found == numbers[c]) indices.push_back(offset + (found - classes.begin()));
    offset += classes.size();
  }
  rows.append_entries(indices, std::vector<float>(indices.size(), 1));
}

void FieldReader::read_all(const Split& split, const std::function<void(const Stretch&, const Input&)>& use) const {
  for_each_stretch(
      split, block_rows(), work_in_row(), [&](const Stretch& own) { return read(own.rows.first, own.rows.count()); },
      [&](const Stretch& own, const OwnedInput& block) { use(own, block.window()); });
}

OwnedInput FieldReader::read(size_t first, size_t count) const {
  OwnedInput field = empty_field();
  field.present = read_mask(first, count);
  const bool one_hot = !encoding_->classes.empty();
  const auto numbers = one_hot ? read_class_numbers(first, count, field.present) : std::vector<std::int64_t>();
  RowStore stored = one_hot ? RowStore() : array_->read(first, count);
  const Input block{stored.window(), field.present};
  const bool is_kept = !one_hot && !sparse_ && !stored.is_sparse();
  if (!is_kept) field.values.reserve(count, 0);
  for (size_t r = 0; r < count; ++r) {
    const auto classes =
        one_hot ? std::span(numbers).subspan(r * encoding_->columns, encoding_->columns) : std::span(numbers);
    if (one_hot ? is_lost(classes) : is_lost(block.values.values(r))) field.present[r] = 0;
    if (!one_hot) check_row(block, r, first + r);
    if (is_kept) {
      if (!block.has(r)) std::ranges::fill(stored.values(r), 0.0F);
    } else if (!block.has(r)) {
      field.values.append_entries({}, {});
    } else if (one_hot) {
      append_one_hot(classes, field.values);
    } else {
      field.values.append(block.values, r);
    }
  }
  if (is_kept) field.values = std::move(stored);
  return field;
}

}  // namespace manywing
