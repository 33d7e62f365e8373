#include "training/validator.h"

#include "data/schema/block_reader.h"
#include "evaluation/evaluator.h"
#include "parallel/row_exchange.h"
#include "training/calibration.h"
#include "training/memory/limits.h"

namespace manywing {

Validator::Validator(const Context& context, const TrainingSplits* partition)
    : context_(context), embedder_(context.model.block_embedder()), work_(context.collective) {
  // Rows are compared on the root alone, in batches of equal size.
  const size_t batch_rows = context.collective.is_root() && rows() > 0 ? divided_up(rows(), batches()) : 0;
  const auto make_tasks = [&] {
    for (size_t t = 0; t < context.settings().tasks.size(); ++t) {
      const size_t most_rows = context.settings().tasks[t].has_head() ? kEmbeddingBlock : batch_rows;
      tasks_.push_back(context.model.task(t, context.model.compute(most_rows), {}, context.data.longest_targets[t]));
    }
  };
  context.collective.together("checking the memory",
                              [&] { MemoryLimits(context.collective).watch(Need::Cause::kBatch, {}, 0, make_tasks); });
  const Bytes labels = context.collective.from_root("reading the validation rows' labels", [&] {
    const std::string& array = context.settings().evaluate.relevance;
    const std::optional<Split> split = partition == nullptr ? std::nullopt : partition->validation();
    Bytes bytes;
    if (rows() >= 2 && split && split->has(array))
      pack_input(bytes, read_field(*split, relevance_encoding(array, {*split})).window());
    return bytes;
  });
  has_relevance_ = !labels.empty();
  if (!has_relevance_) return;
  Unpacker unpacker(labels);
  labels_ = take_field(unpacker);
  fingerprint_ = manywing::fingerprint(labels_.window(), 0);
  work_ = work_.with_room_for(static_cast<double>(sizeof(float) * rows() * embedder_.dimensions()) +
                              Similarity::working_memory(rows()));
}

double Validator::working_bytes() const {
  // What is gathered on the root is there three times: as a rank's own, as a message, and in order.
  constexpr double kCopies = 3;
  size_t columns = embedder_.dimensions();
  size_t target_bytes = 0;
  for (size_t t = 0; t < tasks_.size(); ++t) {
    if (!tasks_[t]->compares_rows()) continue;
    columns += context_.settings().tasks[t].parts() * embedder_.dimensions();
    if (const auto splitter = tasks_[t]->splitter(0)) {
      columns += splitter->target_of(slice_all(context_.data.validation.views, 0, 0)).columns;
    } else {
      const std::optional<size_t> longest = context_.data.longest_targets[t];
      target_bytes += sizeof(float) * (longest ? 2 * *longest : context_.model.schema.tasks[t].width());
    }
  }
  // A threshold is fitted on the scores of all labels, of training rows if there are few others.
  double for_threshold = 0;
  for (size_t t = 0; t < tasks_.size(); ++t) {
    if (context_.settings().tasks[t].outcome() != Outcome::kLabelSet) continue;
    const size_t all = rows() < kFewestThresholdRows ? context_.data.stream.assignment().training_rows() : rows();
    for_threshold +=
        2 * kCopies *
        floats(static_cast<double>(std::min(all, kMostThresholdRows) * context_.model.schema.tasks[t].width()));
  }
  return for_threshold + kCopies * static_cast<double>(rows() * (sizeof(float) * columns + target_bytes)) +
         (has_relevance_ ? Similarity::working_memory(rows()) : 0);
}

Figures Validator::measure(bool with_tasks) {
  if (rows() == 0 || (!with_tasks && !has_relevance_)) return {};
  const Inputs& validation = context_.data.validation;
  embedder_.note_new_parameters();
  const Matrix own = embedder_.embed(validation.views);
  const bool needs_all = has_relevance_ || std::ranges::any_of(tasks_, &Task::compares_rows);
  const RowStore all = needs_all ? gather_rows(own.window(), validation.file_rows, context_.collective) : RowStore();
  Figures figures = with_tasks ? measure_tasks(own.window(), all.window().dense()) : Figures();
  if (has_relevance_) std::ranges::copy(measure_retrieval_of(all.window().dense()), std::back_inserter(figures));
  return figures;
}

Figures Validator::measure_tasks(ConstWindow own, ConstWindow all) {
  const TrainedModel& model = context_.model;
  std::vector<ExactSum> losses(tasks_.size());
  Accuracy accuracy;
  for (size_t t = 0; t < tasks_.size(); ++t) {
    if (!model.settings.tasks[t].reads_array()) {
      add_loss_of_parts(t, losses[t]);
    } else if (tasks_[t]->compares_rows()) {
      add_loss_in_batches(t, all, context_.data.validation.targets[t].values, losses[t]);
    } else {
      measure_head(t, own, losses[t], accuracy);
    }
  }
  context_.collective.sum(std::span(losses));
  context_.collective.sum(std::span<std::int64_t>(accuracy.counts));

  ExactSum loss;
  std::optional<double> prediction_loss;
  for (size_t t = 0; t < tasks_.size(); ++t) {
    loss.add(losses[t]);
    const TaskSettings& task = model.settings.tasks[t];
    if (!model.settings.is_network() || !task.has_head()) continue;
    const double own_loss = !task.calibrate || !task.has_logits()
                                ? losses[t].value()
                                : task.weight * calibrate(model.head(t), task.outcome() != Outcome::kClass, own,
                                                          context_.data.validation.targets[t], context_.collective)
                                                    .loss;
    prediction_loss = prediction_loss.value_or(0) + own_loss / static_cast<double>(rows());
  }
  Figures figures{{"loss", loss.value() / static_cast<double>(rows())}};
  if (prediction_loss) figures.emplace_back(kPredictionLoss, *prediction_loss);
  if (accuracy.has_rows()) figures.emplace_back("accuracy", accuracy.value());
  return figures;
}

void Validator::measure_head(size_t task, ConstWindow own, ExactSum& loss, Accuracy& accuracy) {
  for (size_t first = 0; first < own.rows; first += kEmbeddingBlock) {
    const ConstWindow block = own.slice_rows(first, std::min(kEmbeddingBlock, own.rows - first));
    const Input target = context_.data.validation.targets[task].slice(first, block.rows);
    tasks_[task]->add_loss(block, target, loss);
    if (context_.settings().tasks[task].outcome() != Outcome::kClass) continue;
    const ConstWindow scores = tasks_[task]->predict(block);
    std::vector<float> truth(scores.columns);
    for (size_t r = 0; r < block.rows; ++r) {
      if (!target.has(r)) continue;
      target.values.copy_row(r, truth);
      accuracy.add(scores.row(r), truth);
    }
  }
}

void Validator::add_loss_of_parts(size_t task, ExactSum& loss) {
  const Inputs& validation = context_.data.validation;
  const size_t own_rows = validation.file_rows.size();
  const size_t dimensions = embedder_.dimensions();
  const size_t count = context_.settings().tasks[task].parts();
  Matrix parts(own_rows, count * dimensions);
  const std::unique_ptr<RowSplitter> splitter = tasks_[task]->splitter(own_rows);
  for (size_t part = 0; part < count; ++part) {
    std::vector<Input> views = validation.views;
    splitter->keep_part(part, {Key(0), validation.file_rows}, views);
    copy(embedder_.embed(views).window(), parts.window().slice_columns(part * dimensions, dimensions));
  }
  const RowStore all = gather_rows(parts.window(), validation.file_rows, context_.collective);
  add_loss_in_batches(task, all.window().dense(), splitter->target_of(validation.views), loss);
}

void Validator::add_loss_in_batches(size_t task, ConstWindow all, const Rows& own_targets, ExactSum& loss) {
  const RowStore targets = gather_rows(own_targets, context_.data.validation.file_rows, context_.collective);
  context_.collective.on_root("measuring a task on the validation rows", [&] {
    for (size_t first = 0; first < batches(); ++first) {
      Matrix embedding(0, all.columns);
      RowStore target(targets.columns(), targets.is_sparse());
      // A batch takes rows from all over the file, which may be sorted by class.
      for (size_t r = first; r < rows(); r += batches()) {
        embedding.append_row(all.row(r));
        target.append(targets.window(), r);
      }
      tasks_[task]->add_loss(embedding.window(), {target.window(), {}}, loss);
    }
  });
}

Figures Validator::measure_retrieval_of(ConstWindow all) {
  Vectors vectors;
  vectors.gpu = context_.model.gpu;
  constexpr size_t kBlockRows = 8192;
  for (size_t first = 0; first < rows(); first += kBlockRows) {
    Matrix block(std::min(kBlockRows, rows() - first), embedder_.dimensions());
    if (work_.is_root()) copy(all.slice_rows(first, block.rows()), block.window());
    context_.collective.broadcast_values(block.flat());
    if (work_.is_helper()) vectors.append(block.window(), rows());
  }
  const Collection collection{vectors, labels_.values.window()};
  RetrievalProtocol protocol = protocol_of(context_.settings());
  // Where the figure decides nothing, so many queries show its course.
  constexpr size_t kShownQueries = 1000;
  if (!context_.settings().selects_by_retrieval() &&
      (protocol.max_queries == 0 || protocol.max_queries > kShownQueries))
    protocol.max_queries = kShownQueries;
  QueryScores mean = measure_retrieval(collection, collection, protocol, work_, "ranking the validation rows").mean;
  context_.collective.broadcast(mean);
  return figures_of(mean);
}

}  // namespace manywing
