#pragma once

#include "answers/embeddings.h"
#include "manywing/results.h"

namespace manywing {

/// Rows to search with, or among. Their vectors and ids are read or computed a block at a time.
class SearchRows {
 public:
  /// The model embeds the rows, and must outlive it.
  SearchRows(const TrainedModel& model, const Split& split, Side side = Side::kAny);
  /// With a split, the vectors must be of its rows, and take its ids if they have none.
  SearchRows(const SavedEmbedding& saved, std::optional<Split> split);

  /// The vectors of all rows.
  Vectors all() const { return vectors_(draw_rows(Key(0), rows_, 0)); }

  using Visit = std::function<void(size_t first, const Vectors& block)>;
  /// The same in one pass, a few megabytes at a time.
  void for_each_block(const Visit& visit) const;

  size_t rows() const { return rows_; }
  size_t dimensions() const { return dimensions_; }
  size_t file_row(size_t index) const { return split_ ? split_->file_row(index) : index; }

  // Of the rows at these rising indices.
  Vectors vectors(const std::vector<std::uint32_t>& indices) const { return vectors_(indices); }
  Words ids(const std::vector<std::uint32_t>& indices) const;

  /// The index of the one row that has each id.
  std::vector<std::uint32_t> find(const Words& wanted) const;
  bool has_ids_of(const SearchRows& other) const;

 private:
  size_t rows_;
  size_t dimensions_;
  const TrainedModel* model_ = nullptr;  ///< null for saved vectors
  Side side_ = Side::kAny;
  std::optional<Split> split_;
  std::optional<Split> with_ids_;  ///< without it, a row's number is its id
  std::function<Vectors(const std::vector<std::uint32_t>&)> vectors_;
};

/// For each query, its nearest rows of the gallery by cosine, the nearest first.
using Matches = std::vector<std::vector<Neighbour>>;

Matches search_with_all(const Vectors& queries, const SearchRows& gallery, size_t count);
/// The queries are the rows with these ids, and do not find themselves. `rows` are those of the gallery, which may be
/// embedded from other views.
Matches search_with_ids(const Words& ids, const SearchRows& rows, const SearchRows& gallery, size_t count);

}  // namespace manywing
