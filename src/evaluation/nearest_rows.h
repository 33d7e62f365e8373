#pragma once

#include "imputation/imputer.h"

namespace manywing {

/// The baseline of an imputer: a cell gets its mean among the nearest rows that have its view. The distance of two rows
/// is the mean squared difference of the coordinates that both have.
class NearestRows {
 public:
  /// The views and the imputer must outlive it.
  NearestRows(std::span<const Encoding> views, const Imputer& imputer, std::vector<OwnedInput> gallery, size_t count);

  /// As `Imputer::filled`, for the views that are `wanted`. The others come as they are.
  std::vector<Matrix> filled(std::span<const Matrix> cells, std::span<const size_t> wanted) const;

 private:
  /// Points with 0 for what is unknown, their squares, and 1 for what is known.
  struct Factors {
    explicit Factors(ConstWindow points);
    Matrix values;
    Matrix squares;
    Matrix known;
  };

  /// The negated distances [queries x gallery].
  Matrix nearness(ConstWindow points) const;
  void fill_row(size_t view, std::span<const float> nearness, std::span<float> cells) const;

  std::span<const Encoding> views_;
  const Imputer* imputer_;
  std::vector<OwnedInput> gallery_;
  Factors factors_;
  size_t count_;
};

}  // namespace manywing
