#pragma once

#include "trained/trained_model.h"

namespace manywing {

/// How well some hidden values come back.
struct FillScores {
  std::string name;
  size_t cells = 0;
  Figures figures;
  Figures mean;       ///< of each column's mean in training
  Figures nearest{};  ///< of the nearest training rows; empty without any
};

/// Of those that had any cell hidden.
struct TrialScores {
  std::vector<FillScores> by_view;
  std::vector<FillScores> pooled;  ///< "numbers" and "categories", over all views
};

struct ImputerScores {
  static constexpr double kHiddenShare = 0.1;
  static constexpr size_t kNeighbours = 30;

  size_t rows = 0;
  /// Whether the model's imputer may have learnt from the rows, so that one was fitted without them.
  bool is_refitted = false;
  TrialScores of_cells;  ///< with a share of the known cells of all views hidden at once
  TrialScores of_views;  ///< with one view hidden at a time
};

/// On a sample of the rows. Empty if the model has no imputer, withholds a view, or if there are too few rows.
std::optional<ImputerScores> score_imputer(const TrainedModel& model, const Selection& selection);

}  // namespace manywing
