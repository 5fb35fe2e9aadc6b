// Holds known blocks in tcmalloc, and prints its sample of them if it takes one:
//
//   main;keep_large      2,000 of 200,000 bytes, by new[]
//   main;keep_small     10,000 of 20,000 bytes
//   main;churn             300 of 1,000 bytes, all freed
//   main;descend x 50        1 of 777 bytes
#include <gperftools/malloc_extension.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "busy.h"

static void *volatile kept;

OUT_OF_LINE static void keep_large()
{
    for (int i = 0; i < 2000; i++)
        kept = new char[200000];
}

OUT_OF_LINE static void keep_small()
{
    for (int i = 0; i < 10000; i++)
        kept = malloc(20000); // the small blocks
}

OUT_OF_LINE static void churn()
{
    for (int i = 0; i < 300; i++) {
        kept = malloc(1000);
        free(kept);
    }
}

OUT_OF_LINE static void descend(int levels)
{
    if (levels > 1)
        descend(levels - 1);
    else
        kept = malloc(777);
    STAY_ON_STACK();
}

int main()
{
    keep_large();
    keep_small();
    churn();
    descend(50);
    std::string sample;
    if (getenv("TCMALLOC_SAMPLE_PARAMETER"))
        MallocExtension::instance()->GetHeapSample(&sample);
    fputs(sample.c_str(), stdout);
    return 0;
}
