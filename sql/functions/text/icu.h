/* ICU, of whichever version is installed. Use only calls that are the same in all of them. */
#pragma once

/* Fills `pointers`, a struct of one function pointer for each name, unless it is filled already. The names end in NULL.
 * Fails with NOT_IMPLEMENTED, naming `feature` as what needs the library. */
void icu_load(const char *feature, const char *const *names, void *pointers);
