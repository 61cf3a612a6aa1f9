#include "runtime/base/city_hash.h"

#define K0 0xc3a5c85c97cb3127
#define K1 0xb492b66fbe98f273
#define K2 0x9ae16a3b2f90404f
#define K3 0xc949d7c7509e6557

typedef struct {
    u64 first;
    u64 second;
} Pair;

/* `bits` is 1 to 63. */
static u64 rotate(u64 value, u32 bits)
{
    return value >> bits | value << (64 - bits);
}

static u64 shift_mix(u64 value)
{
    return value ^ (value >> 47);
}

static u64 hash_up_to_16(const u8 *at, size_t size)
{
    if (size > 8) {
        u64 last = load_u64(at + size - 8);
        return city_hash_pair(load_u64(at), rotate(last + size, size)) ^ last;
    }
    if (size >= 4)
        return city_hash_pair(size + ((u64)load_u32(at) << 3), load_u32(at + size - 4));
    if (size == 0)
        return K2;
    u64 front = at[0] + ((u32)at[size / 2] << 8);
    u64 back = size + ((u32)at[size - 1] << 2);
    return shift_mix(front * K2 ^ back * K3) * K2;
}

static u64 hash_up_to_32(const u8 *at, size_t size)
{
    u64 a = load_u64(at) * K1;
    u64 b = load_u64(at + 8);
    u64 c = load_u64(at + size - 8) * K2;
    u64 d = load_u64(at + size - 16) * K0;
    return city_hash_pair(rotate(a - b, 43) + rotate(c, 30) + d, a + rotate(b ^ K3, 20) - c + size);
}

static Pair mix_half(u64 seed, const u8 *at)
{
    u64 last = load_u64(at + 24);
    u64 middle = seed + load_u64(at + 8);
    u64 sum = middle + load_u64(at + 16);
    return (Pair){ sum + last, rotate(seed + last, 52) + rotate(sum, 31) + rotate(seed, 37) + rotate(middle, 7) };
}

static u64 hash_up_to_64(const u8 *at, size_t size)
{
    Pair front = mix_half(load_u64(at) + (size + load_u64(at + size - 16)) * K0, at);
    Pair back = mix_half(load_u64(at + 16) + load_u64(at + size - 32), at + size - 32);
    u64 mixed = shift_mix((front.first + back.second) * K2 + (back.first + front.second) * K0);
    return shift_mix(mixed * K0 + front.second) * K2;
}

static Pair mix_32_bytes(const u8 *at, u64 a, u64 b)
{
    u64 start = a + load_u64(at);
    u64 last = load_u64(at + 24);
    u64 sum = start + load_u64(at + 8) + load_u64(at + 16);
    return (Pair){ sum + last, rotate(b + start + last, 21) + rotate(sum, 44) + start };
}

typedef struct {
    u64 x, y, z;
    Pair v, w;
} Mixer;

INLINE void mix_64_bytes(Mixer *s, const u8 *at)
{
    u64 next_z = rotate(s->x + s->y + s->v.first + load_u64(at + 16), 37) * K1 ^ s->w.second;
    s->y = rotate(s->y + s->v.second + load_u64(at + 48), 42) * K1 ^ s->v.first;
    s->x = rotate(s->z ^ s->w.first, 33);
    s->z = next_z;
    s->v = mix_32_bytes(at, s->v.second * K1, s->z + s->w.first);
    s->w = mix_32_bytes(at + 32, s->x + s->w.second, s->y);
}

static u64 hash_long(const u8 *at, size_t size)
{
    u64 y = load_u64(at + size - 16) ^ K1;
    Pair v = mix_32_bytes(at + size - 64, size, y);
    Pair w = mix_32_bytes(at + size - 32, size * K1, K0);
    u64 z = (load_u64(at + size - 56) ^ K0) + shift_mix(v.second) * K1;
    Mixer s = { rotate(z + load_u64(at), 39) * K1, rotate(y, 33) * K1, z, v, w };
    for (const u8 *end = at + (size - 1) / 64 * 64; at < end; at += 64)
        mix_64_bytes(&s, at);
    return city_hash_pair(city_hash_pair(s.v.first, s.w.first) + shift_mix(s.y) * K1 + s.z,
                          city_hash_pair(s.v.second, s.w.second) + s.x);
}

u64 city_hash64(Str bytes)
{
    const u8 *at = (const u8 *)bytes.data;
    if (bytes.size <= 32)
        return bytes.size <= 16 ? hash_up_to_16(at, bytes.size) : hash_up_to_32(at, bytes.size);
    return bytes.size <= 64 ? hash_up_to_64(at, bytes.size) : hash_long(at, bytes.size);
}

static u128 join_halves(u64 low, u64 high)
{
    return (u128)high << 64 | low;
}

static u128 wide_below_128(const u8 *at, size_t size, u64 a, u64 b)
{
    u64 c, d;
    if (size <= 16) {
        a = shift_mix(a * K1) * K1;
        c = b * K1 + hash_up_to_16(at, size);
        d = shift_mix(a + (size >= 8 ? load_u64(at) : c));
    } else {
        c = city_hash_pair(load_u64(at + size - 8) + K1, a);
        d = city_hash_pair(b + size, c + load_u64(at + size - 16));
        a += d;
        for (size_t done = 0; done < size - 16; done += 16) {
            a = (a ^ shift_mix(load_u64(at + done) * K1) * K1) * K1;
            c = (c ^ shift_mix(load_u64(at + done + 8) * K1) * K1) * K1;
            b ^= a;
            d ^= c;
        }
    }
    a = city_hash_pair(a, c);
    b = city_hash_pair(d, b);
    return join_halves(a ^ b, city_hash_pair(b, a));
}

static u128 wide_from_128(const u8 *at, size_t size, u64 x, u64 y)
{
    Mixer s = { x, y, size * K1, { rotate(y ^ K1, 49) * K1 + load_u64(at) } };
    s.v.second = rotate(s.v.first, 42) * K1 + load_u64(at + 8);
    s.w = (Pair){ rotate(y + s.z, 35) * K1 + x, rotate(x + load_u64(at + 88), 53) * K1 };
    for (size_t done = 0; done < size - size % 128; done += 64)
        mix_64_bytes(&s, at + done);
    y = s.y + rotate(s.w.first, 37) * K0 + s.z;
    x = s.x + rotate(s.v.first + s.z, 49) * K0;
    for (size_t back = 32; back < size % 128 + 32; back += 32) {
        y = rotate(y - x, 42) * K0 + s.v.second;
        s.w.first += load_u64(at + size - back + 16);
        x = rotate(x, 49) * K0 + s.w.first;
        s.w.first += s.v.first;
        s.v = mix_32_bytes(at + size - back, s.v.first, s.v.second);
    }
    x = city_hash_pair(x, s.v.first);
    y = city_hash_pair(y, s.w.first);
    return join_halves(city_hash_pair(x + s.v.second, s.w.second) + y, city_hash_pair(x + s.w.second, y + s.v.second));
}

u128 city_hash128(Str bytes)
{
    const u8 *at = (const u8 *)bytes.data;
    if (bytes.size < 8)
        return wide_below_128(at, bytes.size, K0, K1);
    if (bytes.size < 16)
        return wide_below_128(at, 0, load_u64(at) ^ bytes.size * K0, load_u64(at + bytes.size - 8) ^ K1);
    size_t rest = bytes.size - 16;
    return (rest < 128 ? wide_below_128 : wide_from_128)(at + 16, rest, load_u64(at) ^ K3, load_u64(at + 8));
}

static u64 farm_up_to_16(const u8 *at, size_t size)
{
    u64 factor = K2 + 2 * size;
    if (size >= 8) {
        u64 first = load_u64(at) + K2;
        u64 last = load_u64(at + size - 8);
        return city_hash_pair_by(rotate(last, 37) * factor + first, (rotate(first, 25) + last) * factor, factor);
    }
    if (size >= 4)
        return city_hash_pair_by(size + ((u64)load_u32(at) << 3), load_u32(at + size - 4), factor);
    if (size == 0)
        return K2;
    u64 front = at[0] + ((u32)at[size / 2] << 8);
    u64 back = size + ((u32)at[size - 1] << 2);
    return shift_mix(front * K2 ^ back * K0) * K2;
}

static u64 farm_up_to_64(const u8 *at, size_t size)
{
    u64 factor = K2 + 2 * size;
    u64 a = load_u64(at) * (size <= 32 ? K1 : K2);
    u64 b = load_u64(at + 8);
    u64 c = load_u64(at + size - 8) * factor;
    u64 ends = rotate(a + b, 43) + rotate(c, 30) + load_u64(at + size - 16) * K2;
    u64 hash = city_hash_pair_by(ends, a + rotate(b + K2, 18) + c, factor);
    if (size <= 32)
        return hash;
    u64 d = load_u64(at + 16) * factor;
    u64 e = load_u64(at + 24);
    u64 f = (ends + load_u64(at + size - 32)) * factor;
    u64 g = (hash + load_u64(at + size - 24)) * factor;
    return city_hash_pair_by(rotate(d + e, 43) + rotate(f, 30) + g, d + rotate(e + a, 18) + f, factor);
}

INLINE void farm_64_bytes(Mixer *s, const u8 *at, u64 factor, u64 weight)
{
    u64 next_z = rotate(s->x + s->y + s->v.first + load_u64(at + 8), 37) * factor ^ s->w.second * weight;
    s->y = rotate(s->y + s->v.second + load_u64(at + 48), 42) * factor + s->v.first * weight + load_u64(at + 40);
    s->x = rotate(s->z + s->w.first, 33) * factor;
    s->z = next_z;
    s->v = mix_32_bytes(at, s->v.second * factor, s->z + s->w.first);
    s->w = mix_32_bytes(at + 32, s->x + s->w.second, s->y + load_u64(at + 16));
}

static u64 farm_long(const u8 *at, size_t size)
{
    Mixer s = { 81 * K2 + load_u64(at), 81 * K1 + 113 };
    s.z = shift_mix(s.y * K2 + 113) * K2;
    for (size_t done = 0; done + 64 < size; done += 64)
        farm_64_bytes(&s, at + done, K1, 1);
    u64 factor = K1 + 2 * (s.z & 0xff);
    s.w.first += (size - 1) % 64;
    s.v.first += s.w.first;
    s.w.first += s.v.first;
    farm_64_bytes(&s, at + size - 64, factor, 9);
    return city_hash_pair_by(city_hash_pair_by(s.v.first, s.w.first, factor) + shift_mix(s.y) * K0 + s.z,
                             city_hash_pair_by(s.v.second, s.w.second, factor) + s.x, factor);
}

u64 farm_fingerprint64(Str bytes)
{
    const u8 *at = (const u8 *)bytes.data;
    if (bytes.size <= 64)
        return bytes.size <= 16 ? farm_up_to_16(at, bytes.size) : farm_up_to_64(at, bytes.size);
    return farm_long(at, bytes.size);
}

static u64 farm_32_bytes(const u8 *at, u64 factor, Pair seeds)
{
    u64 a = load_u64(at) * K1;
    u64 b = load_u64(at + 8);
    u64 c = load_u64(at + 24) * factor;
    u64 low = rotate(a + b, 43) + rotate(c, 30) + load_u64(at + 16) * K2 + seeds.first;
    u64 high = a + rotate(b + K2, 18) + c + seeds.second;
    return shift_mix((high ^ shift_mix((low ^ high) * factor)) * factor);
}

static u64 farm_33_to_96(const u8 *at, size_t size)
{
    u64 base = K2 - (size <= 64 ? 30 : 114);
    u64 factor = base + 2 * size;
    u64 front = farm_32_bytes(at, base, (Pair){ 0 });
    u64 next = farm_32_bytes(at + MIN(32, size - 32), factor, (Pair){ 0 });
    if (size <= 64)
        return (next * factor + front) * factor;
    return (farm_32_bytes(at + size - 32, factor, (Pair){ front, next }) * 9 + (front >> 17) + (next >> 21)) * factor;
}

static u64 farm_rotated_pair(u64 low, u64 high, u32 bits)
{
    return rotate((high ^ shift_mix((low ^ high) * K2)) * K2, bits) * K2;
}

/* Returns the next `carried`, a word that sits out each round. */
static u64 farm_wide_round(Mixer *s, const u8 *at, u64 factor, u64 carried)
{
    u64 in[8];
    memcpy(in, at, sizeof in);
    u64 x = rotate(s->x + in[0] + in[1], 26) * 9;
    u64 z = rotate((s->z + in[3]) * factor, 32) + s->w.second + in[7];
    u64 front = rotate(s->v.first + in[4], 33) + in[2];
    u64 back = ((s->w.first + in[6]) ^ x) * 9 + in[4];
    s->z = rotate(s->y + in[2], 29);
    s->y = carried + in[7] + front;
    u64 gap = x + in[1] - s->y;
    u64 last = s->w.second + z + in[5] + in[6] + in[7] + gap;
    s->v = (Pair){ front + gap, rotate(s->v.second + in[1] + in[5], 30) + in[3] + back };
    s->w = (Pair){ back + s->v.second, rotate(last, 34) };
    s->x = x + in[1] + last;
    return z * 9 + in[0] + in[6];
}

static u64 farm_past_256(const u8 *at, size_t size)
{
    Mixer s = { 81 * K2, 113, shift_mix(113 * K2) * K2, { 81 } };
    u64 carried = 81 - s.z;
    u64 factor = K2 + (carried & 0x82);
    for (size_t done = 0; done + 64 < size; done += 64)
        carried = farm_wide_round(&s, at + done, factor, carried);
    at += size - 64;
    carried = carried * 9 + s.y;
    Pair v = { rotate(s.v.first, 20), rotate(s.v.second, 28) };
    Pair w = { s.w.first + (size - 1) % 64, s.w.second };
    u64 x = rotate(s.y + carried - s.x + v.first + load_u64(at + 8), 37) * factor ^ w.second * 9;
    u64 y = rotate((s.y + carried) ^ v.second ^ load_u64(at + 48), 42) * factor + v.first + load_u64(at + 40);
    u64 z = rotate(s.z + w.first, 33) * factor;
    v = mix_32_bytes(at, v.second * factor, x + w.first);
    w = mix_32_bytes(at + 32, z + w.second, y + load_u64(at + 16));
    return farm_rotated_pair(city_hash_pair_by(v.first + x, w.first ^ y, factor) + z - carried,
                             farm_rotated_pair(v.second + y, w.second + z, 30) ^ x, 31);
}

static u64 farm_without_lanes(const u8 *at, size_t size)
{
    if (size > 256)
        return farm_past_256(at, size);
    return size > 32 && size <= 96 ? farm_33_to_96(at, size) : farm_fingerprint64((Str){ (const char *)at, size });
}

typedef u64 Lanes __attribute__((vector_size(16)));
typedef u32 Lanes32 __attribute__((vector_size(16)));
typedef u8 Lanes8 __attribute__((vector_size(16)));

/* Long strings are mixed into twelve registers, a to l, by a fixed schedule. An instruction is its target, one of
 * + ^ (add, exclusive or), = (copy), ~ (shuffle), * (scale) or : (swap), and its source. Register m holds the input. */
typedef char FarmStep[32];

static const FarmStep farm_schedule[] = {
    "a+m b~b c^a e^m e^b a:g",     "f+m g~g i~i h^f a^m a^g f:l",
    "b+m c~c e~e f^m f^c k:e",     "g+m h~h a~a i^g b^m b+h",
    "c+m f~f e+c g^m g^l i:c",     "h^m i~i b~b a+h c+m c+i b:h",
    "e~e g~g i*i f^l h^m h+e g:a", "i+m a~a c~c b^i k^m k^a l:f",
    "e+m f~f h~h g+e i^m i^f e:k", "a+m b~b c+a e^m e^b",
    "f+m g~g i~i h^f a^m a^g c:i", "b+m c~c e~e f*f f^m f^c h:b",
    "g+m h~h a~a i+g b^m b^h a:g", "c+m f~f e^c g^m g^j f:l",
    "h+m i~i b~b a^h c^m c^i k:e", "d+m e~e g~g h*h f+d h^m h^e d:j",
};

INLINE void farm_run_step(Lanes *registers, const FarmStep step)
{
#pragma GCC unroll 8
    for (size_t at = 0; at < sizeof(FarmStep); at += 4) {
        if (!step[at])
            continue;
        Lanes *target = &registers[step[at] - 'a'];
        Lanes source = registers[step[at + 2] - 'a'];
        switch (step[at + 1]) {
        case '+':
            *target += source;
            break;
        case '^':
            *target ^= source;
            break;
        case '~':
            *target = (Lanes)__builtin_shufflevector((Lanes8)source, (Lanes8)source, 1, 3, 7, 0, 13, 14, 2, 12, 9, 6,
                                                     15, 8, 5, 10, 11, 4);
            break;
        case '*':
            *target = (Lanes)((Lanes32)source * (Lanes32){ 0xcc9e2d51, 0x343e33ed, 0x4554fa03, 0xbdd63339 });
            break;
        default:
            registers[step[at + 2] - 'a'] = step[at + 1] == ':' ? *target : source;
            *target = source;
        }
    }
}

static Lanes lanes_of(u32 value)
{
    return (Lanes)(Lanes32){ value, value, value, value };
}

KERNEL u64 farm_in_lanes(const u8 *at, size_t size)
{
    u64 first = (K2 + 113) * (K1 + 9);
    u64 second = (rotate(K2, 23) + 27) * (rotate(K1, 30) + 111);
    Lanes r[13] = { { K2 },           { K1 },         [7] = lanes_of(first >> 32), [9] = lanes_of(second >> 32),
                    lanes_of(second), lanes_of(first) };
    farm_run_step(r, (FarmStep){ "c~a d~b e=a e^b f=b f^c g=c g^e" });
    farm_run_step(r, (FarmStep){ "i*c l+c" });
    for (size_t left = size; left >= 256; left -= 256) {
#pragma GCC unroll 16
        for (size_t i = 0; i < COUNT_OF(farm_schedule); i++, at += sizeof(Lanes)) {
            memcpy(&r[12], at, sizeof(Lanes));
            farm_run_step(r, farm_schedule[i]);
        }
    }
    r[12] = (Lanes){ size };
    farm_run_step(r, (FarmStep){ "g*g g+m" });
    if (size % 256) {
        r[7] += (Lanes)__builtin_shufflevector((Lanes32)r[8], (Lanes32)r[8], 1, 2, 3, 0);
        r[12] = (Lanes){ farm_without_lanes(at, size % 256) };
        farm_run_step(r, (FarmStep){ "i*i i+m" });
    }
    farm_run_step(r, (FarmStep){ "a*a a~a a*a a+l d*d d~d d*d d^h" });
    farm_run_step(r, (FarmStep){ "j*j j~j j*j j+i b*b b~b b*b b+k" });
    farm_run_step(r, (FarmStep){ "e+d f+j g^b c+a" });
    Lanes kept[] = { r[0], r[3], r[9], r[1], r[4], r[5], r[6], r[2] };
    return farm_long((const u8 *)kept, sizeof kept);
}

u64 farm_hash64(Str bytes)
{
    const u8 *at = (const u8 *)bytes.data;
    return bytes.size < 512 ? farm_without_lanes(at, bytes.size) : farm_in_lanes(at, bytes.size);
}
