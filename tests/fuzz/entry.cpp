// libFuzzer's entry. MANYWING_FUZZ names the target, and its example is put into the folder MANYWING_CORPUS.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "fuzz/targets.h"
#include "manywing/errors.h"

namespace {

void (*reader)(const std::string&) = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("MANYWING_FUZZ");
  const char* corpus = std::getenv("MANYWING_CORPUS");
  for (const manywing::FuzzTarget& target : manywing::fuzz_targets()) {
    if (name == nullptr || target.name != name) continue;
    reader = target.read;
    if (corpus != nullptr) std::ofstream(std::string(corpus) + "/example") << target.example;
  }
  if (reader == nullptr) throw std::invalid_argument("MANYWING_FUZZ names no target");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    reader({data, data + size});
  } catch (const manywing::InputError&) {
    return 0;
  }
  return 0;
}
