#include "core/text.h"
#include "storage/files.h"
#include "tables/import.h"
#include "tables/joining.h"

namespace manywing {

std::shared_ptr<const ArraySource> read_files(const ImportRequest& request) {
  FileWatch watch;
  for (const std::string& source : request.sources) watch.add(file_of_source(source));
  std::vector<Source> sources = open_sources(request, Words(request.sources.size()), {});
  const RowOrder order = order_rows(sources, std::nullopt, request.options);
  add_ids(sources, order);
  for (Source& source : sources) {
    // The user has said what such a column is, whatever its heading.
    for (Table::Part& part : source.table.parts) {
      if (part.is_named_by_user && part.headings.size() == 1) part.headings.clear();
    }
  }
  std::map<const Table::Part*, TableArray> held;
  for (const Source& source : sources) {
    const Table& table = source.table;
    std::vector<TableArray> arrays = read_parts(table, table.parts, request.options.letter_case == "fold");
    for (size_t i = 0; i < arrays.size(); ++i) held.emplace(&table.parts[i], std::move(arrays[i]));
  }
  watch.require_unchanged();

  auto memory = std::make_shared<MemorySource>(false, join(request.sources, " + "));
  const auto add = [&](std::string name, const std::vector<PartOf>& givers) {
    const auto& [table, part] = givers[0];
    std::vector<const TableArray*> twins;
    for (const PartOf& giver : givers) twins.push_back(&held.at(giver.second));
    const bool is_ready = twins.size() == 1 && !order.places.contains(table->where());
    const auto array =
        std::make_shared<TableArray>(is_ready ? std::move(held.at(part)) : join_arrays(name, twins, order));
    while (memory->has("/" + name) || name == "names") name += "_";
    memory->add_array(name, array);
    if (!part->is_named_by_user) memory->name_loosely("/" + name);
  };
  for (const std::vector<PartOf>& givers : parts_by_name(sources)) {
    const std::string& name = givers[0].second->name;
    try {
      add(name, givers);
    } catch (const InputError&) {  // Columns of one name that differ matter only if the model needs one of them.
      for (const PartOf& giver : givers) add(plain_name(giver.first->where() + "_" + name), {giver});
    }
  }
  return memory;
}

}  // namespace manywing
