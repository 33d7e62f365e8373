#pragma once

#include "answers/view_rows.h"
#include "generative/generator.h"
#include "trained/trained_model.h"

namespace manywing {

struct SampleRequest {
  size_t rows = 0;     ///< 0 for as many as are given
  std::string view{};  ///< if not empty, only this view is drawn, from its own RBM
  size_t steps = 1000;
  size_t seed = 0;
  bool means = false;
};

/// Draws rows from a model, which must outlive it.
class Sampler final : public ViewRows {
 public:
  /// If there are `given` rows, they have the views that the model reads, and its withheld views are drawn for them.
  /// No model learns the totals of counts. They are drawn from `examples`, or else from the model's training file.
  Sampler(const TrainedModel& model, SampleRequest request, std::optional<Split> given,
          const std::optional<Dataset>& examples);

  size_t rows() const override { return request_.rows; }
  const std::optional<Split>& given() const override { return given_; }
  const std::vector<Output>& outputs() const override { return outputs_; }
  /// Of views whose transforms keep them from coming as the file has them.
  Words warnings() const;

  /// A row depends on nothing but the request, its number, and what is given of it.
  void run(const SharedWork& work, const Visit& visit) const override;

 private:
  void settle_rows();
  std::unique_ptr<Generator> make_generator() const;
  /// The rows of each output. `views` has all views of these rows.
  std::vector<Matrix> draw(size_t first, std::span<const Input> views) const;

  const TrainedModel* model_;
  SampleRequest request_;
  std::optional<Split> given_;
  std::vector<Output> outputs_;
  std::vector<std::vector<float>> totals_;  ///< to choose from, for each view
  std::unique_ptr<Generator> generator_;
};

}  // namespace manywing
