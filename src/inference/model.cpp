#include "manywing/model.h"

#include "inference/model_file.h"

namespace manywing {

Model Model::load(const std::filesystem::path& path) { return Model(std::make_shared<TrainedModel>(load_model(path))); }

size_t Model::dimensions() const { return model_->encoder()->dimensions(); }

std::vector<float> Model::embed(const std::filesystem::path& data, const std::string& split) const {
  std::vector<float> all;
  for_each_embedded(*model_, model_->open(data).split(split), {},
                    [&](size_t /*first*/, ConstView block, auto /*fields*/) {
                      all.insert(all.end(), block.data, block.data + block.rows * block.columns);
                    });
  return all;
}

}  // namespace manywing
