#include "storage/array_writer.h"

namespace manywing {

ArrayWriter::ArrayWriter(Node parent, std::string name, size_t columns, Layout layout, Stored type)
    : parent_(std::move(parent)), name_(std::move(name)), type_(type), pending_(columns, layout == Layout::kSparse) {}

void ArrayWriter::create(bool is_whole) {
  // A data set that can grow takes a chunk of room however small it is.
  const auto make = [&](const std::string& path, size_t rows, size_t columns, Stored type) {
    return is_whole ? parent_.create(path, columns == 0 ? Shape{rows} : Shape{rows, columns}, type)
                    : parent_.create_growing(path, columns, type);
  };
  if (!pending_.is_sparse()) {
    values_ = make(name_, pending_.rows(), pending_.columns(), type_);
    return;
  }
  values_ = make(name_ + "/data", pending_.stored_values(), 0, type_);
  indices_ = make(name_ + "/indices", pending_.stored_values(), 0, Stored::kInt32);
  starts_ = make(name_ + "/indptr", pending_.rows() + 1, 0, Stored::kInt64);
  starts_->write_rows<std::int64_t>(0, std::array<std::int64_t, 1>{0});
}

void ArrayWriter::append(const Rows& rows, size_t r) {
  constexpr size_t kValuesHeld = 1 << 19;
  pending_.append(rows, r);
  if (pending_.stored_values() + pending_.rows() >= kValuesHeld) flush(false);
}

void ArrayWriter::flush(bool is_last) {
  if (!values_) create(is_last);
  const size_t stored = pending_.stored_values();
  if (pending_.is_sparse()) {
    const SparseWindow block = pending_.window().sparse();
    std::vector<std::int64_t> ends(block.starts + 1, block.starts + 1 + block.rows);
    for (std::int64_t& end : ends) end += static_cast<std::int64_t>(values_written_);
    values_->write_rows<float>(values_written_, {block.values, stored});
    indices_->write_rows<std::int64_t>(values_written_,
                                       std::vector<std::int64_t>(block.indices, block.indices + stored));
    starts_->write_rows<std::int64_t>(rows_written_ + 1, ends);
  } else {
    values_->write_rows<float>(rows_written_, {pending_.window().dense().data, stored});
  }
  rows_written_ += pending_.rows();
  values_written_ += stored;
  pending_.clear();
}

void ArrayWriter::finish() {
  flush(true);
  if (!pending_.is_sparse()) return;
  const Node group = parent_.open(name_);
  group.set_attribute("encoding-type", std::string("csr_matrix"));
  group.set_attribute("encoding-version", std::string("0.1.0"));
  group.set_attribute(
      "shape", std::vector{static_cast<std::int64_t>(rows_written_), static_cast<std::int64_t>(pending_.columns())});
}

}  // namespace manywing
