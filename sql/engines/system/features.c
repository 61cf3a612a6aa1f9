/* System tables that list what SQL can use. */
#include "runtime/io/io.h"
#include "runtime/time/zone.h"
#include "sql/aggregates/aggregate.h"
#include "sql/aggregates/combinators.h"
#include "sql/analysis/type_families.h"
#include "sql/engines/open.h"
#include "sql/engines/system/system.h"
#include "sql/engines/table_options.h"
#include "sql/exec/window/functions.h"
#include "sql/formats/format.h"
#include "sql/functions/function.h"
#include "sql/syntax/keywords.h"

static void add_bound(Listing *rows, bool is_known, f64 bound)
{
    if (is_known)
        listing_add_str(rows, str_format(rows->context->arena, "%.15g", bound));
    else
        listing_skip(rows, 1);
}

static void add_limit(Listing *rows, const Settings *settings, u32 number)
{
    SettingLimit limit = { 0 };
    for (u32 i = 0; i < settings->limit_count; i++)
        limit = settings->limits[i].number == number ? settings->limits[i] : limit;
    add_bound(rows, limit.has_min, limit.min);
    add_bound(rows, limit.has_max, limit.max);
    listing_add_integer(rows, limit.writability == SETTING_CONSTANT ||
                                  (settings->readonly == 1 && limit.writability != SETTING_CHANGEABLE_IN_READONLY));
}

static void fill_settings(Context *context, Listing *rows)
{
    for (u32 i = 0; i < settings_count(); i++) {
        SettingInfo setting = settings_describe(context->arena, context->settings, i);
        listing_add_text(rows, setting.name);
        listing_add_str(rows, setting.value);
        listing_add_integer(rows, !str_equal(setting.value, setting.initial));
        listing_add_text(rows, setting.description);
        add_limit(rows, context->settings, i);
        listing_add_text(rows, setting.type);
        listing_add_str(rows, setting.initial);
    }
}

const SystemTable system_settings = {
    "settings", "SystemSettings", "The settings, with their values for this query.",
    "name String, value String, changed UInt8, description String, min Nullable(String), max Nullable(String),"
    " readonly UInt8, type String, `default` String",
    fill_settings
};

/* A scalar function is described by the same fields as an aggregate. */
static void add_function(Listing *rows, const AggregateInfo *info, bool is_aggregate)
{
    Str example = STR("");
    if (info->example.sql && !info->example.result)
        example = str_of(info->example.sql);
    else if (info->example.sql)
        example = str_format(rows->context->arena, "%s → %s", info->example.sql, info->example.result);
    listing_add_text(rows, info->name);
    listing_add_integer(rows, is_aggregate);
    listing_add_integer(rows, info->any_case);
    listing_skip(rows, 1);
    listing_add_text(rows, info->doc);
    listing_add_str(rows, example);
    listing_skip(rows, rows->fields.count - rows->next_column);

    for (Str aliases = str_of(info->aliases ? info->aliases : ""); aliases.size;) {
        listing_add_str(rows, str_take_until(&aliases, ' '));
        listing_add_integer(rows, is_aggregate);
        listing_add_integer(rows, true);
        listing_add_text(rows, info->name);
        listing_skip(rows, rows->fields.count - rows->next_column);
    }
}

static void fill_functions(Context *context, Listing *rows)
{
    for (const Function *const *listed = function_list(); *listed; listed++) {
        const Function *function = *listed;
        AggregateInfo info = { function->name,
                               function->aliases,
                               function->any_case,
                               function->doc,
                               { function->example.sql, function->example.result } };
        add_function(rows, &info, false);
    }
    for (const AggregateInfo *const *info = aggregate_list(); *info; info++)
        add_function(rows, *info, true);
    for (u32 i = 0; window_function_info(i); i++)
        add_function(rows, window_function_info(i), true);
}

const SystemTable system_functions = {
    "functions", "SystemFunctions", "The scalar and aggregate functions, and their aliases.",
    "name String, is_aggregate UInt8, case_insensitive UInt8, alias_to String, description String, examples String,"
    " origin Enum8('System' = 0, 'SQLUserDefined' = 1), syntax String, arguments String, returned_value String,"
    " categories String",
    fill_functions
};

static void add_format(Listing *rows, Str name, const Format *format)
{
    listing_add_str(rows, name);
    listing_add_integer(rows, format->read != NULL);
    listing_add_integer(rows, format->write != NULL);
    listing_add_text(rows, format->content_type);
    listing_add_integer(rows, format->infer != NULL);
    listing_add_integer(rows, format->can_append);
}

static void fill_formats(Context *context, Listing *rows)
{
    for (const Format *const *format = format_list(); *format; format++) {
        add_format(rows, str_of((*format)->name), *format);
        for (Str aliases = str_of((*format)->aliases ? (*format)->aliases : ""); aliases.size;)
            add_format(rows, str_take_until(&aliases, ' '), *format);
    }
}

const SystemTable system_formats = {
    "formats", "SystemFormats", "The formats of input and output.",
    "name String, is_input UInt8, is_output UInt8, content_type String, has_schema_inference UInt8,"
    " supports_append UInt8",
    fill_formats
};

static void fill_type_families(Context *context, Listing *rows)
{
    TypeFamily family;
    for (u32 i = 0; type_family_describe(i, &family); i++) {
        listing_add_text(rows, family.name);
        listing_add_integer(rows, family.any_case);
        listing_skip(rows, 1);
        for (Str aliases = str_of(family.aliases ? family.aliases : ""); aliases.size;) {
            listing_add_str(rows, str_take_until(&aliases, ','));
            listing_add_integer(rows, true);
            listing_add_text(rows, family.name);
        }
    }
}

const SystemTable system_data_type_families = { "data_type_families", "SystemDataTypeFamilies",
                                                "The names of types, and their aliases.",
                                                "name String, case_insensitive UInt8, alias_to String",
                                                fill_type_families };

static void add_engine(Listing *rows, const char *name, bool is_merge_tree, bool takes_settings)
{
    listing_add_text(rows, name);
    listing_add_integer(rows, takes_settings);
    for (u32 i = 0; i < 4; i++)
        listing_add_integer(rows, is_merge_tree);
    listing_add_integer(rows, str_starts_with(str_of(name), STR("Replicated")));
}

static void fill_table_engines(Context *context, Listing *rows)
{
    for (Engine engine = 0; engine < ENGINE_COUNT; engine++)
        if (engine == ENGINE_VIEW || (engine_can_be_named(engine) && engine != ENGINE_FILE_AT_PATH))
            add_engine(rows, engine_name(engine), engine_is_merge_tree(engine), engine_takes_settings(engine));
    for (Engine engine = 0; engine_is_merge_tree(engine); engine++)
        add_engine(rows, str_format(context->arena, "Replicated%s", engine_name(engine)).data, true, true);
    add_engine(rows, "MaterializedView", false, false);
}

const SystemTable system_table_engines = {
    "table_engines", "SystemTableEngines", "The table engines.",
    "name String, supports_settings UInt8, supports_skipping_indices UInt8, supports_projections UInt8,"
    " supports_sort_order UInt8, supports_ttl UInt8, supports_replication UInt8",
    fill_table_engines
};

static void fill_table_functions(Context *context, Listing *rows)
{
    for (u32 i = 0; table_function_name(i); i++)
        listing_add_text(rows, table_function_name(i));
    listing_add_text(rows, "view");
    listing_add_text(rows, "viewExplain");
    listing_add_text(rows, "viewIfPermitted");
}

const SystemTable system_table_functions = { "table_functions", "SystemTableFunctions",
                                             "The functions that can stand for a table.", "name String",
                                             fill_table_functions };

static void fill_combinators(Context *context, Listing *rows)
{
    for (u32 i = 0; combinator_suffix(i); i++) {
        listing_add_text(rows, combinator_suffix(i));
        listing_add_integer(rows, false);
    }
}

const SystemTable system_aggregate_function_combinators = { "aggregate_function_combinators",
                                                            "SystemAggregateFunctionCombinators",
                                                            "The endings that change what an aggregate function does.",
                                                            "name String, is_internal UInt8", fill_combinators };

static void fill_table_settings(Context *context, Listing *rows)
{
    SettingChanges defaults = table_settings_defaults(context->arena);
    FOR_EACH (setting, defaults) {
        listing_add_str(rows, setting->name);
        listing_add_str(rows, setting->value);
        listing_add_str(rows, setting->value);
        listing_add_integer(rows, false);
    }
}

const SystemTable system_merge_tree_settings = { "merge_tree_settings", "SystemMergeTreeSettings",
                                                 "The settings that change what a MergeTree table does.",
                                                 "name String, value String, `default` String, changed UInt8",
                                                 fill_table_settings };

static void fill_keywords(Context *context, Listing *rows)
{
    for (Str rest = STR(keywords); rest.size;)
        listing_add_str(rows, str_take_until(&rest, ' '));
}

const SystemTable system_keywords = { "keywords", "SystemKeywords", "The keywords that are worth completing.",
                                      "keyword String", fill_keywords };

/* In the zones' source text, "Z name ..." starts a zone, and "L zone name" gives one another name. */
static void fill_time_zones(Context *context, Listing *rows)
{
    IoFile file = io_open(context->arena, str_format(context->arena, "%s/tzdata.zi", zone_folder()).data);
    size_t size = io_size(file);
    char *text = arena_alloc(context->arena, size);
    io_read(file, text, size, 0);
    for (Str rest = { text, size }; rest.size;) {
        Str line = str_take_until(&rest, '\n');
        Str kind = str_take_until(&line, ' ');
        if (str_is(kind, "L"))
            str_take_until(&line, ' ');
        if (str_is(kind, "L") || str_is(kind, "Z"))
            listing_add_str(rows, str_take_until(&line, ' '));
    }
}

const SystemTable system_time_zones = { "time_zones", "SystemTimeZones", "The names of the time zones.",
                                        "time_zone String", fill_time_zones };
