#pragma once

#include <optional>

#include "models/network/bins.h"
#include "models/network/network.h"

namespace manywing {

/// A whole layered model below its heads: the code of the views that have bins, and the mean of its members'
/// embeddings. Most have one member.
class Ensemble final : public Embedder {
 public:
  Ensemble(const std::vector<Architecture>& members, size_t most_rows);

  size_t dimensions() const override { return members_.front().dimensions(); }
  size_t most_rows() const override { return members_.front().most_rows(); }
  ConstWindow embed(std::span<const Input> views) override { return embed_apart(views, {}); }
  ConstWindow embed_apart(std::span<const Input> views, std::span<const std::uint8_t> members) override;
  std::vector<Operation> operations() const override;

  /// What the first layer takes of a view that has bins. Valid until the next call for that view.
  std::optional<Window> code(size_t view, const Rows& rows);
  /// As those of a Network. The views must be coded.
  ConstWindow forward(std::span<const Input> views, float dropout, Noise noise);
  void backward(std::span<const Input> views, Window output_gradient, GradientSum& gradient);

 private:
  std::vector<std::optional<BinCoder>> coders_;  ///< by view
  std::vector<Network> members_;
  std::vector<Input> coded_;
  std::vector<ConstWindow> outputs_;  ///< by member
  Matrix mean_;
  Matrix share_;  ///< of the gradient, for one member
};

}  // namespace manywing
