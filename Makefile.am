# One non-recursive Makefile: each folder's automake.mk adds its files to the lists below.

WARNINGS = -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-unused-parameter -Wno-missing-field-initializers $(WERROR)

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(CORE_CFLAGS)
# Column buffers are viewed through several types, and floats must round alike in every kernel clone.
AM_CFLAGS = -std=gnu17 $(WARNINGS) -Wmissing-prototypes -fno-strict-aliasing -ffp-contract=off -fno-math-errno \
	-fno-trapping-math $(SANITIZERS)
AM_CXXFLAGS = -std=c++17 $(WARNINGS) $(SANITIZERS)
AM_LDFLAGS = -Wl,--as-needed $(SANITIZERS) $(SANITIZER_RUNTIMES)

# Everything but the entry points, so that the program and the C tests link the same objects.
ARFLAGS = cr
noinst_LIBRARIES = libcore.a
libcore_a_SOURCES =
LDADD = libcore.a $(CORE_LIBS) -lstdc++

bin_PROGRAMS =
include_HEADERS =
check_PROGRAMS =
SCRIPT_TESTS =
EXTRA_DIST =

include runtime/base/automake.mk
include runtime/column/automake.mk
include runtime/io/automake.mk
include runtime/ipc/automake.mk
include runtime/time/automake.mk
include storage/backup/automake.mk
include storage/catalog/automake.mk
include storage/encoding/automake.mk
include storage/part/automake.mk
include sql/automake.mk
include sql/access/automake.mk
include sql/aggregates/automake.mk
include sql/analysis/automake.mk
include sql/cluster/automake.mk
include sql/engines/automake.mk
include sql/engines/merge_tree/automake.mk
include sql/exec/automake.mk
include sql/formats/automake.mk
include sql/formats/orc/automake.mk
include sql/formats/parquet/automake.mk
include sql/functions/automake.mk
include sql/functions/digests/automake.mk
include sql/functions/calendar/automake.mk
include sql/functions/geo/automake.mk
include sql/functions/numeric/automake.mk
include sql/functions/text/automake.mk
include sql/functions/collections/automake.mk
include sql/plan/automake.mk
include sql/statements/automake.mk
include sql/syntax/automake.mk
include actors/automake.mk
include actors/gateway/console/automake.mk
include tools/automake.mk
include tools/client/automake.mk
include tools/libstoa/automake.mk
include tests/fuzz/automake.mk
include tools/man/automake.mk
include tools/packaging/automake.mk
include tests/automake.mk
