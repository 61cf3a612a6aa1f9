systemdunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions

systemdunit_DATA = tools/systemd/stoa-http.socket tools/systemd/stoa-native.socket
sysusers_DATA = tools/systemd/stoa.conf
bashcompletion_DATA = tools/packaging/completion/stoa
zshcompletion_DATA = tools/packaging/completion/_stoa

INSTALLED_CONFIG = $(DESTDIR)$(sysconfdir)/stoa/stoa.yaml
INSTALLED_UNIT = $(DESTDIR)$(systemdunitdir)/stoa.service

# A configuration that has been edited is neither replaced nor removed.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)/stoa' '$(DESTDIR)$(systemdunitdir)' '$(DESTDIR)$(docdir)'
	test -e '$(INSTALLED_CONFIG)' || $(INSTALL_DATA) $(srcdir)/tools/packaging/stoa.yaml '$(INSTALLED_CONFIG)'
	$(INSTALL_DATA) $(srcdir)/docs/* '$(DESTDIR)$(docdir)'
	sed -e 's|@bindir[@]|$(bindir)|' -e 's|@sysconfdir[@]|$(sysconfdir)|' $(srcdir)/tools/systemd/stoa.service.in \
		>'$(INSTALLED_UNIT)'
	chmod 644 '$(INSTALLED_UNIT)'

uninstall-local:
	if cmp -s $(srcdir)/tools/packaging/stoa.yaml '$(INSTALLED_CONFIG)'; then rm -f '$(INSTALLED_CONFIG)'; fi
	for page in $(srcdir)/docs/*; do rm -f '$(DESTDIR)$(docdir)'/"$${page##*/}"; done
	rm -f '$(INSTALLED_UNIT)'

# A release holds every file that git tracks, and their list, by which a release makes another. EXTRA_DIST would take
# a folder's build products too.
dist-hook:
	if test -e $(srcdir)/.git; then git -C $(srcdir) ls-files; else cat $(srcdir)/.sources; fi >'$(distdir)/.sources'
	tar -C $(srcdir) -cf - -T - <'$(distdir)/.sources' | tar -C '$(distdir)' -xf - --skip-old-files --no-same-owner

SCRIPT_TESTS += tests/server/backup_test.py tests/server/config_test.py tests/server/install_test.py \
	tests/server/systemd_test.py
