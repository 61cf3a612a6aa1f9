/* What a backup holds, and where the bytes of each piece are. See docs/storage-format.md. */
#pragma once

#include "storage/catalog/catalog.h"

/* Random. It tells a backup from another that later took its name. */
typedef struct {
    u8 bytes[16];
} BackupId;

/* An earlier backup that holds some of this one's pieces. */
typedef struct {
    BackupId id;
    Str location; /* opaque */
} BackupBase;

/* Equal keys mean equal bytes. It has no padding. */
typedef struct {
    u64 size;
    u64 fingerprint; /* the checksum at the root of the piece's own */
    PartFileId file; /* on the server that was backed up; zeros if it had none */
} ExtentKey;

/* The bytes of a piece. */
typedef struct {
    ExtentKey key;
    u64 holder; /* 0 for this backup, or a place among its bases, from 1 */
    u64 offset;
    u64 checksum;
} Extent;

typedef struct {
    Str name;
    Str text; /* a database's comment, or a function's definition */
} NamedText;

typedef LIST(NamedText) NamedTexts;

typedef struct {
    NamedTexts databases;
    /* Only their names, definitions and parts. In a backup, a piece's `file.number` is its place among the extents. */
    CatalogTables tables;
    NamedTexts functions;
    Str access;  /* opaque */
    u64 classes; /* opaque: what it holds besides databases and tables */
} BackupContents;

typedef struct {
    BackupId id;
    BackupContents contents;
    LIST(BackupBase) bases;
    LIST(Extent) extents;
} Manifest;

/* Neither includes the id. */
Str manifest_encode(Arena *arena, const Manifest *manifest);
/* Fails with BACKUP_DAMAGED, naming `what`. */
Manifest manifest_decode(Arena *arena, Str bytes, const char *what);
