#include "kernels/cpu/vectors.h"
#include "models/network/bins.h"
#include "parallel/row_exchange.h"
#include "training/network/stages.h"

namespace manywing {

void fit_view_bins(const Context& context) {
  constexpr size_t kMostRows = 20'000;
  constexpr size_t kMostCells = 2'000'000;
  const Settings& settings = context.settings();
  for (size_t v = 0; v < settings.views.size(); ++v) {
    const ViewSettings& view = settings.views[v];
    const auto bins_of = [&](size_t member) {
      return context.model.parameters.at(settings.layer_of(member, LayerId::of_view(view.name)), Role::kBins).flat();
    };
    if (view.bins == 0 || !all_within(bins_of(0), 0)) continue;
    const ShardRows& rows = *context.data.training.views[v];
    DrawnRows drawn = context.data.draw_training_rows(Key(0).with("bins"),
                                                      std::clamp<size_t>(kMostCells / rows.columns(), 1, kMostRows));
    const OwnedInput own = rows.pick(drawn.places);
    drawn.leave_out_absent(own.window());
    const RowStore sample = gather_rows(own.values.window(), drawn.numbers, context.collective);
    const Matrix bins =
        context.collective.from_root("fitting the bins", [&] { return fit_bins(sample.window(), view.bins); });
    for (size_t member = 0; member < settings.members; ++member)
      std::ranges::copy(bins.flat(), bins_of(member).begin());
  }
}

}  // namespace manywing
