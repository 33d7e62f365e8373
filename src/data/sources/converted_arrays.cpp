#include "data/sources/converted_arrays.h"

#include <map>

#include "core/cells.h"
#include "core/errors.h"
#include "core/lazy.h"
#include "core/text.h"

namespace manywing {
namespace {

/// A dense array whose numbers are made in double.
class ExactArray : public DerivedArray {
 public:
  using DerivedArray::DerivedArray;

  bool is_sparse() const override { return false; }
  bool holds_doubles() const override { return !holds_text(); }
  RowStore read(size_t first, size_t count) const override {
    if (holds_text()) refuse_text();
    Matrix block(count, columns());
    std::ranges::copy(read_exact(first, count), block.flat().begin());
    return RowStore(std::move(block));
  }
};

class SpelledNumbers final : public ExactArray {
 public:
  SpelledNumbers(SharedArray array, bool takes_numbers) : ExactArray(std::move(array)), takes_numbers_(takes_numbers) {}

  bool holds_text() const override { return true; }
  std::vector<double> read_exact(size_t /*first*/, size_t /*count*/) const override { refuse_text(); }
  Words read_texts(size_t first, size_t count) const override {
    Words texts;
    for (const double value : base().read_exact(first, count)) {
      if (!std::isnan(value) && !takes_numbers_)
        refuse("{} holds numbers, unlike the classes in the training data.", where());
      texts.push_back(std::isnan(value) ? "" : fmt::format("{}", value));
    }
    return texts;
  }

 private:
  bool takes_numbers_;
};

class ParsedTexts final : public ExactArray {
 public:
  ParsedTexts(SharedArray array, std::string user) : ExactArray(std::move(array)), user_(std::move(user)) {}

  bool holds_text() const override { return false; }
  std::vector<double> read_exact(size_t first, size_t count) const override {
    std::vector<double> values;
    for (const std::string& text : base().read_texts(first, count)) {
      const auto value = parse_number(trimmed(text));
      if (!value && !is_missing_number(trimmed(text))) {
        refuse("{} row {} holds the text {}, but the model was trained on numbers in `{}`.", where(),
               first + values.size() / columns(), shown(text), user_);
      }
      values.push_back(value.value_or(std::nan("")));
    }
    return values;
  }

 private:
  std::string user_;
};

class SideBySide final : public ExactArray {
 public:
  explicit SideBySide(std::vector<SharedArray> arrays) : ExactArray(arrays[0]), arrays_(std::move(arrays)) {
    for (const SharedArray& array : arrays_) {
      if (array->rows() != rows())
        refuse("{} has {} rows, but {} has {}.", array->where(), array->rows(), where(), rows());
      columns_ += array->columns();
    }
  }

  size_t columns() const override { return columns_; }
  bool holds_doubles() const override { return std::ranges::any_of(arrays_, &Array::holds_doubles); }
  std::vector<double> read_exact(size_t first, size_t count) const override {
    return gather(&Array::read_exact, first, count);
  }
  Words read_texts(size_t first, size_t count) const override { return gather(&Array::read_texts, first, count); }

 private:
  template <class T>
  std::vector<T> gather(std::vector<T> (Array::*read_cells)(size_t, size_t) const, size_t first, size_t count) const {
    std::vector<T> all(count * columns_);
    size_t start = 0;
    for (const SharedArray& array : arrays_) {
      std::vector<T> cells = ((*array).*read_cells)(first, count);
      const size_t width = array->columns();
      for (size_t i = 0; i < cells.size(); ++i) all[i / width * columns_ + start + i % width] = std::move(cells[i]);
      start += width;
    }
    return all;
  }

  std::vector<SharedArray> arrays_;
  size_t columns_ = 0;
};

/// The same for all spellings of one category.
std::string essence_of(const std::string& text) {
  const auto value = parse_number(trimmed(text));
  // Longer numbers would lose digits that tell them apart.
  if (!value || std::abs(*value) >= 1e15) return composed(trimmed(text));
  return fits_integer(*value) ? fmt::format("{}", *value) : fmt::format("{}", static_cast<float>(*value));
}

class Respelled final : public DerivedArray {
 public:
  Respelled(SharedArray texts, const std::vector<Words>& categories)
      : DerivedArray(std::move(texts)), categories_(&categories), by_essence_(categories.size()) {}

  RowStore read(size_t /*first*/, size_t /*count*/) const override { refuse_text(); }
  Words read_texts(size_t first, size_t count) const override {
    Words texts = base().read_texts(first, count);
    for (size_t i = 0; i < texts.size(); ++i) {
      const size_t c = i % columns();
      if (texts[i].empty() || std::ranges::binary_search((*categories_)[c], texts[i])) continue;
      const Categories& known = by_essence(c);
      const auto found = known.find(essence_of(texts[i]));
      if (found != known.end() && found->second != nullptr) texts[i] = *found->second;
    }
    return texts;
  }

 private:
  /// Null where two categories have the same.
  using Categories = std::map<std::string, const std::string*>;

  const Categories& by_essence(size_t c) const {
    return by_essence_[c].get([&] {
      Categories all;
      for (const std::string& category : (*categories_)[c]) {
        const auto [entry, is_new] = all.emplace(essence_of(category), &category);
        if (!is_new) entry->second = nullptr;
      }
      return all;
    });
  }

  const std::vector<Words>* categories_;
  std::vector<Lazy<Categories>> by_essence_;
};

}  // namespace

SharedArray as_texts(SharedArray array, bool takes_numbers) {
  return array->holds_text() ? array : std::make_shared<SpelledNumbers>(std::move(array), takes_numbers);
}

SharedArray as_numbers(SharedArray array, std::string user) {
  return array->holds_text() ? std::make_shared<ParsedTexts>(std::move(array), std::move(user)) : array;
}

SharedArray side_by_side(std::vector<SharedArray> arrays) {
  return arrays.size() == 1 ? arrays[0] : std::make_shared<SideBySide>(std::move(arrays));
}

SharedArray in_known_spelling(SharedArray texts, const std::vector<Words>& categories) {
  if (!texts->holds_text() || texts->columns() != categories.size()) return texts;
  return std::make_shared<Respelled>(std::move(texts), categories);
}

}  // namespace manywing
