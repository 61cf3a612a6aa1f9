#include "sql/engines/system/log_records.h"

#define FIELD_OF_RECORD(name) record->name,

static void write_record(Buffer *out, const u64 *numbers, u32 number_count, const Str *texts, u32 text_count)
{
    buffer_add_byte(out, (char)number_count);
    buffer_add_byte(out, (char)text_count);
    for (u32 i = 0; i < number_count; i++)
        buffer_add_varint(out, numbers[i]);
    for (u32 i = 0; i < text_count; i++)
        buffer_add_sized(out, texts[i]);
}

void query_record_write(Buffer *out, const QueryRecord *record)
{
    const u64 numbers[] = { QUERY_NUMBERS(FIELD_OF_RECORD) };
    const Str texts[] = { QUERY_TEXTS(FIELD_OF_RECORD) };
    write_record(out, numbers, COUNT_OF(numbers), texts, COUNT_OF(texts));
}

void part_record_write(Buffer *out, const PartRecord *record)
{
    const u64 numbers[] = { PART_NUMBERS(FIELD_OF_RECORD) };
    const Str texts[] = { PART_TEXTS(FIELD_OF_RECORD) };
    write_record(out, numbers, COUNT_OF(numbers), texts, COUNT_OF(texts));
}

void log_record_read(Cursor *cursor, u64 *numbers, u32 number_count, Str *texts, u32 text_count)
{
    u32 stored_numbers = cursor_u8(cursor);
    u32 stored_texts = cursor_u8(cursor);
    for (u32 i = 0; i < MAX(stored_numbers, number_count); i++) {
        u64 number = i < stored_numbers ? cursor_varint(cursor) : 0;
        if (i < number_count)
            numbers[i] = number;
    }
    for (u32 i = 0; i < MAX(stored_texts, text_count); i++) {
        Str text = i < stored_texts ? cursor_sized(cursor) : (Str){ (const char *)cursor->at, 0 };
        if (i < text_count)
            texts[i] = text;
    }
}

u32 query_record_type(const char *name)
{
    static const char *const names[] = { "QUERY_START", "QUERY_FINISH", "EXCEPTION_BEFORE_START",
                                         "EXCEPTION_WHILE_PROCESSING" };
    for (u32 i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return QUERY_START + i;
    return 0;
}

void log_list_add(Buffer *list, Str name)
{
    buffer_add_str(list, name);
    buffer_add_byte(list, 0);
}
