#include "inference/embeddings.h"

#include "core/text.h"
#include "data/shard.h"
#include "kernels/vectors.h"
#include "storage/array_reader.h"

namespace manywing {

Vectors embedded_vectors(const TrainedModel& model, const Split& split) {
  Vectors vectors;
  for_each_embedded(model, split, {},
                    [&](size_t /*first*/, ConstWindow block, auto /*fields*/) { vectors.append(block, split.rows()); });
  return vectors;
}

std::string mark_of(const TrainedModel& model) {
  std::uint64_t mark = 0;
  for (const auto& [path, parameter] : model.parameters) mark = mix(mark) + fingerprint({parameter.values(), {}}, 0);
  return fmt::format("{:016x}", mark);
}

SavedEmbedding::SavedEmbedding(const std::string& source) {
  const size_t colon = fs::exists(source) ? std::string::npos : source.rfind(':');
  const fs::path file = source.substr(0, colon);
  const bool is_npy = lower(file.extension().string()) == ".npy";
  const Node node = is_npy ? open_npy(file)
                           : open_hdf5(file).open(colon == std::string::npos ? "embedding" : source.substr(colon + 1));
  const ArrayReader reader(node);
  where = reader.where();
  if (reader.rows() == 0) refuse("{} has no rows.", where);
  const size_t block_rows = std::max<size_t>(1, (1 << 20) / reader.columns());
  for (size_t first = 0; first < reader.rows(); first += block_rows) {
    const RowStore block = reader.read(first, std::min(block_rows, reader.rows() - first));
    for (size_t r = 0; r < block.rows(); ++r) {
      if (!all_within(block.window().values(r), std::numeric_limits<float>::max()))
        refuse("{} row {} is not finite.", where, first + r);
    }
    vectors.append(std::array{Input{block.window(), {}}}, reader.rows());
  }
  if (is_npy) return;
  const Node root = node.open("/");
  require_readable_version(root, kEmbeddingFormat);
  model_mark = root.text_attribute("model");
  const std::string group = node.path().substr(0, node.path().rfind('/'));
  if (!root.has(group + "/ids")) return;
  ids = Split(Dataset::open(file).anchored_at(node.path()), group.empty() ? "all" : group.substr(1)).ids();
}

void SavedEmbedding::require_rows_of(const Split& split) const {
  if (vectors.rows() != split.rows())
    refuse("{} has {} rows, but {} has {}. Give the --split that it is of.", where, vectors.rows(), split.where(),
           split.rows());
  const bool has_row_numbers = model_mark && split.rows() < split.file_rows();  // As `embed` gives drawn rows.
  if (ids.empty() || !(split.has("ids") || has_row_numbers)) return;
  const Words wanted = split.ids();
  const auto [own, other] = std::ranges::mismatch(ids, wanted);
  if (own != ids.end()) {
    refuse("{} row {} has the id \"{}\", where {} has \"{}\". The rows must be in the same order.", where,
           own - ids.begin(), printable(*own), split.where(), printable(*other));
  }
}

Vectors SavedEmbedding::vectors_of(const Split& split) const {
  if (vectors.rows() == split.rows()) {
    require_rows_of(split);
    return vectors;
  }
  require_rows_of(split.whole());
  Vectors chosen;
  for (size_t r = 0; r < split.rows(); ++r)
    chosen.append(std::array{Input{vectors.parts()[0].window().slice(split.file_row(r), 1), {}}}, split.rows());
  return chosen;
}

void SavedEmbedding::require_made_by(const TrainedModel& model) const {
  const RowStore& values = vectors.parts().front();
  if (values.columns() != model.dimensions() || values.is_sparse() ||
      model_mark.value_or(mark_of(model)) != mark_of(model)) {
    refuse("{} was not made by this model. Run `manywing embed` again.", where);
  }
}

}  // namespace manywing
