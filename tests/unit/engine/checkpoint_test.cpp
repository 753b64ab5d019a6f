#include "engine/checkpoint.hpp"

#include <gtest/gtest.h>

#include "base/hash.hpp"
#include "tests/unit/mutate.hpp"

namespace sunder {
namespace {

Bytes example() {
  Checkpoint saved{{{"job", "pca"}}, {{"/K", {10, "rows", {}, false, "partial", "best"}}}};
  saved.phases["/K"].done.add({2, 5});
  saved.phases["/K"].remaining.emplace_back();
  saved.phases["/K"].file = {"name", {{{{0, 8}}, "sum"}}};
  saved.layout.extents["/K"] = {4096, 8192};
  return encode(saved);
}

const Bytes magic = "sunder checkpoint\n";

Bytes example_body() { return example().substr(magic.size() + hash_hex("").size()); }
Bytes with_right_checksum(const Bytes& body) { return magic + hash_hex(body) + body; }

TEST(Checkpoint, WorkThatEndsBeforeItBeginsIsDamage) {
  Bytes body = example_body();
  ASSERT_TRUE(decode_checkpoint(with_right_checksum(body)));
  body[body.find(ByteWriter().put(Interval{2, 5}).take())] = 9;
  EXPECT_FALSE(decode_checkpoint(with_right_checksum(body)));
}

TEST(Checkpoint, AnyDamageIsNoticed) {
  const Bytes bytes = example();
  EXPECT_EQ(encode(decode_checkpoint(bytes).value_or(Checkpoint{})), bytes);
  for (size_t at = 0; at < bytes.size(); ++at) {
    Bytes flipped = bytes;
    flipped[at] ^= 1;
    EXPECT_FALSE(decode_checkpoint(flipped));
    EXPECT_FALSE(decode_checkpoint(bytes.substr(0, at)));
  }
}

TEST(Checkpoint, DamageUnderARightChecksumIsReadOrRefused) {
  std::mt19937 random(fuzz_seed());
  int read = 0;
  for (int round = 0; round < fuzz_rounds(); ++round) {
    const Bytes damaged = with_right_checksum(mutate(example_body(), random));
    refusal([&] { read += decode_checkpoint(damaged) ? 1 : 0; });
  }
  EXPECT_GT(read, fuzz_rounds() / 50);
  EXPECT_LT(read, fuzz_rounds() / 2);
}

}  // namespace
}  // namespace sunder
