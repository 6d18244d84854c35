#!/usr/bin/env bash
# Start a one-node Slurm from Debian's packages, then run the arguments. It is meant for the
# namespaces of test_slurm.py: Slurm listens on every address, and its files have fixed places.
set -euo pipefail
test $$ = 1 || { echo "Run this in new namespaces, as test_slurm.py does." >&2; exit 1; }

hostname localhost
ip link set lo up
# Slurm's name look-ups fail unless there is an address besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
mount -t tmpfs none /etc/slurm
mount -t tmpfs -o mode=755 none /run
mkdir -p /run/munge /run/slurm/{state,spool}

mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed

cat >/etc/slurm/slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmctldLogFile=/run/slurm/slurmctld.log
SlurmdLogFile=/run/slurm/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
END
slurmctld
slurmd

for _ in $(seq 60); do
  if [[ $(sinfo --noheader --format %T) == idle ]]; then
    "$@"
    exit
  fi
  sleep 1
done
cat /run/slurm/*.log >&2
exit 1
