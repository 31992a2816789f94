//===- Main.cpp - A session as a Jupyter kernel ---------------------------===//

#include "ferry/session.h"

#include "tools/ferry-kernel/Output.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/ConvertUTF.h"

#include <csignal>
#include <iostream>
#include <optional>
#include <xeus/xhelper.hpp>
#include <xeus/xinterpreter.hpp>
#include <xeus/xkernel.hpp>
#include <xeus/xserver_zmq.hpp>

using llvm::StringRef;
using nlohmann::json;

namespace {

class Kernel final : public xeus::xinterpreter {
public:
  explicit Kernel(ferry::session_options Options)
      : Options(std::move(Options)) {}

private:
  /// Waits for the first request, since xeus prints a greeting before it. A
  /// session that cannot start says why in each cell, where the user looks.
  bool start() {
    if (Printed)
      return Session != nullptr;
    Printed.emplace(
        [this](const std::string &Text) { publish_stream("stdout", Text); });
    Options.on_image = [this](std::string_view PNG) {
      Printed->interject([&] {
        display_data(
            {{"image/png", llvm::encodeBase64(PNG)}, {"text/plain", "<image>"}},
            json::object(), json::object());
      });
    };
    Session = ferry::session::create(Options, Problem);
    return Session != nullptr;
  }

  void configure_impl() override {}

  json execute_request_impl(int, const std::string &Code, bool, bool, json,
                            bool) override {
    ferry::session::outcome Result;
    if (start())
      Printed->during([&] { Result = Session->run(Code); });
    else
      Result = {false, "error: " + Problem};
    if (Result.ok) {
      if (!Result.diagnostics.empty())
        publish_stream("stderr", Result.diagnostics);
      return xeus::create_successful_reply();
    }
    auto Split = llvm::split(StringRef(Result.diagnostics).rtrim(), '\n');
    std::vector<std::string> Lines;
    for (StringRef Line : Split)
      Lines.emplace_back(Line);
    publish_execution_error("error", Result.diagnostics, Lines);
    return xeus::create_error_reply("error", Result.diagnostics, Lines);
  }

  /// Jupyter counts characters, and the session bytes.
  json complete_request_impl(const std::string &Code, int Cursor) override {
    size_t End = 0, Length = 0;
    for (int Seen = 0; Seen < Cursor && End < Code.size(); ++Seen)
      End += llvm::getNumBytesForUTF8(Code[End]);
    StringRef Before = StringRef(Code).take_front(End);
    std::vector<std::string> Names;
    if (start())
      Names = Session->complete(Before, Length);
    int Characters = llvm::count_if(Before.take_back(Length), [](char Byte) {
      return (Byte & 0xc0) != 0x80;
    });
    return xeus::create_complete_reply(Names, Cursor - Characters, Cursor);
  }

  json inspect_request_impl(const std::string &, int, int) override {
    return xeus::create_inspect_reply();
  }

  json is_complete_request_impl(const std::string &Code) override {
    return xeus::create_is_complete_reply(
        ferry::session::is_complete(Code) ? "complete" : "incomplete");
  }

  json kernel_info_request_impl() override {
    return xeus::create_info_reply(
        "5.3", "ferry", FERRY_VERSION, "CUDA C++", "17", "text/x-c++src", ".cu",
        "cuda", "text/x-c++src", "",
        start() ? "Ferry on " + Session->device() : Problem);
  }

  void shutdown_request_impl() override {}

  ferry::session_options Options;
  std::optional<ferry::jupyter::Output> Printed;
  std::unique_ptr<ferry::session> Session;
  std::string Problem;
};

} // namespace

int main(int Count, char **Given) try {
  std::vector<std::string> Words(Given + 1, Given + Count);
  if (const char *More = std::getenv("FERRY_KERNEL_OPTIONS"))
    for (StringRef Word : llvm::split(More, ' '))
      if (!Word.empty())
        Words.emplace_back(Word);
  ferry::session_options Options;
  std::string Problem = Options.parse(Words);
  if (!Problem.empty() || Words.size() != 2 || Words[0] != "-f") {
    std::cerr << (Problem.empty() ? "" : "error: " + Problem + "\n")
              << "usage: ferry-kernel -f CONNECTION-FILE "
                 "[OPTION...]\n\nJupyter starts this program. "
                 "FERRY_KERNEL_OPTIONS may hold more options.\n\n"
              << ferry::session_options::help();
    return 2;
  }
  Options.load_heap(Given);
  // An interrupt is for the session's process.
  std::signal(SIGINT, SIG_IGN);
  xeus::xkernel(
      xeus::load_configuration(Words[1]), xeus::get_user_name(),
      xeus::make_context<zmq::context_t>(), std::make_unique<Kernel>(Options),
      xeus::make_xserver_zmq, xeus::make_in_memory_history_manager(), nullptr,
      xeus::make_null_debugger, json::object(), json::error_handler_t::replace)
      .start();
  return 0;
} catch (const std::exception &Caught) {
  std::cerr << "error: " << Caught.what() << '\n';
  return 1;
}
