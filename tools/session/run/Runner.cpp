//===- Runner.cpp - Link the code of cells, and run it --------------------===//

#include "tools/session/run/Runner.h"

#include "tools/session/run/Client.h"
#include "tools/session/run/DeviceValues.h"
#include "tools/session/run/Launches.h"
#include "tools/session/run/Setup.h"
#include "tools/session/run/Shadows.h"
#include "tools/session/run/Timing.h"

#include <unistd.h>

using namespace ferry;
using namespace ferry::repl;
using namespace llvm;

Runner::~Runner() {
  if (!Code)
    return;
  Code.reset();
  releaseShadows();
}

Reply Runner::handle(const Request &Asked) {
  Reply Answer;
  handleAllErrors(
      std::visit([&](const auto &Each) { return handle(Each, Answer); }, Asked),
      [&](const ErrorInfoBase &Each) {
        Answer.Errors.push_back(Each.message());
      });
  return Answer;
}

Error Runner::handle(const OpenDevice &, Reply &Answer) {
  Expected<Setup> Chosen = Setup::from(Options);
  if (!Chosen)
    return Chosen.takeError();
  // The runtime keeps variants beside the headers, or nowhere.
  setenv("FERRY_CACHE", Options.cache.c_str(), Options.cache.empty());
  if (Error Failure =
          Device::open(Options.device, Chosen->Tools, Chosen->Libraries)
              .moveInto(Target))
    return Failure;
  Answer.Text = Target->name();
  Answer.Numbers = {int(Target->architecture())};
  Interposers Functions = Device::interposers();
  for (const Interposers &More : {clientFunctions(), deviceValueFunctions(),
                                  launchInterposers(), shadowInterposers()})
    append_range(Functions, More);
  return Executor::create(Chosen->Libraries + "/libferry_rt_glue.a", Functions)
      .moveInto(Code);
}

Error Runner::handle(const ReadAttributes &Asked, Reply &Answer) {
  for (int Attribute : Asked.Attributes)
    Answer.Numbers.push_back(deviceAttribute(cudaDeviceAttr(Attribute)));
  return Error::success();
}

Error Runner::handle(const FindSymbols &Asked, Reply &Answer) {
  for (const std::string &Symbol : Asked.Symbols)
    Answer.Numbers.push_back(Code->finds(Symbol));
  return Error::success();
}

Error Runner::handle(const LoadLibrary &Asked, Reply &) {
  return dlopen(Asked.Path.c_str(), RTLD_NOW | RTLD_GLOBAL)
             ? Error::success()
             : createStringError(Twine("cannot load ") + dlerror());
}

Error Runner::handle(const LinkCell &Cell, Reply &) {
  if (Cell.Image)
    for (const DeviceImage::Variable &Each : Cell.Image->Owned)
      if (Each.Managed)
        Code->define(DeviceImage::gotEntryOf(Each.Symbol),
                     static_cast<void *>(Target->managedAddress(Each.Symbol)));
  for (const Shadow &Each : Cell.Shadows) {
    Expected<void *> Address = reserveShadow(Each);
    if (!Address)
      return Address.takeError();
    Code->define(Each.Symbol, *Address);
  }
  if (!Cell.Personality.empty())
    Code->define(Cell.Personality, dlsym(RTLD_DEFAULT, "__gxx_personality_v0"));
  if (Error Failure = Code->link(Cell.Object, Cell.Table).moveInto(Functions))
    return Failure;
  Image = Cell.Image;
  return Error::success();
}

Error Runner::runSteps(const RunSteps &Asked, Reply &Answer) {
  if (Image) {
    Target->load(*std::exchange(Image, std::nullopt));
    Functions[0]();
    if (Error Failure = Target->link())
      return Failure;
  }
  ClientInput Input;
  for (const RunSteps::Step &Each : Asked.Steps) {
    if (Progress)
      *Progress = Each.Index;
    std::string Problem;
    Error Failure = watchShadows([&] {
      try {
        if (Each.Repeated)
          Answer.Text = timeRepeatedly(Functions[Each.Index], *Each.Repeated,
                                       Target->isSimulator());
        else
          Functions[Each.Index]();
      } catch (const UnreadableValue &Caught) {
        Problem = Caught.Reason;
      } catch (const std::exception &Caught) {
        Problem = std::string("the cell threw an exception: ") + Caught.what();
      } catch (...) {
        Problem = "the cell threw an exception";
      }
    });
    if (!Problem.empty())
      Failure = joinErrors(std::move(Failure), createStringError(Problem));
    if (Progress)
      *Progress = 0;
    if (Failure) {
      Answer.StoppedIn = Each.Index;
      return Failure;
    }
  }
  return Error::success();
}

Error Runner::handle(const RunSteps &Asked, Reply &Answer) {
  Error Failure = runSteps(Asked, Answer);
  flushOutput();
  Failure = joinErrors(takeRefusedLaunches(), std::move(Failure));
  Failure = joinErrors(std::move(Failure), Device::finish());
  flushOutput();
  return Failure;
}

Error Runner::handle(const ResetDevice &, Reply &) { return Target->reset(); }

Error Runner::handle(const Abandon &, Reply &) {
  assert(Progress && "only a process of the runner's own can be abandoned");
  _exit(0);
}
