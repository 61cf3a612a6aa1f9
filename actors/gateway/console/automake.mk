libcore_a_SOURCES += \
	actors/gateway/console/console.c \
	actors/gateway/console/console.h

console_files = \
	actors/gateway/console/page/activity.js \
	actors/gateway/console/page/chart.js \
	actors/gateway/console/page/dom.js \
	actors/gateway/console/page/editor.js \
	actors/gateway/console/page/grid.js \
	actors/gateway/console/page/icon.svg \
	actors/gateway/console/page/index.html \
	actors/gateway/console/page/main.js \
	actors/gateway/console/page/runner.js \
	actors/gateway/console/page/server.js \
	actors/gateway/console/page/sidebar.js \
	actors/gateway/console/page/sql.js \
	actors/gateway/console/page/style.css

# The assembler reads them, so the compiler's list of dependencies leaves them out.
console_object = actors/gateway/console/console.$(OBJEXT)
$(console_object): $(console_files)
