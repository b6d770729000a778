/* The loop that a kernel's author would write: cc -O2 -DKERNEL=th -DTRUE=th_true audit.c -lm
   With an argument N, it tries one block in N, for an estimate. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "activations.c"

int main(int argc, char **argv) {
    uint64_t block = 1 << 16, stride = argc > 1 ? atoi(argv[1]) : 1;
    double absolute = 0, relative = 0, ulps = 0;
    for (uint64_t first = 0; first < 1ull << 32; first += block * stride) {
        for (uint64_t i = first; i < first + block; i++) {
            uint32_t bits = i;
            float x;
            memcpy(&x, &bits, 4);
            if (!isfinite(x)) continue;
            double reference = TRUE(x), error = fabs(KERNEL(x) - reference), size = fabs(reference);
            if (!(error > 0)) continue;
            uint64_t exponent;
            memcpy(&exponent, &size, 8);
            exponent &= 0x7ffull << 52;
            double ulp;
            memcpy(&ulp, &exponent, 8);
            ulp = ulp > 0x1p-126 ? ulp * 0x1p-23 : 0x1p-149;
            if (error > absolute) absolute = error;
            if (error > relative * size) relative = error / size;
            if (error > ulps * ulp) ulps = error / ulp;
        }
    }
    printf("%.9g %.9g %.9g\n", absolute, relative, ulps);
}
