#include "training/validator.h"

#include <array>

#include "data/field_reader.h"
#include "inference/evaluator.h"
#include "models/tasks/neighbours.h"
#include "training/gather.h"

namespace manywing {

Validator::Validator(const Context& context, const Partition& partition)
    : context_(context), encoder_(context.model.encoder()), heads_(context.model.heads()) {
  Collective& collective = context.collective;
  size_t rows = 0;
  collective.on_root("reading the validation rows' labels", [&] {
    const std::string& array = context.settings().evaluate.relevance;
    const std::optional<Split> split = partition.validation();
    rows = split ? split->rows() : 0;
    if (rows < 2 || !split->has(array)) return;
    labels_ = read_field(*split, relevance_encoding(array, {*split}));
  });
  std::array<std::uint64_t, 3> facts{rows, labels_.values.rows(), manywing::fingerprint(labels_.view(), 0)};
  collective.broadcast<std::uint64_t>(facts);
  rows_ = facts[0];
  has_relevance_ = facts[1] > 0;
  fingerprint_ = facts[2];
}

Figures Validator::measure(bool with_tasks) {
  if (rows_ == 0 || (!with_tasks && !has_relevance_)) return {};
  const Matrix embedding = encoder_->encode_all(context_.data.validation.views);
  Figures figures = with_tasks ? measure_tasks(embedding) : Figures();
  if (has_relevance_) std::ranges::copy(measure_retrieval_of(embedding), std::back_inserter(figures));
  return figures;
}

Figures Validator::measure_tasks(const Matrix& embedding) {
  std::array<ExactSum, 3> sums;
  auto& [loss, right, classified] = sums;
  for (size_t first = 0; first < embedding.rows(); first += kEncodingBlock) {
    const ConstView block = embedding.view().slice_rows(first, std::min(kEncodingBlock, embedding.rows() - first));
    for (size_t t = 0; t < heads_.size(); ++t) {
      if (!heads_[t]) continue;
      const Input target = context_.data.validation.targets[t].slice(first, block.rows);
      heads_[t]->add_loss(block, target, loss);
      if (heads_[t]->type().outcome != Outcome::kClass) continue;
      const ConstView scores = heads_[t]->predict(block);
      for (size_t r = 0; r < block.rows; ++r) {
        const auto chosen = static_cast<size_t>(std::ranges::max_element(scores.row(r)) - scores.row(r).begin());
        target.values.for_each_nonzero(r, [&](size_t label, float /*value*/) { sums[1].add(label == chosen ? 1 : 0); });
        classified.add(target.has(r) ? 1 : 0);
      }
    }
  }
  for (size_t t = 0; t < heads_.size(); ++t) {
    if (!heads_[t]) add_neighbour_loss(t, embedding, loss);
  }
  context_.collective.sum(std::span<ExactSum>(sums));
  Figures figures{{"loss", loss.value() / static_cast<double>(rows_)}};
  if (classified.value() > 0) figures.emplace_back("accuracy", right.value() / classified.value());
  return figures;
}

void Validator::add_neighbour_loss(size_t task, const Matrix& embedding, ExactSum& loss) {
  const size_t dimensions = embedding.columns();
  const size_t columns = context_.model.tasks[task].width();
  Matrix local(embedding.rows(), dimensions + columns);
  copy(embedding.view(), local.view().slice_columns(0, dimensions));
  context_.data.validation.targets[task].values.copy_to(local.view().slice_columns(dimensions, columns));
  const Matrix all = gather_in_file_order(local.view(), context_.data.validation_rows, context_.collective);
  context_.collective.on_root("measuring the neighbours on the validation rows", [&] {
    const size_t batches = (rows_ + context_.settings().batch_size - 1) / context_.settings().batch_size;
    SingleProcess alone;
    NeighbourLoss neighbours(context_.settings().tasks[task], dimensions, columns, {0, (rows_ + batches - 1) / batches},
                             alone, context_.compute().multiplier);
    // A batch takes rows from all over the file, which may be sorted by class.
    for (size_t first = 0; first < batches; ++first) {
      const ConstView batch{all.row(first).data(), (rows_ - first + batches - 1) / batches, all.columns(),
                            batches * all.columns()};
      neighbours.add_loss(batch.slice_columns(0, dimensions), {batch.slice_columns(dimensions, columns), {}}, loss);
    }
  });
}

Figures Validator::measure_retrieval_of(const Matrix& embedding) {
  const Matrix gathered = gather_in_file_order(embedding.view(), context_.data.validation_rows, context_.collective);
  QueryScores result;
  context_.collective.on_root("measuring retrieval on the validation rows", [&] {
    Vectors vectors;
    vectors.append(gathered.view(), rows_);
    const Collection collection{vectors, labels_.values.view()};
    result = measure_retrieval(collection, collection, protocol_of(context_.settings())).mean;
  });
  context_.collective.broadcast(std::span(&result, 1));
  return figures_of(result);
}

}  // namespace manywing
