/* A model's file, which is JSON. Whatever is missing or amiss in it fails with the file's `code`. */
#pragma once

#include "sql/context.h"
#include "sql/functions/digests/json.h"

typedef struct {
    Context *context;
    Arena *scratch; /* holds the text and the lists below */
    Str name;
    Str root;
    ErrorCode code;
} ModelFile;

typedef LIST(Str) JsonValues;
typedef LIST(f64) ModelNumbers;

/* `name` is the path of a user's file. Checks the user's grant, and that the file is JSON. */
ModelFile model_file_read(Context *context, Arena *scratch, Str name, ErrorCode code);
/* Fails unless `holds`. */
void model_expect(const ModelFile *file, bool holds, const char *problem);

/* JSON_NONE if there is none. */
Str model_find(const ModelFile *file, Str object, const char *key);
Str model_member(const ModelFile *file, Str object, const char *key);
Str model_text(const ModelFile *file, Str object, const char *key);
/* A number, or a string that spells one. */
f64 model_number(const ModelFile *file, Str value);
/* A member that is a whole number, from 0 to before `end`. */
u32 model_index(const ModelFile *file, Str object, const char *key, u32 end);
/* The elements of an array. JSON_NONE has none. */
JsonValues model_values(const ModelFile *file, Str array);
ModelNumbers model_numbers(const ModelFile *file, Str array);
