#include <cmath>

#include "data/sources/converted_arrays.h"
#include "data/sources/single_cell.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

SharedArray stored(const Node& node) { return std::make_shared<ArrayReader>(node); }

/// Booleans are spelled as Python does.
Words category_texts(const Node& parent, const std::string& name) {
  const SharedArray categories = open_element(parent, name);
  Words texts = categories->read_texts(0, categories->rows());
  const Node values = parent.open(parent.has(name + "/values") ? name + "/values" : name);
  if (!values.holds_booleans()) return texts;
  for (std::string& text : texts) text = text == "0" ? "False" : "True";
  return texts;
}

/// Text, also where the categories are numbers. A negative code is a missing value.
class Categorical final : public DerivedArray {
 public:
  Categorical(SharedArray codes, Words categories)
      : DerivedArray(std::move(codes)), categories_(std::move(categories)) {}

  bool holds_text() const override { return true; }
  RowStore read(size_t /*first*/, size_t /*count*/) const override { refuse_text(); }

  Words read_texts(size_t first, size_t count) const override {
    Words texts;
    for (const double code : base().read_exact(first, count)) {
      if (!(code < static_cast<double>(categories_.size())))
        refuse("{} has the code {}, but there are {} categories.", where(), code, categories_.size());
      texts.push_back(code < 0 ? "" : categories_[static_cast<size_t>(code)]);
    }
    return texts;
  }

 private:
  Words categories_;
};

/// Its mask is true where a value is missing.
class Nullable final : public DerivedArray {
 public:
  explicit Nullable(const Node& group) : DerivedArray(stored(group.open("values"))), mask_(stored(group.open("mask"))) {
    if (mask_->shape() != base().shape()) refuse("{} has not the shape of {}.", mask_->where(), where());
  }

  RowStore read(size_t first, size_t count) const override {
    if (holds_text()) refuse_text();
    const std::vector<double> exact = read_exact(first, count);
    const std::vector<float> values(exact.begin(), exact.end());
    return RowStore(Matrix(ConstWindow{values.data(), count, columns(), columns()}));
  }
  std::vector<double> read_exact(size_t first, size_t count) const override {
    return masked(base().read_exact(first, count), first, count, std::nan(""));
  }
  Words read_texts(size_t first, size_t count) const override {
    return masked(base().read_texts(first, count), first, count, std::string());
  }

 private:
  template <class T>
  std::vector<T> masked(std::vector<T> values, size_t first, size_t count, const T& missing) const {
    const std::vector<double> mask = mask_->read_exact(first, count);
    for (size_t i = 0; i < values.size(); ++i) {
      if (mask[i] != 0) values[i] = missing;
    }
    return values;
  }

  SharedArray mask_;
};

SharedArray open_frame(const Node& frame) {
  const size_t rows = open_index(frame)->rows();
  std::vector<SharedArray> columns;
  Words names;
  for (const std::string& name : frame.texts_attribute("column-order")) {
    const SharedArray column = open_element(frame, name);
    if (column->rows() != rows || column->columns() != 1) refuse("{} is not one value for each row.", column->where());
    if (column->holds_text()) continue;
    columns.push_back(column);
    names.push_back(name);
  }
  if (columns.empty()) refuse("{} has no column of numbers.", frame.where());
  return with_headings(side_by_side(columns), names);
}

}  // namespace

SharedArray open_element(const Node& parent, const std::string& name) {
  const Node node = parent.open(name);
  const std::string type = node.text_attribute("encoding-type").value_or("");
  if (type == "dataframe") return open_frame(node);
  if (type == "categorical")
    return std::make_shared<Categorical>(stored(node.open("codes")), category_texts(node, "categories"));
  if (type.starts_with("nullable-")) return std::make_shared<Nullable>(node);
  if (parent.has("__categories/" + name))  // As version 0.7 wrote them.
    return std::make_shared<Categorical>(stored(node), category_texts(parent.open("__categories"), name));
  if (node.is_group() && !node.has("indptr"))
    refuse("{} has the encoding-type \"{}\", which manywing does not read.", node.where(), type);
  return stored(node);
}

SharedArray open_index(const Node& frame) {
  return open_element(frame, frame.text_attribute("_index").value_or("_index"));
}

}  // namespace manywing
