#pragma once

#include <span>
#include <string>
#include <vector>

#include "support/shared_library.hpp"

namespace cardumen {

/// The processes of an MPI job, through Open MPI, which is loaded at run time. Every rank must make the same calls in
/// the same order.
class Communicator {
 public:
  /// Where a launcher has put this process. Reading it starts nothing.
  struct Place {
    int rank = 0;
    int count = 1;
    int on_machine = 0;
    int count_on_machine = 1;

    static Place of_this_process();
  };

  /// Throws InputError if a launcher has started several processes that cannot join through Open MPI.
  static void refuse_other_launchers();

  /// Throws DeviceError if there is no Open MPI.
  Communicator();

  /// Once the job's work is done. A rank that exits without it ends the job with an error.
  void finish() const;

  /// Each rank's bytes, in order.
  [[nodiscard]] std::vector<std::string> gathered(std::string_view own) const;

  void broadcast(std::span<std::byte> bytes, int from) const;
  [[nodiscard]] double greatest(double own) const;

  /// Where a rank's share of some items begins. `rank` may be `count`.
  [[nodiscard]] int first_of(int items, int rank) const {
    return static_cast<int>(std::int64_t{items} * rank / place.count);
  }

  Place place = Place::of_this_process();

 private:
  template <class... Arguments>
  void call(const char* symbol, Arguments... arguments) const;
  [[nodiscard]] void* handle(const char* symbol) const;

  SharedLibrary library_;
  void* world_;
  void* byte_;
};

}  // namespace cardumen
