#include <math.h>

void objective(const double *x, int n, double *outputs) {
  const double radius = x[0], height = x[1];
  outputs[0] = 2 * M_PI * radius * (radius + height);
  outputs[1] = M_PI * radius * radius * height;
}
