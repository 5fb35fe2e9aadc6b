// Makes calls whose arguments and results are known. With an argument, it waits for a byte first.
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <unistd.h>

static void handle(int number)
{
}

__attribute__((noipa)) static int use_files(void)
{
    char path[] = "on stack", data[64];
    int ends[2];
    long sum = open("missing\n\033", O_RDONLY | O_CLOEXEC);
    sum += open(path, O_WRONLY | O_CREAT, 0640);
    sum += pipe2(ends, O_NONBLOCK);
    sum += write(ends[1], "0123456789012345678901234567890123456789", 40);
    sum += read(ends[0], data, 3);
    return sum + access((const char *)8, R_OK | W_OK) == 0;
}

int main(int count, char **words)
{
    char go;
    if (count > 1 && (write(1, "\n", 1) != 1 || read(0, &go, 1) != 1))
        return 1;
    use_files();
    munmap(mmap(NULL, 12288, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 12288);
    struct sockaddr_un local = {AF_UNIX, "no.socket"};
    if (!connect(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), (void *)&local, sizeof local))
        return 1;
    struct sockaddr_in loopback = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    if (bind(socket(AF_INET, SOCK_DGRAM, 0), (void *)&loopback, sizeof loopback))
        return 1;
    signal(SIGUSR1, handle);
    return kill(getpid(), SIGUSR1);
}
