/* What one part needs on its own: its dead bytes purged, its rows expired, its summary brought up to date. */
#pragma once

#include "sql/engines/merge_tree/part_jobs.h"

/* Each is a PartJob's `run`, for one source. */

/* The part without its deleted rows, patches and dropped columns. Segments that lose no row are only copied. */
CatalogPart part_job_purge(Context *context, PartMaker *maker, const PartJob *job);
/* The same rows, under a summary that agrees with the table's definition, and without dropped indexes and projections.
 */
CatalogPart part_job_review(Context *context, PartMaker *maker, const PartJob *job);
/* What TTL leaves of the part. It is read only if it must be. */
CatalogPart part_job_expire(Context *context, PartMaker *maker, const PartJob *job);
