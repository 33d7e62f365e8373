#pragma once

#include <filesystem>
#include <functional>

namespace manywing {

struct FitOptions {
  /// Whether to report progress on stderr. Warnings go there in any case.
  bool show_progress = false;
};

struct TrainOptions {
  /// The run folder. If it holds an unfinished run, that is resumed.
  std::filesystem::path run;
  /// Whether rank 0 reports progress on stderr. Warnings go there in any case.
  bool show_progress = true;
  /// Asked after each step. Once it is true on any rank, all ranks write a checkpoint and return. If it throws on any
  /// rank, they write a checkpoint and all throw.
  std::function<bool()> should_stop;
};

}  // namespace manywing
