#include "models/topics/posteriors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/special.h"

namespace manywing {
namespace {

using std::size_t;
using Numbers = std::vector<double>;

constexpr int kMostRounds = 100;
/// A round that moves no topic by more than so many items is the last.
constexpr double kSettledWithin = 1e-3;

std::span<double> row_of(Numbers& table, size_t row, size_t columns) {
  return std::span(table).subspan(row * columns, columns);
}

double total_of(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

double inner(std::span<const double> x, std::span<const double> y) {
  return std::transform_reduce(x.begin(), x.end(), y.begin(), 0.0);
}

void add_times(std::span<const double> x, double factor, std::span<double> y) {
  for (size_t i = 0; i < x.size(); ++i) y[i] += factor * x[i];
}

/// Makes them add up to 1, and returns what they added up to.
double to_shares(std::span<double> values) {
  const double total = total_of(values);
  for (double& value : values) value /= total;
  return total;
}

/// The same for their exponentials. Returns the log of the sum.
double logs_to_shares(std::span<double> values) {
  const double largest = std::ranges::max(values);
  for (double& value : values) value = std::exp(value - largest);
  return largest + std::log(to_shares(values));
}

/// The posterior over a row's proportions.
struct Dirichlet {
  Numbers weights;

  static Dirichlet prior(size_t topics) { return {Numbers(topics, concentration_for(topics))}; }

  Numbers expected_logs() const {
    const double of_total = digamma(total_of(weights));
    Numbers logs;
    for (const double weight : weights) logs.push_back(digamma(weight) - of_total);
    return logs;
  }

  double divergence_from_prior() const {
    const double alpha = concentration_for(weights.size());
    const auto topics = static_cast<double>(weights.size());
    const Numbers logs = expected_logs();
    double result = log_gamma(total_of(weights)) - log_gamma(topics * alpha) + topics * log_gamma(alpha);
    for (size_t k = 0; k < weights.size(); ++k) result += (weights[k] - alpha) * logs[k] - log_gamma(weights[k]);
    return result;
  }

  Numbers mean() const {
    Numbers shares = weights;
    to_shares(shares);
    return shares;
  }
};

bool are_near(const Numbers& some, const Numbers& others) {
  return std::ranges::equal(some, others, [](double x, double y) { return std::abs(x - y) <= kSettledWithin; });
}

/// The regions' shares of CorrLDA, with the best posteriors of the proportions and of the words' regions for them.
class Correspondence {
 public:
  Correspondence(const Items& items, Numbers region_shares)
      : items_(&items), shares_(std::move(region_shares)), theta_(Dirichlet::prior(items.topics)) {
    for (size_t n = 0; n < items.regions; ++n) add_times(region(n), 1, theta_.weights);
    for (size_t word = items.regions; word < items.size(); ++word) {
      Numbers choices;
      for (size_t n = 0; n < items.regions; ++n) choices.push_back(inner(region(n), items.of(word)));
      words_bound_ += items.counts[word] * (logs_to_shares(choices) - std::log(static_cast<double>(items.regions)));
      choices_.push_back(std::move(choices));
    }
  }

  const Numbers& region_shares() const { return shares_; }

  Numbers better_shares() const {
    const Numbers logs = theta_.expected_logs();
    Numbers better(items_->log_likelihoods.data(), items_->log_likelihoods.data() + shares_.size());
    for (size_t n = 0; n < items_->regions; ++n) {
      const std::span own = row_of(better, n, items_->topics);
      add_times(logs, 1, own);
      for (size_t m = 0; m < choices_.size(); ++m)
        add_times(items_->of(items_->regions + m), items_->counts[items_->regions + m] * choices_[m][n], own);
      logs_to_shares(own);
    }
    return better;
  }

  Posterior posterior() const {
    Posterior result{words_bound_ - theta_.divergence_from_prior(), theta_.mean(), shares_, shares_};
    const Numbers logs = theta_.expected_logs();
    for (size_t n = 0; n < items_->regions; ++n) {
      result.bound += inner(region(n), logs) + inner(region(n), items_->of(n));
      for (const double share : region(n)) result.bound -= share > 0 ? share * std::log(share) : 0;
    }
    result.shares.resize(items_->log_likelihoods.size());
    for (size_t m = 0; m < choices_.size(); ++m) {
      for (size_t n = 0; n < items_->regions; ++n)
        add_times(region(n), choices_[m][n], row_of(result.shares, items_->regions + m, items_->topics));
    }
    return result;
  }

 private:
  std::span<const double> region(size_t n) const {
    return std::span(shares_).subspan(n * items_->topics, items_->topics);
  }

  const Items* items_;
  Numbers shares_;
  Dirichlet theta_;
  std::vector<Numbers> choices_;  ///< for each word, how likely each region is to be its own
  double words_bound_ = 0;
};

}  // namespace

// Any lower, and the exponential of a topic's expected log could underflow.
double concentration_for(size_t topics) { return std::max(0.01, 1 / static_cast<double>(topics)); }

Posterior infer_mixture(const Items& items, std::span<const float> log_prior) {
  Posterior result{0, {log_prior.begin(), log_prior.end()}};
  for (size_t i = 0; i < items.size(); ++i) add_times(items.of(i), items.counts[i], result.proportions);
  result.bound = logs_to_shares(result.proportions);
  for (size_t i = 0; i < items.size(); ++i) std::ranges::copy(result.proportions, std::back_inserter(result.shares));
  return result;
}

Posterior infer_lda(const Items& items, std::span<const float> start) {
  const size_t topics = items.topics;
  Posterior result;
  Numbers likelihoods = items.log_likelihoods;
  for (size_t i = 0; i < items.size(); ++i)
    result.bound += items.counts[i] * logs_to_shares(row_of(likelihoods, i, topics));

  Dirichlet theta{start.empty() ? Numbers(topics, 1) : Numbers(start.begin(), start.end())};
  Numbers totals(items.size());
  result.shares.resize(likelihoods.size());
  for (int round = 1;; ++round) {
    Numbers weights = theta.expected_logs();
    for (double& weight : weights) weight = std::exp(weight);
    Dirichlet next = Dirichlet::prior(topics);
    for (size_t i = 0; i < items.size(); ++i) {
      const std::span shares = row_of(result.shares, i, topics);
      std::ranges::transform(row_of(likelihoods, i, topics), weights, shares.begin(), std::multiplies());
      totals[i] = to_shares(shares);
      add_times(shares, items.counts[i], next.weights);
    }
    if (round == kMostRounds || are_near(next.weights, theta.weights)) break;
    theta = std::move(next);
  }
  for (size_t i = 0; i < items.size(); ++i) result.bound += items.counts[i] * std::log(totals[i]);
  result.bound -= theta.divergence_from_prior();
  result.proportions = theta.mean();
  result.state = std::move(theta.weights);
  return result;
}

Posterior infer_correspondence(const Items& items, std::span<const float> start) {
  Numbers shares(start.begin(), start.end());
  shares.resize(items.regions * items.topics, 1);
  for (size_t n = 0; n < items.regions; ++n) to_shares(row_of(shares, n, items.topics));
  Correspondence current(items, std::move(shares));
  for (int round = 1; round < kMostRounds; ++round) {
    Numbers better = current.better_shares();
    if (are_near(better, current.region_shares())) break;
    current = Correspondence(items, std::move(better));
  }
  return current.posterior();
}

}  // namespace manywing
