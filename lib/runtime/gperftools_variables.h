// Starts the profilers that CPUPROFILE and HEAPPROFILE ask for, and ends them as the process exits.
#pragma once

// gperftools' own libraries start before this one, and would act on those two as well. So they are
// out of the environment from the first allocation, which libstdc++ makes before that, until this
// library's constructor runs.
void gperftools_hide_variables(void);
