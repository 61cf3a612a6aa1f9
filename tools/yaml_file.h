/* Reads a configuration file: a YAML mapping whose values are texts, lists of texts, or mappings of texts. */
#pragma once

#include "runtime/base/list.h"
#include "runtime/base/str.h"

typedef struct {
    const char *key; /* only in a mapping */
    const char *text;
    u32 line;
} YamlValue;

typedef struct {
    const char *key;
    u32 line;
    enum { YAML_NOTHING, YAML_TEXT, YAML_LIST, YAML_MAPPING } shape;
    LIST(YamlValue) values;
} YamlEntry;

typedef LIST(YamlEntry) YamlEntries;

/* Fails with CANNOT_LOAD_CONFIG, naming the line. */
YamlEntries yaml_file_read(Arena *arena, const char *path);
