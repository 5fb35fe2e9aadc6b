#include "formats/web/pattern_cost.h"

#include <ctype.h>

#include "base/units.h"

enum { MOST_CHARACTERS = 32768, MOST_CHOICES = 500, MOST_ANCHORS = 4 };

// Of a part of a pattern, with its repeats written out, as regcomp() does.
typedef struct {
    size_t characters;
    size_t choices; // the time to compile grows with their square
    size_t anchors; // and doubles with each of these in a row
    bool needs_text;
} Cost;

typedef struct {
    const char *at;
    size_t groups;
    const char *fault;
} Scan;

static void add_in_series(Cost *sum, Cost part, size_t times)
{
    sum->characters += part.characters * times;
    sum->choices += part.choices * times;
    sum->anchors += part.anchors * times;
    sum->needs_text |= part.needs_text;
}

static void check_size(Scan *scan, Cost cost)
{
    if (cost.characters > MOST_CHARACTERS || cost.choices > MOST_CHOICES ||
        cost.anchors > MOST_ANCHORS)
        scan->fault = "has too many repeats, alternatives or anchors";
}

static void pass_set(Scan *scan)
{
    scan->at += *scan->at == '^';
    scan->at += *scan->at == ']';
    while (*scan->at && *scan->at != ']') {
        const char *at = scan->at++;
        const char *end = *at == '[' && at[1] && strchr(":.=", at[1])
                              ? strstr(at + 2, (char[]){at[1], ']', '\0'})
                              : NULL;
        scan->at = end ? end + 2 : scan->at;
    }
    scan->at += *scan->at != '\0';
}

static Cost scan_alternatives(Scan *scan, bool is_in_group);

static Cost scan_atom(Scan *scan)
{
    char first = *scan->at++;
    if (first == '(') {
        check_size(scan, (Cost){.choices = ++scan->groups});
        Cost cost = scan_alternatives(scan, true);
        scan->at += *scan->at == ')';
        cost.choices++;
        return cost;
    }
    if (first == '[')
        pass_set(scan);
    bool is_escaped = first == '\\' && *scan->at;
    if (is_escaped)
        first = *scan->at++;
    if (is_escaped && isdigit((unsigned char)first))
        scan->fault = "refers back to a group";
    if (strchr(is_escaped ? "bB<>`'" : "^$", first))
        return (Cost){.anchors = 1};
    size_t size = 1;
    for (; (*scan->at & 0xc0) == 0x80; size++) // the rest of a character of UTF-8
        scan->at++;
    return (Cost){size, .needs_text = true};
}

static size_t scan_count(Scan *scan)
{
    size_t count = 0;
    for (; isdigit((unsigned char)*scan->at); scan->at++)
        count = SMALLER(count * 10 + (size_t)(*scan->at - '0'), MOST_CHARACTERS + 1);
    return count;
}

static Cost scan_repeat(Scan *scan, Cost part)
{
    char sign = *scan->at++;
    size_t least = sign == '+', most = 0;
    if (sign == '{') {
        most = least = scan_count(scan);
        if (*scan->at == ',') {
            scan->at++;
            most = scan_count(scan);
        }
        if (*scan->at == '}')
            scan->at++;
        else
            scan->fault = "has a count that is no number";
    }
    if (sign != '?' && !part.needs_text)
        scan->fault = "repeats something that may be empty";
    size_t optional = most > least ? most - least : !most;
    Cost cost = {.choices = optional};
    add_in_series(&cost, part, least + optional);
    cost.needs_text &= least != 0;
    check_size(scan, cost);
    return cost;
}

static Cost scan_alternatives(Scan *scan, bool is_in_group)
{
    Cost all = {.needs_text = true};
    for (;; scan->at++, all.choices++) {
        Cost branch = {0};
        while (!scan->fault && !strchr(is_in_group ? "|)" : "|", *scan->at)) {
            Cost part = scan_atom(scan);
            while (!scan->fault && *scan->at && strchr("*+?{", *scan->at))
                part = scan_repeat(scan, part);
            add_in_series(&branch, part, 1);
        }
        // Only the outermost alternatives have nothing after them.
        all = (Cost){all.characters + branch.characters, all.choices + branch.choices,
                     is_in_group ? all.anchors + branch.anchors : branch.anchors,
                     all.needs_text && branch.needs_text};
        check_size(scan, all);
        if (scan->fault || *scan->at != '|')
            return all;
    }
}

Error *pattern_check_form(const char *pattern)
{
    Scan scan = {pattern};
    scan_alternatives(&scan, false);
    return scan.fault ? error_new("a pattern %s, which is past the limit for a page; use a simpler "
                                  "one, or give it on the command line",
                                  scan.fault)
                      : NULL;
}

Error *pattern_check_speed(const FrameRule *rule, const Profile *profile, uint64_t deadline)
{
    enum { FUNCTIONS_BETWEEN_LOOKS = 8 };
    for (uint32_t function = 0; function < profile->functions.count; function++) {
        if (function % FUNCTIONS_BETWEEN_LOOKS == 0 &&
            clock_ns(CLOCK_THREAD_CPUTIME_ID) >= deadline)
            return error_new("the patterns take longer than the limit for a page; use simpler "
                             "ones, or give them on the command line");
        rule_matches(rule, profile, function);
    }
    return NULL;
}
