#include "storage/array_writer.h"

namespace manywing {

ArrayWriter::ArrayWriter(const Node& parent, const std::string& name, size_t columns, Layout layout, Stored type)
    : pending_(columns, layout == Layout::kSparse),
      array_(pending_.is_sparse() ? parent.create_group(name) : parent.create_growing(name, columns, type)) {
  if (!pending_.is_sparse()) return;
  values_ = array_.create_growing("data", 0, type);
  indices_ = array_.create_growing("indices", 0, Stored::kInt32);
  starts_ = array_.create_growing("indptr", 0, Stored::kInt64);
  starts_->write_rows<std::int64_t>(0, std::array<std::int64_t, 1>{0});
}

void ArrayWriter::append(const Rows& rows, size_t r) {
  constexpr size_t kValuesHeld = 1 << 19;
  pending_.append(rows, r);
  if (pending_.stored_values() + pending_.rows() >= kValuesHeld) flush();
}

void ArrayWriter::flush() {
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
    array_.write_rows<float>(rows_written_, {pending_.window().dense().data, stored});
  }
  rows_written_ += pending_.rows();
  values_written_ += stored;
  pending_.clear();
}

void ArrayWriter::finish() {
  flush();
  if (!pending_.is_sparse()) return;
  array_.set_attribute("encoding-type", std::string("csr_matrix"));
  array_.set_attribute("encoding-version", std::string("0.1.0"));
  array_.set_attribute(
      "shape", std::vector{static_cast<std::int64_t>(rows_written_), static_cast<std::int64_t>(pending_.columns())});
}

}  // namespace manywing
