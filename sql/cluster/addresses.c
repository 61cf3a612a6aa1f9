#include "sql/cluster/addresses.h"

#include <ctype.h>

#include "runtime/base/error.h"
#include "sql/formats/value/bytes.h"

#define LONGEST_ADDRESS 300
#define MOST_BRACES 16
#define MOST_WEIGHT 1000000

typedef LIST(Str) Texts;

typedef struct {
    Arena *arena;
    Str whole;
    u64 most;
} Expansion;

static bool parse_number(Str text, u64 *value)
{
    *value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!isdigit((u8)text.data[i]))
            return false;
        *value = *value * 10 + (text.data[i] - '0');
    }
    return text.size && text.size < 16;
}

static _Noreturn void refuse(Str text, const char *problem)
{
    fail(BAD_ARGUMENTS, "'%.*s' %s", (int)MIN(text.size, LONGEST_ADDRESS), text.data, problem);
}

static void check_count(const Expansion *expansion, u64 count)
{
    if (count > expansion->most)
        refuse(expansion->whole, "stands for more addresses than table_function_remote_max_addresses allows");
}

/* At each separator that is outside braces. */
static Texts split(const Expansion *expansion, Str text, char separator)
{
    Texts pieces = { 0 };
    size_t start = 0;
    bool is_inside = false;
    for (size_t i = 0; i <= text.size; i++) {
        if (i == text.size || (text.data[i] == separator && !is_inside)) {
            LIST_ADD(expansion->arena, &pieces, bytes_trim(str_slice(text, start, i - start)));
            start = i + 1;
        } else if (text.data[i] == '{' || text.data[i] == '}') {
            if (is_inside == (text.data[i] == '{'))
                refuse(expansion->whole, "has braces that are nested or do not pair up");
            is_inside = !is_inside;
        }
    }
    if (is_inside)
        refuse(expansion->whole, "has a brace that is not closed");
    return pieces;
}

/* What the text between two braces stands for. None if it is for the other separator to expand. */
static Texts choices_of(const Expansion *expansion, Str inside, char separator)
{
    const char *dots = memmem(inside.data, inside.size, "..", 2);
    Texts choices = { 0 };
    if (!dots)
        return separator == ',' && memchr(inside.data, '|', inside.size) ? choices
                                                                         : split(expansion, inside, separator);
    size_t first_size = dots - inside.data;
    u64 first, last;
    if (!parse_number(str_slice(inside, 0, first_size), &first) ||
        !parse_number(str_slice(inside, first_size + 2, inside.size - first_size - 2), &last) || first > last)
        refuse(expansion->whole, "has a range that is not like {1..3}");
    check_count(expansion, last - first + 1);
    for (u64 number = first; number <= last; number++)
        LIST_ADD(expansion->arena, &choices, str_format(expansion->arena, "%0*lu", (int)first_size, number));
    return choices;
}

static void expand(const Expansion *expansion, Str text, size_t from, char separator, Texts *results)
{
    for (const char *open; (open = memchr(text.data + from, '{', text.size - from));) {
        const char *close = memchr(open, '}', text.data + text.size - open);
        Str before = str_slice(text, 0, open - text.data);
        from = close + 1 - text.data;
        Texts choices = choices_of(expansion, (Str){ open + 1, close - open - 1 }, separator);
        FOR_EACH (choice, choices)
            expand(expansion,
                   str_format(expansion->arena, "%.*s%.*s%.*s", STR_ARG(before), STR_ARG(*choice),
                              STR_ARG(str_slice(text, from, text.size - from))),
                   before.size + choice->size, separator, results);
        if (choices.count)
            return;
    }
    LIST_ADD(expansion->arena, results, text);
    check_count(expansion, results->count);
}

static Texts expand_all(const Expansion *expansion, Str text, char separator)
{
    Texts pieces = split(expansion, text, separator);
    Texts results = { 0 };
    FOR_EACH (piece, pieces) {
        u32 braces = 0;
        for (size_t i = 0; i < piece->size; i++)
            braces += piece->data[i] == '{';
        if (piece->size > MOST_BRACES * LONGEST_ADDRESS || braces > MOST_BRACES || memchr(piece->data, 0, piece->size))
            refuse(*piece, "is too long for an address, has too many braces, or holds a zero byte");
        expand(expansion, *piece, 0, separator, &results);
    }
    return results;
}

HostAddress host_address_parse(Arena *arena, Str text)
{
    bool is_bracketed = str_starts_with(text, STR("["));
    const char *end = text.size ? memchr(text.data, is_bracketed ? ']' : ':', text.size) : NULL;
    Str name = str_slice(text, is_bracketed, (end ? (size_t)(end - text.data) : text.size) - is_bracketed);
    size_t taken = name.size + (is_bracketed ? 2 : 0);
    bool is_valid = name.size && taken <= text.size && text.size <= LONGEST_ADDRESS;
    for (size_t i = 0; i < name.size; i++)
        is_valid &= isalnum((u8)name.data[i]) || (name.data[i] && strchr(".-_:%", name.data[i]));
    u64 port = 0;
    if (is_valid && taken < text.size)
        is_valid = text.data[taken] == ':' && parse_number(str_slice(text, taken + 1, text.size - taken - 1), &port) &&
                   port && port <= UINT16_MAX;
    if (!is_valid)
        refuse(text, "is not an address such as db1, db1:9000 or [::1]:9000");
    return (HostAddress){ str_copy(arena, name).data, port };
}

Str host_address_text(Arena *arena, HostAddress address)
{
    bool is_bracketed = strchr(address.name, ':');
    return str_format(arena, "%s%s%s:%u", is_bracketed ? "[" : "", address.name, is_bracketed ? "]" : "", address.port);
}

static u32 take_weight(Str *text)
{
    const Str word = STR(" weight ");
    const char *at = memmem(text->data, text->size, word.data, word.size);
    if (!at)
        return 1;
    u64 weight;
    if (!parse_number(bytes_trim((Str){ at + word.size, text->data + text->size - at - word.size }), &weight) ||
        weight > MOST_WEIGHT)
        refuse(*text, "needs a weight from 0 to 1000000");
    text->size = at - text->data;
    return weight;
}

Shards shards_parse(Arena *arena, Str text, u64 most_addresses)
{
    if (!text.size)
        fail(BAD_ARGUMENTS, "The list of addresses is empty");
    Expansion expansion = { arena, text, most_addresses };
    Texts texts = expand_all(&expansion, text, ',');
    Shards shards = { 0 };
    u64 address_count = 0, total_weight = 0;
    FOR_EACH (shard_text, texts) {
        Shard shard = { take_weight(shard_text) };
        Texts replicas = expand_all(&expansion, *shard_text, '|');
        address_count += replicas.count;
        check_count(&expansion, address_count);
        FOR_EACH (replica, replicas)
            LIST_ADD(arena, &shard.replicas, host_address_parse(arena, *replica));
        total_weight += shard.weight;
        LIST_ADD(arena, &shards, shard);
    }
    if (!total_weight)
        refuse(text, "has no shard with a weight above 0");
    return shards;
}
