#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

#include "base/common.h"

enum { LONGEST_COMPARED = 64 };

size_t spelling_distance(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b), row[LONGEST_COMPARED + 1];
    if (a_length > LONGEST_COMPARED || b_length > LONGEST_COMPARED)
        return SIZE_MAX;
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t replaced = diagonal + (tolower((uint8_t)a[i]) != tolower((uint8_t)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = SMALLER(replaced, SMALLER(row[j], diagonal) + 1);
        }
    }
    return row[b_length];
}
