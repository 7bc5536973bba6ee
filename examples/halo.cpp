// Heat spreads round a ring that is cut among MPI's ranks: `mpirun -n 4 halo`. The ranks share the disk
// cache, so a cold start compiles each kernel about once for each kind of device.
#include <kiln/kiln.hpp>

#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>

namespace {

constexpr std::size_t cells = 64;
constexpr int steps = 50;

/// The ranks of one machine take its GPUs in turn.
kiln::Device select_by_local_rank() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int local_rank = 0;
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  const std::vector<kiln::Device> devices = kiln::Device::all();
  const std::size_t gpus = devices.size() - 1;
  return kiln::Device::select(devices[gpus == 0 ? 0 : local_rank % gpus].id());
}

/// The largest difference from the exact answer: a sine wave keeps its shape, and fades.
double simulate(int rank, int ranks) {
  const double angle = 2 * std::numbers::pi / static_cast<double>(cells * ranks);
  const auto wave = [=](std::size_t cell) {
    return std::sin(angle * static_cast<double>((rank * cells) + cell));
  };
  kiln::Array<double> now(cells);
  kiln::Array<double> next(cells);
  // Both kernels and MPI can reach pinned memory. Each holds the left value, and then the right.
  const kiln::Array<double> edges(2, kiln::Memory::pinned);
  const kiln::Array<double> halo(2, kiln::Memory::pinned);

  kiln::launch(kiln::threads(cells), [=] { now[kiln::global_id()] = wave(kiln::global_id()); });
  for (int step = 0; step < steps; ++step) {
    kiln::launch(kiln::threads(2), [=] { edges[kiln::global_id()] = now[kiln::global_id() * (cells - 1)]; });
    kiln::synchronize();
    const std::array neighbours{(rank + ranks - 1) % ranks, (rank + 1) % ranks};
    for (const int side : {0, 1})
      MPI_Sendrecv(edges.data() + side, 1, MPI_DOUBLE, neighbours[side], side, halo.data() + 1 - side, 1,
                   MPI_DOUBLE, neighbours[1 - side], side, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    kiln::launch(kiln::threads(cells), [=] {
      const auto i = kiln::global_id();
      const double left = i == 0 ? halo[0] : now[i - 1];
      const double right = i == cells - 1 ? halo[1] : now[i + 1];
      next[i] = (left + (2 * now[i]) + right) / 4;
    });
    std::swap(now, next);
  }

  const double fading = std::pow((1 + std::cos(angle)) / 2, steps);
  double error = 0;
  for (std::size_t cell = 0; const double value : now.to_vector())
    error = std::max(error, std::abs(value - (fading * wave(cell++))));
  return error;
}

} // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const kiln::Device device = select_by_local_rank();

  double error = simulate(rank, ranks);
  int compiles = static_cast<int>(device.compile_count());
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &compiles, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    std::cout << ranks << " ranks compiled " << compiles << " kernels; the largest error on " << device.name()
              << " and the others is " << error << '\n';
  MPI_Finalize();
  return error < 1e-12 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
