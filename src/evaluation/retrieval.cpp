#include "evaluation/retrieval.h"

#include "core/random.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

constexpr size_t kDepth = 100;
constexpr size_t kNdcgDepth = 10;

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
  QueryRanker(const Collection& queries, const Collection& gallery, bool same_rows)
      : queries_(queries),
        same_rows_(same_rows),
        relevance_(gallery.labels),
        similarity_(gallery.vectors),
        rankers_(similarity_.workers()),
        marks_(similarity_.workers(), Marks(gallery.vectors.rows())) {}

  std::vector<QueryScores> score(std::span<const std::uint32_t> rows) {
    std::vector<QueryScores> scores(rows.size());
    similarity_.for_each_query(queries_.vectors, rows, [&](size_t worker, size_t q, std::span<float> cosines) {
      Marks& marks = marks_[worker];
      marks.clear_all();
      queries_.labels.for_each_nonzero(rows[q], [&](size_t label, float /*value*/) { relevance_.mark(label, marks); });
      if (same_rows_) {
        marks.clear(rows[q]);
        cosines[rows[q]] = std::numeric_limits<float>::lowest();
      }
      const size_t ranked = cosines.size() - (same_rows_ ? 1 : 0);
      scores[q] = score_ranked_list(rankers_[worker].rank(cosines, marks), ranked, kDepth, kNdcgDepth);
    });
    return scores;
  }

 private:
  Collection queries_;
  bool same_rows_;
  Relevance relevance_;
  Similarity similarity_;
  std::vector<Ranker> rankers_;  ///< by worker
  std::vector<Marks> marks_;
};

/// Lists the queries that count in `result`, and returns those of them that have a label.
std::vector<std::uint32_t> draw_queries(const Collection& queries, const RetrievalProtocol& protocol,
                                        Retrieval& result) {
  auto rows = draw_rows(Key(protocol.seed).with("queries"), queries.vectors.rows(), protocol.max_queries);
  result.queries = rows.size();
  const auto is_unlabelled = [&](size_t row) { return all_within(queries.labels.values(row), 0); };
  for (const std::uint32_t row : rows) {
    if (!protocol.skip_unlabelled || !is_unlabelled(row)) result.each.emplace_back(row, QueryScores());
  }
  result.unlabelled_queries = std::erase_if(rows, is_unlabelled);
  return rows;
}

}  // namespace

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
    if (!rows.empty()) ranker.emplace(queries, gallery, protocol.same_rows || &queries.vectors == &gallery.vectors);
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
