#include "similarity/similarity.h"
#include "training/memory/needs.h"

namespace manywing {
namespace {

/// The bytes that the root takes for each part of the final evaluation. Other ranks help only if they have room.
class EvaluationSizes {
 public:
  explicit EvaluationSizes(const Job& job)
      : job_(job),
        settings_(job.settings()),
        views_(job.model->schema.unwhitened_views()),
        rows_(std::max(job.test_rows, job.validation_rows)),
        other_gallery_(settings_.evaluate.gallery == Gallery::kTraining ? job.training_rows : 0) {}

  double search_by_views() const { return raw_vectors(rows_) + raw_vectors(other_gallery_) + ranking(); }

  double tasks() const {
    const double block = std::min(kBlockRows, rows_);
    double bytes = embeddings(rows_) + floats(4 * block * job_.dimensions());
    for (const Encoding& view : views_) bytes += 3 * std::min(block * row_bytes(view), kBlockBytes);
    const double known = up_to(settings_.evaluate.baseline_rows, job_.training_rows);
    for (size_t t = 0; t < settings_.tasks.size(); ++t) {
      if (!settings_.tasks[t].has_head()) continue;
      const RowSize& target = job_.sizes.at(job_.model->schema.tasks[t].key);
      // The nearest neighbours are fitted on 2,000 rows, and then score a block at a time.
      const double scored = std::max(3 * std::min(2000.0, known), 4 * block) + 4 * kEmbeddingBlock;
      bytes += raw_vectors(known) + 2 * known * target.bytes() + floats(scored * target.width);
      if (settings_.tasks[t].outcome() == Outcome::kFlags && target.width <= 100)
        bytes += floats(4 * rows_ * target.width);
      // A target that is also a view is predicted by a copy of the model that lacks the view.
      if (std::ranges::count(settings_.views, settings_.tasks[t].array, &ViewSettings::array) > 0)
        bytes += floats(job_.parameters());
    }
    return bytes;
  }

  double fitting_pca() const {
    const double sample = std::min(5000.0, job_.training_rows);
    double held = embeddings(rows_);
    double for_one_view = 0;
    for (const Encoding& view : views_) {
      const auto width = static_cast<double>(view.width());
      held += sample * row_bytes(view) + floats(3 * sample * std::min(kAxes, width));
      for_one_view = std::max(for_one_view, 3 * sample * row_bytes(view) + floats(3 * std::min(kAxes, width) * width));
    }
    return has_pca() ? held + for_one_view + maps() : 0;
  }

  double search_and_clusters() const {
    const double clustered = up_to(settings_.evaluate.max_queries, rows_);
    const double clustering = floats(clustered * (4 * job_.dimensions() + 600));
    return 2 * embeddings(rows_) + std::max(embeddings(other_gallery_) + ranking(), clustering) +
           (has_pca() ? 3 * maps() : 0);
  }

  /// It reads the model again.
  double report() const { return floats(job_.parameters() + 4 * std::min(10'000.0, rows_) * job_.dimensions()); }

 private:
  static constexpr double kBlockRows = 1024;
  static constexpr double kBlockBytes = 8e6;
  static constexpr double kAxes = 144;

  /// As in the settings, 0 is no limit.
  static double up_to(size_t most, double rows) { return most == 0 ? rows : std::min(static_cast<double>(most), rows); }

  bool is_sparse(const Encoding& view) const { return job_.sizes.at(view.key).is_read_sparse && !view.is_projected(); }
  double row_bytes(const Encoding& view) const {
    return is_sparse(view) ? job_.sizes.at(view.key).read_bytes() : floats(static_cast<double>(view.width()));
  }
  double within_limit(double bytes) const {
    const auto limit = static_cast<double>(settings_.data.memory.bytes);
    return limit > 0 ? std::min(2 * bytes, limit / 3) : bytes;
  }
  double embeddings(double rows) const { return within_limit(floats(rows * job_.dimensions())); }
  double raw_vectors(double rows) const {
    double bytes = 0;
    double by_column = 0;
    for (const Encoding& view : views_) {
      bytes += rows * row_bytes(view) * (is_sparse(view) ? Similarity::kSparseCopies : 1);
      by_column += is_sparse(view) ? 2 * sizeof(size_t) * static_cast<double>(view.width()) : 0;
    }
    return within_limit(bytes) + by_column;
  }
  double ranking() const {
    const double gallery = std::max(rows_, other_gallery_);
    return Similarity::working_memory(static_cast<size_t>(gallery)) +
           Similarity::kLabelBytes * (rows_ + other_gallery_);
  }
  bool has_pca() const {
    return std::ranges::all_of(views_, [](const Encoding& view) { return view.width() <= 100'000; });
  }
  double maps() const {
    double bytes = 0;
    for (const Encoding& view : views_) bytes += floats(2 * kAxes * static_cast<double>(view.width()));
    return bytes;
  }

  const Job& job_;
  const Settings& settings_;
  std::vector<Encoding> views_;
  double rows_;
  double other_gallery_;
};

}  // namespace

std::vector<Moment> evaluation_needs(const Job& job) {
  const EvaluationSizes sizes(job);
  std::vector<double> parts{sizes.tasks(), sizes.report()};
  if (!job.settings().evaluate.relevance.empty()) parts.push_back(sizes.search_and_clusters());
  if (!job.settings().evaluate.relevance.empty() && job.test_rows > 0)
    parts.insert(parts.end(), {sizes.search_by_views(), sizes.fitting_pca()});
  Moment needs{{Need::Cause::kModel, floats(job.parameters() + 2 * kEmbeddingBlock * job.units() * job.threads)},
               stored_imputer(job),
               {Need::Cause::kEvaluation, std::ranges::max(parts), Need::Holder::kRoot}};
  // The transforms' statistics, in the model and in the copies of its encodings that the baselines take.
  for (const Need& need : loaded_rows(job)) {
    if (need.cause == Need::Cause::kProjection) needs.push_back({need.cause, 3 * need.bytes});
  }
  return {needs};
}

}  // namespace manywing
