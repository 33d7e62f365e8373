#include "run/checkpoint.h"

#include "inference/model_file.h"

namespace manywing {

Bytes seal_checkpoint(const Snapshot& snapshot, const std::string& log) {
  return seal_hdf5(kCheckpointFormat, [&](const Node& root) {
    write_model(snapshot.model, root);
    const Bytes record = serialize_record(snapshot.record);
    root.write<std::uint8_t>("record", std::vector<std::uint8_t>(record.begin(), record.end()), {record.size()},
                             Stored::kUint8);
    const Node state = root.create_group("state");
    for (const auto& [name, values] : snapshot.state) write_array(state, name, values);
    write_parameters(snapshot.best, root.create_group("best"));
    write_parameters(snapshot.model.inherited_values, root.create_group("inherited"));
    root.write_text("log", log);
  });
}

Record read_record(const Node& root) {
  require_readable_version(root, kCheckpointFormat);
  const auto bytes = root.open("record").read_all<std::uint8_t>();
  return parse_record({bytes.begin(), bytes.end()});
}

Progress read_progress(const Node& root) {
  return {read_record(root), read_arrays(root.open("state")), Parameters(read_arrays(root.open("best")))};
}

std::string read_log(const Node& root) { return root.open("log").read_text(); }

}  // namespace manywing
