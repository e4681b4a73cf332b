# make install, make uninstall and make deb. The Makefile includes this.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
SYSCONFDIR ?= $(if $(filter /usr,$(PREFIX)),/etc,$(PREFIX)/etc)
SYSTEM_UNIT_DIR ?= $(PREFIX)/lib/systemd/system
USER_UNIT_DIR ?= $(DATADIR)/systemd/user
DEB_DIR ?= $(BUILD)

FILL := $(BUILD)/fill-template
CLI_PARTS := $(filter-out clients/cli/main.c,$(call sources,clients/cli))

$(FILL): $(call objects,$(call sources,config/packaging) $(CLI_PARTS)) $(CLIENT) $(DAEMON) \
	$(PROTOCOL) $(CORE)
	$(LINK) $^ $(LIBS) -o $@

all: $(FILL)

.PHONY: install uninstall deb

INSTALL_SETTINGS := CC BUILD VERSION DESTDIR BINDIR LIBDIR INCLUDEDIR DATADIR SYSCONFDIR \
	SYSTEM_UNIT_DIR USER_UNIT_DIR

install: all

install uninstall:
	@$(foreach name,$(INSTALL_SETTINGS),$(name)='$($(name))') config/packaging/files.sh $@

deb:
	@config/install-packages.sh build package
	@$(MAKE) --no-print-directory -s web
	@$(SUBMAKE) -s all
	@MAKE='$(MAKE)' DEB_DIR='$(DEB_DIR)' VERSION='$(VERSION)' config/packaging/deb.sh
