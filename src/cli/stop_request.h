#pragma once

#include "core/console.h"

namespace manywing {

/// From its making on, USR1, TERM, INT and HUP only raise a flag. So does the end of a time limit.
class StopRequest {
 public:
  /// `time_limit` is empty, a number of seconds, a number with s, m, h or d, or Slurm's [D-][HH:]MM:SS.
  explicit StopRequest(const std::string& time_limit);

  bool operator()() const;

 private:
  Stopwatch since_start_;
  double limit_seconds_;
};

/// `flag` names the option in the message of a refusal.
double parse_duration(const std::string& text, const std::string& flag);

}  // namespace manywing
