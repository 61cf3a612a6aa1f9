#include "sql/formats/form.h"

#include "runtime/base/buffer.h"
#include "runtime/base/take.h"
#include "sql/formats/value/bytes.h"

#define LONGEST_BOUNDARY 200
#define MOST_PARTS 1000

typedef struct {
    Str name;
    Str value;
    bool is_file;
} FormPart;
typedef LIST(FormPart) FormParts;

/* Takes the text before `mark`, and the mark, off `rest`. */
static Str take_through(Str *rest, Str mark)
{
    const char *found = rest->size ? memmem(rest->data, rest->size, mark.data, mark.size) : NULL;
    if (!found)
        fail(CANNOT_READ_ALL_DATA, "The form is cut short, or does not have the boundary that its Content-Type names");
    Str taken = str_take(rest, found - rest->data);
    str_take(rest, mark.size);
    return taken;
}

/* In a header's value such as `kind; a=1; b="2"`. Its data is NULL if there is none. */
static Str attribute(Str header, const char *wanted)
{
    for (str_take_until(&header, ';'); header.size;) {
        Str name = bytes_trim(str_take_until(&header, '='));
        bool is_quoted = str_starts_with(header, STR("\""));
        str_take(&header, is_quoted);
        Str value = is_quoted ? str_take_until(&header, '"') : bytes_trim(str_take_until(&header, ';'));
        if (is_quoted)
            str_take_until(&header, ';');
        if (str_is_one_of(name, wanted))
            return value;
    }
    return (Str){ 0 };
}

Str form_boundary(Str content_type)
{
    Str rest = content_type;
    if (!rest.size || !str_is_one_of(bytes_trim(str_take_until(&rest, ';')), "multipart/form-data"))
        return STR("");
    Str boundary = attribute(content_type, "boundary");
    if (!boundary.size || boundary.size > LONGEST_BOUNDARY)
        fail(BAD_ARGUMENTS, "A form's Content-Type needs a boundary of 1 to %d bytes", LONGEST_BOUNDARY);
    return boundary;
}

static FormPart read_part(Str text)
{
    Str disposition = STR("");
    for (Str line; (line = take_through(&text, STR("\r\n"))).size;) {
        if (str_is_one_of(str_take_until(&line, ':'), "Content-Disposition"))
            disposition = line;
    }
    FormPart part = { attribute(disposition, "name"), text, attribute(disposition, "filename").data };
    if (!part.name.size)
        fail(BAD_ARGUMENTS, "A part of the form has no name");
    return part;
}

/* The parts lie in `body`. */
static FormParts split_parts(Arena *arena, Str body, Str boundary)
{
    Str delimiter = str_format(arena, "\r\n--%.*s", STR_ARG(boundary));
    take_through(&body, str_slice(delimiter, 2, delimiter.size - 2));
    FormParts parts = { 0 };
    while (!str_starts_with(body, STR("--"))) {
        if (parts.count == MOST_PARTS)
            fail(BAD_ARGUMENTS, "The form has more than %d parts", MOST_PARTS);
        take_through(&body, STR("\r\n"));
        LIST_ADD(arena, &parts, read_part(take_through(&body, delimiter)));
    }
    return parts;
}

bool form_field_describes_table(Str name)
{
    return (str_ends_with(name, STR("_structure")) || str_ends_with(name, STR("_types")) ||
            str_ends_with(name, STR("_format"))) &&
           !settings_has(name);
}

static Str description(Context *context, Str table, const char *aspect)
{
    Str name = str_format(context->arena, "%.*s_%s", STR_ARG(table), aspect);
    FOR_EACH (field, context->query->envelope.form_fields) {
        if (str_equal(field->name, name))
            return field->value;
    }
    return STR("");
}

/* Names the columns _1, _2 and so on. */
static Str structure_of_types(Arena *arena, Str types)
{
    Buffer structure = { arena };
    u32 columns = 0;
    i64 depth = 0;
    bool is_quoted = false;
    for (const char *at = types.data; at < str_end(types); at++) {
        if (at == types.data || (at[-1] == ',' && !depth && !is_quoted))
            buffer_printf(&structure, "_%u ", ++columns);
        is_quoted ^= *at == '\'';
        depth += is_quoted ? 0 : (*at == '(') - (*at == ')');
        if (*at == '\\' && at + 1 < str_end(types))
            buffer_add_byte(&structure, *at++);
        buffer_add_byte(&structure, *at);
    }
    return buffer_finish(&structure);
}

static void add_table(Context *context, const FormPart *file)
{
    ExternalTables *tables = &context->query->external_tables;
    FOR_EACH (other, *tables) {
        if (str_equal(other->name, file->name))
            fail(TABLE_ALREADY_EXISTS, "The form has two tables named `%.*s`", STR_ARG(file->name));
    }
    Str format = description(context, file->name, "format");
    Str structure = description(context, file->name, "structure");
    if (!structure.size)
        structure = structure_of_types(context->shared, description(context, file->name, "types"));
    LIST_ADD(context->shared, tables,
             (ExternalTable){ str_copy(context->shared, file->name), format.size ? format : STR("TabSeparated"),
                              structure, str_copy(context->shared, file->value) });
}

static void apply_field(Context *context, Str name, Str value)
{
    Query *query = context->query;
    Parameter field = { str_copy(context->shared, name), str_copy(context->shared, value) };
    if (str_starts_with(name, STR("param_"))) {
        str_take(&field.name, strlen("param_"));
        LIST_ADD(context->shared, &query->parameters, field);
    } else if (form_field_describes_table(name)) {
        LIST_ADD(context->shared, &query->envelope.form_fields, field);
    } else {
        settings_change(&query->settings, field.name, field.value);
    }
}

Str form_apply(Context *context, Str body)
{
    FormParts parts = split_parts(context->arena, body, context->query->envelope.form_boundary);
    Str statement = STR("");
    FOR_EACH (part, parts) {
        if (!part->is_file && str_is(part->name, "query"))
            statement = part->value;
        else if (!part->is_file)
            apply_field(context, part->name, part->value);
    }
    FOR_EACH (part, parts) {
        if (part->is_file)
            add_table(context, part);
    }
    return statement;
}
