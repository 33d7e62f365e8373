#include "data/sources/derived_arrays.h"

#include <cmath>

#include "core/errors.h"
#include "core/lazy.h"

namespace manywing {
namespace {

using Entries = std::vector<std::pair<std::uint32_t, float>>;

/// It reads in blocks, because the caller's block is sized for these columns, and the other array may be far wider.
class PickedColumns final : public DerivedArray {
 public:
  PickedColumns(SharedArray array, std::vector<size_t> places, Lacking lacking)
      : DerivedArray(std::move(array)), places_(std::move(places)) {
    new_places_.resize(base().columns(), kNowhere);
    for (size_t c = 0; c < places_.size(); ++c) {
      if (places_[c] != kNowhere) new_places_[places_[c]] = c;
      if (places_[c] == kNowhere && lacking == Lacking::kMissing) missing_.push_back(c);
    }
  }

  size_t columns() const override { return places_.size(); }

  RowStore read(size_t first, size_t count) const override {
    RowStore picked(columns(), is_sparse());
    std::vector<float> row(is_sparse() ? 0 : columns());
    Entries entries;
    const auto put = [&](size_t column, float value) {
      if (row.empty()) entries.emplace_back(column, value);
      if (!row.empty()) row[column] = value;
    };
    base().in_blocks(first, count, [&](size_t start, size_t rows) {
      const RowStore block = base().read(start, rows);
      for (size_t r = 0; r < rows; ++r) {
        if (is_blank(block.window().values(r))) {
          picked.append_blank();
          continue;
        }
        entries.clear();
        std::ranges::fill(row, 0.0F);
        block.window().for_each_nonzero(r, [&](size_t column, float value) {
          if (new_places_[column] != kNowhere) put(new_places_[column], value);
        });
        // A sparse row that stored nothing but NaN would be blank.
        if (entries.empty() && !missing_.empty() && is_sparse()) put(first_found(), 0);
        for (const size_t column : missing_) put(column, std::nanf(""));
        row.empty() ? picked.append_unsorted(entries) : picked.append(as_row(std::span(row)), 0);
      }
    });
    return picked;
  }

  std::vector<double> read_exact(size_t first, size_t count) const override {
    if (is_sparse()) return Array::read_exact(first, count);
    return pick(&Array::read_exact, first, count, missing_.empty() ? 0 : std::nan(""));
  }
  Words read_texts(size_t first, size_t count) const override {
    return holds_text() ? pick(&Array::read_texts, first, count, std::string()) : Array::read_texts(first, count);
  }

 private:
  size_t first_found() const { return std::ranges::min_element(places_) - places_.begin(); }

  template <class T>
  std::vector<T> pick(std::vector<T> (Array::*read_cells)(size_t, size_t) const, size_t first, size_t count,
                      const T& lacking) const {
    std::vector<T> picked;
    base().in_blocks(first, count, [&](size_t start, size_t rows) {
      const std::vector<T> cells = (base().*read_cells)(start, rows);
      for (size_t r = 0; r < rows; ++r) {
        for (const size_t place : places_)
          picked.push_back(place == kNowhere ? lacking : cells[r * base().columns() + place]);
      }
    });
    return picked;
  }

  std::vector<size_t> places_;
  std::vector<size_t> new_places_;  ///< of each column of the other array
  std::vector<size_t> missing_;
};

class Headed final : public DerivedArray {
 public:
  Headed(SharedArray array, Words headings, Words synonyms)
      : DerivedArray(std::move(array)), headings_(std::move(headings)), synonyms_(std::move(synonyms)) {}

  const Words& headings() const override { return headings_; }
  const Words& synonyms() const override { return synonyms_; }
  RowStore read(size_t first, size_t count) const override { return base().read(first, count); }
  std::vector<double> read_exact(size_t first, size_t count) const override { return base().read_exact(first, count); }
  Words read_texts(size_t first, size_t count) const override { return base().read_texts(first, count); }

 private:
  Words headings_;
  Words synonyms_;
};

class CompleteRows final : public DerivedArray {
 public:
  using DerivedArray::DerivedArray;

  size_t columns() const override { return 1; }
  bool is_sparse() const override { return false; }
  bool holds_text() const override { return false; }

  RowStore read(size_t first, size_t count) const override {
    Matrix marks(count, 1);
    std::ranges::copy(base().complete_rows(first, count), marks.flat().begin());
    return RowStore(std::move(marks));
  }
};

class PickedRows final : public DerivedArray {
 public:
  PickedRows(SharedArray array, std::vector<size_t> places)
      : DerivedArray(std::move(array)), places_(std::move(places)) {}

  size_t rows() const override { return places_.size(); }
  const Words& headings() const override { return base().headings(); }
  bool holds_doubles() const override { return false; }
  const Words& synonyms() const override { return base().synonyms(); }

  RowStore read(size_t first, size_t count) const override {
    const RowStore& numbers = numbers_.get([&] { return base().read(0, base().rows()); });
    RowStore picked(columns(), is_sparse());
    for (const size_t place : std::span(places_).subspan(first, count))
      place == kNowhere ? picked.append_blank() : picked.append(numbers.window(), place);
    return picked;
  }

  Words read_texts(size_t first, size_t count) const override {
    if (!holds_text()) return Array::read_texts(first, count);
    const Words& texts = texts_.get([&] { return base().read_texts(0, base().rows()); });
    Words picked;
    for (const size_t place : std::span(places_).subspan(first, count)) {
      for (size_t c = 0; c < columns(); ++c) picked.push_back(place == kNowhere ? "" : texts[place * columns() + c]);
    }
    return picked;
  }

 private:
  std::vector<size_t> places_;
  Lazy<RowStore> numbers_;
  Lazy<Words> texts_;
};

}  // namespace

SharedArray pick_columns(SharedArray array, std::vector<size_t> places, Lacking lacking) {
  if (places.size() == array->columns() && std::ranges::is_sorted(places) && places.back() != kNowhere) return array;
  return std::make_shared<PickedColumns>(std::move(array), std::move(places), lacking);
}

SharedArray with_headings(SharedArray array, Words headings, Words synonyms) {
  for (const size_t names : {headings.size(), synonyms.empty() ? headings.size() : synonyms.size()}) {
    if (names != array->columns())
      refuse("{} has {} columns, but {} names for them.", array->where(), array->columns(), names);
  }
  return std::make_shared<Headed>(std::move(array), std::move(headings), std::move(synonyms));
}

SharedArray mask_of_complete_rows(SharedArray array) { return std::make_shared<CompleteRows>(std::move(array)); }

SharedArray pick_rows(SharedArray array, std::vector<size_t> places) {
  if (std::ranges::any_of(places, [&](size_t place) { return place != kNowhere && place >= array->rows(); }))
    refuse("{} has not a row for each cell of its modality.", array->where());
  return std::make_shared<PickedRows>(std::move(array), std::move(places));
}

}  // namespace manywing
