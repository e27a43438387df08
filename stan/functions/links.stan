/** link is 1 for identity, 2 for log, 3 for logit and 4 for atanh. */
vector inverse_link(int link, vector x) {
  if (link == 2) return exp(x);
  if (link == 3) return inv_logit(x);
  if (link == 4) return tanh(x);
  return x;
}
