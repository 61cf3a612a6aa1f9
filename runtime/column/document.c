#include "runtime/column/document.h"

#include <stdlib.h>

#include "runtime/base/hash.h"

const Type plain_dynamic_type = { TYPE_DYNAMIC, LAYOUT_STRING, sizeof(Str), .max_types = DEFAULT_DYNAMIC_TYPES };

void sized_end(Buffer *out, size_t start)
{
    size_t size = out->size - start;
    if (LIKELY(size < 0x80)) {
        out->data[start - 1] = (char)size;
        return;
    }
    size_t more = CEIL_DIV(bit_width(size), 7) - 1;
    buffer_reserve(out, more);
    memmove(out->data + start + more, out->data + start, size);
    out->size = start - 1;
    for (size_t rest = size; rest; rest >>= 7)
        out->data[out->size++] = (char)(rest < 0x80 ? rest : rest | 0x80);
    out->size += size;
}

Str document_find(Str document, Str path)
{
    Entry entry;
    for (Cursor cursor = document_cursor(document); document_next(&cursor, &entry);) {
        if (str_equal(entry.path, path))
            return entry.value;
    }
    return (Str){ document.data, 0 };
}

void document_merge(Buffer *out, Str document, Str defaults)
{
    Cursor own = document_cursor(document), others = document_cursor(defaults);
    Entry entry, other;
    bool has_entry = document_next(&own, &entry), has_other = document_next(&others, &other);
    while (has_entry || has_other) {
        int order = !has_other ? -1 : !has_entry ? 1 : str_compare(entry.path, other.path);
        document_add(out, order <= 0 ? entry : other);
        if (order <= 0)
            has_entry = document_next(&own, &entry);
        if (order >= 0)
            has_other = document_next(&others, &other);
    }
}

int compare_leading_strs(const void *a, const void *b)
{
    return str_compare(*(const Str *)a, *(const Str *)b);
}

void strings_place(Str *strings, u32 count, Buffer *bytes)
{
    const char *at = buffer_finish(bytes).data;
    for (u32 i = 0; i < count; at += strings[i++].size)
        strings[i].data = at;
}

/* Numbers strings from 0, as they first come. */
typedef struct {
    Arena *arena;
    StringGroups groups;
    u32 *slots; /* a group's number plus one */
    size_t mask;
} Numbering;

static u32 *slot_of(const Numbering *numbering, Str key)
{
    for (u64 hash = hash_str(key);; hash++) {
        u32 *slot = &numbering->slots[hash & numbering->mask];
        if (!*slot || str_equal(numbering->groups.items[*slot - 1].key, key))
            return slot;
    }
}

static u32 look_up(Numbering *numbering, Str key)
{
    StringGroups *groups = &numbering->groups;
    if (groups->count >= numbering->mask / 2) {
        numbering->mask = MAX(numbering->mask, 7) * 4 + 3;
        numbering->slots = ARENA_ZEROED(numbering->arena, u32, numbering->mask + 1);
        for (u32 i = 0; i < groups->count; i++)
            *slot_of(numbering, groups->items[i].key) = i + 1;
    }
    u32 *slot = slot_of(numbering, key);
    if (!*slot) {
        LIST_ADD(numbering->arena, groups, (StringGroup){ key });
        *slot = groups->count;
    }
    return *slot - 1;
}

/* Counts one more of the key. The group numbered `likely` is tried first. */
INLINE u32 count_key(Numbering *numbering, Str key, u32 likely)
{
    bool is_likely = likely < numbering->groups.count && str_equal(numbering->groups.items[likely].key, key);
    u32 number = is_likely ? likely : look_up(numbering, key);
    numbering->groups.items[number].count++;
    return number;
}

/* Shares out room for the members, and zeroes the counts. */
static void place_members(StringGroups groups, u32 *members)
{
    FOR_EACH (group, groups) {
        group->members = members;
        members += group->count;
        group->count = 0;
    }
}

StringGroups strings_group(Arena *arena, const Str *strings, u32 count)
{
    Numbering numbering = { arena };
    u32 *numbers = ARENA_ARRAY(arena, u32, count);
    for (u32 i = 0, last = 0; i < count; i++)
        last = numbers[i] = count_key(&numbering, strings[i], last);
    place_members(numbering.groups, ARENA_ARRAY(arena, u32, count));
    for (u32 i = 0; i < count; i++) {
        StringGroup *group = &numbering.groups.items[numbers[i]];
        group->members[group->count++] = i;
    }
    return numbering.groups;
}

StringGroups dynamics_group(Arena *arena, const Str *values, u32 count)
{
    Str *codes = ARENA_ARRAY(arena, Str, count);
    for (u32 i = 0; i < count; i++)
        codes[i] = dynamic_open(values[i]).code;
    return strings_group(arena, codes, count);
}

static Cursor row_cursor(const Vector *flat, u32 row)
{
    return document_cursor(vector_is_null(flat, row) ? STR("") : vector_str(flat, row));
}

void documents_split(Arena *arena, PathColumns *columns, const Vector *flat)
{
    Numbering numbering = { arena };
    LIST(u32) numbers = { 0 };
    Entry entry;
    for (u32 row = 0; row < flat->rows; row++) {
        u32 likely = 0;
        for (Cursor cursor = row_cursor(flat, row); document_next(&cursor, &entry); likely++) {
            if (numbers.count == INT32_MAX)
                fail(TOO_LARGE_ARRAY_SIZE, "A block of JSON has more than %d values", INT32_MAX);
            likely = count_key(&numbering, entry.path, likely);
            LIST_ADD(arena, &numbers, likely);
        }
    }
    u32 *rows = ARENA_ARRAY(arena, u32, numbers.count);
    Str *values = ARENA_ARRAY(arena, Str, numbers.count);
    place_members(numbering.groups, rows);
    for (u32 row = 0, next = 0; row < flat->rows; row++) {
        for (Cursor cursor = row_cursor(flat, row); document_next(&cursor, &entry);) {
            StringGroup *group = &numbering.groups.items[numbers.items[next++]];
            cursor_expect(&cursor, !group->count || group->members[group->count - 1] < row, "a path comes twice");
            values[group->members - rows + group->count] = entry.value;
            group->members[group->count++] = row;
        }
    }
    FOR_EACH (group, numbering.groups)
        LIST_ADD(arena, columns,
                 (PathColumn){ group->key, group->count, group->members, values + (group->members - rows) });
}

INLINE size_t size_with_prefix(Str bytes)
{
    return bytes.size + (LIKELY(bytes.size < 0x80) ? 1 : CEIL_DIV(bit_width(bytes.size), 7));
}

INLINE char *put_sized(char *to, Str bytes)
{
    size_t size = bytes.size;
    for (; UNLIKELY(size >= 0x80); size >>= 7)
        *to++ = (char)(size | 0x80);
    *to++ = (char)size;
    return bytes.size ? mempcpy(to, bytes.data, bytes.size) : to;
}

Str *documents_join(Arena *arena, PathColumns columns, u32 rows)
{
    if (columns.count)
        qsort(columns.items, columns.count, sizeof *columns.items, compare_leading_strs);
    Str *documents = ARENA_ZEROED(arena, Str, rows);
    size_t total = 0;
    FOR_EACH (column, columns) {
        for (u32 i = 0; i < column->count; i++) {
            size_t size =
                column->values[i].size ? size_with_prefix(column->path) + size_with_prefix(column->values[i]) : 0;
            documents[column->rows ? column->rows[i] : i].size += size;
            total += size;
        }
    }
    char **ends = ARENA_ARRAY(arena, char *, rows);
    char *at = arena_alloc(arena, total);
    for (u32 row = 0; row < rows; at += documents[row++].size)
        documents[row].data = ends[row] = at;
    FOR_EACH (column, columns) {
        for (u32 i = 0; i < column->count; i++) {
            char **end = &ends[column->rows ? column->rows[i] : i];
            if (column->values[i].size)
                *end = put_sized(put_sized(*end, column->path), column->values[i]);
        }
    }
    return documents;
}

i64 json_typed_position(const JsonOf *json, Str path)
{
    const Type *typed = json->typed;
    const Str *found = typed->child_count
                           ? bsearch(&path, typed->child_names, typed->child_count, sizeof path, compare_leading_strs)
                           : NULL;
    return found ? found - typed->child_names : -1;
}

static int commonest_first(const void *a, const void *b)
{
    const PathColumn *left = a, *right = b;
    return left->count == right->count ? str_compare(left->path, right->path) : left->count < right->count ? 1 : -1;
}

u32 documents_choose(PathColumns columns, const JsonOf *json)
{
    u32 typed = 0;
    FOR_EACH (column, columns) {
        if (json_typed_position(json, column->path) >= 0) {
            PathColumn first = columns.items[typed];
            columns.items[typed++] = *column;
            *column = first;
        }
    }
    if (columns.count - typed <= json->max_paths)
        return columns.count;
    qsort(columns.items + typed, columns.count - typed, sizeof *columns.items, commonest_first);
    return typed + json->max_paths;
}
