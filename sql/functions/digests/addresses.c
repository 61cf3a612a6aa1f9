/* IP and MAC addresses, as text, numbers and ranges. The casts read and write the text of IP addresses. */
#include "sql/formats/value/digits.h"
#include "sql/formats/value/identifiers.h"
#include "sql/formats/value/quoting.h"
#include "sql/functions/arguments.h"
#include "sql/functions/digests/bytes.h"
#include "sql/functions/string_loops.h"

#define MAPPED_IPV4 ((u128)0xffff << 32)
#define MAC_TEXT_SIZE 17

/* The bits after a prefix, in an address of `width` bits. */
INLINE u128 host_bits(u32 width, u32 prefix)
{
    return prefix >= width ? 0 : ~(u128)0 >> (128 - width + prefix);
}

static void take_ipv4(Context *context, Call *call)
{
    TypeId id = call->types[0]->id;
    call_expect(context, call, 0, id == TYPE_IPV4 || id == TYPE_BOOL || id <= TYPE_UINT32, "an IPv4 or a UInt32");
    call_cast_argument(context, call, 0, type_of(TYPE_IPV4));
}

static void take_ipv6(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type->id == TYPE_IPV6 || (type->id == TYPE_FIXED_STRING && type->length == 16),
                "an IPv6 or a FixedString(16)");
    call_cast_argument(context, call, 0, type_of(TYPE_IPV6));
}

static void bind_ipv4_text(Context *context, Call *call)
{
    take_ipv4(context, call);
    call->replacement = expr_cast_values(context, call->arguments[0], type_of(TYPE_STRING));
}

static void bind_ipv6_text(Context *context, Call *call)
{
    take_ipv6(context, call);
    call->replacement = expr_cast_values(context, call->arguments[0], type_of(TYPE_STRING));
}

/* A byte's digits and a dot. */
typedef struct {
    char text[15];
    u8 size;
} Octet;

INLINE Str write_class_c(const Batch *batch, u32 row, Buffer *out)
{
    u32 address = ((const u32 *)batch->arguments[0]->data)[row];
    char *at = buffer_reserve(out, NUMBER_TEXT_SIZE);
    for (u32 shift = 24; shift; shift -= 8) {
        const Octet *octet = (const Octet *)batch->call->data + (address >> shift & 0xff);
        memcpy(at, octet->text, sizeof(u32));
        at += octet->size;
    }
    out->size = stpcpy(at, "xxx") - out->data;
    return WRITTEN;
}

static const Vector *run_class_c(const Batch *batch)
{
    return build_strings(batch, write_class_c);
}

static void bind_class_c(Context *context, Call *call)
{
    take_ipv4(context, call);
    Octet *octets = ARENA_ARRAY(context->shared, Octet, 256);
    for (u32 byte = 0; byte < 256; byte++)
        octets[byte].size = stpcpy(digits_put_short(octets[byte].text, byte), ".") - octets[byte].text;
    call->data = octets;
    call->result = type_of(TYPE_STRING);
}

/* `data` names the conversion that reads the text. */
static const Expr *parsed_address(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_string(call->types[0]), "a string");
    call_cast_argument(context, call, 0, type_of(TYPE_STRING));
    return EXPR_CALL_OF(context, call->data, call->arguments[0]);
}

static void bind_ipv4_number(Context *context, Call *call)
{
    call->replacement = expr_cast_values(context, parsed_address(context, call), type_of(TYPE_UINT32));
}

static const Vector *run_ipv6_bytes(const Batch *batch)
{
    return strings_of_size(batch, bytes_of_values(batch->arena, type_of(TYPE_IPV6), batch->arguments[0]), sizeof(u128));
}

static void bind_ipv6_bytes(Context *context, Call *call)
{
    call->result = type_fixed_string(context->shared, sizeof(u128));
}

static const Expr *ipv6_bytes(Context *context, const Expr *address)
{
    static const Function bytes = { "IPv6Bytes", 1, 1, bind_ipv6_bytes, run_ipv6_bytes };
    return expr_bind(context, &bytes, &address, 1);
}

static void bind_ipv6_number(Context *context, Call *call)
{
    call->replacement = ipv6_bytes(context, parsed_address(context, call));
}

/* An address gives an address, and a number gives bytes. */
static void bind_ipv4_to_ipv6(Context *context, Call *call)
{
    TypeId id = call->types[0]->id;
    call_expect(context, call, 0, id == TYPE_IPV4 || id == TYPE_UINT32, "an IPv4 or a UInt32");
    take_ipv4(context, call);
    const Expr *address = expr_cast_values(context, call->arguments[0], type_of(TYPE_IPV6));
    call->replacement = id == TYPE_IPV4 ? address : ipv6_bytes(context, address);
}

/* Returns the address's width in bits, or 0 if it is malformed. */
INLINE u32 parse(Str text, u128 *address)
{
    if (bytes_contain(text, ':'))
        return ipv6_parse(text, address) ? 128 : 0;
    u32 number = 0;
    bool is_read = ipv4_parse(text, false, &number);
    *address = number;
    return is_read ? 32 : 0;
}

INLINE u64 is_address(const Batch *batch, u32 row, Str text)
{
    if (*(const u32 *)batch->call->data == 32)
        return ipv4_parse(text, true, &(u32){ 0 });
    return parse(text, &(u128){ 0 }) == 128;
}

static const Vector *run_is_address(const Batch *batch)
{
    return map_to_numbers(batch, sizeof(u8), is_address);
}

static void bind_is_address(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_STRING, "a String");
    call->result = type_of(TYPE_UINT8);
    call->costly = true;
}

INLINE u32 parse_or_fail(const Batch *batch, Str text, u128 *address)
{
    u32 width = parse(text, address);
    if (!width)
        fail(CANNOT_PARSE_TEXT, "%s is not an IP address", text_excerpt(batch->arena, text).data);
    return width;
}

static const Vector *run_in_range(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    const Type *type = batch->call->types[0];
    u128 network = 0;
    u32 network_width = 0;
    u64 prefix = 0;
    u128 address = 0;
    u32 width = 8 * type->width;
    for (u32 row = 0; row < batch->rows; row++) {
        if (row == 0 || batch->arguments[1]->form != VECTOR_CONSTANT) {
            Str range = vector_str(batch->arguments[1], row);
            const char *end = str_end(range);
            const char *slash = bytes_find(range.data, end, '/', '/');
            network_width = parse_or_fail(batch, str_between(range.data, slash), &network);
            if (slash == end || !digits_read(slash + 1, end - slash - 1, &prefix) || prefix > network_width)
                fail(CANNOT_PARSE_TEXT, "The range %s must end in /0 to /%u", text_excerpt(batch->arena, range).data,
                     network_width);
        }
        if (type->id != TYPE_STRING)
            address = wide_low(wide_load(vector_value(batch->arguments[0], row), type->width, false));
        else if (row == 0 || batch->arguments[0]->form != VECTOR_CONSTANT)
            width = parse_or_fail(batch, vector_str(batch->arguments[0], row), &address);
        ((u8 *)result->data)[row] = width == network_width && !((address ^ network) & ~host_bits(width, prefix));
    }
    return result;
}

static void bind_in_range(Context *context, Call *call)
{
    TypeId id = call->types[0]->id;
    call_expect(context, call, 0, id == TYPE_STRING || id == TYPE_IPV4 || id == TYPE_IPV6, "an address");
    call_expect(context, call, 1, call->types[1]->id == TYPE_STRING, "a String");
    call->result = type_of(TYPE_UINT8);
    call->takes_constants = true;
    call->can_fail = true;
    call->costly = true;
}

/* As in ClickHouse, NULL is in no range. */
static void bind_in_range_unless_null(Context *context, Call *call)
{
    static const Function in_range = { "isIPAddressInRange", 2, 2, bind_in_range, run_in_range };
    call->replacement = expr_bind(context, &in_range, call->arguments, call->count);
    if (call->replacement->type->nullable)
        call->replacement =
            EXPR_CALL_OF(context, "ifNull", call->replacement, expr_default(context, type_of(TYPE_UINT8)));
}

static const Vector *run_range(const Batch *batch)
{
    const Type *type = batch->call->types[0];
    const void *addresses = batch->arguments[0]->data;
    const u8 *prefixes = batch->arguments[1]->data;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 is_last = 0; is_last < 2; is_last++) {
        Vector *bounds = vector_new(batch->arena, type, batch->rows);
        for (u32 row = 0; row < batch->rows; row++) {
            u128 host = host_bits(8 * type->width, prefixes[row]);
            if (type->id == TYPE_IPV4)
                ((u32 *)bounds->data)[row] = (((const u32 *)addresses)[row] | host) ^ (is_last ? 0 : host);
            else
                ((u128 *)bounds->data)[row] = (((const u128 *)addresses)[row] | host) ^ (is_last ? 0 : host);
        }
        result->children[is_last] = bounds;
    }
    return result;
}

static void bind_range(Context *context, Call *call)
{
    TypeId id = *(const TypeId *)call->data;
    (id == TYPE_IPV4 ? take_ipv4 : take_ipv6)(context, call);
    call_expect(context, call, 1, call->types[1]->id == TYPE_UINT8, "a UInt8");
    call->result = type_tuple(context->shared, (const Type *[]){ type_of(id), type_of(id) }, NULL, 2);
}

static const Vector *run_cut(const Batch *batch)
{
    const u128 *masks = batch->call->data;
    const u128 *addresses = batch->arguments[0]->data;
    Vector *cut = vector_new(batch->arena, type_of(TYPE_IPV6), batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        ((u128 *)cut->data)[row] = addresses[row] & masks[addresses[row] >> 32 == MAPPED_IPV4 >> 32];
    return vector_cast(batch->context, batch->arena, cut, batch->call->result, CAST_SQL);
}

static void bind_cut(Context *context, Call *call)
{
    take_ipv6(context, call);
    u128 *masks = ARENA_ARRAY(context->shared, u128, 2);
    for (u32 i = 1; i <= 2; i++) {
        call_expect(context, call, i, call->types[i]->id == TYPE_UINT8 && call_constant(call, i), "a constant UInt8");
        i64 bytes = call_constant_integer(context, call, i);
        call_expect(context, call, i, bytes <= 16, "at most 16");
        masks[i - 1] = ~host_bits(128, 128 - 8 * bytes);
    }
    call->data = masks;
    call->count = 1;
    call->result = type_of(TYPE_STRING);
    call->costly = true;
}

static const Vector *run_mac_text(const Batch *batch)
{
    char *texts = arena_array(batch->arena, batch->rows + 1, MAC_TEXT_SIZE);
    for (size_t row = 0; row < batch->rows; row++) {
        u64 address = ((const u64 *)batch->arguments[0]->data)[row];
        char *at = texts + row * MAC_TEXT_SIZE;
        for (u32 byte = 6; byte--;) {
            *at++ = "0123456789ABCDEF"[address >> (8 * byte + 4) & 15];
            *at++ = "0123456789ABCDEF"[address >> 8 * byte & 15];
            *at++ = ':';
        }
    }
    return strings_of_size(batch, texts, MAC_TEXT_SIZE);
}

static void bind_mac_text(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_UINT64, "a UInt64");
    call->result = type_of(TYPE_STRING);
}

/* As in ClickHouse, the separators are not checked, and a byte that is no digit counts as 255. */
INLINE u64 mac_number(const Batch *batch, u32 row, Str text)
{
    size_t size = 3 * *(const size_t *)batch->call->data - 1;
    u64 number = 0;
    for (size_t at = 0; text.size >= size && text.size <= MAC_TEXT_SIZE && at < size; at += 3)
        number = number << 8 | (u64)(u8)byte_hex_digit(text.data[at]) << 4 | (u8)byte_hex_digit(text.data[at + 1]);
    return number;
}

static const Vector *run_mac_number(const Batch *batch)
{
    return map_to_numbers(batch, sizeof(u64), mac_number);
}

static void bind_mac_number(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_STRING, "a String");
    call->result = type_of(TYPE_UINT64);
}

// clang-format off
const Function address_functions[] = {
    { "IPv4NumToString", 1, 1, bind_ipv4_text, .aliases = "INET_NTOA",
      .doc = "An IPv4 address as text.", .example = { "IPv4NumToString(258)", "0.0.1.2" } },
    { "IPv4NumToStringClassC", 1, 1, bind_class_c, run_class_c,
      .doc = "An IPv4 address with its last part hidden.", .example = { "IPv4NumToStringClassC(258)", "0.0.1.xxx" } },
    { "IPv4StringToNum", 1, 1, bind_ipv4_number, .data = "toIPv4", .aliases = "INET_ATON",
      .doc = "An IPv4 address as a UInt32.", .example = { "IPv4StringToNum('0.0.1.2')", "258" } },
    { "IPv4StringToNumOrDefault", 1, 1, bind_ipv4_number, .data = "toIPv4OrZero",
      .doc = "IPv4StringToNum, but bad text gives 0.", .example = { "IPv4StringToNumOrDefault('x')", "0" } },
    { "IPv4StringToNumOrNull", 1, 1, bind_ipv4_number, .data = "toIPv4OrNull",
      .doc = "IPv4StringToNum, but bad text gives NULL.", .example = { "IPv4StringToNumOrNull('x')", "\\N" } },
    { "IPv4ToIPv6", 1, 1, bind_ipv4_to_ipv6,
      .doc = "The IPv6 address that maps an IPv4 one.",
      .example = { "IPv6NumToString(IPv4ToIPv6(toUInt32(258)))", "::ffff:0.0.1.2" } },
    { "IPv6NumToString", 1, 1, bind_ipv6_text, .aliases = "INET6_NTOA",
      .doc = "An IPv6 address, or its 16 bytes, as text.", .example = { "IPv6NumToString(toIPv6('1:0::'))", "1::" } },
    { "IPv6StringToNum", 1, 1, bind_ipv6_number, .data = "toIPv6", .aliases = "INET6_ATON",
      .doc = "The 16 bytes of an IPv6 address.",
      .example = { "hex(IPv6StringToNum('1::2'))", "00010000000000000000000000000002" } },
    { "IPv6StringToNumOrDefault", 1, 1, bind_ipv6_number, .data = "toIPv6OrZero",
      .doc = "IPv6StringToNum, but bad text gives zeros.",
      .example = { "IPv6NumToString(IPv6StringToNumOrDefault('x'))", "::" } },
    { "IPv6StringToNumOrNull", 1, 1, bind_ipv6_number, .data = "toIPv6OrNull",
      .doc = "IPv6StringToNum, but bad text gives NULL.", .example = { "IPv6StringToNumOrNull('x')", "\\N" } },
    { "isIPv4String", 1, 1, bind_is_address, run_is_address, &(const u32){ 32 },
      .doc = "Whether a string is an IPv4 address.", .example = { "isIPv4String('192.0.2.1')", "1" } },
    { "isIPv6String", 1, 1, bind_is_address, run_is_address, &(const u32){ 128 },
      .doc = "Whether a string is an IPv6 address.", .example = { "isIPv6String('192.0.2.1')", "0" } },
    { "isIPAddressInRange", 2, 2, bind_in_range_unless_null, .takes_nulls = true,
      .doc = "Whether an address is in a CIDR range.",
      .example = { "isIPAddressInRange('192.0.2.1', '192.0.2.0/24')", "1" } },
    { "IPv4CIDRToRange", 2, 2, bind_range, run_range, &(const TypeId){ TYPE_IPV4 },
      .doc = "The first and last IPv4 addresses that share a prefix with this one.",
      .example = { "IPv4CIDRToRange(toIPv4('192.0.2.1'), 24)", "('192.0.2.0','192.0.2.255')" } },
    { "IPv6CIDRToRange", 2, 2, bind_range, run_range, &(const TypeId){ TYPE_IPV6 },
      .doc = "The first and last IPv6 addresses that share a prefix with this one.",
      .example = { "IPv6CIDRToRange(toIPv6('1::2'), 120)", "('1::','1::ff')" } },
    { "cutIPv6", 3, 3, bind_cut, run_cut,
      .doc = "An IPv6 address as text, with its last bytes cleared; the second count is for mapped IPv4.",
      .example = { "cutIPv6(toIPv6('1::2:3'), 2, 0)", "1::2:0" } },
    { "MACNumToString", 1, 1, bind_mac_text, run_mac_text,
      .doc = "A MAC address as text.", .example = { "MACNumToString(toUInt64(258))", "00:00:00:00:01:02" } },
    { "MACStringToNum", 1, 1, bind_mac_number, run_mac_number, &(const size_t){ 6 },
      .doc = "A MAC address as a number.", .example = { "MACStringToNum('00:00:00:00:01:02')", "258" } },
    { "MACStringToOUI", 1, 1, bind_mac_number, run_mac_number, &(const size_t){ 3 },
      .doc = "The maker's part of a MAC address.", .example = { "MACStringToOUI('00:01:02:03:04:05')", "258" } },
    { 0 },
};
// clang-format on
