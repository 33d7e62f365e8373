#pragma once

#include "core/figures.h"
#include "training/trainer.h"

namespace manywing {

/// Measures the model on the validation rows between epochs. Every rank embeds its own share, and the root ranks them.
class Validator {
 public:
  Validator(const Context& context, const Partition& partition);

  size_t rows() const { return rows_; }
  bool has_relevance() const { return has_relevance_; }
  /// Of the relevance labels.
  std::uint64_t fingerprint() const { return fingerprint_; }

  /// The same figures on every rank: retrieval, if there are labels for it; and if `with_tasks`, the mean "loss", and
  /// the "accuracy" over the multiclass tasks.
  Figures measure(bool with_tasks);

 private:
  Figures measure_tasks(const Matrix& embedding);
  void add_neighbour_loss(size_t task, const Matrix& embedding, ExactSum& loss);
  Figures measure_retrieval_of(const Matrix& embedding);

  Context context_;
  std::unique_ptr<Encoder> encoder_;
  std::vector<std::optional<Head>> heads_;
  size_t rows_ = 0;
  bool has_relevance_ = false;
  std::uint64_t fingerprint_ = 0;
  Field labels_;  ///< on the root
};

}  // namespace manywing
