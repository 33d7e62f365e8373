#include "models/topics/topic_statistics.h"

#include <cmath>
#include <numeric>

namespace manywing {
namespace {

constexpr size_t kSumsOfReal = 3;
/// Of a row, in a topic's sums.
constexpr double kNegligibleShare = 1e-12;
constexpr double kLeastCount = 1e-6;
/// Of a column's deviation over all rows. Without it a topic could shrink onto one value.
constexpr double kLeastSigma = 0.03;
/// Of the probability under a uniform distribution. Without it a new word would rule a topic out.
constexpr double kLeastProbability = 0.01;

/// The likeliest distribution for these counts among those that keep to that floor.
std::vector<double> floored_shares(std::vector<double> counts) {
  const double floor = kLeastProbability / static_cast<double>(counts.size());
  double divisor = std::accumulate(counts.begin(), counts.end(), 0.0);
  while (true) {
    double free_count = 0;
    double free_share = 1;
    for (const double count : counts) count > floor* divisor ? free_count += count : free_share -= floor;
    if (free_count / free_share <= divisor) break;
    divisor = free_count / free_share;
  }
  for (double& count : counts) count = std::max(floor, count / divisor);
  return counts;
}

/// Sets the one column of `logs`, unless the counts are next to none.
void fit_distribution(const std::vector<double>& counts, Window logs) {
  if (std::accumulate(counts.begin(), counts.end(), 0.0) < kLeastCount) return;
  const std::vector<double> shares = floored_shares(counts);
  for (size_t i = 0; i < shares.size(); ++i) logs(i, 0) = static_cast<float>(std::log(shares[i]));
}

Window prior_of(Parameters& parameters) {
  const std::span logs = parameters.at(LayerId::joint(0), Role::kLogProbability).flat();
  return {logs.data(), logs.size(), 1, 1};
}

}  // namespace

TopicStatistics::TopicStatistics(const Settings& settings, std::span<const ViewMoments> views, size_t training_rows)
    : settings_(&settings),
      views_(views),
      topics_(settings.joint.hidden.front()),
      // The squares of a standardised column add up to the number of rows.
      row_scale_(0x1p61 / static_cast<double>(training_rows)) {
  size_t size = topics_;
  for (size_t v = 0; v < views.size(); ++v) {
    scales_.push_back(is_real(v) ? row_scale_ : row_scale_ / std::max(1.0, std::ranges::max(views[v].mean)));
    starts_.push_back(size);
    size += topics_ * views[v].mean.size() * (is_real(v) ? kSumsOfReal : 1);
  }
  sums_.resize(size);
}

size_t TopicStatistics::place(size_t view, size_t topic, size_t column) const {
  return starts_[view] + (topic * views_[view].mean.size() + column) * (is_real(view) ? kSumsOfReal : 1);
}

double TopicStatistics::spread(size_t view, size_t column) const {
  const double deviation = views_[view].deviation[column];
  return std::isnormal(static_cast<float>(kLeastSigma * deviation)) ? deviation : 1;
}

void TopicStatistics::add_region(const TopicModel& model, const TopicModel::Source& region, size_t topic,
                                 double share) {
  const std::span cells = model.cells(region.view);
  const double weight = share * scales_[region.view];
  for (size_t c = region.first; c < region.first + region.columns; ++c) {
    if (std::isnan(cells[c])) continue;
    const double value = (cells[c] - views_[region.view].mean[c]) / spread(region.view, c);
    const size_t first = place(region.view, topic, c);
    sums_[first] += static_cast<std::int64_t>(weight);
    sums_[first + 1] += static_cast<std::int64_t>(weight * value);
    sums_[first + 2] += static_cast<std::int64_t>(weight * value * value);
  }
}

void TopicStatistics::add(const TopicModel& model, const Posterior& posterior) {
  const Items& items = model.items();
  for (size_t k = 0; k < topics_; ++k) {
    sums_[k] += static_cast<std::int64_t>(posterior.proportions[k] * row_scale_);
    for (size_t i = 0; i < items.size(); ++i) {
      const double share = posterior.shares[i * topics_ + k];
      const TopicModel::Source& source = model.source(i);
      if (!(share > kNegligibleShare)) continue;
      if (i < items.regions) {
        add_region(model, source, k, share);
      } else {
        sums_[place(source.view, k, source.first)] +=
            static_cast<std::int64_t>(share * items.counts[i] * scales_[source.view]);
      }
    }
  }
}

void TopicStatistics::start(Parameters& parameters) const {
  for (size_t v = 0; v < views_.size(); ++v) {
    for (size_t c = 0; c < views_[v].mean.size() && is_real(v); ++c) {
      std::ranges::fill(parameters.at(id(v), Role::kMean).values().row(c), static_cast<float>(views_[v].mean[c]));
      std::ranges::fill(parameters.at(id(v), Role::kSigma).values().row(c), static_cast<float>(spread(v, c)));
    }
    if (is_real(v)) continue;
    size_t first = 0;
    for (const size_t width : views_[v].groups) {
      const Window logs = parameters.at(id(v), Role::kLogProbability).values().slice_rows(first, width);
      fill(logs, -std::log(static_cast<float>(width)));
      const std::span means = std::span(views_[v].mean).subspan(first, width);
      for (size_t k = 0; k < topics_; ++k) fit_distribution({means.begin(), means.end()}, logs.slice_columns(k, 1));
      first += width;
    }
  }
}

void TopicStatistics::fit_gaussians(size_t view, Parameters& parameters) const {
  const Window means = parameters.at(id(view), Role::kMean).values();
  const Window sigmas = parameters.at(id(view), Role::kSigma).values();
  for (size_t k = 0; k < topics_; ++k) {
    for (size_t c = 0; c < means.rows; ++c) {
      const size_t first = place(view, k, c);
      const double count = total(first, view);
      if (count < kLeastCount) continue;
      const double mean = total(first + 1, view) / count;
      const double variance = std::max(kLeastSigma * kLeastSigma, total(first + 2, view) / count - mean * mean);
      means(c, k) = static_cast<float>(views_[view].mean[c] + mean * spread(view, c));
      sigmas(c, k) = static_cast<float>(std::sqrt(variance) * spread(view, c));
    }
  }
}

void TopicStatistics::fit_words(size_t view, Parameters& parameters) const {
  const Window logs = parameters.at(id(view), Role::kLogProbability).values();
  size_t first = 0;
  for (const size_t width : views_[view].groups) {
    for (size_t k = 0; k < topics_; ++k) {
      std::vector<double> counts;
      for (size_t c = first; c < first + width; ++c) counts.push_back(total(place(view, k, c), view));
      fit_distribution(counts, logs.slice_rows(first, width).slice_columns(k, 1));
    }
    first += width;
  }
}

void TopicStatistics::maximize(Parameters& parameters) const {
  for (size_t v = 0; v < views_.size(); ++v) is_real(v) ? fit_gaussians(v, parameters) : fit_words(v, parameters);
  if (settings_->model != ModelKind::kGmMix) return;
  std::vector<double> rows;
  for (size_t k = 0; k < topics_; ++k) rows.push_back(static_cast<double>(sums_[k]) / row_scale_);
  fit_distribution(rows, prior_of(parameters));
}

}  // namespace manywing
