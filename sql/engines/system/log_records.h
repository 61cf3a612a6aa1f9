/* The records of system.query_log and system.part_log, as they are stored. A record is how many numbers and texts it
 * has, then those, so a field can be added at the end of its list. A list of names has a zero byte after each. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/cursor.h"

// clang-format off
#define QUERY_NUMBERS(X) \
    X(type) X(started_us) X(duration_us) X(read_rows) X(read_bytes) X(written_rows) X(written_bytes) X(result_rows) \
    X(result_bytes) X(memory_usage) X(spilled_bytes) X(exception_code) X(interface)
#define QUERY_TEXTS(X) \
    X(user) X(query_id) X(query) X(query_kind) X(current_database) X(tables) X(exception) X(log_comment) X(settings) \
    X(address) X(client) X(initial_id)
#define PART_NUMBERS(X) X(event_type) X(ended_us) X(duration_us) X(table_id) X(rows) X(size_in_bytes) X(read_rows)
#define PART_TEXTS(X) X(database) X(table) X(query_id) X(part_name) X(partition_id) X(merged_from)
// clang-format on

/* With ClickHouse's numbers. */
enum { QUERY_START = 1, QUERY_FINISH, EXCEPTION_BEFORE_START, EXCEPTION_WHILE_PROCESSING };
enum { NEW_PART = 1, MERGE_PARTS = 2, REMOVE_PART = 4, MUTATE_PART = 5 };

#define NUMBER_FIELD(name) u64 name;
#define TEXT_FIELD(name) Str name;

typedef struct {
    QUERY_NUMBERS(NUMBER_FIELD)
    QUERY_TEXTS(TEXT_FIELD)
} QueryRecord;

typedef struct {
    PART_NUMBERS(NUMBER_FIELD)
    PART_TEXTS(TEXT_FIELD)
} PartRecord;

void query_record_write(Buffer *out, const QueryRecord *record);
void part_record_write(Buffer *out, const PartRecord *record);
/* Reads a record of either kind. Fields that it lacks are zero or empty, and texts point into the cursor's bytes. */
void log_record_read(Cursor *cursor, u64 *numbers, u32 number_count, Str *texts, u32 text_count);

/* The type that a value of log_queries_min_type names, or 0. */
u32 query_record_type(const char *name);
/* Adds to a list of names. */
void log_list_add(Buffer *list, Str name);
