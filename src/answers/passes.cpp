#include "answers/passes.h"

#include "data/schema/block_reader.h"

namespace manywing {

void in_row_blocks(const Split& split, const std::vector<const Encoding*>& encodings, const SharedWork& work,
                   const std::string& what, const std::function<Parcel(size_t, std::span<const Input>)>& make,
                   const SharedWork::Take& take) {
  std::optional<BlockReader> reader;
  work.on_all(what, [&] { reader.emplace(split, encodings); });
  const size_t block = reader.value().block_rows();
  const size_t stride = work.helpers() * block;
  std::optional<ReadAhead<Parcel>> ahead;
  const auto next_parcel = [&](size_t first, size_t /*count*/) {
    const auto make_own = [&, first](size_t turn) {
      const size_t own = first + turn * stride;
      return make(own, inputs_of(reader->read(own, std::min(block, split.rows() - own))));
    };
    if (!ahead) ahead.emplace(divided_up(split.rows() - first, stride), kCellsForThread, make_own);
    return ahead->next();
  };
  work.in_blocks(what, split.rows(), block, next_parcel, take);
}

void for_each_embedded(const TrainedModel& model, const Split& split, const SharedWork& work,
                       const std::function<void(size_t, ConstWindow)>& visit) {
  BlockEmbedder embedder = model.block_embedder(split.rows());
  const auto make = [&](size_t first, std::span<const Input> views) {
    Parcel parcel;
    pack(parcel.for_root, embedder.embed(views, model.members_for(split, first, views[0].values.rows())));
    return parcel;
  };
  const auto take = [&](size_t first, size_t count, const Parcel& parcel) {
    if (!work.is_root()) return;
    const auto embedding = Unpacker(parcel.for_root).take<Matrix>();
    for (size_t offset = 0; offset < count; offset += kEmbeddingBlock)
      visit(first + offset, embedding.window().slice_rows(offset, std::min(kEmbeddingBlock, count - offset)));
  };
  in_row_blocks(split, pointers_to(model.schema.views), work, "embedding", make, take);
}

std::vector<float> embed_rows(const TrainedModel& model, const Split& split) {
  std::vector<float> all;
  all.reserve(split.rows() * model.dimensions());
  for_each_embedded(model, split, {}, [&](size_t /*first*/, ConstWindow block) {
    all.insert(all.end(), block.flat().begin(), block.flat().end());
  });
  return all;
}

Matrix embedding_of(const TrainedModel& model, const Split& split) {
  Matrix all(0, model.dimensions());
  all.reserve_rows(split.rows());
  for_each_embedded(model, split, {}, [&](size_t /*first*/, ConstWindow block) { all.append_rows(block); });
  return all;
}

Vectors limited_vectors(const TrainedModel& model) {
  // An evaluation holds up to four sets at once, and each may have room to spare or a transposed copy.
  constexpr size_t kShares = 8;
  Vectors vectors(divided_up(model.settings.data.memory.bytes, kShares));
  vectors.gpu = model.gpu;
  return vectors;
}

Vectors vectors_of(const TrainedModel& model, const Split& split, const std::vector<Encoding>& encodings,
                   const SharedWork& work, const std::string& what,
                   const std::function<void(size_t, std::span<const Input>, Vectors&)>& make) {
  const auto make_parcel = [&](size_t first, std::span<const Input> views) {
    Vectors own;
    make(first, views, own);
    Parcel parcel;
    own.pack(parcel.for_all);
    return parcel;
  };
  Vectors all = limited_vectors(model);
  const auto take = [&](size_t /*first*/, size_t /*count*/, const Parcel& parcel) {
    Unpacker unpacker(parcel.for_all);
    all.append_packed(unpacker, split.rows());
  };
  in_row_blocks(split, pointers_to(encodings), work, what, make_parcel, take);
  return all;
}

Vectors embedded_vectors(const TrainedModel& model, const Split& split, const SharedWork& work, Side side) {
  BlockEmbedder embedder = model.block_embedder();
  return vectors_of(model, split, model.schema.views, work, "embedding",
                    [&](size_t first, std::span<const Input> views, Vectors& own) {
                      const Matrix embedding =
                          embedder.embed(views, model.members_for(split, first, views[0].values.rows()));
                      own.append(search_points(model, embedding.window(), side).window(), embedding.rows());
                    });
}

Vectors raw_vectors(const TrainedModel& model, const Split& split, const SharedWork& work) {
  return vectors_of(
      model, split, model.schema.unwhitened_views(), work, "reading the rows for a baseline",
      [](size_t /*first*/, std::span<const Input> views, Vectors& own) { own.append(views, views[0].values.rows()); });
}

}  // namespace manywing
