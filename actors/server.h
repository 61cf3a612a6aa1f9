/* `stoa server`: locks the data folder, opens the ports and becomes the supervisor. */
#pragma once

#include "actors/listeners.h"
#include "sql/cluster/topology.h"
#include "sql/engines/tiers/disks.h"
#include "sql/outside/reach.h"
#include "sql/settings.h"

typedef struct {
    u16 number; /* 0 for any that is free */
    bool is_given;
} PortOption;

/* As they were written. */
typedef struct {
    Addresses clusters, macros; /* NAME=VALUE */
    Addresses zookeeper;
    const char *secret_file;
    const char *own_address;
    bool uses_tls;
    const char *ca_file;
} ClusterOptions;

/* Each text is NAME=VALUE. */
typedef struct {
    Addresses disks;
    Addresses key_files;
    Addresses policies;
    u64 cache_bytes;
} DiskOptions;

typedef struct {
    const char *config_file; /* may be NULL */
    bool only_checks;
    const char *data_folder;
    const char *files_folder;   /* NULL for `user_files` in the data folder */
    const char *backups_folder; /* NULL for `backups` there */
    Addresses addresses;        /* none for loopback */
    PortOption http_port;
    PortOption tcp_port; /* unless it is given, the server also starts without it */
    PortOption https_port;
    PortOption tcp_port_secure;
    PortOption replication_port;
    const char *tls_certificate; /* the paths of two PEM files, or NULL */
    const char *tls_key;
    bool requires_tls; /* of other hosts: the plain ports stay on loopback */
    u64 memory_limit;
    u64 stall_timeout_ns; /* 0 for none */
    const char *timezone; /* NULL for the machine's */
    ClusterOptions cluster;
    Topology topology; /* made from `cluster` */
    ReachRules reach;
    DiskOptions disk_options;
    Disks disks; /* made from `disk_options` */
    Settings settings;
} ServerOptions;

/* Gives the options as they should be now, after SIGHUP. If it fails, the server stays as it is. */
typedef ServerOptions OptionsRereader(Arena *arena, const ServerOptions *running, const void *data);

/* Returns after a signal to stop, once every actor has ended. */
void server_run(Arena *arena, const ServerOptions *options, OptionsRereader *reread, const void *data);
