/* The catalog's SQLite database, for this folder's own use. SQLite's errors become fail(). */
#pragma once

#include <sqlite3.h>

#include "storage/catalog/writer.h"

typedef struct Store Store;
typedef sqlite3_stmt Rows;

typedef struct {
    enum { BOUND_END, BOUND_NUMBER, BOUND_TEXT, BOUND_BYTES } kind;
    u64 number;
    Str str;
} Bound;

/* A statement's parameters, in order: BOUND(AS_TEXT(name), AS_NUMBER(id)), or NULL for none. */
#define BOUND(...) ((const Bound[]){ __VA_ARGS__, { BOUND_END } })
#define AS_NUMBER(value) ((Bound){ BOUND_NUMBER, .number = (value) })
#define AS_TEXT(value) ((Bound){ BOUND_TEXT, .str = (value) })
#define AS_BYTES(value) ((Bound){ BOUND_BYTES, .str = (value) })

/* The file must exist. A store closes with its arena. */
Store *store_open_to_read(Arena *arena, const char *data_folder);
Store *store_open_to_write(Arena *arena, const char *data_folder, Durability durability);
/* Leaves no older copy of any page. It takes several syncs, and is called outside a transaction. */
void store_empty_log(Store *store);
/* Moves what it can from the log into the database, so that the log's room can be used again. Never fails. */
void store_checkpoint(Store *store);
/* It does so at first, and then a DROP needs as much room in the log as it frees. Never fails. */
void store_zero_freed_pages(Store *store, bool zeroes);

/* Runs body(context) in one transaction, and commits it. If it fails, undoes it and passes the error on. */
void store_read(Store *store, void body(void *), void *context);
void store_write(Store *store, void body(void *), void *context);
/* Inside store_write(): undoes only what `body` did if it fails, and returns false. A full disk fails it all. */
bool store_attempt(Store *store, void body(void *), void *context, Error *error);

/* `sql` must be a literal: it is compiled once. The rows last until that statement or its transaction runs again. */
Rows *store_select(Store *store, const char *sql, const Bound *parameters);
bool rows_next(Rows *rows);
u64 rows_number(Rows *rows, int column);
Str rows_str(Arena *arena, Rows *rows, int column);

/* Runs a statement to its end, and returns the first value of its last row, or 0 if it gives none. */
u64 store_run(Store *store, const char *sql, const Bound *parameters);
/* Several statements that run only once. */
void store_run_script(Store *store, const char *sql);
/* The id of the row that was inserted last. */
u64 store_inserted_id(Store *store);
/* How many rows the last statement changed. */
u64 store_changed_rows(Store *store);
