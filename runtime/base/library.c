#include "runtime/base/library.h"

#include <dlfcn.h>

#include "runtime/base/error.h"

bool library_load(const char *feature, const char *const *files, const char *const *names, void *pointers)
{
    void **functions = pointers;
    if (functions[0])
        return false;
    void *library = NULL;
    for (const char *const *file = files; *file && !library; file++)
        library = dlopen(*file, RTLD_NOW);
    if (!library)
        fail(CANNOT_DLOPEN, "%s needs the library %s: %s", feature, files[0], dlerror());

    size_t count = 0;
    while (names[count])
        count++;
    /* The first comes last, as it marks the whole as filled. */
    for (size_t i = count; i--;) {
        functions[i] = dlsym(library, names[i]);
        if (!functions[i])
            fail(CANNOT_DLOPEN, "%s needs %s, which this version of %s lacks", feature, names[i], files[0]);
    }
    return true;
}
