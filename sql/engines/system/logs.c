/* system.query_log and system.part_log. A column is X(name, type, formula), as log_scan.h describes. */
#include "sql/access/access.h"
#include "sql/engines/system/log_records.h"
#include "sql/engines/system/system.h"

#define NUMBER_IN_STRUCTURE(name) ", `" #name "` UInt64"
#define TEXT_IN_STRUCTURE(name) ", `" #name "` String"
#define COLUMN_IN_STRUCTURE(name, type, formula) ", `" #name "` " type
#define COLUMN_FORMULA(name, type, formula) formula,
/* Skips the first comma. */
#define STRUCTURE(text) &(text)[2]

#define NAME "LowCardinality(String)"
#define SECONDS(microseconds) "toDateTime(intDiv(" microseconds ", 1000000))"
#define MICROSECONDS(microseconds) "fromUnixTimestamp64Micro(toInt64(" microseconds "))"
#define ITEMS(list) "arrayPopBack(splitByChar('\\0', " list "))"
#define KEYS(list) "arrayFilter((item, i) -> i % 2 = 1, " ITEMS(list) ", arrayEnumerate(" ITEMS(list) "))"
#define VALUES(list) "arrayFilter((item, i) -> i % 2 = 0, " ITEMS(list) ", arrayEnumerate(" ITEMS(list) "))"

// clang-format off
#define TIME_COLUMNS(X, microseconds) \
    X(hostname, NAME, "hostName()") \
    X(event_date, "Date", "toDate(" SECONDS(microseconds) ")") \
    X(event_time, "DateTime", SECONDS(microseconds)) \
    X(event_time_microseconds, "DateTime64(6)", MICROSECONDS(microseconds))

#define ADDRESS "if(address = '', toIPv6('::'), toIPv6OrDefault(address))"

#define QUERY_COLUMNS(X) \
    X(type, "Enum8('QueryStart' = 1, 'QueryFinish' = 2, 'ExceptionBeforeStart' = 3, 'ExceptionWhileProcessing' = 4)", \
      NULL) \
    TIME_COLUMNS(X, "started_us + duration_us") \
    X(query_start_time, "DateTime", SECONDS("started_us")) \
    X(query_start_time_microseconds, "DateTime64(6)", MICROSECONDS("started_us")) \
    X(query_duration_ms, "UInt64", "intDiv(duration_us, 1000)") \
    X(read_rows, "UInt64", NULL) \
    X(read_bytes, "UInt64", NULL) \
    X(written_rows, "UInt64", NULL) \
    X(written_bytes, "UInt64", NULL) \
    X(result_rows, "UInt64", NULL) \
    X(result_bytes, "UInt64", NULL) \
    X(memory_usage, "UInt64", NULL) \
    X(current_database, NAME, NULL) \
    X(query, "String", NULL) \
    X(normalized_query_hash, "UInt64", "normalizedQueryHash(query)") \
    X(query_kind, NAME, NULL) \
    X(databases, "Array(" NAME ")", "arraySort(arrayDistinct(" KEYS("tables") "))") \
    X(tables, "Array(" NAME ")", \
      "arraySort(arrayMap((d, t) -> concat(d, '.', t), " KEYS("tables") ", " VALUES("tables") "))") \
    X(exception_code, "Int32", NULL) \
    X(exception, "String", NULL) \
    X(stack_trace, "String", "''") \
    X(is_initial_query, "UInt8", "initial_id = ''") \
    X(user, NAME, NULL) \
    X(query_id, "String", NULL) \
    X(address, "IPv6", ADDRESS) \
    X(initial_user, NAME, "user") \
    X(initial_query_id, "String", "if(initial_id = '', query_id, initial_id)") \
    X(initial_address, "IPv6", ADDRESS) \
    X(initial_query_start_time, "DateTime", SECONDS("started_us")) \
    X(interface, "UInt8", NULL) \
    X(client_name, NAME, "if(interface = 2, '', client)") \
    X(http_user_agent, NAME, "if(interface = 2, client, '')") \
    X(log_comment, "String", NULL) \
    X(ProfileEvents, "Map(" NAME ", UInt64)", \
      "mapFilter((name, count) -> count > 0, map('SelectedRows', read_rows, 'SelectedBytes', read_bytes," \
      " 'InsertedRows', written_rows, 'InsertedBytes', written_bytes, 'RealTimeMicroseconds', duration_us," \
      " 'ExternalProcessingCompressedBytesTotal', spilled_bytes))") \
    X(Settings, "Map(" NAME ", " NAME ")", "mapFromArrays(" KEYS("settings") ", " VALUES("settings") ")")

#define PART_COLUMNS(X) \
    X(query_id, "String", NULL) \
    X(event_type, "Enum8('NewPart' = 1, 'MergeParts' = 2, 'DownloadPart' = 3, 'RemovePart' = 4, 'MutatePart' = 5," \
                  " 'MovePart' = 6, 'MergePartsStart' = 7, 'MutatePartStart' = 8)", NULL) \
    TIME_COLUMNS(X, "ended_us") \
    X(duration_ms, "UInt64", "intDiv(duration_us, 1000)") \
    X(database, "String", NULL) \
    X(table, "String", "`table`") \
    X(table_uuid, "UUID", "toUUID(concat('00000000-0000-4000-8000-', leftPad(hex(table_id), 12, '0')))") \
    X(part_name, "String", NULL) \
    X(partition_id, "String", NULL) \
    X(disk_name, "String", "'default'") \
    X(rows, "UInt64", "`rows`") \
    X(size_in_bytes, "UInt64", NULL) \
    X(merged_from, "Array(String)", ITEMS("merged_from")) \
    X(read_rows, "UInt64", NULL) \
    X(error, "UInt16", "0") \
    X(exception, "String", "''")
// clang-format on

bool may_see_queries_of(const Context *context, Str user)
{
    return str_equal(user, context->query->user) ||
           access_allows(context, PRIVILEGE_SELECT, (TableName){ STR(SYSTEM_DATABASE), STR("query_log") });
}

static bool shows_query(const Context *context, const Str *texts)
{
    return may_see_queries_of(context, texts[0]);
}

static const char *const query_formulas[] = { QUERY_COLUMNS(COLUMN_FORMULA) };
static const LogTable query_log = { LOG_OF_QUERIES,
                                    STRUCTURE(QUERY_NUMBERS(NUMBER_IN_STRUCTURE) QUERY_TEXTS(TEXT_IN_STRUCTURE)),
                                    query_formulas, shows_query };

const SystemTable system_query_log = { "query_log", "SystemQueryLog", "The latest statements to have ended.",
                                       STRUCTURE(QUERY_COLUMNS(COLUMN_IN_STRUCTURE)), .log = &query_log };

static bool shows_part(const Context *context, const Str *texts)
{
    return access_shows(context, (TableName){ texts[0], texts[1] });
}

static const char *const part_formulas[] = { PART_COLUMNS(COLUMN_FORMULA) };
static const LogTable part_log = { LOG_OF_PARTS,
                                   STRUCTURE(PART_NUMBERS(NUMBER_IN_STRUCTURE) PART_TEXTS(TEXT_IN_STRUCTURE)),
                                   part_formulas, shows_part };

const SystemTable system_part_log = { "part_log", "SystemPartLog",
                                      "The latest parts to have been written, merged, changed or removed.",
                                      STRUCTURE(PART_COLUMNS(COLUMN_IN_STRUCTURE)), .log = &part_log };
