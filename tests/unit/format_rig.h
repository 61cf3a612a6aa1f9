/* Writes and reads a format in this process, with the request and the response in memory. */
#pragma once

#include "sql/formats/format.h"

#define SEED 20261

typedef struct {
    Fields fields;
    Block block;
} SampleTable;

/* For cmocka: the state is an arena, and the random numbers start again. */
int rig_set_up(void **state);
int rig_tear_down(void **state);
u64 random_word(void);
u64 random_below(u64 limit);

/* Of types that Parquet, Arrow and Avro all hold. With few `distinct` values a dictionary pays. */
SampleTable sample_table(Arena *arena, u32 rows, u64 distinct);
/* `settings` is like "name=value,name=value". The rows go in as blocks of `block_rows`. */
Str rig_write(Arena *arena, const char *format, const SampleTable *table, u32 block_rows, const char *settings);
/* Fails the test unless the file has the table's rows, and if `infers` also its types. */
void assert_reads_as(Arena *arena, const char *format, Str file, const SampleTable *table, bool infers);
/* Fails the test if a refusal does not name `cause`, or is for want of memory. */
bool is_refused(Arena *arena, const char *format, Str file, const char *cause);
