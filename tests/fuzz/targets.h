#pragma once

#include <string>
#include <vector>

namespace manywing {

/// A reader under test. On any bytes it must either succeed with a sound result or throw InputError.
struct FuzzTarget {
  std::string name;
  void (*read)(const std::string& bytes);
  std::string example;  ///< that it accepts
};

std::vector<FuzzTarget> fuzz_targets();

}  // namespace manywing
