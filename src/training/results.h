#pragma once

#include <optional>
#include <string>

#include "inference/evaluator.h"

namespace manywing {

struct EpochResult {
  std::string stage;
  size_t layer;
  size_t epoch;  ///< from 1
  size_t rows;
  double seconds;
  Figures losses;  ///< each a mean over the rows
  Figures validation;
  Figures candidate;
  Figures time;  ///< in seconds, by what they went on

  double loss() const;
};

/// A line of log.jsonl, with its line break.
std::string log_line(const EpochResult& result);

/// The content of metrics.json. `epoch` is the one that was kept; without it, this is what `evaluate --json` prints.
std::string metrics_json(const std::optional<Evaluation>& test, const std::optional<Evaluation>& validation = {},
                         std::optional<size_t> epoch = {}, const Figures& chosen = {});

}  // namespace manywing
