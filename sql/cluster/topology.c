#include "sql/cluster/topology.h"

#include <nettle/hmac.h>
#include <nettle/memops.h>

#include "runtime/base/buffer.h"
#include "runtime/base/error.h"
#include "runtime/base/suggest.h"

static Topology current;

const Topology *topology(void)
{
    return &current;
}

void topology_set(const Topology *configured)
{
    current = *configured;
}

const Cluster *topology_cluster(Arena *scratch, Str name)
{
    Suggestion nearest = { topology_expand(scratch, name, NULL, 0) };
    FOR_EACH (cluster, current.clusters) {
        if (str_equal(cluster->name, nearest.typed))
            return cluster;
        suggestion_offer(&nearest, cluster->name);
    }
    fail(CLUSTER_DOESNT_EXIST, "There is no cluster `%.*s`%s", STR_ARG(nearest.typed),
         suggestion_text(scratch, &nearest));
}

static const Macro *find_macro(const Macro *macros, u32 count, Str name)
{
    for (u32 i = 0; i < count; i++)
        if (str_equal(macros[i].name, name))
            return &macros[i];
    return NULL;
}

const Macro *topology_macro(Str name)
{
    return find_macro(current.macros.items, current.macros.count, name);
}

Str topology_expand(Arena *arena, Str text, const Macro *more, u32 more_count)
{
    Buffer out = { arena };
    for (Str rest = text; rest.size;) {
        bool has_macro = memchr(rest.data, '{', rest.size);
        buffer_add_str(&out, str_take_until(&rest, '{'));
        if (!has_macro)
            break;
        if (!rest.size || !memchr(rest.data, '}', rest.size))
            fail(SYNTAX_ERROR, "A macro's brace is not closed in '%.*s'", STR_ARG(text));
        Str name = str_take_until(&rest, '}');
        const Macro *macro = topology_macro(name);
        if (!macro && !(macro = find_macro(more, more_count, name)))
            fail(NO_ELEMENTS_IN_CONFIG, "The configuration has no macro `%.*s`, which '%.*s' needs", STR_ARG(name),
                 STR_ARG(text));
        buffer_add_str(&out, macro->value);
    }
    return buffer_finish(&out);
}

Proof topology_prove(const char *purpose, Str message)
{
    ENSURE(current.secret.size);
    struct hmac_sha256_ctx hmac;
    hmac_sha256_set_key(&hmac, current.secret.size, (const u8 *)current.secret.data);
    hmac_sha256_update(&hmac, strlen(purpose) + 1, (const u8 *)purpose);
    if (message.size)
        hmac_sha256_update(&hmac, message.size, (const u8 *)message.data);
    Proof proof;
    hmac_sha256_digest(&hmac, sizeof proof.bytes, proof.bytes);
    return proof;
}

bool topology_is_proof(const char *purpose, Str message, Str given)
{
    if (!current.secret.size || given.size != PROOF_SIZE)
        return false;
    Proof right = topology_prove(purpose, message);
    return memeql_sec(right.bytes, given.data, PROOF_SIZE);
}
