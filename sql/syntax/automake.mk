libcore_a_SOURCES += \
	sql/syntax/access_tree.h \
	sql/syntax/ast.c \
	sql/syntax/ast.h \
	sql/syntax/backup_tree.h \
	sql/syntax/client_file.c \
	sql/syntax/client_file.h \
	sql/syntax/collection_tree.h \
	sql/syntax/column_name.c \
	sql/syntax/grammar.h \
	sql/syntax/keywords.h \
	sql/syntax/lexer.c \
	sql/syntax/lexer.h \
	sql/syntax/operators.c \
	sql/syntax/operators.h \
	sql/syntax/parser.c \
	sql/syntax/parser.h \
	sql/syntax/print.h \
	sql/syntax/print_clauses.c \
	sql/syntax/print_create.c \
	sql/syntax/print_expression.c \
	sql/syntax/print_select.c \
	sql/syntax/printer.h \
	sql/syntax/read_access.h \
	sql/syntax/read_alter.c \
	sql/syntax/read_backup.c \
	sql/syntax/read_call.c \
	sql/syntax/read_collection.c \
	sql/syntax/read_create.c \
	sql/syntax/read_dictionary.c \
	sql/syntax/read_entity.c \
	sql/syntax/read_expression.c \
	sql/syntax/read_from.c \
	sql/syntax/read_grant.c \
	sql/syntax/read_operand.c \
	sql/syntax/read_refresh.c \
	sql/syntax/read_select.c \
	sql/syntax/read_statement.c \
	sql/syntax/read_system.c \
	sql/syntax/read_time.c \
	sql/syntax/read_time.h \
	sql/syntax/read_type.c \
	sql/syntax/read_window.c \
	sql/syntax/script.c \
	sql/syntax/secrets.c \
	sql/syntax/secrets.h \
	sql/syntax/tokens.c \
	sql/syntax/words.h

libcore_a_SOURCES += \
	sql/settings.c \
	sql/settings_fixed.def \
	sql/settings_ignored.def

check_PROGRAMS += tests/unit/syntax_test
tests_unit_syntax_test_SOURCES = tests/unit/syntax_test.c
