#pragma once

#include "answers/embeddings.h"
#include "evaluation/cluster_scores.h"
#include "evaluation/imputer_scores.h"
#include "evaluation/mixing.h"
#include "evaluation/retrieval.h"
#include "evaluation/task_results.h"
#include "storage/files.h"

namespace manywing {

struct Evaluation {
  std::string split;
  std::string gallery;
  Words query_views;  ///< both are empty unless a view is withheld
  Words gallery_views;
  size_t rows = 0;
  bool is_out_of_fold = false;
  bool synthetic = false;
  std::optional<Retrieval> retrieval;  ///< empty without relevance labels
  std::optional<Retrieval> baseline;   ///< of the transformed views themselves
  std::optional<Retrieval> linear;     ///< of their PCA, or of CCA across views
  std::optional<Retrieval> best_view;  ///< of the PCA of one of them, if there are several
  std::string best_view_name;
  std::optional<Clustering> clustering;
  std::optional<Mixing> mixing;
  std::vector<TaskResult> tasks;  ///< those whose targets the split has
  std::optional<ImputerScores> imputation;

  bool is_across_views() const { return query_views != gallery_views; }
};

// The ranks of `work` share these three. Only the root's result is whole.

/// Measures rows by the model's [evaluate] settings, beside the baselines. `for_gallery` is the same model with other
/// views.
Evaluation evaluate_model(const TrainedModel& model, const Selection& selection, const SharedWork& work = {},
                          const TrainedModel* for_gallery = nullptr);

/// Measures the retrieval of saved vectors in the same way. The baseline takes a `model`, which may be null.
Evaluation evaluate_saved(const SavedEmbedding& saved, const Settings& settings, const TrainedModel* model,
                          const Selection& selection, const SharedWork& work);

/// Measures some rows among themselves, with no baselines but those of the tasks, if there are `training` rows.
Evaluation evaluate_rows(const TrainedModel& model, const Split& rows, const std::optional<Split>& training,
                         const SharedWork& work);

/// Refuses the result of rows that had nothing to measure against.
void require_figures(const Evaluation& result, const Split& rows);

RetrievalProtocol protocol_of(const Settings& settings);

extern const FileKind kQueryScoresFile;
/// A CSV file with the scores of each query among `rows`.
void write_query_scores(const Retrieval& retrieval, const Split& rows, const fs::path& out);

/// The content of metrics.json. Without the `trained` model, this is what `evaluate --json` prints.
std::string metrics_json(const std::optional<Evaluation>& test, const std::optional<Evaluation>& validation = {},
                         const TrainedModel* trained = nullptr);

}  // namespace manywing
