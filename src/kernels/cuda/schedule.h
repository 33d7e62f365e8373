#pragma once

#include "kernels/cuda/uses.h"

namespace manywing {

/// Entries of an outline that may all run at the same time.
struct Turn {
  /// Each chain's rules follow each other row by row, so one block can take a row through all of them.
  std::vector<std::vector<size_t>> chains;
  std::vector<size_t> products;
  bool is_for_host = false;  ///< then it has nothing else
};

/// Puts each entry in the earliest turn that the memory which it uses allows. Work of the host keeps its order.
std::vector<Turn> schedule(const Outline& outline);

}  // namespace manywing
