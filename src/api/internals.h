#pragma once

#include "answers/row_warnings.h"
#include "core/console.h"
#include "manywing/model.h"

namespace manywing {

/// The way from the public types to the library's own, and back.
struct Internals {
  static Model wrap(TrainedModel model) { return Model(std::make_shared<TrainedModel>(std::move(model))); }
  static const TrainedModel& of(const Model& model) { return *model.model_; }
  static Dataset of(const Data& data) { return data.file_ ? *data.file_ : Dataset(data.memory_); }

  static Selection select(const Model& model, const Data& data, Purpose purpose = Purpose::kApply) {
    return select_and_warn(of(model), of(data), data.split_, purpose, warn);
  }
  static void warn(const std::string& text) { Console(Console::Level::kWarnings).warn(text); }
};

}  // namespace manywing
