#include "advice/roles.h"

#include <regex>
#include <set>

#include "advice/leaks.h"
#include "advice/view_types.h"
#include "core/names.h"
#include "core/text.h"

namespace manywing {
namespace {

using Kind = ArrayProfile::Kind;
using Target = Wishes::Target;
using Use = ArrayRole::Use;

/// Whether whole numbers are more likely a quantity than the numbers of classes.
bool is_quantity(const ArrayProfile& array) {
  if (array.is_text) return false;
  const bool numbers_classes =
      array.lowest <= 1 && array.highest - array.lowest + 1 == static_cast<double>(array.distinct);
  const bool hardly_repeats = 5 * array.distinct > array.rows.begin()->second && array.rows.size() == 1;
  if (array.distinct > 20 && !numbers_classes && (array.name.ends_with(']') || hardly_repeats)) return true;
  return array.distinct > 30 && lower(array.name).starts_with("target");
}

std::string task_type(const ArrayProfile& array) {
  switch (array.kind) {
    case Kind::kReal:
      return "regression";
    case Kind::kCount:
      return "poisson";
    case Kind::kBinary:
      return array.is_one_hot ? "multiclass" : "multilabel";
    case Kind::kClasses:
      if (is_quantity(array)) return "regression";
      return array.columns == 1 ? "multiclass" : "";
    case Kind::kRanking:
      return "ranking";
    case Kind::kTags:
      return "multilabel";
    case Kind::kDates:
      return 2 * array.distinct <= array.rows.begin()->second ? "multiclass" : "";
    default:
      return "";
  }
}

/// Empty if the array cannot be what the user says.
std::string task_type(const ArrayProfile& array, Target target) {
  std::string guess = task_type(array);
  if (target == Target::kGuessed || guess.empty()) return guess;
  if (target == Target::kNumbers) return array.is_text ? "" : guess == "poisson" ? guess : "regression";
  if (array.columns == 1) return array.kind == Kind::kTags ? guess : "multiclass";
  return array.kind == Kind::kBinary ? guess : "";
}

std::string last_name(const ArrayProfile& array) { return array.name.substr(array.name.rfind('/') + 1); }

/// Without slashes, or the mark of the split.
std::string flat_name(const std::string& path) {
  std::string name = std::regex_replace(path, std::regex(R"([_/]?\{split\}[_/]?)"), "");
  std::ranges::replace(name, '/', '_');
  return name.empty() ? "x" : name;
}

/// Also with a word for the split, as in "labels_tr".
bool is_named_like_labels(const std::string& name) {
  const std::set<std::string> padding{"tr", "trn", "train", "te", "tst", "test", "val", "all", "true"};
  Words words = words_in(name);
  std::erase_if(words, [&](const std::string& word) { return padding.contains(word); });
  return is_label_name(join(words, "")) || join(words, "") == "celltype";
}

bool looks_like_labels(const ArrayProfile& array) {
  return array.kind == Kind::kRanking || is_named_like_labels(flat_name(array.name)) ||
         is_named_like_labels(last_name(array));
}

/// Such as PC1, PC2 and PC3, which only number the axes of an embedding.
bool number_axes(const Words& headings) {
  const std::string stem = headings[0].substr(0, headings[0].find_last_not_of("0123456789") + 1);
  Words numbers;
  for (const std::string& heading : headings) {
    const size_t digits = heading.find_first_not_of('0', stem.size());
    numbers.push_back(heading.starts_with(stem) ? heading.substr(std::min(digits, heading.size() - 1)) : "");
  }
  return counts_up(numbers) && (numbers[0] == "0" || numbers[0] == "1");
}

/// Measurements are counts, or have names for their columns. So few columns that they could be a position need both.
bool holds_measurements(const ArrayProfile& array) {
  constexpr size_t kMostAxesOfPosition = 3;
  const bool are_counts = array.is_whole && array.lowest >= 0;
  const bool are_named = !array.headings.empty() && !number_axes(array.headings);
  return array.columns > kMostAxesOfPosition ? are_counts || are_named : are_counts && are_named;
}

/// Why an array of a single-cell file is no input by default, or nothing.
std::string single_cell_objection(const ArrayProfile& array) {
  const auto has = [&](const char* part) { return ("/" + array.name).find(part) != std::string::npos; };
  if (has("/obs/")) return "It annotates the cells, and may have been worked out from them.";
  if (has("/layers/") || has("/raw/")) return "It is another form of X.";
  const bool is_embedding = has("/obsm/X_") || has("/obsm/spatial") || (has("/obsm/") && !holds_measurements(array));
  return is_embedding ? "It is an embedding or a position of the cells." : "";
}

class Roles {
 public:
  Roles(const Dataset& data, const FileProfile& file, const Warn& tell) : data_(data), file_(file), tell_(tell) {
    for (const ArrayProfile& array : file.arrays) add_role(array, short_name(array));
  }

  std::vector<ArrayRole> run(const Wishes& wishes) {
    for (const std::string& name : wishes.labels) make_label(find(name, "--labels"), Use::kTask, wishes.target);
    if (!wishes.relevance.empty()) make_label(find(wishes.relevance, "--relevance"), Use::kRelevance);
    if (wishes.labels.empty() && wishes.relevance.empty() && !wishes.has_roles) guess_labels();
    for (ArrayRole& role : roles_) {
      if (is_label(role)) continue;
      offer_as_view(role);
      if (wishes.has_roles && role.array.kind == Kind::kUnusable) object_to(role.array);
    }
    for (ArrayRole& role : roles_) {
      for (const ArrayRole& label : roles_) {
        if ((role.use == Use::kView || role.use == Use::kDisabled) && is_label(label))
          keep_apart(role, label, wishes.has_roles);
      }
      if (role.use == Use::kView && holds_answers_on_a_scale(role.array, role.excluded)) role.type = "ordinal";
      if (role.use == Use::kView && role.excluded.size() == role.array.columns) {
        role.use = Use::kNone;
        role.reason = role.excluded.begin()->second;
      }
    }
    return roles_;
  }

 private:
  static bool is_label(const ArrayRole& role) { return role.use == Use::kTask || role.use == Use::kRelevance; }

  std::string short_name(const ArrayProfile& array) const {
    if (!data_.source().is_single_cell()) return flat_name(array.name);
    const Words path = split_at(array.name, '/');
    return path.size() == 3 && path[0] == "mod" && path[2] == "X" ? path[1] : path.back();
  }

  ArrayRole& add_role(const ArrayProfile& array, std::string name) {
    if (std::ranges::count(roles_, name, &ArrayRole::name) > 0) name = flat_name(array.name);
    while (std::ranges::count(roles_, name, &ArrayRole::name) > 0) name += "_";
    return roles_.emplace_back(ArrayRole{array, name, Use::kNone, "", "", {}, {}});
  }

  /// An array by its path, by the name of its table or by its heading; or else a column of one.
  ArrayRole& find(const std::string& name, const char* flag) {
    const std::array<std::function<bool(const ArrayRole&)>, 3> ways{
        [&](const ArrayRole& role) { return role.array.name == name; },
        [&](const ArrayRole& role) { return lower(role.name) == lower(name); },
        [&](const ArrayRole& role) { return role.array.columns == 1 && lower(role.array.heading(0)) == lower(name); }};
    for (const auto& way : ways) {
      if (const auto found = std::ranges::find_if(roles_, way); found != roles_.end()) return *found;
    }
    Words known;
    for (size_t p = 0; p < roles_.size(); ++p) {
      const ArrayProfile& array = roles_[p].array;
      for (size_t c = 0; c < array.headings.size(); ++c) {
        if (lower(array.headings[c]) == lower(name) || array.name + "[" + array.headings[c] + "]" == name)
          return take_column(p, c);
      }
      known.push_back(array.name);
      if (array.columns > 1 && array.columns <= 100)
        known.insert(known.end(), array.headings.begin(), array.headings.end());
    }
    refuse("{}: {} has no array or column \"{}\". {}", flag, data_.source().name(), name,
           printable(suggest(name, known)));
  }

  ArrayRole& take_column(size_t whole, size_t column) {
    roles_[whole].excluded[column] = "it is a label";
    const std::string heading = roles_[whole].array.headings[column];
    const std::string path = roles_[whole].array.name + "[" + heading + "]";
    ArrayProfile array = profile_array(data_, file_.splits, path);
    array.mask = roles_[whole].array.mask;
    return add_role(array, flat_name(heading));
  }

  /// To an input that cannot be one. A column of names may come along in a table, but bad numbers are a fault.
  void object_to(const ArrayProfile& array) const {
    if (data_.source().is_single_cell() && !single_cell_objection(array).empty()) return;
    if (!array.is_text) refuse("{} cannot be a view. {}", shown(array.name), array.problem);
    tell_(fmt::format("Leaving out {}. {}", shown(array.name), array.problem));
  }

  void make_label(ArrayRole& role, Use use, Target target = Target::kGuessed) const {
    const char* flag = use == Use::kTask ? "--labels" : "--relevance";
    if (role.array.kind == Kind::kMask) role.array.kind = Kind::kClasses;
    const bool is_readable = role.array.kind != Kind::kUnusable || role.array.distinct > 0;
    if (target == Target::kClasses && role.array.columns == 1 && is_readable && role.array.kind != Kind::kTags)
      role.array.kind = Kind::kClasses;
    role.type = task_type(role.array, target);
    if (role.type.empty() || (use == Use::kRelevance && !role.type.starts_with("multi"))) {
      refuse("{}: \"{}\" cannot {}. It is {}", flag, printable(role.array.name),
             use == Use::kTask ? "be predicted" : "say which rows are alike", role.array.description());
    }
    if (const std::string problem = misfit(role.array, true); !problem.empty())
      refuse("{}: \"{}\" cannot be used: {}.", flag, printable(role.array.name), problem);
    if (role.use != Use::kTask) role.use = use;
    role.measures = use == Use::kRelevance;
  }

  void guess_labels() {
    for (ArrayRole& role : roles_) {
      if (!looks_like_labels(role.array) || task_type(role.array).empty() || !misfit(role.array, true).empty())
        continue;
      if (data_.source().is_single_cell() && role.array.columns > 1) continue;
      make_label(role, Use::kTask);
      if (data_.source().is_single_cell()) return;  // Each modality may have its copy.
    }
    for (size_t p = 0; p < roles_.size() && std::ranges::none_of(roles_, is_label); ++p) {
      const Words& headings = roles_[p].array.headings;
      const auto is_usual = [](const std::string& name) {
        return std::set<std::string>{"class", "label", "target"}.contains(lower(name));
      };
      const auto found = std::ranges::find_if(headings, is_usual);
      const bool is_table = roles_[p].array.kind == Kind::kReal && !roles_[p].array.is_sparse && headings.size() > 1;
      if (found != headings.end() && is_table && misfit(roles_[p].array, false).empty())
        make_label(take_column(p, found - headings.begin()), Use::kTask);
    }
  }

  std::string misfit(const ArrayProfile& array, bool is_label) const {
    if (!array.rows.contains(file_.splits[0]) || (!is_label && !is_in_all_splits(array, file_)))
      return "not in every split";
    const size_t rows = training_rows(file_);
    return array.rows.at(file_.splits[0]) == rows ? "" : fmt::format("it has not {} rows, as the others have", rows);
  }

  void offer_as_view(ArrayRole& role) const {
    const ArrayProfile& array = role.array;
    role.type = view_type(array);
    role.reason = role.type.empty() ? array.description() : misfit(array, false);
    if (!role.reason.empty()) return;
    if (data_.source().is_single_cell()) role.reason = single_cell_objection(array);
    // Beside named labels, an array that looks like labels too would give them away.
    if (role.reason.empty() && looks_like_labels(array) && array.kind != Kind::kReal &&
        (array.columns == 1 || !data_.source().is_single_cell())) {
      role.reason = "It looks like labels, which are no input.";
      tell_(fmt::format("Leaving out {}: it looks like labels. If it is an input, enable it.", shown(array.name)));
    }
    role.use = role.reason.empty() ? Use::kView : Use::kDisabled;
    if (role.use == Use::kDisabled) return;
    for (const auto& [column, reason] : array.useless) exclude(role, column, reason);
  }

  void keep_apart(ArrayRole& role, const ArrayRole& label, bool has_roles) const {
    if (role.use == Use::kDisabled && role.array.columns > 1) return;
    Leaks leaks = find_leaks(data_, file_.splits[0], role.array, label.array);
    // A gene is a measurement, however well it marks a type of cell. So is a number that is given to predict another.
    const bool is_given_number = has_roles && label.type == "regression" && !role.array.is_text;
    if (is_given_number) leaks.is_copy = false;
    if (is_given_number || (data_.source().is_single_cell() && last_name(role.array) == "X"))
      std::ranges::copy(std::exchange(leaks.copies, {}), std::back_inserter(leaks.deciding));
    const std::string reason = fmt::format("it only renames the label {}", shown(label.name));
    if (leaks.is_copy || leaks.copies.size() == role.array.columns) {
      tell_(fmt::format("Leaving out {}: {}.", shown(role.array.name), reason));
      role.use = Use::kNone;
      role.reason = reason;
      return;
    }
    if (role.use == Use::kDisabled) return;
    for (const size_t column : leaks.copies) exclude(role, column, reason);
    for (const size_t column : leaks.deciding) {
      if (role.excluded.contains(column)) continue;
      remark(role, fmt::format("{} decides the label {} by itself. Leave it out, unless new rows will have it.",
                               title(role, column), shown(label.name)));
    }
  }

  static std::string title(const ArrayRole& role, size_t column) {
    if (role.array.columns == 1) return shown(role.array.name);
    return fmt::format("{} of {}", shown(role.array.heading(column)), shown(role.array.name));
  }

  void exclude(ArrayRole& role, size_t column, const std::string& reason) const {
    if (role.excluded.emplace(column, reason).second)
      tell_(fmt::format("Leaving out {}: {}.", title(role, column), reason));
  }

  void remark(ArrayRole& role, const std::string& text) const {
    role.remarks.push_back(text);
    tell_("Warning: " + text);
  }

  const Dataset& data_;
  const FileProfile& file_;
  const Warn& tell_;
  std::vector<ArrayRole> roles_;
};

}  // namespace

size_t training_rows(const FileProfile& file) {
  std::map<size_t, size_t> counts{{0, 0}};
  for (const ArrayProfile& array : file.arrays) {
    if (array.rows.contains(file.splits[0])) ++counts[array.rows.at(file.splits[0])];
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return std::pair(entry.second, entry.first); })
      ->first;
}

bool is_in_all_splits(const ArrayProfile& array, const FileProfile& file) {
  return std::ranges::all_of(Words{"test", "validation"}, [&](const std::string& split) {
    return std::ranges::count(file.splits, split) == 0 || array.rows.contains(split);
  });
}

std::vector<ArrayRole> assign_roles(const Dataset& data, const FileProfile& file, const Wishes& wishes,
                                    const Warn& tell) {
  return Roles(data, file, tell).run(wishes);
}

}  // namespace manywing
