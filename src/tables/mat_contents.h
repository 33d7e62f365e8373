#pragma once

#include <string>
#include <vector>

namespace manywing {

struct MatEntry {
  std::string name;  ///< empty for the entry in which MATLAB keeps the insides of all objects
  bool is_object = false;
};

/// What a MAT file of version 5 holds at its top, in order. libmatio gives no name for a string, a date or a table, and
/// cannot tell their insides from a damaged variable.
std::vector<MatEntry> list_mat_contents(const std::string& path);

}  // namespace manywing
