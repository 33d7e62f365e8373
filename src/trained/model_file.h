#pragma once

#include "storage/sealed_file.h"
#include "trained/trained_model.h"

namespace manywing {

/// In a run folder: the data that `train` has imported.
inline constexpr const char* kImportedFile = "imported.h5";

/// docs/model-format.md describes both. A checkpoint is a model file with more in it.
inline constexpr Format kModelFormat{"manywing-model", 5};
inline constexpr Format kCheckpointFormat{"manywing-checkpoint", 5};

extern const FileKind kModelFile;

void write_model(const TrainedModel& model, const Node& root);
TrainedModel read_model(const Node& root);

// The two parts of those. The description is everything but the parameters.
void write_description(const TrainedModel& model, const Node& root);
TrainedModel read_description(const Node& root);
Parameters read_parameters(const Node& root, const TrainedModel& described);

void save_model(const TrainedModel& model, const fs::path& path);
/// Refuses to replace a file that is not a model.
void save_model_safely(const TrainedModel& model, const fs::path& path);
/// `path` may be a run folder.
TrainedModel load_model(const fs::path& path);
/// What to tell the user of a model that came from there.
Words warnings_of_loaded(const TrainedModel& model, const fs::path& file_or_run);
fs::path model_path(const fs::path& file_or_run);

/// One row that is not a weight is written 1-D.
void write_array(const Node& group, const std::string& name, ConstWindow values);
void write_parameters(const Parameters& parameters, const Node& group);
/// All matrices under `group`, by their paths from there.
Arrays read_arrays(const Node& group);

}  // namespace manywing
