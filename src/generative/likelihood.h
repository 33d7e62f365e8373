#pragma once

#include "generative/partition_function.h"
#include "trained/trained_model.h"

namespace manywing {

struct LikelihoodRequest {
  std::string view;      ///< may be empty if the model has only one
  bool anneals = false;  ///< even where enumeration is cheap
  Annealing annealing{};

  /// Refuses numbers beyond their limits, and a view without an RBM. Returns the view's index.
  size_t check(const TrainedModel& model) const;
};

/// Of a view's first RBM. The figures are means over the rows, in nats.
struct Likelihood {
  struct Annealed {
    Annealing settings;
    double standard_error;
    Estimate reverse;  ///< of the log-likelihood
  };

  std::string view;
  std::string split;
  size_t rows = 0;
  size_t rows_left_out = 0;
  double log_likelihood = 0;
  double log_partition = 0;
  double baseline = 0;                 ///< the log-likelihood under independent columns
  std::optional<Annealed> annealed{};  ///< empty if it is exact

  Words warnings() const;
};

Likelihood measure_likelihood(const TrainedModel& model, const Selection& selection, const LikelihoodRequest& request,
                              const SharedWork& work = {});

std::string likelihood_json(const Likelihood& result);

}  // namespace manywing
