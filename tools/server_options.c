#include "tools/server_options.h"

#include <libgen.h>
#include <unistd.h>

#include "actors/budget.h"
#include "actors/gateway/tls.h"
#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/base/suggest.h"
#include "runtime/ipc/wire.h"
#include "runtime/time/zone.h"
#include "sql/syntax/lexer.h"
#include "tools/cluster_options.h"
#include "tools/disk_options.h"
#include "tools/options.h"
#include "tools/yaml_file.h"

#define USUAL_HTTP_PORT 8123
#define LEAST_MEMORY_MIB 32

typedef enum {
    KIND_SWITCH,
    KIND_PATH,
    KIND_PORT,
    KIND_SIZE,
    KIND_SECONDS,
    KIND_ZONE,
    KIND_ADDRESSES,
    KIND_TEXT,
    KIND_TEXTS,
    KIND_PAIRS,
    KIND_HOSTS,
    KIND_SETTINGS
} Kind;

typedef struct {
    const char *name; /* in the file; its flag has dashes for the underscores */
    const char *value;
    Kind kind;
    size_t offset;
    const char *help;
    enum { NEEDS_RESTART, RELOADS, ONLY_FLAG } scope;
} Row;

#define FIELD(name) offsetof(ServerOptions, name)

static const Row rows[] = {
    { "config", "FILE", KIND_PATH, FIELD(config_file), "these options in YAML; see stoa.yaml(5)", ONLY_FLAG },
    { "check_config", "", KIND_SWITCH, FIELD(only_checks), "reports any mistake in them, and exits", ONLY_FLAG },
    { "data", "DIR", KIND_PATH, FIELD(data_folder), "the data folder, which must be given" },
    { "user_files", "DIR", KIND_PATH, FIELD(files_folder), "where file() reads and writes; DATA/user_files" },
    { "backups", "DIR", KIND_PATH, FIELD(backups_folder), "where BACKUP writes and RESTORE reads; DATA/backups" },
    { "listen", "ADDRESS", KIND_ADDRESSES, FIELD(addresses), "may be repeated; loopback" },
    { "http_port", "PORT", KIND_PORT, FIELD(http_port), "0 takes any that is free; 8123" },
    { "tcp_port", "PORT", KIND_PORT, FIELD(tcp_port), "for the native protocol and stoa client; 9000" },
    { "https_port", "PORT", KIND_PORT, FIELD(https_port), "HTTP over TLS; closed" },
    { "tcp_port_secure", "PORT", KIND_PORT, FIELD(tcp_port_secure), "the native protocol over TLS; closed" },
    { "tls_certificate", "FILE", KIND_PATH, FIELD(tls_certificate), "in PEM, with its chain", RELOADS },
    { "tls_key", "FILE", KIND_PATH, FIELD(tls_key), "in PEM", RELOADS },
    { "require_tls", "", KIND_SWITCH, FIELD(requires_tls), "keeps the plain ports on loopback" },
    { "allowed_hosts", "HOST", KIND_HOSTS, FIELD(reach.allowed_hosts),
      "that statements may reach; may be repeated; all" },
    { "allow_link_local", "", KIND_SWITCH, FIELD(reach.allows_link_local),
      "lets them reach addresses such as 169.254.x.x" },
    { "ca_file", "FILE", KIND_PATH, FIELD(reach.ca_file), "trusted for other systems' certificates; the system's" },
    { "disks", "NAME=URL", KIND_PAIRS, FIELD(disk_options.disks), "a place in S3 for parts; may be repeated" },
    { "disk_keys", "NAME=FILE", KIND_PAIRS, FIELD(disk_options.key_files), "has that disk's key and secret" },
    { "storage_policies", "NAME=LIST", KIND_PAIRS, FIELD(disk_options.policies), "such as tiered=default,cold" },
    { "disk_cache", "SIZE", KIND_SIZE, FIELD(disk_options.cache_bytes), "of the data folder's disk, for those; 1G" },
    { "max_memory", "SIZE", KIND_SIZE, FIELD(memory_limit), "for all processes, such as 512M; 90% of the machine's" },
    { "timezone", "NAME", KIND_ZONE, FIELD(timezone), "such as Europe/Paris; the machine's" },
    { "stall_timeout", "SECONDS", KIND_SECONDS, FIELD(stall_timeout_ns),
      "before a stopped process is replaced, 0 for never; 1", RELOADS },
    { "clusters", "NAME=HOSTS", KIND_PAIRS, FIELD(cluster.clusters), "such as main=a|b,c|d; may be repeated" },
    { "macros", "NAME=VALUE", KIND_PAIRS, FIELD(cluster.macros), "such as shard=1; may be repeated" },
    { "zookeeper", "HOST:PORT", KIND_TEXTS, FIELD(cluster.zookeeper), "may be repeated; none" },
    { "cluster_secret_file", "FILE", KIND_PATH, FIELD(cluster.secret_file), "what hosts know each other by" },
    { "cluster_address", "HOST", KIND_TEXT, FIELD(cluster.own_address), "how others reach this host; its name" },
    { "replication_port", "PORT", KIND_PORT, FIELD(replication_port),
      "where replicas fetch parts; 9009 if it is free" },
    { "cluster_tls", "", KIND_SWITCH, FIELD(cluster.uses_tls), "hosts talk to each other over TLS" },
    { "cluster_ca", "FILE", KIND_PATH, FIELD(cluster.ca_file), "trusted for their certificates; the system's" },
    { "settings", "NAME=VALUE", KIND_SETTINGS, FIELD(settings), "a default for every session; may be repeated",
      RELOADS },
};

typedef struct {
    Arena *arena;
    ServerOptions options;
    const char *folder;        /* that relative paths start from */
    u32 line;                  /* of the file, while that is at fault for any error; otherwise 0 */
    u32 lines[COUNT_OF(rows)]; /* where the file gave each option that no flag has given since */
    const ServerCommand *command;
    YamlEntries entries;
} Reading;

typedef struct {
    char text[32];
} Flag;

static Flag flag_of(const Row *row)
{
    Flag flag;
    snprintf(flag.text, sizeof flag.text, "--%s", row->name);
    for (char *at = flag.text; (at = strchr(at, '_'));)
        *at = '-';
    return flag;
}

static bool take_switch(const Options *given)
{
    Str text = str_of(given->attached_value ? given->attached_value : "true");
    if (!word_is_any(text, "true yes on 1 false no off 0"))
        fail(BAD_ARGUMENTS, "%.*s takes true or false, not '%s'", STR_ARG(given->name), text.data);
    return word_is_any(text, "true yes on 1");
}

static const char *take_path(const Reading *reading, Options *given)
{
    const char *path = option_text(given);
    if (!*path)
        fail(BAD_ARGUMENTS, "%.*s needs a value", STR_ARG(given->name));
    return *path == '/' ? path : str_format(reading->arena, "%s/%s", reading->folder, path).data;
}

static void take_setting(Settings *settings, Options *given)
{
    Str value = str_of(option_text(given));
    if (!strchr(value.data, '='))
        fail(BAD_ARGUMENTS, "%.*s takes NAME=VALUE, not '%s'", STR_ARG(given->name), value.data);
    Str name = str_take_until(&value, '=');
    settings_set(settings, name, value);
}

static void take_value(Reading *reading, const Row *row, Options *given)
{
    void *field = (char *)&reading->options + row->offset;
    switch (row->kind) {
    case KIND_SWITCH:
        *(bool *)field = take_switch(given);
        return;
    case KIND_PATH:
        *(const char **)field = take_path(reading, given);
        return;
    case KIND_PORT:
        *(PortOption *)field = (PortOption){ option_port(given), true };
        return;
    case KIND_SIZE:
        *(u64 *)field = option_size(given);
        return;
    case KIND_SECONDS:
        *(u64 *)field = option_duration_ns(given);
        return;
    case KIND_ZONE:
        *(const char **)field = zone_name(zone_find(str_of(option_text(given))));
        return;
    case KIND_ADDRESSES: {
        const char *address = option_text(given);
        listeners_check_address(address);
        LIST_ADD(reading->arena, (Addresses *)field, address);
        return;
    }
    case KIND_TEXT:
        *(const char **)field = option_text(given);
        return;
    case KIND_TEXTS:
    case KIND_PAIRS:
        LIST_ADD(reading->arena, (Addresses *)field, option_text(given));
        return;
    case KIND_HOSTS: {
        const char *pattern = option_text(given);
        reach_check_pattern(pattern);
        LIST_ADD(reading->arena, (HostPatterns *)field, pattern);
        return;
    }
    case KIND_SETTINGS:
        take_setting(field, given);
        return;
    }
}

/* Flags replace the file's list. Of a mapping, they replace only the names that they give. */
static void forget_list(Reading *reading, const Row *row)
{
    void *field = (char *)&reading->options + row->offset;
    if (row->kind == KIND_ADDRESSES || row->kind == KIND_TEXTS)
        *(Addresses *)field = (Addresses){ 0 };
    else if (row->kind == KIND_HOSTS)
        *(HostPatterns *)field = (HostPatterns){ 0 };
}

static void take_flags(Reading *reading)
{
    reading->folder = reading->command->start_folder;
    reading->line = 0;
    for (Options given = { reading->command->arguments }; options_next(&given);) {
        size_t i = 0;
        while (i < COUNT_OF(rows) && !option_is(&given, flag_of(&rows[i]).text))
            i++;
        if (i == COUNT_OF(rows))
            option_refuse(&given);
        if (reading->lines[i])
            forget_list(reading, &rows[i]);
        take_value(reading, &rows[i], &given);
        reading->lines[i] = 0;
    }
}

static const Row *find_row(Arena *arena, const char *name)
{
    Suggestion suggestion = { str_of(name) };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].scope == ONLY_FLAG)
            continue;
        if (strcmp(name, rows[i].name) == 0)
            return &rows[i];
        suggestion_offer(&suggestion, str_of(rows[i].name));
    }
    fail(UNKNOWN_ELEMENT_IN_CONFIG, "There is no option `%s`%s", name,
         settings_has(str_of(name)) ? ". That is a setting, so indent it under `settings:`"
                                    : suggestion_text(arena, &suggestion));
}

static void check_shape(const Row *row, const YamlEntry *entry)
{
    bool takes_list = row->kind == KIND_ADDRESSES || row->kind == KIND_TEXTS || row->kind == KIND_HOSTS;
    if (row->kind == KIND_HOSTS && !entry->values.count)
        fail(INVALID_CONFIG_PARAMETER, "%s needs at least one host. To allow none, name one that does not exist",
             row->name);
    if (row->kind == KIND_SETTINGS || row->kind == KIND_PAIRS) {
        if (entry->shape != YAML_MAPPING && entry->shape != YAML_NOTHING)
            fail(INVALID_CONFIG_PARAMETER, "%s takes indented lines such as `%s`", row->name,
                 row->kind == KIND_SETTINGS ? "max_threads: 4" : "name: value");
    } else if (entry->shape != YAML_TEXT && (entry->shape != YAML_LIST || !takes_list)) {
        fail(INVALID_CONFIG_PARAMETER, "%s takes one value%s", row->name, takes_list ? ", or a list" : "");
    }
}

static void take_entry(Reading *reading, const YamlEntry *entry)
{
    reading->line = entry->line;
    const Row *row = find_row(reading->arena, entry->key);
    if (reading->lines[row - rows])
        fail(INVALID_CONFIG_PARAMETER, "%s was given already, on line %u", row->name, reading->lines[row - rows]);
    reading->lines[row - rows] = entry->line;
    check_shape(row, entry);
    FOR_EACH (value, entry->values) {
        reading->line = value->line;
        for (const YamlValue *earlier = entry->values.items; value->key && earlier < value; earlier++)
            if (strcmp(earlier->key, value->key) == 0)
                fail(INVALID_CONFIG_PARAMETER, "%s was given already, on line %u", value->key, earlier->line);
        const char *text = value->key ? str_format(reading->arena, "%s=%s", value->key, value->text).data : value->text;
        take_value(reading, row, &(Options){ .name = str_of(row->name), text });
    }
}

static void blame(void *data, const char *name)
{
    Reading *reading = data;
    reading->line = reading->lines[find_row(reading->arena, name) - rows];
}

/* It is first read by a statement, which may come days after the start. */
static void check_readable(Reading *reading, const char *name, const char *path)
{
    blame(reading, name);
    if (path && access(path, R_OK) != 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot read %s", path);
}

static void check_together(Reading *reading)
{
    const ServerOptions *options = &reading->options;
    if (!options->data_folder)
        fail(BAD_ARGUMENTS, "stoa server needs --data DIR, or a --config FILE that has `data:`");
    blame(reading, "max_memory");
    if (options->memory_limit && options->memory_limit < LEAST_MEMORY_MIB * MIB)
        fail(BAD_ARGUMENTS, "max_memory is %lu bytes, and a server needs at least %dM", options->memory_limit,
             LEAST_MEMORY_MIB);
    check_readable(reading, "ca_file", options->reach.ca_file);
    check_readable(reading, "cluster_ca", options->cluster.ca_file);
    blame(reading, options->https_port.is_given ? "https_port" : "tcp_port_secure");
    if ((options->https_port.is_given || options->tcp_port_secure.is_given) && !options->tls_certificate)
        fail(BAD_ARGUMENTS, "A secure port needs --tls-certificate and --tls-key");
    blame(reading, options->tls_certificate ? "tls_certificate" : "tls_key");
    if (!options->tls_certificate != !options->tls_key)
        fail(BAD_ARGUMENTS, "--tls-certificate and --tls-key go together");
    if (options->tls_certificate)
        tls_check(reading->arena, options->tls_certificate, options->tls_key);
}

static void read_all(void *data)
{
    Reading *reading = data;
    FOR_EACH (entry, reading->entries)
        take_entry(reading, entry);
    take_flags(reading);
    check_together(reading);
    reading->options.disks = disk_options_read(reading->arena, &reading->options.disk_options, blame, reading);
    reading->options.topology = cluster_options_read(reading->arena, &reading->options, blame, reading);
}

ServerOptions server_options_read(Arena *arena, const ServerCommand *command)
{
    const ServerOptions defaults = { .http_port = { USUAL_HTTP_PORT },
                                     .tcp_port = { WIRE_USUAL_PORT },
                                     .memory_limit = budget_default_limit(),
                                     .stall_timeout_ns = NS_PER_SECOND,
                                     .disk_options.cache_bytes = GIB,
                                     .settings = default_settings };
    Reading reading = { arena, defaults, .command = command };
    take_flags(&reading);
    const char *file = reading.options.config_file;
    reading.options = defaults;
    if (file) {
        reading.entries = yaml_file_read(arena, file);
        reading.folder = dirname((char *)str_copy(arena, str_of(file)).data);
    }
    Error error;
    if (guard(read_all, &reading, &error))
        return reading.options;
    if (reading.line)
        fail(error.code, "%s:%u: %s", file, reading.line, error.message);
    fail_with(&error);
}

static bool texts_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool addresses_equal(const Addresses *a, const Addresses *b)
{
    bool are_equal = a->count == b->count;
    for (u32 i = 0; are_equal && i < a->count; i++)
        are_equal = texts_equal(a->items[i], b->items[i]);
    return are_equal;
}

static bool values_equal(Kind kind, const void *a, const void *b)
{
    if (kind == KIND_PATH || kind == KIND_ZONE || kind == KIND_TEXT)
        return texts_equal(*(const char *const *)a, *(const char *const *)b);
    if (kind == KIND_ADDRESSES || kind == KIND_TEXTS || kind == KIND_PAIRS || kind == KIND_HOSTS)
        return addresses_equal(a, b);
    if (kind == KIND_PORT)
        return ((const PortOption *)a)->number == ((const PortOption *)b)->number;
    return memcmp(a, b, kind == KIND_SWITCH ? sizeof(bool) : sizeof(u64)) == 0;
}

void server_options_log_fixed(const ServerOptions *running, const ServerOptions *wanted)
{
    for (const Row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->scope == NEEDS_RESTART &&
            !values_equal(row->kind, (const char *)running + row->offset, (const char *)wanted + row->offset))
            log_warning("the new value of %s needs a restart", row->name);
    }
}

void server_options_print_usage(FILE *out)
{
    fputs("stoa server [OPTION...]              Serves a data folder until SIGTERM. Defaults follow the semicolons.\n",
          out);
    for (const Row *row = rows; row < rows + COUNT_OF(rows); row++) {
        char form[64];
        snprintf(form, sizeof form, "%s %s", flag_of(row).text, row->value);
        fprintf(out, "  %-28s%s\n", form, row->help);
    }
}
