//===- Kernel.cpp - Answer Jupyter's requests with a session --------------===//

#include "tools/ferry-kernel/Kernel.h"

#include "tools/ferry-kernel/Output.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/ConvertUTF.h"

#include <xeus/xhelper.hpp>

using namespace ferry;
using llvm::StringRef;
using nlohmann::json;

namespace {

class Kernel final : public xeus::xinterpreter {
public:
  explicit Kernel(session_options Options) : Options(std::move(Options)) {}

private:
  void configure_impl() override {}
  json execute_request_impl(int, const std::string &Code, bool Silent,
                            bool StoreHistory, json Expressions,
                            bool AllowInput) override;
  json complete_request_impl(const std::string &Code, int Cursor) override;
  json inspect_request_impl(const std::string &Code, int Cursor, int) override;
  json is_complete_request_impl(const std::string &Code) override;
  json kernel_info_request_impl() override;
  /// Ending the session runs the cells' destructors and flushes their files.
  void shutdown_request_impl() override { Session.reset(); }

  bool start();
  session::result execute(const session::request &Request, bool Silent);
  json evaluate(const json &Expression);
  std::string askForLine();

  session_options Options;
  std::optional<jupyter::Output> Printed;
  std::unique_ptr<session> Session;
  std::string Problem;
  /// The number of the latest cell that was stored in the history.
  unsigned Count = 0;
  /// Whether what the running cell prints or draws is discarded.
  bool Muted = false;
};

} // namespace

static json plainText(std::string_view Text) {
  return {{"text/plain", StringRef(Text).rtrim('\n').str()}};
}

/// The fields that describe a failure. Front ends show the traceback, and some
/// tools show only the name and the value.
static json errorReply(StringRef Diagnostics) {
  std::vector<std::string> Lines;
  std::optional<StringRef> First;
  for (StringRef Line : llvm::split(Diagnostics.rtrim(), '\n')) {
    Lines.emplace_back(Line);
    if (!First && Line.contains("error: "))
      First = Line.split("error: ").second;
  }
  return {{"status", "error"},
          {"ename", "error"},
          {"evalue", First.value_or(Diagnostics.split('\n').first).str()},
          {"traceback", Lines}};
}

/// The text before the cursor. Jupyter counts code points, and the session
/// bytes.
static StringRef before(StringRef Code, int Cursor) {
  size_t End = 0;
  for (int Seen = 0; Seen < Cursor && End < Code.size(); ++Seen)
    End += llvm::getNumBytesForUTF8(Code[End]);
  return Code.take_front(End);
}

/// Waits for the first request, since xeus prints a greeting before it. A
/// session that cannot start says why in each cell, where the user looks.
bool Kernel::start() {
  if (Printed)
    return Session != nullptr;
  Printed.emplace([this](const std::string &Text) {
    if (!Muted)
      publish_stream("stdout", Text);
  });
  Options.on_image = [this](std::string_view PNG) {
    Printed->interject([&] {
      if (!Muted)
        display_data(
            {{"image/png", llvm::encodeBase64(PNG)}, {"text/plain", "<image>"}},
            json::object(), json::object());
    });
  };
  Session = session::create(Options, Problem);
  return Session != nullptr;
}

session::result Kernel::execute(const session::request &Request, bool Silent) {
  session::result Result;
  // Front ends send an empty cell to learn the execution count.
  if (Request.cell.empty())
    return Result;
  if (!start())
    return {{false, "error: " + Problem}, std::nullopt};
  Muted = Silent;
  Printed->during([&] { Result = Session->execute(Request); });
  return Result;
}

/// An empty string is the end of the input, which a console asks for by sending
/// Ctrl-D. An interrupt ends the input too.
std::string Kernel::askForLine() {
  std::string Line;
  register_input_handler([&](const std::string &Value) {
    if (Value != "\4")
      Line = Value + '\n';
  });
  Printed->interject([] {});
  input_request("", /*pwd=*/false);
  register_input_handler(nullptr);
  return Line;
}

/// The result of one of a request's user_expressions.
json Kernel::evaluate(const json &Expression) {
  std::string Code = Expression.is_string() ? Expression.get<std::string>()
                                            : Expression.dump();
  json Data = plainText("");
  session::request Request;
  Request.cell = Code;
  Request.on_value = [&](std::string_view Text) { Data = plainText(Text); };
  Request.on_input = [] { return std::string(); };
  Request.undoable = false;
  session::result Result = execute(Request, /*Silent=*/true);
  if (!Result.ok)
    return errorReply(Result.diagnostics);
  return {{"status", "ok"}, {"data", Data}, {"metadata", json::object()}};
}

json Kernel::execute_request_impl(int, const std::string &Code, bool Silent,
                                  bool StoreHistory, json Expressions,
                                  bool AllowInput) {
  session::request Request;
  Request.cell = Code;
  Request.number = StoreHistory ? ++Count : 0;
  Request.undoable = !Silent;
  // A value is shown after all output, also that of later parts of the cell.
  std::vector<json> Values;
  Request.on_value = [&](std::string_view Text) {
    Values.push_back(plainText(Text));
  };
  Request.on_input = [&] { return AllowInput ? askForLine() : ""; };
  session::result Result = execute(Request, Silent);

  if (!Silent) {
    if (Result.ok && !Result.diagnostics.empty())
      publish_stream("stderr", Result.diagnostics);
    for (const json &Value : Values)
      publish_execution_result(Count, Value, json::object());
  }
  if (!Result.ok) {
    json Reply = errorReply(Result.diagnostics);
    if (!Silent)
      publish_execution_error(Reply["ename"], Reply["evalue"],
                              Reply["traceback"]);
    return Reply;
  }
  json Evaluated = json::object();
  for (const auto &Named : Expressions.items())
    Evaluated[Named.key()] = evaluate(Named.value());
  return xeus::create_successful_reply(json::array(), Evaluated);
}

json Kernel::complete_request_impl(const std::string &Code, int Cursor) {
  StringRef Before = before(Code, Cursor);
  size_t Length = 0;
  std::vector<std::string> Names;
  if (start())
    Names = Session->complete(Before, Length);
  int Characters = llvm::count_if(Before.take_back(Length), [](char Byte) {
    return (Byte & 0xc0) != 0x80;
  });
  return xeus::create_complete_reply(Names, Cursor - Characters, Cursor);
}

json Kernel::inspect_request_impl(const std::string &Code, int Cursor, int) {
  std::string Text =
      start() ? Session->inspect(Code, before(Code, Cursor).size()) : "";
  return Text.empty() ? xeus::create_inspect_reply()
                      : xeus::create_inspect_reply(true, plainText(Text));
}

json Kernel::is_complete_request_impl(const std::string &Code) {
  if (session::is_complete(Code))
    return {{"status", "complete"}};
  StringRef Line = StringRef(Code).rtrim();
  Line = Line.substr(Line.rfind('\n') + 1);
  std::string Indent = Line.take_while(llvm::isSpace).str();
  if (!Line.empty() && StringRef("{([").contains(Line.back()))
    Indent += "  ";
  return xeus::create_is_complete_reply("incomplete", Indent);
}

json Kernel::kernel_info_request_impl() {
  StringRef Standard = "17";
  for (StringRef Flag : Options.flags)
    if (Flag.starts_with("-std="))
      Standard = Flag.rsplit('+').second;
  json Reply = xeus::create_info_reply(
      "5.3", "ferry", FERRY_VERSION, "CUDA C++", Standard.str(),
      "text/x-c++src", ".cu", "cuda", "text/x-c++src", "",
      start() ? "Ferry on " + Session->device() : Problem);
  Reply["language_info"].erase("nbconvert_exporter");
  return Reply;
}

std::unique_ptr<xeus::xinterpreter>
jupyter::makeKernel(session_options Options) {
  return std::make_unique<Kernel>(std::move(Options));
}
