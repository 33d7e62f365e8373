#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/collective.h"
#include "kernels/products.h"
#include "models/gradient_sum.h"

namespace manywing {

/// An array that a stage learns.
struct Trainable {
  std::string name;
  Matrix* values;
  float learning_rate;
  float weight_decay;
};

/// The arrays of the layer or head `name`. Weight decay spares the biases.
void add_trainables(std::vector<Trainable>& list, Arrays& parameters, const std::string& name,
                    std::initializer_list<const char*> arrays, double learning_rate, double weight_decay);

/// The gradient of some arrays, summed over the batches and the ranks, in one buffer.
class Gradient : public GradientSum {
 public:
  explicit Gradient(std::vector<Trainable> arrays);

  const std::vector<Trainable>& arrays() const { return arrays_; }

  /// Ends one batch's factors. Several batches may go into one sum.
  virtual void end_batch() = 0;
  /// Leaves the sum on every rank. The next factors start a new one.
  virtual void finish() = 0;

  View of(size_t array);
  View of(const Matrix& parameter) { return of(index_of(parameter)); }
  /// All arrays one after another, each padded with zeros to a cache line.
  std::span<float> flat() { return values_; }
  size_t offset(size_t array) const { return offsets_[array]; }

 protected:
  size_t index_of(const Matrix& parameter) const;
  /// kReplace on the first call for an array in each sum, which saves a pass that zeroes it.
  Write claim(size_t array);
  /// Zeroes the arrays that nothing was added to, and starts a new sum.
  void close_sum();

 private:
  std::vector<Trainable> arrays_;
  std::vector<size_t> offsets_;
  std::vector<bool> claimed_;
  Floats values_;
};

/// Each rank multiplies its own rows' factors, and one allreduce adds the products.
class AllreducedGradient final : public Gradient {
 public:
  AllreducedGradient(std::vector<Trainable> arrays, Collective& collective)
      : Gradient(std::move(arrays)), collective_(&collective) {}

  void add_products(const Matrix& parameter, const Rows& left, ConstView right) override;
  void add_rows(const Matrix& parameter, ConstView rows) override;
  void end_batch() override {}
  void finish() override;

 private:
  Collective* collective_;
};

}  // namespace manywing
