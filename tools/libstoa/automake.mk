# The structs in stoa.h are part of the binary interface: the first number changes with them.
LIBSTOA_SONAME = libstoa.so.1
LIBSTOA_FILE = $(LIBSTOA_SONAME).0.0
LIBSTOA_CODE = \
	runtime/ipc/wire.h \
	tools/libstoa/connection.h \
	tools/libstoa/dial.c \
	tools/libstoa/link.c \
	tools/libstoa/link.h \
	tools/libstoa/pool.c \
	tools/libstoa/pool.h \
	tools/libstoa/read_block.c \
	tools/libstoa/shape.c \
	tools/libstoa/shape.h \
	tools/libstoa/stoa.c \
	tools/libstoa/write_block.c

# The command and the tests link this one.
noinst_LIBRARIES += libstoa.a
libstoa_a_SOURCES = $(LIBSTOA_CODE)
stoa_LDADD = libstoa.a $(LDADD)

# The shared library is linked as a program would be, which spares the whole build libtool. It has no sanitizers, so
# that any program can load it.
libstoaexecdir = $(libdir)
libstoaexec_PROGRAMS = libstoa.so.1.0.0
libstoa_so_1_0_0_SOURCES = $(LIBSTOA_CODE)
libstoa_so_1_0_0_CFLAGS = -std=gnu17 $(WARNINGS) -fno-strict-aliasing -fPIC
libstoa_so_1_0_0_LDFLAGS = -shared -Wl,-soname,$(LIBSTOA_SONAME) -Wl,--as-needed -Wl,--no-undefined \
	-Wl,--version-script,$(srcdir)/tools/libstoa/exports.map
libstoa_so_1_0_0_LDADD =
EXTRA_libstoa_so_1_0_0_DEPENDENCIES = tools/libstoa/exports.map
include_HEADERS += tools/libstoa/stoa.h
dist_doc_DATA = tools/libstoa/example.c

install-exec-hook: install-libstoa
uninstall-hook: uninstall-libstoa

.PHONY: install-libstoa uninstall-libstoa
install-libstoa: install-libstoaexecPROGRAMS
	$(MKDIR_P) '$(DESTDIR)$(libdir)/pkgconfig'
	chmod 644 '$(DESTDIR)$(libdir)/$(LIBSTOA_FILE)'
	ln -sf $(LIBSTOA_FILE) '$(DESTDIR)$(libdir)/$(LIBSTOA_SONAME)'
	ln -sf $(LIBSTOA_SONAME) '$(DESTDIR)$(libdir)/libstoa.so'
	sed -e 's|@libdir[@]|$(libdir)|' -e 's|@includedir[@]|$(includedir)|' -e 's|@VERSION[@]|$(VERSION)|' \
		$(srcdir)/tools/libstoa/libstoa.pc.in >'$(DESTDIR)$(libdir)/pkgconfig/libstoa.pc'
	chmod 644 '$(DESTDIR)$(libdir)/pkgconfig/libstoa.pc'

uninstall-libstoa:
	cd '$(DESTDIR)$(libdir)' && rm -f $(LIBSTOA_SONAME) libstoa.so pkgconfig/libstoa.pc

# Not among check_PROGRAMS, which run by themselves: library_test.py starts a server for it.
SCRIPT_TESTS += tests/server/library_test.py
EXTRA_PROGRAMS += tests/server/library_cases
tests_server_library_cases_SOURCES = tests/server/library_cases.c
tests_server_library_cases_LDADD = libstoa.a $(CMOCKA_LIBS)
check_DATA += tests/server/library_cases
MOSTLYCLEANFILES += tests/server/library_cases

check_PROGRAMS += tests/unit/library_blocks_test
tests_unit_library_blocks_test_LDADD = libstoa.a $(CMOCKA_LIBS)
tests_unit_library_blocks_test_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=malloc
