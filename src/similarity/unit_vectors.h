#pragma once

#include "core/spilled_rows.h"

namespace manywing {

class Gpu;

/// Vectors of length 1 or 0, kept as parts side by side so that a sparse view can stay sparse.
class Vectors {
 public:
  Vectors() = default;
  /// Once the rows take more than so many bytes, they go to a scratch file in tiles. 0 is no limit.
  explicit Vectors(size_t most_bytes) : most_bytes_(most_bytes) {}

  /// Appends rows: each part is scaled to unit length, and then the whole. For several views that is the baseline of
  /// Tran et al.; for one part, its plain cosine. `expected_rows` is how many there will be in the end, if known.
  void append(std::span<const Input> parts, size_t expected_rows = 0);
  void append(ConstWindow embedding, size_t expected_rows = 0);

  /// Appends the rows that `pack` wrote, as they are.
  void append_packed(Unpacker& unpacker, size_t expected_rows);
  /// Of vectors without a limit.
  void pack(Bytes& bytes) const;

  size_t rows() const { return spilled_rows_ + held_rows(); }
  /// Copies of some rows, each part dense or sparse as in `like`.
  std::vector<RowStore> select(std::span<const std::uint32_t> which, const Vectors& like) const;

  /// The rows after those on disk: without a limit, all.
  const std::vector<RowStore>& parts() const { return parts_; }
  size_t held_rows() const { return parts_.empty() ? 0 : parts_[0].rows(); }

  /// Some consecutive rows on disk.
  struct Tile {
    size_t first;
    size_t rows;
    std::vector<SpilledRows> by_row{};      ///< of each part
    std::vector<SpilledRows> for_search{};  ///< the same, but a sparse part is transposed
  };
  const std::vector<Tile>& tiles() const { return tiles_; }

  std::shared_ptr<Gpu> gpu;  ///< that searches them, if any

 private:
  void add_part(const Rows& like, size_t expected_rows);
  void spill_if_due();

  size_t most_bytes_ = 0;
  std::vector<RowStore> parts_;
  std::shared_ptr<ScratchFile> file_;
  std::vector<Tile> tiles_;
  size_t spilled_rows_ = 0;
};

}  // namespace manywing
