// `make demo` profiles the compiler on this file, whose templates keep it busy for a few seconds.
#include <regex>

bool is_address(const std::string &text)
{
    static const std::regex pattern(R"(\w+@\w+(\.\w+)+)");
    return std::regex_match(text, pattern);
}
