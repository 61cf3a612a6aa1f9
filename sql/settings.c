#include "sql/settings.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "runtime/base/error.h"
#include "runtime/base/suggest.h"
#include "runtime/time/zone.h"
#include "sql/engines/system/log_records.h"
#include "sql/engines/words.h"

#define PARAMETER_PREFIX STR("param_")
#define SETTING(name) offsetof(Settings, name)

typedef enum {
    KIND_BOOL,
    KIND_NUMBER,
    KIND_FLOAT,
    KIND_SECONDS,
    KIND_TEXT,
    KIND_LONG_TEXT,
    KIND_FIXED,
    KIND_IGNORED
} Kind;

typedef struct {
    const char *name;
    Kind kind;
    size_t offset;
    const char *description;
    const char *only_value;
} Definition;

const Settings default_settings = {
#define X(kind, name, initial, description) .name = initial,
#include "sql/settings.def"
#undef X
};

static const Definition definitions[] = {
#define X(kind, name, initial, description) { #name, KIND_##kind, offsetof(Settings, name), description },
#include "sql/settings.def"
#undef X
#define X(name, value) { #name, KIND_FIXED, 0, "Accepted at this value only.", value },
#include "sql/settings_fixed.def"
#undef X
#define X(name) { #name, KIND_IGNORED, 0, "Tunes ClickHouse. Stoa accepts it and has no need of it.", "" },
#include "sql/settings_ignored.def"
#undef X
};

static const size_t value_sizes[] = {
    sizeof(SettingBOOL),
    sizeof(SettingNUMBER),
    sizeof(SettingFLOAT),
    sizeof(SettingSECONDS),
    sizeof(SettingTEXT),
    sizeof(SettingLONG_TEXT),
    0,
    0,
};

u32 settings_count(void)
{
    return COUNT_OF(definitions);
}

static const Definition *definition_of(Str name)
{
    if (str_is(name, "replication_alter_partitions_sync"))
        name = STR("alter_sync"); /* its newer name */
    if (str_is(name, "allow_experimental_nullable_tuple_type"))
        name = STR("enable_nullable_tuple_type");
    for (u32 i = 0; i < COUNT_OF(definitions); i++)
        if (str_is(name, definitions[i].name))
            return &definitions[i];
    return NULL;
}

bool settings_has(Str name)
{
    return definition_of(name);
}

u32 settings_find(Str name)
{
    const Definition *found = definition_of(name);
    if (found)
        return found - definitions;
    Suggestion nearest = { name };
    for (u32 i = 0; i < COUNT_OF(definitions); i++)
        suggestion_offer(&nearest, str_of(definitions[i].name));
    if (nearest.best.data)
        fail(UNKNOWN_SETTING, "Unknown setting `%.*s`. Did you mean `%s`?", STR_ARG(name), nearest.best.data);
    fail(UNKNOWN_SETTING, "Unknown setting `%.*s`", STR_ARG(name));
}

_Noreturn static void refuse(ErrorCode code, const Definition *setting, const char *wanted, const char *text)
{
    fail(code, "The setting %s takes %s, not '%s'", setting->name, wanted, text);
}

static const char *truth_as_digit(const char *text)
{
    return strcasecmp(text, "true") == 0 ? "1" : strcasecmp(text, "false") == 0 ? "0" : text;
}

static bool parse_bool(const Definition *setting, const char *text)
{
    const char *digit = truth_as_digit(text);
    if (strcmp(digit, "0") != 0 && strcmp(digit, "1") != 0)
        refuse(isdigit((u8)*text) ? CANNOT_CONVERT_TYPE : CANNOT_PARSE_BOOL, setting, "0 or 1", text);
    return *digit == '1';
}

/* A whole number, perhaps with a suffix such as G or Gi. */
static u64 parse_number(const Definition *setting, const char *text)
{
    if (setting->offset == SETTING(max_threads) && str_starts_with(str_of(text), STR("auto")))
        return 0;
    if (setting->offset == SETTING(schema_inference_make_columns_nullable) && strcmp(text, "auto") == 0)
        return 2;
    const char *digits = truth_as_digit(text);
    char *end;
    errno = 0;
    u64 value = strtoull(digits, &end, 10);
    if (*end && strchr(".e", *end)) {
        f64 real = strtod(digits, &end);
        errno |= !(real >= 0 && real < 0x1p64) || real != floor(real);
        value = errno ? 0 : (u64)real;
    }
    const char *suffixes = "KMGT", *suffix = *end ? strchr(suffixes, toupper((u8)*end)) : NULL;
    bool overflows = errno;
    if (suffix) {
        bool is_binary = end[1] == 'i';
        for (const char *step = suffixes; step <= suffix; step++)
            overflows |= __builtin_mul_overflow(value, is_binary ? 1024 : 1000, &value);
        end += 1 + is_binary;
    }
    if (*digits == '-' || overflows)
        refuse(CANNOT_CONVERT_TYPE, setting, "a whole number from 0 to 2^64 - 1", text);
    if (!isdigit((u8)*digits) || *end)
        refuse(CANNOT_PARSE_INPUT_ASSERTION_FAILED, setting, "a whole number", text);
    return value;
}

static f64 parse_float(const Definition *setting, const char *text)
{
    char *end;
    f64 value = strtod(text, &end);
    if (end == text || *end || !isfinite(value) || value < 0)
        refuse(CANNOT_PARSE_NUMBER, setting,
               setting->kind == KIND_SECONDS ? "a number of seconds" : "a number from 0 up", text);
    return value;
}

static const struct {
    size_t offset;
    const char *words;
    bool may_be_empty;
    ErrorCode code; /* BAD_ARGUMENTS unless it is given */
} choices[] = {
    { SETTING(result_overflow_mode), "throw break", .code = UNKNOWN_OVERFLOW_MODE },
    { SETTING(union_default_mode), "ALL DISTINCT", .may_be_empty = true },
    { SETTING(intersect_default_mode), "ALL DISTINCT", .may_be_empty = true },
    { SETTING(except_default_mode), "ALL DISTINCT", .may_be_empty = true },
    { SETTING(join_default_strictness), "ALL ANY", .may_be_empty = true },
    { SETTING(short_circuit_function_evaluation), "enable force_enable disable" },
    { SETTING(load_balancing),
      "random round_robin in_order first_or_random nearest_hostname hostname_levenshtein_distance" },
    { SETTING(distributed_product_mode), "deny local global allow" },
    { SETTING(distributed_ddl_output_mode), "throw none null_status_on_timeout never_throw" },
    { SETTING(totals_mode), "before_having after_having_exclusive after_having_inclusive after_having_auto" },
};

static void check_choice(const Definition *setting, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (choices[i].offset != setting->offset || word_is_among(str_of(text), choices[i].words) ||
            (!*text && choices[i].may_be_empty))
            continue;
        fail(choices[i].code ? choices[i].code : BAD_ARGUMENTS, "The setting %s cannot be '%s'. It takes one of: %s",
             setting->name, text, choices[i].words);
    }
}

/* What a value's kind alone does not rule out. */
static void check_value(const Definition *setting, const char *text)
{
    size_t offset = setting->offset;
    check_choice(setting, text);
    if (offset == SETTING(max_block_size) && !parse_number(setting, text))
        refuse(BAD_ARGUMENTS, setting, "a number above 0", text);
    if (offset == SETTING(mutations_sync) && strcmp(text, "auto") != 0 && parse_number(setting, text) > 3)
        refuse(BAD_ARGUMENTS, setting, "0 to 3, or 'auto'", text);
    if (offset == SETTING(session_timezone) && *text)
        zone_find(str_of(text));
    if (offset == SETTING(log_queries_min_type) && !query_record_type(text))
        refuse(BAD_ARGUMENTS, setting,
               "QUERY_START, QUERY_FINISH, EXCEPTION_BEFORE_START or EXCEPTION_WHILE_PROCESSING", text);
    if (offset == SETTING(additional_table_filters) && *text && *text != '{')
        refuse(CANNOT_PARSE_INPUT_ASSERTION_FAILED, setting, "{'table': 'condition', ...}", text);
}

static void set_value(Settings *settings, const Definition *setting, Str value)
{
    if (setting->kind == KIND_IGNORED)
        return;
    SettingLONG_TEXT text = { 0 };
    size_t room = setting->kind == KIND_LONG_TEXT ? sizeof(SettingLONG_TEXT) : sizeof(SettingTEXT);
    /* Tools put long notes there, and no result depends on one. */
    if (setting->offset == SETTING(log_comment))
        value.size = MIN(value.size, room - 1);
    if (value.size >= room || (value.size && memchr(value.data, 0, value.size)))
        fail(BAD_ARGUMENTS, "The setting %s takes at most %zu bytes, and no zero byte", setting->name, room - 1);
    if (value.size)
        memcpy(text, value.data, value.size);
    check_value(setting, text);

    void *field = (char *)settings + setting->offset;
    if (setting->kind == KIND_BOOL)
        *(SettingBOOL *)field = parse_bool(setting, text);
    else if (setting->kind == KIND_NUMBER)
        *(SettingNUMBER *)field = parse_number(setting, text);
    else if (setting->kind == KIND_FLOAT || setting->kind == KIND_SECONDS)
        *(f64 *)field = parse_float(setting, text);
    else if (setting->kind == KIND_TEXT || setting->kind == KIND_LONG_TEXT)
        memcpy(field, text, room);
    else if (strcmp(truth_as_digit(text), setting->only_value) != 0)
        fail(NOT_IMPLEMENTED, "The setting %s is supported only as '%s', not as '%s'", setting->name,
             setting->only_value, text);
}

static const char *after_text(const char *text)
{
    return text + strlen(text) + 1;
}

/* Where the parameter's name is, or else where the list ends. */
static size_t find_parameter(const Settings *settings, Str name)
{
    const char *entry = settings->parameters;
    while (*entry && !str_is(name, entry))
        entry = after_text(after_text(entry));
    return entry - settings->parameters;
}

bool settings_parameter(const Settings *settings, Str name, Str *value)
{
    const char *entry = settings->parameters + find_parameter(settings, name);
    if (*entry)
        *value = str_of(after_text(entry));
    return *entry;
}

static void set_parameter(Settings *settings, Str name, Str value)
{
    char *list = settings->parameters;
    if (!name.size || memchr(name.data, 0, name.size) || (value.size && memchr(value.data, 0, value.size)))
        fail(BAD_QUERY_PARAMETER, "A query parameter needs a name, and takes a zero byte only as \\0");
    size_t start = find_parameter(settings, name), end = find_parameter(settings, STR(""));
    size_t old_size = list[start] ? after_text(after_text(list + start)) - (list + start) : 0;
    if (end - old_size + name.size + value.size + 3 > sizeof settings->parameters)
        fail(BAD_QUERY_PARAMETER, "A session holds %zu bytes of query parameters; send `%.*s` with the request instead",
             sizeof settings->parameters, STR_ARG(name));
    memmove(list + start, list + start + old_size, end - start - old_size);
    end -= old_size;
    memset(list + end, 0, sizeof settings->parameters - end);
    memcpy(list + end, name.data, name.size);
    if (value.size)
        memcpy(list + end + name.size + 1, value.data, value.size);
}

void settings_set(Settings *settings, Str name, Str value)
{
    size_t prefix_size = PARAMETER_PREFIX.size;
    if (str_starts_with(name, PARAMETER_PREFIX))
        set_parameter(settings, str_slice(name, prefix_size, name.size - prefix_size), value);
    else
        set_value(settings, &definitions[settings_find(name)], value);
}

static bool differs(const Settings *a, const Settings *b, const Definition *setting)
{
    size_t offset = setting->offset;
    return memcmp((const char *)a + offset, (const char *)b + offset, value_sizes[setting->kind]) != 0;
}

static f64 number_of(const Settings *settings, const Definition *setting)
{
    const void *field = (const char *)settings + setting->offset;
    return setting->kind == KIND_BOOL     ? *(const SettingBOOL *)field
           : setting->kind == KIND_NUMBER ? (f64) * (const SettingNUMBER *)field
                                          : *(const f64 *)field;
}

/* For most maximums 0 is none at all, which must not pass for a small one. */
static f64 size_of(const Settings *settings, const Definition *setting)
{
    f64 value = number_of(settings, setting);
    return value == 0 && str_starts_with(str_of(setting->name), STR("max_")) ? INFINITY : value;
}

/* settings->limit_count if it has none. */
static u32 find_limit(const Settings *settings, const Definition *setting)
{
    u32 place = 0;
    while (place < settings->limit_count && settings->limits[place].number != setting - definitions)
        place++;
    return place;
}

/* Also brings the setting's value within it. */
static f64 take_bound(Settings *settings, const Definition *setting, Str text, bool is_max)
{
    if (setting->kind >= KIND_TEXT)
        fail(BAD_ARGUMENTS, "The setting %s is not a number, so it has no MIN or MAX", setting->name);
    Settings bounded = *settings;
    set_value(&bounded, setting, text);
    f64 bound = is_max ? size_of(&bounded, setting) : number_of(&bounded, setting);
    if (is_max ? size_of(settings, setting) > bound : size_of(settings, setting) < bound)
        *settings = bounded;
    return bound;
}

void settings_limit(Settings *settings, Str name, Str min, Str max, Writability writability, bool is_said)
{
    const Definition *setting = &definitions[settings_find(name)];
    if (!value_sizes[setting->kind])
        return;
    u32 place = find_limit(settings, setting);
    if (place == MOST_SETTING_LIMITS)
        fail(BAD_ARGUMENTS, "A user can have limits on %d settings", MOST_SETTING_LIMITS);
    SettingLimit limit =
        place < settings->limit_count ? settings->limits[place] : (SettingLimit){ .number = setting - definitions };
    limit.writability = is_said ? writability : limit.writability;
    limit.has_min |= min.size > 0;
    limit.has_max |= max.size > 0;
    limit.min = min.size ? take_bound(settings, setting, min, false) : limit.min;
    limit.max = max.size ? take_bound(settings, setting, max, true) : limit.max;
    settings->limits[place] = limit;
    settings->limit_count = MAX(settings->limit_count, place + 1);
}

static void check_limit(const SettingLimit *limit, const Settings *after, const Definition *setting)
{
    if (limit->writability == SETTING_CONSTANT)
        fail(SETTING_CONSTRAINT_VIOLATION, "This user cannot change the setting %s", setting->name);
    if (limit->has_min && size_of(after, setting) < limit->min)
        fail(SETTING_CONSTRAINT_VIOLATION, "This user's %s must be at least %.15g", setting->name, limit->min);
    if (limit->has_max && size_of(after, setting) > limit->max)
        fail(SETTING_CONSTRAINT_VIOLATION, "This user's %s must be limited to %.15g or less", setting->name,
             limit->max);
}

/* Setting something to the value that it has is no change. */
static void check_allowed(const Settings *before, const Settings *after, const Definition *setting)
{
    if (!differs(before, after, setting))
        return;
    u32 place = find_limit(before, setting);
    SettingLimit limit = place < before->limit_count ? before->limits[place] : (SettingLimit){ 0 };
    bool is_frozen = before->readonly == 1 && limit.writability != SETTING_CHANGEABLE_IN_READONLY;
    if (is_frozen || (before->readonly && setting->offset == SETTING(readonly)))
        fail(READONLY, "Cannot change the setting %s while readonly is %lu", setting->name, before->readonly);
    if (setting->offset == SETTING(allow_ddl) && !before->allow_ddl)
        fail(QUERY_IS_PROHIBITED, "Cannot change the setting allow_ddl while it is 0");
    check_limit(&limit, after, setting);
}

void settings_apply(Settings *settings, SettingChanges changes)
{
    Settings changed = *settings;
    FOR_EACH (change, changes) {
        if (str_starts_with(change->name, PARAMETER_PREFIX)) {
            settings_set(&changed, change->name, change->value);
            continue;
        }
        const Definition *setting = &definitions[settings_find(change->name)];
        if (change->to_default)
            memcpy((char *)&changed + setting->offset, (const char *)&default_settings + setting->offset,
                   value_sizes[setting->kind]);
        else
            set_value(&changed, setting, change->value);
        check_allowed(settings, &changed, setting);
    }
    *settings = changed;
}

void settings_change(Settings *settings, Str name, Str value)
{
    settings_apply(settings, (SettingChanges){ &(SettingChange){ name, value }, 1 });
}

static Str value_text(Arena *arena, const Settings *settings, const Definition *setting)
{
    const void *field = (const char *)settings + setting->offset;
    switch (setting->kind) {
    case KIND_BOOL:
        return str_format(arena, "%d", *(const SettingBOOL *)field);
    case KIND_NUMBER:
        return str_format(arena, "%lu", *(const SettingNUMBER *)field);
    case KIND_FLOAT:
    case KIND_SECONDS:
        return str_format(arena, "%.15g", *(const f64 *)field);
    case KIND_TEXT:
    case KIND_LONG_TEXT:
        return str_copy(arena, str_of(field));
    default:
        return str_copy(arena, str_of(setting->only_value));
    }
}

SettingChanges settings_differences(Arena *arena, const Settings *settings)
{
    SettingChanges changes = { 0 };
    bool are_default = memcmp(settings, &default_settings, offsetof(Settings, parameters)) == 0;
    for (const Definition *setting = definitions; !are_default && setting->kind < KIND_FIXED; setting++)
        if (differs(settings, &default_settings, setting))
            LIST_ADD(arena, &changes, (SettingChange){ str_of(setting->name), value_text(arena, settings, setting) });
    for (const char *entry = settings->parameters; *entry; entry = after_text(after_text(entry)))
        LIST_ADD(arena, &changes,
                 (SettingChange){ str_format(arena, "%s%s", PARAMETER_PREFIX.data, entry), str_of(after_text(entry)) });
    return changes;
}

SettingInfo settings_describe(Arena *arena, const Settings *settings, u32 number)
{
    static const char *const types[] = { "Bool", "UInt64", "Float", "Seconds", "String", "String", "String", "String" };
    const Definition *setting = &definitions[number];
    return (SettingInfo){ setting->name, types[setting->kind], setting->description,
                          value_text(arena, settings, setting), value_text(arena, &default_settings, setting) };
}
