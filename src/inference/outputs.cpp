#include "inference/outputs.h"

#include "inference/embeddings.h"
#include "inference/predictor.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

constexpr Format kPredictionFormat{"manywing-prediction", 1};

void copy_ids(const Split& split, const Node& root) {
  if (!split.has("ids")) return;
  const Node ids = split.node("ids");
  if (const Shape shape = ids.shape(); shape.empty() || shape[0] != split.rows()) {
    refuse("{} must have one entry for each of the {} rows.", ids.where(), split.rows());
  }
  root.copy_from(ids, "ids");
}

void write_block(const Node& data, size_t first, ConstView block) {
  data.write_rows<float>(first, {block.data, block.rows * block.columns});
}

/// The arrays of one task in the output file.
class TaskOutput {
 public:
  TaskOutput(const TrainedModel& model, size_t task, size_t rows, const Node& group)
      : predictor_(model, task), scores_(group.create("scores", {rows, model.tasks[task].width()}, Stored::kFloat32)) {
    const Encoding& target = model.tasks[task];
    for (size_t c = 0; c < target.width(); ++c) {
      classes_.push_back(target.classes.empty() ? static_cast<std::int64_t>(c) : target.classes[0][c]);
    }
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

  void write(size_t first, ConstView embedding) {
    const auto [scores, prediction] = predictor_.predict(embedding);
    write_block(scores_, first, scores);
    if (predictor_.outcome() != Outcome::kClass) return write_block(*prediction_, first, prediction);
    std::vector<std::int64_t> chosen;
    for (size_t r = 0; r < prediction.rows; ++r) {
      const auto row = prediction.row(r);
      chosen.push_back(classes_[std::ranges::max_element(row) - row.begin()]);
    }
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

void write_embedding(const TrainedModel& model, const Split& split, bool unit_length, const fs::path& out) {
  write_hdf5(out, kEmbeddingFormat, [&](const Node& root) {
    copy_ids(split, root);
    root.set_attribute("model", mark_of(model));
    const Node data = root.create("embedding", {split.rows(), model.encoder()->dimensions()}, Stored::kFloat32);
    for_each_embedded(model, split, {}, [&](size_t first, ConstView block, auto /*fields*/) {
      Matrix rows(block);
      for (size_t r = 0; r < rows.rows() && unit_length; ++r) normalize(rows.row(r));
      write_block(data, first, rows.view());
    });
  });
}

void write_predictions(const TrainedModel& model, const Split& split, const fs::path& out) {
  const auto predicts = [](const TaskSettings& task) { return type_of(task).has_head(); };
  if (std::ranges::none_of(model.settings.tasks, predicts))
    refuse("This model has no task to predict. Train one with a [tasks.NAME] table, or use `embed`.");
  write_hdf5(out, kPredictionFormat, [&](const Node& root) {
    copy_ids(split, root);
    std::vector<TaskOutput> outputs;
    for (size_t t = 0; t < model.tasks.size(); ++t) {
      if (predicts(model.settings.tasks[t]))
        outputs.emplace_back(model, t, split.rows(), root.create_group(model.settings.tasks[t].name));
    }
    for_each_embedded(model, split, {}, [&](size_t first, ConstView embedding, auto /*fields*/) {
      for (TaskOutput& output : outputs) output.write(first, embedding);
    });
  });
}

}  // namespace manywing
