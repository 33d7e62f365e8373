#include "answers/outputs.h"

#include "answers/embeddings.h"
#include "answers/predictor.h"
#include "answers/table_outputs.h"
#include "core/text.h"
#include "kernels/vectors.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

constexpr Format kPredictionFormat{"manywing-prediction", 1};
constexpr Format kClusterFormat{"manywing-clusters", 1};

/// Those of a whole split keep their type. Drawn rows always get some, because nothing else tells which they are.
void copy_ids(const Split& split, const Node& root) {
  if (split.rows() < split.file_rows()) return root.write_texts("ids", split.ids());
  if (!split.has("ids")) return;
  const auto ids = split.open("ids");
  const auto* stored = dynamic_cast<const ArrayReader*>(ids.get());
  const bool is_plain = stored != nullptr && !ids->is_sparse() && stored->node().shape() == ids->shape();
  is_plain ? root.copy_from(stored->node(), "ids") : root.write_texts("ids", split.ids());
}

/// The arrays of one task in the output file.
class TaskOutput {
 public:
  TaskOutput(const TrainedModel& model, size_t task, size_t rows, const Node& group)
      : predictor_(model, task),
        scores_(group.create("scores", {rows, model.schema.tasks[task].width()}, Stored::kFloat32)) {
    const Encoding& target = model.schema.tasks[task];
    classes_ = class_numbers(target);
    const Outcome outcome = predictor_.outcome();
    if (outcome == Outcome::kClass) {
      if (!target.class_texts.empty()) class_texts_ = target.class_texts[0];
      prediction_ = group.create("prediction", {rows}, class_texts_.empty() ? Stored::kInt64 : Stored::kText);
    } else {
      const bool is_value = outcome == Outcome::kValues || outcome == Outcome::kCounts;
      const Stored type = is_value ? Stored::kFloat32 : outcome == Outcome::kRanking ? Stored::kInt32 : Stored::kUint8;
      prediction_ = group.create("prediction", {rows, target.width()}, type);
    }
    if (!target.class_texts.empty()) {
      group.write_texts("classes", target.class_texts[0]);
    } else if (outcome == Outcome::kClass || !target.classes.empty()) {
      group.write<std::int64_t>("classes", classes_, {classes_.size()}, Stored::kInt64);
    }
    if (!target.names.empty()) group.write_texts("names", target.names);
  }

  void write(size_t first, ConstWindow embedding) {
    const auto [scores, prediction] = predictor_.predict(embedding);
    scores_.write_rows(first, scores.flat());
    if (predictor_.outcome() != Outcome::kClass) return prediction_->write_rows(first, prediction.flat());
    std::vector<std::int64_t> chosen;
    for (size_t r = 0; r < prediction.rows; ++r) chosen.push_back(classes_[index_of_largest(prediction.row(r))]);
    if (class_texts_.empty()) return prediction_->write_rows<std::int64_t>(first, chosen);
    Words texts;
    for (const std::int64_t number : chosen) texts.push_back(class_texts_[number]);
    prediction_->write_text_rows(first, texts);
  }

 private:
  Predictor predictor_;
  Node scores_;
  std::optional<Node> prediction_;
  std::vector<std::int64_t> classes_;
  Words class_texts_;
};

}  // namespace

const FileKind kEmbeddingFile{"an embedding", [](const fs::path& path) {
                                return has_format(path, kEmbeddingFormat) || is_embedding_table(path);
                              }};
const FileKind kPredictionFile{"a file of predictions", [](const fs::path& path) {
                                 return has_format(path, kPredictionFormat) || is_prediction_table(path);
                               }};
const FileKind kClusterFile{"a file of clusters", [](const fs::path& path) {
                              return has_format(path, kClusterFormat) || is_cluster_table(path);
                            }};

void write_embedding(const TrainedModel& model, const Split& split, const SharedWork& work, bool unit_length,
                     const fs::path& out) {
  if (!work.is_root()) return for_each_embedded(model, split, work, {});
  if (names_table(out)) return write_embedding_table(model, split, work, unit_length, out);
  write_hdf5(out, kEmbeddingFormat, [&](const Node& root) {
    copy_ids(split, root);
    root.set_attribute("model", mark_of(model));
    const Node data = root.create("embedding", {split.rows(), model.dimensions()}, Stored::kFloat32);
    for_each_embedded(model, split, work, [&](size_t first, ConstWindow block) {
      Matrix rows(block);
      for (size_t r = 0; r < rows.rows() && unit_length; ++r) normalize(rows.row(r));
      data.write_rows<float>(first, rows.flat());
    });
  });
}

void write_predictions(const TrainedModel& model, const Split& split, const SharedWork& work, const fs::path& out) {
  std::vector<size_t> tasks;
  work.on_all("reading the model", [&] { tasks = predicting_tasks(model); });
  if (!work.is_root()) return for_each_embedded(model, split, work, {});
  if (names_table(out)) return write_prediction_table(model, split, work, out);
  write_hdf5(out, kPredictionFormat, [&](const Node& root) {
    copy_ids(split, root);
    std::vector<TaskOutput> outputs;
    for (const size_t t : tasks)
      outputs.emplace_back(model, t, split.rows(), root.create_group(model.settings.tasks[t].name));
    for_each_embedded(model, split, work, [&](size_t first, ConstWindow embedding) {
      for (TaskOutput& output : outputs) output.write(first, embedding);
    });
  });
}

void write_clusters(const Groups& clusters, const Split& split, const fs::path& out) {
  if (names_table(out)) return write_cluster_table(clusters, split, out);
  write_hdf5(out, kClusterFormat, [&](const Node& root) {
    copy_ids(split, root);
    const std::vector<std::int64_t> numbers(clusters.begin(), clusters.end());
    root.write<std::int64_t>("cluster", numbers, {numbers.size()}, Stored::kInt32);
  });
}

}  // namespace manywing
