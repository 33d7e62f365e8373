// Finds wanted columns among those offered, by their headings and their synonyms.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/errors.h"
#include "core/names.h"
#include "core/text.h"

namespace manywing {
namespace {

bool has_repeats(const Words& names) {
  return std::unordered_set<std::string_view>(names.begin(), names.end()).size() < names.size();
}

Words in_lower_case(Words names) {
  std::ranges::transform(names, names.begin(), lower);
  return names;
}

/// Such as ENSG00000141510 or ENSMUSG00000059552, without the version after its dot. Empty for any other name.
std::string_view ensembl_id(std::string_view name) {
  constexpr size_t kDigits = 11;
  const size_t digits = name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  if (!name.starts_with("ENS") || digits == std::string_view::npos) return {};
  const size_t end = std::min(name.size(), name.find_first_not_of("0123456789", digits));
  const bool ends_there = name.substr(end).find_first_not_of(".0123456789") == std::string_view::npos;
  return end - digits == kDigits && ends_there ? name.substr(0, end) : std::string_view();
}

/// Of each column, from whichever of its names is one. None if no column has any.
Words ensembl_ids(const Words& headings, const Words& synonyms) {
  Words ids;
  for (const Words* names : {&headings, &synonyms}) {
    for (size_t c = 0; c < names->size(); ++c) {
      if (ensembl_id((*names)[c]).empty()) continue;
      ids.resize(headings.size());
      ids[c] = ensembl_id((*names)[c]);
    }
  }
  return ids;
}

/// As anndata's var_names_make_unique has them: the second column of a name is NAME-1, and the third NAME-2.
Words with_numbered_twins(const Words& names) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string_view, size_t> numbers;
  Words unique = names;
  for (size_t c = 0; c < names.size(); ++c) {
    const auto [number, is_first] = numbers.try_emplace(names[c], 0);
    if (is_first) continue;
    while (!taken.insert(unique[c]).second) unique[c] = fmt::format("{}-{}", names[c], ++number->second);
  }
  return unique;
}

/// The headings of one side, with its twins numbered if the other side has been through that. It shows this by a
/// numbered name. Genes, which have synonyms, need no such proof, because the later twin may have been filtered out.
Words comparable(const Words& headings, const Words& synonyms, const Words& others) {
  if (!has_repeats(headings) || has_repeats(others)) return headings;
  const Words numbered = with_numbered_twins(headings);
  const std::unordered_set<std::string_view> known(others.begin(), others.end());
  for (size_t c = 0; c < headings.size(); ++c) {
    if (numbered[c] != headings[c] && (!synonyms.empty() || known.contains(numbered[c]))) return numbered;
  }
  return headings;
}

/// Pairs columns in several rounds, each of which compares one kind of name among the columns that are left.
class Pairing {
 public:
  Pairing(size_t wanted, size_t offered) : places_(wanted, ColumnMatch::kLacking), is_taken_(offered) {}

  bool is_complete() const { return std::ranges::count(places_, ColumnMatch::kLacking) == 0; }

  /// Passes over names that are empty or repeat.
  void pair_unique(const Words& wanted, const Words& offered) {
    for (const auto& [name, columns] : by_name(wanted, offered)) {
      if (!name.empty() && columns.wanted.size() == 1 && columns.offered.size() == 1)
        pair(columns.wanted[0], columns.offered[0]);
    }
  }

  /// The repeats of a name are paired in their order.
  void pair_all(const Words& wanted, const Words& offered) {
    for (const auto& [name, columns] : by_name(wanted, offered)) {
      const size_t pairs = std::min(columns.wanted.size(), columns.offered.size());
      for (size_t i = 0; i < pairs; ++i) pair(columns.wanted[i], columns.offered[i]);
      if (pairs > 0 && columns.wanted.size() != columns.offered.size()) {
        uneven_.push_back(columns.wanted[0]);
      } else if (pairs > 1) {
        twins_.push_back(columns.wanted[0]);
      }
    }
  }

  ColumnMatch result(const Words& wanted) const {
    ColumnMatch match{places_, {}, {}};
    std::vector<size_t> found;
    for (size_t c = 0; c < wanted.size(); ++c)
      places_[c] == ColumnMatch::kLacking ? match.lacking.push_back(wanted[c]) : found.push_back(places_[c]);
    std::vector<size_t> doubtful = uneven_;
    // Where any column has moved, twins may have changed places too.
    if (!std::ranges::is_sorted(found)) doubtful.insert(doubtful.end(), twins_.begin(), twins_.end());
    std::ranges::sort(doubtful);
    for (const size_t c : doubtful) match.doubtful.push_back(wanted[c]);
    return match;
  }

 private:
  struct Namesakes {
    std::vector<size_t> wanted;
    std::vector<size_t> offered;
  };

  std::unordered_map<std::string_view, Namesakes> by_name(const Words& wanted, const Words& offered) const {
    std::unordered_map<std::string_view, Namesakes> all;
    for (size_t c = 0; c < wanted.size() && !offered.empty(); ++c) {
      if (places_[c] == ColumnMatch::kLacking) all[wanted[c]].wanted.push_back(c);
    }
    for (size_t c = 0; c < offered.size(); ++c) {
      if (is_taken_[c]) continue;
      if (const auto found = all.find(offered[c]); found != all.end()) found->second.offered.push_back(c);
    }
    return all;
  }

  void pair(size_t wanted, size_t offered) {
    places_[wanted] = offered;
    is_taken_[offered] = true;
  }

  std::vector<size_t> places_;
  std::vector<bool> is_taken_;
  // The first wanted column of each name that repeats, as often on both sides or not.
  std::vector<size_t> twins_;
  std::vector<size_t> uneven_;
};

}  // namespace

bool ColumnMatch::lacks_few() const {
  constexpr size_t kFewestColumns = 100;
  constexpr size_t kColumnsForOneLacking = 20;
  return !lacking.empty() && places.size() >= kFewestColumns && lacking.size() * kColumnsForOneLacking <= places.size();
}

void ColumnMatch::require_all(const std::string& where, const std::string& user) const {
  const char* noun = lacking.size() == 1 ? "column" : "columns";
  if (!lacking.empty())
    refuse("{} lacks the {} {}, which {} needs. Add or rename the {}.", where, noun, shown(lacking), user, noun);
  require_no_doubt(where, user);
}

void ColumnMatch::require_no_doubt(const std::string& where, const std::string& user) const {
  if (doubtful.empty()) return;
  refuse(
      "There is more than one column {}, and nothing tells which in {} is the one that {} needs. Keep the columns of "
      "training in their order, or give each its own name.",
      shown(doubtful), where, user);
}

ColumnMatch match_columns(const Words& wanted, const Words& offered, const Words& wanted_synonyms,
                          const Words& offered_synonyms) {
  Pairing pairing(wanted.size(), offered.size());
  pairing.pair_unique(ensembl_ids(wanted, wanted_synonyms), ensembl_ids(offered, offered_synonyms));
  if (!counts_up(wanted_synonyms) && !counts_up(offered_synonyms)) {
    pairing.pair_unique(wanted_synonyms, offered_synonyms);
    pairing.pair_unique(wanted, offered_synonyms);
    pairing.pair_unique(wanted_synonyms, offered);
  }
  if (pairing.is_complete()) return pairing.result(wanted);
  const Words wanted_headings = comparable(wanted, wanted_synonyms, offered);
  const Words offered_headings = comparable(offered, offered_synonyms, wanted);
  pairing.pair_all(wanted_headings, offered_headings);
  if (!pairing.is_complete()) pairing.pair_all(in_lower_case(wanted_headings), in_lower_case(offered_headings));
  return pairing.result(wanted);
}

}  // namespace manywing
