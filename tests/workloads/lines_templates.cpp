// Members, templates, lambdas and exceptions, inlined into one another.
namespace shapes {

template <class T>
class Accumulator {
 public:
  void add(T value) { total_ = total_ * 31 + value; }
  T total() const;

 private:
  T total_ = 0;
};

template <class T>
inline T Accumulator<T>::total() const {
  if (total_ == 42) throw 42;
  return total_;
}

template <class Visit>
inline __attribute__((always_inline)) void count_to(long limit, const Visit& visit) {
  for (long index = 0; index < limit; ++index) {
    visit(index);
  }
}

__attribute__((noinline)) long area(long side) {
  Accumulator<long> sum;
  const auto add_row = [&](long row) __attribute__((noinline)) {
    count_to(side, [&](long column) { sum.add(row ^ column); });
  };
  count_to(side, add_row);
  try {
    return sum.total();
  } catch (int) {
    return 0;
  }
}

}  // namespace shapes

int main(int argc, char**) {
  return shapes::area(argc) == 7;
}
