"""A fresh network namespace starts with its loopback down."""

import fcntl
import socket
import struct


def bring_up_loopback() -> None:
    set_flags, up_loopback_running = 0x8914, 0x49
    with socket.socket() as sock:
        fcntl.ioctl(sock, set_flags, struct.pack("16sH22x", b"lo", up_loopback_running))
