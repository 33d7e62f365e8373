#pragma once

#include <optional>

#include "evaluation/retrieval.h"
#include "inference/trained_model.h"

namespace manywing {

struct TaskResult {
  std::string name;
  Figures figures;
  Figures baseline;  ///< of 30-NN, for a multilabel task
};

struct Evaluation {
  std::string split;
  std::string gallery;
  size_t rows = 0;
  size_t neighbour_rows = 0;  ///< the training rows that 30-NN searched
  bool synthetic = false;
  std::optional<Retrieval> retrieval;  ///< empty without relevance labels
  std::optional<Retrieval> baseline;
  std::vector<TaskResult> tasks;  ///< those whose targets the split has
};

/// Measures a split of a file by the model's [evaluate] settings, beside the baselines.
Evaluation evaluate_split(const TrainedModel& model, const DataFile& file, const std::string& split);
/// Measures some rows among themselves, with no baselines.
Evaluation evaluate_rows(const TrainedModel& model, const Split& rows);

RetrievalProtocol protocol_of(const Settings& settings);

}  // namespace manywing
