#include "core/spilled_rows.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace manywing {
namespace {

std::string scratch_name() { return "the rows beyond data.memory to " + scratch_folder().string() + " (TMPDIR)"; }

int open_nameless_file() {
  std::string path = scratch_folder() / "manywing-XXXXXX";
  const int number = ::mkostemp(path.data(), O_CLOEXEC);
  if (number < 0) {
    const int error = errno;
    fail_on_file("write", scratch_name(), error);
  }
  ::unlink(path.c_str());
  return number;
}

}  // namespace

std::filesystem::path scratch_folder() {
  std::error_code error;
  std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) refuse("The rows beyond data.memory go to the folder that TMPDIR names: {}.", error.message());
  return folder;
}

void require_scratch_folder() { ::close(open_nameless_file()); }

ScratchFile::ScratchFile() : file_(open_nameless_file(), scratch_name()) {}

void SpilledRows::append(const Rows& rows) {
  if (rows.rows() == 0) return;
  Piece piece{rows.rows(), rows.rows() * columns_};
  if (is_sparse_) {
    const SparseWindow sparse = rows.sparse();
    piece.first_start = sparse.starts[0];
    piece.entries = sparse.starts[sparse.rows] - piece.first_start;
    piece.starts_at = file_->size();
    file_->append(std::span(sparse.starts, sparse.rows + 1));
    piece.indices_at = file_->size();
    file_->append(std::span(rows.indices(0).data(), piece.entries));
  }
  piece.values_at = file_->size();
  file_->append(std::span(rows.values(0).data(), piece.entries));
  pieces_.push_back(piece);
}

void SpilledRows::read(RowStore& target) const {
  size_t rows = 0;
  size_t entries = 0;
  for (const Piece& piece : pieces_) {
    rows += piece.rows;
    entries += piece.entries;
  }
  if (target.columns() != columns_ || target.is_sparse() != is_sparse_) target = RowStore(columns_, is_sparse_);
  const RowStore::Contents contents = target.resize(rows, entries);
  size_t row = 0;
  size_t entry = 0;
  for (const Piece& piece : pieces_) {
    file_->read(piece.values_at, contents.values.subspan(entry, piece.entries));
    if (is_sparse_) {
      file_->read(piece.indices_at, contents.indices.subspan(entry, piece.entries));
      const std::span ends = contents.ends.subspan(row, piece.rows);
      file_->read(piece.starts_at + sizeof(size_t), ends);
      for (size_t& end : ends) end = end - piece.first_start + entry;
    }
    row += piece.rows;
    entry += piece.entries;
  }
}

void SpilledRows::fetch(size_t r, RowStore& target) const {
  auto piece = pieces_.begin();
  for (; r >= piece->rows; ++piece) r -= piece->rows;
  std::array<size_t, 2> bounds{r * columns_, (r + 1) * columns_};
  if (is_sparse_) file_->read<size_t>(piece->starts_at + r * sizeof(size_t), bounds);
  const size_t first = bounds[0] - piece->first_start;
  std::vector<float> values(bounds[1] - bounds[0]);
  file_->read<float>(piece->values_at + first * sizeof(float), values);
  if (!is_sparse_) return target.append(as_row(std::span(values)), 0);
  std::vector<std::uint32_t> indices(values.size());
  file_->read<std::uint32_t>(piece->indices_at + first * sizeof(std::uint32_t), indices);
  target.append_entries(indices, values);
}

}  // namespace manywing
