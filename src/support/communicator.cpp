#include "support/communicator.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/error.hpp"
#include "support/files.hpp"

namespace cardumen {
namespace {

/// MPI counts in an int.
constexpr std::size_t kLongestMessage = 1U << 30U;

/// From Open MPI's launcher, or from Slurm's where that has started a step with PMIx.
int launchers_number(const char* of_mpirun, const char* of_srun, int otherwise) {
  std::optional<std::string> text = environment(of_mpirun);
  if (!text && environment("PMIX_RANK")) text = environment(of_srun);
  return text ? std::atoi(text->c_str()) : otherwise;
}

}  // namespace

Communicator::Place Communicator::Place::of_this_process() {
  return {launchers_number("OMPI_COMM_WORLD_RANK", "SLURM_PROCID", 0),
          launchers_number("OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", 1),
          launchers_number("OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID", 0),
          launchers_number("OMPI_COMM_WORLD_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE", 1)};
}

void Communicator::refuse_other_launchers() {
  if (Place::of_this_process().count > 1 || environment("OMPI_COMM_WORLD_SIZE")) return;
  // Of MPICH and Intel MPI, MVAPICH, Slurm, Flux and IBM's jsrun. Cray's PALS and PMIx give only a rank.
  for (const auto& [name, alone] : {std::pair{"PMI_SIZE", 1},
                                    {"MV2_COMM_WORLD_SIZE", 1},
                                    {"SLURM_STEP_NUM_TASKS", 1},
                                    {"FLUX_JOB_SIZE", 1},
                                    {"JSM_NAMESPACE_SIZE", 1},
                                    {"PALS_RANKID", 0},
                                    {"PMIX_RANK", 0}}) {
    if (const int number = std::atoi(environment(name).value_or("0").c_str()); number > alone) {
      throw InputError(
          "{0} is {1}, so each of several processes would make this whole search. To share one, start them with Open "
          "MPI's mpirun or with srun --mpi=pmix; for separate searches, unset {0}",
          name, number);
    }
  }
}

template <class... Arguments>
void Communicator::call(const char* symbol, Arguments... arguments) const {
  int (*function)(Arguments...) = nullptr;
  library_.bind(function, symbol);
  if (const int status = function(arguments...); status != 0) {
    throw std::runtime_error(fmt::format("{} failed with {}", symbol, status));
  }
}

/// Open MPI's predefined handles are the addresses of these symbols.
void* Communicator::handle(const char* symbol) const {
  void* address = nullptr;
  library_.bind(address, symbol);
  return address;
}

Communicator::Communicator()
    : library_({"libmpi.so.40"}), world_(handle("ompi_mpi_comm_world")), byte_(handle("ompi_mpi_byte")) {
  constexpr int kOnlyThisThreadCalls = 1;
  library_.keep_loaded();
  int provided = 0;
  call("MPI_Init_thread", static_cast<int*>(nullptr), static_cast<char***>(nullptr), kOnlyThisThreadCalls, &provided);
  call("MPI_Comm_rank", world_, &place.rank);
  call("MPI_Comm_size", world_, &place.count);
}

void Communicator::finish() const { call("MPI_Finalize"); }

std::vector<std::string> Communicator::gathered(std::string_view own) const {
  const auto count = static_cast<std::size_t>(place.count);
  const std::uint64_t size = own.size();
  std::vector<std::uint64_t> sizes(count);
  call("MPI_Allgather", &size, int{sizeof size}, byte_, sizes.data(), int{sizeof size}, byte_, world_);
  std::vector<std::string> parts(count);
  const std::uint64_t piece =
      std::min<std::uint64_t>(*std::max_element(sizes.begin(), sizes.end()), kLongestMessage / count);
  for (std::uint64_t done = 0; std::any_of(sizes.begin(), sizes.end(), [&](std::uint64_t each) { return each > done; });
       done += piece) {
    std::string sent(own.substr(std::min(done, size), piece));
    sent.resize(piece);
    std::string all(piece * count, '\0');
    call("MPI_Allgather", sent.data(), static_cast<int>(piece), byte_, all.data(), static_cast<int>(piece), byte_,
         world_);
    for (std::size_t k = 0; k < count; ++k) {
      parts[k].append(all, k * piece, std::min(piece, sizes[k] - parts[k].size()));
    }
  }
  return parts;
}

void Communicator::broadcast(std::span<std::byte> bytes, int from) const {
  for (std::size_t done = 0; done < bytes.size(); done += kLongestMessage) {
    call("MPI_Bcast", &bytes[done], static_cast<int>(std::min(bytes.size() - done, kLongestMessage)), byte_, from,
         world_);
  }
}

double Communicator::greatest(double own) const {
  double result = 0;
  call("MPI_Allreduce", &own, &result, 1, handle("ompi_mpi_double"), handle("ompi_mpi_op_max"), world_);
  return result;
}

}  // namespace cardumen
