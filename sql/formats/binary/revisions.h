/* The revisions of ClickHouse's protocol from which each thing is sent. Both sides use the lower of their two. */
#pragma once

enum {
    OLDEST_REVISION = 51903, /* since when blocks have started as they do */
    SINCE_CLIENT_INFO = 54032,
    SINCE_SERVER_ZONE = 54058,
    SINCE_QUOTA_KEY = 54060,
    SINCE_ZONES_IN_TYPES = 54337,
    SINCE_DISPLAY_NAME = 54372,
    SINCE_VERSION_PATCH = 54401,
    SINCE_LOW_CARDINALITY = 54405,
    SINCE_TABLE_COLUMNS = 54410,
    SINCE_WRITTEN_ROWS = 54420,
    SINCE_SETTINGS_AS_TEXT = 54429,
    SINCE_SECRET = 54441,
    SINCE_TRACING = 54442,
    SINCE_FORWARDED_FOR = 54443,
    SINCE_REFERER = 54447,
    SINCE_DEPTH = 54448,
    SINCE_START_TIME = 54449,
    SINCE_PROFILE_EVENTS = 54451,
    SINCE_PARALLEL_REPLICAS = 54453,
    SINCE_CUSTOM_LAYOUTS = 54454,
    SINCE_ANSWERED_BLOCKS = 54456,
    SINCE_ADDENDUM = 54458,
    SINCE_PARAMETERS = 54459,
    SINCE_ELAPSED_TIME = 54460,

    SERVED_REVISION = 54460,
};

/* What starts a block at any revision above 0: it is no overflow, and belongs to no bucket. */
#define PLAIN_BLOCK_INFO "\x01\x00\x02\xff\xff\xff\xff\x00"
/* A block without columns, which ends a series of them. */
#define LAST_BLOCK PLAIN_BLOCK_INFO "\x00\x00"
