/* The arguments of Dynamic(...) and JSON(...). */
#include "sql/analysis/open_types.h"

#include <stdlib.h>

#include "runtime/column/document.h"
#include "sql/functions/text/regex.h"

#define MOST_DYNAMIC_TYPES 254
#define MOST_DYNAMIC_PATHS 10000

static u32 limit_of(const TypeArgument *argument, u32 most)
{
    if (argument->value.kind != LITERAL_NATURAL || argument->value.natural > most)
        fail(UNEXPECTED_AST_STRUCTURE, "%s must be a whole number from 0 to %u", argument->name.data, most);
    return argument->value.natural;
}

const Type *dynamic_type_of(Arena *arena, const TypeArgument *arguments, u32 count)
{
    if (count > 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The type Dynamic cannot take %u arguments", count);
    if (count && (arguments->kind != ARGUMENT_LIMIT || !str_is(arguments->name, "max_types")))
        fail(UNEXPECTED_AST_STRUCTURE, "The argument of Dynamic is written as max_types = number");
    return type_dynamic(arena, count ? limit_of(arguments, MOST_DYNAMIC_TYPES) : DEFAULT_DYNAMIC_TYPES);
}

typedef struct {
    Str path;
    const Type *type;
} TypedPath;

static const Type *tuple_of_paths(Arena *arena, TypedPath *typed, u32 count, const JsonOf *json)
{
    qsort(typed, count, sizeof *typed, compare_leading_strs);
    const Type **types = ARENA_ARRAY(arena, const Type *, count);
    Str *paths = ARENA_ARRAY(arena, Str, count);
    for (u32 i = 0; i < count; i++) {
        types[i] = typed[i].type;
        paths[i] = typed[i].path;
        if (i && str_equal(paths[i - 1], paths[i]))
            fail(BAD_ARGUMENTS, "The JSON type has the path `%s` twice", paths[i].data);
        if (bsearch(&paths[i], json->skips, json->skip_count, sizeof(Str), compare_leading_strs))
            fail(BAD_ARGUMENTS, "The path `%s` cannot both have a type and be skipped", paths[i].data);
    }
    return type_tuple(arena, types, paths, count);
}

const Type *json_type_of(Arena *arena, const TypeArgument *arguments, const Type *const *types, u32 count)
{
    Str *skips = ARENA_ARRAY(arena, Str, count);
    TypedPath *typed = ARENA_ARRAY(arena, TypedPath, count);
    JsonOf json = { DEFAULT_DYNAMIC_PATHS, .skips = skips };
    u32 max_types = DEFAULT_DYNAMIC_TYPES, typed_count = 0;
    for (u32 i = 0; i < count; i++) {
        const TypeArgument *argument = &arguments[i];
        if (types[i])
            typed[typed_count++] = (TypedPath){ argument->name, types[i] };
        else if (argument->kind == ARGUMENT_SKIP)
            skips[json.skip_count++] = argument->name;
        else if (argument->kind == ARGUMENT_LIMIT && str_is(argument->name, "max_dynamic_types"))
            max_types = limit_of(argument, MOST_DYNAMIC_TYPES);
        else if (argument->kind == ARGUMENT_LIMIT && str_is(argument->name, "max_dynamic_paths"))
            json.max_paths = limit_of(argument, MOST_DYNAMIC_PATHS);
        else if (argument->kind != ARGUMENT_SKIP_REGEXP)
            fail(UNEXPECTED_AST_STRUCTURE, "The limits of JSON are max_dynamic_types and max_dynamic_paths");
    }
    qsort(skips, json.skip_count, sizeof *skips, compare_leading_strs);
    Arena *scratch = arena_child(arena);
    for (u32 i = 0; i < count; i++) {
        if (arguments[i].kind == ARGUMENT_SKIP_REGEXP) {
            regex_compile(scratch, arguments[i].name);
            skips[json.skip_count + json.pattern_count++] = arguments[i].name;
        }
    }
    arena_destroy(scratch);
    json.typed = tuple_of_paths(arena, typed, typed_count, &json);
    return type_json(arena, max_types, &json);
}
