dist_man_MANS = \
	tools/man/libstoa.3 \
	tools/man/stoa-client.1 \
	tools/man/stoa-local.1 \
	tools/man/stoa-server.1 \
	tools/man/stoa.1 \
	tools/man/stoa.yaml.5
