# Stoa's server. `man stoa.yaml` has the details, and `systemctl reload stoa` reads this again.
# Users, grants and their own settings are made in SQL.

data: /var/lib/stoa

# Where file() reads and writes, and where backups go. Keep backups on another disk.
# Under systemd, a folder outside /var/lib/stoa also needs ReadWritePaths=.
#user_files: /var/lib/stoa/user_files
#backups: /var/lib/stoa/backups

# Only this host can connect, unless you list other addresses; "::" is all of them.
#listen: ["127.0.0.1"]
#http_port: 8123
#tcp_port: 9000

# TLS. With require_tls, the two ports above stay on loopback.
#https_port: 8443
#tcp_port_secure: 9440
#tls_certificate: /etc/stoa/chain.pem
#tls_key: /etc/stoa/key.pem
#require_tls: true

# The hosts that statements may reach, such as Kafka's brokers. The default is all.
#allowed_hosts: ["*.example.com", "db.internal:5432"]
#allow_link_local: false
# To trust for their certificates, in place of the system's.
#ca_file: /etc/stoa/ca.pem

# Parts in S3. A key file has a line each for the access key's id and its secret.
#disks:
#  cold: https://s3.eu-west-1.amazonaws.com/my-bucket/stoa
#disk_keys:
##  cold: /etc/stoa/cold.key
#storage_policies:
#  tiered: hot=default, cold
#disk_cache: 1G

# For all processes together. The default is 90% of the machine's memory, or of MemoryMax=.
#max_memory: 8G
# The default is the machine's.
#timezone: UTC
# Seconds that a process may be stopped before it is replaced.
#stall_timeout: 1

# Other hosts: commas part shards, and | parts replicas. All hosts have the same secret.
#clusters:
#  main: db1|db2, db3|db4
#macros:
#  shard: 1
#  replica: db1
#zookeeper: [zk1, zk2, zk3]
#cluster_secret_file: /etc/stoa/secret
#cluster_address: db1
#replication_port: 9009
#cluster_tls: true
#cluster_ca: /etc/stoa/ca.pem

# Defaults for every session: any of those in system.settings.
settings:
#  max_execution_time: 600
