// RUN: %{build} %s -o %t
// RUN: %{run} %t
// Real libraries, as they are shipped, against their own results on the host.
#include "expect.h"
#define EIGEN_NO_CUDA
#define EIGEN_DONT_VECTORIZE
#define EIGEN_NO_CPUID
#define EIGEN_ASM_COMMENT(Text)
#include <boost/container_hash/hash.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/rational.hpp>
#include <eigen3/Eigen/Dense>
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>

double eigen(double X) {
  Eigen::Matrix3d M;
  M << 4, X, 0, 1, 3, 1, 0, 1, 2;
  return M.inverse().trace() + (M * Eigen::Vector3d(1, 2, X)).norm();
}
double dynamicEigen(int Size) {
  Eigen::MatrixXd M = Eigen::MatrixXd::Identity(Size, Size);
  Eigen::VectorXd V = Eigen::VectorXd::LinSpaced(Size, 0, 1);
  M.row(1) += V.transpose();
  return (M * M).sum() + (M * V).norm();
}
float rotate(float X) {
  return (glm::rotate(glm::mat4(1), X, glm::vec3(0, 1, 1)) *
          glm::vec4(1, 2, 3, 1))
      .x;
}
double errorFunction(double X) {
  using namespace boost::math::policies;
  return boost::math::erf(X, make_policy(promote_double<false>()));
}
int checksum(int Seed) {
  size_t Hash = 1;
  boost::hash_combine(Hash, Seed);
  return Hash % 10007;
}
int fraction(int N) {
  return (boost::rational<int>(N, 6) + boost::rational<int>(1, 10))
      .denominator();
}

int main(int One, char **) {
  SAME(eigen(0.5 * One));
  // Eigen keeps the sizes of the caches in a static local, which this sets up.
  Eigen::initParallel();
  SAME(dynamicEigen(25 * One));
  SAME(rotate(0.3f * One));
  SAME(errorFunction(0.7 * One));
  SAME(checksum(One));
  SAME(fraction(One));
}
