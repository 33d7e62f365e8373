#include "training/network/lower_outputs.h"

namespace manywing {
namespace {

SharedRows encode_shard(const Architecture& architecture, std::span<const SharedRows> views, bool keeps_mask,
                        Collective& collective) {
  std::shared_ptr<ShardRows> outputs;
  collective.together("computing the output of the lower layers", [&] {
    outputs = std::make_shared<ShardRows>(views.front()->blocks(), views.front()->is_on_disk());
    BlockEmbedder embedder([&] { return std::make_unique<Network>(architecture, kEmbeddingBlock); });
    std::vector<OwnedInput> spaces(views.size());
    std::vector<Input> inputs(views.size());
    for (size_t block = 0; block < outputs->blocks(); ++block) {
      for (size_t v = 0; v < views.size(); ++v) inputs[v] = views[v]->read(block, spaces[v]);
      OwnedInput output{RowStore(embedder.embed(inputs)), {}};
      if (keeps_mask) output.present.assign(inputs.front().present.begin(), inputs.front().present.end());
      outputs->take(block, output);
    }
  });
  return outputs;
}

}  // namespace

SharedRows output_of(const Stack& layers, const SharedRows& view, Collective& collective) {
  return layers.layers.empty() ? view : encode_shard(Architecture::of(layers), {&view, 1}, true, collective);
}

SharedRows output_of(const Architecture& architecture, std::span<const SharedRows> views, Collective& collective) {
  return encode_shard(architecture, views, false, collective);
}

}  // namespace manywing
