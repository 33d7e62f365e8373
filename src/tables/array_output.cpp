#include "tables/array_output.h"

namespace manywing {

ArrayOutput::ArrayOutput(Node root, std::string path, size_t rows, std::vector<PartOf> givers, bool is_joined)
    : root_(std::move(root)), path_(std::move(path)), rows_(rows), givers_(std::move(givers)), is_joined_(is_joined) {}

void ArrayOutput::create(const TableArray& block) {
  if (block.is_sparse()) {
    sparse_.emplace(root_, path_, block.columns(), ArrayWriter::Layout::kSparse, Stored::kFloat32);
    return;
  }
  Column::Size size = is_joined_ ? Column::Size::kFloat : Column::Size::kByte;
  bool is_integer = !is_joined_ || path_.ends_with("ids");
  size_t longest = 1;
  double bytes = 0;
  double cells = 0;
  for (const auto& [table, part] : givers_) {
    for (const size_t c : part->columns) {
      const Column& column = table->column(c);
      size = std::max(size, column.kind == Column::Kind::kRanking ? Column::Size::kFloat : column.size);
      is_integer = is_integer && column.is_whole && !column.has_missing;
      longest = std::max(longest, column.longest);
      bytes += static_cast<double>(column.bytes);
      cells += static_cast<double>(table->rows);
    }
  }
  const Shape shape = block.columns() == 1 ? Shape{rows_} : Shape{rows_, block.columns()};
  // HDF5 takes about this much more for a text of any length than its letters, and is slow to write it.
  constexpr double kBytesOfPointer = 36;
  if (block.holds_text()) {
    const bool is_even = static_cast<double>(longest) <= bytes / cells + kBytesOfPointer;
    dense_ = is_even ? root_.create_texts(path_, shape, longest) : root_.create(path_, shape, Stored::kText);
    return;
  }
  stored_ = size == Column::Size::kByte          ? Stored::kUint8
            : is_integer && block.columns() == 1 ? Stored::kInt64
            : size == Column::Size::kFloat       ? Stored::kFloat32
                                                 : Stored::kFloat64;
  dense_ = root_.create(path_, shape, stored_);
}

void ArrayOutput::append(const TableArray& block) {
  if (!dense_ && !sparse_) create(block);
  const auto count_if = [&](bool is_incomplete, size_t r) {
    if (is_incomplete && incomplete_++ == 0) first_incomplete_ = written_ + r;
  };
  const size_t width = block.columns();
  if (sparse_) {
    const RowStore rows = block.read(0, block.rows());
    for (size_t r = 0; r < rows.rows(); ++r) {
      sparse_->append(rows.window(), r);
      count_if(has_gap(rows.window().values(r)), r);
    }
  } else if (block.holds_text()) {
    const std::vector<const char*> texts = block.texts();
    dense_.value().write_text_rows(written_, texts);
    const auto is_empty = [](const char* text) { return *text == '\0'; };
    for (size_t r = 0; r < block.rows(); ++r)
      count_if(std::ranges::any_of(std::span(texts).subspan(r * width, width), is_empty), r);
  } else if (const std::span<const double> numbers = block.numbers(); stored_ == Stored::kUint8) {
    // HDF5 would take longer to convert them than it took to read them.
    dense_.value().write_rows<std::uint8_t>(written_, std::vector<std::uint8_t>(numbers.begin(), numbers.end()));
  } else {
    const std::vector<float> floats(numbers.begin(), numbers.end());
    stored_ == Stored::kFloat32 ? dense_.value().write_rows<float>(written_, floats)
                                : dense_.value().write_rows(written_, numbers);
    for (size_t r = 0; r < block.rows(); ++r) count_if(has_gap(std::span(floats).subspan(r * width, width)), r);
  }
  written_ += block.rows();
}

void ArrayOutput::finish() {
  if (sparse_) sparse_->finish();
}

}  // namespace manywing
