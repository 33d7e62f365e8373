#pragma once

#include "config/settings.h"
#include "core/rows.h"
#include "models/parameters.h"
#include "models/topics/posteriors.h"

namespace manywing {

/// A real view is cut into up to so many runs of columns, which are its regions.
inline constexpr size_t kMostRegions = 8;

/// How many values a Posterior's state has, given the columns of each view.
size_t posterior_state_size(const Settings& settings, std::span<const size_t> widths);

/// GM-Mix, GM-LDA or CorrLDA, as one thread applies it to one row after another. A real view has a Gaussian for each
/// column and topic. The columns of any other view are words, and its values their counts.
class TopicModel {
 public:
  /// What an item of the row is made of.
  struct Source {
    size_t view;
    size_t first;
    size_t columns;
  };

  TopicModel(const Settings& settings, const Parameters& parameters);

  /// Must be called whenever the parameters have changed.
  void prepare();
  void take_row(std::span<const Input> views, size_t r);
  /// Of the row. `start` is empty, or the state of an earlier posterior of the same row.
  Posterior infer(std::span<const float> start = {}) const;

  const Items& items() const { return items_; }
  const Source& source(size_t item) const { return sources_[item]; }
  /// Of a real view, with NaN where one is unknown.
  std::span<const float> cells(size_t view) const { return views_[view].cells; }

 private:
  struct View {
    const Parameter* log_probability;  ///< of words
    const Parameter* mean;             ///< of a real view, like all that follows
    const Parameter* sigma;
    Buffer<double> log_sigma{};
    std::vector<float> cells{};
  };

  std::span<double> add_item(Source source, double count);
  void add_regions(size_t view, const Input& rows, size_t r);

  ModelKind kind_;
  const Parameter* log_prior_;  ///< only a mixture learns one
  std::vector<View> views_;
  Items items_;
  std::vector<Source> sources_;
};

}  // namespace manywing
