#pragma once

#include "training/factors.h"
#include "training/gradient.h"

namespace manywing {

/// Gives the same bits on any number of ranks. Each rank owns a slice of the gradient. It is sent the factors of all
/// ranks' rows for that slice, and adds their products in the order of the rows in the batch.
class OrderedGradient final : public Gradient {
 public:
  OrderedGradient(std::vector<Trainable> arrays, Collective& collective);

  void add_products(const Matrix& parameter, const Rows& left, ConstView right) override;
  void add_rows(const Matrix& parameter, ConstView rows) override;
  void end_batch() override;
  void finish() override;

 private:
  struct Call {
    size_t array;
    Factors::Left left;
  };

  Factors::Columns slice_of(size_t array, size_t rank) const;
  void post(Call call, const Rows& left, ConstView right);

  std::vector<size_t> starts_;  ///< of each rank's slice of `flat`, and its end
  std::vector<Call> calls_;
  std::vector<Bytes> outgoing_;
  std::vector<Bytes> incoming_;
  std::vector<const float*> cursors_;
};

}  // namespace manywing
