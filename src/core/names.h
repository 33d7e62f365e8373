#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace manywing {

using Words = std::vector<std::string>;

// What the names of columns and the ids of rows say.

/// Whether people usually give this name, in any case, to the ids of rows, or to their labels.
bool is_id_name(std::string_view name);
bool is_label_name(std::string_view name);
/// Whether it is empty, or what pandas calls an index without a name.
bool is_unnamed(std::string_view name);
/// The first of `names` that equals `name` in any letter case.
std::optional<std::size_t> place_of_name(const std::vector<std::string>& names, std::string_view name);
/// Such as "sample_id" or "PassengerId", which are the rows' ids only if they never repeat.
bool ends_in_id(std::string_view name);

/// Whether these are whole numbers that rise by one, and so only say where a row or a column stands.
bool counts_up(const std::vector<std::string>& names);

/// A warning that so many test rows have the id of a training row, if any has.
std::optional<std::string> shared_ids_warning(const std::vector<std::string>& training,
                                              const std::vector<std::string>& test);

struct ColumnMatch {
  static constexpr std::size_t kLacking = -1;

  std::vector<std::size_t> places;  ///< of each wanted column among those offered
  std::vector<std::string> lacking;
  std::vector<std::string> doubtful;  ///< names that repeat, so that their columns may have been mixed up

  /// Whether it lacks some, but no more than a twentieth of at least a hundred. A view can do without those.
  bool lacks_few() const;
  bool suffices() const { return lacking.empty() || lacks_few(); }
  /// Refuses lacking and doubtful columns. `user` is what wants them.
  void require_all(const std::string& where, const std::string& user) const;
  void require_no_doubt(const std::string& where, const std::string& user) const;
};

/// A column may have a synonym beside its heading, as a gene has an id and a symbol. Ensembl ids decide first, and then
/// synonyms. A heading matches exactly, or else in any letter case. The repeats of a heading match anndata's NAME and
/// NAME-1, or else each other in their order, which is doubtful if any column has moved.
ColumnMatch match_columns(const Words& wanted, const Words& offered, const Words& wanted_synonyms = {},
                          const Words& offered_synonyms = {});

/// An array that a model reads, or one that new data offers.
struct ArrayForm {
  std::string name;
  std::vector<std::string> headings;  ///< empty if its columns have no names
  std::size_t columns = 0;
  bool holds_text = false;
  bool is_view = false;   ///< if not, the data may lack it, or have it several times
  bool is_wanted = true;  ///< if not, it is known only so that it is not taken for another
  Words synonyms = {};
  Words kept_marks = {};       ///< its categories that look like marks for a missing cell, such as "NA"
  bool takes_numbers = false;  ///< whether a number could be one of its texts

  bool has_telling_headings() const { return !headings.empty() && !counts_up(headings); }
};

}  // namespace manywing
