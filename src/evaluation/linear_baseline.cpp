#include "evaluation/linear_baseline.h"

#include "data/schema/block_reader.h"

namespace manywing {
namespace {

std::vector<OwnedInput> read_views(const TrainedModel& model, const Split& split) {
  std::vector<OwnedInput> fields;
  for (const Encoding& view : model.schema.unwhitened_views()) fields.push_back(read_field(split, view));
  return fields;
}

std::optional<LinearBaseline> fit_alone(const TrainedModel& for_queries, const TrainedModel* for_gallery,
                                        const Selection& selection) {
  constexpr size_t kSampleRows = 5000;
  constexpr size_t kMostColumns = 100'000;
  const auto is_too_wide = [](const Encoding& view) { return view.width() > kMostColumns; };
  if (std::ranges::any_of(for_queries.schema.unwhitened_views(), is_too_wide)) return std::nullopt;
  const Split all = selection.training.value_or(selection.rows);
  const Key key = Key(for_queries.settings.data.split_seed).with("linear baseline");
  const Split sample = all.select(draw_rows(key, all.rows(), kSampleRows));
  try {
    const std::vector<OwnedInput> own = read_views(for_queries, sample);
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

}  // namespace

std::optional<LinearBaseline> LinearBaseline::fit(const TrainedModel& for_queries, const TrainedModel* for_gallery,
                                                  const Selection& selection, const SharedWork& work) {
  const Bytes packed = work.collective().from_root("fitting the linear baseline", [&] {
    const BlasThreads one(1, 1);  // The last bits of OpenBLAS vary with its threads, and so with the ranks.
    Bytes bytes;
    const std::optional<LinearBaseline> found = fit_alone(for_queries, for_gallery, selection);
    if (!found) return bytes;
    for (const LinearMap* map : {&found->queries, &found->gallery}) {
      map->views.pack(bytes);
      pack(bytes, map->weight);
    }
    return bytes;
  });
  if (packed.empty()) return std::nullopt;
  Unpacker unpacker(packed);
  const auto take_map = [&] { return LinearMap{BalancedViews(unpacker), unpacker.take<Matrix>()}; };
  return LinearBaseline{take_map(), take_map()};
}

Vectors mapped_vectors(const LinearMap& map, const TrainedModel& model, const Split& split, const SharedWork& work) {
  return vectors_of(model.settings, split, model.schema.unwhitened_views(), work, "projecting the rows for a baseline",
                    [&](std::span<const Input> views, Vectors& own) {
                      const BlasThreads one(1, 1);
                      own.append(map.apply(views).window());
                    });
}

}  // namespace manywing
