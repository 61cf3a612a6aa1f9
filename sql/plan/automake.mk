libcore_a_SOURCES += \
	sql/plan/bind.c \
	sql/plan/estimate.c \
	sql/plan/estimate.h \
	sql/plan/expr.c \
	sql/plan/expr.h \
	sql/plan/expr_map.c \
	sql/plan/expr_map.h \
	sql/plan/joins.c \
	sql/plan/joins.h \
	sql/plan/optimize.c \
	sql/plan/optimize.h \
	sql/plan/prune_columns.c \
	sql/plan/push_filters.c \
	sql/plan/rel.c \
	sql/plan/rel.h \
	sql/plan/relation.c \
	sql/plan/relation.h \
	sql/plan/rewrite_distinct.c \
	sql/plan/rewrite_order.c \
	sql/plan/rewrite_projections.c \
	sql/plan/rewrite_sums.c \
	sql/plan/rewrite_top.c \
	sql/plan/rewrites.h
