/* Functions that work only over a window: ranks, the values of other rows, and series in time. */
#pragma once

#include "sql/exec/window/frames.h"

bool window_function_exists(Str name);
/* The call has no `ops`. */
const AggregateCall *window_function_bind(Context *context, Str name, Exprs parameters, Exprs arguments);
const Vector *window_function_run(const AggregateCall *call, Arena *arena, const Frames *frames,
                                  const Vector *const *arguments);
/* Entry `index` for the reference, or NULL past the last. */
const AggregateInfo *window_function_info(u32 index);
