#include "run/checkpoint.h"

#include "trained/model_file.h"

namespace manywing {

void write_checkpoint(const Snapshot& snapshot, const std::string& log, const Node& root) {
  write_model(snapshot.model, root);
  const Bytes record = serialize_record(snapshot.record);
  root.write<std::uint8_t>("record", std::vector<std::uint8_t>(record.begin(), record.end()), {record.size()},
                           Stored::kUint8);
  const Node state = root.create_group("state");
  for (const auto& [name, values] : snapshot.state) write_array(state, name, values);
  write_parameters(snapshot.best, root.create_group("best"));
  write_parameters(snapshot.model.inherited_values, root.create_group("inherited"));
  root.write_text("log", log);
}

Record read_record(const Node& root) {
  require_readable_version(root, kCheckpointFormat);
  const auto bytes = root.open("record").read_all<std::uint8_t>();
  return parse_record({bytes.begin(), bytes.end()});
}

Parameters read_best(const Node& root) { return Parameters(read_arrays(root.open("best"))); }

void read_state(const Node& root, const std::string& name, Window target) {
  const Node stored = root.open("state/" + name);
  const Shape shape = stored.shape();
  if (shape.empty() || shape.back() != target.columns || stored.size() != target.flat().size())
    refuse("{} is not {} x {}, as the file's config says.", stored.where(), target.rows, target.columns);
  stored.read(0, shape.front(), target.data);
}

std::string read_log(const Node& root) { return root.open("log").read_text(); }

}  // namespace manywing
