#include "inference/linear_baseline.h"

#include "data/field_reader.h"

namespace manywing {
namespace {

std::vector<Field> read_views(const TrainedModel& model, const Split& split) {
  std::vector<Field> fields;
  for (const Encoding& view : model.schema.unwhitened_views()) fields.push_back(read_field(split, view));
  return fields;
}

}  // namespace

std::optional<LinearBaseline> LinearBaseline::fit(const TrainedModel& for_queries, const TrainedModel* for_gallery,
                                                  const Selection& selection) {
  constexpr size_t kSampleRows = 5000;
  constexpr size_t kMostColumns = 100'000;
  const auto is_too_wide = [](const Encoding& view) { return view.width() > kMostColumns; };
  if (std::ranges::any_of(for_queries.schema.unwhitened_views(), is_too_wide)) return std::nullopt;
  const Split all = selection.training.value_or(selection.rows);
  const Key key = Key(for_queries.settings.data.split_seed).with("linear baseline");
  const Split sample = all.select(draw_rows(key, all.rows(), kSampleRows));
  try {
    const std::vector<Field> own = read_views(for_queries, sample);
    if (for_gallery == nullptr) {
      const LinearMap components = fit_pca(inputs_of(own), for_queries.dimensions());
      return LinearBaseline{components, components};
    }
    auto [first, second] =
        fit_cca(inputs_of(own), inputs_of(read_views(*for_gallery, sample)), for_queries.dimensions());
    return LinearBaseline{std::move(first), std::move(second)};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Vectors mapped_vectors(const LinearMap& map, const TrainedModel& model, const Split& split) {
  Vectors vectors;
  const std::vector<Encoding> encodings = model.schema.unwhitened_views();
  for_each_block(split, pointers_to(encodings), [&](size_t /*first*/, std::vector<Field>& views) {
    vectors.append(map.apply(inputs_of(views)).window(), split.rows());
  });
  return vectors;
}

}  // namespace manywing
