#pragma once

#include <optional>

#include "models/parameters.h"
#include "parallel/collective.h"

namespace manywing {

/// What one member of a team does for an array, where the members divide the model among them.
struct Share {
  size_t member;
  Range rows;        ///< of the array, that it gives a gradient for
  size_t most_rows;  ///< of a batch, that it sums that over
  Range updated;     ///< the rows that it then updates. Those of all shares cover the array once
};

/// An array that a stage learns.
struct Trainable {
  Parameter* parameter;
  float learning_rate;
  float weight_decay;
  /// What a value costs to sum and update, against one with dense inputs. Ranks get slices of equal work.
  double work = 1;
  /// Of a weight whose inputs are always sparse: the most values that any rank's rows of a batch store.
  std::optional<size_t> most_entries{};
  /// Whether a step leaves out the rows of such a weight whose inputs are 0 in the whole batch.
  bool is_updated_sparsely = false;
  /// Whether its gradient is a sum of rows, and never a product.
  bool is_bias = false;
  /// Empty if every member gives the gradient of its own lanes.
  std::vector<Share> shares{};
};

/// Appends a layer's weight, and then those of the `biases` that it has, which weight decay spares.
void add_trainables(std::vector<Trainable>& list, Parameters& parameters, const LayerId& layer,
                    std::initializer_list<Role> biases, double learning_rate, double weight_decay,
                    double weight_work = 1);

/// Where the arrays of a stage lie in one run of floats: one after another, each padded with zeros to a cache line.
/// The weights, their gradient and the optimiser's state all have this layout.
class Layout {
 public:
  explicit Layout(std::vector<Trainable> arrays);

  static size_t padded(size_t floats) { return rounded_up(floats, 16); }

  const std::vector<Trainable>& arrays() const { return arrays_; }
  const Parameter& parameter(size_t array) const { return *arrays_[array].parameter; }
  size_t index_of(const Parameter& parameter) const;
  size_t size() const { return offsets_.back(); }
  /// One array's part of a run of floats.
  Window window(std::span<float> values, size_t array) const;

  /// How many rows the arrays that are updated sparsely have, and where those of one array lie among them.
  size_t sparse_row_count() const { return sparse_starts_.back(); }
  Range sparse_rows(size_t array) const { return {sparse_starts_[array], sparse_starts_[array + 1]}; }

  /// Where each of `count` slices starts, and where the last ends. They hold whole rows and equal work.
  std::vector<size_t> cut(size_t count) const;
  /// The rows of an array that lie in a slice.
  Range rows_in(Range slice, size_t array) const;

 private:
  std::vector<Trainable> arrays_;
  std::vector<size_t> offsets_{0};
  std::vector<size_t> sparse_starts_{0};
};

/// Owns the arrays of a stage, and the optimiser's state, in the memory of a team of ranks. While it lives, the
/// parameters have their values there.
class ParameterStore {
 public:
  /// The team's memory must start with room for the weights and `state_count` more runs of the layout's size.
  ParameterStore(const Layout& layout, size_t state_count, const std::shared_ptr<HostTeam>& team);
  /// The parameters get memory of their own again. The rest of the team's memory is given back first.
  ~ParameterStore();
  ParameterStore(const ParameterStore&) = delete;
  ParameterStore& operator=(const ParameterStore&) = delete;

  std::span<float> weights() const { return runs_.front(); }
  /// The weights, and then each of the optimiser's runs, which start as zeros.
  const std::vector<std::span<float>>& runs() const { return runs_; }

 private:
  const Layout* layout_;
  std::shared_ptr<HostTeam> team_;
  std::vector<std::span<float>> runs_;
};

}  // namespace manywing
