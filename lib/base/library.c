#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

Error *library_load(const char *soname, const LibraryFunction *functions, const char *remedy)
{
    void *library = dlopen(soname, RTLD_NOW);
    if (!library)
        return error_new("%s; %s", dlerror(), remedy);
    for (const LibraryFunction *function = functions; function->name; function++) {
        void *address = dlsym(library, function->name);
        if (!address)
            return error_new("%s lacks %s; %s", soname, function->name, remedy);
        memcpy(function->pointer, (const void *)&address, sizeof address);
    }
    return NULL;
}
