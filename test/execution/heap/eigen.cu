// Eigen's dynamic matrices need no container_traits with heap.cfg.
// REQUIRES: eigen
// RUN: %{build} %{heap} -w %s -o %t && %{run} %t
#include "Inputs/same.h"
#include <eigen3/Eigen/Core>

int main() {
  // The larger matrix stays on the device.
  for (int Order : {5, 100}) {
    Eigen::MatrixXd Matrix(Order, Order);
    for (int I = 0; I < Order * Order; ++I)
      Matrix(I) = I % 7;
    Eigen::VectorXd In = Eigen::VectorXd::Constant(Order, 2), Out(Order);
    AGREE(return Matrix.row(3).dot(In) + Matrix.trace());
    forEach(Order, [&](int Row) { Out(Row) = Matrix.row(Row).dot(In); });
    EXPECT(Out == Matrix * In);
    forEach(Order, [&](int Row) { Matrix(Row, Row) = -1; });
    EXPECT(Matrix.trace() == -Order);
  }
}
