// Preloaded into a job that stays on this machine. Both Open MPI's and MPICH's launchers listen on every
// interface, and have no setting that stops them, so a bind to any address becomes one to the loopback.
#define _GNU_SOURCE
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int confined_bind(int fd, const struct sockaddr *address, socklen_t length) __asm__("bind");

int confined_bind(int fd, const struct sockaddr *address, socklen_t length) {
    if (length >= sizeof(struct sockaddr_in) && address->sa_family == AF_INET) {
        struct sockaddr_in own = *(const struct sockaddr_in *)address;
        if (own.sin_addr.s_addr == htonl(INADDR_ANY)) own.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        return syscall(SYS_bind, fd, &own, sizeof own);
    }
    if (length >= sizeof(struct sockaddr_in6) && address->sa_family == AF_INET6) {
        struct sockaddr_in6 own = *(const struct sockaddr_in6 *)address;
        if (IN6_IS_ADDR_UNSPECIFIED(&own.sin6_addr)) own.sin6_addr = in6addr_loopback;
        return syscall(SYS_bind, fd, &own, sizeof own);
    }
    return syscall(SYS_bind, fd, address, length);
}
