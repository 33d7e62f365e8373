#include "data/partition.h"

#include "core/errors.h"

namespace manywing {
namespace {

DataFile open_data(const Settings& settings) {
  if (settings.data.file.empty())
    refuse("No data file is named. Give --data FILE.h5, or `file` under [data] in the config.");
  return {settings.data.file, settings.views.front().array};
}

Deal deal_rows(const Settings& settings, const DataFile& file, const Split& whole, double test_fraction, size_t ranks) {
  if (whole.rows() == 0) refuse("{} has no rows to train on.", whole.where());
  const auto share = [](double fraction, size_t rows) {
    return static_cast<size_t>(fraction * static_cast<double>(rows) + 1e-6);
  };
  const size_t test = share(test_fraction, whole.rows());
  const size_t validation =
      file.has("validation")
          ? 0
          : std::min(share(settings.data.validation_fraction, whole.rows() - test), settings.data.max_validation_rows);
  return {whole.rows(), validation, settings.batch_size, settings.data.split_seed, ranks, test};
}

}  // namespace

Partition::Partition(const Settings& settings, size_t ranks)
    : file(open_data(settings)),
      whole(file.split("train")),
      test_fraction(file.has("test") ? 0 : settings.data.test_fraction.value_or(file.has_splits() ? 0 : 0.2)),
      deal(deal_rows(settings, file, whole, test_fraction, ranks)) {}

std::optional<Split> Partition::validation() const {
  if (file.has("validation")) return file.split("validation");
  return deal.held_out_rows() > 0 ? std::optional(whole.select(deal.list(true))) : std::nullopt;
}

std::optional<Split> Partition::test() const {
  const Split rows = file.has("test") ? file.split("test") : whole.select(deal.list_test());
  return rows.rows() > 0 ? std::optional(rows) : std::nullopt;
}

}  // namespace manywing
