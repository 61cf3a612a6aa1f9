#include "actors/replicator/tokens.h"

#include <time.h>

#include "runtime/base/transfer.h"
#include "storage/encoding/checksum.h"

#define BUCKETS 256
/* Past this, a bucket's oldest tokens go before their time. */
#define LARGEST_BUCKET (256 * KIB)

typedef struct {
    XXH128_hash_t hash;
    u64 position;
    u64 end_count; /* it counts until the head has this many tokens, */
    u64 end_time;  /* or until this time */
    CatalogNames partitions;
} Token;

typedef struct {
    const char *path;
    bool exists;
    LIST(Token) tokens; /* those that have not run out, newest first */
} Bucket;

static void transfer_token(Transfer *transfer, Token *token)
{
    transfer_bytes(transfer, &token->hash, sizeof token->hash);
    token->position = transfer_number(transfer, token->position);
    token->end_count = transfer_number(transfer, token->end_count);
    token->end_time = transfer_number(transfer, token->end_time);
    TRANSFER_EACH (transfer, partition, token->partitions)
        transfer_text(transfer, partition);
}

static Bucket read_bucket(Arena *arena, Zk *zk, const Ledger *ledger, XXH128_hash_t hash)
{
    const char *folder = ledger_tokens_folder(arena, ledger->path, ledger->head.founded);
    Bucket bucket = { str_format(arena, "%s/%lu", folder, hash.low64 % BUCKETS).data };
    Str data = STR("");
    bucket.exists = zk_get(zk, arena, bucket.path, &data);
    Transfer transfer = { arena, .in = cursor_over(data, CORRUPTED_DATA, "A table's list of tokens in ZooKeeper") };
    while (cursor_left(&transfer.in)) {
        Token token = { 0 };
        transfer_token(&transfer, &token);
        if (ledger->head.tokens < token.end_count && (u64)time(NULL) < token.end_time)
            LIST_ADD(arena, &bucket.tokens, token);
    }
    return bucket;
}

static bool is_forgotten(const Ledger *ledger, const Token *token, Str partition)
{
    FOR_EACH (forgetting, ledger->forgettings)
        if (token->position >= forgetting->from && token->position <= forgetting->to &&
            (!forgetting->range.partition.size || str_equal(forgetting->range.partition, partition)))
            return true;
    return false;
}

static CatalogNames find_in(Arena *arena, const Ledger *ledger, const Bucket *bucket, XXH128_hash_t hash)
{
    CatalogNames found = { 0 };
    FOR_EACH (token, bucket->tokens) {
        if (!XXH128_isEqual(token->hash, hash))
            continue;
        FOR_EACH (partition, token->partitions)
            if (!is_forgotten(ledger, token, *partition))
                LIST_ADD(arena, &found, *partition);
    }
    return found;
}

CatalogNames tokens_find(Arena *arena, Zk *zk, const Ledger *ledger, Str token)
{
    XXH128_hash_t hash = XXH3_128bits(token.data, token.size);
    Bucket bucket = read_bucket(arena, zk, ledger, hash);
    return find_in(arena, ledger, &bucket, hash);
}

bool tokens_add(Amendment *amendment, Zk *zk, const Operation *operation, CatalogNames partitions)
{
    Arena *arena = amendment->arena;
    XXH128_hash_t hash = XXH3_128bits(operation->name.data, operation->name.size);
    Bucket bucket = read_bucket(arena, zk, amendment->ledger, hash);
    CatalogNames known = find_in(arena, amendment->ledger, &bucket, hash);
    FOR_EACH (old, known)
        FOR_EACH (partition, partitions)
            if (str_equal(*old, *partition))
                return false;
    Head *head = &amendment->head;
    Token added = { hash, head->position, ++head->tokens + operation->number, (u64)time(NULL) + operation->seconds,
                    partitions };
    Buffer out = { arena };
    Transfer transfer = { arena, &out };
    transfer_token(&transfer, &added);
    FOR_EACH (token, bucket.tokens)
        if (out.size < LARGEST_BUCKET)
            transfer_token(&transfer, token);
    LIST_ADD(arena, &amendment->steps,
             (ZkStep){ bucket.exists ? ZK_SET : ZK_CREATE, bucket.path, buffer_finish(&out) });
    return true;
}
