#pragma once

#include "kernels/cuda/tape.h"

namespace manywing {

/// Sends rows with the step, and gives them as the GPU has them: dense, and with dense gaps.
Input send_rows(Tape& tape, const Input& rows);

/// A batch's rows on the GPU, in that form, for a step that changes them. Its memory on the host only gives the names.
class GatheredRows {
 public:
  GatheredRows(size_t most_rows, size_t columns);

  /// Lets the GPU hold rows that do not change, if it has the room.
  static bool hold(Tape& tape, const Input& rows);
  /// Some of the rows that are held.
  OwnedInput& pick(Tape& tape, const Input& held, std::span<const std::uint32_t> places);
  /// Rows that are sent with the step.
  OwnedInput& send(Tape& tape, const Input& rows) { return gather(tape, rows, {}, rows.values.rows()); }

 private:
  OwnedInput& gather(Tape& tape, const Input& source, std::span<const std::uint32_t> places, size_t count);

  size_t most_rows_;
  OwnedInput names_;
};

}  // namespace manywing
