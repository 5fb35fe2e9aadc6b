// Preloaded into a server that would listen on every interface, to keep it to 127.0.0.1.
#include <arpa/inet.h>
#include <sys/syscall.h>
#include <unistd.h>

int listen_on_loopback(int fd, const struct sockaddr *address, socklen_t size) __asm__("bind");

int listen_on_loopback(int fd, const struct sockaddr *address, socklen_t size)
{
    struct sockaddr_in four;
    struct sockaddr_in6 six;
    if (address->sa_family == AF_INET) {
        four = *(const struct sockaddr_in *)address;
        four.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        address = (struct sockaddr *)&four;
    } else if (address->sa_family == AF_INET6) {
        int six_only = 0;
        getsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &six_only, &(socklen_t){sizeof six_only});
        six = *(const struct sockaddr_in6 *)address;
        inet_pton(AF_INET6, six_only ? "::1" : "::ffff:127.0.0.1", &six.sin6_addr);
        address = (struct sockaddr *)&six;
    }
    return (int)syscall(SYS_bind, fd, address, size);
}
