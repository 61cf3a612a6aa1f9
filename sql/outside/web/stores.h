/* url() and s3(), and the engines URL and S3: places for the code of file() to read and write. */
#pragma once

#include "sql/formats/file.h"
#include "sql/outside/arguments.h"
#include "sql/outside/web/bucket.h"

/* Whether it is a call of one of the four. */
bool store_is_called(const Node *call);
/* Makes no request, and no fields. `has_structure` is false for an engine, which takes none. */
FileArguments store_arguments(Context *context, const Node *call, bool has_structure, Caller caller);

/* For the files of each kind. */

FileArguments url_store_arguments(Context *context, const Node *call, bool has_structure, Caller caller);
FileArguments s3_store_arguments(Context *context, const Node *call, bool has_structure, Caller caller);
/* With all but the path and the store. */
FileArguments store_file(Context *context, OutsideArguments arguments);
/* Those that have been found to exist. It reuses the list. */
InputFiles store_found_files(InputFiles files, bool skips_empty);
/* From headers('name' = 'value'), or a collection's headers.header.name and headers.header.value. */
HttpHeaders store_headers(Context *context, OutsideArguments arguments);
/* Fails unless it can stand in a header. `what` is for the message. */
Str store_header_value(Str value, const char *what);
#define HEADER_KEYS "headers headers.header.name headers.header.value"

/* From the arguments url, filename, access_key_id and so on. It is in the region. */
Bucket *s3_bucket_of(Context *context, OutsideArguments arguments, Str *key);
#define S3_KEYS \
    "url filename access_key_id secret_access_key session_token region no_sign_request use_environment_credentials"
