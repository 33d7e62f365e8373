#include "data/fitted_shard.h"

#include "data/gaps.h"
#include "data/statistics.h"

namespace manywing {
namespace {

/// Puts off changes to a shard until its rows are needed, so that rows on disk are rewritten once for several.
class Editor {
 public:
  /// The validation rows count as the block after the last.
  using Change = std::function<void(size_t block, Field& rows)>;

  Editor(Shard& shard, Collective& collective) : shard_(&shard), collective_(&collective) {}

  void add(Change change) { waiting_.push_back(std::move(change)); }

  const ShardRows& apply() {
    const auto apply_all = [&](size_t block, Field& rows) {
      for (const Change& change : waiting_) change(block, rows);
    };
    if (waiting_.empty()) return shard_->training;
    collective_->together("transforming the rows", [&] {
      shard_->training.change(apply_all);
      apply_all(shard_->training.blocks(), shard_->validation);
    });
    waiting_.clear();
    return shard_->training;
  }

 private:
  Shard* shard_;
  Collective* collective_;
  std::vector<Change> waiting_;
};

Matrix column_means(const Scan& rows, Collective& collective) {
  const std::vector<double> exact = column_statistics(rows, collective).mean;
  const std::vector<float> means(exact.begin(), exact.end());
  return Matrix(as_row(std::span(means)));
}

}  // namespace

void fit_and_transform(Encoding& encoding, Shard& shard, std::span<const std::uint32_t> numbers, size_t file_rows,
                       Collective& collective) {
  const size_t blocks = shard.training.blocks();
  Editor editor(shard, collective);
  ShardRows marks(blocks + 1, shard.training.is_on_disk() && !encoding.marked.empty());
  if (encoding.allows_gaps()) {
    editor.add([&](size_t block, Field& rows) {
      Field own{separate_gaps(rows, encoding.marked), {}};
      if (!encoding.marked.empty()) marks.take(block, own);
    });
  }
  for (Transform& step : encoding.transforms) {
    if (step.type->fit != nullptr && step.statistics.empty())
      step.statistics = step.type->fit(editor.apply(), collective);
    if (step.type->projection != nullptr && step.statistics.empty()) {
      // A projection mixes the columns, so it takes a missing cell as its column's mean.
      const Matrix means = encoding.allows_gaps() ? column_means(editor.apply(), collective) : Matrix();
      if (encoding.allows_gaps()) editor.add([&](size_t /*block*/, Field& rows) { fill_gaps(rows, means.flat()); });
      step.statistics = fit_projection(step, editor.apply(), numbers, file_rows, collective);
      if (encoding.allows_gaps()) step.statistics["fill"] = means;
    }
    // The file may have one split sparse and the other dense, and a transformer serves one kind.
    editor.add([by_kind = std::vector(2, Transformer({&step, 1}))](size_t /*block*/, Field& rows) mutable {
      by_kind[rows.values.is_sparse() ? 1 : 0].apply(rows);
    });
  }
  if (!encoding.marked.empty()) {
    editor.add([&](size_t block, Field& rows) {
      Field space;
      append_marks(rows, marks.read(block, space).values);
    });
  }
  editor.apply();
}

}  // namespace manywing
