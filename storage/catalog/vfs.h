/* SQLite's own file layer, held to Stoa's rules: each operation passes the I/O hook, and a failed sync is a panic.
 * Left to itself, SQLite passes over a failed sync of a folder or during a checkpoint, and later tries again. */
#pragma once

/* Registers it the first time, and returns its name for sqlite3_open_v2(). */
const char *catalog_vfs(void);
