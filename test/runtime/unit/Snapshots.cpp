// SnapshotTable: which snapshots a touch drops.
#include "Fixture.h"

#include "runtime/capture/SnapshotTable.h"

#include <random>

TEST(DropsExactlyTheVariablesThatHaveATouchedByte) {
  static char Host[1 << 16], Variables[40];
  std::mt19937 Random(1);
  for (int Round = 0; Round < 200; ++Round) {
    SnapshotTable Table;
    std::vector<std::shared_ptr<Snapshot>> All;
    for (size_t I = 0; I < sizeof Variables; ++I) {
      All.push_back(std::make_shared<Snapshot>());
      All.back()->Manual = I % 4;
    }
    for (const char *At = Host; At + 2048 <= std::end(Host);) {
      const char *End = At + 1 + Random() % (2 << Random() % 10);
      All[Random() % All.size()]->Mappings.push_back({{At, End}, nullptr});
      At = End + Random() % 64;
    }
    for (size_t I = 0; I < All.size(); ++I)
      Table.insert({Variables + I, nullptr}, All[I]);

    const char *Begin = Host + Random() % (sizeof Host - 512);
    HostRange Touched = {Begin, Begin + 1 + Random() % 512};
    Table.dropManual(Touched);
    for (size_t I = 0; I < All.size(); ++I) {
      bool Hit = All[I]->Manual && All[I]->overlaps(Touched);
      EXPECT(!All[I]->Duplicates);
      EXPECT(Hit == !Table.find({Variables + I, nullptr}));
    }
  }
}

TEST(DropsManualVariablesThatShareBytesTogether) {
  char Host[64], Variables[3];
  const HostRange Ranges[] = {
      {Host, Host + 16}, {Host + 8, Host + 32}, {Host + 32, Host + 64}};
  SnapshotTable Table;
  for (int I = 0; I < 3; ++I) {
    auto Added = std::make_shared<Snapshot>();
    Added->Manual = true;
    Added->Mappings = {{Ranges[I], nullptr}};
    Table.insert({Variables + I, nullptr}, Added);
    EXPECT(Added->Duplicates == (I == 1));
  }
  Table.dropManual({Host, Host + 1});
  EXPECT(Table.findAll(Variables).empty());
  EXPECT(Table.findAll(Variables + 1).empty());
  EXPECT(Table.findAll(Variables + 2).size() == 1);
}
