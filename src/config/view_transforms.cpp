// The transforms that a network gives a view by default. docs/configuration.md has them as a table.
#include <cmath>

#include "config/defaults.h"
#include "core/errors.h"
#include "core/limits.h"

namespace manywing {
namespace {

bool has_long_tailed_counts(const ViewFacts& view) { return view.holds_counts() && view.skewed_share > 0.4; }

std::string projection(const char* name, const ViewFacts& view, size_t columns) {
  return fmt::format("{}:{}", name, std::min({columns, view.columns, limits::kParameters / (view.columns + 1)}));
}

/// Without labels to say which matter, it takes more rows to tell more components from noise.
std::string whitening(const ViewFacts& view, const Resolution& draft) {
  constexpr size_t kFewest = 32;
  const auto supported =
      std::clamp(static_cast<size_t>(std::sqrt(draft.data.rows) / 2), kFewest, ViewFacts::kMostComponents);
  return projection("whiten", view, learns_from_views(draft.settings) ? supported : ViewFacts::kMostComponents);
}

Words column_by_column(const ViewFacts& view) {
  // Standardising would fill in the zeros.
  if (view.columns > ViewFacts::kMostExamined && view.is_mostly_zeros())
    return {view.has_like_columns || view.is_signed ? "unit" : "log1p"};
  if (has_long_tailed_counts(view)) return {"log1p", "standardize"};
  return view.skewed_share > 0 ? Words{"unskew", "standardize"} : Words{"standardize"};
}

Words for_measurements(const ViewFacts& view, const Resolution& draft) {
  // Labels can pick among the weak components of any columns. Without them, only those of histograms help.
  const bool is_whitened = view.is_redundant && (view.takes_root() || !learns_from_views(draft.settings));
  if (!is_whitened) return view.is_histogram ? Words{"sqrt", "standardize"} : column_by_column(view);
  Words steps = column_by_column(view);
  if (view.takes_root()) steps = view.is_histogram ? Words{"sqrt"} : Words{"sqrt", "standardize"};
  steps.push_back(whitening(view, draft));
  return steps;
}

Words with_components(Words steps, const ViewFacts& view) {
  constexpr size_t kComponents = 64;
  steps.insert(steps.end(), {projection("denoise", view, kComponents), "unit"});
  return steps;
}

/// The main components of counts, tags or text, whatever a row's total. A rare column says more than a common one.
Words for_counts(ViewType type, const ViewFacts& view) {
  if (view.holds_text) return with_components({"sqrt", "idf", "unit"}, view);
  if (traits_of(type).domain == Domain::kBinary)
    return with_components(view.is_mostly_zeros() ? Words{"idf", "unit"} : Words{"unit"}, view);
  return with_components(view.is_signed ? Words{"unit"} : Words{"sqrt", "unit", "scale"}, view);
}

Words for_few_numbers(const ViewFacts& view, const Resolution& draft) {
  constexpr size_t kFewestForCosines = 4;
  Words steps = column_by_column(view);
  if (!learns_from_views(draft.settings)) return steps;
  // The cosine of a single number is only its sign.
  if (view.columns < kFewestForCosines) steps.insert(steps.end(), {"rbf:32", "standardize", "balance"});
  // A few counts tend to rise and fall together with a row's total, which is all that their cosine would show.
  if (view.columns >= kFewestForCosines && has_long_tailed_counts(view)) return {"log1p", whitening(view, draft)};
  return steps;
}

}  // namespace

bool learns_from_views(const Settings& settings) { return settings.has_agreement() && !settings.has_heads(); }

Words transform_for(ViewType type, const ViewFacts& view, const Resolution& draft) {
  const bool is_real = type == ViewType::kReal;
  if (!is_real && type != ViewType::kCount && traits_of(type).domain != Domain::kBinary)
    return traits_of(type).transform;
  const bool has_batches = !draft.settings.data.batch_key.empty();
  if (view.is_narrow() && is_real) return for_few_numbers(view, draft);
  if (view.is_narrow() && has_batches && type == ViewType::kCount) return {"log1p", "standardize"};

  const bool wants_components = !view.is_narrow() && (has_batches || learns_from_views(draft.settings));
  const bool is_examined = view.columns <= ViewFacts::kMostExamined;
  if (wants_components && (!is_real || !is_examined || view.is_like_counts())) return for_counts(type, view);
  if (!is_real) return type == ViewType::kCount && !view.is_whole ? Words{"log1p"} : traits_of(type).transform;
  if (view.holds_weights()) return {"sqrt", "unit"};
  if (!is_examined) return column_by_column(view);
  const Words steps = for_measurements(view, draft);
  if (steps.back().starts_with("whiten")) return steps;
  // Columns in one unit matter as much as they vary.
  if (wants_components && view.has_one_scale && !view.is_histogram) return with_components({}, view);
  return has_batches ? with_components(steps, view) : steps;
}

}  // namespace manywing
