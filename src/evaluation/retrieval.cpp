#include "evaluation/retrieval.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

using std::size_t;

/// A run of rows with one cosine, and what precedes it.
struct Tie {
  size_t rows_before;
  size_t hits_before;
  size_t rows;
  size_t hits;

  /// The mean over all orders of the sum of precision@n at this run's hits.
  double precision_sum() const {
    if (hits == 0) return 0;
    if (rows == 1) return static_cast<double>(hits_before + 1) / static_cast<double>(rows_before + 1);
    const double others = static_cast<double>(hits - 1) / static_cast<double>(rows - 1);
    double total = 0;
    for (size_t i = 0; i < rows; ++i) {
      total += (static_cast<double>(hits_before + 1) + static_cast<double>(i) * others) /
               static_cast<double>(rows_before + i + 1);
    }
    return total * share();
  }

  double share() const { return static_cast<double>(hits) / static_cast<double>(rows); }
};

double log_choose(size_t n, size_t k) {
  int sign = 0;  // std::lgamma would leave it in a global, and queries are ranked on several threads.
  const auto log_factorial = [&](size_t x) { return ::lgamma_r(static_cast<double>(x) + 1, &sign); };
  return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
}

/// Average precision in the top k, when only the first `inside` rows of `tie` are in it. The number of hits among
/// those is hypergeometric.
double average_precision_across(const Tie& tie, size_t inside, double precision_sum_before) {
  const size_t misses = tie.rows - tie.hits;
  double expected = 0;
  for (size_t hits = inside > misses ? inside - misses : 0; hits <= std::min(inside, tie.hits); ++hits) {
    if (tie.hits_before + hits == 0) continue;
    const double chance =
        std::exp(log_choose(tie.hits, hits) + log_choose(misses, inside - hits) - log_choose(tie.rows, inside));
    const double total = precision_sum_before + Tie{tie.rows_before, tie.hits_before, inside, hits}.precision_sum();
    expected += chance * total / static_cast<double>(tie.hits_before + hits);
  }
  return expected;
}

using Levels = std::span<const Ranker::Level>;

/// Calls `visit(tie)` for the runs that start before `end`. Rows without a hit among them count as one run.
template <class Visit>
void for_each_tie(Levels levels, size_t end, const Visit& visit) {
  size_t rows = 0;
  size_t hits = 0;
  const auto pass = [&](size_t more_rows, size_t more_hits) {
    if (more_rows > 0 && rows < end) visit(Tie{rows, hits, more_rows, more_hits});
    rows += more_rows;
    hits += more_hits;
  };
  for (size_t i = 0; i < levels.size() && rows < end; ++i) {
    pass(levels[i].above, 0);
    pass(levels[i].equal + levels[i].marked, levels[i].marked);
  }
  if (rows < end) pass(end - rows, 0);
}

void score_top(Levels levels, size_t k, size_t ndcg_depth, QueryScores& scores) {
  double precision_sum = 0;
  double best_gain = 0;
  for_each_tie(levels, k, [&](const Tie& tie) {
    const size_t inside = std::min(tie.rows, k - tie.rows_before);
    for (size_t i = 1; i <= inside; ++i) {
      const auto place = static_cast<double>(tie.rows_before + i);
      scores.mean_precision += (static_cast<double>(tie.hits_before) + static_cast<double>(i) * tie.share()) / place;
      if (tie.rows_before + i > ndcg_depth) continue;
      scores.ndcg += tie.share() / std::log2(place + 1);
      best_gain += 1 / std::log2(place + 1);
    }
    if (tie.rows_before + inside == k)
      scores.top_average_precision = average_precision_across(tie, inside, precision_sum);
    precision_sum += tie.precision_sum();
  });
  scores.mean_precision /= static_cast<double>(k);
  scores.ndcg /= best_gain;
}

}  // namespace

void QueryScores::add(const QueryScores& other, double weight) {
  mean_precision += weight * other.mean_precision;
  ndcg += weight * other.ndcg;
  top_average_precision += weight * other.top_average_precision;
  average_precision += weight * other.average_precision;
  for (size_t i = 0; i < kRecallLevels; ++i) precision_at_recall[i] += weight * other.precision_at_recall[i];
}

QueryScores score_ranked_list(Levels levels, size_t rows, size_t k, size_t ndcg_depth) {
  QueryScores scores;
  size_t relevant = 0;
  for (const Ranker::Level& level : levels) relevant += level.marked;
  if (relevant == 0) return scores;
  score_top(levels, std::min(k, rows), ndcg_depth, scores);

  const auto hits_for = [&](size_t recall) { return divided_up((recall + 1) * relevant, kRecallLevels); };
  size_t recall = 0;
  size_t needed = hits_for(0);
  Tie tie{};
  for (const Ranker::Level& level : levels) {
    tie = {tie.rows_before + tie.rows + level.above, tie.hits_before + tie.hits, size_t{level.equal} + level.marked,
           level.marked};
    scores.average_precision += tie.precision_sum();
    for (; needed <= tie.hits_before + tie.hits; needed = hits_for(++recall)) {
      // The mean place of that hit within the run.
      const double place =
          static_cast<double>((needed - tie.hits_before) * (tie.rows + 1)) / static_cast<double>(tie.hits + 1);
      scores.precision_at_recall[recall] = static_cast<double>(needed) / (static_cast<double>(tie.rows_before) + place);
    }
  }
  scores.average_precision /= static_cast<double>(relevant);
  return scores;
}

namespace {

constexpr size_t kDepth = 100;
constexpr size_t kNdcgDepth = 10;

std::vector<std::uint32_t> rows_by_labels(const Rows& labels, bool are_labelled) {
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < labels.rows(); ++row) {
    if (all_within(labels.values(row), 0) != are_labelled) rows.push_back(row);
  }
  return rows;
}

/// Which rows of a gallery have each label.
class Relevance {
 public:
  explicit Relevance(const Rows& labels) {
    RowStore sparse(labels.columns(), true);
    sparse.append(labels);
    rows_with_label_ = transposed_sparse(sparse.window());
    for (size_t label = 0; label < labels.columns(); ++label) {
      const std::span rows = rows_with_label_.window().indices(label);
      if (rows.size() * Marks::kWordBits < labels.rows()) continue;
      Marks& marks = common_.try_emplace(label, labels.rows()).first->second;
      for (const std::uint32_t row : rows) marks.set(row);
    }
  }

  void mark(size_t label, Marks& marks) const {
    if (const auto found = common_.find(label); found != common_.end()) return marks.add(found->second);
    for (const std::uint32_t row : rows_with_label_.window().indices(label)) marks.set(row);
  }

 private:
  RowStore rows_with_label_;
  std::map<size_t, Marks> common_;
};

class QueryRanker {
 public:
  QueryRanker(const Collection& queries, const Collection& gallery, const RetrievalProtocol& protocol)
      : queries_(queries),
        same_rows_(protocol.same_rows || &queries.vectors == &gallery.vectors),
        skipped_(protocol.skip_unlabelled ? rows_by_labels(gallery.labels, false) : std::vector<std::uint32_t>()),
        relevance_(gallery.labels),
        similarity_(gallery.vectors, protocol.cosines),
        rankers_(similarity_.workers()),
        marks_(similarity_.workers(), Marks(gallery.vectors.rows())) {}

  std::vector<QueryScores> score(std::span<const std::uint32_t> rows) {
    std::vector<QueryScores> scores(rows.size());
    similarity_.for_each_query(queries_.vectors, rows, [&](size_t worker, size_t q, std::span<float> cosines) {
      Marks& marks = marks_[worker];
      marks.clear_all();
      queries_.labels.for_each_nonzero(rows[q], [&](size_t label, float /*value*/) { relevance_.mark(label, marks); });
      constexpr float kLeftOut = std::numeric_limits<float>::lowest();
      if (same_rows_) {
        marks.clear(rows[q]);
        cosines[rows[q]] = kLeftOut;
      }
      for (const std::uint32_t row : skipped_) cosines[row] = kLeftOut;
      const size_t ranked = cosines.size() - skipped_.size() - (same_rows_ ? 1 : 0);
      scores[q] = score_ranked_list(rankers_[worker].rank(cosines, marks), ranked, kDepth, kNdcgDepth);
    });
    return scores;
  }

 private:
  Collection queries_;
  bool same_rows_;
  std::vector<std::uint32_t> skipped_;  ///< rows of the gallery
  Relevance relevance_;
  Similarity similarity_;
  std::vector<Ranker> rankers_;  ///< by worker
  std::vector<Marks> marks_;
};

/// Lists the queries that count in `result`, and returns those of them that have a label.
std::vector<std::uint32_t> draw_queries(const Collection& queries, const RetrievalProtocol& protocol,
                                        Retrieval& result) {
  const Key key = Key(protocol.seed).with("queries");
  const std::vector<std::uint32_t> labelled = rows_by_labels(queries.labels, true);
  auto rows = protocol.skip_unlabelled ? draw_labelled_rows(key, queries.labels, protocol.max_queries)
                                       : draw_rows(key, queries.vectors.rows(), protocol.max_queries);
  for (const std::uint32_t row : rows) result.each.emplace_back(row, QueryScores());
  std::erase_if(rows, [&](std::uint32_t row) { return !std::ranges::binary_search(labelled, row); });
  result.unlabelled_queries =
      protocol.skip_unlabelled ? queries.vectors.rows() - labelled.size() : result.each.size() - rows.size();
  result.queries = rows.size() + result.unlabelled_queries;
  return rows;
}

}  // namespace

std::vector<std::uint32_t> draw_labelled_rows(Key key, const Rows& labels, size_t count) {
  const std::vector<std::uint32_t> labelled = rows_by_labels(labels, true);
  std::vector<std::uint32_t> drawn = draw_rows(key, labelled.size(), count);
  for (std::uint32_t& place : drawn) place = labelled[place];
  return drawn;
}

Figures figures_of(const QueryScores& scores) {
  return {{"mean_precision@100", scores.mean_precision},
          {"ndcg@10", scores.ndcg},
          {"map@100", scores.top_average_precision},
          {"map", scores.average_precision}};
}

Retrieval measure_retrieval(const Collection& queries, const Collection& gallery, const RetrievalProtocol& protocol,
                            const SharedWork& work, const std::string& what) {
  Retrieval result;
  std::vector<std::uint32_t> rows;
  std::optional<QueryRanker> ranker;
  work.on_helpers(what, [&] {
    rows = draw_queries(queries, protocol, result);
    if (gallery.vectors.rows() == 0) rows.clear();
    if (!rows.empty()) ranker.emplace(queries, gallery, protocol);
  });

  // A block takes about a second, after which the ranks meet and show their progress.
  constexpr size_t kBlockPairs = 200'000'000;
  constexpr size_t kLeastBlock = 240;
  const size_t most = std::max(kLeastBlock, kBlockPairs / std::max<size_t>(1, gallery.vectors.rows()));
  std::array sizes{rows.size(), work.even_block(rows.size(), most)};
  work.collective().broadcast(sizes);
  const auto make = [&](size_t first, size_t count) {
    Parcel parcel;
    pack(parcel.for_all, ranker->score(std::span(rows).subspan(first, count)));
    return parcel;
  };
  work.in_blocks(what, sizes[0], sizes[1], make, [&](size_t first, size_t /*count*/, const Parcel& parcel) {
    for (const QueryScores& scores : Unpacker(parcel.for_all).take<std::vector<QueryScores>>()) {
      const auto own =
          std::ranges::lower_bound(result.each, rows[first++], {}, [](const auto& one) { return one.first; });
      own->second = scores;
    }
  });
  for (const auto& [row, scores] : result.each) result.mean.add(scores, 1 / static_cast<double>(result.each.size()));
  return result;
}

}  // namespace manywing
