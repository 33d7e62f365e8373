#pragma once

#include <span>
#include <vector>

namespace manywing {

// The E steps of the three models of Blei and Jordan, "Modeling annotated data" (2003), for one row.

/// A row as a list of items, each with its log-likelihood under every topic: first the regions, and then the words.
struct Items {
  std::size_t topics = 0;
  std::size_t regions = 0;
  std::vector<double> counts{};  ///< 1 for a region
  std::vector<double> log_likelihoods{};

  std::size_t size() const { return counts.size(); }
  std::span<const double> of(std::size_t item) const {
    return std::span(log_likelihoods).subspan(item * topics, topics);
  }
};

struct Posterior {
  double bound = 0;                   ///< below the row's log-likelihood
  std::vector<double> proportions{};  ///< of the topics in the row
  std::vector<double> shares{};       ///< [items x topics], of the topics in each item
  std::vector<double> state{};        ///< a start from which the same bound is reached again
};

/// Of the symmetric Dirichlet prior over a row's proportions.
double concentration_for(std::size_t topics);

/// All items have one topic. The bound is exact.
Posterior infer_mixture(const Items& items, std::span<const float> log_prior);
/// Each item has its own topic. The `start` is the Dirichlet posterior's parameter, or empty.
Posterior infer_lda(const Items& items, std::span<const float> start);
/// Each region has its own topic, and each word that of a region. The `start` is the regions' shares, or empty.
Posterior infer_correspondence(const Items& items, std::span<const float> start);

}  // namespace manywing
