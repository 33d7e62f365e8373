#include "data/schema/own_columns.h"

#include "core/text.h"
#include "data/schema/matching.h"

namespace manywing {
namespace {

struct OwnColumns {
  SharedArray array;
  Words missing = {};  ///< the headings of those that the data lacks
};

OwnColumns find_own_columns(const Split& split, const Encoding& encoding) {
  SharedArray array = split.open(encoding.array);
  if (const SharedArray packed = encoding.unpacks ? nullptr : array->as_packed()) array = packed;
  if (encoding.headings.empty())
    return {encoding.exclude.empty() ? array : pick_columns(array, columns_kept(encoding, *array, {}))};
  // The usual case, without a copy of what may be many names.
  if (array->headings() == encoding.headings && (encoding.synonyms.empty() || array->synonyms() == encoding.synonyms))
    return {array};
  const Words offered = split.headings(encoding.array);
  if (offered.empty() || offered.size() + encoding.headings.size() == 2) return {array};
  const Words synonyms = split.synonyms(encoding.array);
  const bool synonyms_agree = synonyms.empty() || encoding.synonyms.empty() || synonyms == encoding.synonyms;
  if (offered == encoding.headings && synonyms_agree) return {array};

  const ColumnMatch match = match_columns(encoding.headings, offered, encoding.synonyms, synonyms);
  // A LIBSVM file ends at the last column that it uses.
  const bool ends_early = array->is_sparse() && counts_up(offered) && counts_up(encoding.headings) &&
                          offered.front() == encoding.headings.front() && !split.source().is_single_cell();
  if (ends_early) return {pick_columns(array, match.places)};
  const bool takes_gaps = encoding.key.starts_with("views.") && !encoding.holds_labels();
  if (!takes_gaps || !match.lacks_few()) match.require_all(array->where(), encoding.key);
  match.require_no_doubt(array->where(), encoding.key);
  return {pick_columns(array, match.places, Lacking::kMissing), match.lacking};
}

}  // namespace

SharedArray with_own_columns(const Split& split, const Encoding& encoding) {
  return find_own_columns(split, encoding).array;
}

Words column_warnings(const Split& split, const Encoding& encoding) {
  const auto [array, missing] = find_own_columns(split, encoding);
  Words warnings;
  if (!missing.empty()) {
    warnings.push_back(fmt::format("{} lacks {} of the {} columns of {}, which count as missing: {}.", array->where(),
                                   missing.size(), encoding.headings.size(), printable(encoding.key), shown(missing)));
  }
  if (!encoding.unpacks && split.open(encoding.array)->as_packed()) {
    warnings.push_back(fmt::format(
        "The model is from manywing 0.1, and takes the numbers of {} as they are stored. Train it again to have "
        "netCDF's scale_factor, valid_range and the like applied.",
        array->where()));
  }
  return warnings;
}

}  // namespace manywing
