#pragma once

#include "evaluation/tally.h"
#include "parallel/shared_work.h"
#include "training/stage.h"

namespace manywing {

/// A threshold is fitted on at most so many rows, and with fewer validation rows on training rows too.
inline constexpr size_t kMostThresholdRows = 5000;
inline constexpr size_t kFewestThresholdRows = 50;

/// Measures the model on the validation rows between epochs. Every rank embeds its own share, and ranks its share of
/// the queries.
class Validator {
 public:
  /// Of the tasks that predict, with their probabilities calibrated. Only a network has this figure.
  static constexpr const char* kPredictionLoss = "prediction_loss";

  /// It measures retrieval if it gets the data, and that has relevance labels.
  Validator(const Context& context, const TrainingSplits* partition);

  size_t rows() const { return context_.data.all_validation_rows.size(); }
  bool has_relevance() const { return has_relevance_; }
  /// Of the relevance labels.
  std::uint64_t fingerprint() const { return fingerprint_; }

  /// About what `measure` and the thresholds take on the root.
  double working_bytes() const;

  /// The same figures on every rank: retrieval, if there are labels for it; and if `with_tasks`, the mean "loss", and
  /// the "accuracy" over the multiclass tasks.
  Figures measure(bool with_tasks);

 private:
  size_t batches() const { return divided_up(rows(), context_.settings().batch_size); }
  /// `own` is the embedding of this rank's rows, and `all`, on the root, that of all ranks' rows.
  Figures measure_tasks(ConstWindow own, ConstWindow all);
  void measure_head(size_t task, ConstWindow own, ExactSum& loss, Accuracy& accuracy);
  void add_loss_of_parts(size_t task, ExactSum& loss);
  void add_loss_in_batches(size_t task, ConstWindow all, const Rows& own_targets, ExactSum& loss);
  Figures measure_retrieval_of(ConstWindow all);

  Context context_;
  BlockEmbedder embedder_;
  std::vector<std::unique_ptr<Task>> tasks_;
  bool has_relevance_ = false;
  std::uint64_t fingerprint_ = 0;
  SharedWork work_;
  OwnedInput labels_;
};

}  // namespace manywing
