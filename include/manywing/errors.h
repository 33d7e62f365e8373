#pragma once

#include <stdexcept>

namespace manywing {

/// The caller's input is at fault. The message names the file, key or row, and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace manywing
