#include "advice/roles.h"
#include "config/write.h"
#include "core/names.h"
#include "core/text.h"

namespace manywing {
namespace {

using Kind = ArrayProfile::Kind;
using Use = Part::Use;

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

std::string transform_key(const Part& view) {
  constexpr size_t kWide = 5000;
  const ArrayProfile& array = view.array;
  if (array.kind == Kind::kFreeText) return "words = 10000  # At most this many of the commonest words are counted.\n";
  if (view.type != "real") return "";
  // Standardising would fill in the zeros.
  if (array.columns > kWide && array.nonzero_share < 0.1) return "transform = [\"unit\"]  # It stays sparse.\n";
  if (array.skewed_share == 0) return "";
  if (array.is_whole && array.lowest >= 0 && array.skewed_share > 0.4)
    return "transform = [\"log1p\", \"standardize\"]  # The values have long tails.\n";
  return "transform = [\"unskew\", \"standardize\"]  # Some columns have long tails.\n";
}

size_t width_of(const Part& view) { return view.type == "categorical" ? view.array.distinct : view.array.columns; }
bool is_narrow(const Part& view) { return width_of(view) < 20 && view.array.kind != Kind::kFreeText; }

std::string table(const Part& part) {
  const bool is_view = part.use != Use::kTask;
  const ArrayProfile& array = part.array;
  std::string text = fmt::format("\n[{}.{}]  # {}, {}\ntype = \"{}\"\n", is_view ? "views" : "tasks",
                                 toml_key(part.name), counted(array.columns, "column"), array.description(), part.type);
  text += source_keys(part, part.name, is_view);
  for (const std::string& remark : part.remarks) text += comment(remark);
  if (!is_view) return text;
  text += transform_key(part);
  if (is_narrow(part)) text += fmt::format("hidden = [{}]\n", width_of(part) < 4 ? 20 : 50);
  return text;
}

std::string neighbours(const Part& side) {
  const std::string name = side.name + "_neighbours";
  std::string text = fmt::format(
      "\n[tasks.{}]  # Rows that are alike in this array get a high cosine.\ntype = \"neighbours\"\n", toml_key(name));
  text += source_keys(side, name, false);
  if (side.use == Use::kView) text += "transform = [\"idf\", \"unit\", \"pca:16\"]\n";
  return text +
         "\n[finetune]  # A ReLU network, not pretrained. Delete this table for the method of Tran et al.\n"
         "activation = \"relu\"\nlearning_rate = 0.002\nschedule = \"linear\"\nweight_decay = 0.05\ndropout = 0.3\n";
}

class ConfigWriter {
 public:
  ConfigWriter(const Dataset& data, const Wishes& wishes, const Warn& tell)
      : data_(data), tell_(tell), file_(profile_data(data)), parts_(assign_roles(data, file_, wishes, tell)) {}

  std::string text() const {
    require_views();
    const Part* labels = first([&](const Part& part) {
      return part.use == Use::kTask && part.type.starts_with("multi") &&
             (part.measures || is_in_all_splits(part.array, file_));
    });
    const Part* chosen = first([](const Part& part) { return part.measures; });
    const Part* side = labels != nullptr ? labels : count(Use::kTask) == 0 ? find_tags() : nullptr;
    std::string text = head();
    for (const Part& part : parts_) {
      if (part.use != Use::kView) continue;
      text += table(part);
      // Few columns cannot stand in for each other.
      if (count(Use::kTask) > 0 && is_narrow(part)) text += "dropout = 0\n";
      if (side != nullptr && count(Use::kView) > 1) text += "drop_view = 0.1\n";
    }
    if (count(Use::kTask) > 0) {
      text +=
          "\n# What to predict. Types: multiclass, max_margin, multilabel, ranking, regression, poisson, logistic.\n";
    } else if (chosen == nullptr) {
      text += "\n# No array looks like labels. To learn from some, and to measure by them, give init --labels NAME.\n";
    }
    for (const Part& part : parts_) text += part.use == Use::kTask ? table(part) : "";
    if (side != nullptr) text += neighbours(*side);
    if (labels != nullptr && is_mixed_table()) text += table_settings(labels->array);
    if (const Part* relevance = chosen != nullptr ? chosen : labels) text += evaluate_table(relevance->array);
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
           fmt::format("\n[data]\nfile = {}\n", toml_text(file)) +
           (has_test ? "" : "test_fraction = 0.2  # The file has no /test, so these rows are drawn by seed.\n") +
           "\n# The inputs. Types: real, count, binary, categorical, replicated_softmax.\n# drop_view is the "
           "share of training rows in which a view is hidden, so that queries may lack it.\n";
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
      if (part.use == Use::kDisabled) text += table(part) + "enabled = false  " + comment(part.reason);
    }
    return text.empty() ? "" : "\n# Not used:\n" + text;
  }

  const Dataset& data_;
  const Warn& tell_;
  FileProfile file_;
  std::vector<Part> parts_;
};

}  // namespace

std::string propose_config(const Dataset& data, const Wishes& wishes, const Warn& tell) {
  return ConfigWriter(data, wishes, tell).text();
}

}  // namespace manywing
