//===- Complex.c - The functions of <complex.h> ---------------------------===//
//
// A part of Library.c. They are right for finite arguments.
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN

/// Defines Name(z) as -i * From(i * z).
#define ROTATED(Real, Name, From)                                              \
  _Complex Real Name(_Complex Real Z) {                                        \
    _Complex Real W = From(__builtin_complex(-__imag__ Z, __real__ Z));        \
    return __builtin_complex(__imag__ W, -__real__ W);                         \
  }

/// Declares A + Bi as the root of X + Yi, and C + Di as that of Z + 1. Built
/// from these, an inverse function has the right sign on its branch cuts.
#define ROOTS(Real, F, X, Y)                                                   \
  _Complex Real First = csqrt##F(__builtin_complex(X, Y));                     \
  _Complex Real Second =                                                       \
      csqrt##F(__builtin_complex(__real__ Z + 1, __imag__ Z));                 \
  Real A = __real__ First, B = __imag__ First;                                 \
  Real C = __real__ Second, D = __imag__ Second

#define COMPLEX(Real, F)                                                       \
  Real cabs##F(_Complex Real Z) { return hypot##F(__real__ Z, __imag__ Z); }   \
  Real carg##F(_Complex Real Z) { return atan2##F(__imag__ Z, __real__ Z); }   \
  _Complex Real cexp##F(_Complex Real Z) {                                     \
    Real Length = exp##F(__real__ Z);                                          \
    return __builtin_complex(Length * cos##F(__imag__ Z),                      \
                             __imag__ Z == 0 ? __imag__ Z                      \
                                             : Length * sin##F(__imag__ Z));   \
  }                                                                            \
  _Complex Real clog##F(_Complex Real Z) {                                     \
    return __builtin_complex(log##F(cabs##F(Z)), carg##F(Z));                  \
  }                                                                            \
  _Complex Real csqrt##F(_Complex Real Z) {                                    \
    Real X = __real__ Z, Y = __imag__ Z;                                       \
    Real Larger = sqrt##F(cabs##F(Z) / 2 + __builtin_fabs##F(X) / 2);          \
    Real Smaller = Larger == 0 ? 0 : __builtin_fabs##F(Y) / (2 * Larger);      \
    return __builtin_complex(                                                  \
        X >= 0 ? Larger : Smaller,                                             \
        __builtin_copysign##F(X >= 0 ? Smaller : Larger, Y));                  \
  }                                                                            \
  _Complex Real csinh##F(_Complex Real Z) {                                    \
    return __builtin_complex(sinh##F(__real__ Z) * cos##F(__imag__ Z),         \
                             cosh##F(__real__ Z) * sin##F(__imag__ Z));        \
  }                                                                            \
  _Complex Real ccosh##F(_Complex Real Z) {                                    \
    return __builtin_complex(cosh##F(__real__ Z) * cos##F(__imag__ Z),         \
                             sinh##F(__real__ Z) * sin##F(__imag__ Z));        \
  }                                                                            \
  _Complex Real ccos##F(_Complex Real Z) {                                     \
    return ccosh##F(__builtin_complex(-__imag__ Z, __real__ Z));               \
  }                                                                            \
  _Complex Real ctanh##F(_Complex Real Z) {                                    \
    Real X = __real__ Z, Y = __imag__ Z, Far = __builtin_fabs##F(X);           \
    if (Far > 20)                                                              \
      return __builtin_complex(__builtin_copysign##F(1, X),                    \
                               2 * sin##F(2 * Y) * exp##F(-2 * Far));          \
    Real S = sinh##F(X), C = cos##F(Y), Below = S * S + C * C;                 \
    return __builtin_complex(S * cosh##F(X) / Below, sin##F(Y) * C / Below);   \
  }                                                                            \
  _Complex Real casin##F(_Complex Real Z) {                                    \
    ROOTS(Real, F, 1 - __real__ Z, -__imag__ Z);                               \
    return __builtin_complex(atan2##F(__real__ Z, A * C - B * D),              \
                             asinh##F(A * D - B * C));                         \
  }                                                                            \
  _Complex Real cacos##F(_Complex Real Z) {                                    \
    ROOTS(Real, F, 1 - __real__ Z, -__imag__ Z);                               \
    return __builtin_complex(2 * atan2##F(A, C), asinh##F(B * C - A * D));     \
  }                                                                            \
  _Complex Real cacosh##F(_Complex Real Z) {                                   \
    ROOTS(Real, F, __real__ Z - 1, __imag__ Z);                                \
    return __builtin_complex(asinh##F(A * C + B * D), 2 * atan2##F(B, C));     \
  }                                                                            \
  _Complex Real catanh##F(_Complex Real Z) {                                   \
    Real X = __builtin_fabs##F(__real__ Z), Y = __imag__ Z;                    \
    Real Apart = hypot##F(1 - X, Y);                                           \
    return __builtin_complex(                                                  \
        __builtin_copysign##F(log1p##F(X / Apart * 4 / Apart) / 4,             \
                              __real__ Z),                                     \
        atan2##F(2 * Y, (1 - X) * (1 + X) - Y * Y) / 2);                       \
  }                                                                            \
  _Complex Real cpow##F(_Complex Real Z, _Complex Real W) {                    \
    if (Z == 0)                                                                \
      return W == 0;                                                           \
    _Complex Real L = clog##F(Z);                                              \
    return cexp##F(                                                            \
        __builtin_complex(__real__ L * __real__ W - __imag__ L * __imag__ W,   \
                          __real__ L * __imag__ W + __imag__ L * __real__ W)); \
  }                                                                            \
  _Complex Real cproj##F(_Complex Real Z) {                                    \
    if (!__builtin_isinf(__real__ Z) && !__builtin_isinf(__imag__ Z))          \
      return Z;                                                                \
    return __builtin_complex((Real)__builtin_inf(),                            \
                             __builtin_copysign##F(0, __imag__ Z));            \
  }                                                                            \
  ROTATED(Real, csin##F, csinh##F)                                             \
  ROTATED(Real, ctan##F, ctanh##F)                                             \
  ROTATED(Real, casinh##F, casin##F)                                           \
  ROTATED(Real, catan##F, catanh##F)

// clang-format off
COMPLEX(double, )
COMPLEX(float, f)
// clang-format on

// NOLINTEND
