libcore_a_SOURCES += \
	runtime/column/sort.c \
	runtime/column/sort_words.c \
	runtime/column/sort_words.h \
	sql/engines/merge_tree/background.c \
	sql/engines/merge_tree/background.h \
	sql/engines/merge_tree/columns.c \
	sql/engines/merge_tree/columns.h \
	sql/engines/merge_tree/damage.c \
	sql/engines/merge_tree/damage.h \
	sql/engines/merge_tree/expirer.c \
	sql/engines/merge_tree/expiry.h \
	sql/engines/merge_tree/expiry_clock.c \
	sql/engines/merge_tree/expiry_rules.c \
	sql/engines/merge_tree/expiry_rules.h \
	sql/engines/merge_tree/facts.c \
	sql/engines/merge_tree/final.c \
	sql/engines/merge_tree/final.h \
	sql/engines/merge_tree/final_read.c \
	sql/engines/merge_tree/final_tasks.h \
	sql/engines/merge_tree/fold.c \
	sql/engines/merge_tree/fold.h \
	sql/engines/merge_tree/groups.c \
	sql/engines/merge_tree/groups.h \
	sql/engines/merge_tree/insert.c \
	sql/engines/merge_tree/merge.c \
	sql/engines/merge_tree/merge.h \
	sql/engines/merge_tree/merge_policy.c \
	sql/engines/merge_tree/merge_policy.h \
	sql/engines/merge_tree/merge_tree.h \
	sql/engines/merge_tree/new_part.c \
	sql/engines/merge_tree/new_part.h \
	sql/engines/merge_tree/new_piece.c \
	sql/engines/merge_tree/new_piece.h \
	sql/engines/merge_tree/optimize.c \
	sql/engines/merge_tree/part_jobs.c \
	sql/engines/merge_tree/part_jobs.h \
	sql/engines/merge_tree/partition.c \
	sql/engines/merge_tree/partition.h \
	sql/engines/merge_tree/patch.c \
	sql/engines/merge_tree/patch.h \
	sql/engines/merge_tree/reducer.c \
	sql/engines/merge_tree/reducer.h \
	sql/engines/merge_tree/row_buffer.c \
	sql/engines/merge_tree/row_buffer.h \
	sql/engines/merge_tree/scan.c \
	sql/engines/merge_tree/segment.c \
	sql/engines/merge_tree/segment.h \
	sql/engines/merge_tree/selection.c \
	sql/engines/merge_tree/selection.h \
	sql/engines/merge_tree/sorted_rows.h \
	sql/engines/merge_tree/summary.c \
	sql/engines/merge_tree/summary.h \
	sql/engines/merge_tree/totals.c \
	sql/engines/merge_tree/totals.h \
	sql/engines/merge_tree/upkeep.c \
	sql/engines/merge_tree/upkeep.h \
	sql/engines/merge_tree/virtual.c \
	sql/engines/merge_tree/virtual.h \
	sql/plan/pruning.c \
	sql/plan/pruning.h \
	sql/plan/pruning_judge.c \
	sql/plan/pruning_tree.h

check_PROGRAMS += tests/unit/sort_test
tests_unit_sort_test_SOURCES = tests/unit/sort_test.c tests/unit/random_vectors.c

check_PROGRAMS += tests/unit/pruning_test
tests_unit_pruning_test_SOURCES = tests/unit/pruning_test.c tests/unit/random_vectors.c
