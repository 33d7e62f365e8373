#include "cli/model_arguments.h"
#include "cli/texts.h"

namespace manywing {
namespace {

struct SearchArguments : ModelArguments {
  Words ids;
  Words queries;
  std::string query_split;
  std::string embedding;
  size_t top = 10;
  bool csv = false;
  bool json = false;
};

Split rows_of(const SearchArguments& given, const std::optional<TrainedModel>& model) {
  if (model) return given.select(*model, given.open(given.data, *model, Purpose::kApply), given.split).rows;
  return select_stored(Dataset::open(given.data.front()).anchored_at("ids"), given.split, Purpose::kApply).rows;
}

SearchRows saved_gallery(const SearchArguments& given, const std::optional<TrainedModel>& model) {
  const SavedEmbedding saved(given.embedding);
  if (model) saved.require_made_by(*model);
  return {saved, given.data.empty() ? std::nullopt : std::optional(rows_of(given, model))};
}

int run_search(SearchArguments& given) {
  const bool has_new_rows = !given.queries.empty() || !given.query_split.empty();
  if (given.ids.empty() != has_new_rows)
    refuse("Give what to search with: either --id ID, or --queries FILE or --query-split NAME.");
  if (given.model.empty() && (has_new_rows || given.embedding.empty()))
    refuse("Give a MODEL, before --data and --queries. Only --id with --embedding does without one.");
  if (given.top == 0 || (given.csv && given.json))
    refuse("--top must be at least 1, and --csv and --json exclude each other.");
  if (!given.embedding.empty() && (!given.gallery_views.empty() || (given.model.empty() && !given.views.empty())))
    refuse("Saved vectors have the views that `embed --views` gave them, and --query-views needs a MODEL.");
  const MatchFormat format = given.json ? MatchFormat::kJson : given.csv ? MatchFormat::kCsv : MatchFormat::kTable;

  std::optional<TrainedModel> model = given.load_if_given();
  if (model) model->use_views(given.gallery_views, "--gallery-views");
  std::optional<TrainedModel> with_other_views;
  if (given.views != given.gallery_views) with_other_views.emplace(*model).use_views(given.views, "--query-views");
  const std::optional<TrainedModel>& for_queries = with_other_views ? with_other_views : model;
  const bool is_saved = !given.embedding.empty();
  const auto [of_queries, of_gallery] =
      is_saved ? std::pair(Side::kAny, Side::kAny) : sides_of_search(*for_queries, *model);
  const SearchRows gallery =
      is_saved ? saved_gallery(given, model) : SearchRows(*model, rows_of(given, model), of_gallery);

  if (has_new_rows) {
    const Dataset data = given.open(given.queries.empty() ? given.data : given.queries, *for_queries, Purpose::kApply);
    const Split queries = given.select(*for_queries, data, given.query_split).rows;
    print_matches(queries.ids(),
                  search_with_all(SearchRows(*for_queries, queries, of_queries).all(), gallery, given.top), format);
    return 0;
  }
  const SearchRows rows =
      with_other_views ? SearchRows(*for_queries, rows_of(given, for_queries), of_queries) : gallery;
  if (with_other_views && !rows.has_ids_of(gallery))
    refuse("{} is not of the same rows as the data. Give the --split that it is of.", given.embedding);
  print_matches(given.ids, search_with_ids(given.ids, rows, gallery, given.top), format);
  return 0;
}

}  // namespace

Command search_command() {
  const auto given = std::make_shared<SearchArguments>();
  const std::vector<Option> options = given->for_searching(
      {{"--id", "ID",
        "Search with this row of the split: its id, or its number where there are no ids; may be repeated",
        &given->ids},
       {"--queries", "FILE", "Search with each row of this data file, or of these sources", &given->queries, false,
        true},
       {"--query-split", "NAME", "Its group of rows. Alone, it names a split of --data to search with",
        &given->query_split},
       {"--embedding", "FILE.h5", "Search among these saved vectors, in place of embedding the split",
        &given->embedding},
       {"--top", "N", "How many rows to find for each query", &given->top},
       {"--csv", "", "Print CSV in place of a table", &given->csv},
       {"--json", "", "Print JSON in place of a table", &given->json}});
  return {"search", "Find the nearest rows for given ids, or for new rows.", options,
          [given] { return run_search(*given); }};
}

}  // namespace manywing
