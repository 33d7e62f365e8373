#include <regex>

#include "advice/advice.h"
#include "config/write.h"
#include "core/errors.h"
#include "core/text.h"

namespace manywing {
namespace {

using Kind = ArrayProfile::Kind;

/// Empty if it cannot be a view.
std::string view_type(const ArrayProfile& array) {
  switch (array.kind) {
    case Kind::kReal:
    case Kind::kRanking:
      return "real";
    case Kind::kCount:
      return "count";
    case Kind::kBinary:
      return "binary";
    case Kind::kClasses:
      return array.is_text || array.distinct <= 20 ? "categorical" : "real";
    default:
      return "";
  }
}

std::string task_type(const ArrayProfile& array, bool is_masked) {
  switch (array.kind) {
    case Kind::kReal:
      return "regression";
    case Kind::kCount:
      return "poisson";
    case Kind::kBinary:
      return array.is_one_hot && !is_masked ? "multiclass" : "multilabel";
    case Kind::kClasses:
      // A target with this many whole values is more likely a quantity.
      if (!array.is_text && array.distinct > 30 && lower(array.name).starts_with("target")) return "regression";
      return array.columns == 1 ? "multiclass" : "";
    case Kind::kRanking:
      return "ranking";
    default:
      return "";
  }
}

/// Of its table: without slashes, or the mark of the split.
std::string short_name(const ArrayProfile& array) {
  std::string name = std::regex_replace(array.name, std::regex(R"([_/]?\{split\}[_/]?)"), "");
  std::ranges::replace(name, '/', '_');
  return name.empty() ? "x" : name;
}

bool looks_like_labels(const ArrayProfile& array) {
  return array.kind == Kind::kRanking || is_label_name(short_name(array)) ||
         is_label_name(array.name.substr(array.name.rfind('/') + 1));
}

class ConfigWriter {
 public:
  ConfigWriter(const Dataset& data, Words labels)
      : source_(data.source()), file_(profile_data(data)), labels_(std::move(labels)) {
    for (const std::string& name : labels_) {
      const ArrayProfile* array = file_.find(name);
      if (array == nullptr)
        refuse("--labels: {} has no array \"{}\". {}", source_.name(), name, suggest(name, names_in(file_.arrays)));
      if (task_type(*array, false).empty())
        refuse("--labels: \"{}\" cannot be predicted. It is {}", name, array->description());
    }
    labels_are_guessed_ = labels_.empty();
  }

  std::string text() const {
    const size_t rows = training_rows();
    std::vector<const ArrayProfile*> inputs;

    std::string tasks;
    std::string skipped;
    std::string relevance;
    for (const ArrayProfile& array : file_.arrays) {
      const bool is_label =
          std::ranges::count(labels_, array.name) > 0 || (labels_are_guessed_ && looks_like_labels(array));
      const std::string type =
          is_label ? task_type(array, file_.find(array.name + "_mask") != nullptr) : view_type(array);
      const std::string problem = problem_of(array, rows, is_label);
      if (!problem.empty() || type.empty()) {
        if (array.kind != Kind::kMask)
          skipped += comment(array.name + ": " + (problem.empty() || type.empty() ? array.description() : problem));
      } else if (is_label) {
        tasks += table("tasks", array, type);
        if (relevance.empty() && type.starts_with("multi") && in_all_splits(array)) relevance = array.name;
      } else {
        // Beside named labels, an array that looks like labels too would give them away.
        const bool is_suspect = looks_like_labels(array) && array.kind != Kind::kReal;
        if (is_suspect)
          skipped += table("views", array, type) + "enabled = false  # It looks like labels, which are no input.\n";
        if (!is_suspect) inputs.push_back(&array);
      }
    }
    if (inputs.empty())
      refuse("{0} has no array that can be a view. `manywing inspect {0}` shows what it has.", source_.name());
    const ArrayProfile* side = !relevance.empty() ? file_.find(relevance) : tasks.empty() ? find_tags(inputs) : nullptr;
    std::string text = head(rows);
    for (const ArrayProfile* view : inputs)
      text +=
          table("views", *view, view_type(*view)) + (side != nullptr && inputs.size() > 1 ? "drop_view = 0.1\n" : "");
    text +=
        tasks.empty()
            ? "\n# No array looks like labels. To learn from some, and to measure by them, give init --labels ARRAY.\n"
            : "\n# What to predict. Types: multiclass, max_margin, multilabel, ranking, regression, poisson, "
              "logistic.\n" +
                  tasks;
    if (side != nullptr) text += neighbours(*side, relevance.empty());
    if (!relevance.empty())
      text += fmt::format("\n[evaluate]\nrelevance = {}  # Rows that share a label here should find each other.\n",
                          toml_text(relevance));
    return text + (skipped.empty() ? "" : "\n# Not used:\n" + skipped);
  }

 private:
  static std::string comment(const std::string& text) { return "# " + printable(text) + "\n"; }

  /// A view that looks like tags, which can teach the other views what is alike.
  static const ArrayProfile* find_tags(const std::vector<const ArrayProfile*>& views) {
    const auto found = std::ranges::find_if(views, [](const ArrayProfile* view) {
      return view->kind == Kind::kBinary && !view->is_one_hot && view->columns >= 100 && view->nonzero_share < 0.05;
    });
    return found == views.end() || views.size() < 2 ? nullptr : *found;
  }

  std::string neighbours(const ArrayProfile& side, bool is_tags) const {
    std::string text = fmt::format(
        "\n[tasks.{}]  # Rows that are alike in this array get a high cosine.\ntype = \"neighbours\"\narray = {}\n",
        toml_key(short_name(side) + "_neighbours"), toml_text(side.name));
    if (file_.find(side.name + "_mask") != nullptr) text += fmt::format("mask = {}\n", toml_text(side.name + "_mask"));
    if (is_tags) text += "transform = [\"idf\", \"unit\", \"pca:16\"]\n";
    return text +
           "\n[finetune]  # A ReLU network, not pretrained. Delete this table for the method of Tran et "
           "al.\nactivation = "
           "\"relu\"\nlearning_rate = 0.002\nschedule = \"linear\"\nweight_decay = 0.05\ndropout = 0.3\n";
  }

  /// The commonest number among the arrays of the first split.
  size_t training_rows() const {
    std::map<size_t, size_t> counts{{0, 0}};
    for (const ArrayProfile& array : file_.arrays) {
      if (array.rows.contains(file_.splits[0])) ++counts[array.rows.at(file_.splits[0])];
    }
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return std::pair(entry.second, entry.first); })
        ->first;
  }

  bool has_split(const std::string& name) const { return std::ranges::count(file_.splits, name) > 0; }
  bool in_all_splits(const ArrayProfile& array) const {
    return (!has_split("test") || array.rows.contains("test")) &&
           (!has_split("validation") || array.rows.contains("validation"));
  }

  std::string problem_of(const ArrayProfile& array, size_t rows, bool is_label) const {
    if (!array.rows.contains(file_.splits[0]) || (!is_label && !in_all_splits(array))) return "not in every split";
    return array.rows.at(file_.splits[0]) == rows ? "" : fmt::format("it has not {} rows, as the others have", rows);
  }

  std::string head(size_t rows) const {
    const std::string file = source_.file().empty() ? "" : std::filesystem::absolute(source_.file()).lexically_normal();
    return comment(fmt::format("For {}, with {} rows to learn from. The types are guesses from the values: check them.",
                               source_.name(), rows)) +
           "# Train with: manywing train THIS.toml --out RUN\n\n" +
           fmt::format("[data]\nfile = {}\n", toml_text(file)) +
           (has_split("test") ? ""
                              : "test_fraction = 0.2  # The file has no /test, so these rows are drawn by seed.\n") +
           "\n# The inputs. Types: real, count, binary, categorical, replicated_softmax.\n# drop_view is the "
           "share of training rows in which a view is hidden, so that queries may lack it.\n";
  }

  std::string table(const std::string& kind, const ArrayProfile& array, const std::string& type) const {
    const std::string name = short_name(array);
    std::string text = fmt::format("\n[{}.{}]  # {}, {}\ntype = \"{}\"\n", kind, toml_key(name),
                                   counted(array.columns, "column"), array.description(), type);
    if (name != array.name) text += fmt::format("array = {}\n", toml_text(array.name));
    if (file_.find(array.name + "_mask") != nullptr)
      text += fmt::format("mask = {}\n", toml_text(array.name + "_mask"));
    if (kind == "tasks") return text;
    // Standardising would fill in the zeros.
    constexpr size_t kWide = 5000;
    if (type == "real" && array.columns > kWide && array.nonzero_share < 0.1)
      text += "transform = [\"unit\"]  # It stays sparse.\n";
    const size_t width = type == "categorical" ? array.distinct : array.columns;
    if (width < 20) text += fmt::format("hidden = [{}]\n", width < 4 ? 20 : 50);
    return text;
  }

  const ArraySource& source_;
  FileProfile file_;
  Words labels_;
  bool labels_are_guessed_;
};

}  // namespace

std::string propose_config(const Dataset& data, const Words& labels) { return ConfigWriter(data, labels).text(); }

}  // namespace manywing
