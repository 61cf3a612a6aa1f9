AC_INIT([Stoa], [0.1.0], [], [stoa])
AC_CONFIG_AUX_DIR([.autotools])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

# At plain -O2, gcc 12 leaves the column kernels scalar.
: ${CFLAGS="-O2 -g1 -fvect-cost-model=dynamic"}
: ${CXXFLAGS="-O2 -g1"}

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
: ${AR_FLAGS=cr}
AM_PROG_AR
AC_PROG_RANLIB

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
      [AC_SUBST([SANITIZERS], ["-fsanitize=address,undefined -fno-sanitize=alignment -fno-sanitize-recover=all"])
       # With gcc's shared runtimes, UBSan ignores the log_path that tests/watch-sanitizers relies on.
       AC_SUBST([SANITIZER_RUNTIMES], ["-static-libasan -static-libubsan"])])

PKG_CHECK_MODULES([CORE], [liburing libzstd liblz4 libxxhash sqlite3 re2 libpcre2-8 snappy zlib
                           libbrotlidec libbrotlienc liblzma libutf8proc libedit gnutls nettle yaml-0.1])
AC_CHECK_HEADER([systemd/sd-daemon.h], [], [AC_MSG_ERROR([libsystemd is missing (Debian: libsystemd-dev)])])
PKG_CHECK_MODULES([CMOCKA], [cmocka])
AC_CHECK_LIB([nng], [nng_req0_open], [], [AC_MSG_ERROR([nng is missing (Debian: libnng-dev)])])
AC_SEARCH_LIBS([BZ2_bzDecompress], [bz2], [], [AC_MSG_ERROR([bzip2 is missing (Debian: libbz2-dev)])])
AC_SEARCH_LIBS([http_parser_init], [http_parser], [], [AC_MSG_ERROR([http-parser is missing (Debian: libhttp-parser-dev)])])
AC_SEARCH_LIBS([floor], [m])
# It comes with gcc. Without it, system.crash_log shows addresses but no names.
AC_SEARCH_LIBS([backtrace_pcinfo], [backtrace])

# Loaded when the Kafka engine is first used, so only its header is needed.
AC_CHECK_HEADERS([librdkafka/rdkafka.h])

# The same for replicated tables and ON CLUSTER.
AC_CHECK_HEADERS([zookeeper/zookeeper.h])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
