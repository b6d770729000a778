/* Kernels as people write them, and each one's reference in double precision. */
#include <math.h>

float sig(float x) { return 1.f / (1.f + expf(-x)); }
double sig_true(double x) { return 1 / (1 + exp(-x)); }

float th(float x) { return tanhf(x); }
double th_true(double x) { return tanh(x); }

float gelu_tanh(float x) { return 0.5f * x * (1.f + tanhf(0.7978845608f * (x + 0.044715f * x * x * x))); }
double gelu_tanh_true(double x) { return 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))); }

float silu(float x) { return x / (1.f + expf(-x)); }
double silu_true(double x) { return x / (1 + exp(-x)); }

float gelu(float x) { return 0.5f * x * (1.f + erff(x * 0.70710678f)); }
double gelu_true(double x) { return 0.5 * x * erfc(-x * M_SQRT1_2); }

float mish(float x) { return x * tanhf(log1pf(expf(x))); }
double mish_true(double x) { return x * tanh(log1p(exp(x))); }

float softplus(float x) { return x > 20.f ? x : log1pf(expf(x)); }
double softplus_true(double x) { return x > 40 ? x : log1p(exp(x)); }

float elu(float x) { return x > 0.f ? x : expm1f(x); }
double elu_true(double x) { return x > 0 ? x : expm1(x); }

float hardswish(float x) { return x * (fminf(fmaxf(x + 3.f, 0.f), 6.f) / 6.f); }
double hardswish_true(double x) { return x * (fmin(fmax(x + 3, 0), 6) / 6); }

float softshrink(float x) { return copysignf(fmaxf(fabsf(x) - 0.5f, 0.f), x); }
double softshrink_true(double x) { return x > 0.5 ? x - 0.5 : x < -0.5 ? x + 0.5 : 0; }
