#include "training/checkpoint.h"

#include "inference/model_file.h"

namespace manywing {

Bytes seal_checkpoint(const TrainedModel& model, const Progress& progress) {
  return seal_hdf5(kCheckpointFormat, [&](const Node& root) {
    write_model(model, root);
    const Bytes record = serialize_record(progress.record);
    root.write<std::uint8_t>("record", std::vector<std::uint8_t>(record.begin(), record.end()), {record.size()},
                             Stored::kUint8);
    write_arrays(progress.state, root.create_group("state"));
    write_arrays(progress.best, root.create_group("best"));
    write_arrays(model.inherited_values, root.create_group("inherited"));
    root.write_text("log", progress.log);
  });
}

Record read_record(const Node& root) {
  require_readable_version(root, kCheckpointFormat);
  const auto bytes = root.open("record").read_all<std::uint8_t>();
  return parse_record({bytes.begin(), bytes.end()});
}

Progress read_progress(const Node& root) {
  return {read_record(root), read_arrays(root.open("state")), read_arrays(root.open("best")),
          root.open("log").read_text()};
}

}  // namespace manywing
