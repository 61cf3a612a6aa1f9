#include "sql/functions/text/icu.h"

#include <dlfcn.h>
#include <stdio.h>

#include "runtime/base/error.h"

/* ICU puts its major version in its file's name and in every symbol. */
#define OLDEST_ICU 50
#define NEWEST_ICU 99

static void *open_newest(const char *feature, u32 *version)
{
    for (*version = NEWEST_ICU; *version >= OLDEST_ICU; --*version) {
        char file[32];
        snprintf(file, sizeof file, "libicui18n.so.%u", *version);
        void *library = dlopen(file, RTLD_NOW);
        if (library)
            return library;
    }
    fail(NOT_IMPLEMENTED, "%s needs ICU's libicui18n, which is not installed", feature);
}

void icu_load(const char *feature, const char *const *names, void *pointers)
{
    void **functions = pointers;
    u32 count = 0;
    while (names[count])
        count++;
    if (functions[count - 1])
        return;
    u32 version;
    void *library = open_newest(feature, &version);
    for (u32 i = 0; i < count; i++) {
        char symbol[64];
        snprintf(symbol, sizeof symbol, "%s_%u", names[i], version);
        functions[i] = dlsym(library, symbol);
        if (!functions[i])
            fail(NOT_IMPLEMENTED, "%s needs %s, which this system's ICU lacks", feature, symbol);
    }
}
