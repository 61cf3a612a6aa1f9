#include "storage/catalog/reader.h"

#include "storage/catalog/part_cache.h"
#include "storage/encoding/checksum.h"

#define SELECT_TABLES                                                                                                 \
    "SELECT t.id, d.name, t.name, definition, schema_version, generation, create_time, transient, stopped,"           \
    " part_count, removed_parts, links_version, attachment, source_database, source_name, last_block, last_mutation," \
    " checksum, replicated FROM tables t LEFT JOIN databases d ON d.id = t.database "
#define SELECT_MUTATIONS                                                                                           \
    "SELECT table_id, number, asked_by, create_time, command, request, state, end_time, changed_rows, error_code," \
    " error FROM mutations "
#define SELECT_REFRESHES                                                                                      \
    "SELECT table_id, due, requests, started_ns, duration_ms, stamp, error, success_time, end_time, failures" \
    " FROM refreshes "

struct CatalogReader {
    Store *store;
    PartCache *parts;
};

CatalogReader *catalog_reader_open(Arena *arena, const char *data_folder)
{
    Store *store = store_open_to_read(arena, data_folder);
    return ARENA_NEW(arena, CatalogReader, store, part_cache_create(arena, store));
}

void catalog_at_one_moment(CatalogReader *reader, void body(void *data), void *data)
{
    store_read(reader->store, body, data);
}

bool catalog_has_database(CatalogReader *reader, Str name)
{
    return store_run(reader->store, "SELECT id FROM databases WHERE name = ?", BOUND(AS_TEXT(name)));
}

/* Adds the current row to the list `found`. */
typedef void RowReader(Arena *arena, Rows *rows, void *found);

typedef struct {
    Store *store;
    Arena *arena;
    const char *sql;
    const Bound *parameters;
    RowReader *read_row;
    void *found;
} Search;

static void read_rows(void *context)
{
    const Search *search = context;
    Rows *rows = store_select(search->store, search->sql, search->parameters);
    while (rows_next(rows))
        search->read_row(search->arena, rows, search->found);
}

static void search_rows(CatalogReader *reader, Arena *arena, const char *sql, const Bound *parameters,
                        RowReader *read_row, void *found)
{
    store_read(reader->store, read_rows, &(Search){ reader->store, arena, sql, parameters, read_row, found });
}

static void read_text(Arena *arena, Rows *rows, void *found)
{
    LIST_ADD(arena, (CatalogNames *)found, rows_str(arena, rows, 0));
}

static CatalogNames search_texts(CatalogReader *reader, Arena *arena, const char *sql, const Bound *parameters)
{
    CatalogNames names = { 0 };
    search_rows(reader, arena, sql, parameters, read_text, &names);
    return names;
}

CatalogNames catalog_list_databases(CatalogReader *reader, Arena *arena)
{
    const char *sql = "SELECT name FROM databases WHERE name NOT GLOB '" SESSION_DATABASE_PREFIX "*' ORDER BY name";
    return search_texts(reader, arena, sql, NULL);
}

Str catalog_database_comment(CatalogReader *reader, Arena *arena, Str name)
{
    const char *sql = "SELECT comment FROM databases WHERE name = ?";
    CatalogNames found = search_texts(reader, arena, sql, BOUND(AS_TEXT(name)));
    return found.count ? found.items[0] : STR("");
}

CatalogNames catalog_list_functions(CatalogReader *reader, Arena *arena)
{
    return search_texts(reader, arena, "SELECT name FROM functions ORDER BY name", NULL);
}

const Str *catalog_find_function(CatalogReader *reader, Arena *arena, Str name)
{
    const char *sql = "SELECT definition FROM functions WHERE name = ?";
    return search_texts(reader, arena, sql, BOUND(AS_TEXT(name))).items;
}

CatalogNames catalog_list_collections(CatalogReader *reader, Arena *arena)
{
    return search_texts(reader, arena, "SELECT name FROM collections ORDER BY name", NULL);
}

static void read_collection(Arena *arena, Rows *rows, void *found)
{
    Str definition = rows_str(arena, rows, 0);
    u64 checksum = rows_number(rows, 1);
    *(CatalogCollection **)found =
        ARENA_NEW(arena, CatalogCollection, definition, checksum, checksum != checksum_of(definition));
}

const CatalogCollection *catalog_find_collection(CatalogReader *reader, Arena *arena, Str name)
{
    CatalogCollection *found = NULL;
    const char *sql = "SELECT definition, checksum FROM collections WHERE name = ?";
    search_rows(reader, arena, sql, BOUND(AS_TEXT(name)), read_collection, &found);
    return found;
}

typedef struct {
    CatalogReader *reader;
    Arena *arena;
    u64 version;
    u64 checksum;
    Str bytes;
} AccessSearch;

static void read_access(void *context)
{
    AccessSearch *search = context;
    Rows *rows = store_select(search->reader->store, "SELECT version, checksum, definition FROM access", NULL);
    if (!rows_next(rows))
        return;
    search->version = rows_number(rows, 0);
    search->checksum = rows_number(rows, 1);
    search->bytes = rows_str(search->arena, rows, 2);
}

Str catalog_read_access(CatalogReader *reader, Arena *arena, u64 *version)
{
    AccessSearch search = { reader, arena };
    store_read(reader->store, read_access, &search);
    bool is_untouched = !search.version && !search.checksum && !search.bytes.size;
    if (!search.bytes.data || (!is_untouched && search.checksum != checksum_of(search.bytes)))
        fail(CORRUPTED_DATA, "The catalog's record of users and grants is damaged");
    *version = search.version;
    return search.bytes;
}

typedef struct {
    CatalogReader *reader;
    Arena *arena;
    PartsWanted parts;
    const char *sql;
    const Bound *parameters;
    u32 *newest_partition_size; /* if it is wanted */
    CatalogTables tables;
} TableSearch;

static void read_tables(void *context)
{
    TableSearch *search = context;
    Arena *arena = search->arena;
    for (Rows *rows = store_select(search->reader->store, search->sql, search->parameters); rows_next(rows);) {
        CatalogTable table = {
            .id = rows_number(rows, 0),
            .database = rows_str(arena, rows, 1),
            .name = rows_str(arena, rows, 2),
            .definition = rows_str(arena, rows, 3),
            .schema_version = rows_number(rows, 4),
            .generation = rows_number(rows, 5),
            .create_time = rows_number(rows, 6),
            .transient = rows_number(rows, 7),
            .stopped = rows_number(rows, 8),
            .part_count = rows_number(rows, 9),
            .links_version = rows_number(rows, 11),
            .attachment = rows_number(rows, 12),
            .source = { rows_str(arena, rows, 13), rows_str(arena, rows, 14) },
            .last_block = rows_number(rows, 15),
            .last_mutation = rows_number(rows, 16),
            .is_replicated = rows_number(rows, 18),
        };
        /* It is listed without one, so that it can be dropped and hinders no other. */
        if (checksum_of(table.definition) != rows_number(rows, 17))
            table.definition = STR("");
        if (search->parts == WITH_PARTS)
            table.parts = part_cache_get(search->reader->parts, arena, &table, rows_number(rows, 10));
        if (search->newest_partition_size)
            *search->newest_partition_size =
                part_cache_count_newest_partition(search->reader->parts, &table, rows_number(rows, 10));
        LIST_ADD(arena, &search->tables, table);
    }
}

static CatalogTables search_tables(TableSearch search)
{
    store_read(search.reader->store, read_tables, &search);
    return search.tables;
}

CatalogTable *catalog_find_table(CatalogReader *reader, Arena *arena, Str database, Str name, PartsWanted parts)
{
    const char *sql = SELECT_TABLES "WHERE t.database = (SELECT id FROM databases WHERE name = ?) AND t.name = ?";
    return search_tables((TableSearch){ reader, arena, parts, sql, BOUND(AS_TEXT(database), AS_TEXT(name)) }).items;
}

CatalogTable *catalog_get_table(CatalogReader *reader, Arena *arena, u64 id, PartsWanted parts)
{
    const char *sql = SELECT_TABLES "WHERE t.id = ?";
    return search_tables((TableSearch){ reader, arena, parts, sql, BOUND(AS_NUMBER(id)) }).items;
}

CatalogTables catalog_list_tables(CatalogReader *reader, Arena *arena)
{
    const char *sql = SELECT_TABLES "WHERE owner IS NULL AND NOT attachment ORDER BY d.name, t.name";
    return search_tables((TableSearch){ reader, arena, WITHOUT_PARTS, sql });
}

static void read_generation(Arena *arena, Rows *rows, void *found)
{
    LIST_ADD(arena, (TableGenerations *)found, (TableGeneration){ rows_number(rows, 0), rows_number(rows, 1) });
}

TableGenerations catalog_list_generations(CatalogReader *reader, Arena *arena)
{
    const char *sql = "SELECT id, generation FROM tables NOT INDEXED"
                      " WHERE part_count AND owner IS NULL AND NOT attachment ORDER BY id";
    TableGenerations generations = { 0 };
    search_rows(reader, arena, sql, NULL, read_generation, &generations);
    return generations;
}

u32 catalog_count_newest_partition(CatalogReader *reader, Arena *arena, u64 table)
{
    u32 count = 0;
    search_tables(
        (TableSearch){ reader, arena, WITHOUT_PARTS, SELECT_TABLES "WHERE t.id = ?", BOUND(AS_NUMBER(table)), &count });
    return count;
}

CatalogTables catalog_list_dependents(CatalogReader *reader, Arena *arena, CatalogName source)
{
    const char *of_any = SELECT_TABLES "WHERE source_name > '' AND NOT attachment ORDER BY t.id";
    const char *of_one = SELECT_TABLES "WHERE source_database = ? AND source_name = ? AND NOT attachment ORDER BY t.id";
    if (!source.name.size)
        return search_tables((TableSearch){ reader, arena, WITHOUT_PARTS, of_any });
    const Bound *name = BOUND(AS_TEXT(source.database), AS_TEXT(source.name));
    return search_tables((TableSearch){ reader, arena, WITHOUT_PARTS, of_one, name });
}

CatalogTables catalog_list_shelves(CatalogReader *reader, Arena *arena, u64 owner)
{
    const char *sql = SELECT_TABLES "WHERE owner = ? ORDER BY t.id";
    return search_tables((TableSearch){ reader, arena, WITH_PARTS, sql, BOUND(AS_NUMBER(owner)) });
}

static void read_mutation(Arena *arena, Rows *rows, void *found)
{
    CatalogMutation mutation = {
        .table = rows_number(rows, 0),
        .number = rows_number(rows, 1),
        .transaction = rows_number(rows, 2),
        .create_time = rows_number(rows, 3),
        .command = rows_str(arena, rows, 4),
        .request = rows_str(arena, rows, 5),
        .state = rows_number(rows, 6),
        .end_time = rows_number(rows, 7),
        .changed_rows = rows_number(rows, 8),
        .error_code = rows_number(rows, 9),
        .error = rows_str(arena, rows, 10),
    };
    LIST_ADD(arena, (CatalogMutations *)found, mutation);
}

static CatalogMutations search_mutations(CatalogReader *reader, Arena *arena, const char *sql, const Bound *parameters)
{
    CatalogMutations mutations = { 0 };
    search_rows(reader, arena, sql, parameters, read_mutation, &mutations);
    return mutations;
}

CatalogMutations catalog_list_mutations(CatalogReader *reader, Arena *arena)
{
    return search_mutations(reader, arena, SELECT_MUTATIONS "ORDER BY table_id, number", NULL);
}

CatalogMutations catalog_next_mutations(CatalogReader *reader, Arena *arena)
{
    const char *sql =
        SELECT_MUTATIONS "WHERE (table_id, number) IN"
                         " (SELECT table_id, min(number) FROM mutations WHERE state = 0 GROUP BY table_id)"
                         " AND NOT (SELECT attachment FROM tables WHERE id = table_id) ORDER BY +asked_by";
    return search_mutations(reader, arena, sql, NULL);
}

const CatalogMutation *catalog_find_mutation(CatalogReader *reader, Arena *arena, u64 transaction)
{
    const char *sql = SELECT_MUTATIONS "WHERE asked_by = ?";
    return search_mutations(reader, arena, sql, BOUND(AS_NUMBER(transaction))).items;
}

static void read_refresh(Arena *arena, Rows *rows, void *found)
{
    CatalogRefresh refresh = {
        .table = rows_number(rows, 0),
        .due = rows_number(rows, 1),
        .requests = rows_number(rows, 2),
        .started_ns = rows_number(rows, 3),
        .duration_ms = rows_number(rows, 4),
        .stamp = rows_number(rows, 5),
        .error = rows_str(arena, rows, 6),
        .success_time = rows_number(rows, 7),
        .end_time = rows_number(rows, 8),
        .failures = rows_number(rows, 9),
    };
    LIST_ADD(arena, (CatalogRefreshes *)found, refresh);
}

static CatalogRefreshes search_refreshes(CatalogReader *reader, Arena *arena, const char *sql, const Bound *parameters)
{
    CatalogRefreshes refreshes = { 0 };
    search_rows(reader, arena, sql, parameters, read_refresh, &refreshes);
    return refreshes;
}

CatalogRefreshes catalog_list_refreshes(CatalogReader *reader, Arena *arena)
{
    const char *sql =
        SELECT_REFRESHES "WHERE NOT (SELECT attachment FROM tables WHERE id = table_id) ORDER BY table_id";
    return search_refreshes(reader, arena, sql, NULL);
}

const CatalogRefresh *catalog_find_refresh(CatalogReader *reader, Arena *arena, u64 table)
{
    const char *sql = SELECT_REFRESHES "WHERE table_id = ?";
    return search_refreshes(reader, arena, sql, BOUND(AS_NUMBER(table))).items;
}

static void read_bookmark(Arena *arena, Rows *rows, void *found)
{
    CatalogBookmark bookmark = { rows_number(rows, 0), rows_number(rows, 1), rows_str(arena, rows, 2) };
    bookmark.is_damaged = rows_number(rows, 3) != checksum_of(bookmark.place);
    LIST_ADD(arena, (CatalogBookmarks *)found, bookmark);
}

CatalogBookmarks catalog_list_bookmarks(CatalogReader *reader, Arena *arena)
{
    const char *sql = "SELECT table_id, version, place, checksum FROM bookmarks ORDER BY table_id";
    CatalogBookmarks bookmarks = { 0 };
    search_rows(reader, arena, sql, NULL, read_bookmark, &bookmarks);
    return bookmarks;
}

static void read_replica(Arena *arena, Rows *rows, void *found)
{
    CatalogReplica replica = {
        .table = rows_number(rows, 0),
        .path = rows_str(arena, rows, 1),
        .name = rows_str(arena, rows, 2),
        .id = rows_number(rows, 3),
        .epoch = rows_number(rows, 4),
        .leads = rows_number(rows, 5),
        .runnable = rows_number(rows, 6),
    };
    LIST_ADD(arena, (CatalogReplicas *)found, replica);
}

CatalogReplicas catalog_list_replicas(CatalogReader *reader, Arena *arena)
{
    CatalogReplicas replicas = { 0 };
    search_rows(reader, arena, "SELECT * FROM replicas ORDER BY table_id", NULL, read_replica, &replicas);
    return replicas;
}

const CatalogReplica *catalog_find_replica(CatalogReader *reader, Arena *arena, u64 table)
{
    const char *sql = "SELECT * FROM replicas WHERE table_id = ?";
    CatalogReplicas replicas = { 0 };
    search_rows(reader, arena, sql, BOUND(AS_NUMBER(table)), read_replica, &replicas);
    return replicas.items;
}

static void read_hold(Arena *arena, Rows *rows, void *found)
{
    CatalogHold hold = {
        .id = rows_number(rows, 0),
        .table = rows_number(rows, 1),
        .pieces = pieces_decode(arena, rows_str(arena, rows, 2)),
        .note = rows_str(arena, rows, 3),
    };
    LIST_ADD(arena, (CatalogHolds *)found, hold);
}

CatalogHolds catalog_list_holds(CatalogReader *reader, Arena *arena, u64 table)
{
    const char *sql = "SELECT id, table_id, pieces, note FROM holds WHERE table_id = ?";
    CatalogHolds holds = { 0 };
    search_rows(reader, arena, sql, BOUND(AS_NUMBER(table)), read_hold, &holds);
    return holds;
}

CatalogNames catalog_find_token(CatalogReader *reader, Arena *arena, u64 table, Str token)
{
    const char *sql = "SELECT partition_id FROM tokens WHERE table_id = ? AND token = ?";
    return search_texts(reader, arena, sql, BOUND(AS_NUMBER(table), AS_BYTES(token)));
}
