#include "cli/model_arguments.h"
#include "inference/outputs.h"

namespace manywing {
namespace {

struct Arguments : ModelArguments {
  std::string out;
  bool normalize = false;
  bool force = false;
};

int run(const Arguments& given) {
  TrainedModel model = given.load();
  model.use_views(given.views, "--views");
  const Dataset data = given.open_data(model.settings);
  given.require_not_read(given.out, model.settings, data);
  require_replaceable(given.out, kEmbeddingFile, given.force);
  const Split rows = model.select(data, given.split).rows;
  write_embedding(model, rows, given.normalize, given.out);
  tell(fmt::format("Wrote {}:/embedding, {} x {}", given.out, rows.rows(), model.dimensions()));
  return 0;
}

}  // namespace

Command embed_command() {
  const auto given = std::make_shared<Arguments>();
  const std::vector<Option> options = given->for_rows(
      {{"--out", "OUT.h5", "Gets /embedding (rows x dimensions, float32) and /ids", &given->out, true},
       {"--normalize", "", "Scale each row to length 1, so that inner products, as in faiss's IndexFlatIP, are cosines",
        &given->normalize},
       force_option(given->force)});
  return {"embed", "Write the embedding of each row.", options, [given] { return run(*given); }};
}

}  // namespace manywing
