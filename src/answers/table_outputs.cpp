#include "answers/table_outputs.h"

#include <deque>
#include <regex>

#include "answers/predictor.h"
#include "core/text.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

/// `add_cells(embedding, lines)` adds to the line of each row of a block.
void write_table(const TrainedModel& model, const Split& split, const SharedWork& work, const fs::path& out,
                 Words header, const std::function<void(ConstWindow, std::vector<Words>&)>& add_cells) {
  const std::string_view separator = separator_for(out);
  std::ranges::transform(header, header.begin(), csv_cell);
  header.insert(header.begin(), "id");
  const Words ids = split.ids();
  replace_file(out, [&](const Append& append) {
    append(join(header, separator) + "\n");
    for_each_embedded(model, split, work, [&](size_t first, ConstWindow embedding) {
      std::vector<Words> lines;
      for (size_t r = 0; r < embedding.rows; ++r) lines.push_back({csv_cell(ids[first + r])});
      add_cells(embedding, lines);
      std::string text;
      for (const Words& line : lines) text += join(line, separator) + "\n";
      append(text);
    });
  });
}

void add_numbers(std::span<const float> values, Words& line) {
  for (const float value : values) line.push_back(fmt::format("{}", value));
}

/// A task's columns: its answer in words, if it is not numbers, and then its scores.
class TaskColumns {
 public:
  TaskColumns(const TrainedModel& model, size_t task)
      : predictor_(model, task),
        task_(model.settings.tasks[task].name),
        names_(output_names(model.schema.tasks[task])) {}

  void add_header(Words& header) const {
    if (!is_numbers()) header.push_back(task_);
    for (const std::string& name : names_)
      header.push_back(task_ + ":" + (is_numbers() && names_.size() == 1 ? "predicted" : name));
  }

  void add_cells(ConstWindow embedding, std::vector<Words>& lines) {
    const auto [scores, prediction] = predictor_.predict(embedding);
    for (size_t r = 0; r < lines.size(); ++r) {
      if (!is_numbers()) lines[r].push_back(csv_cell(in_words(prediction.row(r))));
      add_numbers(scores.row(r), lines[r]);
    }
  }

 private:
  bool is_numbers() const {
    return predictor_.outcome() == Outcome::kValues || predictor_.outcome() == Outcome::kCounts;
  }

  std::string in_words(std::span<const float> prediction) const {
    if (predictor_.outcome() == Outcome::kFlags && names_.size() == 1) return prediction[0] != 0 ? "1" : "0";
    const bool is_ranking = predictor_.outcome() == Outcome::kRanking;
    Words chosen(is_ranking ? names_.size() : 0);
    for (size_t c = 0; c < names_.size(); ++c) {
      if (is_ranking) chosen[static_cast<size_t>(prediction[c]) - 1] = names_[c];
      if (!is_ranking && prediction[c] != 0) chosen.push_back(names_[c]);
    }
    return join(chosen, is_ranking ? ">" : "|");
  }

  Predictor predictor_;
  std::string task_;
  Words names_;
};

bool header_starts_like(const fs::path& path, const char* pattern) {
  constexpr size_t kLongestStart = 1024;
  return std::regex_search(read_file(path, kLongestStart).substr(0, kLongestStart), std::regex(pattern));
}

}  // namespace

bool names_table(const fs::path& out) {
  const std::string extension = lower(out.extension().string());
  return extension == ".csv" || extension == ".tsv";
}

std::string_view separator_for(const fs::path& out) { return lower(out.extension().string()) == ".tsv" ? "\t" : ","; }

bool is_embedding_table(const fs::path& path) { return header_starts_like(path, R"(^id[,\t]embedding:0[,\t\n])"); }

bool is_prediction_table(const fs::path& path) {
  // TASK and then TASK:CLASS, or TASK:predicted, or TASK:ONE and TASK:TWO.
  const char* const pattern = R"(^id[,\t]"?(([^,\t\n"]+)(:[^\t\n]*?)?"?[,\t]"?\2:|[^,\t\n]+:predicted))";
  return !is_embedding_table(path) && header_starts_like(path, pattern);
}

bool is_cluster_table(const fs::path& path) { return header_starts_like(path, R"(^id[,\t]cluster\n)"); }

void write_embedding_table(const TrainedModel& model, const Split& split, const SharedWork& work, bool unit_length,
                           const fs::path& out) {
  Words header;
  for (size_t k = 0; k < model.dimensions(); ++k) header.push_back(fmt::format("embedding:{}", k));
  write_table(model, split, work, out, header, [&](ConstWindow embedding, std::vector<Words>& lines) {
    Matrix rows(embedding);
    for (size_t r = 0; r < lines.size(); ++r) {
      if (unit_length) normalize(rows.row(r));
      add_numbers(rows.row(r), lines[r]);
    }
  });
}

void write_prediction_table(const TrainedModel& model, const Split& split, const SharedWork& work,
                            const fs::path& out) {
  std::deque<TaskColumns> tasks;
  Words header;
  for (const size_t t : predicting_tasks(model)) tasks.emplace_back(model, t).add_header(header);
  write_table(model, split, work, out, header, [&](ConstWindow embedding, std::vector<Words>& lines) {
    for (TaskColumns& task : tasks) task.add_cells(embedding, lines);
  });
}

void write_cluster_table(const Groups& clusters, const Split& split, const fs::path& out) {
  const std::string_view separator = separator_for(out);
  const Words ids = split.ids();
  std::string text = fmt::format("id{}cluster\n", separator);
  for (size_t r = 0; r < ids.size(); ++r) text += fmt::format("{}{}{}\n", csv_cell(ids[r]), separator, clusters[r]);
  replace_file(out, text);
}

}  // namespace manywing
