/* A file that is read over HTTP. Every reply must be of the size and version that were first seen. */
#pragma once

#include "sql/formats/format.h"
#include "sql/outside/web/http.h"

/* It lives in the region, and only the planner changes it. */
struct RemoteFile {
    Site *site;
    Str url;
    u64 size;
    Str etag;     /* empty if it is not known */
    Str modified; /* as in Last-Modified; it counts only without an `etag` */
    Str kept;     /* some of its bytes */
    u64 kept_offset;
    const Origin *held; /* all of them, if they are few or the server cannot give ranges */
};

/* Fills in a file for each URL, but for its path. One that answers 404, if it `may_be_missing`, is left as it is. */
void remote_files_probe(Context *context, Site *site, const Str *urls, u32 count, bool may_be_missing,
                        InputFile *files);

typedef struct {
    const RemoteFile *file;
    char *into;
    size_t size; /* not 0 */
    u64 offset;
} RemoteRead;

/* Side by side. The ranges must lie within their files. */
void remote_file_read(Context *context, const RemoteRead *reads, u32 count);
/* For formats that are read from the end: keeps the last bytes of the input's file at `position`, and of some more. */
void remote_file_keep_tails(Context *context, const Input *input, u32 position);
