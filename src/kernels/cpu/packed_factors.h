#pragma once

#include "kernels/cpu/tiles.h"

namespace manywing {

/// The two dense factors of left^T right, packed once by whoever has them, in the layout that an engine's tiles read.
/// Any thread or rank can then multiply some rows of the product without packing again. Not for Engine::kBlas.
class PackedFactors {
 public:
  /// Rows of the product that lie together in memory.
  static constexpr size_t kBlockRows = 96;

  /// For left [depth x rows] and right [depth x columns].
  PackedFactors(Engine engine, size_t depth, size_t rows, size_t columns)
      : engine_(engine), depth_(depth), rows_(rows), columns_(columns) {}

  /// A multiple of kLine.
  size_t words() const;
  void pack(ConstWindow left, ConstWindow right, float* words) const;

  /// The product is a sum of so many terms.
  size_t terms() const;
  /// One of them, for the product's rows from `first` up to the next multiple of kBlockRows.
  Term term(const float* words, size_t index, size_t first) const;
  /// What that term reads of the left factor, if `first` is such a multiple.
  std::span<const float> left_block(const float* words, size_t index, size_t first) const;

 private:
  size_t depth_of(size_t index) const;
  size_t block_width() const { return std::min(rows_, kBlockRows); }
  size_t right_words(size_t depth) const;
  size_t term_words(size_t depth) const;

  Engine engine_;
  size_t depth_;
  size_t rows_;
  size_t columns_;
};

}  // namespace manywing
