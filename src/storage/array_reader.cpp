#include "storage/array_reader.h"

#include "core/limits.h"
#include "storage/library.h"

namespace manywing {
namespace {

/// HDF5 locks each of its calls, and a read makes dozens. Threads that took turns at each would mostly wake each other.
std::unique_lock<std::recursive_mutex> take_turn() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  hdf5::print_no_errors();
  return lock;
}

/// "csr" or "csc", as AnnData, h5sparse or scipy mark it.
std::optional<std::string> marked_layout(const Node& group) {
  for (const char* name : {"encoding-type", "h5sparse_format", "format"}) {
    const auto mark = group.text_attribute(name);
    if (mark && (mark->starts_with("csr") || mark->starts_with("csc"))) return mark->substr(0, 3);
  }
  return std::nullopt;
}

std::vector<std::int64_t> marked_shape(const Node& group) {
  for (const char* name : {"shape", "h5sparse_shape"}) {
    if (auto shape = group.integer_attribute(name); !shape.empty()) return shape;
  }
  return group.has("shape") ? group.open("shape").read_all<std::int64_t>() : std::vector<std::int64_t>();
}

}  // namespace

bool hdf5_serves_threads() {
  hbool_t is_safe = false;
  return H5is_library_threadsafe(&is_safe) >= 0 && is_safe;
}

ArrayReader::ArrayReader(Node node, Objects objects) : node_(std::move(node)) {
  node_.is_group() ? open_compressed(objects) : open_dense();
  require_size_within_limits();
}

void ArrayReader::open_dense() {
  const Shape shape = node_.shape();
  if (shape.empty()) refuse("{} is a single value, where an array with a row for each object is needed.", where());
  holds_text_ = node_.holds_text();
  holds_doubles_ = node_.holds_doubles();
  // Ids of any type can be copied to an output.
  if (!node_.holds_numbers() && !holds_text_ && !node_.path().ends_with("/ids"))
    refuse("{} must hold numbers, booleans or text.", where());
  // MATLAB writes its axes in reverse.
  by_column_ = shape.size() >= 2 && node_.text_attribute("MATLAB_class").has_value();
  rows_ = by_column_ ? shape.back() : shape.front();
  double columns = 1;
  for (size_t axis = 1; axis < shape.size(); ++axis)
    columns *= static_cast<double>(shape[by_column_ ? axis - 1 : axis]);
  columns_ = static_cast<size_t>(std::min(columns, 0x1p62));
  packing_ = Packing::of(node_);
}

void ArrayReader::open_compressed(Objects objects) {
  if (!node_.has("data") || !node_.has("indices") || !node_.has("indptr")) {
    refuse("{} is a group but not a sparse array, which has data, indices and indptr. It holds: {}.", where(),
           join(node_.children()));
  }
  const auto shape = marked_shape(node_);
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0) {
    refuse("{} needs an attribute `shape` that gives its rows and columns.", where());
  }
  rows_ = static_cast<size_t>(shape[0]);
  columns_ = static_cast<size_t>(shape[1]);
  compressed_ = {node_.open("data"), node_.open("indices"), node_.open("indptr")};
  const auto& [values, indices, starts] = *compressed_;
  for (const Node* part : {&values, &indices, &starts}) {
    if (part->shape().size() != 1) refuse("{} must have one dimension.", part->where());
  }
  const auto layout = marked_layout(node_);
  by_column_ = layout ? *layout == "csc" : starts.size() != rows_ + 1 && starts.size() == columns_ + 1;
  if (objects == Objects::kInSparseColumns) {
    std::swap(rows_, columns_);
    by_column_ = false;
  }
  const size_t lines = by_column_ ? columns_ : rows_;
  if (starts.size() != lines + 1) {
    refuse("{} has {} values, but the shape {} x {} needs {}.", starts.where(), starts.size(), rows_, columns_,
           lines + 1);
  }
  std::int64_t begin = 0;
  std::int64_t end = 0;
  starts.read(0, 1, &begin);
  starts.read(lines, 1, &end);
  if (begin != 0 || std::cmp_not_equal(end, values.size()) || values.size() != indices.size()) {
    refuse("{} is broken: indptr runs from {} to {}, but there are {} values and {} indices.{}", where(), begin, end,
           values.size(), indices.size(), end < 0 ? " It has overflowed: write it as int64." : "");
  }
}

RowStore ArrayReader::read_compressed(size_t first, size_t count, size_t width) const {
  auto turn = take_turn();
  std::vector<std::int64_t> starts(count + 1);
  compressed_->starts.read(first, starts.size(), starts.data());
  const size_t all_values = compressed_->values.size();
  for (size_t i = 0; i <= count; ++i) {
    const std::int64_t previous = i == 0 ? 0 : starts[i - 1];
    if (starts[i] < previous || std::cmp_greater(starts[i], all_values)) {
      refuse("{} is broken: entry {} is {}, but entries may not fall, nor pass the {} values.",
             compressed_->starts.where(), first + i, starts[i], all_values);
    }
  }
  const auto offset = static_cast<size_t>(starts.front());
  const size_t stored = static_cast<size_t>(starts.back()) - offset;
  if (stored > limits::kRows) refuse("{} has more than {} values in {} rows.", where(), limits::kRows, count);
  std::vector<std::int64_t> indices(stored);
  std::vector<float> values(stored);
  compressed_->indices.read(offset, stored, indices.data());
  compressed_->values.read(offset, stored, values.data());
  turn.unlock();

  RowStore block(width, true);
  block.reserve(count, stored);
  std::vector<std::pair<std::uint32_t, float>> entries;
  for (size_t r = 0, i = 0; r < count; ++r) {
    entries.clear();
    for (; offset + i < static_cast<size_t>(starts[r + 1]); ++i) {
      if (indices[i] < 0 || std::cmp_greater_equal(indices[i], width)) {
        refuse("{} is broken: entry {} is {}, but its shape allows 0 to {}.", compressed_->indices.where(), offset + i,
               indices[i], static_cast<std::int64_t>(width) - 1);
      }
      entries.emplace_back(indices[i], values[i]);
    }
    block.append_unsorted(entries);
  }
  return block;
}

double ArrayReader::bytes_to_load() const {
  if (!compressed_ || !by_column_ || whole_.is_made()) return 0;
  // Each value and its index, as `read_compressed` reads them and as it returns them.
  constexpr size_t kForValue = 2 * sizeof(float) + sizeof(std::int64_t) + sizeof(std::uint32_t);
  return static_cast<double>(kForValue * compressed_->values.size() + 2 * sizeof(size_t) * (rows_ + columns_));
}

const std::vector<std::string>& ArrayReader::headings() const {
  return columns_ == 1 ? headings_.get([&] { return node_.texts_attribute(kHeadingAttribute); }) : kNoNames;
}

std::shared_ptr<const Array> ArrayReader::as_packed() const {
  if (!is_packed()) return nullptr;
  const auto packed = std::make_shared<ArrayReader>(*this);
  packed->packing_ = Packing::of_fill_values(node_);
  return packed->packing_ == packing_ ? nullptr : packed;
}

template <class T>
void ArrayReader::read_dense(size_t first, size_t count, std::span<T> values) const {
  const auto turn = take_turn();
  if (!by_column_) return node_.read(first, count, values.data());
  std::vector<T> reversed(values.size());
  node_.read(first, count, reversed.data(), node_.shape().size() - 1);
  for (size_t r = 0; r < count; ++r) {
    for (size_t c = 0; c < columns_; ++c) values[r * columns_ + c] = reversed[c * count + r];
  }
}

std::vector<std::string> ArrayReader::read_texts(size_t first, size_t count) const {
  if (compressed_ || by_column_) return Array::read_texts(first, count);
  const auto turn = take_turn();
  std::vector<std::string> texts = node_.read_texts(first, count);
  if (!is_packed()) return texts;
  // A number that stands for itself keeps the stored digits, of which a double may have too few.
  std::vector<double> stored(texts.size());
  node_.read(first, count, stored.data());
  const std::vector<double> values = read_exact(first, count);
  for (size_t i = 0; i < texts.size(); ++i) {
    if (values[i] != stored[i]) texts[i] = fmt::format("{}", values[i]);
  }
  return texts;
}

RowStore ArrayReader::read(size_t first, size_t count) const {
  if (holds_text()) refuse_text();
  if (compressed_ && by_column_) {
    const RowStore& whole = whole_.get([&] { return transposed_sparse(read_compressed(0, columns_, rows_).window()); });
    RowStore block(columns_, true);
    block.append(whole.window().slice(first, count));
    return block;
  }
  if (compressed_) return read_compressed(first, count, columns_);
  Matrix block(count, columns_);
  if (!is_packed()) {
    read_dense(first, count, block.flat());
  } else {
    std::ranges::transform(read_exact(first, count), block.flat().begin(),
                           [](double value) { return static_cast<float>(value); });
  }
  return RowStore(std::move(block));
}

std::vector<double> ArrayReader::read_exact(size_t first, size_t count) const {
  if (compressed_) return Array::read_exact(first, count);
  std::vector<double> values(count * columns_);
  read_dense(first, count, std::span(values));
  if (is_packed()) packing_.unpack(values);
  return values;
}

}  // namespace manywing
