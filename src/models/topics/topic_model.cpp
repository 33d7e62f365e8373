#include "models/topics/topic_model.h"

#include <cmath>
#include <numbers>

namespace manywing {

size_t posterior_state_size(const Settings& settings, std::span<const size_t> widths) {
  const size_t topics = settings.joint.hidden.front();
  if (settings.model != ModelKind::kCorrLda) return settings.model == ModelKind::kGmLda ? topics : 0;
  size_t regions = 0;
  for (size_t v = 0; v < widths.size(); ++v)
    regions += settings.views[v].type == ViewType::kReal ? std::min(widths[v], kMostRegions) : 0;
  return regions * topics;
}

TopicModel::TopicModel(const Settings& settings, const Parameters& parameters)
    : kind_(settings.model),
      log_prior_(parameters.find(LayerId::joint(0), Role::kLogProbability)),
      items_{settings.joint.hidden.front()} {
  for (const ViewSettings& view : settings.views) {
    const LayerId id = LayerId::of_view(view.name);
    views_.push_back({parameters.find(id, Role::kLogProbability), parameters.find(id, Role::kMean),
                      parameters.find(id, Role::kSigma)});
  }
}

void TopicModel::prepare() {
  for (View& view : views_) {
    if (view.sigma == nullptr) continue;
    view.cells.resize(view.sigma->rows());
    view.log_sigma.clear();
    for (const double sigma : view.sigma->flat())
      view.log_sigma.push_back(std::log(sigma * std::sqrt(2 * std::numbers::pi)));
  }
}

std::span<double> TopicModel::add_item(Source source, double count) {
  sources_.push_back(source);
  items_.counts.push_back(count);
  items_.log_likelihoods.resize(items_.size() * items_.topics);
  return std::span(items_.log_likelihoods).last(items_.topics);
}

void TopicModel::add_regions(size_t view, const Input& rows, size_t r) {
  View& own = views_[view];
  rows.copy_cells(r, own.cells);

  const size_t regions = std::min(own.cells.size(), kMostRegions);
  for (size_t n = 0; n < regions; ++n) {
    const size_t first = n * own.cells.size() / regions;
    const size_t end = (n + 1) * own.cells.size() / regions;
    // In CorrLDA a region gives words their topic even if nothing of it is known.
    if (kind_ != ModelKind::kCorrLda && is_blank(std::span(own.cells).subspan(first, end - first))) continue;
    const std::span<double> logs = add_item({view, first, end - first}, 1);
    for (size_t c = first; c < end; ++c) {
      if (std::isnan(own.cells[c])) continue;
      const std::span means = own.mean->values().row(c);
      const std::span sigmas = own.sigma->values().row(c);
      for (size_t k = 0; k < logs.size(); ++k) {
        const double distance = (double{own.cells[c]} - means[k]) / sigmas[k];
        logs[k] -= distance * distance / 2 + own.log_sigma[c * logs.size() + k];
      }
    }
  }
}

void TopicModel::take_row(std::span<const Input> views, size_t r) {
  sources_.clear();
  items_.counts.clear();
  items_.log_likelihoods.clear();
  for (size_t v = 0; v < views.size(); ++v) {
    if (views_[v].mean != nullptr) add_regions(v, views[v], r);
  }
  items_.regions = items_.size();
  for (size_t v = 0; v < views.size(); ++v) {
    if (views_[v].mean != nullptr || !views[v].has(r)) continue;
    views[v].values.for_each_nonzero(r, [&](size_t word, float count) {
      std::ranges::copy(views_[v].log_probability->values().row(word), add_item({v, word, 1}, count).begin());
    });
  }
}

Posterior TopicModel::infer(std::span<const float> start) const {
  if (kind_ == ModelKind::kGmMix) return infer_mixture(items_, log_prior_->flat());
  return kind_ == ModelKind::kGmLda ? infer_lda(items_, start) : infer_correspondence(items_, start);
}

}  // namespace manywing
