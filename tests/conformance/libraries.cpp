// Header-only libraries, built with the flags that the host has by default.
#include "conformance/conformance.hpp"

#include <Eigen/Dense>
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <immintrin.h>

namespace test {
namespace {

template <class Vector> auto to_array(const Vector& vector) {
  std::array<typename Vector::Scalar, Vector::SizeAtCompileTime> values{};
  Eigen::Map<Vector>(values.data()) = vector;
  return values;
}

template <class T> Eigen::Matrix<T, 4, 4> positive_definite(T x) {
  Eigen::Matrix<T, 4, 4> m;
  m << 4, x, 1, 0, x * x, 5, 0, 1, 1, -x, 3, x, 0, 1, 2, 6;
  return m.transpose() * m;
}

TEST_P(Conformance, EigenArithmeticAndGeometry) {
  expect_near_host(
      [](float x) {
        const Eigen::Matrix4f m = positive_definite(x);
        const Eigen::Array4f a = m.col(0).array() / 20;
        const Eigen::Quaternionf turn(Eigen::AngleAxisf(x, Eigen::Vector3f(1, 2, 3).normalized()));
        Eigen::Matrix<float, 20, 1> out;
        out << m.inverse() * m.col(1).cwiseMin(m.col(2)).cwiseMax(1.F),
            a.exp() + a.sin() + a.abs().sqrt() + (a + 2).log() + a.tanh(),
            (a * 9).floor() + (a * 9).cast<int>().cast<float>() + (a * 9).rint(),
            (turn * turn).slerp(0.3F, turn) * Eigen::Vector3f(x, 1, 2).cross(m.col(0).head<3>()),
            m.maxCoeff(), m.determinant(), m.norm(), m.trace(), static_cast<float>((a > 0.1F).count());
        return to_array(out);
      },
      random_values(100, -1.F, 1.F), 1e-4);
}

TEST_P(Conformance, EigenDecompositions) {
  expect_near_host(
      [](double x) {
        const Eigen::Matrix4d m = positive_definite(x);
        const Eigen::Vector4d b(1, x, 2, 3);
        Eigen::Matrix<double, 15, 1> out;
        out << m.partialPivLu().solve(b).eval(), m.llt().solve(b).eval(), m.ldlt().solve(b).eval(),
            Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>(m.topLeftCorner<3, 3>()).eigenvalues();
        return to_array(out);
      },
      random_values(50, -1., 1.), 1e-12);
}

TEST_P(Conformance, Glm) {
  expect_near_host(
      [](float x) {
        const glm::mat4 view = glm::perspective(1.F, 1.5F, 0.1F, 10.F) *
                               glm::lookAt(glm::vec3(x, 1, 3), glm::vec3(0), glm::vec3(0, 1, 0));
        const glm::vec3 turned = glm::angleAxis(x, glm::normalize(glm::vec3(1, 2, 3))) *
                                 glm::reflect(glm::vec3(x, 1, 0), glm::vec3(0, 1, 0));
        const glm::vec4 point =
            glm::inverse(view) * glm::vec4(glm::smoothstep(glm::vec3(-1), glm::vec3(1), turned), 1);
        return std::array{point.x, point.y, point.z, point.w};
      },
      random_values(100, -1.F, 1.F), 1e-4);
}

TEST_P(Conformance, SseHasTheHostsResultsAtItsEdges) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  using Floats = std::array<float, 4>;
  expect_as_host(
      [](const Floats& values) {
        const __m128 a = _mm_loadu_ps(values.data());
        __m128 b = _mm_shuffle_ps(a, a, 0b00011011);
        __asm__("# only a comment" : "+x"(b));
        __m128 lowest = a;
        __asm__("minps %1, %0" : "+x"(lowest) : "x"(b));
        const __m128i whole = _mm_cvtps_epi32(a);
        const int count = _mm_movemask_ps(a) * 3;
        const auto bits = [](auto vector) { return std::bit_cast<std::array<int, 4>>(vector); };
        return std::array{bits(lowest),
                          bits(_mm_max_ps(a, b)),
                          bits(_mm_min_ss(a, b)),
                          bits(whole),
                          bits(_mm_cvttps_epi32(a)),
                          bits(_mm_cvttpd_epi32(_mm_cvtps_pd(a))),
                          bits(_mm_slli_epi32(whole, count)),
                          bits(_mm_srai_epi16(whole, count)),
                          bits(_mm_srli_epi64(whole, count)),
                          bits(_mm_packs_epi32(whole, _mm_cvttps_epi32(b))),
                          bits(_mm_packus_epi16(whole, whole)),
                          std::array{_mm_cvtss_si32(a), _mm_movemask_epi8(whole), count, 0}};
      },
      std::vector<Floats>{
          {1.5F, -2.5F, 300, 70000}, {nan, 0, -0.F, 1}, {-3e9F, 3e9F, -7.7F, -1e5F}, {-1, 2, 3, 4}});
}

TEST_P(Conformance, CarryIntrinsics) {
  using Word = unsigned long long;
  expect_as_host(
      [](std::array<Word, 3> in) {
        Word sum = 0;
        Word difference = 0;
        const Word carry = _addcarry_u64(in[0], in[1], in[2], &sum);
        const Word borrow = _subborrow_u64(in[0], in[1], in[2], &difference);
        return std::array{sum, carry, difference, borrow};
      },
      std::vector<std::array<Word, 3>>{{0, 1, 2}, {1, ~0ULL, 0}, {7, ~0ULL, ~0ULL}, {1, 5, 5}, {0, 5, 5}});
}

} // namespace
} // namespace test
