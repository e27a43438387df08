// Takes the place of functions/primitives.stan when this folder comes first in the include path.
// primitives.hpp supplies the bodies, and the tests hold them to the plain ones.
void use_threads(int count);
real two_stage_sum(data vector count, vector s, data vector r, array[] int cell, array[] vector p,
                   vector low, vector high);
real interval_sum(data vector count, vector mean, vector low, vector high);
real bivariate_sum(data vector count, vector lead, vector mean, vector sd, vector rho, vector low, vector high);
real lognormal_sum(data vector count, vector lead, vector noise, vector low, vector high);
real diffusion_sum(data vector count, data array[] vector observed, vector s, vector delay, vector log_weight,
                   array[] int cell, array[] vector decision, array[] vector rating, array[] vector visibility,
                   int bound, data vector collapse_series);
matrix place_deviations(matrix precision, data matrix information, matrix pull, matrix raw);
