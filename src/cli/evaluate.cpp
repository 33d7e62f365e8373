#include "cli/model_command.h"
#include "cli/result_table.h"
#include "config/read.h"
#include "config/write.h"
#include "core/text.h"
#include "inference/embeddings.h"
#include "inference/evaluator.h"
#include "training/results.h"

namespace manywing {
namespace {

std::string per_query_csv(const Retrieval& retrieval, const Split& rows) {
  const Words ids = rows.ids();
  std::string text = "id,row";
  for (const auto& [name, value] : retrieval.figures()) text += "," + name;
  for (const auto& [row, scores] : retrieval.each) {
    text += fmt::format("\n{},{}", csv_cell(ids[row]), rows.file_row(row));
    for (const auto& [name, value] : figures_of(scores)) text += fmt::format(",{:.6f}", value);
  }
  return text + "\n";
}

class Evaluate final : public ModelCommand {
 public:
  std::string name() const override { return "evaluate"; }
  std::string summary() const override {
    return "Measure a model's retrieval and predictions beside the baselines, or anyone's vectors.";
  }

  std::vector<Option> options() override {
    return with_view_options(
        {{"--json", "", "Print JSON in place of a table", &json_},
         {"--set", "KEY=VALUE", "Change an [evaluate] setting, such as evaluate.gallery=train", &overrides_},
         {"--relevance", "ARRAY", "Rows that share a label here should find each other; as evaluate.relevance",
          &relevance_},
         {"--embedding", "FILE",
          "Measure these vectors of the split's rows: an HDF5 file with /embedding, FILE.h5:PATH, or a .npy",
          &embedding_},
         {"--per-query", "OUT.csv", "Also write each query's retrieval scores", &per_query_}});
  }

  int run() override {
    if (!relevance_.empty()) overrides_.push_back(text_override("evaluate.relevance", relevance_));
    if (model_.empty() && (embedding_.empty() || data_.empty()))
      refuse("Give a MODEL, or --embedding FILE with --data FILE.h5.");
    std::optional<TrainedModel> model = model_.empty() ? std::nullopt : std::optional(load());

    // Settings need a view, although saved vectors have no use for one.
    const Settings stored = model ? model->settings : read_settings({"views.none.type = 'real'", {}, {}});
    const Settings settings = changed(stored);
    require_distinct(per_query_, files_read(settings));
    require_distinct(per_query_, {embedding_});
    const std::string& relevance = settings.evaluate.relevance;
    if (relevance.empty() && !(embedding_.empty() && per_query_.empty()))
      refuse("Name the labels to measure retrieval by, with --relevance ARRAY.");
    if (!embedding_.empty() && query_views_.size() + gallery_views_.size() > 0)
      refuse("Saved vectors have the views that they were made with.");
    std::optional<TrainedModel> for_gallery;
    if (model) {
      model->settings = settings;
      for_gallery = model->with_views(gallery_views_, "--gallery-views");
      model = model->with_views(query_views_, "--query-views");
    }

    const Subject subject =
        model ? find_subject(*model, data_, split_.empty() ? "test" : split_) : subject_in(DataFile(data_, relevance));
    if (!relevance.empty() && (relevance != stored.evaluate.relevance || !per_query_.empty()))
      subject.rows.open(relevance);
    const Evaluation result =
        embedding_.empty() ? evaluate_subject(*model, subject, &*for_gallery)
                           : evaluate_saved(SavedEmbedding(embedding_), settings, model ? &*model : nullptr, subject);
    if (!result.retrieval && result.tasks.empty()) {
      refuse(
          "{} has nothing to measure against: no task's targets, and no relevance labels. Name those with --set "
          "evaluate.relevance=ARRAY.",
          subject.rows.where());
    }
    if (!per_query_.empty()) replace_file(per_query_, per_query_csv(result.retrieval.value(), subject.rows));
    const std::string json = metrics_json(result);
    fmt::print("{}", json_ ? json : result_table(json));
    return 0;
  }

 private:
  Subject subject_in(const DataFile& file) const { return find_subject(file, name_or_default(file, split_)); }

  Settings changed(const Settings& stored) const {
    Settings settings = read_settings({to_toml(stored), {}, overrides_});
    for (const Difference& difference : differences(stored, settings)) {
      if (!difference.key.starts_with("evaluate."))
        refuse("--set: {} is fixed by training. Only evaluate.* can change here.", difference.key);
    }
    return settings;
  }

  bool json_ = false;
  std::vector<std::string> overrides_;
  std::string relevance_;
  std::string embedding_;
  std::string per_query_;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() { return std::make_unique<Evaluate>(); }

}  // namespace manywing
