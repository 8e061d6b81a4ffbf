// Written by tools/fit_coefficients.py.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace cardumen::trace {

struct Coefficients {
  // Polynomials, lowest power first.
  std::vector<double> exp, log, log_tail, sin, cos, atan;
  // Constants, as sums of ever smaller floats.
  std::vector<double> half_pi, ln2, log2e, log10e, third;
};

// clang-format off
inline const Coefficients kSingleCoefficients{
    .exp = {0x1.0000000000000p-1, 0x1.5554ac0000000p-3, 0x1.5554f00000000p-5, 0x1.122a200000000p-7,
        0x1.6d438c0000000p-10},
    .log = {0x1.55557a0000000p-1, 0x1.995ed00000000p-2, 0x1.31e1a80000000p-2},
    .log_tail = {0x1.999a040000000p-2, 0x1.2451220000000p-2, 0x1.dfdaf20000000p-3},
    .sin = {-0x1.5555440000000p-3, 0x1.1106dc0000000p-7, -0x1.99273e0000000p-13},
    .cos = {-0x1.0000000000000p-1, 0x1.55554a0000000p-5, -0x1.6c0c260000000p-10, 0x1.99e6be0000000p-16},
    .atan = {-0x1.5555480000000p-2, 0x1.9991260000000p-3, -0x1.23ae1c0000000p-3, 0x1.b190520000000p-4,
        -0x1.f047480000000p-5},
    .half_pi = {0x1.921fb60000000p+0, -0x1.777a5c0000000p-25, -0x1.ee59da0000000p-50},
    .ln2 = {0x1.62e4300000000p-1, -0x1.05c6100000000p-29},
    .log2e = {0x1.7154760000000p+0, 0x1.4ae0c00000000p-26},
    .log10e = {0x1.bcb7b20000000p-2, -0x1.5b235e0000000p-27},
    .third = {0x1.5555560000000p-2, -0x1.5555560000000p-27},
};

inline const Coefficients kDoubleCoefficients{
    .exp = {0x1.0000000000005p-1, 0x1.5555555555559p-3, 0x1.55555555520cfp-5, 0x1.111111110f642p-7,
        0x1.6c16c17f45f2bp-10, 0x1.a01a01b00fcc5p-13, 0x1.a019a64fd2b6cp-16, 0x1.71ddf7e787cabp-19,
        0x1.28a2e92066c6bp-22, 0x1.af5f7e056c165p-26},
    .log = {0x1.5555555555595p-1, 0x1.999999997f26cp-2, 0x1.249249427c47dp-2, 0x1.c71c51a26870dp-3,
        0x1.746652b1500b2p-3, 0x1.399fd376aebe3p-3, 0x1.2f17efa94bb3cp-3},
    .log_tail = {0x1.9999999999995p-2, 0x1.2492492493153p-2, 0x1.c71c71c563a8ep-3, 0x1.745d183e4e87ap-3,
        0x1.3b135fe084404p-3, 0x1.112117e6e98e1p-3, 0x1.de25389d2da68p-4, 0x1.eb7e3f7d17bbdp-4},
    .sin = {-0x1.5555555555548p-3, 0x1.111111110f71fp-7, -0x1.a01a019be4fb5p-13, 0x1.71de354ffa2e4p-19,
        -0x1.ae5e4653dbb69p-26, 0x1.5d8989a111d16p-33},
    .cos = {-0x1.0000000000000p-1, 0x1.555555555554bp-5, -0x1.6c16c16c15009p-10, 0x1.a01a019c8c310p-16,
        -0x1.27e4f7edfe9bbp-22, 0x1.1ee9d8620cccbp-29, -0x1.8fa43ccfbc1fcp-37},
    .atan = {-0x1.555555555553bp-2, 0x1.99999999954c3p-3, -0x1.249249229966ep-3, 0x1.c71c70df04ef9p-4,
        -0x1.745cf8215e887p-4, 0x1.3b110ceaec1c3p-4, -0x1.10eb34d70bcc8p-4, 0x1.df0826977b624p-5, -0x1.9cb3c64e96ae6p-5,
        0x1.37899517e38f8p-5, -0x1.24c8a07651b9ap-6},
    .half_pi = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110},
    .ln2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56},
    .log2e = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56},
    .log10e = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57},
    .third = {0x1.5555555555555p-2, 0x1.5555555555555p-56},
};

/// The bits of 1 / (2 pi), with 64 zeros before the point.
inline constexpr std::array<std::uint32_t, 40> kInverseTurn{
    0x00000000, 0x00000000, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea,
    0xf7aef158, 0x6dc91b8e, 0x909374b8, 0x01924bba, 0x82746487, 0x3f877ac7, 0x2c4a69cf, 0xba208d7d, 0x4baed121,
    0x3a671c09, 0xad17df90, 0x4e64758e, 0x60d4ce7d, 0x272117e2, 0xef7e4a0e, 0xc7fe25ff, 0xf7816603, 0xfbcbc462,
    0xd6829b47, 0xdb4d9fb3, 0xc9f2c26d, 0xd3d18fd9, 0xa797fa8b, 0x5d49eeb1, 0xfaf97c5e, 0xcf41ce7d, 0xe294a4ba,
    0x9afed7ec, 0x47e35742, 0x1580cc11, 0xbf1edaea,
};
// clang-format on

}  // namespace cardumen::trace
