// The pool, copies and views, and memory that is not Kiln's.
#include "conformance/conformance.hpp"

#include <kiln/dlpack.hpp>

namespace test {
namespace {

TEST_P(Conformance, ThePoolReusesMemoryAndCountsIt) {
  const kiln::Context context;
  const kiln::Device device = context.select(GetParam());
  const void* first = kiln::Array<char>(100000).data();
  {
    const kiln::Array<char> again(99999);
    const kiln::Array<char> other(1000);
    EXPECT_EQ(again.data(), first);
    EXPECT_THAT(device.memory_use(), testing::FieldsAre(100999, 100999, testing::Ge(100999)));
  }
  EXPECT_THAT(device.memory_use(), testing::FieldsAre(0, 100999, testing::Ge(100999)));
  device.trim();
  EXPECT_EQ(device.memory_use().reserved, 0);
}

TEST_P(Conformance, AReaderOnAnotherStreamSeesTheOldDataOfAFreedBuffer) {
  const kiln::Stream reader;
  const kiln::Array<unsigned> seen(8);
  const auto slow_read = kiln::function(
      [=](kiln::Span<const unsigned> from, int round) {
        for (int step = 0; step < 20000; ++step)
          kiln::atomic_add(&seen[round], kiln::atomic_load(&from[0]));
      },
      kiln::types<kiln::Span<const unsigned>, int>);
  const auto store = kiln::function([](kiln::Span<unsigned> to, unsigned value) { to[0] = value; },
                                    kiln::types<kiln::Span<unsigned>, unsigned>);
  for (int round = 0; round < 8; ++round) {
    const auto buffer = kiln::Array<unsigned>::uninitialized(1000);
    store(kiln::threads(1), buffer.span(), round + 1U);
    reader.wait_for(kiln::Event());
    slow_read(kiln::threads(1).on(reader), buffer.span(), round);
  }
  for (unsigned round = 0; const unsigned sum : seen.to_vector())
    EXPECT_EQ(sum, 20000 * ++round);
}

TEST_P(Conformance, CopiesOfEachKind) {
  const kiln::Array<int> a{1, 2, 3, 4};
  const kiln::Array<int> b(4);
  kiln::copy(b.span().subspan(2, 2), a.span().subspan(0, 2));
  kiln::copy(b.span().subspan(1, 1), std::array{9});
  b.set(0, a.get(3));
  std::vector<int> host(4);
  kiln::copy(host, b);
  EXPECT_THAT(host, ElementsAre(4, 9, 1, 2));

  const kiln::Stream stream;
  const kiln::Array<int> pinned(4, kiln::Memory::pinned);
  kiln::copy_async(a, host, stream);
  launch(kiln::threads(4).on(stream), [=] { a[kiln::global_id()] *= 2; });
  kiln::copy_async(pinned, a, stream);
  stream.synchronize();
  EXPECT_THAT(std::vector(pinned.span().begin(), pinned.span().end()), ElementsAre(8, 18, 2, 4));

  const auto on_cpu = kiln::Array<int>::uninitialized(4, kiln::Device::find("cpu"));
  kiln::copy(on_cpu, a);
  EXPECT_EQ(on_cpu.get(1), 18);
  EXPECT_EQ(MESSAGE_OF(kiln::Error, kiln::copy(a, std::array{1})), "cannot copy 1 elements to 4");
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::copy(a, a)), HasSubstr("overlap"));
  EXPECT_EQ(MESSAGE_OF(kiln::Error, a.get(4)), "index 4 is out of range for size 4");
  launch(kiln::threads(5), [=] { a[kiln::global_id()] = 0; });
  EXPECT_THROW(kiln::copy(host, a), kiln::KernelError);
}

TEST_P(Conformance, ViewsHaveStridesAndCheckEachIndex) {
  const kiln::Array cells(counting<int>(24));
  const kiln::View<const int, 3> turned = kiln::view(cells, 2, 3, 4).transposed().slice(0, 3, 2, -2);
  const kiln::Array<int> out(1);
  const auto read = [=](int i, int j, int k) { out[0] = turned(i, j, k); };
  launch(kiln::threads(1), read, 1, 2, 1);
  EXPECT_EQ(out.get(0), 12 + 8 + 1);
  launch(kiln::threads(1), read, 0, 3, 0);
  EXPECT_EQ(failure_at_next_wait().message, "index 3 is out of range for size 3");
  EXPECT_THROW(kiln::view(cells, 5, 5), kiln::Error);
  EXPECT_THROW(std::ignore = turned.slice(1, 1, 3), kiln::Error);
}

TEST_P(Conformance, MemoryThatAKernelCannotReachIsRefused) {
  const kiln::Span<int> dangling = kiln::Array<int>(1).span();
  const auto store = [](kiln::Span<int> out) { out[0] = 1; };
  EXPECT_THAT(MESSAGE_OF(kiln::Error, launch(kiln::threads(1), store, dangling)),
              HasSubstr("argument 1 is a Span of an Array that has been freed"));

  int on_host = 0;
  const kiln::Array<int> out(1);
  launch(kiln::threads(1), [out, unused = &on_host] { out[0] = static_cast<int>(unused != nullptr); });
  EXPECT_EQ(out.get(0), 1);
  // PoCL reaches the host's memory too.
  if (is_cpu() || is_opencl())
    return;
  EXPECT_THAT(MESSAGE_OF(kiln::Error, launch(kiln::threads(1), [address = &on_host] { *address = 1; })),
              HasSubstr("capture address points to plain host memory"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, launch(kiln::threads(1), store, kiln::Span<int>(&on_host, 1))),
              HasSubstr("argument 1 points to plain host memory"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::Array<int>::adopt(&on_host, 1)), HasSubstr("cannot adopt"));
  kiln::Device::select("cpu");
  EXPECT_THAT(MESSAGE_OF(kiln::Error, launch(kiln::threads(1), store, out.span())),
              HasSubstr("points into an Array on " + GetParam()));
}

TEST_P(Conformance, DlpackGoesOutAndComesIn) {
  SKIP_ON_OPENCL("memory that DLPack can describe");
  const kiln::Context context;
  const kiln::Device device = context.select(GetParam());
  DLManagedTensor* exported = nullptr;
  {
    const kiln::Array cells(counting<float>(6));
    exported = kiln::to_dlpack(cells, kiln::view(cells, 2, 3).transposed());
  }
  const DLTensor& tensor = exported->dl_tensor;
  EXPECT_EQ(tensor.device.device_type == kDLCPU, is_cpu());
  EXPECT_THAT((std::array{tensor.shape[0], tensor.shape[1], tensor.strides[0], tensor.strides[1]}),
              ElementsAre(3, 2, 1, 3));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::from_dlpack<int, 2>(exported)), HasSubstr("are not int"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::from_dlpack<float>(exported)), HasSubstr("has 2 dimensions"));
  {
    const kiln::Tensor<float, 2> imported = kiln::from_dlpack<float, 2>(exported);
    launch(kiln::threads(1), [=] { imported.view(2, 0) += imported.view(1, 1); });
    EXPECT_THAT(imported.array.to_vector(), ElementsAre(0, 1, 6, 3, 4, 5));
    EXPECT_EQ(device.memory_use().current, 6 * sizeof(float));
  }
  EXPECT_EQ(device.memory_use().current, 0);
}

} // namespace
} // namespace test
