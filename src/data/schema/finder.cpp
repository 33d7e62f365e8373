#include "data/schema/finder.h"

#include <set>

#include "core/errors.h"
#include "core/text.h"
#include "data/sources/converted_arrays.h"

namespace manywing {
namespace {

/// AnnData's raw/X and layers have the columns of its X, but other values. Empty for any other array.
std::string layer_of(const std::string& path) {
  const std::string whole = "/" + path;
  return whole.substr(std::min({whole.find("/raw/"), whole.find("/layers/"), whole.size()}));
}

/// As `blood` is to `blood_new`, and to `blood_group`, which a column of text in that view's DataFrame makes.
bool are_kin(const std::string& one, const std::string& other) {
  const auto last_part = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  return last_part(one) == last_part(other) || one.starts_with(other + "_") || other.starts_with(one + "_");
}

ColumnMatch match_of(const ArrayForm& wanted, const ArrayForm& offer) {
  return match_columns(wanted.headings, offer.headings, wanted.synonyms, offer.synonyms);
}

bool could_pass_for(const ArrayForm& other, const ArrayForm& form) {
  if (other.name == form.name || form.name.starts_with(other.name + "[")) return false;
  if (!form.has_telling_headings()) return other.columns == form.columns;
  return other.headings.size() >= form.headings.size() && match_of(form, other).lacking.empty();
}

/// pandas numbers the columns that have no names, and those numbers move with them.
bool has_moved_numbers(const ArrayForm& offer) {
  const auto is_number = [](const std::string& name) { return counts_up({name}) && name.size() < 10; };
  const auto is_place = [&](const std::string& name) { return std::stoul(name) < offer.columns; };
  return !counts_up(offer.headings) && std::ranges::all_of(offer.headings, is_number) &&
         std::ranges::any_of(offer.headings, is_place);
}

/// Some columns of an array of the data; without `places`, all.
struct Piece {
  std::string array;
  std::vector<size_t> places = {};
};

class Finder {
 public:
  Finder(const Dataset& data, const std::vector<ArrayForm>& arrays)
      : data_(data), arrays_(arrays), is_file_(!data.source().file().empty()) {
    for (const char* name : {"validation", "train", "test"}) split_ = data.has(name) ? name : split_;
  }

  Dataset run() {
    std::vector<const ArrayForm*> open;
    for (const ArrayForm& form : arrays_) {
      if (form.is_wanted && !take_namesake(form)) open.push_back(&form);
    }
    if (!open.empty()) list_offers();
    // Views often have the same headings, such as f0, f1, f2. The widest goes first, and keeps its array to itself.
    std::ranges::stable_sort(open, std::greater(), [](const ArrayForm* form) { return form->headings.size(); });
    std::erase_if(open, [&](const ArrayForm* form) { return take_by_headings(*form); });
    for (const ArrayForm* form : open) {
      if (!take_by_width(*form, open) && form->is_view) refuse_lacking(*form);
    }
    return stand_ins_.empty() ? data_ : data_.with_stand_ins(std::move(stand_ins_));
  }

 private:
  ArrayForm describe(const std::string& name) const {
    const Split rows(data_.anchored_at(name), split_);
    const SharedArray array = rows.open(name);
    return {.name = name,
            .headings = rows.headings(name),
            .columns = array->columns(),
            .holds_text = array->holds_text(),
            .synonyms = rows.synonyms(name)};
  }

  void list_offers() {
    for (const std::string& name : arrays_under(data_.source(), split_ == "all" ? "/" : "/" + split_)) {
      try {
        offers_.push_back(describe(name));
      } catch (const InputError&) {  // An array that cannot be read offers nothing.
      }
    }
  }

  bool is_named_by_user(const std::string& array) const {
    return data_.source().is_named_by_user((split_ == "all" ? "/" : "/" + split_ + "/") + array);
  }

  bool take_namesake(const ArrayForm& form) {
    // Another split may have it.
    if (!data_.has_array(split_, form.name)) return data_.has_anywhere(form.name);
    const ArrayForm offer = describe(form.name);
    const bool is_sole = offer.columns == 1 && form.columns <= 1;
    if (offer.headings.empty() || !form.has_telling_headings()) {
      if (form.columns > 0 && offer.columns != form.columns && !is_named_by_user(offer.name)) return false;
    } else if (offer.headings != form.headings && !(is_sole && (is_file_ || !form.is_view))) {
      if (!match_of(form, offer).suffices()) return false;
    }
    take_whole(form, offer);
    return true;
  }

  /// All that may stand for an array. Another of the model's with the same columns never does, nor what stands for
  /// that.
  std::vector<const ArrayForm*> offers_for(const ArrayForm& form) const {
    Words rivals;
    for (const ArrayForm& other : arrays_) {
      if (could_pass_for(other, form)) rivals.push_back(other.name);
    }
    std::vector<const ArrayForm*> free;
    for (const ArrayForm& offer : offers_) {
      const auto belongs_to = [&](const std::string& rival) {
        return offer.name == rival || takers_.contains({offer.name, rival}) ||
               (are_kin(offer.name, rival) && !are_kin(offer.name, form.name));
      };
      if (layer_of(offer.name) == layer_of(form.name) && std::ranges::none_of(rivals, belongs_to))
        free.push_back(&offer);
    }
    return free;
  }

  static const ArrayForm& choose_among(std::vector<const ArrayForm*> offers, const ArrayForm& form) {
    const auto is_stranger = [&](const ArrayForm* offer) { return !are_kin(offer->name, form.name); };
    if (!std::ranges::all_of(offers, is_stranger)) std::erase_if(offers, is_stranger);
    if (offers.size() == 1 || !form.is_view) return *offers[0];
    Words names;
    for (const ArrayForm* offer : offers) names.push_back(offer->name);
    refuse(
        "The columns of `{0}` are in each of {1}. Name the one that is meant, as in {0}=FILE. Files are joined side by "
        "side, so give each batch of rows a command of its own.",
        form.name, shown(names));
  }

  bool take_by_headings(ArrayForm form) {
    // A sole column without a heading has the name of its array.
    if (form.headings.empty() && form.columns <= 1) form.headings = {form.name};
    if (!form.has_telling_headings()) return false;
    const std::vector<const ArrayForm*> offers = offers_for(form);
    std::vector<const ArrayForm*> sufficient;
    for (const ArrayForm* offer : offers) {
      if (2 * offer->headings.size() > form.headings.size() && match_of(form, *offer).suffices())
        sufficient.push_back(offer);
    }
    if (sufficient.empty()) return take_scattered(form, offers);
    const ArrayForm& offer = choose_among(sufficient, form);
    if (form.headings.size() > 1 && form.holds_text == offer.holds_text) {
      take_whole(form, offer);
      return true;
    }
    return take_scattered(form, {&offer});
  }

  /// Also if some columns stay lacking, so that those are named when the array is read.
  bool take_scattered(const ArrayForm& form, const std::vector<const ArrayForm*>& offers) {
    std::vector<std::vector<const ArrayForm*>> holders(form.headings.size());
    std::map<const ArrayForm*, std::vector<size_t>> places;
    for (const ArrayForm* offer : offers) {
      ColumnMatch match = match_of(form, *offer);
      if (match.lacking.size() == form.headings.size()) continue;
      match.require_no_doubt(data_.source().name(), "`" + form.name + "`");
      for (size_t c = 0; c < holders.size(); ++c) {
        if (match.places[c] != ColumnMatch::kLacking) holders[c].push_back(offer);
      }
      places[offer] = std::move(match.places);
    }
    std::vector<Piece> pieces;
    Words headings;
    for (size_t c = 0; c < holders.size(); ++c) {
      if (holders[c].empty()) continue;
      const ArrayForm& holder = choose_among(holders[c], form);
      if (pieces.empty() || pieces.back().array != holder.name) pieces.push_back({holder.name});
      pieces.back().places.push_back(places[&holder][c]);
      headings.push_back(form.headings[c]);
    }
    const bool is_complete = headings.size() == form.headings.size();
    if (pieces.empty() || (!is_complete && !form.is_view)) return false;
    take(form, std::move(pieces), headings);
    return true;
  }

  /// Without names to go by, the only array that is left of the right width, among those whose names say nothing.
  bool take_by_width(const ArrayForm& form, const std::vector<const ArrayForm*>& open) {
    std::vector<const ArrayForm*> fitting;
    for (const ArrayForm* offer : offers_for(form)) {
      const bool names_decide =
          offer->has_telling_headings() && (form.has_telling_headings() || (form.columns == 1 && offers_.size() > 1));
      const auto next = takers_.lower_bound({offer->name, ""});
      const bool is_taken = offer->name == "ids" || (next != takers_.end() && next->first == offer->name);
      // A LIBSVM file may have columns that training never saw.
      const bool is_wider = offer->columns > form.columns && counts_up(offer->headings) && counts_up(form.headings) &&
                            Split(data_.anchored_at(offer->name), split_).open(offer->name)->is_sparse();
      if (!names_decide && !is_taken && !is_named_by_user(offer->name) && offer->holds_text == form.holds_text &&
          (offer->columns == form.columns || is_wider))
        fitting.push_back(offer);
    }
    const auto is_rival = [&](const ArrayForm* other) {
      return other != &form && other->is_view && !stand_ins_.contains(other->name) && other->columns == form.columns &&
             other->holds_text == form.holds_text;
    };
    if (fitting.size() == 1 && std::ranges::none_of(open, is_rival)) {
      take_whole(form, *fitting[0]);
      return true;
    }
    if (fitting.empty() || !form.is_view) return false;
    refuse("Several arrays have {0}, and no names tell which is `{1}`. Name each file, as in {1}=FILE.",
           counted(form.columns, "column"), form.name);
  }

  void take_whole(const ArrayForm& form, const ArrayForm& offer) {
    if (form.headings.empty() && form.columns > 1 && has_moved_numbers(offer)) {
      Words numbers;
      for (size_t c = 0; c < form.columns; ++c) numbers.push_back(std::to_string(c));
      const ColumnMatch match = match_columns(numbers, offer.headings);
      match.require_all(data_.source().name(), "`" + form.name + "`");
      return take(form, {{offer.name, match.places}}, {});
    }
    if (form.columns > 0 && form.holds_text != offer.holds_text) {
      const bool has_surplus = form.has_telling_headings() && offer.headings.size() > form.headings.size();
      if (!has_surplus || !take_scattered(form, {&offer})) take(form, {{offer.name}}, offer.headings);
      return;
    }
    takers_.emplace(offer.name, form.name);
    if (offer.name == form.name) return;
    stand_ins_[form.name] = {offer.name};
    if (data_.has_array(split_, offer.name + "_mask")) stand_ins_[form.name + "_mask"] = {offer.name + "_mask"};
  }

  void take(const ArrayForm& form, std::vector<Piece> pieces, const Words& headings) {
    for (const Piece& piece : pieces) takers_.emplace(piece.array, form.name);
    const auto open = [data = data_, form, pieces, headings](const std::string& split) {
      std::vector<SharedArray> arrays;
      for (const Piece& piece : pieces) {
        SharedArray array = Split(data.anchored_at(piece.array), split).open(piece.array);
        if (!piece.places.empty()) array = pick_columns(array, piece.places);
        if (form.columns > 0)
          array = form.holds_text ? as_texts(array, form.takes_numbers) : as_numbers(array, form.name);
        arrays.push_back(array);
      }
      return headings.empty() ? side_by_side(arrays) : with_headings(side_by_side(arrays), headings);
    };
    stand_ins_[form.name] = {pieces[0].array, open};
  }

  void refuse_lacking(const ArrayForm& form) const {
    // Reading it will say what is wrong with a namesake, or with the layout of a file.
    if (is_file_ || (data_.has_array(split_, form.name) && (form.columns > 1 || !form.has_telling_headings()))) return;
    Words names;
    for (const ArrayForm& offer : offers_) names.push_back(offer.headings.size() == 1 ? offer.headings[0] : offer.name);
    const std::string lacking =
        form.has_telling_headings()
            ? fmt::format("{} {} of the view", form.columns == 1 ? "column" : "columns", shown(form.headings))
            : fmt::format("{} of the view", counted(form.columns, "column"));
    refuse(
        "{} lacks the {} \"{}\". It has {}. To do without that view, list the others in --views, or in Python in "
        "`views`.",
        data_.source().name(), lacking, form.name, shown(names));
  }

  const Dataset& data_;
  const std::vector<ArrayForm>& arrays_;
  bool is_file_;
  std::string split_ = "all";
  std::vector<ArrayForm> offers_;
  std::set<std::pair<std::string, std::string>> takers_;  ///< an array of the data, and one that it stands for
  Dataset::StandIns stand_ins_;
};

}  // namespace

Dataset find_arrays(const Dataset& data, const std::vector<ArrayForm>& arrays) { return Finder(data, arrays).run(); }

}  // namespace manywing
