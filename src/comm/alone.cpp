#include <cstring>

#include "comm/communicator.hpp"
#include "comm/mailbox.hpp"

namespace sunder {
namespace {

class Alone final : public Communicator {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  Bytes broadcast(Bytes bytes) override { return bytes; }
  std::vector<Bytes> all_gather(const Bytes& bytes) override { return {bytes}; }
  void sum(double* /*values*/, int64_t /*count*/) override {}
  void pass(const void* own, void* received, int64_t bytes) override {
    std::memcpy(received, own, bytes);
  }
  void barrier() override {}
  void send(int /*to*/, Channel channel, Bytes bytes) override {
    mailbox_.post(channel, {0, std::move(bytes)});
  }
  std::optional<Message> receive(Channel channel, double seconds) override {
    return mailbox_.take(channel, seconds);
  }
  void check_peers() override {}
  void finish() override {}

 private:
  void end_run(const Error& /*error*/) override {}

  Mailbox mailbox_;
};

}  // namespace

std::unique_ptr<Communicator> alone() { return std::make_unique<Alone>(); }

}  // namespace sunder
