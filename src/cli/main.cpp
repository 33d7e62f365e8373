#include <CLI/CLI.hpp>
#include <csignal>

#include "cli/command.h"
#include "parallel/mpi/world.h"
#include "parallel/system_memory.h"
#include "storage/hdf5_file.h"

namespace manywing {
namespace {

bool started_under_nohup = false;

void note_nohup(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  struct sigaction action {};
  ::sigaction(SIGHUP, nullptr, &action);
  started_under_nohup = action.sa_handler == SIG_IGN;
}

/// The loader calls this before it starts any library.
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kBeforeLibraries = &note_nohup;

/// UCX, which many MPIs use, takes HUP for a request to print debugging messages as soon as it is loaded.
void take_hup_back() { std::signal(SIGHUP, started_under_nohup ? SIG_IGN : SIG_DFL); }

/// Only decimal digits: the parser alone would take -1 for a huge number, and 010 for eight.
std::string whole_number(std::string& text) {
  if (text.empty() || text.size() > 18 || text.find_first_not_of("0123456789") != std::string::npos) {
    return text + " is not a whole number of at most 18 digits";
  }
  text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
  return "";
}

void add_option(CLI::App& verb, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    verb.add_flag(option.name, **flag, option.help);
    return;
  }
  CLI::Option* added =
      std::visit([&](auto* target) { return verb.add_option(option.name, *target, option.help); }, option.target);
  added->type_name(option.value_name)->required(option.required);
  if (std::holds_alternative<size_t*>(option.target) || std::holds_alternative<std::optional<size_t>*>(option.target))
    added->transform(CLI::Validator(whole_number, ""));
  if (std::holds_alternative<std::vector<std::string>*>(option.target)) {
    if (option.name.starts_with("--")) added->allow_extra_args(option.takes_several);
  } else if (!option.required) {
    added->capture_default_str();
  }
}

int run(int argc, char** argv) {
  CLI::App app("Learns one compact vector for objects with several typed views, for retrieval and prediction.",
               "manywing");
  app.set_version_flag("--version", "manywing " MANYWING_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit codes: 0 done; 2 the input is at fault; 75 stopped with a checkpoint written; 1 anything else.");
  const std::vector commands{import_command(),  init_command(),     train_command(),    search_command(),
                             report_command(),  evaluate_command(), embed_command(),    predict_command(),
                             cluster_command(), explain_command(),  impute_command(),   likelihood_command(),
                             sample_command(),  inspect_command(),  generate_command(), doctor_command()};
  for (const Command& command : commands) {
    CLI::App& verb = *app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) add_option(verb, option);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return is_first_process() ? app.exit(request) : 0;
  } catch (const CLI::ParseError& error) {
    const std::string verb = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    // Under a launcher every rank meets the same error. Only the first says so, and only its exit ends the job.
    if (!is_first_process()) return 0;
    refuse("{}. See manywing {}--help.", error.what(), verb);
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.run();
  }
  std::cerr << app.help();
  return kExitInputError;
}

}  // namespace
}  // namespace manywing

int main(int argc, char** argv) {
  // The work goes on when nobody reads the output any more.
  std::signal(SIGPIPE, SIG_IGN);
  manywing::take_hup_back();
  manywing::keep_heap_tight();
  manywing::skip_hdf5_cleanup_at_exit();
  try {
    const int code = manywing::run(argc, argv);
    manywing::finish_printing();
    return code;
  } catch (const std::exception& error) {
    return manywing::report(error);
  }
}
