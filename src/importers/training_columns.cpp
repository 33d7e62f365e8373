#include "importers/training_columns.h"

#include "storage/array_reader.h"

namespace manywing {

TrainingColumns::TrainingColumns(const std::vector<Table>& tables, const Node& root) {
  for (const Table& table : tables) {
    for (size_t c = 0; c < table.names.size(); ++c) {
      if (c == table.id_column) continue;
      values.insert(table.names[c]);
      if (table.kinds[c] == Table::Kind::kText) texts.insert(table.names[c]);
    }
  }
  if (!root.has("train")) return;
  for (const std::string& name : root.open("train").children()) {
    const Node array = root.open("train/" + name);
    if (name == "ids" || array.is_group()) continue;
    const std::string heading = array.text_attribute(kHeadingAttribute).value_or(name);
    values.insert(heading);
    if (array.holds_text()) texts.insert(heading);
    if (!root.has("names/" + name)) continue;
    for (const std::string& column : root.open("names/" + name).read_texts()) values.insert(column);
  }
}

}  // namespace manywing
