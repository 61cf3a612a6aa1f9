#include "actors/envelope.h"

#include "actors/actor.h"
#include "runtime/base/buffer.h"
#include "runtime/base/take.h"
#include "sql/formats/compression.h"
#include "sql/formats/form.h"
#include "sql/syntax/secrets.h"

/* Bounds the text when max_query_size does not. */
#define LARGEST_TEXT (256 * MIB)
#define LARGEST_FORM GIB
#define FIRST_READ (16 * KIB)

/* The parser must see past the longest statement that it accepts. */
static size_t text_wanted(const Settings *settings)
{
    u64 longest = settings->max_query_size;
    return longest && longest < LARGEST_TEXT ? MAX(JOB_USUAL_TEXT, longest + 1) : LARGEST_TEXT;
}

/* Returns whether the input may have more. */
static bool read_up_to(Context *context, Buffer *text, size_t limit)
{
    for (size_t size = 1; size; text->size += size) {
        if (text->size >= limit)
            return true;
        context_check(context);
        size_t room = MIN(limit - text->size, MAX(text->capacity - text->size, FIRST_READ) - 1);
        size = context->host->read_input(context, buffer_reserve(text, room), room);
    }
    return false;
}

/* Moves what is compressed from the text to the front of the input. */
static void start_decompressing(Context *context)
{
    Query *query = context->query;
    Str wrapped = query->text;
    Str bare = str_take(&wrapped, query->envelope.bare_size);
    for (u32 i = 0; i < COUNT_OF(query->envelope.layers); i++) {
        Decompressor *outer = query->input_decompressor;
        if (query->envelope.layers[i])
            query->input_decompressor = decompressor_create(context->shared, query->envelope.layers[i], "the request",
                                                            outer ? STR("") : wrapped, outer);
    }
    if (!query->input_decompressor)
        return;
    if (!query->has_input)
        ring_end(&context_job(context)->attempt.input);
    query->has_input = true;
    query->text = bare;
}

static void replace_form_by_query(Context *context, Buffer *text)
{
    if (read_up_to(context, text, LARGEST_FORM))
        fail(TOO_MANY_BYTES, "The form is longer than %zu MiB", LARGEST_FORM / MIB);
    Str body = buffer_finish(text);
    text->size = str_take(&body, context->query->envelope.bare_size).size;
    Str statement = form_apply(context, body);
    memmove(text->data + text->size, statement.data, statement.size);
    text->size += statement.size;
}

void envelope_open(Context *context)
{
    Query *query = context->query;
    const Envelope *envelope = &query->envelope;
    if (envelope->answer)
        query->answer_compressor = compressor_create_for_http(context->shared, envelope->answer,
                                                              MIN(context->settings->http_zlib_compression_level, 9));
    start_decompressing(context);
    size_t wanted = text_wanted(context->settings);
    if (!query->input_decompressor && !envelope->form_boundary.size &&
        (!envelope->is_cut_early || query->text.size >= wanted))
        return;
    Buffer text = { context->arena };
    buffer_add_str(&text, query->text);
    if (envelope->form_boundary.size)
        replace_form_by_query(context, &text);
    query->has_input = !envelope->form_boundary.size && read_up_to(context, &text, wanted);
    query->text = str_copy(context->shared, buffer_finish(&text));
    Job *job = context_job(context);
    secrets_hide(job->text, sizeof job->text, query->text);
}

void envelope_close(Context *context)
{
    Compressor *compressor = context->query->answer_compressor;
    if (compressor && context_job(context)->attempt.output.head)
        context->host->write_output(context, compressor_end(context->arena, compressor));
}
