#include "data/partition.h"

#include "core/errors.h"

namespace manywing {
namespace {

RowAssignment assign_rows(const Dataset& data, const Settings& settings, size_t ranks) {
  const DataFacts facts = facts_of(data);
  const HeldOut held_out = held_out_rows(settings.data, facts);
  return {facts.rows, held_out.validation, settings.batch_size, settings.data.split_seed, ranks, held_out.test};
}

}  // namespace

DataFacts facts_of(const Dataset& anchored) {
  const Split whole = anchored.split("train");
  if (whole.rows() == 0) refuse("{} has no rows to train on.", whole.where());
  return {whole.rows(), anchored.has_splits(), anchored.has("validation"), anchored.has("test")};
}

Partition::Partition(const Dataset& anchored, const Settings& settings, size_t ranks)
    : data(anchored), whole(data.split("train")), assignment(assign_rows(data, settings, ranks)) {}

std::optional<Split> Partition::validation() const {
  if (data.has("validation")) return data.split("validation");
  const Split rows = whole.select(assignment.rows_for(RowAssignment::Use::kValidation));
  return rows.rows() > 0 ? std::optional(rows) : std::nullopt;
}

std::optional<Selection> Partition::test() const {
  const bool is_stored = data.has("test");
  const Split rows = is_stored ? data.split("test") : whole.select(assignment.rows_for(RowAssignment::Use::kTest));
  if (rows.rows() == 0) return std::nullopt;
  return Selection{"test", rows, is_stored ? whole : training()};
}

}  // namespace manywing
