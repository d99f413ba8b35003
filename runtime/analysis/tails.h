/* How often chance alone gives a statistic at least this large. */
#ifndef ANALYSIS_TAILS_H
#define ANALYSIS_TAILS_H

/* Student's t, in either direction. */
double tails_student(double t, double freedom);

double tails_chi_square(double statistic, double freedom);

#endif
