#include "advice/preparation.h"
#include "advice/samples.h"
#include "config/write.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/text.h"

namespace manywing {
namespace {

using Kind = ArrayProfile::Kind;
using Use = Part::Use;

constexpr size_t kAgreementBatch = 256;
constexpr const char* kAgreementTable =
    "\n[tasks.agreement]  # A row's views must agree with each other, and with those of its neighbours.\n"
    "type = \"agreement\"\n";

std::string comment(const std::string& text) { return "# " + printable(text) + "\n"; }

/// The keys that say where its values are, and which of them are missing.
std::string source_keys(const Part& part, const std::string& table_name, bool is_view) {
  constexpr size_t kMostMarks = 1000;
  const ArrayProfile& array = part.array;
  std::string text = table_name == array.name ? "" : fmt::format("array = {}\n", toml_text(array.name));
  const bool takes_gaps =
      array.missing_share > 0 && (is_view || array.mask.empty() || array.has_partial_rows || !array.mask_repeats_gaps);
  if (!array.mask.empty() && !(takes_gaps && array.mask_repeats_gaps))
    text += fmt::format("mask = {}\n", toml_text(array.mask));
  if (takes_gaps && is_view && array.columns <= kMostMarks && array.kind != Kind::kFreeText) {
    text += "missing = \"mark\"  # A missing cell is left out, and the model is told so.\n";
  } else if (takes_gaps) {
    text += "missing = \"ignore\"  # A missing cell is left out.\n";
  }
  Words excluded;
  for (const auto& [column, reason] : part.excluded) {
    text += comment(fmt::format("{} is left out: {}.", shown(array.heading(column)), reason));
    excluded.push_back(toml_text(array.heading(column)));
  }
  return excluded.empty() ? text : text + fmt::format("exclude = [{}]\n", join(excluded));
}

size_t width_of(const Part& view) { return view.type == "categorical" ? view.array.distinct : view.array.columns; }
bool is_narrow(const Part& view) { return width_of(view) < 20 && view.array.kind != Kind::kFreeText; }

std::string table(const Part& part, const std::string& type) {
  const bool is_view = part.use != Use::kTask;
  const ArrayProfile& array = part.array;
  std::string text = fmt::format("\n[{}.{}]  # {}, {}\ntype = \"{}\"\n", is_view ? "views" : "tasks",
                                 toml_key(part.name), counted(array.columns, "column"), array.description(), type);
  text += source_keys(part, part.name, is_view);
  for (const std::string& remark : part.remarks) text += comment(remark);
  return text;
}

std::string view_table(const Part& view, const Preparation& preparation) {
  std::string text = table(view, preparation.type);
  if (view.array.kind == Kind::kFreeText)
    text += fmt::format("words = {}  # At most this many of the commonest words are counted.\n", kProposedWords);
  Words steps;
  for (const std::string& step : preparation.transform) steps.push_back(toml_text(step));
  if (!steps.empty()) text += fmt::format("transform = [{}]  {}", join(steps), comment(preparation.reason));
  if (is_narrow(view)) text += fmt::format("hidden = [{}]\n", width_of(view) < 4 ? 20 : 50);
  return text;
}

std::string neighbours(const Part& side) {
  const std::string name = side.name + "_neighbours";
  const std::string text = fmt::format(
      "\n[tasks.{}]  # Rows that are alike in this array get a high cosine.\ntype = \"neighbours\"\n", toml_key(name));
  return text + source_keys(side, name, false) +
         (side.use == Use::kView ? "transform = [\"idf\", \"unit\", \"pca:16\"]\n" : "");
}

std::string relu_table(double dropout) {
  return fmt::format(
      "\n[finetune]  # A ReLU network, not pretrained. For the method of Tran et al., give init --paper.\n"
      "activation = \"relu\"\nlearning_rate = 0.002\nschedule = \"linear\"\nweight_decay = 0.05\ndropout = {}\n",
      dropout);
}

class ConfigWriter {
 public:
  ConfigWriter(const Dataset& data, const Wishes& wishes, const Warn& tell)
      : data_(data),
        tell_(tell),
        follows_paper_(wishes.paper),
        file_(profile_data(data)),
        parts_(assign_roles(data, file_, wishes, tell)),
        labels_(first([&](const Part& part) {
          return part.use == Use::kTask && part.type.starts_with("multi") &&
                 (part.measures || is_in_all_splits(part.array, file_));
        })),
        chosen_(first([](const Part& part) { return part.measures; })) {
    require_views();
    if (!wishes.paper && count(Use::kTask) == 0) learning_ = Learning::kWithoutLabels;
    if (!wishes.paper && labels_ != nullptr) learning_ = Learning::kFromLabels;
    for (const Part& part : parts_) {
      if (part.use == Use::kView) views_.emplace_back(&part, prepare(part, learning_, data, file_));
    }
    if (learning_ == Learning::kFromLabels && !is_mixed_table()) find_weak_views();
  }

  std::string text() const {
    std::string text = head();
    for (const auto& [view, preparation] : views_)
      text += view_table(*view, preparation) + noise_keys(*view, preparation);
    if (count(Use::kTask) > 0) {
      text +=
          "\n# What to predict. Types: multiclass, max_margin, ordinal, multilabel, ranking, regression, poisson, "
          "logistic.\n";
    } else if (chosen_ == nullptr) {
      text += "\n# No array looks like labels. To learn from some, and to measure by them, give init --labels NAME.\n";
    }
    for (const Part& part : parts_) text += part.use == Use::kTask ? task_table(part) : "";
    if (learning_ == Learning::kFromLabels) text += method_with_labels();
    if (learning_ == Learning::kWithoutLabels) text += method_without_labels();
    if (learning_ == Learning::kAsInPaper && !follows_paper_ && !sparse_updates_key().empty())
      text += "\n[finetune]\n" + sparse_updates_key();
    text += impute_table();
    if (const Part* relevance = chosen_ != nullptr ? chosen_ : labels_) text += evaluate_table(relevance->array);
    return text + unused();
  }

 private:
  const Part* first(const std::function<bool(const Part&)>& fits) const {
    const auto found = std::ranges::find_if(parts_, fits);
    return found == parts_.end() ? nullptr : &*found;
  }
  long count(Use use) const { return std::ranges::count(parts_, use, &Part::use); }

  bool is_mixed_table() const {
    return count(Use::kView) > 1 &&
           first([](const Part& part) { return part.use == Use::kView && part.type == "categorical"; }) != nullptr;
  }

  /// Finds the views that say something of the labels, but little, or far less than another view. Left to itself, the
  /// network would only learn their training rows by heart.
  void find_weak_views() {
    constexpr double kLeastStrength = 0.02;
    constexpr double kStrong = 0.5;
    constexpr double kLead = 3;
    std::vector<double> strengths;
    for (const auto& view : views_) strengths.push_back(strength_of(*view.first, *labels_, data_, file_));
    for (size_t v = 0; v < views_.size(); ++v) {
      const auto& [view, preparation] = views_[v];
      if (strengths[v] <= kLeastStrength || is_narrow(*view)) continue;
      if (kLead * strengths[v] < std::ranges::max(strengths)) {
        outshone_.insert(view);
      } else if (strengths[v] < kStrong && !preparation.is_whitened()) {
        weak_.insert(view);
      }
    }
  }

  bool has_whitened_view() const {
    return std::ranges::any_of(views_, [](const auto& view) { return view.second.is_whitened(); });
  }

  std::string noise_keys(const Part& view, const Preparation& preparation) const {
    if (learning_ == Learning::kWithoutLabels) return is_narrow(view) ? "" : "dropout = 0.35\n";
    // Few columns cannot stand in for each other.
    std::string text = count(Use::kTask) > 0 && is_narrow(view) ? "dropout = 0\n" : "";
    if (preparation.is_whitened()) text += "hidden = [400]\n";
    if (weak_.contains(&view)) text += "dropout = 0.35  # It says little of the labels, and would soon overfit.\n";
    if (learning_ != Learning::kFromLabels || views_.size() == 1) return text;
    if (outshone_.contains(&view))
      text += "dropout = 0.5  # It says far less of the labels than another view, and would soon overfit.\n";
    return text + fmt::format("drop_view = {}\n", outshone_.empty() || outshone_.contains(&view) ? 0.1 : 0.4);
  }

  std::string task_table(const Part& task) const {
    const bool has_threshold = task.type == "multilabel" && learning_ != Learning::kAsInPaper;
    return table(task, task.type) +
           (has_threshold ? "threshold = \"balanced\"  # With \"f1\", it gives more labels, and more wrong ones.\n"
                          : "");
  }

  /// At least `least`, and enough for so many updates.
  size_t epochs_for(size_t least, size_t updates, size_t batch_size) const {
    const size_t steps = std::max<size_t>(1, (training_rows(file_) + batch_size - 1) / batch_size);
    return std::max(least, (updates + steps - 1) / steps);
  }

  /// It pays where a batch has few of the columns of a wide view.
  std::string sparse_updates_key() const {
    constexpr size_t kLeastColumns = 5000;
    constexpr double kMostEntriesForEachColumn = 0.5;
    const size_t batch = learning_ == Learning::kWithoutLabels ? kAgreementBatch : Settings().batch_size;
    const bool pays = std::ranges::any_of(views_, [&](const auto& view) {
      const auto& [part, preparation] = view;
      return part->array.columns >= kLeastColumns && !preparation.is_whitened() &&
             part->array.nonzero_share * static_cast<double>(batch) < kMostEntriesForEachColumn;
    });
    return pays ? "sparse_updates = true  # A step updates only the weights of the columns that its batch has.\n" : "";
  }

  std::string finetune_table(double dropout) const { return relu_table(dropout) + sparse_updates_key(); }

  std::string method_with_labels() const {
    const std::string text = neighbours(*labels_) + (outshone_.empty() ? "" : kAgreementTable);
    if (is_mixed_table()) return text + finetune_table(0.3) + table_settings(labels_->array);
    if (!has_whitened_view()) return text + finetune_table(0.3);
    return text + finetune_table(0.5) + fmt::format("epochs = {}\n", epochs_for(20, 2500, Settings().batch_size));
  }

  std::string method_without_labels() const {
    const Part* tags = find_tags();
    return kAgreementTable + (tags != nullptr ? neighbours(*tags) : "") + finetune_table(0) +
           fmt::format("epochs = {}\n\n[joint]\nhidden = [64]\n", epochs_for(10, 600, kAgreementBatch));
  }

  /// The end of [finetune], and [joint].
  std::string table_settings(const ArrayProfile& labels) const {
    constexpr size_t kEpochsForEachClass = 20;
    constexpr size_t kDefaultRowsSeen = 100'000;  // In 1,000 updates.
    const size_t epochs = kEpochsForEachClass * std::max(labels.distinct, labels.columns);
    std::string text;
    if (epochs * training_rows(file_) < kDefaultRowsSeen)
      text = fmt::format("epochs = {}  # A small table soon overfits. Give more if the validation loss still falls.\n",
                         epochs);
    return text + "\n[joint]\nhidden = [100, 200]  # The first layer lets the columns of different views interact.\n";
  }

  void require_views() const {
    constexpr size_t kMostReasons = 5;
    if (count(Use::kView) > 0) return;
    Words reasons;
    for (const Part& part : parts_) {
      if (!part.reason.empty() && reasons.size() < kMostReasons)
        reasons.push_back(printable(fmt::format(" `{}`: {}", part.array.name, part.reason)));
    }
    refuse("{} has no array that can be a view.{}", data_.source().name(), join(reasons, ";"));
  }

  /// A view that looks like tags, which can teach the other views what is alike.
  const Part* find_tags() const {
    return first([&](const Part& part) {
      const ArrayProfile& array = part.array;
      return part.use == Use::kView && count(Use::kView) > 1 && array.kind == Kind::kBinary && !array.is_one_hot &&
             array.columns >= 100 && array.nonzero_share < 0.05;
    });
  }

  std::string head() const {
    const ArraySource& source = data_.source();
    const std::string file = source.file().empty() ? "" : std::filesystem::absolute(source.file()).lexically_normal();
    if (!is_utf8(file)) refuse("The path {} is not UTF-8, so a config cannot name it. Rename it.", printable(file));
    const bool has_test = std::ranges::count(file_.splits, "test") > 0;
    return comment(fmt::format("For {}, with {} rows to learn from. The types are guesses from the values: check them.",
                               source.name(), training_rows(file_))) +
           "# Train with: manywing train THIS.toml --out RUN\n" + (has_test ? shared_ids() : "") +
           (learning_ == Learning::kWithoutLabels
                ? fmt::format("\nbatch_size = {}  # A row's neighbours are sought in its batch.\n", kAgreementBatch)
                : "") +
           fmt::format("\n[data]\nfile = {}\n", toml_text(file)) + held_out_keys(has_test) +
           "\n# The inputs. Types: real, count, binary, categorical, ordinal, rank, beta, interval, "
           "replicated_softmax.\n" +
           (learning_ == Learning::kFromLabels && views_.size() > 1
                ? "# drop_view is the share of training rows in which a view is hidden, so that queries may lack it.\n"
                : "");
  }

  std::string held_out_keys(bool has_test) const {
    if (count(Use::kTask) == 0 && chosen_ == nullptr)
      return fmt::format("# No rows{} are held out, because nothing would measure them.\n",
                         has_test ? " of /train" : "") +
             "test_fraction = 0\nvalidation_fraction = 0\n";
    return has_test ? "" : "test_fraction = 0.2  # The file has no /test, so these rows are drawn by seed.\n";
  }

  std::string shared_ids() const {
    const ArrayProfile* ids = file_.find("ids");
    if (ids == nullptr || ids->kind != Kind::kIds || !ids->rows.contains("train") || !ids->rows.contains("test"))
      return "";
    const Dataset anchored = data_.anchored_at("ids");
    const auto warning = shared_ids_warning(anchored.split("train").ids(), anchored.split("test").ids());
    if (warning) tell_("Warning: " + *warning);
    return warning ? comment(*warning) : "";
  }

  std::string impute_table() const {
    bool has_gaps = false;
    double row_bytes = 0;
    for (const auto& [view, preparation] : views_) {
      const ArrayProfile& array = view->array;
      const bool is_text = array.kind == Kind::kFreeText;
      const size_t width = is_text ? kProposedWords : std::max(width_of(*view), array.columns);
      if (width > limits::kImputedColumns) return "";
      has_gaps = has_gaps || array.missing_share > 0 || !array.mask.empty();
      // A sparse row stores an index with each value.
      const double share = array.is_text ? 0 : std::min(1.0, 2 * array.nonzero_share);
      row_bytes += sizeof(float) * share * static_cast<double>(width);
    }
    if (!has_gaps) return "";
    return fmt::format(
        "\n# The data has gaps. `manywing impute` fills them in, and `manywing evaluate` measures how well.\n"
        "[impute]\nrows = {}  # The imputer learns from at most this many training rows. 0 makes none.\n",
        ImputeSettings::rows_for(row_bytes));
  }

  static std::string evaluate_table(const ArrayProfile& labels) {
    return fmt::format(
        "\n[evaluate]\nrelevance = {}  # Rows that share a label here should find each other.\n{}",
        toml_text(labels.name),
        labels.missing_share > 0 ? "unlabelled = \"skip\"  # Rows without a label are no queries.\n" : "");
  }

  std::string unused() const {
    std::string text;
    for (const Part& part : parts_) {
      if (part.use == Use::kNone && part.array.kind != Kind::kMask)
        text += comment(part.array.name + ": " + part.reason);
    }
    for (const Part& part : parts_) {
      if (part.use == Use::kDisabled)
        text += view_table(part, prepare(part, Learning::kAsInPaper, data_, file_)) + "enabled = false  " +
                comment(part.reason);
    }
    return text.empty() ? "" : "\n# Not used:\n" + text;
  }

  const Dataset& data_;
  const Warn& tell_;
  bool follows_paper_;
  FileProfile file_;
  std::vector<Part> parts_;
  const Part* labels_;  ///< the first task whose labels can say which rows are alike
  const Part* chosen_;  ///< the labels that the user chose to measure by
  Learning learning_ = Learning::kAsInPaper;
  std::vector<std::pair<const Part*, Preparation>> views_;
  std::set<const Part*> outshone_;
  std::set<const Part*> weak_;
};

}  // namespace

std::string propose_config(const Dataset& data, const Wishes& wishes, const Warn& tell) {
  return ConfigWriter(data, wishes, tell).text();
}

}  // namespace manywing
