#include "sql/aggregates/sample.h"

void sample_merge(const ListOps *self, const AggregateWork *work, Sample *target, Sample source, u32 limit)
{
    u32 width = self->width;
    /* A sample that still has every value can be added to the other value by value. */
    if (source.seen > limit && target->seen <= limit) {
        Sample whole = *target;
        *target = (Sample){ .seen = source.seen, .generator = source.generator };
        value_list_append(self, work, &target->list, &source.list);
        source = whole;
    }
    if (source.seen <= limit) {
        for (size_t i = 0; i < source.list.count; i++) {
            void *placed = sample_add(target, work, source.list.items + i * width, width, limit);
            if (placed && self->boxed)
                list_item_keep(self, work, placed);
        }
        return;
    }
    target->seen = MIN(target->seen + source.seen, INT64_MAX);
    for (size_t i = 0; i < limit; i++) {
        if (sample_draw(target, target->seen) >= source.seen)
            continue;
        void *placed = memcpy(target->list.items + i * width, source.list.items + i * width, width);
        list_item_keep(self, work, placed);
    }
}

void sample_save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    value_list_save(ops, work, state, out);
    buffer_add_varint(out, ((const Sample *)state)->seen);
}

Sample sample_read(const AggregateOps *ops, const AggregateWork *work, Cursor *stored, u32 limit)
{
    Sample sample = { 0 };
    value_list_borrow(ops, work, &sample.list, stored);
    sample.seen = cursor_varint(stored);
    cursor_expect(stored, sample.list.count == MIN(sample.seen, limit) && sample.seen <= INT64_MAX,
                  "its sample has the wrong size");
    return sample;
}
