// A small path tracer, whose threads recurse to different depths. Each function
// is marked PLACE: nothing for Ferry, and __host__ __device__ without it.
#pragma once
#include <cmath>
#include <cstdint>

struct Point {
  double X, Y, Z;
  PLACE Point operator+(Point P) const { return {X + P.X, Y + P.Y, Z + P.Z}; }
  PLACE Point operator-(Point P) const { return {X - P.X, Y - P.Y, Z - P.Z}; }
  PLACE Point operator*(double S) const { return {X * S, Y * S, Z * S}; }
  PLACE double operator*(Point P) const { return X * P.X + Y * P.Y + Z * P.Z; }
  PLACE Point unit() const { return *this * (1 / sqrt(*this * *this)); }
};

struct Dice {
  uint64_t State;
  /// From -1 to 1.
  PLACE double roll() {
    State = State * 0x5851f42d4c957f2d + 1;
    return double(State >> 40) / (1 << 23) - 1;
  }
  PLACE Point inBall() {
    for (;;)
      if (Point P = {roll(), roll(), roll()}; P * P < 1)
        return P;
  }
};

struct Ball {
  Point Centre;
  double Radius, Albedo;
  bool Mirror;
};
struct Scene {
  static constexpr int Capacity = 256;
  int Count;
  Ball Balls[Capacity];
};

inline Scene makeScene(int Count) {
  Scene Made = {Count, {{{0, -500, 0}, 500, 0.6, false}}};
  Dice Layout = {1};
  for (int I = 1; I < Count; ++I)
    Made.Balls[I] = {{6 * Layout.roll(), 0.3, 6 * Layout.roll()},
                     0.3,
                     0.7 + 0.2 * Layout.roll(),
                     I % 3 == 0};
  return Made;
}

PLACE inline double light(const Scene &World, Point From, Point Way, int Depth,
                          Dice &Own) {
  if (!Depth)
    return 0;
  const Ball *Hit = nullptr;
  double Nearest = INFINITY;
  for (int I = 0; I < World.Count; ++I) {
    const Ball &Each = World.Balls[I];
    Point Offset = Each.Centre - From;
    double Along = Offset * Way;
    double Inside = Each.Radius * Each.Radius - Offset * Offset + Along * Along;
    if (Inside < 0)
      continue;
    if (double Far = Along - sqrt(Inside); Far > 1e-3 && Far < Nearest)
      Nearest = Far, Hit = &Each;
  }
  if (!Hit)
    return 0.75 + 0.25 * Way.Y / sqrt(Way * Way);
  Point At = From + Way * Nearest, Normal = (At - Hit->Centre).unit();
  Point Next = Hit->Mirror
                   ? Way - Normal * (2 * (Way * Normal)) + Own.inBall() * 0.3
                   : Normal + Own.inBall().unit();
  if (Next * Normal <= 0)
    return 0;
  return Hit->Albedo * light(World, At, Next.unit(), Depth - 1, Own) + 1e-3;
}

/// The brightness of one pixel of a square picture.
PLACE inline double pixel(const Scene &World, int Index, int Width, int Samples,
                          int Depth) {
  Dice Own = {(Index + 1) * 0x9e3779b97f4a7c15};
  double Sum = 0;
#pragma nounroll
  for (int I = 0; I < Samples; ++I) {
    Point Way = {(Index % Width + Own.roll()) / Width - 0.5,
                 0.2 - (Index / Width + Own.roll()) / Width * 0.8, 1};
    Sum += light(World, {0, 2, -9}, Way.unit(), Depth, Own);
  }
  return Sum / Samples;
}

__global__ void render(double *Out, const Scene *World, int Width, int Samples,
                       int Depth) {
  int Index = blockIdx.x * blockDim.x + threadIdx.x;
  Out[Index] = pixel(*World, Index, Width, Samples, Depth);
}
