#pragma once

#include <filesystem>
#include <string>

#include "manywing/model.h"

namespace manywing {

/// The model's retrieval and task metrics beside the baselines: the JSON that `manywing evaluate --json` prints.
std::string evaluate(const Model& model, const std::filesystem::path& data, const std::string& split = "test");
std::string evaluate(const Model& model, const Data& data);

}  // namespace manywing
