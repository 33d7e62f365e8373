#pragma once

#include "explanation/view_path.h"
#include "parallel/shared_work.h"
#include "trained/trained_model.h"

namespace manywing {

struct ExplainedColumn {
  size_t view;
  std::string name;
  bool is_absence = false;  ///< Each view that a row can lack has such a column after its own.
};

/// Divides the difference between a row's output and that of a reference among the user's columns. The reference is the
/// mean of some rows' transformed views.
class Attributor {
 public:
  /// The model must outlive it.
  Attributor(const TrainedModel& model, const Split& reference);

  const std::vector<ExplainedColumn>& columns() const { return columns_; }

  /// Says what the output of some rows is, as a direction in the embedding for each. `first` counts the selected rows,
  /// and the last row of `embedding` is the reference. Several threads call it at once.
  using Aim = std::function<void(size_t first, ConstWindow embedding, Window directions)>;

  /// Both are [rows x columns].
  struct Block {
    size_t first;
    Matrix attributions;
    Matrix differences;  ///< from the reference, of the columns that hold amounts
  };
  /// Streams the rows. Each helper of `work` visits some of the blocks.
  void for_each_block(const Split& rows, const Aim& aim, const SharedWork& work,
                      const std::function<void(const Block&)>& visit) const;

  /// About the most memory that this takes for a model, in bytes.
  static double working_memory(const TrainedModel& model, size_t rows);

 private:
  class Reader;
  void attribute(std::span<const Input> first_levels, const Reader& reader, size_t first, const Aim& aim,
                 Window attributions, Window differences) const;

  const TrainedModel* model_;
  std::vector<Operation> operations_;
  std::vector<ViewPath> paths_;
  std::vector<std::vector<Matrix>> references_;  ///< for each view and level. Empty for a view that no such row has
  std::vector<ExplainedColumn> columns_;
  std::vector<size_t> starts_;  ///< of each view, among those
};

}  // namespace manywing
