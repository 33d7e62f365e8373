#include "models/network/ensemble.h"

#include <numeric>

#include "kernels/batch.h"

namespace manywing {

Ensemble::Ensemble(const std::vector<Architecture>& members, size_t most_rows) : outputs_(members.size()) {
  for (const Stack& tower : members.front().towers) {
    std::optional<BinCoder>& coder = coders_.emplace_back();
    if (tower.bins != nullptr) coder.emplace(*tower.bins, tower.inputs - tower.bins->columns(), most_rows);
  }
  coded_.resize(coders_.size());
  for (const Architecture& member : members) members_.emplace_back(member, most_rows);
  mean_ = share_ = Matrix(members.size() > 1 ? most_rows : 0, dimensions());
}

std::optional<Window> Ensemble::code(size_t view, const Rows& rows) {
  std::optional<BinCoder>& coder = coders_[view];
  return coder ? std::optional(coder->code(rows)) : std::nullopt;
}

ConstWindow Ensemble::embed_apart(std::span<const Input> views, std::span<const std::uint8_t> members) {
  for (size_t v = 0; v < views.size(); ++v) {
    coded_[v] = views[v];
    if (const auto values = code(v, views[v].values)) coded_[v].values = *values;
  }
  const ConstWindow embedding = forward(coded_, 0, {Key(0), {}});
  for (size_t m = 0; m < members_.size() && members_.size() > 1; ++m)
    batch::for_rows(members.size(), rules::TakeMember{as_column(members), m, outputs_[m], mean_.top(members.size())});
  return embedding;
}

ConstWindow Ensemble::forward(std::span<const Input> views, float dropout, Noise noise) {
  if (members_.size() == 1) return members_.front().forward(views, dropout, noise);
  const Window mean = mean_.top(views.front().values.rows());
  batch::fill(mean, 0);
  for (size_t m = 0; m < members_.size(); ++m) {
    outputs_[m] = members_[m].forward(views, dropout, noise.with(m));
    batch::add_scaled(outputs_[m], 1 / static_cast<float>(members_.size()), mean);
  }
  return mean;
}

void Ensemble::backward(std::span<const Input> views, Window output_gradient, GradientSum& gradient) {
  if (members_.size() == 1) return members_.front().backward(views, output_gradient, gradient);
  const Window share = share_.top(output_gradient.rows);
  for (Network& member : members_) {
    batch::affine(output_gradient, 1 / static_cast<float>(members_.size()), 0, share);
    member.backward(views, share, gradient);
  }
}

std::vector<Operation> Ensemble::operations() const {
  const size_t views = coders_.size();
  std::vector<Operation> list;
  std::vector<size_t> inputs(views);
  for (size_t v = 0; v < views; ++v) {
    const std::optional<BinCoder>& coder = coders_[v];
    inputs[v] = coder ? views + list.size() : v;
    if (coder) list.push_back({Operation::Kind::kBins, {v}, &coder->bins()});
  }
  std::vector<size_t> embeddings;
  for (const Network& member : members_) {
    member.add_operations(inputs, list);
    embeddings.push_back(views + list.size() - 1);
  }
  if (members_.size() > 1) list.push_back({Operation::Kind::kMean, embeddings});
  return list;
}

}  // namespace manywing
