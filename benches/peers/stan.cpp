// The negative binomial GLM of Stan Math with its gradient, for compare.py. docs/performance.md says how to build it.
#include <stan/math/rev.hpp>

// `x` is column-major. `point` and `gradient` hold alpha, then beta, then phi.
extern "C" double log_likelihood(int rows, int columns, const int* y, const double* x, const double* point,
                                 double* gradient) {
  using stan::math::var;
  // A sampler keeps its data between calls, so this does too.
  static const int* known = nullptr;
  static std::vector<int> counts;
  if (known != y || counts.size() != size_t(rows)) counts.assign(known = y, y + rows);

  Eigen::Matrix<var, -1, 1> parameters = Eigen::Map<const Eigen::VectorXd>(point, columns + 2);
  Eigen::Matrix<var, -1, 1> beta = parameters.segment(1, columns);
  var total = stan::math::neg_binomial_2_log_glm_lpmf(counts, Eigen::Map<const Eigen::MatrixXd>(x, rows, columns),
                                                      parameters(0), beta, parameters(columns + 1));
  total.grad();
  Eigen::Map<Eigen::VectorXd>(gradient, columns + 2) = parameters.adj();
  double value = total.val();
  stan::math::recover_memory();
  return value;
}
