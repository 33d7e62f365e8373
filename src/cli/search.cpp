#include <nlohmann/json.hpp>
#include <unordered_map>

#include "cli/model_command.h"
#include "core/text.h"
#include "inference/embeddings.h"

namespace manywing {
namespace {

struct Searched {
  Vectors vectors;
  Words ids;
};

class Search final : public ModelCommand {
 public:
  std::string name() const override { return "search"; }
  std::string summary() const override { return "Find the nearest rows for given ids, or for new rows."; }

  std::vector<Option> options() override {
    return with_view_options(
        {{"--id", "ID",
          "Search with this row of the split: its id, or its number where there are no ids; may be repeated", &ids_},
         {"--queries", "FILE.h5", "Search with each row of this data file", &queries_},
         {"--query-split", "NAME", "Its group of rows. Alone, it names a split of --data to search with",
          &query_split_},
         {"--embedding", "FILE.h5", "Search among these saved vectors, in place of embedding the split", &embedding_},
         {"--top", "N", "How many rows to find for each query", &top_},
         {"--csv", "", "Print CSV in place of a table", &csv_},
         {"--json", "", "Print JSON in place of a table", &json_}});
  }

  int run() override {
    const bool has_new_rows = !queries_.empty() || !query_split_.empty();
    if (ids_.empty() != has_new_rows)
      refuse("Give what to search with: either --id ID, or --queries FILE.h5 or --query-split NAME.");
    if (model_.empty() && (has_new_rows || embedding_.empty()))
      refuse("Give a MODEL. Only --id with --embedding does without one.");
    if (top_ == 0 || (csv_ && json_)) refuse("--top must be at least 1, and --csv and --json exclude each other.");
    const bool data_is_given = !data_.empty();
    const std::optional<TrainedModel> model = model_.empty() ? std::nullopt : std::optional(load());
    if (!embedding_.empty() && (!gallery_views_.empty() || (!model && !query_views_.empty())))
      refuse("Saved vectors have the views that `embed --views` gave them, and --query-views needs a MODEL.");
    const Searched gallery = embedding_.empty()
                                 ? embed(model->with_views(gallery_views_, "--gallery-views"), data_, split_)
                                 : reuse(model, data_is_given);
    const Similarity similarity(gallery.vectors);
    if (!has_new_rows && query_views_ == gallery_views_) {
      print(ids_, similarity.nearest(gallery.vectors, rows_of_ids(gallery.ids), top_, true), gallery.ids);
      return 0;
    }
    const Searched queries = embed(model->with_views(query_views_, "--query-views"),
                                   queries_.empty() ? data_ : queries_, has_new_rows ? query_split_ : split_);
    if (!has_new_rows && queries.ids != gallery.ids)
      refuse("{} is not of the rows of {}. Give the --split that it is of.", embedding_, data_);
    const auto rows = has_new_rows ? draw_rows(Key(0), queries.ids.size(), 0) : rows_of_ids(gallery.ids);
    print(has_new_rows ? queries.ids : ids_, similarity.nearest(queries.vectors, rows, top_, !has_new_rows),
          gallery.ids);
    return 0;
  }

 private:
  static Searched embed(const TrainedModel& model, const std::string& data, const std::string& split) {
    const Split rows = open_split(model.open(data), split);
    if (rows.rows() == 0) refuse("{} has no rows.", rows.where());
    return {embedded_vectors(model, rows), rows.ids()};
  }

  Searched reuse(const std::optional<TrainedModel>& model, bool data_is_given) const {
    SavedEmbedding saved(embedding_);
    if (model) saved.require_made_by(*model);
    if (data_is_given) {
      const Split rows = open_split(model ? model->open(data_) : DataFile(data_, "ids"), split_);
      saved.require_rows_of(rows);
      if (saved.ids.empty()) saved.ids = rows.ids();
    }
    while (saved.ids.size() < saved.vectors.rows()) saved.ids.push_back(std::to_string(saved.ids.size()));
    return {std::move(saved.vectors), std::move(saved.ids)};
  }

  std::vector<std::uint32_t> rows_of_ids(const Words& all) const {
    std::unordered_map<std::string_view, std::vector<std::uint32_t>> found;
    for (const std::string& id : ids_) found[id];
    for (std::uint32_t row = 0; row < all.size(); ++row) {
      if (const auto entry = found.find(all[row]); entry != found.end()) entry->second.push_back(row);
    }
    std::vector<std::uint32_t> rows;
    for (const std::string& id : ids_) {
      const std::vector<std::uint32_t>& matches = found[id];
      if (matches.empty()) {
        refuse("No row has the id \"{}\". The {} ids run from \"{}\" to \"{}\"; --split chooses other rows.",
               printable(id), all.size(), printable(all.front()), printable(all.back()));
      }
      if (matches.size() > 1)
        refuse("The rows {} and {} both have the id \"{}\".", matches[0], matches[1], printable(id));
      rows.push_back(matches[0]);
    }
    return rows;
  }

  void print(const Words& queries, const std::vector<std::vector<Match>>& nearest, const Words& ids) const {
    using Json = nlohmann::ordered_json;
    std::vector<Words> table{{"query", "rank", "id", "row", "score"}};
    if (csv_) fmt::print("{}\n", join(table[0], ","));
    if (json_) fmt::print("{{\"format_version\": 1, \"results\": [");
    for (size_t q = 0; q < queries.size(); ++q) {
      Json matches = Json::array();
      for (size_t rank = 1; rank <= nearest[q].size(); ++rank) {
        const auto [cosine, row] = nearest[q][rank - 1];
        const double score = std::round(1e6 * std::clamp<double>(cosine, -1, 1)) / 1e6;
        if (json_) {
          matches.push_back({{"id", ids[row]}, {"row", row}, {"score", score}});
        } else if (csv_) {
          fmt::print("{},{},{},{},{:.6f}\n", csv_cell(queries[q]), rank, csv_cell(ids[row]), row, score);
        } else {
          table.push_back(
              {queries[q], std::to_string(rank), ids[row], std::to_string(row), fmt::format("{:.4f}", score)});
        }
      }
      if (json_)
        fmt::print(
            "{}\n{}", q == 0 ? "" : ",",
            Json{{"query", queries[q]}, {"matches", matches}}.dump(-1, ' ', false, Json::error_handler_t::replace));
    }
    fmt::print("{}", json_ ? "\n]}\n" : csv_ ? "" : aligned(table));
  }

  Words ids_;
  std::string queries_;
  std::string query_split_;
  std::string embedding_;
  size_t top_ = 10;
  bool csv_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> search_command() { return std::make_unique<Search>(); }

}  // namespace manywing
