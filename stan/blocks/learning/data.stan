// Each lesson is a trial on which two options were offered, in the order in which they were run. A row's s is 1, and
// its sensitivity is multiplied by the second option's value less the first's. With no lessons, nothing is learnt.
int<lower=0> n_lessons;
int<lower=0> n_options;
array[n_lessons] int<lower=1, upper=N> lesson_row;  // whose parameters apply
array[n_lessons] int<lower=0, upper=1> lesson_scored;  // 0 for a trial that teaches and is not fitted
array[n_lessons, 2] int<lower=1, upper=n_options> lesson_option;
array[n_lessons, 2] int<lower=0, upper=1> lesson_is_first;  // that offers the option
array[n_lessons, 2] int<lower=0, upper=1> lesson_chosen;
array[n_lessons, 2] int<lower=0, upper=1> lesson_shown;
array[n_lessons, 2] real lesson_outcome;  // 0 where it was not shown
int<lower=0, upper=P> q0_column;
real q0_fixed;
