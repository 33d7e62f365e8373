#pragma once

#include "config/settings.h"
#include "models/embedder.h"
#include "models/layer.h"

namespace manywing {

/// Blends what a network has learnt with the components of the views themselves, so that the embedding keeps what only
/// one view knows. In a row that lacks a view, the learnt part stands in for its components.
class DirectPath final : public Embedder {
 public:
  static void add_shapes(const Settings& settings, std::span<const size_t> view_widths,
                         std::vector<ParameterShape>& shapes);

  DirectPath(std::unique_ptr<Embedder> network, const Settings& settings, const Parameters& parameters,
             Compute compute);

  size_t dimensions() const override { return blend_.units(); }
  size_t most_rows() const override { return embedding_.rows(); }
  ConstWindow embed(std::span<const Input> views) override;
  std::vector<Operation> operations() const override;

  /// What is blended: the learnt part at length 1, and after it each view's components at nearly that length. Valid
  /// until the next call.
  ConstWindow parts_of(std::span<const Input> views);

 private:
  /// Components have a mean squared length of 1. Those of a row near the mean point nowhere, and so stay short.
  static constexpr float kSoftness = 0.1F;

  std::unique_ptr<Embedder> network_;
  std::vector<Layer> components_;
  std::vector<Layer> stand_ins_;
  Layer blend_;
  Matrix parts_;
  Matrix guesses_;  ///< of the stand-ins, in the places of the parts
  Matrix embedding_;
};

}  // namespace manywing
