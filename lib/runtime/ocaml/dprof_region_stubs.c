// Passes the regions of Dprof_region to dprof.h, which copies their names.

#define CAML_NAME_SPACE
#include <caml/mlvalues.h>

#include "dprof.h"

value dprof_region_stub_enter(value name)
{
    dprof_region_begin(String_val(name));
    return Val_unit;
}

value dprof_region_stub_leave(value name)
{
    dprof_region_end(String_val(name));
    return Val_unit;
}
