/* Casts and _Float16 arithmetic, to be built under each set of compiler flags that you want to audit.
 * docs/recipes.md has the commands. */

_Float16 double_to_half(double a) { return (_Float16)a; }
double float_to_double(float a) { return (double)a; }
_Float16 half_div(_Float16 a, _Float16 b) { return a / b; }
_Float16 half_mul_add(_Float16 a, _Float16 b, _Float16 c) { return a * b + c; }
