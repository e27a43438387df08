// The costly pieces that models share, in plain Stan. fast/ has the same in C++.
// Each *_sum returns the sum over rows of count * log-likelihood.
#include functions/primitives/normal.stan
#include functions/primitives/two_stage.stan
#include functions/primitives/passage.stan
#include functions/primitives/diffusion.stan
#include functions/primitives/deviations.stan

/** Only the C++ primitives have threads. */
void use_threads(int count) {}
