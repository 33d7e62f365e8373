#include "report/labels.h"

#include "data/schema/block_reader.h"

namespace manywing {

NamedColumns::NamedColumns(const Split& split, const std::optional<Encoding>& encoding) : rows(split.rows()) {
  if (!encoding) return;
  names = encoding->column_names();
  const OwnedInput field = read_field(split, *encoding);
  for (size_t r = 0; r < rows.size(); ++r)
    field.values.window().for_each_nonzero(r, [&](size_t column, float /*value*/) { rows[r].push_back(column); });
}

std::string NamedColumns::text(size_t row, size_t most) const {
  Words shown;
  for (size_t i = 0; i < std::min(most, rows[row].size()); ++i) shown.push_back(names[rows[row][i]]);
  return join(shown) + (rows[row].size() > most ? ", ..." : "");
}

std::optional<Encoding> labels_for(const TrainedModel& model, const Split& split) {
  if (split.has(model.settings.evaluate.relevance))
    return relevance_encoding(model.settings.evaluate.relevance, {split});
  for (const Encoding& task : model.schema.tasks) {
    if ((task.domain == Domain::kClass || task.domain == Domain::kLabels) && split.has(task.array)) return task;
  }
  return std::nullopt;
}

}  // namespace manywing
