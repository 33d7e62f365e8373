#include "advice/roles.h"

#include <set>

#include "advice/leaks.h"
#include "advice/role_names.h"
#include "advice/task_types.h"
#include "advice/view_types.h"
#include "config/write.h"
#include "core/names.h"
#include "core/text.h"
#include "data/batches/held_out.h"

namespace manywing {
namespace {

using Kind = ArrayProfile::Kind;
using Target = Wishes::Target;
using Use = ArrayRole::Use;

constexpr const char* kLabel = "it is a label";
constexpr const char* kOneSubject = "the rows that share it are of one subject";

bool predicts_quantity(const ArrayRole& label) { return label.type == "regression" || label.type == "poisson"; }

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
  Roles(const Dataset& data, const FileProfile& file, const Wishes& wishes, const Warn& tell)
      : data_(data), file_(file), wishes_(wishes), tell_(tell) {
    for (const ArrayProfile& array : file.arrays) add_role(array, short_name(array));
  }

  std::vector<ArrayRole> run() {
    for (const std::string& name : wishes_.labels)
      make_label(find(name, "--labels", kLabel), Use::kTask, wishes_.target);
    if (!wishes_.relevance.empty()) make_label(find(wishes_.relevance, "--relevance", kLabel), Use::kRelevance);
    if (!wishes_.groups.empty()) make_groups(find(wishes_.groups, "--groups", "it names the groups"));
    if (!wishes_.weights.empty()) make_weights(find(wishes_.weights, "--weights", "it has the weights"));
    if (!has_named_labels() && !wishes_.has_roles) guess_labels();
    find_groups();
    if (!wishes_.batch_key.empty()) make_batches(find(wishes_.batch_key, "--batch-key", "it names the batches"));
    labels_ = known_labels({groups()});
    for (ArrayRole& role : roles_) {
      if (role.use != Use::kNone) continue;
      offer_as_view(role);
      if ((wishes_.has_roles || role.array.is_text) && role.array.kind == Kind::kUnusable) object_to(role.array);
    }
    for (ArrayRole& role : roles_) {
      for (const auto& [place, labels] : labels_) {
        if (role.use == Use::kView || role.use == Use::kDisabled) keep_apart(role, roles_[place], labels);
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
  bool has_named_labels() const { return !wishes_.labels.empty() || !wishes_.relevance.empty(); }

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

  /// An array by its path, by the name of its table or by its heading; or else a column of one, which is then
  /// no input for the `reason`.
  ArrayRole& find(const std::string& name, const char* flag, const char* reason) {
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
          return take_column(p, c, reason);
      }
      known.push_back(array.name);
      if (array.columns > 1 && array.columns <= 100)
        known.insert(known.end(), array.headings.begin(), array.headings.end());
    }
    refuse("{}: {} has no array or column \"{}\". {}", flag, data_.source().name(), name,
           printable(suggest(name, known)));
  }

  ArrayRole& take_column(size_t whole, size_t column, const char* reason) {
    roles_[whole].excluded[column] = reason;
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
    if (target == Target::kGuessed && holds_class_codes(role.array)) target = Target::kClasses;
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
    if (use == Use::kTask && target == Target::kGuessed) tell_type_of_whole_numbers(role);
  }

  /// Their values do not show whether they are classes or a quantity. Python's users hear it as a warning, so only
  /// where there is real doubt.
  void tell_type_of_whole_numbers(const ArrayRole& label) const {
    const ArrayProfile& array = label.array;
    if (array.is_text || !array.is_whole || array.columns > 1 ||
        array.distinct <= (wishes_.has_roles ? kFewClasses : 2))
      return;
    const bool is_number = predicts_quantity(label);
    tell_(fmt::format("Taking {} for {}. If that is wrong, set tasks.{}.type to \"{}\".", shown(label.name),
                      is_number ? "a quantity" : fmt::format("{} classes", array.distinct), toml_key(label.name),
                      is_number ? "multiclass" : "regression"));
  }

  bool could_be_label(const ArrayProfile& array) const {
    if (data_.source().is_single_cell() && array.columns > 1) return false;
    return looks_like_labels(array) && (!task_type(array).empty() || holds_class_codes(array)) &&
           misfit(array, true).empty();
  }

  void guess_labels() {
    take_labels_by_name(false);
    for (size_t p = 0; p < roles_.size() && std::ranges::none_of(roles_, is_label); ++p) {
      const Words& headings = roles_[p].array.headings;
      const auto is_usual = [](const std::string& name) {
        return std::set<std::string>{"class", "label", "target"}.contains(lower(name));
      };
      const auto found = std::ranges::find_if(headings, is_usual);
      const bool is_table = roles_[p].array.kind == Kind::kReal && !roles_[p].array.is_sparse && headings.size() > 1;
      if (found != headings.end() && is_table && misfit(roles_[p].array, false).empty())
        make_label(take_column(p, found - headings.begin(), kLabel), Use::kTask);
    }
    if (std::ranges::none_of(roles_, is_label)) take_labels_by_name(true);
  }

  /// Of single columns it takes one, since any other may well be an input.
  void take_labels_by_name(bool are_categories) {
    const ArrayRole* column = nullptr;
    for (ArrayRole& role : roles_) {
      if (role.use != Use::kNone || !could_be_label(role.array) || is_named_category(role.array) != are_categories)
        continue;
      if (role.array.columns == 1 && column != nullptr) {
        if (find_leaks(labels_of(*column, {groups()}), role.array).is_copy) continue;
        refuse("{} and {} are both named like labels. Say which to predict with --labels NAME, which may be repeated.",
               shown(column->array.name), shown(role.array.name));
      }
      make_label(role, Use::kTask);
      if (data_.source().is_single_cell()) return;  // Each modality may have its copy.
      if (role.array.columns == 1) column = &role;
    }
  }

  KnownLabels labels_of(const ArrayRole& label, const Words& groupings) const {
    const Split rows = rows_to_look_at(data_.anchored_at(label.array.name), file_, groupings, wishes_.overrides);
    return {rows, label.array, predicts_quantity(label)};
  }

  /// By the place of their role.
  std::map<size_t, KnownLabels> known_labels(const Words& groupings) const {
    std::map<size_t, KnownLabels> all;
    for (size_t p = 0; p < roles_.size(); ++p) {
      if (is_label(roles_[p])) all.emplace(p, labels_of(roles_[p], groupings));
    }
    return all;
  }

  /// The array that rows are held out by, or nothing.
  std::string groups() const {
    const auto found = std::ranges::find(roles_, true, &ArrayRole::holds_out);
    return found == roles_.end() ? "" : found->array.name;
  }

  std::optional<size_t> groups_in(const ArrayProfile& array, const std::string& path) const {
    if (!misfit(array, true).empty()) return std::nullopt;
    return count_groups(Split(data_.anchored_at(array.name), file_.splits[0]), path);
  }

  void make_groups(ArrayRole& role) const {
    const std::string problem = is_label(role) ? kLabel : misfit(role.array, true);
    if (!problem.empty()) refuse("--groups: \"{}\" cannot be used: {}.", printable(role.array.name), problem);
    role.use = Use::kGroups;
    role.reason = "it names the groups";
    role.holds_out = true;
  }

  void make_weights(ArrayRole& role) const {
    const std::string problem = role.use != Use::kNone ? "it has another role" : misfit(role.array, true);
    if (!problem.empty()) refuse("--weights: \"{}\" cannot be used: {}.", printable(role.array.name), problem);
    role.use = Use::kWeights;
  }

  /// They may be the groups as well.
  void make_batches(ArrayRole& role) const {
    const bool is_free = role.use == Use::kNone || role.use == Use::kGroups;
    const std::string problem = is_free ? misfit(role.array, false) : "it has another role";
    if (!problem.empty()) refuse("--batch-key: \"{}\" cannot be used: {}.", printable(role.array.name), problem);
    if (role.use == Use::kNone) role.use = Use::kBatches;
    role.names_batches = true;
  }

  /// Repeated ids are groups, and so are subjects whose rows share their label. Of several, the largest are held out,
  /// since the smaller ones usually lie within them.
  void find_groups() {
    if (std::ranges::none_of(roles_, is_label)) return;
    const auto ids = std::ranges::find(roles_, "ids", [](const ArrayRole& role) { return role.array.name; });
    std::multimap<size_t, size_t> found;  // the places of roles, by their number of groups
    std::string so_far = groups();
    if (ids != roles_.end() && ids->use == Use::kNone && so_far.empty()) {
      if (const auto count = groups_in(ids->array, "ids")) found.emplace(*count, ids - roles_.begin());
      if (!found.empty()) so_far = "ids";
    }
    for (size_t p = 0; p < file_.arrays.size(); ++p) {
      for (size_t c = 0; c < file_.arrays[p].columns && c < kMostProfiledColumns; ++c) {
        const std::optional<size_t> count = count_subjects(roles_[p], c, so_far);
        if (!count) continue;
        if (roles_[p].array.columns > 1) take_column(p, c, kOneSubject);
        found.emplace(*count, roles_[p].array.columns > 1 ? roles_.size() - 1 : p);
      }
    }
    for (const auto& [count, place] : found) take_as_groups(roles_[place], count);
  }

  /// The number of a column's values, if it is named like subjects and the rows of each share their label. Many
  /// individuals need not.
  std::optional<size_t> count_subjects(const ArrayRole& role, size_t column, const std::string& groups_so_far) const {
    const ArrayProfile& array = role.array;
    const bool is_alone = array.columns == 1;
    const bool has_codes = array.is_text || array.whole_ranges.contains(column);
    if (role.use != Use::kNone || array.name == "ids" || role.excluded.contains(column) || !has_codes)
      return std::nullopt;
    if (!names_subjects(array.heading(column)) && !(is_alone && names_subjects(last_name(array)))) return std::nullopt;
    const std::string path = is_alone ? array.name : array.name + "[" + array.heading(column) + "]";
    const std::optional<size_t> count = groups_in(array, path);
    // A `name` or an `index` with a few values is an ordinary category.
    if (!count || (*count <= kFewClasses && is_id_name(is_alone ? last_name(array) : array.heading(column))))
      return std::nullopt;
    if (*count > kFewClasses && names_individuals(is_alone ? last_name(array) : array.heading(column))) return count;
    // Which rows will be test rows depends on the answer, so those of both answers are left alone.
    for (const auto& [place, labels] : known_labels({groups_so_far, wishes_.groups.empty() ? path : groups_so_far})) {
      if (shares_labels(labels, path)) return count;
    }
    return std::nullopt;
  }

  void take_as_groups(ArrayRole& role, size_t count) {
    role.use = Use::kGroups;
    role.reason = role.array.name == "ids" ? "the rows' ids repeat" : kOneSubject;
    role.holds_out = groups().empty();
    const std::string name = shown(role.array.headings.size() == 1 ? role.array.headings[0] : role.array.name);
    if (!role.holds_out) {
      if (role.array.name != "ids") tell_(fmt::format("Leaving out {}: {}.", name, role.reason));
      return;
    }
    tell_(fmt::format("Taking {} for {} groups: {}. It is no input, and held-out rows are whole groups.{}", name, count,
                      role.reason, role.array.name == "ids" ? "" : " If it is an input, rename it."));
  }

  std::string misfit(const ArrayProfile& array, bool is_label) const {
    if (!array.rows.contains(file_.splits[0]) || (!is_label && !is_in_all_splits(array, file_)))
      return "not in every split";
    const size_t rows = training_rows(file_);
    return array.rows.at(file_.splits[0]) == rows ? "" : fmt::format("it has not {} rows, as the others have", rows);
  }

  /// Only the user can say that they are not, by naming the labels.
  bool may_be_stray_labels(const ArrayProfile& array) const {
    if (has_named_labels() || (is_named_category(array) && !labels_.empty())) return false;
    return looks_like_labels(array) && array.kind != Kind::kReal &&
           (array.columns == 1 || !data_.source().is_single_cell());
  }

  /// A column that rises by one can be a year or a day, unless it only shows how the file is sorted. If it starts as
  /// the numbers of rows do, the labels must also change with it.
  bool is_row_number(const ArrayProfile& array, size_t counter) const {
    const double start = array.whole_ranges.at(counter).first;
    const bool starts_as_rows_do = start == 0 || start == 1;
    bool helps = false;
    for (const auto& [place, labels] : labels_) {
      if ((starts_as_rows_do || !labels.is_quantity) && labels.are_sorted()) return true;
      helps = helps || (roles_[place].use == Use::kTask && (!starts_as_rows_do || labels.drift()));
    }
    return !helps;
  }

  void offer_as_view(ArrayRole& role) const {
    const ArrayProfile& array = role.array;
    role.type = view_type(array);
    role.reason = role.type.empty() ? array.description() : misfit(array, false);
    if (!role.reason.empty()) return;
    if (data_.source().is_single_cell()) role.reason = single_cell_objection(array);
    if (role.reason.empty() && may_be_stray_labels(array)) {
      role.reason = "It looks like labels, which are no input.";
      tell_(fmt::format("Leaving out {}: it looks like labels. If it is an input, enable it.", shown(array.name)));
    }
    role.use = role.reason.empty() ? Use::kView : Use::kDisabled;
    if (role.use == Use::kDisabled) return;
    for (const auto& [column, reason] : array.useless) exclude(role, column, reason);
    for (const size_t column : array.counters) {
      if (is_row_number(array, column))
        exclude(role, column, "it only numbers the rows, which could give away their order");
    }
  }

  void keep_apart(ArrayRole& role, const ArrayRole& label, const KnownLabels& labels) const {
    if (role.use == Use::kDisabled && role.array.columns > 1) return;
    Leaks leaks = find_leaks(labels, role.array);
    // A gene is a measurement, however well it marks a type of cell. So is a number that is given to predict another.
    const bool is_given_number = wishes_.has_roles && label.type == "regression" && !role.array.is_text;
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
      remark(role, fmt::format("{} decides the label {} by itself. Leave it out, unless new rows will have it. If it "
                               "names subjects, make it the groups.",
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
  const Wishes& wishes_;
  const Warn& tell_;
  std::vector<ArrayRole> roles_;
  std::map<size_t, KnownLabels> labels_;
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
  return Roles(data, file, wishes, tell).run();
}

}  // namespace manywing
