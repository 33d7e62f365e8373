#pragma once

#include "generative/rbm_density.h"
#include "parallel/shared_work.h"

namespace manywing {

// The ways to find an RBM's log Z, with the work shared among the ranks and their threads. The results do not depend on
// how many those are. Every helper gets them.

/// The rows that have one total, and so one Z.
struct Stratum {
  float total;
  double share;  ///< of all rows
};

struct Estimate {
  double value = 0;
  double standard_error = 0;
};

/// Of at least two independent values.
Estimate estimate_mean(std::span<const double> values);

struct Annealing {
  size_t chains = 200;
  size_t steps = 10'000;
  size_t seed = 0;
};

/// Whether it takes no more than about half a minute on one core.
bool is_cheap_to_enumerate(const RbmDensity& rbm, size_t totals);
/// For each stratum.
std::vector<double> enumerate(const RbmDensity& rbm, std::span<const Stratum> strata, const SharedWork& work);

/// For each stratum. They share the chains by their size, but each gets at least two.
std::vector<Estimate> anneal(const RbmDensity& rbm, std::span<const Stratum> strata, const Annealing& how,
                             const SharedWork& work);
/// From one chain for each of the `starts`.
std::vector<double> anneal_back(const RbmDensity& rbm, const Rows& starts, std::span<const float> totals,
                                const Annealing& how, const SharedWork& work);

}  // namespace manywing
