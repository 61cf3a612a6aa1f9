/* Conversions to and from Dynamic, and to JSON. */
#include "sql/formats/value_text.h"
#include "sql/functions/open/dynamic.h"
#include "sql/functions/open/open.h"

static const Vector *convert_to_dynamic(Conversion *conversion)
{
    Arena *arena = conversion->arena;
    return vector_over(arena, conversion->to, dynamics_of(arena, conversion->from, conversion->in), NULL,
                       conversion->rows);
}

/* Each type is converted for its own rows alone. NULL becomes the default. */
static const Vector *convert_from_dynamic(Conversion *conversion)
{
    Arena *arena = conversion->arena;
    Alternatives alternatives = dynamics_split(arena, conversion->in);
    FOR_EACH (own, alternatives) {
        const u8 *rejected = NULL;
        own->values =
            convert_vector(conversion->context, arena, own->values, conversion->to, conversion->rules, &rejected);
        for (u32 i = 0; rejected && conversion->rules.on_reject != REJECT_FAILS && i < own->rows.count; i++) {
            if (rejected[i])
                conversion_reject(conversion, own->rows.rows[i], CANNOT_CONVERT_TYPE, "its value does not fit");
        }
    }
    for (u32 row = 0; conversion->rules.on_reject == REJECT_TO_NULL && row < conversion->rows; row++) {
        if (!vector_str(conversion->in, row).size)
            conversion_reject(conversion, row, CANNOT_CONVERT_TYPE, "it is NULL");
    }
    return alternatives_join(arena, alternatives, conversion->to, conversion->rows);
}

static const Vector *convert_through_json_text(Conversion *conversion)
{
    Arena *arena = conversion->arena;
    Settings *settings = arena_copy(arena, conversion->context->settings, sizeof *settings);
    settings->output_format_json_quote_64bit_integers = false;
    settings->output_format_json_named_tuples_as_objects = true;
    settings->output_format_json_map_as_array_of_tuples = false;
    const Str *texts = text_write_all(arena, text_writer(arena, settings, conversion->from, TEXT_JSON), conversion->in);
    conversion->from = type_with_flags(arena, type_of(TYPE_STRING), conversion->from->nullable, false);
    conversion->in = vector_over(arena, conversion->from, texts, conversion->in->nulls, conversion->rows);
    return route_with_text(conversion->from, conversion->to).convert(conversion);
}

Route route_with_open_types(const Context *context, const Type *from, const Type *to)
{
    if (from->id == TYPE_DYNAMIC)
        return to->id == TYPE_DYNAMIC ? (Route){ convert_nothing_but_type } : (Route){ convert_from_dynamic, true };
    if (to->id == TYPE_DYNAMIC) {
        bool infers = from->id == TYPE_STRING && context->settings->cast_string_to_dynamic_use_inference;
        return infers ? route_with_text(from, to) : (Route){ convert_to_dynamic };
    }
    if (to->id != TYPE_JSON)
        return (Route){ 0 };
    if (from->id == TYPE_JSON && type_equal(type_plain(context->arena, from), type_plain(context->arena, to)))
        return (Route){ convert_nothing_but_type };
    bool is_object = from->id == TYPE_JSON || from->id == TYPE_MAP || (from->id == TYPE_TUPLE && from->child_names);
    return (Route){ is_object ? convert_through_json_text : NULL, true };
}
