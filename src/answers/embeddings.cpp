#include "answers/embeddings.h"

#include "core/text.h"
#include "data/batches/shard.h"
#include "kernels/cpu/vectors.h"
#include "storage/array_reader.h"

namespace manywing {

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
  array_ = std::make_shared<ArrayReader>(node);
  if (rows() == 0) refuse("{} has no rows.", array_->where());
  if (is_npy) return;
  const Node root = node.open("/");
  require_readable_version(root, kEmbeddingFormat);
  model_mark_ = root.text_attribute("model");
  const std::string group = node.path().substr(0, node.path().rfind('/'));
  if (!root.has(group + "/ids")) return;
  with_ids_.emplace(Dataset::open(file).anchored_at(node.path()), group.empty() ? "all" : group.substr(1)).open("ids");
}

SavedEmbedding::SavedEmbedding(SharedArray array) : array_(std::move(array)) {
  if (rows() == 0) refuse("{} has no rows.", array_->where());
}

Vectors SavedEmbedding::read(std::span<const std::uint32_t> rows) const {
  const size_t block_rows = std::max<size_t>(1, (1 << 20) / dimensions());
  Vectors vectors;
  for (size_t i = 0; i < rows.size();) {
    const size_t first = rows[i];
    const RowStore block = array_->read(first, std::min(block_rows, rows.back() + 1 - first));
    for (; i < rows.size() && rows[i] - first < block.rows(); ++i) {
      const Rows row = block.window().slice(rows[i] - first, 1);
      if (!all_within(row.values(0), std::numeric_limits<float>::max()))
        refuse("{} row {} is not finite.", array_->where(), rows[i]);
      vectors.append(std::array{Input{row, {}}}, rows.size());
    }
  }
  return vectors;
}

Vectors SavedEmbedding::vectors_of(const Split& split) const {
  const bool has_just_those = rows() == split.rows();
  require_rows_of(has_just_those ? split : split.whole());
  std::vector<std::uint32_t> chosen(split.rows());
  for (size_t r = 0; r < chosen.size(); ++r) chosen[r] = has_just_those ? r : split.file_row(r);
  return read(chosen);
}

void SavedEmbedding::require_rows_of(const Split& split) const {
  if (rows() != split.rows()) {
    refuse("{} has {} rows, but {} has {}. Give the --split that it is of.", array_->where(), rows(), split.where(),
           split.rows());
  }
  const bool has_row_numbers = model_mark_ && split.rows() < split.file_rows();  // As `embed` gives drawn rows.
  if (!with_ids_ || !(split.has("ids") || has_row_numbers)) return;
  if (const auto row = first_other_id(*with_ids_, split)) {
    refuse("{} row {} has the id \"{}\", where {} has \"{}\". The rows must be in the same order.", array_->where(),
           *row, printable(with_ids_->slice(*row, 1).ids()[0]), split.where(),
           printable(split.slice(*row, 1).ids()[0]));
  }
}

void SavedEmbedding::require_made_by(const TrainedModel& model) const {
  if (dimensions() != model.dimensions() || array_->is_sparse() || (model_mark_ && *model_mark_ != mark_of(model)))
    refuse("{} was not made by this model. Run `manywing embed` again.", array_->where());
}

std::optional<size_t> first_other_id(const Split& one, const Split& other) {
  for (size_t first = 0; first < one.rows(); first += Split::kIdBlock) {
    const size_t count = std::min(Split::kIdBlock, one.rows() - first);
    const Words ids = one.slice(first, count).ids();
    const auto differs = std::ranges::mismatch(ids, other.slice(first, count).ids()).in1;
    if (differs != ids.end()) return first + (differs - ids.begin());
  }
  return std::nullopt;
}

}  // namespace manywing
