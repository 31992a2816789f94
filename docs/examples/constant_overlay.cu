// An overlay supplies a value where C++ requires a constant.

int lanes(); // On the host it asks the driver.
[[ferry::overlay(lanes, "executable")]] constexpr int warp() { return 32; }
constexpr int Lanes = lanes();
static_assert(Lanes == 32);
