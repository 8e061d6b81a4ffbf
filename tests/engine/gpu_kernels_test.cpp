#include "codegen/generate.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/whole_generations.hpp"
#include "fixtures.hpp"
#include "ir/passes.hpp"
#include "support/files.hpp"
#include "trace/elementary/elementary.hpp"

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif

namespace cardumen::test {
namespace {

using ir::Type;

/// Calls `visit` with one in so many algorithms, on a short row, a long one, or every kind of variable.
void for_each_search(std::size_t turn, std::size_t one_in, const std::function<void(const run::Blueprint&)>& visit) {
  for (const std::string& name : algorithm_names(turn, 3 * one_in)) {
    SCOPED_TRACE(name);
    visit({awkward_problem(9, name), {.algorithm = name, .population = 7, .evaluations = 24, .seed = 1}});
  }
  for (const std::string& name : algorithm_names(turn + 1, 3 * one_in)) {
    SCOPED_TRACE(name);
    visit({awkward_problem(67, name),
           {.algorithm = name, .population = 7, .generations = 2, .seed = 1, .precision = Type::f32}});
  }
  for (const std::string& name : algorithm_names(turn + 2, 3 * one_in)) {
    SCOPED_TRACE(name);
    visit({mixed_problem(name), {.algorithm = name, .population = 6, .generations = 2, .seed = 1, .runs = 16}});
  }
}

void expect_a_cubin(const ir::Module& module, int architecture) {
  const device::cuda::Nvrtc nvrtc(13);
  const std::string source = codegen::generate(module, codegen::cuda_target()).text;
  EXPECT_EQ(nvrtc.compile_cubin(source, device::cuda::Nvrtc::options(architecture)).substr(1, 3), "ELF");
}

TEST(Nvrtc, CompilesEveryAlgorithm) {
  int turn = 0;
  for_each_search(0, 1, [&](const run::Blueprint& blueprint) {
    expect_a_cubin(
        blueprint.options.runs ? device::with_whole_generations(*blueprint.module, blueprint.later) : *blueprint.module,
        turn++ % 2 == 0 ? 90 : 75);
  });
}

TEST(Nvrtc, CompilesEveryElementaryFunction) {
  using namespace trace;
  ir::Module module;
  for (const Type real : {Type::f32, Type::f64}) {
    const Vector x(module, "x", real, 1);
    add_stage(module, "all", [&](Value item) {
      Value y = x[item];
      for (Value (*function)(Value) :
           std::initializer_list<Value (*)(Value)>{exp,   exp2,  expm1, sinh, cosh, tanh, log, log2, log10, log1p,
                                                   asinh, acosh, atanh, cbrt, sin,  cos,  tan, asin, acos,  atan}) {
        y = function(y);
      }
      for (Value (*function)(Value, Value) :
           std::initializer_list<Value (*)(Value, Value)>{pow, hypot, atan2, mod, floor_divide}) {
        y = function(y, x[item]);
      }
      x.put(item, y);
    });
  }
  expect_a_cubin(ir::simplify(module), 90);
}

#if __has_include(<cuda.h>)
/// Handles are pointers on both sides, and enumerations are ints.
template <class Ours, class Theirs>
constexpr bool kPassesAlike = sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>;

template <class... Ours, class... Theirs>
constexpr bool is_called_alike(int (* /*ours*/)(Ours...), CUresult (* /*theirs*/)(Theirs...)) {
  return (kPassesAlike<Ours, Theirs> && ...);
}

TEST(CudaDriver, IsDeclaredAsNvidiasHeaderDeclaresIt) {
  using namespace device::cuda;
#define EXPECT_ALIKE(member, symbol, parameters) \
  EXPECT_TRUE(is_called_alike(decltype(Driver().member.unchecked){}, decltype(&(symbol)){})) << #symbol;
  CARDUMEN_CUDA_CALLS(EXPECT_ALIKE)
#undef EXPECT_ALIKE
  EXPECT_EQ(kComputeCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(kComputeCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(kStreamNonBlocking, CU_STREAM_NON_BLOCKING);
  EXPECT_EQ(kCaptureThreadLocal, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  EXPECT_EQ(sizeof(Uuid), sizeof(CUuuid));
}
#else
TEST(CudaDriver, IsDeclaredAsNvidiasHeaderDeclaresIt) { GTEST_SKIP() << "there is no cuda.h"; }
#endif

/// Oclgrind simulates an OpenCL device, and logs races, divergent barriers and accesses out of bounds.
class Oclgrind : public testing::Test {
 protected:
  void SetUp() override {
    if (environment("CARDUMEN_OPENCL").value_or("").find("oclgrind") == std::string::npos) {
      GTEST_SKIP() << "CARDUMEN_OPENCL does not name Oclgrind";
    }
    setenv("OCLGRIND_DATA_RACES", "1", 1);
    setenv("OCLGRIND_CHECK_API", "1", 1);
  }

  static std::string complaints_during(const std::function<void()>& work) {
    testing::internal::CaptureStderr();
    work();
    return testing::internal::GetCapturedStderr();
  }

  static void expect_clean_and_exact(codegen::Schedule schedule) {
    for_each_search(1, schedule == codegen::Schedule::group ? 1 : 4, [&](const run::Blueprint& blueprint) {
      std::string fingerprint;
      EXPECT_EQ(complaints_during([&] {
                  fingerprint =
                      run_on(*device::open_device("opencl", {.schedule = schedule}), blueprint).back().fingerprint;
                }),
                "");
      EXPECT_EQ(fingerprint, run_on(*device::open_device("interpreter"), blueprint).back().fingerprint);
    });
  }
};

TEST_F(Oclgrind, FindsNoFaultWithALaneEach) { expect_clean_and_exact(codegen::Schedule::lane); }

TEST_F(Oclgrind, FindsNoFaultWithAGroupEach) { expect_clean_and_exact(codegen::Schedule::group); }

TEST_F(Oclgrind, FindsARaceThatIsThere) {
  ir::Module module;
  const trace::Vector cell(module, "cell", Type::i32, 1);
  trace::add_stage(module, "race", [&](trace::Value item) { cell.put(0, item); });
  const std::string complaints = complaints_during([&] {
    const auto executable = device::open_device("opencl")->load(std::make_shared<ir::Module>(module), {});
    executable->run({{0, 2}}, 0, 1);
    executable->wait();
  });
  EXPECT_NE(complaints.find("data race"), std::string::npos) << complaints;
}

}  // namespace
}  // namespace cardumen::test
