/* The clauses that only dictionaries and refreshable views have. */
#include "sql/syntax/printer.h"
#include "sql/syntax/words.h"

void put_traits(Printer *printer, u32 traits)
{
    for (size_t i = 0; i < COUNT_OF(trait_words); i++)
        if (traits >> i & 1)
            buffer_printf(printer->out, " %s", trait_words[i]);
}

static void put_dictionary_clause(Printer *printer, const char *keyword, const DictionaryClause *clause)
{
    if (!clause->name.size)
        return;
    put_break(printer, " ");
    put(printer, keyword);
    buffer_add_str(printer->out, clause->name);
    put(printer, clause->is_bare ? "" : "(");
    FOR_EACH (option, clause->options) {
        put(printer, option == clause->options.items ? "" : " ");
        buffer_add_str(printer->out, option->name);
        put(printer, " ");
        put_unaliased(printer, option->value);
    }
    put(printer, clause->is_bare ? ")" : "))");
}

void put_dictionary(Printer *printer, const DictionaryDefinition *dictionary)
{
    if (dictionary->key.count) {
        put_break(printer, " ");
        put(printer, "PRIMARY KEY ");
        put_names(printer, dictionary->key, ", ");
    }
    put_dictionary_clause(printer, "SOURCE(", &dictionary->source);
    if (dictionary->has_lifetime) {
        put_break(printer, " ");
        buffer_printf(printer->out, "LIFETIME(MIN %lu MAX %lu)", dictionary->lifetime_min, dictionary->lifetime_max);
    }
    put_dictionary_clause(printer, "LAYOUT(", &dictionary->layout);
    if (dictionary->range_min.size) {
        put_break(printer, " ");
        put(printer, "RANGE(MIN ");
        print_name(printer->out, dictionary->range_min);
        put(printer, " MAX ");
        print_name(printer->out, dictionary->range_max);
        put(printer, ")");
    }
    if (dictionary->settings.count) {
        put_break(printer, " ");
        put(printer, "SETTINGS(");
        put_setting_list(printer, dictionary->settings);
        put(printer, ")");
    }
}

static void put_period(Printer *printer, const char *words, Period period)
{
    if (period.months || period.seconds)
        put(printer, words);
    for (size_t i = 0; i < COUNT_OF(period_units); i++) {
        Period unit = period_units[i].length;
        u64 *left = unit.months ? &period.months : &period.seconds;
        u64 length = unit.months + unit.seconds;
        if (*left >= length)
            buffer_printf(printer->out, " %lu %s", *left / length, period_units[i].singular);
        *left %= length;
    }
}

void put_refresh(Printer *printer, const RefreshSchedule *refresh)
{
    put_break(printer, " ");
    put_period(printer, refresh->is_after ? "REFRESH AFTER" : "REFRESH EVERY", refresh->period);
    put_period(printer, " OFFSET", refresh->offset);
    put_period(printer, " RANDOMIZE FOR", refresh->spread);
    if (refresh->settings.count) {
        put(printer, " SETTINGS ");
        put_setting_list(printer, refresh->settings);
    }
    put(printer, refresh->appends ? " APPEND" : "");
}
