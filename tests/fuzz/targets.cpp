#include "fuzz/targets.h"

#include <unistd.h>

#include <cmath>
#include <fstream>
#include <sstream>

#include "config/resolve.h"
#include "config/write.h"
#include "core/dates.h"
#include "core/tags.h"
#include "core/text.h"
#include "data/schema/finder.h"
#include "data/sources/derived_arrays.h"
#include "nuswide/import.h"
#include "run/checkpoint.h"
#include "storage/array_reader.h"
#include "storage/sealed_file.h"
#include "tables/import.h"

namespace manywing {
namespace {

/// The last line is an override.
void read_config(const std::string& bytes) {
  const size_t end = bytes.rfind('\n') + 1;
  const Settings settings = resolve(read_draft({bytes.substr(0, end), "/job.toml", {bytes.substr(end)}}), {});
  try {
    expect(differences(settings, stored_settings({to_toml(settings), {}, {}})).empty(),
           "written settings read back the same");
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
}

/// Signed bytes: rows, columns, layout, the length of indptr; then indptr, and the indices.
void read_sparse(const std::string& bytes) {
  if (bytes.size() < 4) refuse("too short");
  const std::vector<std::int64_t> numbers(reinterpret_cast<const signed char*>(bytes.data()),
                                          reinterpret_cast<const signed char*>(bytes.data()) + bytes.size());
  const auto starts = std::span(numbers).subspan(4, std::min<size_t>(numbers[3] & 0x7f, numbers.size() - 4));
  const auto indices = std::span(numbers).subspan(4 + starts.size());
  const Bytes file = seal_hdf5(kDataFormat, [&](const Node& root) {
    const Node group = root.create_group("x");
    group.set_attribute("shape", std::vector{numbers[0], numbers[1]});
    if (numbers[2] % 3 != 0)
      group.set_attribute("encoding-type", std::string(numbers[2] % 3 == 1 ? "csr_matrix" : "csc_matrix"));
    group.write("indptr", starts, {starts.size()}, Stored::kInt32);
    group.write("indices", indices, {indices.size()}, Stored::kInt32);
    group.write<float>("data", std::vector<float>(indices.size(), 1), {indices.size()}, Stored::kFloat32);
  });
  const ArrayReader reader(unseal_hdf5(file, "fuzz").open("x"));
  double total = 0;
  for (size_t first = 0; first < reader.rows(); first += 2) {
    Matrix block(std::min<size_t>(2, reader.rows() - first), reader.columns());
    reader.read(first, block.rows()).window().copy_to(block.window());
    for (const float value : block.flat()) total += value;
  }
  expect(total == static_cast<double>(indices.size()), "every stored value is read once");
}

/// The lines are the cells of a column.
void read_dates_and_tags(const std::string& bytes) {
  const Words cells = split_at(bytes, '\n');
  for (const std::string& cell : cells) {
    words_in(cell);
    tags_in(cell, '|');
  }
  const auto column = text_array("fuzz", cells, 1);
  for (const double days : DateColumn(*column, DateOrder::kDayFirst, "views.x").read(0, cells.size())) {
    if (std::isnan(days) || days < -700'000 || days > 2'900'000) continue;
    const auto again = parse_date(date_text(days, true));
    expect(again && std::abs(again->in(DateOrder::kYearFirst)-days) < 1e-4, "a date is written as it reads back");
  }
}

void read_record(const std::string& bytes) {
  const Bytes written = serialize_record(parse_record(bytes));
  expect(serialize_record(parse_record(written)) == written, "a record survives being written and read");
}

/// A folder that is removed again.
class Folder {
 public:
  Folder() { fs::create_directories(path); }
  ~Folder() { fs::remove_all(path); }

  const fs::path path = fs::temp_directory_path() / fmt::format("manywing-fuzz-{}", ::getpid());
};

/// The bytes are the files of a small release, with '|' between them.
void import_release(const std::string& bytes) {
  const Folder own;
  const fs::path& folder = own.path;
  std::istringstream parts(bytes);
  std::string part;
  for (const char* name : {"Labels_sky.txt", "Labels_lake_Train.txt", "Labels_lake_Test.txt", "Imagelist.txt",
                           "TrainImagelist.txt", "TestImagelist.txt", "Concepts81.txt", "Normalized_CH.dat"}) {
    if (std::getline(parts, part, '|') && !part.empty()) std::ofstream(folder / name) << part;
  }
  Console silent(Console::Level::kSilent);
  NuswideImport request;
  request.folders = {folder};
  import_nuswide(request, folder / "out.h5", silent);
  const Node root = open_hdf5(folder / "out.h5");
  if (!root.has("train/concepts")) return;
  for (const float value : root.open("train/concepts").read_all<float>())
    expect(value == 0 || value == 1, "labels are 0 or 1");
}

ImportRequest request_for(const Words& contents, const char* format, const Folder& folder) {
  ImportRequest request{{}, "", format, {}, {}};
  for (const std::string& content : contents) {
    request.sources.push_back(folder.path / fmt::format("x{}", request.sources.size()));
    std::ofstream(request.sources.back()) << content;
  }
  request.options.note = [](const std::string& /*text*/) {};
  return request;
}

void import_texts(const Words& contents, const char* format) {
  const Folder folder;
  import_files(request_for(contents, format, folder), folder.path / "out.h5");
  const Node train = open_hdf5(folder.path / "out.h5").open("train");
  for (const std::string& name : train.children()) {
    const ArrayReader array(train.open(name));
    expect(array.rows() == ArrayReader(train.open(train.children()[0])).rows(), "all arrays have the same rows");
    if (array.holds_text() || array.columns() > 1000 || array.rows() > 1000) continue;
    for (const double value : array.read_exact(0, array.rows()))
      expect(!std::isinf(value), "values are finite or missing");
  }
}

/// The bytes are up to three tables, with '|' between them.
Words tables_in(const std::string& bytes) {
  Words tables = split_at(bytes, '|');
  tables.resize(std::clamp<size_t>(tables.size(), 1, 3));
  return tables;
}

void read_for_model(const std::string& bytes) {
  const Folder folder;
  ImportRequest request = request_for(tables_in(bytes), "csv", folder);
  request.options.is_for_model = true;
  request.options.known = {
      {"x", {"a", "b"}, 2, false, true}, {"kind", {"c"}, 1, true, true}, {"y", {}, 3, false, false}};
  const Split rows = find_arrays(Dataset(read_files(request)), request.options.known).anchored_at("x").split("all");
  const SharedArray numbers = rows.open("x");
  const SharedArray texts = rows.open("kind");
  if (rows.headings("x").size() != numbers->columns() || rows.headings("kind").empty()) return;
  numbers->read(0, numbers->rows());
  expect(!numbers->holds_text() && texts->holds_text() && texts->rows() == numbers->rows(),
         "the views have the model's kinds");
}

}  // namespace

std::vector<FuzzTarget> fuzz_targets() {
  std::string histogram;
  for (int column = 0; column < 64; ++column) histogram += column % 16 == 0 ? "-1.5e-1 " : "0 ";
  Record record;
  record.finished_stages = {3};
  record.losses.resize(1);
  record.numbers["value"] = 1;
  return {{"config", read_config,
           "seed = 2\n[data]\nfile = \"a.h5\"\n[views.a]\ntype = 'real'\nhidden = [3, 4]\ntransform = "
           "['unit']\n[tasks.\"b c\"]\ntype = 'ranking'\nweight = 0.5\njoint.hidden=[1, 2e1]"},
          {"sparse", read_sparse, {3, 4, 1, 4, 0, 3, 3, 5, 2, 0, 2, 1, 3}},
          {"csv", [](const std::string& bytes) { import_texts({bytes}, "csv"); },
           "Title\nid,a,b,r\nx,1.5,\"2\",a>b\ny,,3,b=a>c\n"},
          {"arff", [](const std::string& bytes) { import_texts({bytes}, "arff"); },
           "@relation '-C 1'\n@attribute l {0,1}\n@attribute a real\n@attribute c {x,'y z'}\n@data\n1,2,x\n{1 3,2 'y "
           "z'}\n"},
          {"libsvm", [](const std::string& bytes) { import_texts({bytes}, "libsvm"); }, "1,2 1:0.5 3:2\n 0:1 # x\n"},
          {"mtx", [](const std::string& bytes) { import_texts({bytes}, "mtx"); },
           "%%MatrixMarket matrix coordinate real symmetric\n% x\n3 3 2\n2 1 0.5\n3 3 4\n"},
          {"joined", [](const std::string& bytes) { import_texts(tables_in(bytes), "csv"); },
           "id,a,b,class\nx,1.5,2,u\ny,,3,v\n|c,id,class\n4,z,u\n5,x,u\n"},
          {"shaped", read_for_model, "id,b,e,a\nx,1.5,2,3\ny,,3,4\n|c,id\nu,z\nv,x\n"},
          {"cells", read_dates_and_tags, "2024-02-29T13:05:00+01:00\n3 Mar 2021 1:05 PM\n13.01.24\nNA"},
          {"record", read_record, serialize_record(record)},
          {"import", import_release,
           "0\n1\n|-1130179\n|1\n|a\nb\n|b\n|a\n|lake\r\nsky\r\n|" + histogram + "\n" + histogram}};
}

}  // namespace manywing
