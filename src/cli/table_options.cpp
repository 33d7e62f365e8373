#include "cli/table_options.h"

#include <charconv>

#include "core/text.h"

namespace manywing {
namespace {

std::pair<size_t, size_t> line_range(const std::string& text) {
  const char* const end = text.data() + text.size();
  size_t first = 0;
  const char* rest = std::from_chars(text.data(), end, first).ptr;
  size_t last = rest == end ? first : std::numeric_limits<size_t>::max();
  if (rest != end && *rest == '-') rest = std::from_chars(rest + 1, end, last).ptr;
  if (rest != end || first == 0 || last < first)
    refuse("--skip is {}, but must be a line such as 2, or lines such as 2-4 or 90-.", shown(text));
  return {first, last};
}

}  // namespace

std::vector<Option> table_options(ImportRequest& request) {
  ReadOptions& text = request.options;
  return {
      {"--format", "NAME", "csv, tsv, text, arff, libsvm, mtx, mat or npy; by default, as the file says",
       &request.format},
      {"--transpose", "NAME", "This array's source has an object in each column; may be repeated", &request.transposed},
      {"--header", "yes|no", "Whether a text table has a row of names", &text.header},
      {"--delimiter", "MARK", "One character, or tab, blank, comma or semicolon", &text.delimiter},
      {"--decimal", "MARK", "The decimal mark: . or ,", &text.decimal},
      {"--strip", "MARK", "A thousands mark or a unit to take out of numbers, such as , or $; may be repeated",
       &text.records.stripped},
      {"--quotes", "yes|no", "Whether quotes enclose cells, or are letters like any other", &text.records.quotes},
      {"--skip", "LINES", "Lines of a text table that are no rows, such as 2 or 2-4 or 90-; may be repeated",
       &request.skipped_lines},
      {"--encoding", "NAME", "That of text which is not UTF-8, such as cp1252 or utf-16", &text.encoding},
      {"--missing", "MARK", "A further text that marks a missing cell, such as --missing=-999; may be repeated",
       &text.missing_marks},
      {"--text", "COLUMNS", "These columns hold categories or names, even if they look like numbers",
       &text.text_columns},
      {"--id-column", "NAME", "The column that identifies the rows, and joins the files; may be repeated",
       &text.id_headings},
      {"--case", "fold|keep", "Whether categories that differ only in letter case are one, in lower case",
       &text.letter_case},
      {"--empty-rows", "skip|mask", "Whether a row of empty cells is a spacer, or an object without values",
       &text.empty_rows},
      {"--label-list", "FILE.xml", "Mulan's list of an ARFF file's labels; by default, the one beside it",
       &text.label_list}};
}

std::vector<Option> import_options(ImportRequest& request) {
  std::vector<Option> options{{"--split", "NAME",
                               "Where the arrays go. By default train, unless the files are named for several splits",
                               &request.split}};
  std::ranges::copy(table_options(request), std::back_inserter(options));
  return options;
}

std::vector<Option> role_options(Wishes& wishes) {
  return {
      {"--labels", "NAME",
       "An array or a column to predict and measure by; may be repeated. By default, those named like labels",
       &wishes.labels},
      {"--groups", "NAME",
       "An array or a column, such as a patient's id, whose rows are held out together. It is no input",
       &wishes.groups},
      {"--weights", "NAME", "An array or a column that says how much each row counts in training. It is no input",
       &wishes.weights},
      {"--batch-key", "NAME", "An array or a column, such as a site or a donor, whose effect is taken out of the views",
       &wishes.batch_key},
      {"--relevance", "NAME", "An array or a column of labels that only measure, and teach the model nothing",
       &wishes.relevance},
      {"--dates", "dmy|mdy|ymd", "What comes first in dates such as 01/02/03, where their column does not show it",
       &wishes.dates},
      {"--paper", "", "The method of Tran et al.: pretrained RBMs with sigmoid units", &wishes.paper}};
}

ImportRequest checked(ImportRequest request) {
  if (request.split == "names" || request.split == "." || request.split.find('/') != std::string::npos)
    refuse("--split cannot be \"{}\".", request.split);
  require_one_of("--format", request.format, {"csv", "tsv", "text", "arff", "libsvm", "mtx", "mat", "npy"});
  require_one_of("--header", request.options.header, {"yes", "no"});
  require_one_of("--quotes", request.options.records.quotes, {"yes", "no"});
  std::erase(request.options.records.stripped, "");
  std::ranges::transform(request.skipped_lines, std::back_inserter(request.options.records.skipped), line_range);
  require_one_of("--case", request.options.letter_case, {"fold", "keep"});
  require_one_of("--empty-rows", request.options.empty_rows, {"skip", "mask"});
  require_one_of("--decimal", request.options.decimal, {".", ","});
  request.options.note = [](const std::string& text) { tell(printable(text)); };
  return request;
}

}  // namespace manywing
