#include "evaluation/cluster_scores.h"

#include <cmath>

#include "answers/clusters.h"
#include "core/limits.h"
#include "data/schema/block_reader.h"
#include "similarity/clustering.h"

namespace manywing {
namespace {

/// Square: how many rows each cluster has of each class.
using Counts = std::vector<std::vector<double>>;

/// The Hungarian method. It matches one cluster after another, along the cheapest path to a free class.
class Matching {
 public:
  explicit Matching(const Counts& counts)
      : counts_(counts),
        none_(counts.size()),
        cluster_of_(none_ + 1, none_),
        cluster_prices_(none_),
        class_prices_(none_ + 1) {
    for (size_t cluster = 0; cluster < none_; ++cluster) add(cluster);
  }

  double matched_rows() const {
    double total = 0;
    for (size_t c = 0; c < none_; ++c) total += counts_[cluster_of_[c]][c];
    return total;
  }

 private:
  void add(size_t cluster) {
    std::vector<double> slack(none_ + 1, std::numeric_limits<double>::infinity());
    std::vector<size_t> previous(none_, none_);
    std::vector<bool> reached(none_ + 1);
    size_t last = none_;  // A class that stands for the start of the path.
    cluster_of_[last] = cluster;
    while (cluster_of_[last] != none_) {
      reached[last] = true;
      const size_t from = cluster_of_[last];
      size_t next = none_;
      for (size_t c = 0; c < none_; ++c) {
        if (reached[c]) continue;
        const double cost = -counts_[from][c] - cluster_prices_[from] - class_prices_[c];
        if (cost < slack[c]) {
          slack[c] = cost;
          previous[c] = last;
        }
        if (slack[c] < slack[next]) next = c;
      }
      const double step = slack[next];
      for (size_t c = 0; c <= none_; ++c) {
        if (reached[c]) {
          cluster_prices_[cluster_of_[c]] += step;
          class_prices_[c] -= step;
        } else {
          slack[c] -= step;
        }
      }
      last = next;
    }
    for (; last != none_; last = previous[last]) cluster_of_[last] = cluster_of_[previous[last]];
  }

  const Counts& counts_;
  size_t none_;
  std::vector<size_t> cluster_of_;  ///< each class
  std::vector<double> cluster_prices_;
  std::vector<double> class_prices_;
};

/// Of a division of the rows into groups.
struct Spread {
  double entropy = 0;
  double pairs = 0;  ///< of rows that are in the same group

  void add(const std::vector<double>& sizes, double rows) {
    for (const double size : sizes) {
      if (size > 0) entropy -= size / rows * std::log(size / rows);
      pairs += size * (size - 1) / 2;
    }
  }
};

}  // namespace

Figures score_clusters(const Groups& clusters, const Groups& classes) {
  const size_t size = 1 + std::max(std::ranges::max(clusters), std::ranges::max(classes));
  Counts counts(size, std::vector<double>(size));
  std::vector<double> cluster_sizes(size);
  std::vector<double> class_sizes(size);
  for (size_t r = 0; r < clusters.size(); ++r) {
    ++counts[clusters[r]][classes[r]];
    ++cluster_sizes[clusters[r]];
    ++class_sizes[classes[r]];
  }
  const auto rows = static_cast<double>(clusters.size());
  Spread by_cluster;
  Spread by_class;
  Spread by_both;
  by_cluster.add(cluster_sizes, rows);
  by_class.add(class_sizes, rows);
  for (const std::vector<double>& sizes : counts) by_both.add(sizes, rows);

  const double entropies = by_cluster.entropy + by_class.entropy;
  const double information = std::max(0.0, entropies - by_both.entropy);
  const double pairs_by_chance = by_cluster.pairs * by_class.pairs / std::max(1.0, rows * (rows - 1) / 2);
  const double room = (by_cluster.pairs + by_class.pairs) / 2 - pairs_by_chance;
  return {{"accuracy", Matching(counts).matched_rows() / rows},
          {"nmi", entropies > 0 ? 2 * information / entropies : 1},
          {"ari", room > 0 ? (by_both.pairs - pairs_by_chance) / room : 1}};
}

ClusterTrial::ClusterTrial(const Settings& settings, const Selection& selection, const SharedWork& work)
    : work_(work), rows_(selection.applied.value_or(selection.rows)) {
  places_ =
      draw_rows(Key(settings.data.split_seed).with("clustered rows"), rows_.rows(), settings.evaluate.max_queries);
  rows_ = rows_.select(places_);
  const bool knows_labels =
      settings.selects_by_retrieval() || std::ranges::any_of(settings.tasks, &TaskSettings::reads_array);
  work.on_helpers("reading the labels",
                  [&] { read_classes(settings.evaluate.relevance, knows_labels ? selection.rows : rows_); });
  work.collective().broadcast(clusters_);
}

void ClusterTrial::read_classes(const std::string& array, const Split& selected) {
  const OwnedInput labels = read_field(rows_, relevance_encoding(array, {rows_}));
  std::vector<bool> is_selected(selected.file_rows());
  for (size_t i = 0; i < selected.rows(); ++i) is_selected[selected.file_row(i)] = true;
  std::map<size_t, std::uint32_t> numbers;
  for (size_t i = 0; i < rows_.rows(); ++i) {
    Groups own;
    labels.values.window().for_each_nonzero(i, [&](size_t label, float /*one*/) {
      own.push_back(numbers.try_emplace(label, numbers.size()).first->second);
    });
    if (own.size() > 1) return;
    if (own.empty() || !is_selected[rows_.file_row(i)]) continue;
    scored_.push_back(i);
    classes_.push_back(own.front());
  }
  const bool has_two = std::ranges::adjacent_find(classes_, std::not_equal_to()) != classes_.end();
  if (has_two && numbers.size() <= limits::kClusters) clusters_ = numbers.size();
}

Figures ClusterTrial::score(const Vectors& vectors) const {
  const std::vector<RowStore> points = vectors.select(draw_rows(Key(0), vectors.rows(), 0), vectors);
  if (points.front().is_sparse()) return {};
  const Groups all =
      find_clusters(points.front().window().dense(), clusters_, ClusterMethod::kGraph, ClusterRequest().seed);
  Groups clusters;
  for (const size_t i : scored_) clusters.push_back(all[i]);
  return score_clusters(clusters, classes_);
}

std::optional<Clustering> ClusterTrial::measure(const std::vector<VectorsOf>& rivals) const {
  if (clusters_ == 0) return std::nullopt;
  std::vector<Vectors> vectors;
  for (const VectorsOf& vectors_of_rows : rivals) vectors.push_back(vectors_of_rows(rows_));
  const auto make = [&](size_t index, size_t /*one*/) {
    Parcel parcel;
    for (const auto& [name, value] : score(vectors[index])) {
      pack(parcel.for_root, name);
      pack(parcel.for_root, value);
    }
    return parcel;
  };
  Clustering result{clusters_, rows_.rows(), scored_.size(), {}};
  const std::array figures{&result.figures, &result.pca, &result.best_view};
  const auto take = [&](size_t index, size_t /*one*/, const Parcel& parcel) {
    for (Unpacker unpacker(parcel.for_root); !unpacker.done();)
      figures.at(index)->push_back({unpacker.take<std::string>(), unpacker.take<double>()});
  };
  work_.in_blocks("clustering", rivals.size(), 1, make, take);
  return result.figures.empty() ? std::nullopt : std::optional(result);
}

}  // namespace manywing
