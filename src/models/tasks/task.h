#pragma once

#include <functional>
#include <optional>

#include "config/settings.h"
#include "core/exact_sum.h"
#include "core/figures.h"
#include "kernels/cpu/vectors.h"
#include "models/layer.h"

namespace manywing {

/// The inputs of a task that reads no array. Its embedding is those of a row's parts, side by side.
class RowSplitter {
 public:
  virtual ~RowSplitter() = default;

  /// Marks the views that are not in `part` as absent. The marks are valid until the next call for that part.
  virtual void keep_part(size_t part, Noise noise, std::span<Input> views) = 0;
  /// The task's target for whole rows. Valid until the next call.
  virtual ConstWindow target_of(std::span<const Input> views) = 0;
};

/// An objective on top of the embedding.
class Task {
 public:
  virtual ~Task() = default;

  /// Sets the starting values that follow from the mean of each column of the targets.
  virtual void start(std::span<const double> /*target_means*/, Parameters& /*parameters*/) const {}
  /// Adds the weighted loss of this rank's rows [rows x dimensions] whose target is present.
  virtual void add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) = 0;
  /// After `add_loss`: adds the gradients of its own parameters, and the loss's gradient to `embedding_gradient`.
  virtual void backward(ConstWindow embedding, GradientSum& gradient, Window embedding_gradient) = 0;
  /// What users see [rows x outputs], with no columns if it predicts nothing. Valid until the next call.
  virtual Window predict(ConstWindow embedding) { return {nullptr, embedding.rows, 0, 0}; }
  /// Whether a row's loss depends on the other rows of its batch.
  virtual bool compares_rows() const { return false; }
  /// Null if the task reads an array.
  virtual std::unique_ptr<RowSplitter> splitter(size_t /*most_rows*/) const { return nullptr; }
};

/// Where a rank's rows lie in the batch of all ranks, for tasks that compare rows. By default it has them all.
struct WholeBatch {
  size_t rows_before = 0;
  size_t rows_after = 0;
  /// Gives every rank all rows of a matrix, of which each has filled in its own.
  std::function<void(Matrix&)> share = [](Matrix& /*all*/) {};
};

struct TaskSetup {
  const TaskSettings& settings;
  const Parameters& parameters;
  size_t dimensions;  ///< of the embedding
  size_t target_columns;
  Compute compute;
  WholeBatch batch;
  std::vector<size_t> view_widths{};
  std::optional<size_t> longest_target{};  ///< if the targets are sparse: the most values that a row stores
  Figures view_weights{};                  ///< empty if all count the same
};

std::unique_ptr<Task> make_regression(const TaskSetup& setup);
std::unique_ptr<Task> make_logistic(const TaskSetup& setup);
std::unique_ptr<Task> make_poisson(const TaskSetup& setup);
std::unique_ptr<Task> make_labels(const TaskSetup& setup);
std::unique_ptr<Task> make_ranking(const TaskSetup& setup);
std::unique_ptr<Task> make_max_margin(const TaskSetup& setup);
std::unique_ptr<Task> make_neighbours(const TaskSetup& setup);
std::unique_ptr<Task> make_agreement(const TaskSetup& setup);
std::unique_ptr<Task> make_ordinal(const TaskSetup& setup);

inline std::unique_ptr<Task> make_task(const TaskSetup& setup) {
  constexpr std::array kByType{make_regression, make_logistic,   make_poisson,    make_labels,    make_ranking,
                               make_labels,     make_max_margin, make_neighbours, make_agreement, make_ordinal};
  return kByType.at(static_cast<size_t>(setup.settings.type))(setup);
}

}  // namespace manywing
