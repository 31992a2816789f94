// FrameLayout is part of the manifest's format, so stored objects rely on each
// number here.
#include "Fixture.h"

using format::FrameLayout;

TEST(PassesEachPointerAndThenAllTheData) {
  FrameLayout Three = FrameLayout::get(/*PointerCount=*/3, /*DataSize=*/20);
  EXPECT(Three.DataOffset == 32 && Three.Size == 64 && Three.isValid());
  EXPECT(Three.parameterCount() == 4 && Three.isDataParameter(3));
  EXPECT(Three.parameterOffset(2) == 16 && Three.parameterOffset(3) == 32);
  EXPECT(Three.parameterAt(23) == 2 && Three.parameterAt(32) == 3);
  EXPECT(Three.directoryPointerOffset() == 16);
  EXPECT(Three.contains(60, 4) && !Three.contains(61, 4));
  EXPECT(!Three.contains(8, ~0ULL));
}

TEST(HasNoParameterForWhatIsAbsent) {
  EXPECT(FrameLayout::get(0, 0).empty());
  EXPECT(FrameLayout::get(0, 0).parameterCount() == 0);
  EXPECT(FrameLayout::get(1, 0).parameterCount() == 1);
  EXPECT(FrameLayout::get(0, 1).parameterCount() == 1);
}

TEST(CountsThePaddingAgainstTheLimitOfParameters) {
  FrameLayout One = FrameLayout::get(/*PointerCount=*/1, /*DataSize=*/4);
  EXPECT(One.parameterBytes(/*OwnBytes=*/12, /*DataAlignment=*/16) == 48);
  EXPECT(One.parameterBytes(/*OwnBytes=*/12, /*DataAlignment=*/64) == 96);
  One.Spilled = true;
  EXPECT(One.parameterCount() == 1 && !One.isDataParameter(1));
  EXPECT(One.parameterBytes(/*OwnBytes=*/12, /*DataAlignment=*/16) == 24);
}
