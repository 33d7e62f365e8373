#pragma once

#include <memory>

#include "core/descriptor.h"
#include "core/rows.h"

namespace manywing {

/// The system's folder for temporary files.
std::filesystem::path scratch_folder();
/// Refuses one in which no file can be made.
void require_scratch_folder();

/// A file there that has no name, and so vanishes however the process ends. Several threads may read it at once.
class ScratchFile {
 public:
  ScratchFile();

  size_t size() const { return size_; }

  template <PlainValue T>
  void append(std::span<const T> values) {
    file_.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    size_ += values.size_bytes();
  }

  template <PlainValue T>
  void read(size_t offset, std::span<T> values) const {
    const size_t bytes = file_.read_at(offset, {reinterpret_cast<char*>(values.data()), values.size_bytes()});
    expect(bytes == values.size_bytes(), "a scratch file holds what was written to it");
  }

 private:
  Descriptor file_;
  size_t size_ = 0;
};

/// Dense or sparse rows in a scratch file, which other rows may share.
class SpilledRows {
 public:
  /// It will have the columns and the kind of `like`.
  SpilledRows(std::shared_ptr<ScratchFile> file, const Rows& like)
      : file_(std::move(file)), columns_(like.columns()), is_sparse_(like.is_sparse()) {}

  /// Dense rows must follow one another in memory.
  void append(const Rows& rows);
  /// Gives `target` all rows, in the memory that it has as far as that goes.
  void read(RowStore& target) const;
  /// Appends one row to `target`.
  void fetch(size_t r, RowStore& target) const;

 private:
  /// What one call has appended. The file has the rows' starts, their indices and their values, or if dense the values.
  struct Piece {
    size_t rows;
    size_t entries;
    size_t first_start = 0;  ///< what the starts count from
    size_t starts_at = 0;
    size_t indices_at = 0;
    size_t values_at = 0;
  };

  std::shared_ptr<ScratchFile> file_;
  size_t columns_;
  bool is_sparse_;
  std::vector<Piece> pieces_;
};

}  // namespace manywing
