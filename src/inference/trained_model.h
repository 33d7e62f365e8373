#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/settings.h"
#include "core/figures.h"
#include "data/encoding.h"
#include "evaluation/decision.h"
#include "models/head.h"
#include "models/model_kind.h"

namespace manywing {

/// Everything that model.h5 holds.
struct TrainedModel {
  Settings settings;
  std::vector<Encoding> views;  ///< in the order of the settings
  std::vector<Encoding> tasks;
  Arrays parameters;
  std::map<std::string, Threshold> thresholds;  ///< of the multilabel tasks
  size_t epoch = 0;                             ///< the one that was kept

  /// Of the arrays that it was trained on, by their path and use.
  std::map<std::string, std::uint64_t> fingerprints;
  /// The layers and heads that came from `init_from`.
  Words inherited;
  /// Their arrays as they came. Only checkpoints keep these, for a run that has to start again.
  Arrays inherited_values;
  /// The settings that won on the validation rows, where several were tried.
  Figures chosen;

  /// A model with its encodings planned, and nothing known of the data yet.
  static TrainedModel plan(Settings settings);

  std::vector<ParameterShape> shapes() const;
  /// Sets every array to its starting value. Arrays that exist keep their address.
  void reset_parameters();
  /// For blocks of up to `most_rows` rows. They refer to `parameters`.
  Compute compute(size_t most_rows, Multiplier::Engine usual = Multiplier::Engine::kBlas) const;
  std::unique_ptr<Encoder> encoder(size_t most_rows = kEncodingBlock) const;
  std::vector<std::optional<Head>> heads(size_t most_rows = kEncodingBlock) const;
  Threshold threshold(size_t task) const;
  /// A copy that reads only these views, and takes the others as absent. No names mean all. `flag` gave them.
  TrainedModel with_views(const Words& names, const std::string& flag) const;
  const Encoding& first_view() const { return *std::ranges::find(views, false, &Encoding::is_withheld); }
  DataFile open(const fs::path& data) const { return {data, first_view().array}; }
};

/// Streams a split's rows through the model. `visit(first row, embedding, fields)` gets the same rows of the views,
/// followed by those of `extra`.
void for_each_embedded(const TrainedModel& model, const Split& split, const std::vector<const Encoding*>& extra,
                       const std::function<void(size_t, ConstView, std::span<const Input>)>& visit);

}  // namespace manywing
