#pragma once

#include "answers/view_rows.h"
#include "imputation/imputer.h"
#include "trained/trained_model.h"

namespace manywing {

struct FillRequest {
  Words only{};        ///< the views to give; all if there are none
  bool means = false;  ///< whether 0s and 1s come as probabilities
};

/// A model without parameters that reads its views as the imputer does. Data is opened, and warned of, with this.
TrainedModel as_imputer_reads(const TrainedModel& model);

/// Rows with their missing cells and views filled in, in the file's units and categories. Known cells stay as they are.
class FilledRows final : public ViewRows {
 public:
  /// Views that the model withholds are filled in whole. `imputer` must outlive it.
  FilledRows(const TrainedModel& model, const Arrays& imputer, const FillRequest& request, Split rows);
  FilledRows(const FilledRows&) = delete;
  FilledRows& operator=(const FilledRows&) = delete;

  size_t rows() const override { return rows_->rows(); }
  const std::optional<Split>& given() const override { return rows_; }
  const std::vector<Output>& outputs() const override { return outputs_; }
  void run(const SharedWork& work, const Visit& visit) const override;

  /// What the root has seen in `run`.
  size_t filled_cells() const { return filled_cells_; }
  Words warnings() const;

 private:
  /// The cells of one output in a block of rows, with the imputer's `expected` values where the file has none.
  Cells fill(const Output& output, const Split& block, std::span<const float> present, Matrix expected) const;

  std::vector<Encoding> views_;
  Imputer imputer_;
  std::optional<Split> rows_;
  bool gives_means_;
  std::vector<Output> outputs_;
  mutable size_t filled_cells_ = 0;
  mutable std::map<std::string, size_t> cells_left_;  ///< by view
};

}  // namespace manywing
