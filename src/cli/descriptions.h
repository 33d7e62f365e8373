#pragma once

#include "inference/trained_model.h"

namespace manywing {

// What `inspect` prints.

std::string describe_data(const std::filesystem::path& file);
/// How far it has come, and its results if it has finished.
std::string describe_run(const std::filesystem::path& folder);
std::string describe_model(const TrainedModel& model);
/// Up to `top` columns at each end of each topic, from the `views` that are named, or else from those that say most.
std::string describe_topics(const TrainedModel& model, const Words& views, size_t top);

}  // namespace manywing
