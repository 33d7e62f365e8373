#include "advice/role_names.h"

#include <set>

#include "core/errors.h"
#include "core/names.h"
#include "core/text.h"

namespace manywing {
namespace {

/// Its words in lower case and in one, apart from the `padding`.
std::string stem_of(const std::string& name, const std::set<std::string>& padding) {
  Words words = words_in(name);
  std::erase_if(words, [&](const std::string& word) { return padding.contains(word); });
  return join(words, "");
}

/// Also with a word for the split, as in "labels_tr".
bool is_named_like_labels(const std::string& name) {
  const std::string stem = stem_of(name, {"tr", "trn", "train", "te", "tst", "test", "val", "all", "true"});
  return is_label_name(stem) || stem == "celltype";
}

/// Without the words that only say that it is numbered.
std::string thing_named(const std::string& name) {
  return stem_of(name, {"id", "no", "nr", "nbr", "num", "number", "code"});
}

}  // namespace

std::string last_name(const ArrayProfile& array) { return array.name.substr(array.name.rfind('/') + 1); }

std::string flat_name(const std::string& path) {
  constexpr std::string_view kMark = "{split}";
  std::string name = path;
  std::ranges::replace(name, '/', '_');
  for (size_t at = name.find(kMark); at != std::string::npos; at = name.find(kMark)) {
    name.erase(at, kMark.size());
    if (at < name.size() && name[at] == '_') name.erase(at, 1);
    if (at > 0 && name[at - 1] == '_') name.erase(at - 1, 1);
  }
  return name.empty() ? "x" : name;
}

bool looks_like_labels(const ArrayProfile& array) {
  return array.kind == ArrayProfile::Kind::kRanking || is_named_like_labels(flat_name(array.name)) ||
         is_named_like_labels(last_name(array));
}

bool is_named_category(const ArrayProfile& array) {
  return array.columns == 1 && lower(last_name(array)) == "category";
}

bool is_named_class(const ArrayProfile& array) {
  return array.columns == 1 &&
         std::ranges::any_of(Words{last_name(array), array.heading(0)}, [](const std::string& name) {
           return std::set<std::string>{"class", "classes", "category"}.contains(thing_named(name));
         });
}

bool names_individuals(const std::string& heading) {
  static const std::set<std::string> kNames{"patient", "subject",    "subj",   "usubj",   "participant", "donor",
                                            "person",  "individual", "animal", "speaker", "mrn"};
  const std::string thing = thing_named(heading);
  return kNames.contains(thing) || (thing.ends_with("id") && kNames.contains(thing.substr(0, thing.size() - 2)));
}

bool names_subjects(const std::string& heading) {
  static const std::set<std::string> kNames{"customer", "customerid", "user", "userid", "pid"};
  return is_id_name(heading) || ends_in_id(heading) || names_individuals(heading) ||
         kNames.contains(thing_named(heading));
}

}  // namespace manywing
