/* Shared libraries that only the processes which use them load.
 *
 *     #define CURL_FUNCTIONS(X) X(curl_easy_init) X(curl_easy_cleanup)
 *     static struct { CURL_FUNCTIONS(LIBRARY_POINTER) } curl;
 *
 *     static const char *const names[] = { CURL_FUNCTIONS(LIBRARY_NAME) NULL };
 *     library_load("url()", (const char *[]){ "libcurl.so.4", NULL }, names, &curl);
 */
#pragma once

#include "runtime/base/base.h"

#define LIBRARY_POINTER(name) __typeof__(name) *(name);
#define LIBRARY_NAME(name) #name,

/* Fills `pointers`, a struct of one function pointer for each name, from the first of `files` that is installed. Both
 * lists end in NULL. Returns false, having done nothing, if the struct is filled already. Fails with CANNOT_DLOPEN,
 * naming `feature` as what needs the library. */
bool library_load(const char *feature, const char *const *files, const char *const *names, void *pointers);
