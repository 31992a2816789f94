//===- Server.h - Carry Jupyter's messages ----------------------*- C++ -*-===//
//
// xeus 2.4 departs from Jupyter's messaging specification in a few ways. It
// counts executions that store no history. After an error it discards requests
// of every kind, without going busy and idle. It leaves out or misnames some
// fields, and its wait for input cannot be interrupted. This server corrects
// the messages as they pass between xeus and the sockets.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_TOOLS_FERRY_KERNEL_SERVER_H
#define FERRY_TOOLS_FERRY_KERNEL_SERVER_H

#include <deque>
#include <optional>
#include <xeus/xserver_zmq.hpp>

namespace ferry::jupyter {

class Server final : public xeus::xserver_zmq {
public:
  using xserver_zmq::xserver_zmq;

private:
  void start_impl(xeus::xpub_message Greeting) override;
  void send_shell_impl(xeus::xmessage Reply) override;
  void send_control_impl(xeus::xmessage Reply) override;
  void send_stdin_impl(xeus::xmessage Request) override;
  void publish_impl(xeus::xpub_message Message, xeus::channel From) override;

  std::optional<xeus::xmessage> receive(zmq::socket_t &Socket);
  void dispatch(xeus::xmessage Request);
  nlohmann::json corrected(const xeus::xmessage_base &Outgoing) const;

  /// The number of the latest cell that was stored in the history.
  unsigned Count = 0;
  bool StopOnError = false;
  /// The requests that were waiting when a cell failed. Aborting is set while
  /// one of them is answered.
  std::deque<xeus::xmessage> AfterError;
  bool Aborting = false;
};

} // namespace ferry::jupyter

#endif // FERRY_TOOLS_FERRY_KERNEL_SERVER_H
