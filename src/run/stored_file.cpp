#include "run/stored_file.h"

#include "run/checkpoint.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

constexpr const char* kReading = "reading a model or a checkpoint";

/// Gives the other ranks, which have no arrays yet, those of the root.
void broadcast_parameters(Parameters& parameters, Collective& collective) {
  Bytes shapes;
  for (const auto& [path, parameter] : parameters) {
    pack(shapes, path);
    pack(shapes, std::array{parameter.rows(), parameter.columns()});
  }
  collective.broadcast(shapes);
  collective.together(kReading, [&] {
    for (Unpacker unpacker(shapes); !unpacker.done() && !collective.is_root();) {
      const auto path = unpacker.take<std::string>();
      const auto [rows, columns] = unpacker.take<std::array<size_t, 2>>();
      parameters.set(path, Matrix(rows, columns));
    }
  });
  for (auto& [path, parameter] : parameters) collective.broadcast_values(parameter.flat());
}

}  // namespace

std::optional<StoredFile> StoredFile::share(const std::function<std::optional<Node>()>& find, Collective& collective) {
  StoredFile file(collective);
  file.name_ = collective.from_root(kReading, [&] {
    file.root_ = find();
    return file.root_ ? file.root_->file() : "";
  });
  return file.name_.empty() ? std::nullopt : std::optional(file);
}

TrainedModel StoredFile::description() const {
  std::optional<TrainedModel> model;
  const Bytes image = collective_->from_root(kReading, [&] {
    model = read_description(*root_);
    return seal_hdf5(kModelFormat, [&](const Node& root) { write_description(*model, root); });
  });
  collective_->together(kReading, [&] {
    if (!model) model = read_description(unseal_hdf5(image, name_));
  });
  broadcast_parameters(model->inherited_values, *collective_);
  return std::move(*model);
}

Parameters StoredFile::parameters(const TrainedModel& described) const {
  Parameters parameters;
  collective_->on_root(kReading, [&] { parameters = read_parameters(*root_, described); });
  broadcast_parameters(parameters, *collective_);
  return parameters;
}

Progress StoredFile::progress() const {
  Progress progress;
  progress.record = parse_record(collective_->from_root(kReading, [&] {
    progress.best = read_best(*root_);
    return serialize_record(read_record(*root_));
  }));
  progress.load_state = [file = *this](const std::string& name, Window target) {
    file.collective_->on_root(kReading, [&] { read_state(*file.root_, name, target); });
    file.collective_->broadcast_values(target.flat());
  };
  return progress;
}

std::string StoredFile::log() const {
  return collective_->from_root(kReading, [&] { return read_log(*root_); });
}

}  // namespace manywing
