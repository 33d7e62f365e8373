// Trains, embeds and evaluates through the library: mpirun -np 2 example CONFIG.toml DATA.h5 RUN [STEPS]
// With STEPS it stops once after that many steps, and then resumes.
#include <iostream>

#include "manywing/errors.h"
#include "manywing/evaluate.h"
#include "manywing/train.h"

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int code = 0;
  try {
    auto config = manywing::Config::from_file(argv[1]);
    config.overrides.push_back(std::string("data.file=") + argv[2]);
    manywing::TrainOptions options;
    options.run = argv[3];
    options.show_progress = false;
    int steps_left = argc > 4 ? std::stoi(argv[4]) : 0;
    options.should_stop = [&] { return --steps_left == 0; };
    while (manywing::train(config, options, MPI_COMM_WORLD) == manywing::TrainResult::kStopped) {
      if (rank == 0) std::cerr << "stopped\n";
    }
    if (rank == 0) {
      const auto model = manywing::Model::load(options.run / "model.h5");
      std::cerr << model.embed(argv[2]).size() / model.dimensions() << " rows\n";
      std::cout << manywing::evaluate(model, argv[2]);
    }
  } catch (const std::exception& error) {
    if (rank == 0) std::cerr << error.what() << "\n";
    code = dynamic_cast<const manywing::InputError*>(&error) != nullptr ? 2 : 1;
  }
  MPI_Finalize();
  return code;
}
