#pragma once

#include "models/topics/topic_model.h"

namespace manywing {

/// A view of the training rows.
struct ViewMoments {
  std::vector<double> mean;
  std::vector<double> deviation;
  std::vector<size_t> groups;  ///< the widths of its vocabularies, each of which is a distribution
};

/// The sums over the rows that an M step needs. They are in fixed point, so their order does not matter.
class TopicStatistics {
 public:
  /// The settings and the moments must outlive it.
  TopicStatistics(const Settings& settings, std::span<const ViewMoments> views, size_t training_rows);

  /// Of the row that `model` has taken.
  void add(const TopicModel& model, const Posterior& posterior);
  /// To add up over threads and ranks, and to clear.
  std::span<std::int64_t> sums() { return sums_; }

  /// Makes every topic like all of the rows.
  void start(Parameters& parameters) const;
  /// The M step. What no row has a share in keeps its values.
  void maximize(Parameters& parameters) const;

 private:
  /// Of a column's count, and for a real view then of its standardised values and of their squares.
  size_t place(size_t view, size_t topic, size_t column) const;
  double total(size_t place, size_t view) const { return static_cast<double>(sums_[place]) / scales_[view]; }
  bool is_real(size_t view) const { return settings_->views[view].type == ViewType::kReal; }
  LayerId id(size_t view) const { return LayerId::of_view(settings_->views[view].name); }
  double spread(size_t view, size_t column) const;
  void add_region(const TopicModel& model, const TopicModel::Source& region, size_t topic, double share);
  void fit_gaussians(size_t view, Parameters& parameters) const;
  void fit_words(size_t view, Parameters& parameters) const;

  const Settings* settings_;
  std::span<const ViewMoments> views_;
  size_t topics_;
  double row_scale_;
  std::vector<double> scales_;
  std::vector<size_t> starts_;
  Buffer<std::int64_t> sums_;  ///< the topics' proportions, and then the views
};

}  // namespace manywing
