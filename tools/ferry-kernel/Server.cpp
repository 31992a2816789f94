//===- Server.cpp - Carry Jupyter's messages ------------------------------===//

#include "tools/ferry-kernel/Server.h"

#include "tools/ferry-kernel/Interrupts.h"
#include "llvm/ADT/ScopeExit.h"

#include <iostream>
#include <sys/signalfd.h>
#include <thread>
#include <unistd.h>
#include <xeus/xzmq_serializer.hpp>

using ferry::jupyter::Server;
using nlohmann::json;
using xeus::xmessage;

static std::string typeOf(const xeus::xmessage_base &Message) {
  return Message.header().value("msg_type", "");
}

static xmessage withContent(const xmessage &Message, json Content) {
  return {Message.identities(), Message.header(),   Message.parent_header(),
          Message.metadata(),   std::move(Content), Message.buffers()};
}

/// The next well-formed message that has arrived. It does not wait for one.
std::optional<xmessage> Server::receive(zmq::socket_t &Socket) {
  for (zmq::multipart_t Wire; Wire.recv(Socket, ZMQ_DONTWAIT);) {
    try {
      return xeus::xzmq_serializer::deserialize(Wire, *p_auth);
    } catch (const std::exception &Caught) {
      std::cerr << Caught.what() << '\n';
    }
  }
  return std::nullopt;
}

void Server::start_impl(xeus::xpub_message Greeting) {
  {
    BlockedInterrupts InOtherThreads;
    start_publisher_thread();
    start_heartbeat_thread();
  }
  publish(std::move(Greeting), xeus::channel::SHELL);
  while (!m_request_stop) {
    try {
      if (std::optional<xmessage> Urgent = receive(m_controller)) {
        notify_control_listener(std::move(*Urgent));
      } else if ((Aborting = !AfterError.empty())) {
        xmessage Request = std::move(AfterError.front());
        AfterError.pop_front();
        dispatch(std::move(Request));
      } else if (std::optional<xmessage> Request = receive(m_shell)) {
        dispatch(std::move(*Request));
      } else {
        zmq::pollitem_t Watched[] = {{m_controller, 0, ZMQ_POLLIN, 0},
                                     {m_shell, 0, ZMQ_POLLIN, 0}};
        zmq_poll(Watched, std::size(Watched), -1);
      }
    } catch (const json::exception &Caught) {
      std::cerr << Caught.what() << '\n';
    }
  }
  stop_channels();
  // xeus's threads are detached, so nothing that they use may be destroyed.
  std::exit(0);
}

void Server::dispatch(xmessage Request) {
  if (typeOf(Request) != "execute_request")
    return notify_shell_listener(std::move(Request));
  // An aborted request becomes one that does nothing.
  json Content = Aborting ? json{{"silent", true}} : Request.content();
  bool Silent = Content.value("silent", false);
  Count += !Silent && Content.value("store_history", true);
  StopOnError = !Silent && Content.value("stop_on_error", true);
  Content["stop_on_error"] = false;
  // xeus files the cell in the history under this number.
  Content["execution_count"] = Count;
  notify_shell_listener(withContent(Request, std::move(Content)));
}

json Server::corrected(const xeus::xmessage_base &Outgoing) const {
  std::string Type = typeOf(Outgoing);
  json Content = Outgoing.content();
  if (Type == "execute_reply" && Aborting)
    return {{"status", "aborted"}, {"execution_count", Count}};
  if (Content.contains("execution_count"))
    Content["execution_count"] = Count;
  if (Type == "shutdown_reply" || Type == "interrupt_reply")
    Content["status"] = "ok";
  if (Type == "input_request") {
    Content["password"] = Content["pwd"];
    Content.erase("pwd");
  }
  return Content;
}

void Server::send_shell_impl(xmessage Reply) {
  // This comes before the reply, so that a request made in answer to the error
  // is not aborted.
  if (StopOnError && typeOf(Reply) == "execute_reply" &&
      Reply.content().value("status", "") == "error")
    while (std::optional<xmessage> Waiting = receive(m_shell))
      AfterError.push_back(std::move(*Waiting));
  xserver_zmq::send_shell_impl(withContent(Reply, corrected(Reply)));
}

void Server::send_control_impl(xmessage Reply) {
  xserver_zmq::send_control_impl(withContent(Reply, corrected(Reply)));
}

void Server::publish_impl(xeus::xpub_message Message, xeus::channel From) {
  xserver_zmq::publish_impl({Message.topic(), Message.header(),
                             Message.parent_header(), Message.metadata(),
                             corrected(Message), Message.buffers()},
                            From);
}

/// Returns without a reply if there is an interrupt.
void Server::send_stdin_impl(xmessage Request) {
  BlockedInterrupts Interrupts;
  int Signal = signalfd(-1, &Interrupts.signals(), SFD_CLOEXEC);
  llvm::scope_exit Close([&] { close(Signal); });
  // A prompt that the cell has printed goes through another thread and another
  // socket, and should arrive first.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  // These answer requests that were interrupted.
  while (receive(m_stdin))
    ;
  xeus::xzmq_serializer::serialize(withContent(Request, corrected(Request)),
                                   *p_auth, m_error_handler)
      .send(m_stdin);

  zmq::pollitem_t Watched[] = {{nullptr, Signal, ZMQ_POLLIN, 0},
                               {m_stdin, 0, ZMQ_POLLIN, 0}};
  while (!Watched[0].revents) {
    if (std::optional<xmessage> Reply = receive(m_stdin))
      return notify_stdin_listener(std::move(*Reply));
    zmq_poll(Watched, std::size(Watched), -1);
  }
}
