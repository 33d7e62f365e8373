// Writes the arrays' roles and types as a config.
#include "advice/roles.h"
#include "advice/view_types.h"
#include "config/write.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/text.h"

namespace manywing {
namespace {

using Kind = ArrayProfile::Kind;
using Use = ArrayRole::Use;

std::string comment(const std::string& text) { return "# " + printable(text) + "\n"; }

std::string lines_of(const ArrayRole& role, const std::string& dates) {
  const ArrayProfile& array = role.array;
  const std::string name = toml_key(role.name);
  std::string text = fmt::format("{}.type = \"{}\"  ", name, role.type) +
                     comment(fmt::format("{}, {}", counted(array.columns, "column"), array.description()));
  if (role.name != array.name) text += fmt::format("{}.array = {}\n", name, toml_text(array.name));
  if (!array.mask.empty()) text += fmt::format("{}.mask = {}\n", name, toml_text(array.mask));
  if (role.type == "date" && !dates.empty()) text += fmt::format("{}.dates = {}\n", name, toml_text(dates));
  Words excluded;
  for (const auto& [column, reason] : role.excluded) {
    text += comment(fmt::format("{} is left out: {}.", shown(array.heading(column)), reason));
    excluded.push_back(toml_text(array.heading(column)));
  }
  if (!excluded.empty()) text += fmt::format("{}.exclude = [{}]\n", name, join(excluded));
  for (const std::string& remark : role.remarks) text += comment(remark);
  if (role.use == Use::kDisabled) text += fmt::format("{}.enabled = false  ", name) + comment(role.reason);
  return text;
}

/// Refuses too many views before their roles are sought, which compares each with the labels.
FileProfile profile_within_limit(const Dataset& data, const Wishes& wishes) {
  FileProfile file = profile_data(data);
  const size_t usable =
      std::ranges::count_if(file.arrays, [](const ArrayProfile& array) { return !view_type(array).empty(); });
  if (usable > limits::kViews + std::max<size_t>(1, wishes.labels.size()) && !data.source().is_single_cell()) {
    refuse(
        "{} has {} arrays, and a model can have at most {} views. Each column of text is one. Leave some out, or "
        "write their categories as numbers.",
        data.source().name(), usable, limits::kViews);
  }
  return file;
}

class ConfigWriter {
 public:
  ConfigWriter(const Dataset& data, const Wishes& wishes, const Warn& tell)
      : data_(data),
        tell_(tell),
        follows_paper_(wishes.paper),
        dates_(wishes.dates.empty() ? "" : name_of(date_order_named(wishes.dates))),
        file_(profile_within_limit(data, wishes)),
        roles_(assign_roles(data, file_, wishes, tell)) {}

  std::string text() const {
    require_views();
    const ArrayRole* relevance = find_relevance();
    std::string text = head();
    text +=
        "\n[views]  # Types: real, count, binary, categorical, date, tags, ordinal, rank, beta, interval, "
        "replicated_softmax.\n";
    text += lines_for(Use::kView) + lines_for(Use::kDisabled);
    for (const ArrayRole& role : roles_) {
      if ((role.use == Use::kNone || role.use == Use::kGroups) && role.array.kind != Kind::kMask)
        text += comment(role.array.name + ": " + role.reason);
    }
    if (has(Use::kTask)) {
      text +=
          "\n[tasks]  # Types: multiclass, max_margin, ordinal, multilabel, ranking, regression, poisson, logistic.\n";
      text += lines_for(Use::kTask);
    } else if (relevance == nullptr) {
      text += "\n# No array looks like labels. To learn from some, and to measure by them, give --labels NAME.\n";
    }
    if (relevance == nullptr) return text;
    return text + fmt::format("\n[evaluate]\nrelevance = {}  # Rows that share a label here should find each other.\n",
                              toml_text(relevance->array.name));
  }

 private:
  bool has(Use use) const { return std::ranges::count(roles_, use, &ArrayRole::use) > 0; }

  std::string lines_for(Use use) const {
    std::string text;
    for (const ArrayRole& role : roles_) text += role.use == use ? lines_of(role, dates_) : "";
    return text;
  }

  /// The labels that the user chose to measure by, or else those of the first task that can say which rows are alike.
  const ArrayRole* find_relevance() const {
    auto found = std::ranges::find(roles_, true, &ArrayRole::measures);
    if (found == roles_.end()) {
      found = std::ranges::find_if(roles_, [&](const ArrayRole& role) {
        return role.use == Use::kTask && role.type.starts_with("multi") && is_in_all_splits(role.array, file_);
      });
    }
    return found == roles_.end() ? nullptr : &*found;
  }

  void require_views() const {
    constexpr size_t kMostReasons = 5;
    if (has(Use::kView)) return;
    Words reasons;
    for (const ArrayRole& role : roles_) {
      if (!role.reason.empty() && reasons.size() < kMostReasons)
        reasons.push_back(printable(fmt::format(" `{}`: {}", role.array.name, role.reason)));
    }
    refuse("{} has no array that can be a view.{}", data_.source().name(), join(reasons, ";"));
  }

  std::string head() const {
    const ArraySource& source = data_.source();
    const std::string file = source.file().empty() ? "" : std::filesystem::absolute(source.file()).lexically_normal();
    if (!is_utf8(file)) refuse("The path {} is not UTF-8, so a config cannot name it. Rename it.", printable(file));
    const bool has_test = std::ranges::count(file_.splits, "test") > 0;
    std::string text =
        comment(fmt::format("For {}, with {} rows to learn from. The types are guesses from the values: check them.",
                            source.name(), training_rows(file_)));
    const auto groups = std::ranges::find(roles_, true, &ArrayRole::holds_out);
    const ArrayProfile* ids = groups == roles_.end() ? file_.find("ids") : &groups->array;
    if (has_test && ids != nullptr) text += shared_ids(*ids);
    if (follows_paper_) text += "\nmodel = \"dbn\"\n";
    text += fmt::format("\n[data]\nfile = {}\n", toml_text(file));
    if (groups != roles_.end()) text += fmt::format("groups = {}\n", toml_text(groups->array.name));
    if (const auto weights = std::ranges::find(roles_, Use::kWeights, &ArrayRole::use); weights != roles_.end())
      text += fmt::format("weights = {}\n", toml_text(weights->array.name));
    if (const auto batches = std::ranges::find(roles_, true, &ArrayRole::names_batches); batches != roles_.end())
      text += fmt::format("batch_key = {}\n", toml_text(batches->array.name));
    // The papers' models take a file's splits as they are.
    const bool is_measured = has(Use::kTask) || has(Use::kRelevance);
    if (follows_paper_ && is_measured && !has_test && !file.empty()) text += "test_fraction = 0.2\n";
    return text;
  }

  /// Of the rows, or of their groups.
  std::string shared_ids(const ArrayProfile& ids) const {
    if (ids.kind == Kind::kUnusable && ids.distinct == 0) return "";
    if (!ids.rows.contains("train") || !ids.rows.contains("test")) return "";
    const Dataset anchored = data_.anchored_at(ids.name).with_stand_ins({{"ids", {ids.name}}});
    const auto warning = shared_ids_warning(anchored.split("train").ids(), anchored.split("test").ids());
    if (warning) tell_("Warning: " + *warning);
    return warning ? comment(*warning) : "";
  }

  const Dataset& data_;
  const Warn& tell_;
  bool follows_paper_;
  std::string dates_;
  FileProfile file_;
  std::vector<ArrayRole> roles_;
};

}  // namespace

std::string propose_config(const Dataset& data, const Wishes& wishes, const Warn& tell) {
  return ConfigWriter(data, wishes, tell).text();
}

}  // namespace manywing
