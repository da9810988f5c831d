"""The Neon back end as a target: natively on AArch64 Linux, and under QEMU elsewhere."""
