#pragma once

#include "answers/search_sides.h"
#include "parallel/shared_work.h"
#include "similarity/similarity.h"
#include "trained/trained_model.h"

namespace manywing {

// Passes over the rows of a split. The helpers of `work` share the reading and the computing.

/// `make(first row, fields)` gets a block of rows as one transformed field for each encoding. Several threads call it
/// at once, and meanwhile this one calls `take`.
void in_row_blocks(const Split& split, const std::vector<const Encoding*>& encodings, const SharedWork& work,
                   const std::string& what, const std::function<Parcel(size_t, std::span<const Input>)>& make,
                   const SharedWork::Take& take);

/// Streams the rows through the model. On the root, `visit(first row, embedding)` gets up to kEmbeddingBlock at a time.
void for_each_embedded(const TrainedModel& model, const Split& split, const SharedWork& work,
                       const std::function<void(size_t, ConstWindow)>& visit);

/// All at once, and row-major.
std::vector<float> embed_rows(const TrainedModel& model, const Split& split);

/// The same as a matrix.
Matrix embedding_of(const TrainedModel& model, const Split& split);

/// No vectors yet, with their share of `data.memory`.
Vectors limited_vectors(const TrainedModel& model);

/// Gives every helper the vectors that `make` makes of each block of rows.
Vectors vectors_of(const TrainedModel& model, const Split& split, const std::vector<Encoding>& encodings,
                   const SharedWork& work, const std::string& what,
                   const std::function<void(size_t first, std::span<const Input>, Vectors&)>& make);
Vectors embedded_vectors(const TrainedModel& model, const Split& split, const SharedWork& work = {},
                         Side side = Side::kAny);
/// The unwhitened views themselves, which the baselines search with.
Vectors raw_vectors(const TrainedModel& model, const Split& split, const SharedWork& work);

}  // namespace manywing
