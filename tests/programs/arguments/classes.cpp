// Whether a class is passed in registers decides where the arguments after it are.
#include <memory>
#include <string>

#include "opaque.h"

// clang-format off
struct Plain { double a, b; };
struct Empty {};
struct Destroyed { double a; ~Destroyed() { USE(a); } };
struct Copied { double a; Copied() : a(1) {} Copied(const Copied &other) : a(other.a + 1) {} };
struct Defaulted { double a; Defaulted() : a(1) {} Defaulted(const Defaulted &) = default; };
struct Holder { Destroyed inner; };
struct Derived : Plain { static int count; };
enum class Mode : unsigned char { Slow, Fast = 250 };

struct Counter {
    int total;
    CALLED explicit Counter(int start) : total(start) {}
    CALLED int add(int step, const int &more) { return total += step + more; }
};

CALLED void plain(Plain p, Empty e, Derived d, int n, double x) { USE(p.a + d.b + n + x); }
CALLED void pinned(Destroyed d, Copied c, Holder h, int n, double x) { USE(d.a + c.a + h.inner.a + n + x); }
CALLED void defaulted(Defaulted d, int n, double x) { USE(d.a + n + x); }
CALLED Destroyed gives_pinned(int n) { return {double(n)}; }
CALLED std::string gives_string(std::string text, int n) { return text + char(n); }
CALLED void owner(std::unique_ptr<int> p, int n) { USE(*p + n); }
CALLED void member(int (Counter::*f)(int, const int &), int n) { USE(!f + n); }
CALLED Mode mode(Mode m) { USE(int(m)); return m; }
CALLED size_t by_reference(const std::string &text) { return text.size(); }
template <typename... T> CALLED void pack(T... values) { USE((values + ...)); }
// clang-format on

int main()
{
    Counter counter(HIDDEN(5));
    USE(counter.add(HIDDEN(2), 1));
    plain({}, {}, {}, HIDDEN(1), 1.5);
    pinned({}, {}, {}, HIDDEN(2), 2.5);
    defaulted({}, HIDDEN(3), 3.5);
    USE(gives_pinned(HIDDEN(4)).a);
    USE(gives_string("text", HIDDEN(5)).size());
    owner(std::make_unique<int>(), HIDDEN(6));
    member(&Counter::add, HIDDEN(7));
    USE(int(mode(HIDDEN(Mode::Fast))));
    USE(by_reference(std::string("a\0b", 3)));
    pack(HIDDEN(8), HIDDEN(9.5));
}
