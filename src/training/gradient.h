#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/collective.h"
#include "data/stream.h"
#include "kernels/products.h"
#include "models/gradient_sum.h"

namespace manywing {

/// An array that a stage learns.
struct Trainable {
  std::string name;
  Matrix* values;
  float learning_rate;
  float weight_decay;
  /// What a value costs to sum and update, against one with dense inputs. Ranks get slices of equal work.
  double work = 1;
};

/// The arrays of the layer or head `name`. Weight decay spares the biases.
void add_trainables(std::vector<Trainable>& list, Arrays& parameters, const std::string& name,
                    std::initializer_list<const char*> arrays, double learning_rate, double weight_decay);

/// Sets the `work` of the weight of `layer`.
void set_work(std::vector<Trainable>& list, const std::string& layer, double work);

/// The gradient of some arrays, summed over the batches and the ranks, in one buffer. Each rank keeps a copy of the
/// arrays and updates all of it, unless a subclass has several ranks share one.
class Gradient : public GradientSum {
 public:
  /// If `local`, a sum covers only the rows of the ranks that share a copy. The copies then drift apart.
  Gradient(std::vector<Trainable> arrays, Collective& collective, bool local);

  const std::vector<Trainable>& arrays() const { return arrays_; }
  /// Ends one batch's factors. Several batches may go into one sum.
  virtual void end_batch() = 0;
  /// Completes the sum. The next factors start a new one.
  virtual void finish() = 0;

  View of(size_t array);
  View of(const Matrix& parameter) { return of(index_of(parameter)); }
  /// All arrays one after another, each padded with zeros to a cache line.
  std::span<float> flat() { return values_; }
  size_t offset(size_t array) const { return offsets_[array]; }

  /// Gets an array's index, a place in it, and the gradient from there on.
  using Visit = std::function<void(size_t, size_t, std::span<float>)>;
  /// After `finish`: visits the gradient of all that this rank updates.
  virtual void for_each_own(const Visit& visit) { for_each_stored(visit); }
  /// Visits the same parts of `flat`, whatever they hold.
  void for_each_stored(const Visit& visit);
  /// Where they are.
  virtual std::pair<size_t, size_t> own_range() const { return {0, size()}; }
  /// Puts an optimiser's zeros number `slot` (0 or 1) for an array where the array is. They must not outlive this.
  virtual void share_state(size_t /*array*/, size_t /*slot*/, Matrix& /*state*/) {}

  virtual size_t copies() const { return collective_->size(); }
  bool is_local() const { return local_ && copies() > 1; }
  /// How many rows of a batch the sum covers.
  size_t rows_of(const Batch& batch) { return is_local() ? meet(batch.rows.size()) : batch.global_rows; }
  /// Waits for the ranks that share this copy, and sums their `count`.
  virtual size_t meet(size_t count) { return count; }
  virtual void sum_over_copies(std::span<float> values) { collective_->sum(values); }

 protected:
  static size_t padded(size_t floats) { return (floats + 15) / 16 * 16; }
  Collective& collective() const { return *collective_; }
  size_t size() const { return values_.size(); }
  size_t index_of(const Matrix& parameter) const;
  /// Where each of `count` slices of `flat` starts, and where the last ends. They hold whole rows and equal work.
  std::vector<size_t> cut(size_t count) const;
  /// How many rows of an array lie before a place in `flat`.
  size_t row_at(size_t array, size_t place) const;
  /// kReplace on the first call for an array in each sum, which saves a pass that zeroes it.
  Write claim(size_t array);
  /// Zeroes the arrays that nothing was added to, and starts a new sum.
  void close_sum();

 private:
  std::vector<Trainable> arrays_;
  Collective* collective_;
  bool local_;
  std::vector<size_t> offsets_;
  std::vector<bool> claimed_;
  Floats values_;
};

/// Each rank multiplies its own rows' factors, and one allreduce adds the products.
class AllreducedGradient final : public Gradient {
 public:
  using Gradient::Gradient;

  void add_products(const Matrix& parameter, const Rows& left, ConstView right) override;
  void add_rows(const Matrix& parameter, ConstView rows) override;
  void end_batch() override {}
  void finish() override;
};

}  // namespace manywing
