#include "answers/outputs.h"

#include <deque>
#include <fstream>

#include "answers/embeddings.h"
#include "answers/predictor.h"
#include "core/text.h"
#include "data/schema/offsets.h"
#include "kernels/cpu/vectors.h"
#include "storage/array_reader.h"
#include "storage/file_marks.h"

namespace manywing {
namespace {

constexpr Format kPredictionFormat{"manywing-prediction", 1};
constexpr Format kClusterFormat{"manywing-clusters", 1};
constexpr Format kSampleFormat{"manywing-samples", 1};
constexpr Format kFilledViewsFormat{"manywing-imputed", 1};

constexpr const char* kSampleHeader = "sample:id";
constexpr const char* kFilledViewsHeader = "imputed:id";

/// A table is known by its mark. Of one that has none, `looks_own` decides.
FileKind kind_of(const char* name, Format format, const std::function<bool(const fs::path&)>& looks_own) {
  return {name, [=](const fs::path& path) {
            if (has_format(path, format)) return true;
            const FileMark mark = mark_on(path, format.name);
            return mark == FileMark::kOwn || (mark != FileMark::kOther && looks_own(path));
          }};
}

AnswerArray embedding_array(size_t dimensions) {
  AnswerArray array{"embedding", Stored::kFloat32, {}};
  for (size_t k = 0; k < dimensions; ++k) array.headings.push_back(fmt::format("embedding:{}", k));
  return array;
}

AnswerArray cluster_array() { return {"cluster", Stored::kInt32, {"cluster"}, true}; }

bool looks_like_embedding(const fs::path& path) {
  constexpr size_t kLongestHeader = 1 << 20;
  const Bytes start = read_file(path, kLongestHeader);
  const auto dimensions = std::ranges::count(start.substr(0, start.find('\n')), ':');
  return dimensions > 0 && start.starts_with(header_of("id", {embedding_array(dimensions)}, path));
}

/// A user's own clusters may look the same, so this counts only where there can be no mark. Ours are numbered from 0,
/// with the largest first.
bool looks_like_clusters(const fs::path& path) {
  if (mark_on(path, kClusterFormat.name) != FileMark::kImpossible) return false;
  std::ifstream table(path);
  std::string line;
  if (!std::getline(table, line) || line + "\n" != header_of("id", {cluster_array()}, path)) return false;
  std::map<std::string, size_t> rows;
  while (std::getline(table, line)) ++rows[line.substr(line.find_last_of(",\t") + 1)];
  std::vector<size_t> sizes;
  while (rows.contains(std::to_string(sizes.size()))) sizes.push_back(rows.at(std::to_string(sizes.size())));
  return sizes.size() == rows.size() && std::ranges::is_sorted(sizes, std::greater());
}

/// Those of a whole split keep their type. Drawn rows always get some, because nothing else tells which they are.
void copy_ids(const Split& split, const Node& root) {
  if (split.rows() < split.file_rows()) return root.write_texts("ids", split.ids());
  if (!split.has("ids")) return;
  const auto ids = split.open("ids");
  const auto* stored = dynamic_cast<const ArrayReader*>(ids.get());
  const bool is_plain = stored != nullptr && !ids->is_sparse() && stored->node().shape() == ids->shape();
  if (is_plain) return root.copy_from(stored->node(), "ids");
  const auto numbers =
      ids->holds_text() || ids->columns() > 1 ? std::vector<double>() : ids->read_exact(0, ids->rows());
  if (numbers.empty() || !std::ranges::all_of(numbers, fits_integer)) return root.write_texts("ids", split.ids());
  root.write<double>("ids", numbers, {numbers.size()}, Stored::kInt64);
}

Cells as_cells(ConstWindow rows) { return {rows.columns, {rows.flat().begin(), rows.flat().end()}}; }

/// One task's prediction and scores. A table has the prediction in words, or none where the scores are the
/// prediction.
class TaskAnswers {
 public:
  TaskAnswers(const TrainedModel& model, size_t task, bool for_table)
      : name_(model.settings.tasks[task].name),
        target_(model.schema.tasks[task]),
        classes_(class_numbers(target_)),
        transforms_(lasting_transforms(model, task)),
        predictor_(model, task),
        for_table_(for_table) {}

  void add_arrays(std::vector<AnswerArray>& arrays) const {
    const bool is_one_number = predictor_.gives_numbers() && predictor_.names().size() == 1;
    Words headings;
    for (const std::string& column : predictor_.names())
      headings.push_back(name_ + ":" + (is_one_number ? "predicted" : column));
    const bool is_vector = for_table_ || predictor_.outcome() == Outcome::kClass;
    if (has_prediction())
      arrays.push_back({name_ + "/prediction", prediction_type(), is_vector ? Words{name_} : headings, is_vector});
    arrays.push_back({name_ + "/scores", number_type(), headings});
  }

  void describe(const Node& root) const {
    const Node group = root.open(name_);
    if (!target_.class_texts.empty()) {
      group.write_texts("classes", target_.class_texts[0]);
    } else if (predictor_.outcome() == Outcome::kClass || !target_.classes.empty()) {
      group.write<std::int64_t>("classes", classes_, {classes_.size()}, Stored::kInt64);
    }
    if (!target_.names.empty()) group.write_texts("names", target_.names);
    if (!transforms_.empty()) group.write_texts("transformed_by", transforms_);
  }

  void add_cells(ConstWindow embedding, std::vector<Cells>& block) {
    const auto [scores, prediction] = predictor_.predict(embedding);
    if (has_prediction()) block.push_back(prediction_cells(prediction));
    block.push_back(number_cells(scores));
  }

 private:
  bool has_prediction() const { return !for_table_ || !predictor_.gives_numbers(); }

  Stored number_type() const { return predictor_.offsets().empty() ? Stored::kFloat32 : Stored::kFloat64; }

  Cells number_cells(ConstWindow numbers) const {
    Cells cells = as_cells(numbers);
    add_offsets(predictor_.offsets(), cells.numbers);
    cells.are_doubles = number_type() == Stored::kFloat64;
    return cells;
  }

  Stored prediction_type() const {
    if (predictor_.gives_numbers()) return number_type();
    if (predictor_.outcome() == Outcome::kClass) return target_.class_texts.empty() ? Stored::kInt64 : Stored::kText;
    return predictor_.outcome() == Outcome::kRanking ? Stored::kInt32 : Stored::kUint8;
  }

  Cells prediction_cells(ConstWindow prediction) const {
    if (!for_table_ && predictor_.outcome() != Outcome::kClass) return number_cells(prediction);
    Cells cells{1};
    for (size_t r = 0; r < prediction.rows; ++r) {
      if (for_table_) {
        cells.texts.push_back(predictor_.in_words(prediction.row(r)));
      } else if (target_.class_texts.empty()) {
        cells.numbers.push_back(static_cast<double>(classes_[index_of_largest(prediction.row(r))]));
      } else {
        cells.texts.push_back(target_.class_texts[0][index_of_largest(prediction.row(r))]);
      }
    }
    return cells;
  }

  std::string name_;
  const Encoding& target_;
  std::vector<std::int64_t> classes_;
  Words transforms_;
  Predictor predictor_;
  bool for_table_;
};

/// A column keeps its own name where that tells it from all others, so that a model can read the table.
std::vector<AnswerArray> arrays_of(const ViewRows& rows, Stored numbers) {
  std::multiset<std::string> all;
  for (const ViewRows::Output& output : rows.outputs())
    std::ranges::copy(output.decoder.headings(), std::inserter(all, all.end()));
  std::vector<AnswerArray> arrays;
  for (const auto& [view, name, decoder] : rows.outputs()) {
    Words headings = decoder.headings();
    for (size_t c = headings.size(); c < decoder.columns(); ++c) headings.push_back(fmt::format("#{}", c));
    for (std::string& heading : headings) {
      if (all.count(heading) != 1 || heading.starts_with('#')) heading = name + ":" + heading;
    }
    // Class numbers must stay exact, and may be missing.
    const bool needs_doubles = decoder.gives_classes() || decoder.gives_doubles();
    const Stored type = decoder.gives_texts() ? Stored::kText : needs_doubles ? Stored::kFloat64 : numbers;
    arrays.push_back({name, type, headings});
  }
  return arrays;
}

Answers answers_of(const ViewRows& rows, const SharedWork& work, Format format, const char* header, Stored numbers) {
  const auto describe = [&rows](const Node& root) {
    // A view may have taken either name.
    if (rows.given() && !root.has("ids")) root.write_texts("ids", rows.given()->ids());
    if (root.has("names")) return;
    for (const ViewRows::Output& output : rows.outputs()) {
      const Words headings = output.decoder.headings();
      if (!headings.empty()) root.write_texts("names/" + output.name, headings);
    }
  };
  const auto run = [&rows, &work](const ViewRows::Visit& visit) { rows.run(work, visit); };
  return {format, header, rows.rows(), rows.given(), arrays_of(rows, numbers), describe, run};
}

}  // namespace

const FileKind kEmbeddingFile = kind_of("an embedding", kEmbeddingFormat, looks_like_embedding);
const FileKind kClusterFile = kind_of("a file of clusters", kClusterFormat, looks_like_clusters);
const FileKind kSampleFile = kind_of("a file of samples", kSampleFormat,
                                     [](const fs::path& path) { return file_starts_with(path, kSampleHeader); });
const FileKind kFilledViewsFile = kind_of("a file of imputed views", kFilledViewsFormat, [](const fs::path& path) {
  return file_starts_with(path, kFilledViewsHeader);
});

FileKind prediction_file(const TrainedModel& model) {
  return kind_of("a file of predictions", kPredictionFormat, [&model](const fs::path& path) {
    std::vector<AnswerArray> arrays;
    for (const size_t t : predicting_tasks(model)) TaskAnswers(model, t, true).add_arrays(arrays);
    return file_starts_with(path, header_of("id", arrays, path));
  });
}

void write_embedding(const TrainedModel& model, const Split& split, const SharedWork& work, bool unit_length,
                     const fs::path& out) {
  const auto describe = [&](const Node& root) {
    copy_ids(split, root);
    root.set_attribute("model", mark_of(model));
  };
  const auto run = [&](const ViewRows::Visit& visit) {
    for_each_embedded(model, split, work, [&](size_t first, ConstWindow embedding) {
      Matrix rows(embedding);
      for (size_t r = 0; r < rows.rows() && unit_length; ++r) normalize(rows.row(r));
      visit(first, {as_cells(rows.window())});
    });
  };
  write_answers({kEmbeddingFormat, "id", split.rows(), split, {embedding_array(model.dimensions())}, describe, run},
                work, out);
}

void write_predictions(const TrainedModel& model, const Split& split, const SharedWork& work, const fs::path& out,
                       const Warn& warn) {
  std::deque<TaskAnswers> tasks;
  std::vector<AnswerArray> arrays;
  work.on_all("reading the model", [&] {
    for (const size_t t : predicting_tasks(model)) {
      if (work.is_root()) warn_of_units(model, t, warn);
      tasks.emplace_back(model, t, names_table(out)).add_arrays(arrays);
    }
  });
  const auto describe = [&](const Node& root) {
    copy_ids(split, root);
    for (const TaskAnswers& task : tasks) task.describe(root);
  };
  const auto run = [&](const ViewRows::Visit& visit) {
    for_each_embedded(model, split, work, [&](size_t first, ConstWindow embedding) {
      std::vector<Cells> block;
      for (TaskAnswers& task : tasks) task.add_cells(embedding, block);
      visit(first, block);
    });
  };
  write_answers({kPredictionFormat, "id", split.rows(), split, arrays, describe, run}, work, out);
}

void write_clusters(const Groups& clusters, const Split& split, const fs::path& out) {
  const auto describe = [&](const Node& root) { copy_ids(split, root); };
  const auto run = [&](const ViewRows::Visit& visit) { visit(0, {Cells{1, {clusters.begin(), clusters.end()}}}); };
  write_answers({kClusterFormat, "id", split.rows(), split, {cluster_array()}, describe, run}, {}, out);
}

void write_samples(const ViewRows& rows, const SharedWork& work, const fs::path& out) {
  write_answers(answers_of(rows, work, kSampleFormat, kSampleHeader, Stored::kFloat32), work, out);
}

void write_filled_views(const ViewRows& rows, const SharedWork& work, const fs::path& out) {
  // Float64 holds the known cells of any file.
  write_answers(answers_of(rows, work, kFilledViewsFormat, kFilledViewsHeader, Stored::kFloat64), work, out);
}

}  // namespace manywing
