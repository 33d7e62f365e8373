#include "training/dbn/lower_outputs.h"

namespace manywing {

Input LowerOutputs::through(const Stack& layers, const Input& view) {
  if (layers.layers.empty()) return view;
  return {through(Architecture::of(layers), {&view, 1}).values, view.present};
}

Input LowerOutputs::through(const Architecture& architecture, std::span<const Input> views) {
  return {outputs_.emplace_back(Network(architecture, kEncodingBlock).encode_all(views)).window(), {}};
}

}  // namespace manywing
