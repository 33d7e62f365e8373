#include "importers/array_builder.h"

#include <cmath>

#include "core/array.h"
#include "core/text.h"
#include "importers/cells.h"

namespace manywing {

using Kind = Table::Kind;

Kind ArrayBuilder::kind_of(const Table& table, const std::vector<size_t>& columns) {
  if (columns.size() == 1) return table.kinds[columns[0]];
  const auto is_number = [&](size_t column) { return table.kinds[column] == Kind::kNumber; };
  if (std::ranges::all_of(columns, is_number)) return Kind::kNumber;
  if (std::ranges::none_of(columns, is_number)) return Kind::kText;
  refuse(
      "{}: column {} holds text and column {} numbers, so they cannot make one array. Name each after a colon, as in "
      "NAME=FILE:1-9, or see --text.",
      table.where(), *std::ranges::find_if_not(columns, is_number), *std::ranges::find_if(columns, is_number));
}

ArrayBuilder::ArrayBuilder(const Table& table, const std::vector<size_t>& columns, const Node& group, std::string name,
                           std::vector<std::string> ranked, std::string letter_case)
    : group_(group),
      name_(std::move(name)),
      kind_(kind_of(table, columns)),
      has_decimal_comma_(table.has_decimal_comma),
      width_(kind_ == Kind::kRanking ? ranked.size() : columns.size()),
      ranked_(std::move(ranked)),
      letter_case_(std::move(letter_case)),
      is_declared_(table.is_declared),
      is_sparse_(table.is_sparse && kind_ == Kind::kNumber) {
  if (kind_ == Kind::kText) {
    text_array_ = group.create_growing(name_, width_ == 1 ? 0 : width_, Stored::kText);
    texts_.resize(width_);
  } else if (width_ == 1) {
    vector_.resize(1);
  } else {
    matrix_.emplace(group, name_, width_, is_sparse_ ? ArrayWriter::Layout::kSparse : ArrayWriter::Layout::kDense,
                    kind_ == Kind::kRanking ? Stored::kInt32 : Stored::kFloat32);
    values_.resize(is_sparse_ ? 0 : width_);
  }
}

void ArrayBuilder::put_text(size_t place, std::string_view text) {
  if (kind_ != Kind::kNumber) return put_other_text(place, text);
  // Most values of tags, labels and counts are one digit.
  const bool is_digit = text.size() == 1 && text[0] >= '0' && text[0] <= '9';
  if (is_digit && matrix_ && !is_sparse_) {
    values_[place] = static_cast<float>(text[0] - '0');
  } else {
    put_number(place, is_digit ? text[0] - '0' : number_or_missing(text, has_decimal_comma_));
  }
}

void ArrayBuilder::put_other_text(size_t place, std::string_view text) {
  // "NA" can be a category: it is Namibia.
  if (kind_ == Kind::kText ? text.empty() || (text == "?" && !is_declared_) : is_missing(text)) return count_gap(place);
  std::string value = letter_case_ == "fold" ? lower(text) : std::string(text);
  if (kind_ == Kind::kText) {
    kept_marks_ += text == "NA" && !is_declared_ ? 1 : 0;
    require_one_spelling(place, value);
    texts_[texts_.size() - width_ + place] = std::move(value);
    return;
  }
  for (const auto& [label, rank] : parse_ranking(value)) {
    require_one_spelling(place, label);
    const auto found = std::ranges::find(ranked_, label);
    if (found == ranked_.end())
      refuse(
          "the label {} is not among those that the data file has for this ranking. Import all splits in one command.",
          shown(label));
    put_number(found - ranked_.begin(), rank);
  }
}

void ArrayBuilder::require_one_spelling(size_t place, const std::string& text) {
  constexpr size_t kMostCategories = 10'000;
  if (!letter_case_.empty() || is_declared_ || spellings_[place].size() > kMostCategories) return;
  blanks_ += static_cast<size_t>(std::ranges::count(text, ' '));
  const std::string& first = spellings_[place].try_emplace(lower(text), text).first->second;
  const bool is_free_text = blanks_ >= 3 * (complete_.size() + 1) * width_;
  if (first != text && !is_free_text)
    refuse("{} and {} differ only in letter case. Give --case fold to make all text lower case, or --case keep.",
           shown(text), shown(first));
}

void ArrayBuilder::count_gap(size_t place) {
  row_is_complete_ = false;
  ++gaps_[place];
}

std::vector<size_t> ArrayBuilder::empty_places() const {
  std::vector<size_t> places;
  for (const auto& [place, count] : gaps_) {
    if (count == complete_.size()) places.push_back(place);
  }
  return places;
}

void ArrayBuilder::put_number(size_t place, double value) {
  if (kind_ == Kind::kText) return put_other_text(place, std::isnan(value) ? "" : fmt::format("{}", value));
  if (std::isnan(value)) {
    count_gap(place);
  } else if (std::abs(value) > 0x1p24) {
    if (std::abs(value) > std::numeric_limits<float>::max()) refuse("{} is beyond the range of float32.", value);
    if (!too_fine_ && static_cast<float>(value) != value && std::abs(value) < 0x1p63) too_fine_ = {place, value};
  }
  if (!matrix_) {
    if (std::abs(value) >= 0x1p53 && name_.ends_with("ids"))
      refuse("this id is too long for a number. Give --text COLUMN.");
    vector_.back() = value;
  } else if (!is_sparse_) {
    values_[place] = static_cast<float>(value);
  } else if (value != 0) {
    places_.push_back(static_cast<std::uint32_t>(place));
    values_.push_back(static_cast<float>(value));
  }
}

void ArrayBuilder::end_row() {
  constexpr size_t kTextsHeld = 1 << 15;
  complete_.push_back(std::exchange(row_is_complete_, true) ? 1 : 0);
  if (text_array_) {
    if (texts_.size() >= kTextsHeld) flush_texts();
    texts_.resize(texts_.size() + width_);
  } else if (!matrix_) {
    vector_.push_back(0);
  } else if (is_sparse_) {
    const std::array<size_t, 2> starts{0, values_.size()};
    matrix_->append(SparseWindow{starts.data(), places_.data(), values_.data(), 1, width_}, 0);
    places_.clear();
    values_.clear();
  } else {
    matrix_->append(values_);
    std::ranges::fill(values_, 0.0F);
  }
}

void ArrayBuilder::flush_texts() {
  text_array_->write_text_rows(complete_.size() - texts_.size() / width_, texts_);
  texts_.clear();
}

void ArrayBuilder::finish() {
  if (matrix_) return matrix_->finish();
  if (text_array_) {
    texts_.resize(texts_.size() - width_);
    return flush_texts();
  }
  vector_.pop_back();
  const bool is_whole =
      std::ranges::all_of(vector_, [](double value) { return std::isnan(value) || fits_integer(value); });
  const Stored exact = gaps_.empty() ? Stored::kInt64 : Stored::kFloat64;
  group_.write<double>(name_, vector_, {vector_.size()}, is_whole ? exact : Stored::kFloat32);
}

}  // namespace manywing
