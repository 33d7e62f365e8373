#include "cli/model_command.h"
#include "inference/model_file.h"
#include "inference/outputs.h"

namespace manywing {
namespace {

class Embed final : public ModelCommand {
 public:
  std::string name() const override { return "embed"; }
  std::string summary() const override { return "Write the embedding of each row."; }

  std::vector<Option> options() override {
    return with_model_options(
        {{"--out", "OUT.h5", "Gets /embedding (rows x dimensions, float32) and /ids", &out_, true},
         {"--views", "A,B", "Use only these views; the file need not have the others", &views_},
         {"--normalize", "",
          "Scale each row to length 1, so that inner products, as in faiss's IndexFlatIP, are cosines", &normalize_}});
  }

  int run() override {
    const TrainedModel model = load().with_views(views_, "--views");
    require_distinct(out_, files_read(model.settings));
    const Split split = open_split(model.open(data_), split_);
    write_embedding(model, split, normalize_, out_);
    fmt::print(stderr, "Wrote {}:/embedding, {} x {}\n", out_, split.rows(), model.encoder()->dimensions());
    return 0;
  }

 private:
  std::string out_;
  Words views_;
  bool normalize_ = false;
};

}  // namespace

std::unique_ptr<Command> embed_command() { return std::make_unique<Embed>(); }

}  // namespace manywing
