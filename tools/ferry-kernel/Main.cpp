//===- Main.cpp - A session as a Jupyter kernel ---------------------------===//

#include "ferry/session.h"

#include "tools/ferry-kernel/History.h"
#include "tools/ferry-kernel/Kernel.h"
#include "tools/ferry-kernel/Server.h"
#include "llvm/ADT/StringExtras.h"

#include <csignal>
#include <iostream>
#include <xeus/xkernel.hpp>

using namespace ferry::jupyter;
using llvm::StringRef;
using nlohmann::json;

static std::unique_ptr<xeus::xserver>
makeServer(xeus::xcontext &Context, const xeus::xconfiguration &Connection,
           json::error_handler_t OnBadText) {
  return std::make_unique<Server>(Context.get_wrapped_context<zmq::context_t>(),
                                  Connection, OnBadText);
}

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
  xeus::xkernel(xeus::load_configuration(Words[1]), xeus::get_user_name(),
                xeus::make_context<zmq::context_t>(),
                makeKernel(std::move(Options)), makeServer, makeHistory(),
                nullptr, xeus::make_null_debugger, json::object(),
                json::error_handler_t::replace)
      .start();
  return 0;
} catch (const std::exception &Caught) {
  std::cerr << "error: " << Caught.what() << '\n';
  return 1;
}
