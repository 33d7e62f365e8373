#pragma once

#include <string>

namespace manywing {

/// The figures of a metrics.json as a table for people: the test rows', or else the validation rows'.
std::string result_table(const std::string& metrics_json);

}  // namespace manywing
