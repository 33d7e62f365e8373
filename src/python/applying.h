#pragma once

#include "answers/row_warnings.h"
#include "bindings.h"

namespace manywing {

// For the bindings that apply a model to data.

using Data = std::shared_ptr<MemorySource>;

/// Runs `work(warn)` without the GIL, and then passes on what it has warned of.
template <class Work>
auto without_gil(const Work& work) {
  Words warnings;
  auto result = [&] {
    const GilRelease release;
    return work(Warn([&](const std::string& text) { warnings.push_back(text); }));
  }();
  for (const std::string& text : warnings) nb::module_::import_("manywing._messages").attr("warn")(text);
  return result;
}

inline Selection select(const TrainedModel& model, const Data& data, const Warn& warn,
                        Purpose purpose = Purpose::kApply) {
  return select_and_warn(model, Dataset(data), "", purpose, warn);
}

}  // namespace manywing
